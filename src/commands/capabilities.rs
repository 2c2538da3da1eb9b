//! `cilplan capabilities`: what each assembly can do to the machine.

use std::collections::BTreeSet;
use std::io::{self, Write};

use cilplan_analyzer::calls::{self, CallGraph};
use cilplan_analyzer::{Group, Workspace};
use cilplan_checks::capabilities::{self, Roots, Row, Step, grants_for};
use globset::GlobMatcher;
use rayon::prelude::*;
use serde::Serialize;

use crate::analysis::AnalysisArgs;
use crate::listing::Format;
use crate::output::rows::{self, Sink};
use crate::status::Status;
use crate::terminal::{self, FAINT, WARNING, counted, escape, number};

/// How many details and other assemblies the text names for one capability.
const MOST_NAMES: usize = 12;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    analysis: AnalysisArgs,

    /// Count only the assemblies or methods that match, and what they reach. A method is named in
    /// C# (`List<T>.Add`) or exact (`Ns.List`1::Add`) notation
    #[arg(long, value_name = "GLOB", value_parser = cilplan_checks::name_glob)]
    name: Option<GlobMatcher>,

    /// Count only what the entry points of the inputs can reach
    #[arg(long, conflicts_with = "name")]
    entry_point: bool,

    /// Print `[[grant]]` tables for cilplan.toml that allow just what was found
    #[arg(long, conflicts_with_all = ["format", "name"])]
    grants: bool,

    /// How to print the rows
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let mut analysis = args.analysis.open()?;
    // A missing framework does no harm, and any other missing assembly gets a row.
    analysis.warns_of_missing_references = false;
    let mut sink = Sink::stdout(args.format);
    let (mut names, mut kept) = (BTreeSet::new(), Vec::new());
    let (mut inputs, mut capable, mut has_roots) = (0, 0, false);
    let mut status = analysis.for_each_wave(|workspace, wave, progress| {
        let groups = wave.groups.par_iter().with_max_len(1);
        let found: Vec<_> = groups.filter_map(|group| args.rows(workspace, group)).collect();
        has_roots |= !found.is_empty();
        inputs += wave.modules().count() as u64;
        if args.grants {
            names.extend(wave.modules().map(|it| workspace.identity(it).name.clone()));
            kept.extend(found.into_iter().flatten());
            return Ok(());
        }
        for rows in found.iter().flat_map(|rows| rows.chunk_by(|a, b| a.path == b.path)) {
            capable += 1;
            sink.heading(&format!("{} ({})", rows[0].assembly, rows[0].path));
            progress.suspend(|| {
                rows.iter().try_for_each(|row| sink.row(row))?;
                sink.text(|out| writeln!(out))
            })?;
        }
        Ok(())
    })?;

    if inputs > 0 && !has_roots {
        let cause = match args.entry_point {
            true => "--entry-point was given, but there is no entry point",
            false => "no assembly or method matches --name",
        };
        terminal::error(format_args!("{}: {cause}", analysis.inputs));
        status = Status::BAD_INPUT;
    } else if args.grants && inputs > 0 {
        let tables = grants_for(names.iter().map(String::as_str), &kept)?;
        // The tables may be appended to a file whose last line is not ended.
        sink.text(|out| write!(out, "\n{tables}"))?;
    } else if inputs > 0 {
        let all = counted(inputs, "assembly", "assemblies");
        sink.text(|out| writeln!(out, "Found a capability in {} of {all}", number(capable)))?;
    }
    sink.flush()?;
    Ok(status)
}

impl Args {
    /// `None` if none of the group's code counts, which must not look like a clean result.
    fn rows(&self, workspace: &Workspace, group: &Group) -> Option<Vec<Row>> {
        let roots = calls::Roots::entry_points_if(self.entry_point);
        let calls = CallGraph::new(workspace, &group.modules, roots);
        let roots = match &self.name {
            Some(glob) => Roots::Named(glob),
            None if self.entry_point => Roots::ReachedIn(&calls),
            None => Roots::Everything,
        };
        roots.counts_any_of(workspace, group).then(|| capabilities::rows(workspace, group, roots))
    }
}

impl rows::Row for Row {
    fn fields(&self) -> impl Serialize {
        self
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "  {WARNING}{}{WARNING:#}", self.capability)?;
        if !self.details.is_empty() {
            let others = if self.bounded { "" } else { " and others" };
            write!(out, " {}{others}", escape(&some_of(&self.details)))?;
        }
        let through =
            (!self.through.is_empty()).then(|| format!("through {}", some_of(&self.through)));
        let remarks: Vec<_> = (self.on_load.then(|| "ON LOAD".to_owned()).into_iter())
            .chain(self.direct.then(|| "direct".to_owned()))
            .chain(through)
            .chain(self.triggers.iter().map(|it| format!("from {it}")))
            .collect();
        writeln!(out, " ({})", escape(&remarks.join("; ")))?;
        self.steps.iter().try_for_each(|step| write_step(out, step))
    }
}

pub(super) fn write_step(out: &mut dyn Write, step: &Step) -> io::Result<()> {
    write!(out, "    `{}` {}", escape(&step.name), escape(&step.message))?;
    if let Some((file, line)) = step.file.as_ref().zip(step.line) {
        write!(out, " {FAINT}at {}:{line}{FAINT:#}", escape(file))?;
    }
    writeln!(out)
}

fn some_of(names: &[String]) -> String {
    let more = names.len().saturating_sub(MOST_NAMES);
    let shown = names.iter().take(MOST_NAMES).map(|name| format!("`{name}`"));
    Vec::from_iter(shown.chain((more > 0).then(|| format!("{more} more")))).join(", ")
}
