//! The README's examples print what it says, and the manual's links lead somewhere.

use std::fs;
use std::path::Path;

use crate::support::{fixture, run};

#[test]
#[cfg(unix)]
#[ignore = "needs .NET and Mono"]
fn each_example_prints_what_is_shown() {
    let readme = fs::read_to_string(fixture("../README.md")).unwrap();
    let own = Path::new(env!("CARGO_BIN_EXE_cilplan")).parent().unwrap();
    let path = format!("{}:{}", own.display(), std::env::var("PATH").unwrap());
    let blocks = readme.split("```console\n").skip(1).map(|it| it.split("```").next().unwrap());
    let examples = Vec::from_iter(blocks.flat_map(|block| block.split("$ ").skip(1)));
    assert!(examples.len() >= 4);
    for (command, shown) in examples.iter().map(|it| it.split_once('\n').unwrap()) {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &format!("({command}) 2>&1")]).current_dir(fixture("upgrade"));
        let printed = shell.env("PATH", &path).env("NO_COLOR", "1").output().unwrap().stdout;
        assert_eq!(String::from_utf8(printed).unwrap(), shown, "{command}");
    }
}

#[test]
fn the_help_groups_the_commands_as_the_readme_does() {
    let (readme, help) =
        (fs::read_to_string(fixture("../README.md")).unwrap(), run(["--help"]).stdout);
    for start in [
        "Will this deployment start",
        "What can this package do",
        "What is in these",
        "The plan for a",
    ] {
        assert!(
            readme.contains(&format!("\n## {start}")) && help.contains(&format!("\n{start}")),
            "{start}"
        );
    }
}

#[test]
fn every_link_between_pages_has_its_file_and_heading() {
    let folders = ["../docs", "../docs/plan-format"].map(|it| fixture(it).read_dir().unwrap());
    let pages = folders.into_iter().flatten().map(|it| it.unwrap().path());
    let mut broken = Vec::new();
    for page in pages
        .filter(|it| it.extension().is_some_and(|it| it == "md"))
        .chain([fixture("../README.md")])
    {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).map(|it| it.split(')').next().unwrap());
        for link in links.filter(|it| !it.contains([':', ' ']) && it.contains(['.', '#'])) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !anchor.is_empty() && !has_heading(&target, anchor) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let text = fs::read_to_string(page).unwrap().to_lowercase();
    let mut headings = text.lines().filter_map(|line| line.strip_prefix('#'));
    headings.any(|heading| {
        let words = heading.trim_start_matches('#').trim().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "") == anchor
    })
}
