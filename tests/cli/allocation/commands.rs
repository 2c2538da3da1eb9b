//! `show allocations`, `escapes` and `stacknew-escapes`, on a program and its library.

use serde_json::{Value, json};

use super::{SMALL_CORE, first_sites};
use crate::support::{Outcome, Planned, run};

const PROGRAM: &str = "fixtures/allocation/requests/Requests.exe";
const LIBRARY: [&str; 2] = ["-r", "fixtures/allocation/library"];

fn plan(options: &[&str]) -> Planned {
    Planned::new([&[PROGRAM][..], &SMALL_CORE, options].concat())
}

fn command(name: &str, options: &[&str]) -> Outcome {
    run([&[name, PROGRAM][..], &SMALL_CORE, &LIBRARY, options].concat())
}

fn rows_of<'a>(rows: &'a [Value], method: &str) -> Vec<&'a Value> {
    rows.iter().filter(|row| row["method"] == format!("Requests.Program::{method}")).collect()
}

#[test]
fn only_what_is_asked_for_is_guarded() {
    let sites = first_sites(&plan(&LIBRARY).rows("allocations"));
    assert_eq!(sites["Proved"], "stack proved");
    assert_eq!(sites["Shipped"], "guarded held");
    assert_eq!(sites["Sized"], "guarded variable-size");
    assert_eq!(sites["Finalized"], "heap finalizer");
    assert_eq!(sites["Unasked"], "heap returned");
    assert_eq!(sites[".ctor"], "heap stored", "a callee's allocation stays what it was");
}

#[test]
fn a_frame_has_room_for_each_object_and_its_header() {
    let rows = plan(&LIBRARY).rows("allocations");
    let slots: Vec<_> = (rows_of(&rows, "Proved").iter())
        .map(|row| json!([row["type"], row["slot"], row["frame_bytes"]]))
        .collect();
    let item = json!(["Requests.Item", {"offset": 0, "bytes": 24}, 56]);
    assert_eq!(slots, [item, json!(["Requests.Crate", {"offset": 24, "bytes": 32}, 56])]);
}

#[test]
fn a_proof_names_the_modules_that_it_relies_on() {
    let rows = plan(&LIBRARY).rows("allocations");
    assert_eq!(rows_of(&rows, "Measured")[0]["relies_on"], json!(["Library"]));
    assert_eq!(rows_of(&rows, "Proved")[0]["relies_on"], json!([]));
}

#[test]
fn an_unknown_body_keeps_all_that_it_is_given() {
    for (options, expected) in [
        (&LIBRARY[..], "stack proved"),
        (&["-r", "fixtures/allocation/reference"], "heap reference-assembly"),
        (&[], "heap unresolved"),
    ] {
        let sites = first_sites(&plan(options).rows("allocations"));
        assert_eq!([&sites["Measured"], &sites["Constructed"]], [expected; 2]);
        assert_eq!(sites["Proved"], "stack proved");
    }
}

#[test]
#[ignore = "needs Mono"]
fn unmarked_reference_assemblies_prove_nothing() {
    let old_api = ["--no-default-references", "-r", "/usr/lib/mono/2.0-api"];
    let sites = first_sites(&Planned::new([&[PROGRAM][..], &old_api].concat()).rows("allocations"));
    assert_eq!(sites["Listed"], "heap reference-assembly");
}

#[test]
fn an_entry_point_limits_the_sites() {
    let planned = plan(&[LIBRARY[0], LIBRARY[1], "--entry-point"]).rows("allocations");
    let explained = command("escapes", &["--entry-point", "--format", "jsonl"]).exits(0).rows();
    for rows in [planned, explained] {
        assert_eq!(Vec::from_iter(first_sites(&rows).keys()), [".ctor", "Measured", "Proved"]);
    }
}

#[test]
fn show_lists_the_sites_of_a_method() {
    let planned = plan(&LIBRARY);
    let shown =
        run(["show", planned.path.to_str().unwrap(), "allocations", "--name", "Program.Proved"]);
    insta::assert_snapshot!(shown.exits(0).stdout, @r"
    Requests
      Program.Proved 0x06000009, frame of 56 bytes
        IL_0000 stack   Item stays in 24 bytes of the frame
        IL_0006 stack   Crate stays in 32 bytes of the frame
    ");
}

#[test]
fn escapes_follows_an_object_across_assemblies() {
    insta::assert_snapshot!(command("escapes", &["--name", "*Shipped"]).exits(0).stdout, @r"
    Requests
      Program.Shipped 0x0600000a
        IL_0000 guarded Item is held by an object that escapes (./Requests.cs:39)
          1. Program.Shipped stores it in the field `Crate.Content` (./Requests.cs:41)
          2. Program.Shipped passes its holder to `Program.Ship` (./Requests.cs:42)
          3. Program.Ship passes its holder to `Geometry.Remember` (./Requests.cs:47)
          4. Geometry.Remember stores its holder in the static field `Geometry.last` (./Library.cs:12)
        IL_0006 guarded Crate is stored in a static field (./Requests.cs:40)
          1. Program.Shipped passes it to `Program.Ship` (./Requests.cs:42)
          2. Program.Ship passes it to `Geometry.Remember` (./Requests.cs:47)
          3. Geometry.Remember stores it in the static field `Geometry.last` (./Library.cs:12)
        IL_0006 call    Crate..ctor can allocate int[] (./Requests.cs:40)

    `stack` means proved never to outlive its frame, so a runtime that follows a plan can keep it there.
    Stock .NET and Mono take no such verdicts: they use the heap, unless their own JIT decides otherwise.
    ");
}

#[test]
fn escapes_says_when_nothing_matches() {
    let outcome = command("escapes", &["--name", "Nothing"]).exits(0);
    assert!(outcome.stdout.is_empty() && outcome.stderr.contains("matches --name"), "{outcome:?}");
}

#[test]
fn the_rule_reports_each_unproved_request_with_its_chain() {
    let mut rows = command("check", &["--format", "jsonl"]).exits(1).rows();
    rows.retain(|row| row["rule"] == "stacknew-escapes");
    let found: Vec<_> = (rows.iter())
        .map(|row| (row["member"].as_str().unwrap(), row["steps"].as_array().unwrap().len()))
        .collect();
    let expected = [
        ("Requests.Program::Shipped", 4),
        ("Requests.Program::Shipped", 3),
        ("Requests.Program::Finalized", 1),
        ("Requests.Program::Sized", 0),
    ];
    assert_eq!(found, expected);
}
