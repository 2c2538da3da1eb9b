//! The HTML report. The page is in `page/`: its summary is rendered here, and its lists in the
//! browser, from JSON.

mod assembly;
mod capabilities;
mod findings;
mod listing;
mod remarks;

use std::collections::HashMap;
use std::io::{self, Write};

use askama::Template;
use cilplan_analyzer::{Wave, Workspace};
use cilplan_checks::capabilities::Capability;
use cilplan_checks::{Level, Verdict};
use cilplan_format::Plan;
use cilplan_model::ContentHash;
use rayon::prelude::*;
use serde::Serialize;

use self::assembly::{Assembly, Figure};
use self::capabilities::CapabilityCell;
use self::findings::{FindingRow, RuleRow};
use super::findings::SourceRoot;
use crate::checking::{Outcome, Policy};
use crate::status::Status;
use crate::terminal::{escape_controls, number};

/// The rows that all listings of templates, or of allocations, share; and the bounds of any listing.
const LISTED_ROWS: usize = 50_000;
const FEWEST_ROWS: usize = 20;
const MOST_ROWS: usize = 5_000;

/// What is gathered for the page.
pub(crate) struct Report<'a> {
    policy: &'a Policy,
    inputs: Vec<String>,
    rows_per_listing: usize,
    assemblies: Vec<Assembly>,
    unreadable: Vec<String>,
    has_allocations: bool,
}

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    title: String,
    subtitle: String,
    outcome: Outcome,
    unreadable: &'a [String],
    tiles: Vec<Tile>,
    /// The remarks above the link errors, and above the cycles.
    linking: Vec<String>,
    cycles: Vec<String>,
    rules: &'a [RuleRow],
    /// The columns of the table of assemblies, under their common headings.
    groups: Vec<&'a [Figure]>,
    data: String,
}

impl Page<'_> {
    const STYLE: &'static str = include_str!("page/report.css");
    const SCRIPT: &'static str =
        concat!(include_str!("page/view.js"), include_str!("page/report.js"));
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");
}

struct Tile {
    class: &'static str,
    figure: String,
    label: String,
    /// The address of the view that it leads to.
    view: String,
}

#[derive(Serialize)]
struct Data<'a> {
    rules: &'a [RuleRow],
    findings: Vec<FindingRow<'a>>,
    columns: &'a [Figure],
    capabilities: &'a [Capability],
    assemblies: &'a [Assembly],
}

/// What the address calls a row. It is made of names, so that a link outlives the next report.
fn row_id(names: &str) -> String {
    format!("{:.10}", ContentHash::of(names.as_bytes()))
}

impl<'a> Report<'a> {
    pub(crate) fn new(workspace: &Workspace, policy: &'a Policy) -> Self {
        let share = LISTED_ROWS / workspace.input_sources().len().max(1);
        Self {
            policy,
            inputs: workspace.input_paths().iter().map(|it| it.display().to_string()).collect(),
            rows_per_listing: share.clamp(FEWEST_ROWS, MOST_ROWS),
            assemblies: Vec::new(),
            unreadable: Vec::new(),
            has_allocations: false,
        }
    }

    pub(crate) fn add_wave(&mut self, workspace: &Workspace, wave: &Wave) {
        let modules = wave.modules().collect::<Vec<_>>().into_par_iter();
        let mut assemblies: Vec<_> =
            modules.map(|module| Assembly::new(workspace, module)).collect();
        let (root, entry_point) =
            (SourceRoot::working_directory(), self.policy.options.entry_point);
        let groups = wave.groups.par_iter().with_max_len(1);
        let rows: Vec<_> =
            groups.flat_map(|it| capabilities::rows(workspace, it, entry_point)).collect();
        let mut by_path: HashMap<_, _> =
            assemblies.iter_mut().map(|it| (&*it.path, &mut it.capabilities)).collect();
        for row in rows {
            if let Some(cells) = by_path.get_mut(&*escape_controls(&row.path)) {
                cells.push(CapabilityCell::new(&row, &root));
            }
        }
        self.assemblies.extend(assemblies);
        self.unreadable
            .extend(wave.errors.iter().map(|it| escape_controls(&it.to_string()).into_owned()));
    }

