//! Counting the calls that were not followed, each once, over all that a method reaches.

use std::collections::BTreeMap;
use std::fmt;

use cilplan_analyzer::calls::NodeId;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::graph::Graph;

/// Why a call was not followed to all that it can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Gap {
    /// The method that it names was not found.
    Unresolved,
    /// It goes through a delegate, a function pointer, or reflection on a computed name.
    Indirect,
    /// It is virtual, and its implementations are unknown or too many to mean anything.
    Virtual,
    /// It runs a method whose IL is not at hand. Each such method counts once.
    Bodiless,
}

impl Gap {
    const ALL: [Self; 4] = [Self::Unresolved, Self::Indirect, Self::Virtual, Self::Bodiless];
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unresolved => "unresolved",
            Self::Indirect => "indirect",
            Self::Virtual => "virtual",
            Self::Bodiless => "bodiless",
        })
    }
}

type Counts = [u32; Gap::ALL.len()];

/// The graph with each cycle as one node. Callees come before their callers.
pub(super) struct Components {
    of_node: Vec<usize>,
    components: Vec<Component>,
}

#[derive(Default)]
struct Component {
    gaps: Counts,
    callees: Vec<usize>,
}

impl Components {
    /// How many nodes one sweep answers for: each has a bit of a word.
    pub(super) const BATCH: usize = u64::BITS as usize;

    pub(super) fn of(graph: &Graph) -> Self {
        let nodes: Vec<_> = graph.calls.nodes().map(|it| it.0).collect();
        let callees = |node: usize| graph.calls.edges(nodes[node]).iter().map(|it| it.to.index());
        let mut calls = DiGraph::<(), ()>::new();
        let indexes: Vec<_> = nodes.iter().map(|_| calls.add_node(())).collect();
        for (node, &index) in indexes.iter().enumerate() {
            calls.extend_with_edges(callees(node).map(|callee| (index, indexes[callee])));
        }
        let mut of_node = vec![0; nodes.len()];
        let mut components = Vec::new();
        for members in kosaraju_scc(&calls) {
            members.iter().for_each(|member| of_node[member.index()] = components.len());
            let mut component = Component::default();
            for node in members.iter().map(|member| member.index()) {
                graph.facts[node].gaps.iter().for_each(|&gap| component.gaps[gap as usize] += 1);
                component.callees.extend(callees(node).map(|callee| of_node[callee]));
            }
            component.callees.sort_unstable();
            component.callees.dedup();
            components.push(component);
        }
        Self { of_node, components }
    }

    /// The gaps that each of at most [`BATCH`](Self::BATCH) nodes reaches.
    pub(super) fn gaps(&self, nodes: &[Option<NodeId>]) -> Vec<BTreeMap<Gap, u32>> {
        let mut reached_by = vec![0_u64; self.components.len()];
        for (bit, node) in nodes.iter().enumerate() {
            node.iter().for_each(|&node| reached_by[self.of_node[node.index()]] |= 1 << bit);
        }
        let mut totals = vec![Counts::default(); nodes.len()];
        for (place, Component { gaps, callees }) in self.components.iter().enumerate().rev() {
            let mut bits = reached_by[place];
            if bits != 0 {
                callees.iter().for_each(|&callee| reached_by[callee] |= bits);
            }
            while bits != 0 && *gaps != Counts::default() {
                let total = &mut totals[bits.trailing_zeros() as usize];
                total.iter_mut().zip(gaps).for_each(|(total, count)| *total += count);
                bits &= bits - 1;
            }
        }
        let by_gap = |total| Gap::ALL.into_iter().zip(total).filter(|it| it.1 > 0).collect();
        totals.into_iter().map(by_gap).collect()
    }
}
