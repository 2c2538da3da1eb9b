//! How likely a start is to need each node.
//!
//! Each node gets a weight, which can be read as the number of times that a start runs it. Weight
//! flows from the entry point along uses and dispatches, and fades with each step, so that what is
//! needed early also tends to come first. The constants were fitted to recordings of the C# and F#
//! compilers, and checked on the Visual Basic compiler and MSBuild.
//!
//! Only operations that IEEE 754 rounds exactly are used, so every machine gives one order.

use std::hash::Hash;

use cilplan_analyzer::calls::{DependencyGraph, NodeId};

use super::search::Label;

/// Passes over the graph. Weight goes back to a node that was found earlier once in each.
const SWEEPS: usize = 10;

/// The most weight that a node passes on, so that recursion does not feed on itself.
const SATURATION: f32 = 6.0;

/// The most runs that a loop counts for.
const REPEATS: f32 = 2.0;

/// What a node's other sources count for, beside its heaviest.
const CORROBORATION: f32 = 0.5;

/// What kind of code a node runs, which decides how much its branches mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Code {
    /// The program's own. It was written for this job, so most of it runs sooner or later.
    Program,
    /// The framework's. It provides for cases that any one program rarely has.
    Framework,
    /// An instance that has to be compiled. It serves few callers, and its branches count as read.
    Instance,
}

impl Code {
    /// The share of a node's weight that goes to a use with this frequency.
    fn share(self, frequency: f32) -> f32 {
        let frequency = frequency.min(REPEATS);
        match self {
            Self::Program => 0.95 * frequency.sqrt().sqrt().sqrt(),
            Self::Framework => 0.7 * cube(frequency),
            Self::Instance => 0.95 * frequency,
        }
    }
}

/// The weight that has reached a node since its last turn.
#[derive(Clone, Copy, Default)]
struct Inflow {
    total: f32,
    heaviest: f32,
}

impl Inflow {
    fn add(&mut self, weight: f32) {
        self.total += weight;
        self.heaviest = self.heaviest.max(weight);
    }

    fn weight(self) -> f32 {
        self.heaviest + CORROBORATION * (self.total - self.heaviest)
    }
}

/// The weight of each node.
pub(super) fn weights<N: Copy + Eq + Hash>(
    graph: &DependencyGraph<N, Label>,
    code: &[Code],
) -> Vec<f32> {
    let mut weights = vec![0.0_f32; code.len()];
    let mut inflows = vec![Inflow::default(); weights.len()];
    for _ in 0..SWEEPS {
        inflows.iter_mut().take(1).for_each(|entry_point| entry_point.add(SATURATION));
        for (id, _) in graph.nodes() {
            weights[id.index()] = std::mem::take(&mut inflows[id.index()]).weight();
            let weight = weights[id.index()].min(SATURATION);
            // A call has one receiver at a time, so those that may exist compete for it.
            let existence = |receiver: NodeId| weights[receiver.index()].min(1.0);
            let receivers = graph.edges(id).iter().filter_map(|edge| edge.condition);
            let rivals = receivers.map(existence).sum::<f32>().max(1.0);
            for edge in graph.edges(id).iter().filter(|edge| edge.to != id) {
                let share = match edge.condition {
                    Some(receiver) => cube(existence(receiver)) / rivals.sqrt(),
                    None => code[id.index()].share(edge.label.1),
                };
                inflows[edge.to.index()].add(weight * share);
            }
        }
    }
    weights
}

fn cube(value: f32) -> f32 {
    value * value * value
}

#[cfg(test)]
mod tests {
    use cilplan_analyzer::calls::Reason;

    use super::*;

    /// `uses` are a source, a target and a frequency, and `dispatches` a call, a receiver and a target.
    fn weigh(nodes: usize, uses: &[(usize, usize, f32)], dispatches: &[[usize; 3]]) -> Vec<f32> {
        let mut graph = DependencyGraph::default();
        let ids: Vec<_> = (0..nodes).map(|node| graph.mark(node)).collect();
        for &(from, to, frequency) in uses {
            graph.connect(ids[from], None, ids[to], (Reason::Call.into(), frequency));
        }
        for [call, receiver, to] in dispatches.iter().map(|it| it.map(|node| ids[node])) {
            graph.connect(call, Some(receiver), to, (Reason::Dispatch.into(), 1.0));
        }
        weights(&graph, &vec![Code::Program; nodes])
    }

    #[test]
    fn branches_and_distance_lower_a_weight() {
        let all = weigh(4, &[(0, 1, 1.0), (0, 2, 0.5), (1, 3, 1.0)], &[]);
        assert!(all[1] > all[2] && all[1] > all[3] && all[3] > 0.0, "{all:?}");
    }

    #[test]
    fn a_virtual_call_favours_the_likelier_receiver() {
        let all = weigh(6, &[(0, 1, 1.0), (0, 2, 1e-9), (0, 3, 1.0)], &[[3, 1, 4], [3, 2, 5]]);
        assert!(all[4] > 2.0 * all[5] && all[5] > 0.0, "{all:?}");
    }

    #[test]
    fn recursion_does_not_grow_without_bound() {
        let all = weigh(3, &[(0, 1, 1.0), (1, 2, 100.0), (2, 1, 100.0)], &[]);
        assert!(all.iter().all(|&weight| weight <= 2.0 * SATURATION), "{all:?}");
    }
}