    /// Adds what the plan of all waves has decided.
    pub(crate) fn add_plan(&mut self, plan: &Plan) -> cilplan_format::Result<()> {
        self.has_allocations = plan.settings()?.has_allocations;
        let modules = plan.modules().map(|module| module.map(|it| (it.key, it.id)));
        let modules: HashMap<_, _> = modules.collect::<Result<_, _>>()?;
        self.assemblies.par_iter_mut().try_for_each(|assembly| match modules.get(&assembly.key) {
            Some(&module) => assembly.add_plan(plan, module, self.rows_per_listing),
            None => Err(plan.inconsistent("an input is missing")),
        })
    }

    /// `status` is that of reading the inputs.
    pub(crate) fn write(
        mut self,
        out: &mut dyn Write,
        verdict: &Verdict,
        status: Status,
    ) -> io::Result<()> {
        let indexes = self.assemblies.iter().zip(0..).map(|(it, at)| (&*it.path, at)).collect();
        let findings = FindingRow::all(&verdict.findings, &indexes);
        for finding in &findings {
            for &index in &finding.assemblies {
                self.assemblies[index].count(finding.level.into(), 1);
            }
        }
        let is_shown =
            |figure: &Figure| self.has_allocations || figure.group() != Figure::Heap.group();
        let columns: Vec<Figure> = Figure::ALL.iter().copied().filter(is_shown).collect();
        let rules = RuleRow::all(&verdict.findings);
        let data = Data {
            rules: &rules,
            findings,
            columns: &columns,
            capabilities: Capability::ALL,
            assemblies: &self.assemblies,
        };
        let page = Page {
            title: self.title(),
            subtitle: self.subtitle(),
            outcome: Outcome::new(
                verdict,
                self.assemblies.len() as u64,
                self.policy.status(verdict).max(status),
            ),
            unreadable: &self.unreadable,
            tiles: self.tiles(verdict),
            linking: remarks::LINKING.remarks(self.policy, verdict),
            cycles: remarks::CYCLES.remarks(self.policy, verdict),
            rules: &rules,
            groups: columns.chunk_by(|a, b| a.group() == b.group()).collect(),
            // Only a `<` can end a script element, and in JSON there is one only inside a string.
            data: serde_json::to_string(&data)?.replace('<', "\\u003c"),
        };
        page.write_into(out)
    }

    fn title(&self) -> String {
        match (&self.assemblies[..], &self.inputs[..]) {
            ([only], _) => only.name.clone(),
            (_, [only]) => escape_controls(only).into_owned(),
            ([first, others @ ..], _) => {
                format!("{} and {} more", first.name, number(others.len() as u64))
            }
            ([], _) => String::new(),
        }
    }

    fn subtitle(&self) -> String {
        let Policy { options, fail_on, .. } = self.policy;
        let scope = match options.entry_point {
            true => "what the entry points reach",
            false => "every method counts as callable",
        };
        format!("target {} · {scope} · fails on any {fail_on}", options.target)
    }

    fn tiles(&self, verdict: &Verdict) -> Vec<Tile> {
        let tile = |class, count, label: &str, view| Tile {
            class,
            figure: number(count).to_string(),
            label: if count == 1 { label.to_owned() } else { format!("{label}s") },
            view,
        };
        let of_level = |&level: &Level| {
            let others: Vec<_> =
                Level::ALL.iter().filter(|&&it| it != level).map(|it| it.name()).collect();
            let (count, view) =
                (verdict.count(level), format!("hide={}&at=findings", others.join(",")));
            tile(if count == 0 { "clear" } else { level.name() }, count, level.name(), view)
        };
        let of_figures = |figures: &[Figure], label| {
            let total = |&figure| self.assemblies.iter().map(|it| it.figure(figure)).sum::<u64>();
            let view = format!("sort=-{}&at=assemblies", figures[0].key());
            tile("", figures.iter().map(total).sum(), label, view)
        };
        let mut tiles: Vec<Tile> = Level::ALL.iter().rev().map(of_level).collect();
        tiles.push(of_figures(&[Figure::Declared, Figure::Called], "security action"));
        tiles.push(of_figures(&[Figure::PInvokes], "P/Invoke"));
        tiles.push(of_figures(&[Figure::Templates], "template"));
        if self.has_allocations {
            tiles.push(of_figures(&[Figure::Stack], "stack allocation"));
        }
        tiles
    }
}
