//! What a method depends on, and how often a call of it can be expected to get there.

use cilplan_analyzer::Workspace;
use cilplan_analyzer::calls::{Callee, Dependency, Reason, Use};
use cilplan_analyzer::il::{Body, ControlFlowGraph, Flow, Handler, Instruction};
use cilplan_model::{Arguments, Def};
use smallvec::SmallVec;

use super::type_test::TypeTest;

/// How often a path that can only throw is taken, or a `catch` entered, beside an ordinary one.
pub(super) const EXCEPTIONAL: f32 = 0.002;

/// A loop is gone round until a turn adds less than this share to the frequency of its head.
const SETTLED: f32 = 0.03;

/// The byte of the `throw` instruction.
const THROW: u8 = 0x7A;

/// Turns of loops that are followed for each block of a body, on average.
const TURNS: usize = 24;

/// The dependencies of a method by their basic blocks, in terms of its own generic parameters.
#[derive(Default)]
pub(super) struct BlockFrequencies {
    blocks: Vec<Block>,
    /// Each with its block, unless it comes with any call of the method.
    dependencies: Vec<(Dependency, Option<usize>)>,
}

struct Block {
    /// Where it can jump, and last where it falls through to.
    successors: SmallVec<[usize; 2]>,
    /// The handlers of the `try` blocks that start here, each with how often it runs.
    handlers: Vec<(usize, f32)>,
    test: Option<TypeTest>,
    always_throws: bool,
}

impl BlockFrequencies {
    pub(super) fn of(workspace: &Workspace, def: Def) -> Self {
        let body = workspace.runnable_body(def);
        let graph = body.as_ref().map(ControlFlowGraph::of).unwrap_or_default();
        let mut blocks = body.map_or_else(Vec::new, |body| blocks(workspace, def, &body, &graph));
        let mut dependencies = Vec::new();
        workspace.dependencies(def, |dependency| {
            let block_of = |offset| graph.blocks_in(&(0..offset + 1)).last();
            let block = dependency.offset.and_then(block_of);
            match (dependency.what, block) {
                (Use::Mention(_), _) => return,
                (Use::Call(Callee::Exact(callee)), Some(block))
                    if dependency.reason == Reason::Call =>
                {
                    blocks[block].always_throws |= never_returns(workspace, callee.def);
                }
                _ => {}
            }
            dependencies.push((dependency, block));
        });
        // What the runtime does for a method comes before its first instruction.
        dependencies.sort_by_key(|it| it.1.is_some());
        for index in (0..blocks.len()).rev() {
            let next = &blocks[index].successors;
            let is_doomed = !next.is_empty() && next.iter().all(|&it| blocks[it].always_throws);
            blocks[index].always_throws |= is_doomed;
        }
        Self { blocks, dependencies }
    }

    /// The dependencies of all instances.
    pub(super) fn dependencies(&self) -> impl Iterator<Item = Dependency> {
        self.dependencies.iter().map(|it| it.0)
    }

    /// The dependencies that one instance can get to, each with its expected runs for one call.
    pub(super) fn within(
        &self,
        workspace: &Workspace,
        arguments: Arguments,
    ) -> impl Iterator<Item = (Dependency, f32)> {
        let frequencies = self.frequencies(|test| test.jumps(workspace, arguments));
        (self.dependencies.iter())
            .map(move |&(it, block)| (it, block.map_or(1.0, |block| frequencies[block])))
            .filter(|it| it.1 > 0.0)
    }

    /// Pours one call into the first block, and divides it at every branch.
    fn frequencies(&self, jumps: impl Fn(TypeTest) -> Option<bool>) -> Vec<f32> {
        let mut totals = vec![0.0_f32; self.blocks.len()];
        let mut pending = totals.clone();
        pending.iter_mut().take(1).for_each(|first| *first = 1.0);
        let (mut index, mut steps_left) = (0, self.blocks.len() * TURNS);
        while let Some(block) = self.blocks.get(index) {
            let (from, arriving) = (index, std::mem::take(&mut pending[index]));
            index += 1;
            steps_left = steps_left.saturating_sub(1);
            if arriving == 0.0 {
                continue;
            }
            totals[from] += arriving;
            let successors = match (&block.successors[..], block.test.and_then(&jumps)) {
                ([jump, _], Some(true)) => std::slice::from_ref(jump),
                ([_, next], Some(false)) => std::slice::from_ref(next),
                (all, _) => all,
            };
            let weight =
                |&to: &usize| if self.blocks[to].always_throws { EXCEPTIONAL } else { 1.0 };
            let whole: f32 = successors.iter().map(weight).sum();
            let shares = successors.iter().map(|to| (*to, weight(to) / whole));
            for (to, share) in shares.chain(block.handlers.iter().copied()) {
                let amount = (arriving * share).max(f32::MIN_POSITIVE);
                let goes_round = steps_left > 0 && amount > totals[to] * SETTLED;
                if to > from || goes_round || totals[to] == 0.0 {
                    pending[to] += amount;
                    index = index.min(to);
                }
            }
        }
        totals
    }
}

fn blocks(
    workspace: &Workspace,
    def: Def,
    body: &Body<'_>,
    graph: &ControlFlowGraph,
) -> Vec<Block> {
    let mut blocks = Vec::with_capacity(graph.blocks().len());
    for (index, block) in graph.blocks().iter().enumerate() {
        let code = || body.block(block).map(|it| it.instruction).collect::<SmallVec<[_; 8]>>();
        let test = (block.exit == Flow::Conditional)
            .then(|| TypeTest::ending(workspace, def.module, &code()));
        blocks.push(Block {
            successors: graph.successors(index).collect(),
            handlers: Vec::new(),
            test: test.flatten(),
            always_throws: block.exit == Flow::Throw,
        });
    }
    for clause in graph.clauses() {
        let share = if clause.kind == Handler::Finally { 1.0 } else { EXCEPTIONAL };
        let entries = clause.entries().filter_map(|entry| graph.block_at(entry));
        if let Some(protected) = graph.block_at(clause.protected.start) {
            blocks[protected].handlers.extend(entries.map(|entry| (entry, share)));
        }
    }
    blocks
}

/// Whether a method is a helper that only throws.
fn never_returns(workspace: &Workspace, def: Def) -> bool {
    let returns = |it: Instruction<'_>| it.opcode.flow() == Flow::Return;
    workspace.runnable_body(def).is_some_and(|body| {
        body.code().last() == Some(&THROW)
            && !body.instructions().map_while(Result::ok).any(returns)
    })
}
