//! The generic instances that a start needs.
//!
//! For each program, `search` finds what its entry point can reach, and `rank` estimates what a
//! start is likely to run, from the `frequency` of each block of each body. `profile` adds the
//! methods of a recording. The startup hook is given those that are not precompiled, each with
//! the assemblies that compiling it `loads`.

mod bodies;
mod canonical;
mod frequency;
mod list;
mod loads;
mod profile;
mod rank;
mod roots;
mod search;
mod type_test;

use std::io;

use cilplan_analyzer::{Family, Workspace};
use cilplan_format::instances::{Instance, LoadEarly, Program, Recording, Signature};
use cilplan_model::{Def, ModuleId};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::list::List;
use self::profile::Assemblies;
use crate::output::Output;
use crate::pipeline::{Batch, Pass};
use crate::{PlanOptions, Summary};

/// What the pass put in a plan.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Counts {
    /// Whether instances were asked for.
    pub is_planned: bool,
    /// The inputs that have an entry point.
    pub programs: u64,
    /// Those whose list a budget cut short.
    pub truncated: u64,
    /// Those that reach instances whose arguments nest too deeply to be listed.
    pub too_deep: u64,
    /// The instances in all lists.
    pub instances: u64,
    /// The instances and other methods that the startup hook compiles.
    pub preloads: u64,
    /// What became of the recording, if there is one.
    pub recall: Option<Recall>,
}

/// How much of a recording the static list had found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Recall {
    /// The name of the program that was recorded.
    pub program: String,
    /// Whether the recording was applied to any input.
    pub is_applied: bool,
    /// Recorded instances that are in the static list.
    pub found: u64,
    /// Those that are not.
    pub missed: u64,
    /// Recorded methods that are not generic, which only the startup hook is given.
    pub plain: u64,
    /// Recorded methods and instances that this build does not have.
    pub unmatched: u64,
}

pub(crate) fn pass(options: &PlanOptions) -> io::Result<Box<dyn Pass>> {
    let recording = options.profile.as_deref().map(Recording::read).transpose();
    let recording = recording.map_err(io::Error::other)?;
    let counts = Counts {
        is_planned: options.entry_point || recording.is_some(),
        recall: recording
            .as_ref()
            .map(|it| Recall { program: it.program.clone(), ..Recall::default() }),
        ..Counts::default()
    };
    Ok(Box::new(Instances { recording, load_early: options.load_early, counts }))
}

struct Instances {
    recording: Option<Recording>,
    load_early: bool,
    counts: Counts,
}

impl Pass for Instances {
    fn plan(&mut self, batch: Batch<'_>, output: Output<'_>) -> io::Result<()> {
        if !self.counts.is_planned {
            return Ok(());
        }
        let workspace = output.workspace;
        let entry_point =
            |&it: &ModuleId| Some(Def::new(it, workspace.module(it).image().entry_point()?));
        let entry_points: Vec<_> = batch.inputs.iter().filter_map(entry_point).collect();
        let plan_program = |&entry_point: &Def| {
            let program = entry_point.module;
            // A program that is planned alone takes any recording: others on its framework start alike.
            let is_its_own = |it: &&Recording| {
                entry_points.len() == 1 || it.program == workspace.identity(program).name
            };
            let recording = self.recording.as_ref().filter(is_its_own);
            if self.load_early && recording.is_some() {
                output.add(program, vec![LoadEarly { is_on: true }])?;
            }
            plan_program(entry_point, recording, batch, output)
        };
        let counts: Vec<_> =
            entry_points.par_iter().map(plan_program).collect::<io::Result<_>>()?;
        counts.into_iter().for_each(|it| self.counts.add(it));
        Ok(())
    }

    fn finish(self: Box<Self>, _: Output<'_>, summary: &mut Summary) -> io::Result<()> {
        summary.instances = self.counts;
        Ok(())
    }
}

impl Counts {
    fn add(&mut self, other: Self) {
        self.programs += other.programs;
        self.truncated += other.truncated;
        self.too_deep += other.too_deep;
        self.instances += other.instances;
        self.preloads += other.preloads;
        if let (Some(all), Some(other)) = (&mut self.recall, other.recall) {
            all.is_applied = true;
            all.found += other.found;
            all.missed += other.missed;
            all.plain += other.plain;
            all.unmatched += other.unmatched;
        }
    }
}

fn plan_program(
    entry_point: Def,
    recording: Option<&Recording>,
    batch: Batch<'_>,
    output: Output<'_>,
) -> io::Result<Counts> {
    let (workspace, program) = (output.workspace, entry_point.module);
    let mut list = List::of(workspace, entry_point);
    let recall = recording.map(|recording| {
        // What lies beside a program may be a plug-in that nothing refers to.
        let beside = batch.groups.iter().filter(|group| group.modules.contains(&program));
        let mut modules = workspace.closure([program]);
        modules.extend(workspace.closure(beside.flat_map(|group| group.modules.iter().copied())));
        list.put_first(workspace, recording, &Assemblies::new(workspace, &modules))
    });

    let instances = list.instances(workspace);
    let mut preloads = Vec::new();
    if runs_on_mono(workspace, program) {
        add_signatures(&instances, output)?;
        roots::add(entry_point, &instances, output)?;
    } else {
        preloads = list.preloads(workspace);
    }
    let counts = Counts {
        is_planned: true,
        programs: 1,
        truncated: list.is_truncated.into(),
        too_deep: list.is_cut_at_depth.into(),
        instances: instances.len() as u64,
        preloads: preloads.len() as u64,
        recall,
    };
    let mut marker = Program::default();
    marker.is_truncated = list.is_truncated;
    output.add(program, vec![marker])?;
    output.add(program, instances)?;
    output.add(program, preloads)?;
    Ok(counts)
}

fn runs_on_mono(workspace: &Workspace, program: ModuleId) -> bool {
    workspace.identity(program).family == Family::Framework
}

/// Mono's profiles name a method by its signature.
fn add_signatures(instances: &[Instance], output: Output<'_>) -> io::Result<()> {
    let mut by_module = FxHashMap::<ModuleId, Vec<Signature>>::default();
    for def in instances.iter().map(|it| it.method.def).collect::<FxHashSet<_>>() {
        let signature = output.workspace.signature(def);
        let record = signature.map(|it| Signature::new(def.token, it.returns, it.parameters));
        by_module.entry(def.module).or_default().extend(record);
    }
    by_module.into_iter().try_for_each(|(module, records)| output.add(module, records))
}
