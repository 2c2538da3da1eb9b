use super::{Project, columns};

fn shop_with_sources() -> Project {
    let project = Project::shop();
    project.copy("check/beside/Shop.pdb", "bin/Shop.pdb");
    project.copy("check/Shop.cs", "Shop.cs");
    project
}

#[test]
fn each_format_keeps_its_shape() {
    let project = shop_with_sources();
    project.configure("suppressed-unmanaged-check = 'error'");
    for format in ["text", "jsonl", "github", "msbuild"] {
        let outcome =
            project.run(&format!("check bin --min-level note --format {format}")).exits(1);
        let printed = format!("{}{}", outcome.stdout, outcome.stderr);
        insta::assert_snapshot!(format, printed.replace("bin\\", "bin/"));
    }
}

#[test]
fn a_cycle_is_printed_step_by_step() {
    let project = Project::with(&[("check/Markup.dll", "Markup.dll")]);
    let text = project.run("check Markup.dll").exits(0).stdout;
    assert!(text.contains("= cycle: 1. ") && text.contains("<- grows"), "{text}");
}

#[test]
fn names_cannot_start_a_line_or_steer_the_terminal() {
    let project = Project::with(&[("check/Markup.dll", "Markup.dll")]);
    for format in ["text", "github", "msbuild"] {
        let text = project
            .run(&format!("check Markup.dll --min-level note --format {format}"))
            .exits(0)
            .stdout;
        assert!(text.contains(r"\n::error\u{3a}:injected\u{1b}[2J"), "{text}");
        assert!(!text.contains("\n::error") && !text.contains('\u{1b}'), "{text}");
    }
}

#[test]
fn each_missing_reference_is_one_warning() {
    let project = Project::with(&[
        ("check/beside/Shop.exe", "bin/Shop.exe"),
        ("native/Imports.exe", "bin/Imports.exe"),
        ("check/Markup.dll", "other/Markup.dll"),
    ]);
    let mut findings = project.findings("bin other");
    findings.retain(|row| row["rule"] == "unresolved-reference");
    assert_eq!(columns(&findings, &["level", "key"]), ["warning mscorlib"]);
}

#[test]
fn the_readable_inputs_are_checked_despite_the_others() {
    let project = Project::shop();
    project.write("bin/Cut.dll", &std::fs::read(project.path("bin/Shop.exe")).unwrap()[..900]);
    let outcome = project.run("check bin --format jsonl").exits(2);
    assert!(outcome.stderr.contains("Cut.dll"), "{}", outcome.stderr);
    assert_eq!(outcome.rows().len(), 6);
}

#[test]
fn output_does_not_depend_on_threads_or_the_order_of_arguments() {
    let project =
        Project::with(&[("check/next/Shop.exe", "a/Shop.exe"), ("check/Markup.dll", "b/M.dll")]);
    assert_eq!(project.findings("a b -j 1"), project.findings("b a -j 4"));
}
