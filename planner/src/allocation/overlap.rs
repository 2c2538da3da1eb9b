//! Whether an object can still be in use when its site runs again.
//!
//! It can if a variable that is live at the site may lead to it, directly or through other objects.

use cilplan_format::allocations::Reason;
use fixedbitset::FixedBitSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

use super::budget::Budget;
use super::evaluation::Evaluation;
use super::flow::{Op, Predecessors, Var};

/// A bit for each of the sites that are examined together.
type Sites = u64;

impl Evaluation<'_> {
    /// Gives a reason to each site without one whose objects cannot share a slot.
    pub(super) fn reject_overlaps(&mut self, reasons: &mut [Option<Reason>]) {
        if self.flow.may_loop()
            && reasons.contains(&None)
            && let Err(reason) = self.examine_loops(reasons)
        {
            reasons.iter_mut().for_each(|it| *it = it.or(Some(reason)));
        }
    }

    fn examine_loops(&mut self, reasons: &mut [Option<Reason>]) -> Result<(), Reason> {
        let mut budget = self.flow.budget;
        let predecessors = self.flow.predecessors(&mut budget)?;
        let mut repeated = Vec::new();
        for block in blocks_in_loops(&predecessors).ones() {
            for op in &self.flow.ops[self.flow.ops_of(block)] {
                let &Op::Allocate { site, .. } = op else { continue };
                let offset = self.flow.sites[site as usize].offset;
                match &mut reasons[site as usize] {
                    Some(_) => {}
                    // A callee that is about to unwind may still have the last one.
                    reason if self.flow.filters().any(|filter| filter.contains(&offset)) => {
                        *reason = Some(Reason::Overlap);
                    }
                    None => repeated.push(site),
                }
            }
        }
        for sites in repeated.chunks(Sites::BITS as usize) {
            let overlapping = self.live_at_own_site(sites, &predecessors, &mut budget)?;
            for (bit, &site) in sites.iter().enumerate() {
                reasons[site as usize] = (overlapping >> bit & 1 != 0).then_some(Reason::Overlap);
            }
        }
        Ok(())
    }

    /// For each variable, the sites whose objects it may lead to.
    fn leads(&self, sites: &[u32], budget: &mut Budget) -> Result<Vec<Sites>, Reason> {
        let nodes = &self.graph.nodes;
        let mut leads: Vec<Sites> = vec![0; nodes.len()];
        for (bit, &site) in sites.iter().enumerate() {
            leads[self.sites[site as usize].index()] |= 1 << bit;
        }
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (index, node) in nodes.iter().enumerate() {
                budget.spend(1 + node.edges.len())?;
                let all =
                    node.edges.iter().fold(leads[index], |all, it| all | leads[it.to.index()]);
                has_grown |= std::mem::replace(&mut leads[index], all) != all;
            }
        }
        let of = |var| self.contents(var).iter().fold(0, |all, id| all | leads[id.index()]);
        Ok(self.flow.variables().map(of).collect())
    }

    /// For each variable, the sites at which it cannot lead to an earlier object after all: it holds
    /// only what the site's own block has allocated, and no step has mixed that with anything older.
    fn clean_at_own_site(
        &mut self,
        sites: &[u32],
        leads: &[Sites],
        budget: &mut Budget,
    ) -> Result<Vec<Sites>, Reason> {
        let mut at_own_site = vec![0; leads.len()];
        let mut clean = FxHashMap::<Var, Sites>::default();
        for block in 0..self.flow.block_count() {
            let ops = self.flow.ops_of(block);
            clean.clear();
            for op in &mut self.flow.ops[ops] {
                budget.spend(1 + clean.len())?;
                let (mut old, mut new) = (0, 0);
                op.uses(&mut self.flow.arguments, |var| {
                    let is_clean = clean.get(var).copied().unwrap_or(0);
                    (old, new) = (old | leads[var.index()] & !is_clean, new | is_clean);
                });
                if old & new != 0 {
                    clean.retain(|_, it| {
                        *it &= !(old & new);
                        *it != 0
                    });
                }
                if let Op::Allocate { site, .. } = op
                    && let Ok(own) = sites.binary_search(site)
                {
                    clean.iter().for_each(|(var, it)| at_own_site[var.index()] |= it & 1 << own);
                }
                if let Some(&mut var) = op.definition() {
                    match leads[var.index()] & !old {
                        0 => clean.remove(&var),
                        bits => clean.insert(var, bits),
                    };
                }
            }
        }
        Ok(at_own_site)
    }

    /// Works out backwards which of the variables that lead to `sites` are live.
    fn live_at_own_site(
        &mut self,
        sites: &[u32],
        predecessors: &Predecessors,
        budget: &mut Budget,
    ) -> Result<Sites, Reason> {
        let leads = self.leads(sites, budget)?;
        // A filter can change any object in the middle of a block.
        let clean = match self.flow.filters().count() == 0 {
            true => self.clean_at_own_site(sites, &leads, budget)?,
            false => vec![0; leads.len()],
        };
        let relevant: Vec<usize> = (0..leads.len()).filter(|&var| leads[var] != 0).collect();
        let bit = |var: &Var| relevant.binary_search(&var.index()).ok();
        let (blocks, words) = (self.flow.block_count(), 1 + relevant.len() / 64);
        budget.spend(leads.len() + blocks * words)?;

        // What is live at the end of each block, and what is live throughout for a handler's sake.
        let mut at_end = vec![FixedBitSet::with_capacity(relevant.len()); blocks];
        let mut throughout = at_end.clone();
        let (mut pending, mut overlapping): (Vec<usize>, Sites) = ((0..blocks).collect(), 0);
        let mut is_pending: FixedBitSet = pending.iter().copied().collect();
        while let Some(block) = pending.pop() {
            is_pending.remove(block);
            let (mut live, ops) = (&at_end[block] | &throughout[block], self.flow.ops_of(block));
            budget.spend(ops.len() + words * (1 + predecessors[block].len()))?;
            for op in self.flow.ops[ops].iter_mut().rev() {
                if let Some(defined) = op.definition().and_then(|var| bit(var)) {
                    live.set(defined, throughout[block].contains(defined));
                }
                if let Op::Allocate { site, .. } = op
                    && let Ok(own) = sites.binary_search(site)
                {
                    let stale = live.ones().map(|it| leads[relevant[it]] & !clean[relevant[it]]);
                    overlapping |= stale.fold(0, |all, it| all | it) & 1 << own;
                }
                op.uses(&mut self.flow.arguments, |var| live.extend(bit(var)));
            }
            for edge in &predecessors[block] {
                let before = if edge.is_exceptional { &mut throughout } else { &mut at_end };
                let before = &mut before[edge.block as usize];
                if !live.is_subset(before) {
                    before.union_with(&live);
                    if !is_pending.put(edge.block as usize) {
                        pending.push(edge.block as usize);
                    }
                }
            }
        }
        Ok(overlapping)
    }
}

fn blocks_in_loops(predecessors: &Predecessors) -> FixedBitSet {
    let edges = (0u32..).zip(predecessors);
    let graph = DiGraph::<(), ()>::from_edges(
        edges.flat_map(|(to, edges)| edges.iter().map(move |edge| (edge.block, to))),
    );
    let loops = kosaraju_scc(&graph).into_iter();
    let loops =
        loops.filter(|blocks| blocks.len() > 1 || graph.contains_edge(blocks[0], blocks[0]));
    loops.flatten().map(|block| block.index()).collect()
}
