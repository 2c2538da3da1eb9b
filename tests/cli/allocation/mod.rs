//! Stack allocation verdicts and their explanations.

mod cases;
mod commands;
mod implicit;
mod programs;
mod scale;
mod soundness;

use std::collections::BTreeMap;

use serde_json::Value;

/// Options that give one result on every machine: a small core library, and no framework.
const SMALL_CORE: [&str; 3] = ["--no-default-references", "-r", "fixtures/allocation/core"];

/// The first site of each method as `verdict reason`, by the method's own name.
fn first_sites(rows: &[Value]) -> BTreeMap<String, String> {
    let entry = |row: &Value| {
        let text = |field: &str| row[field].as_str().unwrap();
        let name = text("method").rsplit("::").next().unwrap();
        (name.to_owned(), format!("{} {}", text("verdict"), text("reason")))
    };
    rows.iter().rev().map(entry).collect()
}
