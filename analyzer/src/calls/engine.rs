//! The worklist that every answer to "what can run?" is built on.

use std::collections::VecDeque;
use std::hash::Hash;
use std::sync::OnceLock;

use indexmap::IndexMap;
use indexmap::map::Entry;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

/// The fewest nodes that are worth handing to another thread.
const NODES_PER_TASK: usize = 64;

/// A marked node. Nodes are numbered in the order of their marking, which no thread can affect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

impl NodeId {
    /// Its place among the nodes of its graph.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One node's dependency on another.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Edge<L> {
    /// The node that is depended on.
    pub to: NodeId,
    /// The node without which the dependency would not hold, such as the allocation of a receiver.
    pub condition: Option<NodeId>,
    /// Why it holds, and where.
    pub label: L,
}

/// How far a graph may grow.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// The most nodes.
    pub nodes: usize,
    /// The greatest depth of a node.
    pub depth: u32,
}

/// What a graph lacks because of its [`Budget`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cuts {
    /// Whether a node was refused for want of room.
    pub is_full: bool,
    /// Whether a node was refused for its depth.
    pub is_too_deep: bool,
}

/// Marked nodes of type `N`, the edges between them with labels `L`, and the work that is left.
///
/// An analysis marks its roots. Then it takes nodes with [`next_pending`](Self::next_pending) and
/// states their dependencies, which marks more, until none is left. A conditional dependency is
/// stated by whichever of its two nodes comes later.
pub struct DependencyGraph<N, L> {
    nodes: IndexMap<N, Marked<L>, FxBuildHasher>,
    /// The nodes that have yet to state their dependencies, by depth.
    pending: Vec<VecDeque<NodeId>>,
    current: Option<NodeId>,
    cuts: Cuts,
    /// For each node, the sources of the edges into it, with the places of those edges.
    dependents: OnceLock<Vec<Vec<(NodeId, u32)>>>,
}

struct Marked<L> {
    /// The node that was stating its dependencies when this one was marked.
    cause: Option<NodeId>,
    edges: Vec<Edge<L>>,
}

impl<N, L> Default for DependencyGraph<N, L> {
    fn default() -> Self {
        Self {
            nodes: IndexMap::default(),
            pending: vec![VecDeque::new()],
            current: None,
            cuts: Cuts::default(),
            dependents: OnceLock::new(),
        }
    }
}

impl<N: Copy + Eq + Hash, L: Copy> DependencyGraph<N, L> {
    /// Marks a node. If it is new, it will be asked for its dependencies.
    pub fn mark(&mut self, node: N) -> NodeId {
        let (id, is_new) = self.mark_inline(node);
        if is_new {
            self.pending[0].push_back(id);
        }
        id
    }

    /// Marks a node whose dependencies the caller states at once, and says whether it is new.
    pub fn mark_inline(&mut self, node: N) -> (NodeId, bool) {
        let entry = self.nodes.entry(node);
        let marked = (NodeId(entry.index() as u32), matches!(entry, Entry::Vacant(_)));
        entry.or_insert_with(|| Marked { cause: self.current, edges: Vec::new() });
        marked
    }

    /// Marks a node unless it is past a budget, which [`cuts`](Self::cuts) then reports. Shallow
    /// nodes are asked first, so that the deepest are the ones to be cut.
    pub fn mark_within(
        &mut self,
        budget: Budget,
        node: N,
        depth: impl FnOnce() -> u32,
    ) -> Option<NodeId> {
        if let Some(known) = self.id(node) {
            return Some(known);
        }
        let depth = depth();
        if depth > budget.depth {
            self.cuts.is_too_deep = true;
            return None;
        }
        if self.nodes.len() >= budget.nodes {
            self.cuts.is_full = true;
            return None;
        }
        let (id, _) = self.mark_inline(node);
        self.pending.resize_with(self.pending.len().max(depth as usize + 1), VecDeque::new);
        self.pending[depth as usize].push_back(id);
        Some(id)
    }

