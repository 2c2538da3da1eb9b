//! `cilplan capabilities`, its classification of the framework, and the gate.

mod gate;
mod kinds;
mod packages;
mod surface;
mod traced;

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::support::{fixture, run};

/// The rows for these arguments, with no framework installed.
#[track_caller]
fn rows(arguments: &[&str]) -> Vec<Value> {
    let common = ["capabilities", "--no-default-references", "--format", "jsonl"];
    run(common.iter().chain(arguments)).exits(0).rows()
}

fn names<'a>(rows: impl IntoIterator<Item = &'a Value>) -> BTreeSet<&'a str> {
    rows.into_iter().map(|row| row["capability"].as_str().unwrap()).collect()
}

#[track_caller]
fn row<'a>(rows: &'a [Value], assembly: &str, capability: &str) -> &'a Value {
    let found = rows.iter().find(|it| it["assembly"] == assembly && it["capability"] == capability);
    found.unwrap_or_else(|| panic!("{assembly} lacks {capability}: {rows:#?}"))
}

fn check_cases(options: &[&str]) {
    let arguments = ["capabilities", "fixtures/capabilities/cases", "--format", "jsonl"];
    let rows = run(arguments.iter().chain(options)).exits(0).rows();
    let index = fs::read_to_string(fixture("capabilities/cases/INDEX.tsv")).unwrap();
    for line in index.lines().skip(1) {
        let (file, labels) = line.split_once(".cs\t").unwrap();
        let set = |it| BTreeSet::from_iter(str::split(it, ',').filter(|&it| it != "-"));
        let [must, may, on_load] = &Vec::from_iter(labels.split('\t').map(set))[..] else {
            panic!("{line}")
        };
        let own = || rows.iter().filter(|row| row["assembly"] == file);
        assert_eq!(&(&names(own()) - may), must, "{file} {options:?}");
        assert_eq!(&names(own().filter(|row| row["on_load"] == true)), on_load, "{file}");
    }
}

#[test]
fn the_cases_have_their_capabilities_with_no_framework() {
    check_cases(&["--no-default-references"]);
    check_cases(&["--no-default-references", "--entry-point"]);
}

#[test]
#[ignore = "needs .NET"]
fn the_cases_have_their_capabilities_with_the_framework() {
    check_cases(&[]);
    check_cases(&["--entry-point"]);
}

#[test]
fn a_path_leads_from_the_entry_point_to_the_line_of_the_call() {
    let rows = rows(&["fixtures/capabilities/cases/async_listener.dll"]);
    let steps = row(&rows, "async_listener", "network")["steps"].as_array().unwrap();
    assert_eq!(steps[0]["member_id"], "M:App.Main(System.String[])");
    let last = steps.last().unwrap();
    assert!(last["message"].as_str().unwrap().contains("TcpListener"), "{last}");
    assert!(last["file"].as_str().unwrap().ends_with("async_listener.cs"));
    assert_eq!(last["line"], 11);
}

#[test]
fn roots_that_select_nothing_are_an_error_and_no_clean_result() {
    for option in [&["--entry-point"][..], &["--name", "Nothing"]] {
        let arguments = ["capabilities", "fixtures/capabilities/packages/Store.dll"];
        let outcome = run(arguments.iter().chain(option)).exits(2);
        assert!(outcome.stderr.contains(option[0]) && outcome.stdout.is_empty(), "{outcome:?}");
    }
}
