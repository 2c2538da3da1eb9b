//! What one run answers for: some rules, one project, or its share of a solution's baseline.

use std::thread;

use super::places::vault;
use super::{Project, columns};

const UPDATE: &str = "--baseline known.json --update-baseline";

#[test]
fn text_counts_notes_unless_they_are_asked_for_or_fail() {
    let project = Project::shop();
    let text = project.run("check bin").exits(0).stdout;
    assert!(text.starts_with("6 notes") && text.contains(" 2  pinvoke "), "{text}");
    assert!(!text.contains("Till.Open"), "{text}");
    for option in ["--min-level note", "--fail-on note", "--rule pinvoke"] {
        assert!(project.run(&format!("check bin {option}")).stdout.contains("Till.Open"));
    }
}

#[test]
fn only_the_named_rules_count() {
    let project = Project::shop();
    project.configure("pinvoke = 'off'\npermission-assert = 'error'");
    assert_eq!(columns(&project.findings("bin --rule pinvoke"), &["rule"]), ["pinvoke"; 2]);
    project.run("check bin --rule native-surface").exits(1);
    assert!(project.run("check bin --rule pinvok").exits(2).stderr.contains("`pinvoke`?"));
    let refusal = project.run("check bin --rule exposed-link-demand").exits(2).stderr;
    assert!(refusal.contains("--target framework"), "{refusal}");
}

#[test]
fn stale_entries_can_be_asked_for_alone() {
    let project = Project::shop();
    project.copy("check/next/Shop.exe", "next/Shop.exe");
    project.run(&format!("check next {UPDATE}")).exits(0);
    let findings = project.findings("bin --baseline known.json --rule stale-baseline");
    assert_eq!(columns(&findings, &["rule"]), ["stale-baseline"; 2]);
}

#[test]
fn an_update_keeps_the_entries_of_other_projects() {
    let project = Project::shop();
    project.copy("check/deterministic/Vault.dll", "vault/Vault.dll");
    project.run(&format!("check bin {UPDATE}")).exits(0);
    let of_shop = project.read("known.json");
    project.run(&format!("check vault {UPDATE}")).exits(0);
    for inputs in ["bin", "vault", "bin vault"] {
        assert!(project.findings(&format!("{inputs} --baseline known.json")).is_empty());
    }

    let stale = project.findings("bin --baseline known.json --stale all");
    assert_eq!(columns(&stale, &["rule", "assembly"]), ["stale-baseline Vault"]);
    project.run(&format!("check bin {UPDATE} --stale all")).exits(0);
    assert_eq!(project.read("known.json"), of_shop);
}

#[test]
fn builds_for_several_frameworks_only_add_to_a_baseline() {
    let project = Project::shop();
    project.copy("check/next/Shop.exe", "next/Shop.exe");
    for inputs in ["next", "bin"] {
        assert!(project.findings(&format!("{inputs} {UPDATE} --stale none")).is_empty());
    }
    assert!(project.findings("next --baseline known.json").is_empty());
}

/// Writes assemblies `Vaula`, `Vaulb` and so on, which are no copies, and gives their paths.
pub(super) fn write_namesakes(project: &Project, folder: &str, last: char) -> Vec<String> {
    let vault = std::fs::read(crate::support::fixture("check/reference/Vault.dll")).unwrap();
    let write = |letter: char| {
        let (mut renamed, path) = (vault.clone(), format!("{folder}/Vaul{letter}.dll"));
        for at in (0..vault.len()).filter(|&at| vault[at..].starts_with(b"Vault\0")) {
            renamed[at + 4] = letter as u8;
        }
        project.write(&path, renamed);
        path
    };
    ('a'..=last).map(write).collect()
}

#[test]
fn parallel_updates_lose_nothing() {
    let project = &Project::shop();
    thread::scope(|scope| {
        for path in write_namesakes(project, "all", 'l') {
            scope.spawn(move || project.run(&format!("check {path} {UPDATE}")).exits(0));
        }
    });
    assert_eq!(project.findings("all").len(), 24);
    assert!(project.findings("all --baseline known.json").is_empty());
}

#[test]
fn what_a_project_is_deployed_with_is_not_judged_as_its_own() {
    let project = vault();
    project.copy("check/beside/Shop.exe", "bin/Shop.exe");
    project.run(&format!("check bin/Shop.exe --rule pinvoke {UPDATE}")).exits(0);
    let findings = project.findings("bin --project vault --rule pinvoke");
    assert_eq!(columns(&findings, &["assembly"]), ["Vault"; 2]);

    project.run(&format!("check bin --project Vault --rule pinvoke {UPDATE}")).exits(0);
    assert!(project.findings("bin --rule pinvoke --baseline known.json").is_empty());
    project.run("check bin --project Safe").exits(2);
}

#[test]
fn a_link_error_that_one_program_shows_is_not_stale_in_its_library() {
    let project = Project::with(&[
        ("check/Clock.dll", "library/Clock.dll"),
        ("check/Gears.dll", "library/Gears.dll"),
        ("check/Clock.dll", "program/Clock.dll"),
        ("check/next/Gears.dll", "program/Gears.dll"),
        ("check/beside/Shop.exe", "program/Shop.exe"),
    ]);
    project.run("check program --project Shop").exits(1);
    project.run(&format!("check program --project Shop {UPDATE}")).exits(0);
    assert!(project.findings(&format!("library --project Clock {UPDATE}")).is_empty());
    assert!(project.findings("program --project Shop --baseline known.json").is_empty());
}