    /// Marks `to`, and states that `from` depends on it.
    pub fn depend(&mut self, from: NodeId, to: N, label: L) -> NodeId {
        let to = self.mark(to);
        self.connect(from, None, to, label);
        to
    }

    /// States that one marked node depends on another, given a third if there is a `condition`.
    pub fn connect(&mut self, from: NodeId, condition: Option<NodeId>, to: NodeId, label: L) {
        self.dependents.take();
        self.nodes[from.index()].edges.push(Edge { to, condition, label });
    }

    /// The next node that has to state its dependencies.
    pub fn next_pending(&mut self) -> Option<(NodeId, N)> {
        self.current = self.pending.iter_mut().find_map(VecDeque::pop_front);
        self.current.map(|id| (id, self.node(id)))
    }

    /// Works off all pending nodes. `find` works out their dependencies side by side, and `state`
    /// is then given each result in the order of the nodes.
    pub fn complete_in_parallel<T: Send>(
        &mut self,
        find: impl Fn(N) -> T + Sync,
        mut state: impl FnMut(&mut Self, NodeId, T),
    ) where
        N: Send + Sync,
    {
        while let Some(level) = self.pending.iter_mut().find(|it| !it.is_empty()) {
            let ids = std::mem::take(level);
            let nodes: Vec<N> = ids.iter().map(|&id| self.node(id)).collect();
            let found: Vec<T> =
                nodes.into_par_iter().with_min_len(NODES_PER_TASK).map(&find).collect();
            for (id, found) in ids.into_iter().zip(found) {
                self.current = Some(id);
                state(self, id, found);
            }
        }
        self.current = None;
    }

    /// The id of a node, if it is marked.
    pub fn id(&self, node: N) -> Option<NodeId> {
        self.nodes.get_index_of(&node).map(|index| NodeId(index as u32))
    }

    /// The node that has an id of this graph.
    pub fn node(&self, id: NodeId) -> N {
        self.nodes.keys()[id.index()]
    }

    /// The marked nodes, in order.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = (NodeId, N)> {
        self.nodes.keys().enumerate().map(|(index, &node)| (NodeId(index as u32), node))
    }

    /// What a node depends on, in the order in which that was stated.
    pub fn edges(&self, from: NodeId) -> &[Edge<L>] {
        &self.nodes[from.index()].edges
    }

    /// What a budget has left out.
    pub fn cuts(&self) -> Cuts {
        self.cuts
    }

    /// Why a node is there: the node that marked it, the one that marked that, and so on to a root.
    pub fn causes(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let cause = |id: &NodeId| self.nodes[id.index()].cause;
        std::iter::successors(cause(&id), cause)
    }

    /// A shortest path from any of `starts` to each node that they reach by the edges that `admits`
    /// takes. It is given each edge with its source.
    pub fn paths_from(
        &self,
        starts: impl IntoIterator<Item = NodeId>,
        admits: impl Fn(NodeId, &Edge<L>) -> bool,
    ) -> Paths<L> {
        let admits = &admits;
        Paths::search(starts, |from| {
            let edges = self.edges(from).iter().filter(move |edge| admits(from, edge));
            edges.map(|edge| (edge.to, edge.label))
        })
    }

    /// A shortest path to any of `ends` from each node that reaches one by the edges that `admits`
    /// takes. It is given each edge with its source.
    pub fn paths_to(
        &self,
        ends: impl IntoIterator<Item = NodeId>,
        admits: impl Fn(NodeId, &Edge<L>) -> bool,
    ) -> Paths<L> {
        let dependents = self.dependents.get_or_init(|| {
            let mut dependents = vec![Vec::new(); self.nodes.len()];
            for (from, _) in self.nodes() {
                for (place, edge) in (0..).zip(self.edges(from)) {
                    dependents[edge.to.index()].push((from, place));
                }
            }
            dependents
        });
        Paths::search(ends, |to| {
            (dependents.get(to.index()).into_iter().flatten())
                .map(|&(from, place)| (from, &self.edges(from)[place as usize]))
                .filter(|(from, edge)| admits(*from, edge))
                .map(|(from, edge)| (from, edge.label))
        })
    }
}

