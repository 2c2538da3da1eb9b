//! The control-flow graph of a body.

use std::ops::Range;

use fixedbitset::FixedBitSet;

use super::{Body, Clause, Flow, Handler, Prefixed, PrefixedInstructions};

/// A run of instructions that is entered only at its first, and branches only at its last.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BasicBlock {
    /// The offset of its first instruction.
    pub start: u32,
    /// The offset after its last instruction.
    pub end: u32,
    /// Where control goes after its last instruction.
    pub exit: Flow,
    /// Whether a branch or an exception leads here, rather than only the block before.
    pub is_target: bool,
    /// Whether a branch in it or in a later block leads here.
    pub is_loop_head: bool,
    /// Where the targets of its last instruction are in [`ControlFlowGraph::targets`].
    targets: Range<u32>,
}

/// A way in which control can pass from any one of some blocks to another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edges {
    /// The blocks that it can leave.
    pub from: Range<usize>,
    /// The block that it enters.
    pub to: usize,
    /// Whether an exception takes it, from any point of a block and not only from its end.
    pub is_exceptional: bool,
}

/// The basic blocks of a body, in the order of their code, and the edges between them.
///
/// Invalid IL has a graph too: of the code up to the first damage, and without the branches and
/// clauses that lead nowhere.
#[derive(Debug, Default)]
pub struct ControlFlowGraph {
    blocks: Vec<BasicBlock>,
    clauses: Vec<Clause>,
    targets: Vec<u32>,
    /// Each instruction that ends a block: the offset after it, its flow, and its targets.
    exits: Vec<(u32, Flow, Range<u32>)>,
    instructions: FixedBitSet,
    leaders: FixedBitSet,
    entered: FixedBitSet,
    loop_heads: FixedBitSet,
    loops: Range<u32>,
    is_valid: bool,
}

impl ControlFlowGraph {
    /// The graph of a body.
    pub fn of(body: &Body<'_>) -> Self {
        let mut graph = Self::default();
        graph.rebuild(body, |_| {});
        graph
    }

    /// Makes this the graph of another body, in the same memory, and shows `visit` each instruction.
    #[inline]
    pub fn rebuild<'a>(&mut self, body: &Body<'a>, mut visit: impl FnMut(&Prefixed<'a>)) {
        self.reset(body);
        let mut end = 0;
        for instruction in body.prefixed() {
            let Ok(instruction) = instruction else { break };
            if instruction.start != end {
                self.leaders.extend([end as usize, instruction.start as usize]);
            }
            visit(&instruction);
            self.instructions.insert(instruction.start as usize);
            end = instruction.next;
            if instruction.opcode.flow() != Flow::Next {
                let first = self.targets.len() as u32;
                self.targets.extend(instruction.targets());
                self.exits.push((end, instruction.opcode.flow(), first..self.targets.len() as u32));
            }
        }
        self.is_valid &= end as usize == body.code().len();
        self.mark_branches();
        self.mark_clauses(end);
        self.split(end);
    }

    /// The blocks. The first is the entry.
    #[inline]
    pub fn blocks(&self) -> &[BasicBlock] {
        &self.blocks
    }

    /// The exception clauses, innermost first.
    #[inline]
    pub fn clauses(&self) -> &[Clause] {
        &self.clauses
    }

    /// Whether the code decodes to its end, all branches and clauses fit it, and none of it runs off the end.
    #[inline]
    pub fn is_valid(&self) -> bool {
        self.is_valid
    }

    /// Offsets that cover every instruction which can run twice in one call. Empty if none can.
    #[inline]
    pub fn loops(&self) -> Range<u32> {
        self.loops.clone()
    }

    /// The block that starts at an offset.
    pub fn block_at(&self, offset: u32) -> Option<usize> {
        self.blocks.binary_search_by_key(&offset, |block| block.start).ok()
    }

    /// The blocks that start within some offsets.
    pub fn blocks_in(&self, offsets: &Range<u32>) -> Range<usize> {
        let first_from = |offset| self.blocks.partition_point(|block| block.start < offset);
        first_from(offsets.start)..first_from(offsets.end)
    }

