//! Findings and their rules, as the page's script takes them.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use cilplan_checks::{Finding, Level, Location, Rule};
use serde::Serialize;

use super::row_id;
use crate::output::findings::SourceRoot;
use crate::terminal::{escape_controls, number};

/// A rule that has findings.
#[derive(Serialize)]
pub(super) struct RuleRow {
    pub(super) id: &'static str,
    /// That of its gravest finding.
    pub(super) level: Level,
    pub(super) count: String,
    pub(super) summary: &'static str,
    cause: &'static str,
    cure: &'static str,
    is_linking: bool,
}

impl RuleRow {
    pub(super) fn all(findings: &[Finding]) -> Vec<Self> {
        let row = |rule @ &Rule { id, summary, cause, cure, .. }| {
            let levels = || findings.iter().filter(|it| it.rule == rule).map(|it| it.level);
            let count = number(levels().count() as u64).to_string();
            let is_linking = rule.is_linking();
            Some(Self { id, level: levels().max()?, count, summary, cause, cure, is_linking })
        };
        let mut rows: Vec<Self> = Rule::all().filter_map(row).collect();
        rows.sort_by_key(|row| (std::cmp::Reverse(row.level), row.id));
        rows
    }
}

#[derive(Serialize)]
pub(super) struct FindingRow<'a> {
    id: String,
    rule: &'a str,
    pub(super) level: Level,
    message: Cow<'a, str>,
    place: String,
    /// It is searched, since it often holds the full name of what the message shortens.
    key: Cow<'a, str>,
    help: Option<Cow<'a, str>>,
    steps: Vec<StepRow>,
    cycle: bool,
    copies: Vec<Cow<'a, str>>,
    /// The indexes of the assemblies that it is found in.
    pub(super) assemblies: BTreeSet<usize>,
}

/// A step of a finding, or of the way to a capability.
#[derive(Serialize)]
pub(super) struct StepRow {
    name: String,
    message: String,
    place: String,
    grows: bool,
}

impl StepRow {
    pub(super) fn new(name: &str, message: &str, place: &str, grows: bool) -> Self {
        let [name, message, place] = [name, message, place].map(|it| escape_controls(it).into());
        Self { name, message, place, grows }
    }
}

impl<'a> FindingRow<'a> {
    /// `indexes` gives the index of each assembly by its path.
    pub(super) fn all(findings: &'a [Finding], indexes: &HashMap<&str, usize>) -> Vec<Self> {
        let (root, mut seen) = (SourceRoot::working_directory(), HashMap::<String, u32>::new());
        let place = |location: &Location, whole: &str| {
            let source = location.source.as_ref().map(|_| root.place(location).to_string());
            place(source.as_deref(), location.member_id.as_deref(), whole)
        };
        let row = |finding: &'a Finding| {
            let Finding { rule, location, key, steps, copies, .. } = finding;
            let names = format!("{} {} {} {key}", rule.id, location.path, location.member);
            let nth = *seen.entry(names.clone()).and_modify(|count| *count += 1).or_insert(0);
            let places = steps.iter().filter(|_| finding.lists_places).map(|it| &it.location.path);
            let paths = places.chain(copies).chain([&location.path]);
            let steps = steps.iter().map(|step| {
                let place = place(&step.location, &step.location.assembly);
                StepRow::new(&step.location.name, &step.message, &place, step.grows)
            });
            Self {
                id: row_id(&format!("{names} {nth}")),
                rule: rule.id,
                level: finding.level,
                message: escape_controls(&finding.message),
                place: escape_controls(&place(location, &location.path)).into_owned(),
                key: escape_controls(key),
                help: finding.help.as_deref().map(escape_controls),
                steps: steps.collect(),
                cycle: finding.is_cycle,
                copies: copies.iter().map(|path| escape_controls(path)).collect(),
                assemblies: paths
                    .filter_map(|it| indexes.get(&*escape_controls(it)).copied())
                    .collect(),
            }
        };
        findings.iter().map(row).collect()
    }
}

/// The line under a message: the source, the member with its namespace and parameters, and what
/// holds them.
pub(super) fn place(source: Option<&str>, member_id: Option<&str>, whole: &str) -> String {
    let member = member_id.and_then(|id| Some(id.split_once(':')?.1));
    source.into_iter().chain(member).chain([whole]).collect::<Vec<_>>().join(" · ")
}
