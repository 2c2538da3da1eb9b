use std::process::Command;

use serde_json::Value;

use super::{Project, columns};
use crate::support::{dotnet_root, fixture};

const LINUX: &str = "linux-x64/native/libshapes.so";
const HELPERS: &str = "linux-x64/native/libhelpers.so";
const WINDOWS: &str = "win-x64/native/shapes.dll";

/// A project with `Imports.exe` in `bin`, and libraries of `fixtures/native/runtimes` in `folder`.
fn imports_with(libraries: &[&str], folder: &str) -> Project {
    let project = Project::with(&[("native/Imports.exe", "bin/Imports.exe")]);
    for library in libraries {
        let name = library.rsplit('/').next().unwrap();
        project.copy(&format!("native/runtimes/{library}"), &format!("{folder}/{name}"));
    }
    project.configure("");
    project
}

fn unbound(findings: &[Value]) -> Vec<&str> {
    let missing = findings.iter().filter(|row| row["rule"] == "missing-entry-point");
    missing.map(|row| &row["member"].as_str().unwrap()["Imports::".len()..]).collect()
}

/// The imports that bind on some systems alone, and do on this one.
fn bound(findings: &[Value]) -> Vec<&'static str> {
    let unbound = unbound(findings);
    assert!(unbound.iter().filter(|name| name.starts_with("Nowhere")).count() >= 7, "{unbound:?}");
    assert!(!unbound.contains(&"Everywhere") && !unbound.contains(&"LibraryNotAtHand"));
    let names =
        ["WindowsByOrdinal", "LinuxByDependency", "X86ByDecoration", "WindowsAndMonoBySuffix"];
    names.into_iter().filter(|name| !unbound.contains(name)).collect()
}

#[test]
fn each_way_into_native_code_is_a_note_on_every_target() {
    let project = Project::shop();
    for target in ["net", "framework", "sql-safe", "sql-external"] {
        let findings = project.findings(&format!("bin --target {target}"));
        assert_eq!(
            columns(&findings, &["level", "rule", "member"]),
            [
                "note permission-assert Shop.Till::Declarative",
                "note permission-assert Shop.Till::Unreached",
                "note permission-assert Shop.Till/<>c::<Imperative>b__3_0",
                "note pinvoke Shop.Till::Open",
                "note pinvoke Shop.Till::Beep",
                "note suppressed-unmanaged-check Shop.Till::Beep",
            ]
        );
    }
}

#[test]
fn a_chosen_system_leaves_out_the_libraries_of_others() {
    let project = imports_with(&[LINUX, HELPERS], "bin/runtimes/linux-x64/native");
    project.copy(&format!("native/runtimes/{WINDOWS}"), &format!("bin/runtimes/{WINDOWS}"));
    assert_eq!(bound(&project.findings("bin")), [""; 0]);
    assert_eq!(bound(&project.findings("bin --rid linux-x64")), ["LinuxByDependency"]);
}

#[test]
fn an_entry_point_limits_findings_to_what_it_reaches() {
    assert_eq!(
        columns(&Project::shop().findings("bin --entry-point"), &["member"]),
        ["Shop.Till::Declarative", "Shop.Till/<>c::<Imperative>b__3_0", "Shop.Till::Open"]
    );
}

#[test]
fn asking_for_entry_points_where_there_are_none_does_not_pass() {
    let project = Project::with(&[("check/Markup.dll", "Markup.dll")]);
    let outcome = project.run("check Markup.dll --entry-point").exits(2);
    assert!(outcome.stderr.contains("Markup.dll: --entry-point was given"), "{}", outcome.stderr);
}

#[test]
fn a_wrapper_is_not_taken_for_the_library_of_its_name() {
    let project = imports_with(&[LINUX, HELPERS], "bin");
    project.copy("check/Markup.dll", "bin/shapes.dll");
    assert_eq!(bound(&project.findings("bin/Imports.exe")), ["LinuxByDependency"]);
}