    /// The blocks that one can jump to, in order, and last the one that it falls through to.
    pub fn successors(&self, block: usize) -> impl Iterator<Item = usize> {
        let BasicBlock { end, exit, ref targets, .. } = self.blocks[block];
        let targets = self.targets[targets.start as usize..targets.end as usize].iter().copied();
        targets.chain(exit.falls_through().then_some(end)).filter_map(|it| self.block_at(it))
    }

    /// Shows `visit` every edge that control can take, exceptions included, and some that it cannot.
    /// Their number can grow with the square of that of the clauses, so `visit` can stop it.
    pub fn try_for_each_edge<E>(
        &self,
        mut visit: impl FnMut(Edges) -> Result<(), E>,
    ) -> Result<(), E> {
        for (index, block) in self.blocks.iter().enumerate() {
            for to in self.successors(index) {
                let mut connect = |from| visit(Edges { from, to, is_exceptional: false });
                connect(index..index + 1)?;
                let is_left = |it: &&Clause| {
                    it.kind == Handler::Finally
                        && it.protected.contains(&block.start)
                        && !it.protected.contains(&self.blocks[to].start)
                };
                if block.exit == Flow::Leave {
                    let mut finallies = self.clauses.iter().filter(is_left);
                    finallies.try_for_each(|it| connect(self.blocks_in(&it.handler)))?;
                }
            }
        }
        for (position, clause) in self.clauses.iter().enumerate() {
            for to in clause.entries().filter_map(|entry| self.block_at(entry)) {
                let others = self.clauses.iter().enumerate();
                let earlier = others.filter_map(|(at, it)| runs_before(it, clause, at == position));
                for code in [clause.protected.clone()].into_iter().chain(earlier) {
                    visit(Edges { from: self.blocks_in(&code), to, is_exceptional: true })?;
                }
            }
        }
        Ok(())
    }

    fn reset(&mut self, body: &Body<'_>) {
        let clauses = body.clauses();
        (self.is_valid, self.clauses) = (clauses.is_ok(), clauses.unwrap_or_default());
        self.blocks.clear();
        self.targets.clear();
        self.exits.clear();
        self.loops = 0..0;
        let Self { instructions, leaders, entered, loop_heads, .. } = self;
        for offsets in [instructions, leaders, entered, loop_heads] {
            offsets.clear();
            offsets.grow(body.code().len() + 1);
        }
    }

    fn mark_branches(&mut self) {
        for index in 0..self.exits.len() {
            let (next, _, targets) = self.exits[index].clone();
            self.leaders.insert(next as usize);
            for position in targets {
                let target = self.targets[position as usize];
                if self.mark_target(target) && target < next {
                    self.loop_heads.insert(target as usize);
                    self.add_loop(target..next);
                }
            }
        }
    }

    fn mark_clauses(&mut self, end: u32) {
        for index in 0..self.clauses.len() {
            let clause = self.clauses[index].clone();
            let Clause { protected, handler, .. } = &clause;
            let entry = clause.filter().map_or(handler.start, |filter| filter.start);
            self.is_valid &= !protected.is_empty() && !handler.is_empty() && entry <= handler.start;
            clause.entries().for_each(|entry| _ = self.mark_target(entry));
            for bound in [protected.start, protected.end, handler.end] {
                if bound != end {
                    self.mark_leader(bound);
                }
            }
            if entry < protected.end {
                self.add_loop(entry.min(protected.start)..protected.end.max(handler.end));
            } else if let Some(filter) = clause.filter() {
                // A filter runs again if a callee replaces the exception while it unwinds.
                self.add_loop(filter);
            }
        }
    }

    fn mark_leader(&mut self, offset: u32) -> bool {
        let starts_instruction = self.instructions.contains(offset as usize);
        if starts_instruction {
            self.leaders.insert(offset as usize);
        }
        self.is_valid &= starts_instruction;
        starts_instruction
    }

    fn mark_target(&mut self, offset: u32) -> bool {
        let is_marked = self.mark_leader(offset);
        if is_marked {
            self.entered.insert(offset as usize);
        }
        is_marked
    }

