//! The steps of each basic block, and the ways in which control comes to it.
//!
//! Block 0 only sets up the variables. The others are those of the control-flow graph, in order.

use std::ops::Range;

use cilplan_analyzer::il::Edges;
use cilplan_format::allocations::Reason;
use smallvec::SmallVec;

use super::Flow;
use crate::allocation::budget::Budget;

/// The other end of an edge.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::allocation) struct Edge {
    pub(in crate::allocation) block: u32,
    /// Whether control can take it from any point of its source, and not only from the end.
    pub(in crate::allocation) is_exceptional: bool,
}

/// For each block, every edge by which control can enter it, and some by which it cannot.
pub(in crate::allocation) type Predecessors = Vec<SmallVec<[Edge; 2]>>;

impl Flow {
    pub(in crate::allocation) fn block_count(&self) -> usize {
        self.first_ops.len()
    }

    pub(in crate::allocation) fn ops_of(&self, block: usize) -> Range<usize> {
        let end = self.first_ops.get(block + 1).map_or(self.ops.len(), |&next| next as usize);
        self.first_ops[block] as usize..end
    }

    /// Whether any instruction can run twice.
    pub(in crate::allocation) fn may_loop(&self) -> bool {
        !self.graph.loops().is_empty()
    }

    /// The code of filters, which run while the frames of callees are still there.
    pub(in crate::allocation) fn filters(&self) -> impl Iterator<Item = Range<u32>> {
        self.graph.clauses().iter().filter_map(|clause| clause.filter())
    }

    pub(in crate::allocation) fn predecessors(
        &self,
        budget: &mut Budget,
    ) -> Result<Predecessors, Reason> {
        let mut predecessors = vec![SmallVec::new(); self.block_count()];
        let mut count = 0;
        predecessors[1].push(Edge { block: 0, is_exceptional: false });
        self.graph.try_for_each_edge(|Edges { from, to, is_exceptional, .. }| {
            let edge = |block: usize| Edge { block: block as u32 + 1, is_exceptional };
            predecessors[to + 1].extend(from.clone().map(edge));
            count += from.len();
            budget.keep(count);
            budget.spend(from.len())
        })?;
        Ok(predecessors)
    }
}
