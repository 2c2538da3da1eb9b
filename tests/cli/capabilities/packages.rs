//! What one package does for another, and what runs unasked.

use std::fs;

use serde_json::json;

use super::{names, row, rows};
use crate::support::fixture;

const SHOP: &str = "fixtures/capabilities/packages/Shop.dll";
const PACKAGES: &str = "fixtures/capabilities/packages";

#[test]
fn a_program_has_what_it_reaches_of_a_package_and_no_more() {
    let rows = rows(&[SHOP]);
    assert_eq!(names(&rows), ["environment", "file-write"].into());
    let written = row(&rows, "Shop", "file-write");
    assert_eq!((&written["direct"], &written["through"]), (&json!(false), &json!(["Store"])));
    assert_eq!(written["details"], json!(["store.txt"]));
    let methods = written["steps"].as_array().unwrap().iter().map(|step| &step["method"]);
    assert_eq!(Vec::from_iter(methods), ["Shop::Main", "Stores::OnDisk", "Stores/DiskStore::Save"]);
    assert_eq!(row(&rows, "Shop", "environment")["direct"], true);
}

#[test]
fn from_the_entry_point_unused_code_does_not_count() {
    let rows = rows(&[PACKAGES, "--entry-point"]);
    assert_eq!(names(&rows), ["file-write"].into());
    assert_eq!(row(&rows, "Store", "file-write")["direct"], true);
}

#[test]
fn static_constructors_analyzers_and_tasks_are_marked_apart_from_on_load() {
    let rows = rows(&[PACKAGES, "--name", "Store"]);
    for (capability, triggers) in [
        ("environment", json!(["static-constructor"])),
        ("network", json!(["analyzer"])),
        ("file-read", json!(["build-task"])),
        ("process", json!([])),
    ] {
        let row = row(&rows, "Store", capability);
        assert_eq!((&row["triggers"], &row["on_load"]), (&triggers, &json!(false)), "{capability}");
    }
}

#[test]
fn a_missing_package_is_unknown() {
    let folder = tempfile::tempdir().unwrap();
    let alone = folder.path().join("Shop.dll");
    fs::copy(fixture("capabilities/packages/Shop.dll"), &alone).unwrap();
    let rows = rows(&[alone.to_str().unwrap()]);
    assert_eq!(row(&rows, "Shop", "unknown")["details"], json!(["Store"]));
}

#[test]
fn a_reference_assembly_is_unknown_and_not_clean() {
    assert_eq!(names(&rows(&["fixtures/allocation/reference"])), ["unknown"].into());
}

#[test]
fn names_like_the_frameworks_hide_nothing() {
    let rows = rows(&["fixtures/capabilities/lookalike/Victim.dll"]);
    assert_eq!(row(&rows, "Victim", "process")["through"], json!(["System.IO.Hashing"]));
}
