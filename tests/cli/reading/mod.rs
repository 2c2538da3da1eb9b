//! Finding, reading and resolving assemblies.

mod bombs;
mod containers;
mod cycles;
mod damage;
mod exclusions;
mod foreign;
mod limits;
mod losses;
mod obfuscated;
mod packages;
mod paths;
mod references;
mod resolution;
mod scan;
mod tree;
mod unusual;

use std::path::Path;

use serde_json::Value;

use crate::support::{Outcome, cilplan};

fn scan(path: impl AsRef<Path>) -> Outcome {
    Outcome::of(cilplan().args(["scan", "--format", "jsonl"]).arg(path.as_ref()))
}

/// Plans a directory, into that directory.
fn plan(directory: &Path) -> Outcome {
    let output = directory.join("test.plan");
    Outcome::of(
        cilplan().args(["plan", "--no-default-references", "-o"]).arg(output).arg(directory),
    )
}

fn names(rows: &[Value]) -> Vec<&str> {
    rows.iter().filter_map(|row| row["name"].as_str()).collect()
}
