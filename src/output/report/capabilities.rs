//! What each assembly can do, as the page's script takes it.

use cilplan_analyzer::calls::{self, CallGraph};
use cilplan_analyzer::{Group, Workspace};
use cilplan_checks::capabilities::{self, Capability, Roots, Row};
use serde::Serialize;

use super::findings::{StepRow, place};
use crate::output::findings::SourceRoot;
use crate::terminal::{escape_controls, number};

/// The paths, hosts and the like that are spelled out for one capability.
const LISTED_TARGETS: usize = 20;

/// One cell of the table of assemblies against capabilities, and the path behind it.
#[derive(Serialize)]
pub(super) struct CapabilityCell {
    name: Capability,
    direct: bool,
    on_load: bool,
    manner: String,
    targets: String,
    steps: Vec<StepRow>,
}

/// The capabilities of a group's inputs.
pub(super) fn rows(workspace: &Workspace, group: &Group, entry_point: bool) -> Vec<Row> {
    let calls =
        CallGraph::new(workspace, &group.modules, calls::Roots::entry_points_if(entry_point));
    let roots = if entry_point { Roots::ReachedIn(&calls) } else { Roots::Everything };
    capabilities::rows(workspace, group, roots)
}

impl CapabilityCell {
    pub(super) fn new(row: &Row, root: &SourceRoot) -> Self {
        let step = |step: &capabilities::Step| {
            let line = step.line.map(|line| format!(":{line}")).unwrap_or_default();
            let source = step.file.as_ref().map(|file| root.relative(file) + &line);
            let place = place(source.as_deref(), step.member_id.as_deref(), &step.assembly);
            StepRow::new(&step.name, &step.message, &place, false)
        };
        Self {
            name: row.capability,
            direct: row.direct,
            on_load: row.on_load,
            manner: escape_controls(&manner(row)).into_owned(),
            targets: escape_controls(&targets(row)).into_owned(),
            steps: row.steps.iter().map(step).collect(),
        }
    }
}

fn manner(row: &Row) -> String {
    let parts = [
        row.direct.then(|| "by its own code".to_owned()),
        (!row.through.is_empty()).then(|| format!("through {}", row.through.join(", "))),
        row.on_load.then(|| "as soon as it is loaded".to_owned()),
    ];
    let triggers = row.triggers.iter().map(|it| format!("in its {}", it.name().replace('-', " ")));
    parts.into_iter().flatten().chain(triggers).collect::<Vec<_>>().join("; ")
}

fn targets(row: &Row) -> String {
    let listed: Vec<_> =
        row.details.iter().take(LISTED_TARGETS).map(|it| format!("`{it}`")).collect();
    let mut text = listed.join(", ");
    if let more @ 1.. = row.details.len() - listed.len() {
        text += &format!(" and {} more, which `cilplan capabilities` lists", number(more as u64));
    }
    match (listed.is_empty(), row.bounded) {
        (true, _) => text,
        (false, true) => format!("Only {text}"),
        (false, false) => format!("Among others, {text}"),
    }
}
