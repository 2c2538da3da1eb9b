//! Where a finding is: in which copies, at which places, and in whose source file.

use std::fs;

use serde_json::{Value, json};

use super::{Project, columns, run_in};
use crate::support::fixture;

const GROUPED: &str = "ignored-code-access-check";

fn source() -> String {
    fs::read_to_string(fixture("check/Vault.cs")).unwrap()
}

fn line_of(text: &str) -> usize {
    source().lines().position(|line| line.contains(text)).unwrap() + 1
}

/// A checkout with `Vault.cs` in `src`, and its deterministic build in `bin`.
pub(super) fn vault() -> Project {
    Project::with(&[
        ("check/Vault.cs", "src/Vault.cs"),
        ("check/deterministic/Vault.dll", "bin/Vault.dll"),
    ])
}

fn print(project: &Project, arguments: &str) -> String {
    project.run(&format!("check {arguments}")).stdout
}

fn results(project: &Project, arguments: &str) -> Vec<Value> {
    let log = print(project, &format!("{arguments} --format sarif"));
    let log: Value = serde_json::from_str(&log).unwrap();
    super::sarif::validate(&log).unwrap();
    log["runs"][0]["results"].as_array().unwrap().clone()
}

fn uri(result: &Value) -> &Value {
    &result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
}

#[test]
fn copies_give_one_finding_that_lists_them() {
    let project = vault();
    let rules = format!("--rule generic-expansion,pinvoke,{GROUPED}");
    let alone = project.findings(&format!(". {rules}"));
    project.copy("check/reference/Vault.dll", "a/ref/Vault.dll");
    project.copy("check/deterministic/Vault.dll", "obj/Vault.dll");
    // Other bytes, and no PDB.
    project.copy("check/windows/Vault.dll", "publish/Vault.dll");

    let findings = project.findings(&format!(". {rules}"));
    let fields = ["rule", "path", "token", "line", "message"];
    assert_eq!(columns(&findings, &fields), columns(&alone, &fields));
    for finding in &findings {
        let copies = finding["copies"].to_string();
        assert!(copies.contains("obj") && copies.contains("publish"), "{finding}");
    }
    for format in ["text", "sarif", "github", "msbuild"] {
        let text = print(&project, &format!(". {rules} --format {format}"));
        assert_eq!(text.matches("publish/Vault").count(), findings.len(), "{text}");
    }
}

#[test]
fn another_build_keeps_the_findings_that_are_its_own() {
    let project = Project::shop();
    project.copy("check/next/Shop.exe", "next/Shop.exe");
    let findings = project.findings("bin next --rule pinvoke");
    assert_eq!(
        columns(&findings, &["path", "member", "copies"]),
        [
            r#"bin/Shop.exe Shop.Till::Open ["next/Shop.exe"]"#,
            r#"bin/Shop.exe Shop.Till::Beep ["next/Shop.exe"]"#,
            "next/Shop.exe Shop.Till::Eject []",
            "next/Shop.exe Shop.Till::Open []",
        ]
    );
}

#[test]
fn machine_formats_hold_every_place_and_text_says_how_to_see_them() {
    let project = vault();
    for format in ["jsonl", "sarif", "github", "msbuild"] {
        let text = print(&project, &format!("bin --format {format}"));
        assert!((1..=8).all(|n| text.contains(&format!("Open{n}"))), "{text}");
    }
    let text = print(&project, "bin --min-level note");
    assert!(text.contains("Open5") && !text.contains("Open6"), "{text}");
    assert!(text.contains(&format!("and 3 more, which `--rule {GROUPED}` lists")), "{text}");
    assert!(print(&project, &format!("bin --rule {GROUPED}")).contains("Open8"));
}

#[test]
fn a_grouped_finding_is_at_the_line_of_its_first_place() {
    let (project, line) = (vault(), line_of("Open1"));
    let result = &results(&project, &format!("bin --rule {GROUPED}"))[0];
    assert_eq!(uri(result), "src/Vault.cs");
    assert_eq!(result["locations"][0]["physicalLocation"]["region"]["startLine"], line);
    let text = print(&project, &format!("bin --rule {GROUPED} --format github"));
    assert!(text.contains(&format!(" file=src/Vault.cs,line={line},")), "{text}");
}

#[test]
fn a_missing_reference_is_at_the_line_of_its_first_user() {
    let project = Project::with(&[("check/Clock.dll", "Clock.dll")]);
    let findings = project.findings("Clock.dll --rule unresolved-reference");
    let lines = columns(&findings, &["key", "grouped", "file", "line"]);
    assert!(lines.contains(&"Gears true ./Clock.cs 6".to_owned()), "{lines:?}");
}

#[test]
fn every_result_has_a_fingerprint_of_its_own_that_outlives_a_move() {
    let fingerprints = |project: &Project, folder: &str| {
        let of = |it: &Value| it["partialFingerprints"]["primaryLocationLineHash"].clone();
        let results = results(
            project,
            &format!("{folder} --rule generic-expansion,generic-expansion-base,pinvoke"),
        );
        results.iter().map(|it| of(it).as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let project = vault();
    let before = fingerprints(&project, "bin");
    assert_eq!(before.iter().collect::<std::collections::HashSet<_>>().len(), 4);
    fs::rename(project.path("bin"), project.path("out")).unwrap();
    assert_eq!(fingerprints(&project, "out"), before);
}

#[test]
fn the_paths_of_another_package_do_not_point_into_the_checkout() {
    let project = vault();
    project.write("src/Vault.cs", source().replace("Descend", "Innocent"));
    project.copy("check/embedded/Shop.exe", "bin/Shop.exe");
    project.write("Shop.cs", "Innocent, and long enough to be underlined\n".repeat(50));

    assert!(!print(&project, "bin --min-level note").contains("Innocent"));
    let results = results(&project, "bin --rule generic-expansion,pinvoke");
    let mut uris: Vec<_> = results.iter().map(uri).collect();
    uris.sort_by_key(|it| it.as_str());
    uris.dedup();
    assert_eq!(json!(uris), json!(["bin/Shop.exe%21/Shop.cs", "file:///_/src/Vault.cs"]));
}

#[test]
fn a_build_on_windows_is_found_in_any_letter_case_and_with_any_line_ending() {
    let project = Project::with(&[
        ("check/windows/Vault.dll", "bin/Vault.dll"),
        ("check/windows/Vault.pdb", "bin/Vault.pdb"),
    ]);
    project.write("src/vault.CS", source().replace('\n', "\r\n"));
    let findings = project.findings("bin --rule pinvoke");
    assert_eq!(findings[0]["file"], r"C:\Work\SRC\Vault.cs");
    assert_eq!(uri(&results(&project, "bin --rule pinvoke")[0]), "src/vault.CS");
    assert!(print(&project, "bin").contains("depth == 0 ? 0"));
}

#[test]
fn msbuild_gets_a_path_that_opens_from_the_folder_of_a_project() {
    let project = vault();
    let line = format!("check Vault.dll --rule {GROUPED} --format msbuild");
    let text = run_in(&project.path("bin"), &line).stdout;
    let (file, rest) = text.split_once('(').unwrap();
    assert_eq!(fs::read_to_string(project.path("bin").join(file)).unwrap(), source());
    assert!(rest.starts_with(&format!("{},", line_of("Open1"))), "{text}");
}