/// The outcome of a breadth-first search from some nodes, its origins.
pub struct Paths<L> {
    /// For each node, its neighbour on the way to an origin, and the label of the edge between them.
    steps: IndexMap<NodeId, Option<(NodeId, L)>, FxBuildHasher>,
}

impl<L: Copy> Paths<L> {
    fn search<I: Iterator<Item = (NodeId, L)>>(
        origins: impl IntoIterator<Item = NodeId>,
        neighbours: impl Fn(NodeId) -> I,
    ) -> Self {
        let mut steps: IndexMap<_, _, _> = origins.into_iter().map(|id| (id, None)).collect();
        let mut next = 0;
        while let Some((&node, _)) = steps.get_index(next) {
            next += 1;
            for (neighbour, label) in neighbours(node) {
                steps.entry(neighbour).or_insert(Some((node, label)));
            }
        }
        Self { steps }
    }

    /// The nodes that were found, the nearest first.
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.steps.keys().copied()
    }

    /// Whether a node was found.
    pub fn contains(&self, node: NodeId) -> bool {
        self.steps.contains_key(&node)
    }

    /// The way from a node to an origin: each further node, with the label of the edge crossed.
    pub fn steps(&self, node: NodeId) -> impl Iterator<Item = (NodeId, L)> {
        let step = |node: NodeId| *self.steps.get(&node)?;
        std::iter::successors(step(node), move |&(node, _)| step(node))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each number up to 12 depends on its successor and its double.
    fn successors(n: u32) -> impl Iterator<Item = (u32, char)> {
        [(n + 1, '+'), (n * 2, '*')].into_iter().filter(|it| it.0 <= 12)
    }

    fn numbers() -> DependencyGraph<u32, char> {
        let mut graph = DependencyGraph::default();
        graph.mark(1);
        while let Some((id, n)) = graph.next_pending() {
            successors(n).for_each(|(to, label)| _ = graph.depend(id, to, label));
        }
        graph
    }

    #[test]
    fn causes_lead_back_to_the_root() {
        let graph = numbers();
        let causes = graph.causes(graph.id(12).unwrap()).map(|id| graph.node(id));
        assert_eq!(causes.collect::<Vec<_>>(), [6, 3, 2, 1]);
    }

    #[test]
    fn paths_are_shortest_in_both_directions_over_the_admitted_edges() {
        let graph = numbers();
        let id = |n| graph.id(n).unwrap();
        let labels = |paths: &Paths<char>, n| paths.steps(id(n)).map(|it| it.1).collect::<String>();
        assert_eq!(labels(&graph.paths_from([id(2)], |_, _| true), 10), "*+*");
        assert_eq!(labels(&graph.paths_to([id(12)], |_, _| true), 5), "+*");
        let by_ones = graph.paths_to([id(7)], |_, edge| edge.label == '+');
        assert_eq!(labels(&by_ones, 3), "++++");
        assert!(!by_ones.contains(id(8)));
    }

    #[test]
    fn threads_do_not_change_the_numbering() {
        let mut graph = DependencyGraph::default();
        graph.mark(1);
        graph.complete_in_parallel(successors, |graph, id, found| {
            found.for_each(|(to, label)| _ = graph.depend(id, to, label));
        });
        assert!(graph.nodes().eq(numbers().nodes()));
    }

    #[test]
    fn a_budget_takes_shallow_nodes_first_and_reports_each_cut() {
        let (mut graph, budget) =
            (DependencyGraph::<_, ()>::default(), Budget { nodes: 2, depth: 3 });
        assert!(graph.mark_within(budget, "too deep", || 4).is_none());
        assert_eq!(graph.cuts(), Cuts { is_full: false, is_too_deep: true });
        graph.mark_within(budget, "deep", || 3);
        graph.mark_within(budget, "shallow", || 1);
        assert!(graph.mark_within(budget, "late", || 0).is_none() && graph.cuts().is_full);
        assert_eq!(graph.next_pending().unwrap().1, "shallow");
    }
}
