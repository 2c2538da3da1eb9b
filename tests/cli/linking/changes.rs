//! The library changes of `fixtures/linking/changes.txt`, against what .NET threw for each.

use std::fs;

use serde_json::Value;

use super::{findings, text, users};
use crate::support::{Outcome, dotnet_root, fixture};

const PROGRAM: &str = "fixtures/linking/changed/App.dll";

fn of_case<'a>(findings: &'a [Value], case: &str) -> Vec<&'a Value> {
    let prefix = format!("{case}.");
    findings.iter().filter(|it| users(it).iter().any(|it| it.starts_with(&prefix))).collect()
}

/// The cases that throw and have no finding that says so, and those that have a false error.
fn disagreements(findings: &[Value]) -> (Vec<String>, Vec<String>) {
    let (mut missed, mut wrong) = (Vec::new(), Vec::new());
    for line in fs::read_to_string(fixture("linking/outcomes.txt")).unwrap().lines() {
        let (case, outcome) = line.split_once(' ').unwrap();
        let found = of_case(findings, case);
        let errors: Vec<_> = found
            .iter()
            .filter(|it| it["level"] == "error")
            .map(|it| text(it, "message"))
            .collect();
        let is_optional = case.starts_with("assembly_missing");
        if is_optional && errors.is_empty() && found.iter().any(|it| it["key"] == "Optional") {
            continue;
        }
        match errors[..] {
            [] if outcome == "runs" => {}
            [] => missed.push(case.to_owned()),
            _ if errors.iter().any(|it| it.contains(outcome)) => {}
            _ => wrong.push(format!("{line}: {errors:?}")),
        }
    }
    (missed, wrong)
}

#[test]
#[ignore = "needs .NET"]
fn each_change_fails_or_passes_as_on_dotnet() {
    let mut program = assert_cmd::Command::new(dotnet_root().join("dotnet"));
    let outcomes = Outcome::of(program.arg(fixture("linking/changed/App.dll"))).exits(0).stdout;
    assert_eq!(outcomes, fs::read_to_string(fixture("linking/outcomes.txt")).unwrap());
    assert_eq!(disagreements(&findings([PROGRAM])), (Vec::new(), Vec::new()));
}

#[test]
fn without_the_framework_only_what_depends_on_it_is_missed() {
    let (missed, wrong) = disagreements(&findings([PROGRAM, "--no-default-references"]));
    assert_eq!(wrong, [""; 0]);
    let need_the_framework = [
        "ref_struct_as_argument",
        "modifier_replaced_by_twin",
        "delegate_changed",
        "interface_grows_for_struct",
        "interface_gains_base",
        "interface_implementation_left_base",
        "interface_dropped",
        "interface_dropped_by_struct",
        "constraint_struct",
        "constraint_new",
        "constraint_interface",
        "constraint_between_parameters",
        "constraint_no_longer_met",
        "constraint_drops_ref_struct",
    ];
    assert_eq!(missed, need_the_framework);
}

#[test]
fn a_finding_tells_the_versions_the_file_and_what_is_there_now() {
    let findings = findings([PROGRAM, "--no-default-references"]);
    for (case, wanted, now) in [
        ("parameter_optional", "static void Till.Sum(int)", "`static void Till.Sum(int, int)`"),
        ("setter_to_init", "void Till.set_Total(int)", "`init Till.set_Total(int)`"),
        ("parameter_ref_to_virtual_in", "void Till.Take(ref int)", "`void Till.Take(in int)`"),
        ("field_to_property", "int Till.Total", "`static int Till.get_Total()`"),
        ("field_to_base", "int Till.Total", "`int Root.Total`"),
        ("field_to_constant", "int Till.Size", "`const int Till.Size`"),
        ("method_removed", "void Till.Open()", "`void Till.Opens()`"),
        ("type_replaced_by_twin", "static void Till.Take(Coin)", "of Lib, not that of Other"),
        ("type_moved_to_namespace", "type_moved_to_namespace.Till", ".Shop.Till`"),
        ("type_moved_without_forwarder", "type_moved_without_forwarder.Till", "Other.dll"),
    ] {
        let [finding] = of_case(&findings, case)[..] else { panic!("{case}") };
        let (message, help) = (text(finding, "message"), text(finding, "help"));
        assert!(
            message.contains(&format!("`{wanted}` is not in Lib 0.0.0.0 (wanted 0.0.0.0)")),
            "{message}"
        );
        assert!(help.contains("Lib.dll") && help.contains(now), "{help}");
    }
}

#[test]
fn one_missing_thing_is_one_finding_with_all_its_users() {
    let findings = findings([PROGRAM, "--no-default-references"]);
    let [finding] = of_case(&findings, "type_removed_as_base")[..] else { panic!() };
    let mut users = users(finding);
    users.sort_unstable();
    let expected = ["Heir", "Mine", "Mine::.ctor", "Run::Go"];
    assert_eq!(users, expected.map(|it| format!("type_removed_as_base.{it}")));
}

#[test]
fn what_only_reflection_would_read_is_a_note() {
    let findings = findings([PROGRAM, "--no-default-references"]);
    for case in [
        "attribute_removed",
        "attribute_constructor_changed",
        "type_removed_as_reference_field",
        "type_removed_in_abstract_signature",
    ] {
        let levels: Vec<_> = of_case(&findings, case).iter().map(|it| text(it, "level")).collect();
        assert_eq!(levels, ["note"], "{case}");
    }
}
