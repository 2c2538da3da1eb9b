//! `cilplan report`: check and plan assemblies, and write both results as one page.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use cilplan_checks::Checker;
use cilplan_format::Plan;
use cilplan_planner::{PlanOptions, Planner};

use crate::analysis::AnalysisArgs;
use crate::checking::{self, PolicyArgs};
use crate::output::report::Report;
use crate::status::Status;
use crate::terminal::{self, GOOD, escape};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    analysis: AnalysisArgs,

    #[command(flatten)]
    policy: PolicyArgs,

    /// Where to write the page
    #[arg(short, long, value_name = "FILE", default_value = "out/report.html")]
    output: PathBuf,

    /// Leave out the stack-allocation verdicts, which take most of the time
    #[arg(long)]
    no_allocations: bool,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let output = args.output.display();
    crate::output::spare_assembly(&args.output, "report")?;
    let policy = args.policy.read()?;
    let baseline = policy.baseline(false)?;
    let mut options = PlanOptions::default();
    options.entry_point = policy.options.entry_point;
    options.skip_allocations = args.no_allocations;

    let cannot_plan = "cannot write a temporary plan";
    let mut checker = Checker::new(&policy.config, policy.options);
    let mut planner = Planner::new(options).context(cannot_plan)?;
    let mut analysis = args.analysis.open_except(&policy.config.exclusions)?;
    analysis.warns_of_missing_references = false;
    let mut report = Report::new(&analysis.workspace, &policy);
    let status = analysis.for_each_wave(|workspace, wave, _| {
        checker.check(workspace, wave);
        planner.plan(workspace, wave).context(cannot_plan)?;
        report.add_wave(workspace, wave);
        Ok(())
    })?;
    if planner.is_empty() || checking::require_subject(&checker, &analysis.inputs) != Status::FINE {
        terminal::note(format_args!("{output} was not written"));
        return Ok(Status::BAD_INPUT);
    }

    let scratch = cilplan_format::Temporary::directory().context(cannot_plan)?;
    let plan = scratch.path().join("report.plan");
    planner.finish(&analysis.workspace, &plan).context(cannot_plan)?;
    report.add_plan(&Plan::open(plan)?)?;
    let verdict = checker.judge(&baseline);
    cilplan_format::replace_file(&args.output, |out| report.write(out, &verdict, status))
        .with_context(|| format!("{output}: cannot write the report"))?;

    let mut out = terminal::summary_of(&args.output);
    writeln!(
        out,
        "{GOOD}Wrote{GOOD:#} {}: {}",
        escape(&output.to_string()),
        checking::tally(&verdict)
    )?;
    out.flush()?;
    Ok(status)
}
