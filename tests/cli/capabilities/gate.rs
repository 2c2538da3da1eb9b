//! `[[grant]]` and its rule.

use std::fs;

use crate::support::{Outcome, run};

const CASES: &str = "fixtures/capabilities/cases";
const SHOP: &str = "fixtures/capabilities/packages/Shop.dll";

fn check(input: &str, config: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("cilplan.toml");
    fs::write(&path, config).unwrap();
    let options = ["--no-default-references", "--format", "jsonl", "--config"];
    run(["check", input].iter().chain(&options).chain([&path.to_str().unwrap()]))
}

/// The keys of the rule's findings, which must fail the run.
#[track_caller]
fn excesses(input: &str, config: &str) -> Vec<String> {
    let outcome = check(input, config);
    let rows = outcome.rows().into_iter().filter(|row| row["rule"] == "ungranted-capability");
    let mut keys: Vec<String> = rows.map(|row| row["key"].as_str().unwrap().into()).collect();
    outcome.exits((!keys.is_empty()).into());
    keys.sort();
    keys
}

fn shop(rest: &str) -> Vec<String> {
    excesses(SHOP, &format!("[[grant]]\nassembly = 'sh*'\n{rest}"))
}

#[test]
fn with_no_grants_the_rule_is_off() {
    assert_eq!(excesses(SHOP, ""), [""; 0]);
}

#[test]
fn an_assembly_that_no_grant_names_may_do_nothing() {
    let other = "[[grant]]\nassembly = 'Store'\ncapabilities = ['file-write']";
    assert_eq!(excesses(SHOP, other), ["environment", "file-write"]);
}

#[test]
fn grants_add_up_and_narrow_to_targets() {
    let both = "capabilities = ['environment', 'File-Write']\n";
    assert_eq!(shop("capabilities = ['environment']"), ["file-write"]);
    assert_eq!(shop(&format!("{both}only.environment = ['SHOP_*']")), [""; 0]);
    assert_eq!(shop(&format!("{both}only.file-write = ['logs']")), ["file-write store.txt"]);
    let second =
        "capabilities = ['environment']\n[[grant]]\nassembly = '*'\ncapabilities = ['file-write']";
    assert_eq!(shop(second), [""; 0]);
}

#[test]
fn a_computed_target_is_beyond_any_list() {
    let grant = "[[grant]]\nassembly = '*'\ncapabilities = ['load-code']\nonly.load-code = ['*']";
    assert_eq!(excesses(&format!("{CASES}/load_bytes.dll"), grant), ["load-code *"]);
}

#[test]
fn a_use_on_load_can_be_withheld() {
    let input = format!("{CASES}/initializer_process.dll");
    let grant = "[[grant]]\nassembly = '*'\ncapabilities = ['process']\n";
    assert_eq!(excesses(&input, grant), [""; 0]);
    assert_eq!(excesses(&input, &format!("{grant}on-load = []")), ["process on load"]);
}

#[test]
fn the_written_grants_allow_today_and_no_more() {
    let all = "fixtures/capabilities";
    let written = run(["capabilities", all, "--no-default-references", "--grants"]).exits(0).stdout;
    assert_eq!(excesses(all, &written), [""; 0]);
    let narrowed = written.replace("PROBE_TOKEN", "OTHER");
    assert_eq!(excesses(all, &narrowed), ["environment PROBE_TOKEN"]);
}

#[test]
fn a_mistake_in_a_grant_is_refused_with_its_line() {
    for (rest, cause) in [
        ("capabilities = ['files']", "3:17: unknown capability `files`"),
        ("capabilities = []\nonly.network = ['a']", "4:6: `network` is not among"),
        ("capabilities = []\nonload = []", "4:1: unknown field `onload`"),
    ] {
        let outcome = check(SHOP, &format!("[[grant]]\nassembly = '*'\n{rest}")).exits(2);
        assert!(outcome.stderr.contains(cause), "{}", outcome.stderr);
    }
}
