//! The fill graph: templates, and the contexts that filling them creates.

use cilplan_format::templates::Laziness;
use cilplan_model::Def;
use indexmap::IndexMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::dependencies::{Dependency, Instance};
use super::layout::{Layout, Layouts};

/// Some templates, and all that they lead to.
///
/// Nodes are numbered as they are found, so no decision may follow from their order.
pub(super) struct FillGraph<'w> {
    pub(super) nodes: Vec<Node<'w>>,
}

/// A template.
pub(super) struct Node<'w> {
    pub(super) layout: &'w Layout,
    pub(super) base: Option<usize>,
    /// For each of its dependencies, why that is lazy.
    pub(super) flags: SmallVec<[Option<Laziness>; 16]>,
    /// The node of each of its instances.
    targets: SmallVec<[Option<u32>; 2]>,
}

/// The strongly connected components of a graph.
pub(super) struct Components {
    /// The nodes of each. A component comes after all those that it leads to.
    pub(super) members: Vec<Vec<NodeIndex>>,
    of_node: Vec<u32>,
}

impl Components {
    pub(super) fn are_together(&self, a: usize, b: usize) -> bool {
        self.of_node[a] == self.of_node[b]
    }
}

impl<'w> FillGraph<'w> {
    pub(super) fn new(layouts: Layouts<'w>, roots: Vec<&'w Layout>, eager_depth: u32) -> Self {
        let mut found = IndexMap::<Def, &Layout, FxBuildHasher>::default();
        let mut frontier = roots;
        while !frontier.is_empty() {
            let known = found.len();
            found.extend(frontier.into_iter().map(|layout| (layout.owner, layout)));
            frontier = ((known..found.len()).into_par_iter().with_min_len(16))
                .flat_map_iter(|position| {
                    let layout = found[position];
                    let instances = layout.dependencies.instances().iter().map(|it| it.owner);
                    instances.chain(layout.base.map(|base| base.class))
                })
                .filter(|owner| !found.contains_key(owner))
                .filter_map(|owner| layouts.of(owner))
                .collect();
        }

        let flag = |dependency: &Dependency| {
            dependency.lazy.or((dependency.depth > eager_depth).then_some(Laziness::Depth))
        };
        let node = |layout: &'w Layout| {
            let arguments = layout.dependencies.base_arguments().iter().map(|_| None);
            let slots = layout.dependencies.all().iter().skip(arguments.len()).map(flag);
            let target = |it: &Instance| found.get_index_of(&it.owner).map(|node| node as u32);
            Node {
                layout,
                base: layout.base.and_then(|base| found.get_index_of(&base.class)),
                flags: arguments.chain(slots).collect(),
                targets: layout.dependencies.instances().iter().map(target).collect(),
            }
        };
        let positions = (0..found.len()).into_par_iter().with_min_len(256);
        Self { nodes: positions.map(|position| node(found[position])).collect() }
    }

    /// The components under the edges that `successors` gives.
    pub(super) fn components<'g, I: Iterator<Item = usize>>(
        &'g self,
        successors: impl Fn(&'g Node<'w>) -> I,
    ) -> Components {
        let mut graph = DiGraph::<(), ()>::with_capacity(self.nodes.len(), 2 * self.nodes.len());
        self.nodes.iter().for_each(|_| _ = graph.add_node(()));
        let mut last_source = vec![usize::MAX; self.nodes.len()];
        for (source, node) in self.nodes.iter().enumerate() {
            for target in successors(node).filter(|&target| target != source) {
                if std::mem::replace(&mut last_source[target], source) != source {
                    graph.add_edge(NodeIndex::new(source), NodeIndex::new(target), ());
                }
            }
        }
        let members = kosaraju_scc(&graph);
        let mut of_node = vec![0; self.nodes.len()];
        for (component, members) in (0..).zip(&members) {
            members.iter().for_each(|member| of_node[member.index()] = component);
        }
        Components { members, of_node }
    }

    /// The classes that inherit slots, each before its parent.
    pub(super) fn heirs(&self) -> Vec<usize> {
        let mut heirs: Vec<usize> =
            (0..self.nodes.len()).filter(|&node| self.nodes[node].parent().is_some()).collect();
        heirs.sort_by_key(|&node| std::cmp::Reverse(self.nodes[node].layout.depth));
        heirs
    }
}

impl<'w> Node<'w> {
    /// The class that it inherits slots from.
    pub(super) fn parent(&self) -> Option<usize> {
        self.base.filter(|_| self.layout.is_class())
    }

    /// The contexts that one of its dependencies creates, each with its template.
    pub(super) fn edges(
        &self,
        dependency: &Dependency,
    ) -> impl Iterator<Item = (usize, &'w Instance)> {
        let instances = &self.layout.dependencies.instances()[dependency.instances.clone()];
        (self.targets[dependency.instances.clone()].iter().zip(instances))
            .filter_map(|(&target, instance)| Some((target? as usize, instance)))
    }

    /// The contexts that creating one of its own creates directly.
    pub(super) fn eager_edges(&self) -> impl Iterator<Item = (usize, &'w Instance)> {
        (self.layout.dependencies.all().iter().zip(&self.flags))
            .filter(|(_, flag)| flag.is_none())
            .flat_map(|(dependency, _)| self.edges(dependency))
    }

    /// The templates whose slots are filled when its own are.
    pub(super) fn eager_successors(&self) -> impl Iterator<Item = usize> {
        self.eager_edges().map(|(target, _)| target).chain(self.base)
    }

    /// The templates that its dependencies lead to, eagerly or not.
    pub(super) fn targets(&self) -> impl Iterator<Item = usize> {
        self.targets.iter().flatten().map(|&target| target as usize)
    }

    /// Makes a dependency lazy, unless it is for a weightier reason already.
    pub(super) fn defer(&mut self, dependency: usize, reason: Laziness) {
        self.flags[dependency] = self.flags[dependency].max(Some(reason));
    }
}
