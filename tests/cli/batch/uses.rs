//! `uses`, on `fixtures/batch/Store.cs`.

use std::fs;

use serde_json::Value;

use crate::support::{fixture, run};

fn rows(name: &str, more: &[&str]) -> Vec<Value> {
    let arguments = ["uses", "fixtures/batch/Store.dll", "--format", "jsonl", "--name", name];
    run(arguments.iter().chain(more)).exits(0).rows()
}

fn column(rows: &[Value], field: &str) -> Vec<String> {
    rows.iter().map(|row| row[field].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_type_stands_for_its_members_and_each_use_has_its_line() {
    let formatter = "System.Runtime.Serialization.Formatters.Binary.BinaryFormatter";
    let found = rows(formatter, &[]);
    assert_eq!(column(&found, "method"), ["Store::Load"; 2]);
    assert_eq!(
        column(&found, "target"),
        [".ctor", "Deserialize"].map(|it| format!("{formatter}::{it}"))
    );
    let source = fs::read_to_string(fixture("batch/Store.cs")).unwrap();
    for (row, text) in found.iter().zip(["new BinaryFormatter()", ".Deserialize("]) {
        assert!(row["file"].as_str().unwrap().ends_with("Store.cs"));
        assert_eq!(row["line"], source.lines().position(|it| it.contains(text)).unwrap() + 1);
    }
}

#[test]
fn instances_match_their_definition_in_every_notation() {
    for name in [
        "System.Collections.Generic.Queue`1::*",
        "Queue<T>.Enqueue",
        "System.Collections.Generic.Queue.Enq?eue",
        "*::{Enqueue,Dequeue}",
    ] {
        let queue = "M:Store.Queue(System.Collections.Generic.Queue";
        let overloads = ["Int32", "String"].map(|it| format!("{queue}{{System.{it}}})"));
        assert_eq!(column(&rows(name, &[]), "member_id"), overloads, "{name}");
    }
    assert_eq!(column(&rows("System.Array::Empty", &[]), "method"), ["Store::Streams"]);
    assert_eq!(rows("Queue", &[]).len(), 2);
    assert!(rows("Enqueue", &[]).is_empty());
}

#[test]
fn handlers_and_arrays_name_types_too() {
    assert_eq!(column(&rows("System.IO.IOException", &[]), "method"), ["Store::Remove"]);
    assert_eq!(column(&rows("Archive", &[]), "method"), ["Store::Shelves"]);
}

#[test]
fn declarations_count_on_request() {
    let users = |name, also| {
        let mut found = rows(name, &["--also", also]);
        found.retain(|row| row["place"] != "code");
        column(&found, "method")
    };
    assert_eq!(column(&rows("System.IO.MemoryStream", &[]), "method"), ["Archive::.ctor"]);
    assert_eq!(users("System.IO.MemoryStream", "bases"), ["Archive"]);
    assert_eq!(users("System.IO.MemoryStream", "signatures"), ["Archive::Parts", "Store::Streams"]);
    assert_eq!(users("*.ObsoleteAttribute", "attributes"), ["Archive::get_Old"]);
    assert_eq!(users("*.TargetFrameworkAttribute", "all"), ["Store"]);
}

#[test]
fn properties_and_keywords_are_named_as_in_csharp() {
    for (name, target) in
        [("Shelf.Count", "Inventory.Shelf`1::get_Count"), ("object..ctor", "System.Object::.ctor")]
    {
        let found = run(["uses", "fixtures/sample/Shop.exe", "--format", "jsonl", "--name", name]);
        assert_eq!(found.exits(0).rows()[0]["target"], target);
    }
}
