use serde_json::Value;

use super::Project;
use crate::support::Planned;

fn project() -> Project {
    Project::with(&[
        ("check/embedded/Shop.exe", "bin/Shop.exe"),
        ("check/Markup.dll", "bin/Markup.dll"),
    ])
}

fn report(project: &Project, inputs: &str) -> String {
    project.run(&format!("report {inputs}")).exits(0);
    project.read("out/report.html")
}

#[test]
fn the_page_needs_no_other_file_and_holds_no_markup_from_an_assembly() {
    let page = report(&project(), "bin");
    assert!(page.contains("Content-Security-Policy\" content=\"default-src 'none'"));
    for markup in ["<link", "<img", "<b id", "<i id", "<u id", "<!--", "\u{1b}"] {
        assert!(!page.contains(markup), "{markup}");
    }
    assert_eq!(page.matches("</script>").count(), 2);
}

#[test]
fn its_figures_are_those_of_the_plan() {
    let project = Project::with(&[
        ("sample/Shop.exe", "bin/Shop.exe"),
        ("sample/Inventory.dll", "bin/Inventory.dll"),
    ]);
    let page = report(&project, "bin");
    let data = page.split_once("id=\"data\">").unwrap().1.split("</script>").next().unwrap();
    let data: Value = serde_json::from_str(data).unwrap();

    let plan = Planned::new([project.path("bin"), "--no-default-references".into()]);
    for (part, title) in [("templates", "Templates"), ("allocations", "Allocations")] {
        let assemblies = data["assemblies"].as_array().unwrap().iter();
        let listings = assemblies.flat_map(|it| it["listings"].as_array().unwrap());
        let listings = listings.filter(|it| it["title"].as_str().unwrap().starts_with(title));
        let listed: usize = listings.map(|it| it["rows"].as_array().unwrap().len()).sum();
        assert!(listed > 0, "{part}");
        assert_eq!(listed, plan.rows(part).len(), "{part}");
    }
}

#[test]
fn the_page_does_not_depend_on_threads() {
    let project = project();
    assert_eq!(report(&project, "bin -j 1"), report(&project, "bin -j 4"));
}

#[test]
fn an_unreadable_input_is_named_on_the_page_and_no_input_leaves_it_whole() {
    let project = project();
    project.write("Cut.dll", "MZ");
    project.run("report bin Cut.dll").exits(2);
    let page = project.read("out/report.html");
    assert!(page.contains("This report is incomplete") && page.contains("Cut.dll: damaged"));

    project.run("report Cut.dll").exits(2);
    assert_eq!(project.read("out/report.html"), page);
    project.run("report bin -o bin/Shop.exe").exits(2);
    project.run("check bin").exits(0);
}

#[test]
fn the_page_opens_with_the_verdict_of_the_check() {
    let project = Project::shop();
    project.write("Cut.dll", "MZ");
    for (arguments, word) in
        [("bin", "Passed"), ("bin --fail-on note", "Failed"), ("bin Cut.dll", "Failed")]
    {
        let printed = project.run(&format!("check {arguments}")).stderr;
        let rest = printed.lines().last().unwrap().strip_prefix(word).unwrap();
        project.run(&format!("report {arguments}"));
        assert!(project.read("out/report.html").contains(&format!("<b>{word}</b>{rest}")));
    }
}

#[test]
fn cycles_that_are_exempt_or_not_looked_for_are_not_called_absent() {
    let (project, all_clear) = (project(), "No runaway generic expansion was found");
    assert!(report(&project, "bin/Shop.exe").contains(all_clear));

    project.run("check bin --baseline known.json --update-baseline").exits(0);
    project.write("off.toml", "[levels]\ngeneric-expansion = 'off'");
    project.write("allow.toml", "[[allow]]\nrule = 'generic-expansion'\nreason = 'Bounded'");
    for (option, remark) in [
        ("--baseline known.json", "1 finding is in the baseline"),
        ("--config allow.toml", "1 finding is allowed"),
        ("--config off.toml", "did not run: generic-expansion."),
        ("--rule pinvoke", "did not run: generic-expansion,"),
    ] {
        let page = report(&project, &format!("bin {option}"));
        assert!(page.contains(remark) && !page.contains(all_clear), "{option}");
    }
}
