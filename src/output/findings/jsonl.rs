//! Findings as JSON lines.

use std::io::{self, Write};

use cilplan_checks::{Finding, Level, Location};
use cilplan_model::Token;
use serde::Serialize;

use crate::output::jsonl::{self, Text};

#[derive(Serialize)]
struct Row<'a> {
    rule: &'a str,
    level: Level,
    #[serde(flatten)]
    place: Place<'a>,
    message: &'a str,
    key: &'a str,
    help: String,
    cycle: bool,
    steps: Vec<StepRow<'a>>,
    grouped: bool,
    copies: &'a [String],
}

#[derive(Serialize)]
struct StepRow<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    message: &'a str,
    grows: bool,
}

#[derive(Serialize)]
struct Place<'a> {
    path: &'a str,
    assembly: &'a str,
    member: &'a str,
    member_id: Option<&'a str>,
    token: Option<Text<Token>>,
    offset: Option<u32>,
    file: Option<&'a str>,
    line: Option<u32>,
    column: Option<u32>,
}

impl<'a> Place<'a> {
    fn new(location: &'a Location) -> Self {
        Self {
            path: &location.path,
            assembly: &location.assembly,
            member: &location.member,
            member_id: location.member_id.as_deref(),
            token: (!location.token.is_nil()).then_some(Text(location.token)),
            offset: location.offset,
            file: location.source.as_ref().map(|source| source.file.as_str()),
            line: location.span().map(|span| span.line),
            column: location.span().map(|span| span.column),
        }
    }
}

pub(super) fn write(out: &mut dyn Write, findings: &[Finding]) -> io::Result<()> {
    for finding in findings {
        let steps = finding.steps.iter().map(|step| StepRow {
            place: Place::new(&step.location),
            message: &step.message,
            grows: step.grows,
        });
        let row = Row {
            rule: finding.rule.id,
            level: finding.level,
            place: Place::new(&finding.location),
            message: &finding.message,
            key: &finding.key,
            help: super::help(finding),
            cycle: finding.is_cycle,
            steps: steps.collect(),
            grouped: finding.lists_places,
            copies: &finding.copies,
        };
        jsonl::write(out, &row)?;
    }
    Ok(())
}
