//! Declarative security, and the rules on it.

mod blobs;
mod demands;
mod migration;
mod plan;
mod porting;
mod rules;

use serde_json::Value;

use crate::support::{Outcome, run};

/// Runs a command line, whose arguments hold no spaces, without the installed framework.
fn command(line: &str) -> Outcome {
    run(line.split_whitespace().chain(["--no-default-references"]))
}

fn jsonl(line: &str) -> Outcome {
    command(&format!("{line} --format jsonl"))
}

#[track_caller]
fn text<'a>(row: &'a Value, field: &str) -> &'a str {
    row[field].as_str().unwrap()
}

#[track_caller]
fn items<'a>(row: &'a Value, field: &str) -> &'a [Value] {
    row[field].as_array().unwrap()
}

/// A copy of a fixture in which the only occurrence of some bytes is replaced.
fn patched(name: &str, from: &[u8], to: &[u8]) -> tempfile::TempPath {
    let mut bytes = std::fs::read(crate::support::fixture(name)).unwrap();
    let places: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(from)).collect();
    assert_eq!(places.len(), 1, "occurrences in {name}");
    bytes[places[0]..][..to.len()].copy_from_slice(to);
    let path = tempfile::Builder::new().suffix(".dll").tempfile().unwrap().into_temp_path();
    std::fs::write(&path, bytes).unwrap();
    path
}

/// `no_named_args.dll` with a blob that claims two attributes and holds one.
fn with_damaged_blob() -> tempfile::TempPath {
    patched("security/no_named_args.dll", b".\x01\x80\x84System", b".\x02")
}

/// `unusual.dll` with its `PrejitDenied` row, on the third method, turned into a `DemandChoice`.
fn with_choice() -> tempfile::TempPath {
    patched("security/unusual.dll", &[12, 0, 3 << 2 | 1, 0], &[18])
}

/// Runs a command on one file that may have spaces in its path.
fn jsonl_on(command: &str, path: &std::path::Path) -> Outcome {
    let arguments = [command, path.to_str().unwrap(), "--format", "jsonl"];
    run(arguments.into_iter().chain(["--no-default-references"]))
}