#[test]
fn each_system_probes_its_own_names() {
    let windows = ["WindowsByOrdinal", "WindowsAndMonoBySuffix"];
    let x86 = ["WindowsByOrdinal", "X86ByDecoration", "WindowsAndMonoBySuffix"];
    for (libraries, target, expected) in [
        (&[WINDOWS][..], "net", &windows[..]),
        (&["win-x86/native/Shapes.DLL"], "net", &x86),
        (&[LINUX, HELPERS], "net", &["LinuxByDependency"]),
        (&[LINUX, HELPERS], "framework", &["LinuxByDependency", "WindowsAndMonoBySuffix"]),
        (&["osx-x64/native/libshapes.dylib"], "net", &[]),
    ] {
        let findings = imports_with(libraries, "bin").findings(&format!("bin --target {target}"));
        assert_eq!(bound(&findings), expected, "{libraries:?} {target}");
    }
}

#[test]
fn libraries_are_found_under_runtimes_and_among_the_inputs() {
    for (folder, inputs) in [
        ("bin/runtimes/linux-x64/native", "bin/Imports.exe"),
        ("other", "bin other"),
        ("other", "bin other/libshapes.so"),
        ("other/deep", "."),
    ] {
        let findings = imports_with(&[LINUX, HELPERS], folder).findings(inputs);
        assert_eq!(bound(&findings), ["LinuxByDependency"], "{inputs}");
    }
    assert!(unbound(&imports_with(&[LINUX], "other").findings("bin")).is_empty());
}

#[test]
fn a_library_that_the_program_would_not_load_is_not_judged() {
    let of_another = imports_with(&[LINUX], "other/runtimes/linux-x64/native");
    of_another.copy("check/Markup.dll", "other/Markup.dll");
    assert_eq!(unbound(&of_another.findings("bin other")), [""; 0]);

    let deployed = imports_with(&[LINUX], "other");
    deployed.copy("native/Imports.runtimeconfig.json", "bin/Imports.runtimeconfig.json");
    assert_eq!(unbound(&deployed.findings("bin other")), [""; 0]);
}

#[test]
fn in_a_package_an_assembly_meets_the_libraries_of_its_own_systems() {
    let project = imports_with(&[], "");
    let pack = |assembly| {
        let files = [
            ("native/Imports.exe", assembly),
            (
                "native/runtimes/linux-x64/native/libshapes.so",
                "runtimes/linux-x64/native/libshapes.so",
            ),
            ("native/runtimes/win-x64/native/shapes.dll", "runtimes/win-x64/native/shapes.dll"),
        ];
        project.pack("shapes.nupkg", &files);
        project.findings("shapes.nupkg")
    };
    assert!(bound(&pack("lib/net8.0/Imports.exe")).is_empty());
    assert_eq!(
        bound(&pack("runtimes/win/lib/net8.0/Imports.exe")),
        ["WindowsByOrdinal", "WindowsAndMonoBySuffix"]
    );
}

#[test]
fn a_damaged_library_is_reported_once_as_unknown() {
    let project = imports_with(&[], "");
    project.write("bin/libshapes.so", b"\x7fELF and nothing more");
    let findings = project.findings("bin/Imports.exe --min-level warning");
    assert_eq!(columns(&findings, &["rule", "key"]), ["missing-entry-point shapes"]);
    assert!(findings[0]["message"].as_str().unwrap().contains("libshapes.so"));
}

fn assert_agrees_with(runtime: &mut Command, project: &Project, target: &str) {
    let output = runtime.arg(project.path("bin/Imports.exe")).output().unwrap();
    let observed = String::from_utf8(output.stdout).unwrap();
    let findings = project.findings(&format!("bin --target {target}"));
    assert_eq!(unbound(&findings), observed.lines().collect::<Vec<_>>());
}

#[test]
#[ignore = "needs Mono on x64 Linux"]
fn mono_binds_what_we_say_it_does() {
    let project = imports_with(&[LINUX, HELPERS], "bin");
    assert_agrees_with(&mut Command::new("mono"), &project, "framework");
}

#[test]
#[ignore = "needs .NET on x64 Linux"]
fn dotnet_binds_what_we_say_it_does() {
    let project = imports_with(&[LINUX, HELPERS], "bin");
    let mut dotnet = Command::new(dotnet_root().join("dotnet"));
    dotnet.args(["exec", "--runtimeconfig"]).arg(fixture("native/Imports.runtimeconfig.json"));
    assert_agrees_with(&mut dotnet, &project, "net");
}
