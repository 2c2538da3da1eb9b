//! `plan --profile`.

use std::fs;

use serde_json::Value;

use super::{APP, Scratch, methods, named, plan_alone, recorded};
use crate::support::{Outcome, cilplan};

fn hit(argument: &str) -> Value {
    recorded(&named("App", "Probe", &[]), "Hit", &named("App", argument, &[]))
}

fn plan(scratch: &Scratch, recording: &str, inputs: &[&str]) -> Outcome {
    let options = ["plan", "--no-default-references", "--no-allocations", "--profile", recording];
    Outcome::of(cilplan().args(options).args(inputs).arg("-o").arg(scratch.at("plan")))
}

#[test]
fn recorded_instances_come_first_in_their_order() {
    let scratch = Scratch::new();
    let recording = scratch.recording("App", &[hit("NeverCalled"), hit("OnlyInCatch")]);
    let rows = plan_alone(&["--profile", &recording]).rows("instances");
    assert_eq!(methods(&rows[..2]), ["Probe::Hit<NeverCalled>", "Probe::Hit<OnlyInCatch>"]);
    let origins: Vec<_> = rows[..3].iter().map(|row| &row["origin"]).collect();
    assert_eq!(origins, ["recorded", "both", "static"]);
    assert_eq!(rows.len(), plan_alone(&["--entry-point"]).rows("instances").len() + 1);
}

#[test]
fn another_build_is_matched_by_name_and_the_rest_is_counted() {
    let scratch = Scratch::new();
    let (library, argument) = (named("Library", "Library", &[]), named("App", "ByCall", &[]));
    let instances = [
        recorded(&library, "Help", &argument),
        hit("NeverCalled"),
        recorded(&library, "Dropped", &argument),
        recorded(&named("Gone", "Library", &[]), "Help", &argument),
        hit("Pair`2"),
    ];
    let recording = scratch.recording("App", &instances);
    let summary = plan(&scratch, &recording, &[&scratch.rebuilt_app()]).exits(0).stdout;
    let line = "had 1 of 2 recorded instances (50.0%); 3 more matched nothing in this build";
    assert!(summary.contains(line), "{summary}");
}

#[test]
fn a_recording_of_none_of_the_programs_is_reported() {
    let scratch = Scratch::new();
    let recording = scratch.recording("Other", &[hit("ByCall")]);
    let summary = plan(&scratch, &recording, &[APP, "fixtures/sample/Shop.exe"]).exits(0).stdout;
    assert!(summary.contains("not used: it is of Other"), "{summary}");
}

#[test]
fn a_bad_recording_is_named_and_spares_the_old_plan() {
    let scratch = Scratch::new();
    fs::write(scratch.at("plan"), "old").unwrap();
    let damaged = scratch.recording("App", &[hit("ByCall"), "cut".into()]);
    for (path, cause) in
        [("missing.jsonl", "cannot read"), (APP, "not a recording"), (&damaged, "line 3")]
    {
        let error = plan(&scratch, path, &[APP]).exits(2).stderr;
        assert!(error.contains(path) && error.contains(cause), "{error}");
        assert_eq!(fs::read(scratch.at("plan")).unwrap(), b"old");
    }
}

/// `cilplan record fixtures/startup/app/App.dll shapes`, on .NET 10. It is never written again.
#[test]
fn a_recording_of_format_1_still_applies() {
    let rows = plan_alone(&["--profile", "fixtures/frozen/recording-v1.jsonl"]).rows("instances");
    let by_reflection = rows.iter().find(|row| row["method"] == "Probe::Hit<ByReflection>");
    assert_ne!(by_reflection.unwrap()["origin"], "static");
}
