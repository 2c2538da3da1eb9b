//! Findings and their rules, as the page's script takes them.

use std::borrow::Cow;

use cilplan_checks::{Finding, Level, Rule};
use serde::Serialize;

use crate::output::findings::SourceRoot;
use crate::terminal::{escape, number};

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
}

impl RuleRow {
    pub(super) fn all(findings: &[Finding]) -> Vec<Self> {
        let row = |rule @ &Rule { id, summary, cause, cure, .. }| {
            let levels = || findings.iter().filter(|it| it.rule == rule).map(|it| it.level);
            let count = number(levels().count() as u64).to_string();
            Some(Self { id, level: levels().max()?, count, summary, cause, cure })
        };
        let mut rows: Vec<Self> = Rule::all().filter_map(row).collect();
        rows.sort_by_key(|row| (std::cmp::Reverse(row.level), row.id));
        rows
    }
}

#[derive(Serialize)]
pub(super) struct FindingRow<'a> {
    rule: &'a str,
    level: Level,
    message: Cow<'a, str>,
    place: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    help: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    steps: Vec<StepRow>,
    /// The number of its drawing.
    #[serde(skip_serializing_if = "Option::is_none")]
    cycle: Option<usize>,
}

#[derive(Serialize)]
struct StepRow {
    text: String,
    grows: bool,
}

impl<'a> FindingRow<'a> {
    pub(super) fn all(findings: &'a [Finding]) -> Vec<Self> {
        let (root, mut drawings) = (SourceRoot::working_directory(), 0..);
        let row = |finding: &'a Finding| {
            let location = &finding.location;
            let source = location.source.as_ref().map(|_| format!("{} · ", root.place(location)));
            let steps = finding.steps.iter();
            Self {
                rule: finding.rule.id,
                level: finding.level,
                message: escape(&finding.message),
                place: escape(&(source.unwrap_or_default() + &location.path)).into_owned(),
                help: finding.help.as_deref().map(escape),
                steps: steps
                    .map(|it| StepRow {
                        text: escape(&format!("`{}` {}", it.location.name, it.message))
                            .into_owned(),
                        grows: it.grows,
                    })
                    .collect(),
                cycle: finding.is_cycle.then(|| drawings.next()).flatten(),
            }
        };
        findings.iter().map(row).collect()
    }
}
