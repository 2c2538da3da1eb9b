//! The options that `check` and `report` share: which rules run, and what is exempt.

use std::env;
use std::path::{Path, PathBuf};

use cilplan_checks::{
    Baseline, CheckOptions, Checker, Config, Family, Level, Rule, Stale, Target, Verdict,
};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::status::Status;
use crate::terminal::{self, counted, number};

/// Which rules run, and what is exempt.
#[derive(Debug, clap::Args)]
pub(crate) struct PolicyArgs {
    /// Report only what the entry points of the inputs can reach
    #[arg(long)]
    entry_point: bool,

    /// The runtime that the inputs are meant for [default: net]
    #[arg(long, value_parser = keyword(Target::ALL, Target::name))]
    target: Option<Target>,

    /// Run only this rule, or this family such as `linking`, and print it in full (repeatable)
    #[arg(long = "rule", value_name = "RULE", value_delimiter = ',', value_parser = rules)]
    rules: Vec<Rules>,

    /// Judge only the assembly NAME by every rule; the other inputs just have to link
    #[arg(long, value_name = "NAME")]
    project: Option<String>,

    /// Fail on a finding of this level or a graver one [default: error]
    #[arg(long, value_name = "LEVEL", value_parser = level())]
    fail_on: Option<Level>,

    /// Leave out the findings that FILE knows
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Which entries of the baseline are stale if nothing matches them
    #[arg(long, value_name = "ENTRIES", value_enum, default_value_t, overrides_with = "stale")]
    stale: StaleEntries,

    /// Read the configuration from FILE [default: the nearest cilplan.toml, from here upwards]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Read no configuration
    #[arg(long, conflicts_with = "config")]
    no_config: bool,
}

/// What one `--rule` names.
type Rules = Vec<&'static Rule>;

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum StaleEntries {
    /// Those of the assemblies that are checked
    #[default]
    Inputs,
    /// Those of other assemblies too
    All,
    /// None, so that an update only adds
    None,
}

/// The configuration, with the command line laid over it.
pub(crate) struct Policy {
    pub(crate) config: Config,
    pub(crate) options: CheckOptions,
    pub(crate) baseline_path: Option<PathBuf>,
    pub(crate) fail_on: Level,
}

impl PolicyArgs {
    pub(crate) fn read(&self) -> anyhow::Result<Policy> {
        let path = self.config.clone().or_else(nearest_config).filter(|_| !self.no_config);
        let mut config = path.map(|path| Config::read(&path)).transpose()?.unwrap_or_default();
        let mut options = CheckOptions::default();
        options.target = self.target.or(config.target).unwrap_or(options.target);
        options.retarget = self.target.or(config.target) == Some(Target::Net);
        options.entry_point = self.entry_point;
        let baseline_path = self.baseline.clone().or_else(|| config.baseline.clone());
        let applies = |rule: &&Rule| rule.targets.contains(&options.target);
        if let Some([rule, ..]) =
            self.rules.iter().map(Vec::as_slice).find(|it| !it.iter().any(applies))
        {
            let targets: Vec<_> = rule.targets.iter().map(|target| target.name()).collect();
            anyhow::bail!("`{}` runs only with --target {}", rule.id, targets.join(" or "));
        }
        config.scope.rules = self.rules.concat();
        config.scope.project.clone_from(&self.project);
        config.scope.stale = match self.stale {
            StaleEntries::Inputs => Stale::Inputs,
            StaleEntries::All => Stale::All,
            StaleEntries::None => Stale::None,
        };
        let fail_on = self.fail_on.or(config.fail_on).unwrap_or(Level::Error);
        Ok(Policy { config, options, baseline_path, fail_on })
    }
}

/// How a check came out, as `check` prints it and the report opens with it.
pub(crate) struct Outcome {
    pub(crate) has_passed: bool,
    /// What follows the word. MSBuild looks for `error` before a colon, and finds none in it.
    pub(crate) sentence: String,
}

impl Outcome {
    pub(crate) fn new(verdict: &Verdict, assemblies: u64, status: Status) -> Self {
        let assemblies = counted(assemblies, "assembly", "assemblies");
        let sentence = format!("the check of {assemblies}: {}", tally(verdict));
        Self { has_passed: status == Status::FINE, sentence }
    }

    pub(crate) fn word(&self) -> &'static str {
        if self.has_passed { "Passed" } else { "Failed" }
    }
}

impl Policy {
    /// Whether the findings fail the check.
    pub(crate) fn status(&self, verdict: &Verdict) -> Status {
        if verdict.reaches(self.fail_on) { Status::FAILED_CHECK } else { Status::FINE }
    }

    /// The baseline, which is empty if none is named, or if it is about to be created.
    pub(crate) fn baseline(&self, may_be_new: bool) -> anyhow::Result<Baseline> {
        match &self.baseline_path {
            Some(path) if path.exists() => Ok(Baseline::read(path)?),
            Some(path) if !may_be_new => anyhow::bail!(
                "{}: no such baseline; `cilplan check --update-baseline` creates it",
                path.display()
            ),
            _ => Ok(Baseline::default()),
        }
    }
}

/// Refuses `--entry-point` without a program and `--project` without its assembly, which would
/// judge nothing and so pass.
pub(crate) fn require_subject(checker: &Checker<'_>, inputs: &str) -> Status {
    if !checker.has_roots() {
        terminal::error(format_args!(
            "{inputs}: --entry-point was given, but there is no entry point"
        ));
    } else if let Some(name) = checker.missing_project() {
        terminal::error(format_args!(
            "{inputs}: --project was given, but no assembly is named {name}"
        ));
    } else {
        return Status::FINE;
    }
    Status::BAD_INPUT
}

/// The findings in numbers: `1 error, 0 warnings, 2 notes, 3 allowed`.
pub(crate) fn tally(verdict: &Verdict) -> String {
    let of_level =
        |&level: &Level| counted(verdict.count(level), level.name(), &format!("{level}s"));
    Level::ALL.iter().rev().map(of_level).chain(exemptions(verdict)).collect::<Vec<_>>().join(", ")
}

/// How many findings do not count, for each reason that has any.
fn exemptions(verdict: &Verdict) -> impl Iterator<Item = String> {
    let counts = [(verdict.allowed.len(), "allowed"), (verdict.baselined.len(), "in the baseline")];
    let counts = counts.into_iter().filter(|&(count, _)| count > 0);
    counts.map(|(count, how)| format!("{} {how}", number(count as u64)))
}

/// The path is relative, so that messages and logs do not depend on where the checkout lies.
fn nearest_config() -> Option<PathBuf> {
    let depth = env::current_dir().ok()?.ancestors().count();
    (0..depth).find_map(|levels| Config::file_in(Path::new(&"../".repeat(levels))))
}

/// A rule by its id, or a family by its title.
fn rules(name: &str) -> Result<Rules, cilplan_checks::UnknownRule> {
    let is_named = |it: &&Family| it.title.replace(' ', "-").eq_ignore_ascii_case(name);
    let family = Family::all().iter().find(is_named).map(|it| it.rules.to_vec());
    Rule::find(name).map(|rule| vec![rule]).or_else(|unknown| family.ok_or(unknown))
}

pub(crate) fn level() -> impl TypedValueParser<Value = Level> {
    keyword(Level::ALL, Level::name)
}

fn keyword<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let value = move |word: String| all.iter().copied().find(|&it| name(it) == word).ok_or(word);
    PossibleValuesParser::new(all.iter().copied().map(name)).try_map(value)
}
