//! Running the passes over waves of inputs.

use std::io;
use std::path::{Path, PathBuf};

use cilplan_analyzer::{Group, Wave, Workspace};
use cilplan_format::inventory::{Omissions, Settings};
use cilplan_format::{PlanWriter, Scope};
use cilplan_model::{ModuleId, ModuleKey};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::output::Output;
use crate::{allocation, generics, instances, security};

/// What to plan.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlanOptions {
    /// The depth up to which slots may be eager.
    pub eager_depth: u32,
    /// Whether to list instances, and to limit allocations to what the entry points reach.
    pub entry_point: bool,
    /// A recording whose instances come first.
    pub profile: Option<PathBuf>,
    /// Whether to leave out the allocation pass, which takes most of the time.
    pub skip_allocations: bool,
    /// Whether the startup hook may load assemblies before the program asks for them.
    pub load_early: bool,
}

impl Default for PlanOptions {
    fn default() -> Self {
        Self {
            eager_depth: 1,
            entry_point: false,
            profile: None,
            skip_allocations: false,
            load_early: false,
        }
    }
}

/// What a plan holds.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// The distinct modules that were planned.
    pub inputs: u64,
    /// The other modules that they depend on.
    pub references: u64,
    /// What the security pass found.
    pub security: security::Counts,
    /// What the generics pass found.
    pub generics: generics::Counts,
    /// What the allocation pass found.
    pub allocation: allocation::Counts,
    /// What the instance pass found.
    pub instances: instances::Counts,
    /// The size of the file.
    pub bytes: u64,
}

/// What a pass is given of one wave.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    /// The inputs that are new to the plan. A copy of one that is already there is left out.
    pub(crate) inputs: &'a [ModuleId],
    /// All groups of the wave, copies included, for work that depends on a whole program.
    pub(crate) groups: &'a [Group],
}

/// One kind of decision. A pass works on a batch in parallel, and keeps no type id past its end.
pub(crate) trait Pass: Send {
    fn plan(&mut self, batch: Batch<'_>, output: Output<'_>) -> io::Result<()>;

    /// Adds what belongs to the whole plan, and fills in this pass's part of the summary.
    fn finish(self: Box<Self>, output: Output<'_>, summary: &mut Summary) -> io::Result<()>;
}

/// Plans the inputs of one workspace.
pub struct Planner {
    options: PlanOptions,
    writer: PlanWriter,
    passes: Vec<Box<dyn Pass>>,
    /// One module for each key in the plan.
    declared: FxHashMap<ModuleKey, ModuleId>,
    planned: FxHashSet<ModuleKey>,
    omissions: Omissions,
}

impl Planner {
    /// Starts an empty plan. It fails if the recording or a temporary file cannot be opened.
    pub fn new(options: PlanOptions) -> io::Result<Self> {
        let mut passes =
            vec![security::pass(&options)?, generics::pass(&options)?, instances::pass(&options)?];
        if !options.skip_allocations {
            passes.push(allocation::pass(&options)?);
        }
        let (declared, planned, omissions) = Default::default();
        Ok(Self { options, writer: PlanWriter::new()?, passes, declared, planned, omissions })
    }

    /// Plans the inputs of the workspace's current wave.
    pub fn plan(&mut self, workspace: &Workspace, wave: &Wave) -> io::Result<()> {
        let output = Output { workspace, writer: &self.writer };
        let unread = wave.errors.iter().map(|it| it.path.file_name().unwrap_or_default());
        self.omissions.file_names.extend(unread.map(|name| name.to_string_lossy().into_owned()));
        let mut inputs: Vec<ModuleId> = wave.modules().collect();
        // Binding and hashing are most of what keys cost, and both can be done side by side.
        inputs.par_iter().for_each(|&module| _ = workspace.references(module));
        let mut closure = workspace.closure(inputs.iter().copied());
        closure.par_iter().with_max_len(1).for_each(|&module| _ = workspace.fingerprint(module));
        closure.par_iter().for_each(|&module| _ = workspace.key(module));

        closure.retain(|&module| {
            let is_new = !self.declared.contains_key(&workspace.key(module));
            self.declared.entry(workspace.key(module)).or_insert(module);
            is_new
        });
        inputs.retain(|&module| self.planned.insert(workspace.key(module)));
        inputs.iter().for_each(|&module| output.declare(module, true));
        closure.par_iter().try_for_each(|&module| {
            output.declare(module, false);
            output.add_manifest(module)
        })?;

        let batch = Batch { inputs: &inputs, groups: &wave.groups };
        self.passes.par_iter_mut().with_max_len(1).try_for_each(|pass| pass.plan(batch, output))?;
        inputs.par_iter().with_max_len(1).try_for_each(|&module| output.add_names(module))
    }

    /// Whether no input has been planned yet.
    pub fn is_empty(&self) -> bool {
        self.planned.is_empty()
    }

    /// Replaces the file at `path` with the plan. On an error, the file stays as it was.
    pub fn finish(mut self, workspace: &Workspace, path: &Path) -> io::Result<Summary> {
        let output = Output { workspace, writer: &self.writer };
        let mut summary = Summary {
            inputs: self.planned.len() as u64,
            references: (self.declared.len() - self.planned.len()) as u64,
            ..Summary::default()
        };
        for pass in self.passes {
            pass.finish(output, &mut summary)?;
        }
        let mut settings = Settings::default();
        settings.eager_depth = self.options.eager_depth;
        settings.entry_point = self.options.entry_point;
        settings.has_allocations = !self.options.skip_allocations;
        output.add(Scope::Plan, vec![settings])?;
        if !self.omissions.file_names.is_empty() {
            self.omissions.file_names.sort();
            output.add(Scope::Plan, vec![self.omissions])?;
        }
        self.declared.par_iter().try_for_each(|(_, &module)| output.add_names(module))?;
        summary.bytes = self.writer.finish(path)?;
        Ok(summary)
    }
}
