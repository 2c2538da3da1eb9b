//! Boxes and calls that allocate out of sight, and how far `[StackNew]` reaches.

use serde_json::{Value, json};

use super::SMALL_CORE;
use crate::support::{Outcome, run};

fn command(name: &str, options: &[&str]) -> Outcome {
    run([&[name, "fixtures/allocation/honest"][..], &SMALL_CORE, options].concat())
}

fn messages(rule: &str) -> Vec<String> {
    let rows = command("check", &["--format", "jsonl"]).exits(1).rows();
    let rows = rows.iter().filter(|row| row["rule"] == rule);
    let mut messages: Vec<_> =
        rows.map(|row| row["message"].as_str().unwrap().to_owned()).collect();
    messages.sort();
    messages
}

fn pick(rows: &[Value], fields: &[&str]) -> Value {
    rows.iter().map(|row| fields.iter().map(|&it| row[it].clone()).collect::<Value>()).collect()
}

#[test]
fn a_constrained_call_boxes_a_struct_that_inherits_the_method() {
    let rows = command("escapes", &["--name", "Implicit.*", "--format", "jsonl"]).exits(0).rows();
    assert_eq!(
        pick(&rows, &["method", "type", "reason"]),
        json!([
            ["Implicit::Inherited", "Plain", "constrained-call"],
            ["Implicit::Make", "Item", "returned"],
            ["Implicit::Require", "System.Exception", "thrown"],
        ])
    );
    let findings = messages("stacknew-escapes");
    assert_eq!(findings.iter().filter(|it| it.contains("`Implicit.")).count(), 1, "{findings:?}");
}

#[test]
fn calls_that_allocate_are_named_unless_they_only_throw() {
    let name = ["--name", "Implicit.Delegating"];
    let text = command("escapes", &name).exits(0).stdout;
    assert!(text.contains("call    Implicit.Wrap can allocate Item, in Implicit.Make"), "{text}");

    let rows = command("escapes", &[&name[..], &["--calls", "--format", "jsonl"]].concat()).rows();
    assert_eq!(
        pick(&rows, &["callee", "allocator", "type"]),
        json!([["Implicit::Wrap", "Implicit::Make", "Item"]])
    );
}

#[test]
fn a_request_follows_the_code_that_the_compiler_moves() {
    let findings = messages("stacknew-escapes");
    let places = findings.iter().filter_map(|it| it.strip_prefix("`Item`, allocated in `"));
    assert_eq!(
        Vec::from_iter(places.map(|it| it.split('`').next().unwrap())),
        [
            "Moved.Async",
            "Moved.Inner (local function Asked)",
            "Moved.Iterator",
            "Moved.Lambda (lambda)",
            "Moved.LocalFunction (local function Keep)",
        ]
    );
    assert!(!findings.iter().any(|it| it.contains("NotSupportedException")), "{findings:?}");
}

#[test]
fn a_request_that_has_no_effect_is_a_finding() {
    let expected = [
        "assembly `Honest`",
        "bodiless method `Ignored.Abstract`",
        "field `Ignored.Field`",
        "parameter or result of `Ignored.Parameter`",
        "property `Ignored.Property`",
        "type `Ignored`",
    ];
    let expected = expected.map(|place| format!("`[StackNew]` has no effect on the {place}"));
    assert_eq!(messages("stacknew-ignored"), expected);
}
