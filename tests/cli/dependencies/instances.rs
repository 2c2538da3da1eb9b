//! Instances that no plain call leads to. Each struct of the fixture is named for the way to it.

use serde_json::Value;

use super::{ALONE, path};
use crate::support::{Planned, run};

/// The ways that need no framework to be seen.
const WAYS: [&str; 13] = [
    "ByActivator",
    "ByActivatorOfType",
    "ByActivatorWithArguments",
    "ByCachedMethod",
    "ByEitherType",
    "ByMakeGenericMethod",
    "ByMakeGenericType",
    "ByModuleInitializer",
    "ByOrType",
    "ByProperty",
    "ByTypeName",
    "ByVirtualFactory",
    "ByWrappedActivator",
];

const WAYS_OF_THE_FRAMEWORK: [&str; 4] =
    ["ByDefaultComparer", "ByFinalizer", "ByGenericFinalizer", "ByNullableComparer"];

fn methods(rows: &[Value]) -> impl Iterator<Item = &str> {
    rows.iter().map(|row| row["method"].as_str().unwrap())
}

fn hits(rows: &[Value]) -> Vec<&str> {
    let hits = methods(rows).filter_map(|it| it.strip_prefix("Probe::Hit<")?.strip_suffix('>'));
    let mut hits: Vec<_> = hits.collect();
    hits.sort_unstable();
    hits
}

#[test]
fn initializers_activator_and_constant_reflection_are_followed() {
    let plan = Planned::new([&path("Implicit.exe"), "--entry-point", ALONE]);
    assert_eq!(hits(&plan.rows("instances")), WAYS);
}

#[test]
#[ignore = "needs Mono"]
fn the_list_holds_what_mono_compiles_for_them() {
    let (program, scratch) = (path("Implicit.exe"), tempfile::tempdir().unwrap());
    let recording = scratch.path().join("run.jsonl").display().to_string();
    run(["record", "-o", &recording, &program]).exits(0);
    let rows = Planned::new([&program, "--profile", &recording]).rows("instances");
    let with_origin =
        |origin| Vec::from_iter(rows.iter().filter(|it| it["origin"] == origin).cloned());

    let mut ways = [&WAYS[..], &WAYS_OF_THE_FRAMEWORK].concat();
    ways.sort_unstable();
    assert_eq!(hits(&with_origin("both")), ways);
    assert_eq!(hits(&with_origin("static")), [""; 0]);
    let missed = with_origin("recorded");
    let is_ours = |name: &&str| ["<By", "DayOfWeek"].iter().any(|it| name.contains(it));
    assert_eq!(Vec::from_iter(methods(&missed).filter(is_ours)), [""; 0]);
}
