//! Running the rules over waves of inputs.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use cilplan_analyzer::calls::{CallGraph, Roots};
use cilplan_analyzer::{Facts, Group, Wave, Workspace};
use rayon::prelude::*;

use crate::context::{GroupContext, ModuleContext};
use crate::draft::Drafts;
use crate::rule::Check;
use crate::{Config, Finding, Rule, Target};

/// What to check.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CheckOptions {
    /// The runtime that the inputs are meant for.
    pub target: Target,
    /// Whether only the code that the inputs' entry points reach counts.
    pub entry_point: bool,
    /// Whether .NET Framework code is linked against modern .NET, as for a port.
    pub retarget: bool,
}

impl Default for CheckOptions {
    fn default() -> Self {
        Self { target: Target::Net, entry_point: false, retarget: false }
    }
}

/// Checks the inputs of one workspace.
#[derive(Debug)]
pub struct Checker<'a> {
    pub(crate) config: &'a Config,
    options: CheckOptions,
    pub(crate) rules: Vec<&'static Rule>,
    pub(crate) findings: Vec<Finding>,
    /// The names of the inputs so far.
    pub(crate) assemblies: BTreeSet<String>,
    has_unreadable_inputs: bool,
    has_roots: AtomicBool,
}

impl<'a> Checker<'a> {
    /// Starts with the rules that apply to the target, less those that `config` turns off.
    pub fn new(config: &'a Config, options: CheckOptions) -> Self {
        Self {
            config,
            options,
            rules: Rule::all().filter(|rule| config.enables(rule, options.target)).collect(),
            findings: Vec::new(),
            assemblies: BTreeSet::new(),
            has_unreadable_inputs: false,
            has_roots: AtomicBool::new(false),
        }
    }

    /// Checks the inputs of the workspace's current wave.
    pub fn check(&mut self, workspace: &Workspace, wave: &Wave) {
        let groups = wave.groups.par_iter().with_max_len(1);
        let findings: Vec<_> = groups.flat_map(|it| self.check_group(workspace, it)).collect();
        self.findings.extend(findings);
        self.assemblies.extend(wave.modules().map(|it| workspace.identity(it).name.clone()));
        self.has_unreadable_inputs |= !wave.errors.is_empty();
    }

    /// Whether there was something to check, and every input could be read.
    pub fn is_complete(&self) -> bool {
        !self.has_unreadable_inputs && self.has_roots()
    }

    /// Whether anything could be reached. That needs an entry point only if the options ask for one.
    pub fn has_roots(&self) -> bool {
        self.has_roots.load(Relaxed)
    }

    fn check_group(&self, workspace: &Workspace, group: &Group) -> Vec<Finding> {
        let CheckOptions { target, entry_point, retarget } = self.options;
        let calls = &CallGraph::new(workspace, &group.modules, Roots::entry_points_if(entry_point));
        self.has_roots.fetch_or(calls.has_roots(), Relaxed);
        let mut modules = group.modules.clone();
        if entry_point && calls.has_roots() {
            // A program also reaches inputs that lie in other folders.
            modules = workspace.closure(modules);
            modules.retain(|&module| workspace.is_input(module));
        }

        let of_group = || {
            let (config, facts) = (self.config, &Facts::default());
            let context = GroupContext { workspace, group, config, calls, facts };
            self.run(workspace, |check, drafts| {
                if let Check::Group(check) = check {
                    check(&context, drafts);
                }
            })
        };
        let of_module = |&module| {
            let metadata = workspace.module(module).metadata();
            let context = ModuleContext { workspace, module, metadata, target, retarget };
            self.run(workspace, |check, drafts| {
                if let Check::Module(check) = check {
                    check(&context, drafts);
                    drafts.0.retain(|draft| calls.reaches(draft.site.def));
                }
            })
        };
        let of_modules = || modules.par_iter().with_max_len(1).flat_map_iter(of_module).collect();
        let (mut findings, more): (_, Vec<_>) = rayon::join(of_group, of_modules);
        findings.extend(more);
        findings
    }

    /// Runs rules one after another, so that each finds the facts of those before it ready.
    fn run(&self, workspace: &Workspace, run: impl Fn(Check, &mut Drafts)) -> Vec<Finding> {
        let mut findings = Vec::new();
        for &rule in &self.rules {
            let mut drafts = Drafts::default();
            run(rule.check, &mut drafts);
            findings.extend(drafts.0.into_iter().map(|draft| draft.finish(rule, workspace)));
        }
        findings
    }
}