    fn add_loop(&mut self, code: Range<u32>) {
        self.loops = match &self.loops {
            loops if loops.is_empty() => code,
            loops => loops.start.min(code.start)..loops.end.max(code.end),
        };
    }

    fn split(&mut self, code_end: u32) {
        self.leaders.insert(code_end as usize);
        let (mut start, mut exits) = (0, self.exits.iter().peekable());
        for end in self.leaders.ones().map(|it| it as u32).filter(|&it| it > 0) {
            let exit = exits.next_if(|exit| exit.0 == end).cloned();
            let (_, exit, targets) = exit.unwrap_or((end, Flow::Next, 0..0));
            let is_target = self.entered.contains(start as usize);
            let is_loop_head = self.loop_heads.contains(start as usize);
            if self.instructions.contains(start as usize) {
                self.blocks.push(BasicBlock { start, end, exit, is_target, is_loop_head, targets });
            }
            start = end;
        }
        self.is_valid &= self.blocks.last().is_some_and(|last| !last.exit.falls_through());
    }
}

impl<'a> Body<'a> {
    /// The instructions of one of its blocks.
    #[inline]
    pub fn block(&self, block: &BasicBlock) -> impl Iterator<Item = Prefixed<'a>> + use<'a> {
        Decoded(PrefixedInstructions(self.instructions().within(block.start..block.end)))
    }
}

/// Instructions that are known to decode. An adapter in its place is not inlined into hot loops.
struct Decoded<'a>(PrefixedInstructions<'a>);

impl<'a> Iterator for Decoded<'a> {
    type Item = Prefixed<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next()?.ok()
    }
}

/// The code of `clause` that one exception can run before it gets to `later`. Filters run first of
/// all, even before the `finally` blocks inside their own `try`.
fn runs_before(clause: &Clause, later: &Clause, is_same: bool) -> Option<Range<u32>> {
    let (own, other) = (&clause.protected, &later.protected);
    let is_inside = other.start <= own.start && own.end <= other.end;
    let overlaps = own.start < other.end && other.start < own.end;
    match clause.kind {
        Handler::Filter(_) if overlaps => clause.filter(),
        Handler::Finally | Handler::Fault if is_inside && !is_same => Some(clause.handler.clone()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn graph(code: &[u8]) -> ControlFlowGraph {
        ControlFlowGraph::of(&Body::of_code(code, 0))
    }

    fn blocks(graph: &ControlFlowGraph) -> Vec<(u32, Vec<usize>)> {
        let blocks = graph.blocks().iter().enumerate();
        blocks.map(|(index, block)| (block.start, graph.successors(index).collect())).collect()
    }

    #[test]
    fn a_loop_splits_the_code_at_its_head_and_after_each_branch() {
        // 0: br.s 3; 2: nop; 3: ldarg.0; 4: brtrue.s 2; 6: ret
        let graph = graph(&[0x2B, 1, 0x00, 0x02, 0x2D, 0xFC, 0x2A]);
        assert_eq!(blocks(&graph), [(0, vec![2]), (2, vec![2]), (3, vec![1, 3]), (6, vec![])]);
        assert!(graph.is_valid() && graph.blocks()[1].is_loop_head);
        assert_eq!(graph.loops(), 2..6);
    }

    #[test]
    fn junk_is_in_no_block() {
        assert_eq!(blocks(&graph(&[0x2B, 2, 0x24, 0x20, 0x2A])), [(0, vec![1]), (4, vec![])]);
    }

    #[test]
    fn invalid_code_keeps_the_blocks_that_it_has() {
        let past_a_prefix: &[u8] = &[0x2B, 2, 0xFE, 0x13, 0x4A, 0x2A];
        let (past_the_end, off_the_end, undecodable) = ([0x2B, 9], [0x00], [0x00, 0x24]);
        for code in [past_a_prefix, &past_the_end, &off_the_end, &undecodable] {
            let graph = graph(code);
            assert!(!graph.is_valid(), "{code:x?}");
            assert_eq!(blocks(&graph)[0], (0, vec![]));
        }
    }
}
