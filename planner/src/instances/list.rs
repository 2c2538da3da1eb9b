//! One program's instances, in order, and the part of them that is compiled early.

use cilplan_analyzer::Workspace;
use cilplan_analyzer::metadata::rows;
use cilplan_format::instances::{Instance, Origin, Preload, Recording};
use cilplan_model::{Def, Method, limits};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::loads::AssemblyLoads;
use super::profile::Assemblies;
use super::rank::{self, Code};
use super::search::{self, Node, Precision, Reach};
use super::{Recall, canonical};

/// Without a recording, at most this many instances are compiled early. A wrong guess slows the
/// program a little even on a spare core, and further down the list too few are right to pay.
const GUESSES: usize = 1_500;

/// The weight below which a start so rarely needs an instance that compiling it is a waste.
const WORTH_A_GUESS: f32 = 2.0;

/// The hook goes backwards through each so many recorded methods. Going forwards it would compile
/// just what the program is about to, and one of the two would wait for the other.
const CHUNK: usize = 128;

pub(super) struct List {
    /// What the entry point can reach, likeliest first.
    reachable: IndexMap<Method, Guess, FxBuildHasher>,
    /// What a recorded run compiled, in its order.
    recorded: Option<IndexMap<Method, Origin, FxBuildHasher>>,
    pub(super) is_truncated: bool,
    /// Whether instances were left out for the depth of their arguments.
    pub(super) is_cut_at_depth: bool,
}

#[derive(Clone, Copy)]
struct Guess {
    weight: f32,
    needs_jit: bool,
}

impl List {
    pub(super) fn of(workspace: &Workspace, entry_point: Def) -> Self {
        let reach = search::from_entry_point(workspace, entry_point, Precision::Canonical);
        let held = precompiled(workspace, &reach);
        let code: Vec<_> =
            reach.graph.nodes().map(|(_, it)| code_of(workspace, it, &held)).collect();
        let weights = rank::weights(&reach.graph, &code);

        let mut reachable = IndexMap::<_, _, _>::default();
        for (id, method) in reach.methods().filter(|it| canonical::is_listed(workspace, it.1)) {
            // The JIT expands most calls of an intrinsic in place.
            let needs_jit =
                code[id.index()] == Code::Instance && workspace.evidence(method.def).is_ok();
            reachable.insert(method, Guess { weight: weights[id.index()], needs_jit });
        }
        reachable.sort_by(|_, a: &Guess, _, b| b.weight.total_cmp(&a.weight));
        let is_truncated = reach.is_truncated() || reachable.len() > limits::INSTANCES;
        reachable.truncate(limits::INSTANCES);
        Self {
            reachable,
            recorded: None,
            is_truncated,
            is_cut_at_depth: reach.graph.cuts().is_too_deep,
        }
    }

    pub(super) fn put_first(
        &mut self,
        workspace: &Workspace,
        recording: &Recording,
        assemblies: &Assemblies<'_>,
    ) -> Recall {
        let (mut recall, recorded) = (Recall::default(), self.recorded.insert(IndexMap::default()));
        for matches in recording.methods.iter().map(|it| assemblies.find(it)) {
            let is_reachable = |method: &Method| self.reachable.contains_key(method);
            match matches.first() {
                None => recall.unmatched += 1,
                Some(&it) if !canonical::is_instance(workspace, it) => recall.plain += 1,
                Some(_) if matches.iter().any(is_reachable) => recall.found += 1,
                Some(_) => recall.missed += 1,
            }
            let origin = |it| if is_reachable(&it) { Origin::Both } else { Origin::Recorded };
            recorded.extend(matches.into_iter().map(|it| (it, origin(it))));
        }
        recall
    }

    pub(super) fn instances(&self, workspace: &Workspace) -> Vec<Instance> {
        let mut all = self.recorded.clone().unwrap_or_default();
        all.retain(|&method, _| canonical::is_instance(workspace, method));
        self.reachable.keys().for_each(|&method| _ = all.entry(method).or_insert(Origin::Static));
        (0..).zip(all).map(|(rank, (method, origin))| Instance::new(rank, method, origin)).collect()
    }

    /// A recording says what a start compiles, so guesses are added only where there is none.
    pub(super) fn preloads(&self, workspace: &Workspace) -> Vec<Preload> {
        let recorded = self.recorded.as_ref().filter(|it| !it.is_empty());
        let mut chosen = recorded.map_or_else(|| self.guesses(), |it| it.keys().copied().collect());
        if recorded.is_some() {
            chosen.chunks_mut(CHUNK).for_each(<[Method]>::reverse);
        }
        let mut loads = AssemblyLoads::new(workspace);
        let safe = chosen.into_iter().filter_map(|method| Some((method, loads.of(method)?)));
        let preload = |(turn, (method, needs)): (u32, (Method, _))| {
            let row = workspace.metadata(method.def).row::<rows::MethodDef>(method.def.token);
            let mut preload = Preload::new(turn, method, needs);
            preload.is_guess = recorded.is_none();
            preload.is_virtual = row.flags().is_virtual();
            preload
        };
        (0..).zip(safe).map(preload).collect()
    }

    fn guesses(&self) -> Vec<Method> {
        let to_compile =
            self.reachable.iter().filter(|(_, it)| it.needs_jit && it.weight >= WORTH_A_GUESS);
        to_compile.take(GUESSES).map(|(&method, _)| method).collect()
    }
}

/// The instances that the ReadyToRun images of a program's methods hold.
fn precompiled(workspace: &Workspace, reach: &Reach) -> FxHashSet<Method> {
    let modules: FxHashSet<_> = reach.methods().map(|(_, method)| method.def.module).collect();
    modules.into_iter().flat_map(|module| workspace.precompiled_instances(module)).collect()
}

fn code_of(workspace: &Workspace, node: Node, precompiled: &FxHashSet<Method>) -> Code {
    let Node::Run(method) = node else { return Code::Program };
    let assembly = workspace.identity(method.def.module).name.as_str();
    if canonical::is_instance(workspace, method) && !precompiled.contains(&method) {
        Code::Instance
    } else if matches!(assembly.split('.').next(), Some("System" | "mscorlib")) {
        Code::Framework
    } else {
        Code::Program
    }
}
