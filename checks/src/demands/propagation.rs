//! Carrying demands from callees up to their callers.

use std::collections::BTreeMap;

use cilplan_analyzer::calls::NodeId;
use rustc_hash::FxHashMap;

use super::frame::Atom;
use super::graph::Graph;
use super::{Hop, Need};

/// How a node comes to need an atom.
#[derive(Clone, Copy)]
struct Source {
    atom: u32,
    offset: Option<u32>,
    /// The node that it gets the need from, or itself if it makes the demand.
    callee: NodeId,
    /// The node that makes the demand.
    demander: NodeId,
    /// How many methods are on the way, with both ends.
    hops: u32,
}

pub(super) struct Propagation {
    atoms: Vec<Atom>,
    /// For each node, in the order of the atoms.
    sources: Vec<Vec<Source>>,
}

impl Propagation {
    /// One search for each atom, against the direction of the calls.
    pub(super) fn of(graph: &Graph) -> Self {
        let mut demanders = BTreeMap::<&Atom, Vec<_>>::new();
        for (id, _) in graph.calls.nodes() {
            for (atom, offset) in &graph.facts[id.index()].frame.demands {
                demanders.entry(atom).or_default().push((id, *offset));
            }
        }
        let atoms = demanders.keys().copied().cloned().collect();
        let mut sources = vec![Vec::<Source>::new(); graph.facts.len()];
        for (number, (atom, demanders)) in (0..).zip(demanders) {
            let paths = graph.calls.paths_to(demanders.iter().map(|it| it.0), |caller, edge| {
                !graph.facts[caller.index()].frame.stops(atom, edge.label.offset.unwrap_or(0))
            });
            let first_offsets: FxHashMap<_, _> = demanders.iter().rev().copied().collect();
            for node in paths.nodes() {
                let step = paths.steps(node).next();
                let source = match step.and_then(|it| Some((it, *sources[it.0.index()].last()?))) {
                    Some(((callee, cause), below)) => {
                        let hops = below.hops + u32::from(graph.method(node).is_some());
                        Source { offset: cause.offset, callee, hops, ..below }
                    }
                    None => {
                        let offset = first_offsets.get(&node).copied().flatten();
                        Source { atom: number, offset, callee: node, demander: node, hops: 1 }
                    }
                };
                sources[node.index()].push(source);
            }
        }
        Self { atoms, sources }
    }

    /// How many needs a node has.
    pub(super) fn count(&self, node: NodeId) -> usize {
        self.sources[node.index()].len()
    }

    /// The needs of a node. Of a longer path, `most_hops` are given: its start and its last.
    pub(super) fn needs(&self, graph: &Graph, node: NodeId, most_hops: usize) -> Vec<Need> {
        let need = |first: &Source| {
            let source_at = |node: NodeId| {
                let sources = &self.sources[node.index()];
                Some(sources[sources.binary_search_by_key(&first.atom, |it| it.atom).ok()?])
            };
            let hop =
                |node| Some(Hop { method: graph.method(node)?, offset: source_at(node)?.offset });
            let nodes = std::iter::successors(Some(node), |&it| Some(source_at(it)?.callee));
            let before_last = nodes.take_while(|&it| it != first.demander).filter_map(hop);
            let path: Vec<_> = before_last.take(most_hops - 1).chain(hop(first.demander)).collect();
            Need {
                alternatives: self.atoms[first.atom as usize].clone(),
                omitted: first.hops as usize - path.len(),
                path,
            }
        };
        let mut needs: Vec<_> = self.sources[node.index()].iter().map(need).collect();
        needs.sort_by_key(|need| need.path.len() + need.omitted);
        needs
    }
}
