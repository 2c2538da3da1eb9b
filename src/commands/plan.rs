//! `cilplan plan`: analyze assemblies, and write a plan.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Context;
use cilplan_planner::{PlanOptions, Planner, Summary};
use indicatif::HumanBytes;

use super::show;
use crate::analysis::AnalysisArgs;
use crate::status::Status;
use crate::terminal::{self, FAINT, GOOD, counted, escape};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    analysis: AnalysisArgs,

    /// Where to write the plan
    #[arg(short, long, value_name = "FILE", default_value = "out/cilplan.plan")]
    output: PathBuf,

    /// Fill slots eagerly up to this many constructors around a type parameter
    #[arg(long, value_name = "N", default_value_t = PlanOptions::default().eager_depth)]
    eager_depth: u32,

    /// List the generic instances that the programs reach, and only their allocations
    #[arg(long)]
    entry_point: bool,

    /// Have the startup hook compile the methods of a run, as `cilplan record` wrote them
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,

    /// Let the hook also load their assemblies before the program asks for them
    #[arg(long, requires = "profile")]
    load_early: bool,

    /// Leave out the stack-allocation proofs, which take most of the time
    #[arg(long)]
    no_allocations: bool,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let started = Instant::now();
    let cannot_write = || format!("{}: cannot write the plan", args.output.display());
    crate::output::spare_assembly(&args.output, "plan")?;
    let mut options = PlanOptions::default();
    options.eager_depth = args.eager_depth;
    options.entry_point = args.entry_point;
    options.profile.clone_from(&args.profile);
    options.load_early = args.load_early;
    options.skip_allocations = args.no_allocations;

    let mut planner = Planner::new(options)?;
    let mut analysis = args.analysis.open()?;
    let status = analysis.for_each_wave(|workspace, wave, _| {
        planner.plan(workspace, wave).with_context(cannot_write)
    })?;
    if planner.is_empty() {
        terminal::note(format_args!("{} was not written", args.output.display()));
        return Ok(Status::BAD_INPUT);
    }
    let summary = planner.finish(&analysis.workspace, &args.output).with_context(cannot_write)?;
    analysis.workspace.take_warnings().iter().for_each(terminal::warning);
    print_summary(&summary, &args.output, started.elapsed())?;
    if status != Status::FINE {
        let output = args.output.display();
        terminal::note(format_args!("{output} is incomplete: it lacks what could not be read"));
    }
    Ok(status)
}

fn print_summary(summary: &Summary, path: &Path, elapsed: Duration) -> io::Result<()> {
    let mut out = terminal::summary_of(path);
    let inputs = counted(summary.inputs, "assembly", "assemblies");
    let references = counted(summary.references, "reference", "references");
    writeln!(
        out,
        "{GOOD}Planned{GOOD:#} {inputs}, with {references}, in {:.2} s",
        elapsed.as_secs_f64()
    )?;
    let file = format!("{}, {}", path.display(), HumanBytes(summary.bytes));
    let lines = [
        ("security", show::security::summary(&summary.security)),
        ("templates", show::templates::summary(&summary.generics)),
        ("allocations", show::allocations::summary(&summary.allocation)),
        ("instances", show::instances::summary(&summary.instances)),
        ("recording", summary.instances.recall.as_ref().map(show::instances::recall)),
        ("plan", Some(file)),
    ];
    for (label, line) in lines {
        if let Some(line) = line {
            writeln!(out, "  {FAINT}{label:<12}{FAINT:#} {}", escape(&line))?;
        }
    }
    out.flush()
}
