//! The static list. Each struct of the fixture is named for the way that leads to it.

use std::fs;

use super::{APP, Scratch, methods, plan_alone, plan_whole};
use crate::support::{Outcome, Planned, cilplan, run};

#[test]
fn every_kind_of_call_is_followed() {
    let rows = plan_alone(&["--entry-point"]).rows("instances");
    let listed = methods(&rows);
    for argument in [
        "ByCall",
        "ByGenericVirtual",
        "ByInterface",
        "ByDelegate",
        "ByStaticAbstract",
        "ByStaticAbstractOfClass",
        "ByStaticConstructor",
        "ByConstraint",
        "ByNewConstraint",
        "ByTypeTest",
        "ByReflection",
        "OnlyInCatch",
    ] {
        let wanted = format!("Probe::Hit<{argument}>");
        assert!(listed.contains(&&*wanted), "{wanted} is not in {listed:#?}");
    }
}

#[test]
fn what_cannot_run_is_left_out() {
    let rows = plan_alone(&["--entry-point"]).rows("instances");
    let impossible = |name: &&&str| name.contains("Never") || name.contains('!');
    assert_eq!(methods(&rows).iter().find(impossible), None);
}

#[test]
fn reference_types_share_one_form_at_any_depth() {
    let rows = plan_alone(&["--entry-point"]).rows("instances");
    let listed = methods(&rows);
    assert!(listed.contains(&"Probe::Hit<System.__Canon>"), "{listed:#?}");
    assert!(listed.contains(&"Probe::Hit<Pair`2<System.__Canon,Pair`2<System.__Canon,int64>>>"));
    assert!(!listed.iter().any(|name| name.contains("<string>")));
}

#[test]
fn a_growing_cycle_stops_at_the_stated_depth() {
    let rows = plan_alone(&["--entry-point"]).rows("instances");
    let depths = methods(&rows).into_iter().filter(|name| name.starts_with("Shapes::Grow<"));
    let deepest = depths.map(|name| name.matches('<').count()).max();
    assert_eq!(deepest, Some(cilplan_model::limits::INSTANCE_DEPTH as usize));
}

#[test]
fn an_exceptional_path_ranks_below_the_usual_one() {
    let rows = plan_alone(&["--entry-point"]).rows("instances");
    let rank = |name| methods(&rows).iter().position(|&it| it == name).unwrap();
    assert!(rank("Probe::Hit<ByGenericVirtual>") < rank("Probe::Hit<OnlyInCatch>"));
    assert!(rows.iter().zip(0..).all(|(row, rank)| row["rank"] == rank));
}

#[test]
fn a_row_names_the_module_that_defines_the_method() {
    let plan = plan_alone(&["--entry-point"]);
    let options = ["instances", "--format", "jsonl", "--name", "Library.Use<int>"];
    let rows = Outcome::of(cilplan().arg("show").arg(&plan.path).args(options)).exits(0).rows();
    assert_eq!(methods(&rows), ["Library::Use<int32>"]);
    assert_eq!([&rows[0]["module"], &rows[0]["program"]], ["Library", "App"]);
    // The fourth method in its source.
    assert_eq!(rows[0]["token"], "0x06000004");
}

#[test]
fn only_programs_have_instances_and_only_on_request() {
    assert!(plan_alone(&[]).rows("instances").is_empty());
    let library = ["fixtures/startup/app/Library.dll", "--entry-point", "--no-default-references"];
    let plan = Planned::new(library);
    assert!(plan.rows("instances").is_empty());

    let scratch = Scratch::new();
    let (plan, hook) = (plan.path.to_str().unwrap(), scratch.at("hook"));
    let refusal = run(["export", plan, "--format", "startup-hook", "-o", hook.to_str().unwrap()]);
    assert!(refusal.exits(2).stderr.contains("the plan has no instances") && !hook.exists());
}

#[test]
#[ignore = "needs .NET"]
fn the_list_does_not_depend_on_the_threads() {
    let bytes = |threads| fs::read(&plan_whole(APP, &["-j", threads]).path).unwrap();
    assert!(bytes("1") == bytes("4"));
}

#[test]
#[ignore = "needs .NET"]
fn the_list_holds_all_that_a_real_run_compiles() {
    let scratch = Scratch::new();
    let recording = scratch.record(&["shapes", "library"], super::USUAL);
    let mut rows = plan_whole(APP, &["--profile", &recording]).rows("instances");
    rows.retain(|row| row["origin"] != "static");
    let compiled = methods(&rows);
    assert!(compiled.contains(&"Probe::Hit<ByAwait>"), "{compiled:#?}");
    assert!(compiled.iter().any(|name| name.contains("ObjectEqualityComparer`1<ByCall>")));
    assert!(compiled.iter().any(|name| name.contains("SZArrayHelper::get_Count<ByInterface>")));

    rows.retain(|row| row["origin"] == "recorded");
    assert_eq!(methods(&rows), [""; 0]);
}

#[test]
#[ignore = "needs .NET"]
fn what_an_image_holds_is_listed_but_not_compiled_again() {
    let rows = plan_whole(APP, &[]).rows("instances");
    let is_early = |argument| {
        let name = format!("System.Collections.Generic.List`1<{argument}>::Add");
        rows.iter().find(|row| row["method"] == name).unwrap()["early"] == true
    };
    assert!(is_early("ByCall") && !is_early("System.__Canon"));
}
