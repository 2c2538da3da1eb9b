//! `cilplan check`: run the rules, and fail on what they find.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Context;
use cilplan_checks::{Baseline, Checker, Level};

use crate::analysis::AnalysisArgs;
use crate::checking::{self, Outcome, PolicyArgs};
use crate::output::findings::{Brevity, Format};
use crate::status::Status;
use crate::terminal::{self, ERROR, GOOD, counted};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    analysis: AnalysisArgs,

    #[command(flatten)]
    policy: PolicyArgs,

    /// Make the baseline hold today's findings, creating it if need be
    #[arg(long)]
    update_baseline: bool,

    /// Print only findings of this level or a graver one [default: all, but text counts the notes]
    #[arg(long, value_name = "LEVEL", value_parser = checking::level())]
    min_level: Option<Level>,

    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Also write them to FILE as SARIF
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    args.sarif.iter().try_for_each(|path| crate::output::spare_assembly(path, "log"))?;
    let policy = args.policy.read()?;
    if let Some(path) = args.sarif.as_ref().filter(|&it| Some(it) == policy.baseline_path.as_ref())
    {
        anyhow::bail!("{}: the log would replace the baseline", path.display());
    }
    let no_baseline = "--update-baseline needs --baseline FILE, or `baseline` in cilplan.toml";
    let to_update =
        args.update_baseline.then(|| policy.baseline_path.as_ref().context(no_baseline));
    let to_update = to_update.transpose()?;
    let turn = to_update.filter(|path| path.exists()).map(|it| Baseline::lock(it)).transpose()?;
    let baseline = policy.baseline(args.update_baseline)?;
    drop(turn);

    let mut checker = Checker::new(&policy.config, policy.options);
    let mut analysis = args.analysis.open_except(&policy.config.exclusions)?;
    analysis.warns_of_missing_references = false;
    let mut assemblies = 0;
    let mut status = analysis.for_each_wave(|workspace, wave, _| {
        checker.check(workspace, wave);
        assemblies += wave.modules().count() as u64;
        Ok(())
    })?;
    if assemblies > 0 {
        status = status.max(checking::require_subject(&checker, &analysis.inputs));
    }

    let is_complete = checker.is_complete();
    let verdict = match to_update {
        Some(path) if is_complete => {
            // Other projects of the solution may have updated it while this one was checked.
            let _turn = Baseline::lock(path)?;
            let mut baseline = policy.baseline(true)?;
            let verdict = checker.judge_and_update(&mut baseline);
            baseline.save(path)?;
            let findings = counted(baseline.len(), "finding", "findings");
            terminal::note(format_args!("{} now holds {findings}", path.display()));
            verdict
        }
        Some(path) => {
            terminal::note(format_args!("{} was left as it is", path.display()));
            checker.judge(&baseline)
        }
        None => checker.judge(&baseline),
    };
    status = status.max(policy.status(&verdict));

    let shown = verdict.findings.partition_point(|finding| Some(finding.level) >= args.min_level);
    let shown = &verdict.findings[..shown];
    let cuts_lists = policy.config.scope.rules.is_empty();
    let counts_notes = cuts_lists && args.min_level.is_none() && policy.fail_on > Level::Note;
    let write = |format: Format, out: &mut dyn Write| {
        format.write(out, shown, is_complete, Brevity { counts_notes, cuts_lists })
    };
    if let Some(path) = &args.sarif
        && let Err(error) = cilplan_format::replace_file(path, |out| write(Format::Sarif, out))
    {
        terminal::error(format_args!("{}: cannot write the log: {error}", path.display()));
        status = Status::BAD_INPUT;
    }
    let printed = match args.format {
        Format::Text => write(Format::Text, &mut terminal::styled_stdout()),
        format => write(format, &mut terminal::plain_stdout()),
    };
    match printed {
        // A gate must not pass because its reader has seen enough.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(status),
        printed => printed?,
    }
    let outcome = Outcome::new(&verdict, assemblies, status);
    let (style, word) = (if outcome.has_passed { GOOD } else { ERROR }, outcome.word());
    // There is nowhere left to report a failure of standard error.
    let _ = writeln!(anstream::stderr(), "{style}{word}{style:#} {}", outcome.sentence);
    Ok(status)
}
