//! Each kind of use, against the label on its line of the fixture's source.

use std::fs;

use cilplan_analyzer::{Workspace, WorkspaceOptions};
use cilplan_checks::capabilities::{self, Roots, Row};
use cilplan_checks::name_glob;

use crate::support::fixture;

fn label(row: &Row) -> String {
    let sign = match row.bounded {
        _ if row.details.is_empty() => "",
        true => "=",
        false => "~",
    };
    format!("{}{sign}{}", row.capability, row.details.join(","))
}

/// The methods whose rows differ from their labels.
fn mislabelled(file: &str, has_framework: bool) -> Vec<String> {
    let mut options = WorkspaceOptions::default();
    options.no_default_references = !has_framework;
    let mut workspace = Workspace::new(&[fixture("capabilities/kinds").join(file)], &options);
    let group = &workspace.next_wave().unwrap().groups[0];
    let source = fs::read_to_string(fixture("capabilities/kinds/Kinds.cs")).unwrap();
    let labelled: Vec<_> = source.lines().filter_map(|line| line.rsplit_once(" // ")).collect();
    assert!(labelled.len() > 50);

    let differs = |(code, expected): (&str, &str)| {
        let method = code.split('(').next()?.rsplit(' ').next()?;
        let glob = name_glob(&format!("Kinds::{method}")).unwrap();
        let rows = capabilities::rows(&workspace, group, Roots::Named(&glob));
        let mut found = Vec::from_iter(rows.iter().map(label));
        // With no framework, the accessor's target might be a private overload.
        found.retain(|it| has_framework || (method, &**it) != ("Accessor", "reflection"));
        let found = if found.is_empty() { "-".into() } else { found.join(" ") };
        (found != expected).then(|| format!("{method}: {found}, not {expected}"))
    };
    labelled.into_iter().filter_map(differs).collect()
}

#[test]
fn each_kind_is_found_with_its_targets_in_optimized_and_debug_code() {
    for file in ["Kinds.dll", "KindsDebug.dll"] {
        assert_eq!(mislabelled(file, false), [""; 0], "{file}");
    }
}

#[test]
#[ignore = "needs .NET"]
fn an_installed_framework_changes_nothing() {
    assert_eq!(mislabelled("Kinds.dll", true), [""; 0]);
}
