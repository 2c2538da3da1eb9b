//! What `scan` prints.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::tempdir;

use super::scan;
use crate::craft::Assembly;
use crate::support::{Outcome, dotnet_root, fixture, run};

#[test]
fn the_sample_has_the_counts_that_census_gave() {
    let expected = fs::read_to_string(fixture("sample/census.jsonl")).unwrap();
    let expected: Vec<Value> = expected.lines().map(|it| it.parse().unwrap()).collect();
    let files = expected.iter().map(|row| row["path"].as_str().unwrap());
    let mut rows = run(["scan", "--format", "jsonl"].into_iter().chain(files)).exits(0).rows();
    for row in &mut rows {
        row.as_object_mut().unwrap().retain(|field, _| expected[0].get(field).is_some());
    }
    assert_eq!(rows, expected);
}

#[test]
#[ignore = "needs Mono, .NET and Python"]
fn both_installed_frameworks_read_as_census_reads_them() {
    let mut agree = assert_cmd::Command::new(fixture("../bench/agree"));
    agree.env("CILPLAN", env!("CARGO_BIN_EXE_cilplan"));
    Outcome::of(agree.arg("/usr/lib/mono/gac").arg(dotnet_root().join("shared"))).exits(0);
}

#[test]
fn names_stay_text_in_csv_and_on_the_terminal() {
    let directory = tempdir().unwrap();
    let file = directory.path().join("odd.dll");
    let mut bytes = fs::read(Assembly::new("placeholder").save(&directory)).unwrap();
    let name = bytes.windows(12).position(|it| it == b"placeholder\0").unwrap();
    bytes[name..][..11].copy_from_slice(b"=1,\"2\x1B[2J\n3");
    fs::write(&file, bytes).unwrap();

    let print = |format| run(["scan", "--format", format, file.to_str().unwrap()]).exits(0).stdout;
    assert!(print("csv").contains(r#","'=1,""2\u{1b}[2J\n3","#));
    assert!(print("text").contains(r#"=1,"2\u{1b}[2J\n3"#));
    assert_eq!(scan(&file).rows()[0]["name"], "=1,\"2\x1B[2J\n3");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let commands = [&["scan", "fixtures/sample"][..], &["completions", "bash"], &["man"]];
    for arguments in commands {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_cilplan"));
        let output =
            command.args(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!(
            (output.status.code(), &output.stderr[..]),
            (Some(0), &b""[..]),
            "{arguments:?}"
        );
    }
}
