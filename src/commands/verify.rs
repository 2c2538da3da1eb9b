//! `cilplan verify`: is a plan whole, and still true of these files?

use std::collections::{BTreeSet, HashSet};
use std::io::Write;
use std::path::PathBuf;

use cilplan_analyzer::Workspace;
use cilplan_format::Plan;
use cilplan_model::ModuleId;
use cilplan_planner::{Freshness, freshness};
use rayon::prelude::*;

use crate::analysis::AnalysisArgs;
use crate::status::Status;
use crate::terminal::{self, ERROR, GOOD, counted, escape};

#[derive(Debug, clap::Args)]
#[command(mut_arg("paths", |paths| paths.required_unless_present(clap::builder::Resettable::Reset)))]
pub(crate) struct Args {
    /// The plan to check
    plan: PathBuf,

    #[command(flatten)]
    analysis: AnalysisArgs,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let plan = Plan::open(&args.plan)?;
    plan.verify()?;
    let (path, mut out) = (args.plan.to_string_lossy(), terminal::styled_stdout());
    let path = escape(&path);
    let lack = omitted_inputs(&plan)?;
    if !args.analysis.inputs.are_given() {
        let modules = counted(plan.modules().len() as u64, "module", "modules");
        writeln!(out, "{GOOD}Whole{GOOD:#} {path}, with {modules}{lack}")?;
        out.flush()?;
        return Ok(Status::FINE);
    }

    let mut comparison = Comparison::new(&plan)?;
    let mut analysis = args.analysis.open()?;
    analysis.warns_of_missing_references = false;
    let status = analysis.for_each_wave(|workspace, wave, _| {
        let modules: Vec<ModuleId> = wave.modules().collect();
        let found: Vec<_> = modules.par_iter().map(|&id| freshness(&plan, workspace, id)).collect();
        modules.into_iter().zip(found).try_for_each(|(id, it)| comparison.add(workspace, id, it?))
    })?;

    for problem in &comparison.problems {
        writeln!(out, "{}", escape(problem))?;
    }
    if let Some(absent) = comparison.absent_inputs()? {
        terminal::note(format_args!("the plan also holds {absent}, which the paths do not"));
    }
    let files = counted(comparison.files, "file", "files");
    if !comparison.problems.is_empty() {
        writeln!(out, "{ERROR}Stale{ERROR:#} {path}: plan again")?;
    } else if status == Status::FINE {
        writeln!(out, "{GOOD}Current{GOOD:#} {path} is whole, and true of {files}{lack}")?;
    } else if !lack.is_empty() {
        writeln!(out, "{ERROR}Partial{ERROR:#} {path} is true of {files}{lack}")?;
    }
    out.flush()?;
    Ok(status.max(if comparison.problems.is_empty() { Status::FINE } else { Status::FAILED_CHECK }))
}

/// The end of a sentence that tells what a plan lacks, or nothing.
fn omitted_inputs(plan: &Plan) -> anyhow::Result<String> {
    let Some(names) = some_of(plan.omitted_inputs()?.iter()) else { return Ok(String::new()) };
    Ok(format!(", but is incomplete: it lacks {}, which could not be read", escape(&names)))
}

/// The first of some inputs, and how many others there are.
fn some_of<'a>(mut names: impl ExactSizeIterator<Item = &'a String>) -> Option<String> {
    let first = names.next()?;
    Some(match names.len() {
        0 => format!("`{first}`"),
        more => format!("`{first}` and {}", counted(more as u64, "other input", "other inputs")),
    })
}

struct Comparison<'a> {
    plan: &'a Plan,
    planned_names: HashSet<&'a str>,
    seen_names: HashSet<String>,
    files: u64,
    /// A reference that has changed is one problem, however many inputs depend on it.
    problems: BTreeSet<String>,
}

impl<'a> Comparison<'a> {
    fn new(plan: &'a Plan) -> anyhow::Result<Self> {
        let names = plan.modules().map(|module| Ok(plan.manifest(module?.id)?.name.as_str()));
        let planned_names = names.collect::<anyhow::Result<_>>()?;
        Ok(Self {
            plan,
            planned_names,
            seen_names: HashSet::new(),
            files: 0,
            problems: BTreeSet::new(),
        })
    }

    fn add(
        &mut self,
        workspace: &Workspace,
        module: ModuleId,
        found: Freshness,
    ) -> anyhow::Result<()> {
        self.files += 1;
        self.seen_names.insert(workspace.identity(module).name.clone());
        match found {
            Freshness::Fresh(_) => {}
            Freshness::ReferencesChanged { added, removed, .. } => {
                added.iter().for_each(|&id| self.add_unknown_file(workspace, id));
                for &id in &removed {
                    let name = &self.plan.manifest(id)?.name;
                    if !added.iter().any(|&id| workspace.identity(id).name == *name) {
                        self.problems.insert(format!("reference {name} is no longer found"));
                    }
                }
                if added.is_empty() && removed.is_empty() {
                    let path = workspace.source(module).path().display();
                    self.problems.insert(format!("{path}: its references now lead elsewhere"));
                }
            }
            _ => self.add_unknown_file(workspace, module),
        }
        Ok(())
    }

    /// The planned inputs that were not compared, in words. The plan stays true of the others.
    fn absent_inputs(&self) -> anyhow::Result<Option<String>> {
        let mut absent = BTreeSet::new();
        for module in self.plan.modules() {
            let module = module?;
            let name = &self.plan.manifest(module.id)?.name;
            if module.is_input && !self.seen_names.contains(name) {
                absent.insert(name);
            }
        }
        Ok(some_of(absent.into_iter()))
    }

    fn add_unknown_file(&mut self, workspace: &Workspace, module: ModuleId) {
        let (path, name) =
            (workspace.source(module).path().display(), &workspace.identity(module).name);
        let is_planned = self.planned_names.contains(name.as_str());
        let what = if is_planned { "has changed" } else { "is not in the plan" };
        self.problems.insert(format!("{path}: {name} {what}"));
    }
}
