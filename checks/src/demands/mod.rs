//! The permissions that a method needs through all its callees.
//!
//! The result is a lower bound: a [`Gap`] counts each call that is not followed.
//! Conditions are not evaluated, so a need may lie on a path that never runs.

mod frame;
mod gaps;
mod graph;
mod propagation;

use std::collections::BTreeMap;

use cilplan_analyzer::{Group, Workspace};
use cilplan_model::Def;
use cilplan_model::permission::PermissionSet;
use rayon::prelude::*;

use self::gaps::Components;
pub use self::gaps::Gap;
use self::graph::Graph;
use self::propagation::Propagation;

/// The hops that the abridged paths of one method share.
const HOPS_PER_METHOD: usize = 2048;

/// The hops that each of them keeps, however many they are.
const HOPS_PER_PATH: usize = 8;

/// What some methods of one group need. Threads may share it.
pub struct Demands<'w> {
    workspace: &'w Workspace,
    graph: Graph,
    propagation: Propagation,
    components: Components,
}

/// One permission that a method needs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Need {
    /// The permission. In a choice there are several sets, of which any one suffices.
    pub alternatives: Vec<PermissionSet>,
    /// A shortest chain of calls, from the method to the one that makes the demand.
    pub path: Vec<Hop>,
    /// How many methods are left out before the last of the path, by [`Demands::abridged_needs`].
    pub omitted: usize,
}

/// One method in a chain of calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hop {
    /// The method.
    pub method: Def,
    /// The IL offset of its call of the next, or of its imperative demand.
    pub offset: Option<u32>,
}

impl<'w> Demands<'w> {
    /// Follows the calls of some methods of a group. Only those methods can be asked about.
    pub fn new(workspace: &'w Workspace, group: &Group, methods: &[Def]) -> Self {
        let graph = Graph::explore(workspace, group, methods);
        let (propagation, components) =
            rayon::join(|| Propagation::of(&graph), || Components::of(&graph));
        Self { workspace, graph, propagation, components }
    }

    /// What is demanded of all who call a method, less what is asserted on the way. The nearest
    /// demands come first.
    pub fn needs(&self, method: Def) -> Vec<Need> {
        let node = self.graph.place(method);
        node.map_or_else(Vec::new, |node| self.propagation.needs(&self.graph, node, usize::MAX))
    }

    /// The same, with the paths cut short where a method has very many long ones. Whole paths for
    /// all methods of a program can grow with the cube of its size.
    pub fn abridged_needs(&self, method: Def) -> Vec<Need> {
        self.graph.place(method).map_or_else(Vec::new, |node| {
            let share = HOPS_PER_METHOD / self.propagation.count(node).max(1);
            self.propagation.needs(&self.graph, node, share.max(HOPS_PER_PATH))
        })
    }

    /// The link demands on a method and on those that it calls. They concern one caller each, so
    /// they do not spread, and no Assert removes them.
    pub fn link_needs(&self, method: Def) -> Vec<Need> {
        frame::link_needs(self.workspace, method)
    }

    /// For each method, how many calls were not followed among all that it reaches. Asking for
    /// many at once is much faster.
    pub fn gaps(&self, methods: &[Def]) -> Vec<BTreeMap<Gap, u32>> {
        let nodes: Vec<_> = methods.iter().map(|&method| self.graph.place(method)).collect();
        nodes.par_chunks(Components::BATCH).flat_map_iter(|it| self.components.gaps(it)).collect()
    }
}
