//! Findings in lambdas, local functions, iterators and `async` methods.

use std::fs;

use super::{ALONE, path};
use crate::support::{Outcome, run};

const RULES: [&str; 6] = [
    "demand-cannot-fail",
    "deny-or-permit-only",
    "exposed-link-demand",
    "generic-expansion",
    "non-cas-assert",
    "unsecured-assert",
];

/// Checks both assemblies of a build, for [`RULES`] and stale entries.
fn check(build: &str, options: &[&str]) -> Outcome {
    let files = ["Guarded", "Restricted"].map(|it| path(&format!("{build}/{it}.dll")));
    let files = files.iter().map(String::as_str).filter(|it| fs::exists(it).unwrap());
    let rules = RULES.iter().chain(&["stale-baseline"]).flat_map(|rule| ["--rule", rule]);
    let usual = ["check", ALONE, "--target", "framework", "--format", "jsonl"];
    run(usual.into_iter().chain(files).chain(rules).chain(options.iter().copied()))
}

fn findings(build: &str, options: &[&str]) -> Vec<String> {
    let rows = check(build, options).rows();
    let describe = |row: &serde_json::Value| {
        let name = row["message"].as_str().unwrap().split('`').nth(1).unwrap();
        format!("{} {name}", row["rule"].as_str().unwrap())
    };
    let mut findings: Vec<_> = rows.iter().map(describe).collect();
    findings.sort();
    findings
}

#[test]
fn debug_and_release_have_the_same_findings_under_the_names_that_the_user_wrote() {
    let exposed = ["Async", "Iterator", "Lambda (lambda)", "Local (local function Inner)", "Plain"];
    let of_rule = |rule| exposed.map(|name| format!("{rule} Guarded.{name}"));
    let mut expected = [of_rule("exposed-link-demand"), of_rule("unsecured-assert")].concat();
    let others = [
        "demand-cannot-fail Guarded.Empty",
        "generic-expansion Guarded.Grow<T>",
        "non-cas-assert Guarded.Role",
    ];
    expected.extend(others.map(String::from));
    expected.sort();
    for build in ["debug", "release"] {
        let mut found = findings(build, &[]);
        found.retain(|it| it.contains("Guarded"));
        assert_eq!(found, expected, "{build}");
    }
}

#[test]
fn a_baseline_survives_moved_code_and_a_renamed_type_parameter() {
    let scratch = tempfile::tempdir().unwrap();
    let baseline = scratch.path().join("known.json").display().to_string();
    let (framework, update) =
        (["--target", "framework"], ["--baseline", &baseline, "--update-baseline"]);
    run([&["check", ALONE, &path("release")][..], &framework, &update].concat()).exits(0);
    assert!(findings("next", &[]).contains(&"deny-or-permit-only Restricted.Run".into()));
    assert_eq!(findings("next", &["--baseline", &baseline]), [""; 0]);
}

#[test]
fn a_baseline_by_the_compilers_names_still_matches() {
    let mut found =
        findings("release", &["--baseline", "fixtures/frozen/baseline-v1-generated-names.json"]);
    found.retain(|it| RULES.iter().any(|rule| it.contains(rule)));
    // The release that wrote it did not see that moved code is exposed.
    let is_new = |it: &String| {
        (it.starts_with("exposed-link-demand") || it.starts_with("unsecured-assert"))
            && !it.ends_with("Plain")
    };
    assert!(found.len() == 8 && found.iter().all(is_new), "{found:#?}");
}

#[test]
fn an_allowance_may_give_either_name() {
    let scratch = tempfile::tempdir().unwrap();
    let config = scratch.path().join("cilplan.toml");
    for member in ["Guarded.Role", "Guarded::Role", "Guarded.<Role>d__*.MoveNext"] {
        let table =
            format!("[[allow]]\nrule = 'non-cas-assert'\nmember = '{member}'\nreason = 'a test'");
        fs::write(&config, table).unwrap();
        let found = findings("release", &["--config", config.to_str().unwrap()]);
        assert!(
            found.len() == 13 && !found.iter().any(|it| it.starts_with("non-cas")),
            "{found:#?}"
        );
    }
}
