//! Exact resolution, and the rules of the family "Linking".

mod assemblies;
mod changes;
mod dispatch;
mod hierarchies;

use std::ffi::OsStr;

use cilplan_checks::Family;
use serde_json::Value;

use crate::support::{Outcome, cilplan};

/// The findings of the link rules and of `unresolved-reference`.
fn findings(arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Vec<Value> {
    let family = Family::all().iter().find(|it| it.title == "Linking").unwrap();
    let outcome = Outcome::of(cilplan().args(["check", "--format", "jsonl"]).args(arguments));
    assert!(outcome.status < 2, "{}", outcome.stderr);
    let mut rows = outcome.rows();
    rows.retain(|row| {
        row["rule"] == "unresolved-reference" || family.rules.iter().any(|it| row["rule"] == it.id)
    });
    rows
}

/// The types and members that a finding names.
fn users(finding: &Value) -> Vec<&str> {
    let steps = finding["steps"].as_array().filter(|it| !it.is_empty());
    let places = steps.map_or(std::slice::from_ref(finding), Vec::as_slice);
    places.iter().map(|it| text(it, "member")).collect()
}

fn text<'a>(row: &'a Value, field: &str) -> &'a str {
    row[field].as_str().unwrap_or_default()
}
