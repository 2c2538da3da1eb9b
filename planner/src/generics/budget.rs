//! Keeping the contexts that one creation leads to within [`EAGER_CONTEXTS`].
//!
//! Templates are settled from the leaves up, each with a bound on the contexts that its eager slots
//! lead to. Adding up such bounds is cheap, but counts twice what two slots have in common. So where
//! the sum is too large the contexts are listed, and only if they too are many is a slot made lazy.

use cilplan_format::templates::{EAGER_CONTEXTS, Laziness};
use cilplan_model::{Arguments, Def, Types};
use dashmap::DashMap;
use petgraph::graph::NodeIndex;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::graph::{Components, FillGraph, Node};

/// What a template's slots may lead to, besides its own context and that of a method's class.
const ALLOWANCE: usize = EAGER_CONTEXTS - 2;

/// The most contexts and ancestors that are visited for one count, however deep a hierarchy is.
const VISITS: usize = 4 * EAGER_CONTEXTS;

/// A template with arguments, which are in terms of the parameters of the template being counted.
type Instantiation = (usize, Arguments);

#[derive(Clone, Copy)]
struct Settled {
    /// No more contexts than this are created by its eager slots, the inherited ones included.
    bound: usize,
    /// Whether it or an ancestor met the budget. Listing again for each subclass and method would be in vain.
    is_crowded: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Counting {
    /// A template that is settled counts as its bound.
    ByBounds,
    /// Every context is listed.
    Exactly,
}

/// The exact counts of earlier waves, or `None` where one was past the budget. They are few, costly,
/// and follow from a template alone.
#[derive(Default)]
pub(super) struct Listings(DashMap<Def, Option<usize>, FxBuildHasher>);

pub(super) fn enforce(graph: &mut FillGraph<'_>, types: &Types, listings: &Listings) {
    let components = graph.components(Node::eager_successors);
    let mut budget = Budget { types, listings, settled: vec![None; graph.nodes.len()] };
    for layer in layers(graph, &components) {
        let fitted: Vec<Option<SmallVec<[Settled; 1]>>> = (layer.par_iter().with_min_len(8))
            .map_init(Search::default, |search, members| {
                members.iter().map(|member| budget.fit(graph, member.index(), search)).collect()
            })
            .collect();
        for (members, fitted) in layer.into_iter().zip(fitted) {
            let members = members.iter().map(|member| member.index());
            if let Some(fitted) = fitted {
                members.zip(fitted).for_each(|(member, it)| budget.settled[member] = Some(it));
                continue;
            }
            let mut bases_first: Vec<usize> = members.collect();
            bases_first.sort_by_key(|&member| {
                let layout = graph.nodes[member].layout;
                (!layout.is_class(), layout.depth)
            });
            bases_first.into_iter().for_each(|member| budget.ration(graph, &components, member));
        }
    }
}

/// The components in layers, of which each leads only to earlier ones.
fn layers<'c>(graph: &FillGraph<'_>, components: &'c Components) -> Vec<Vec<&'c [NodeIndex]>> {
    let mut layers: Vec<Vec<&[NodeIndex]>> = Vec::new();
    // One more than the layer of each node, and 0 until it has one.
    let mut heights = vec![0; graph.nodes.len()];
    for members in &components.members {
        let successors = members.iter().flat_map(|it| graph.nodes[it.index()].eager_successors());
        let layer = successors.map(|successor| heights[successor]).max().unwrap_or(0);
        members.iter().for_each(|member| heights[member.index()] = layer + 1);
        layers.resize_with(layers.len().max(layer + 1), Vec::new);
        layers[layer].push(members);
    }
    layers
}

struct Budget<'a> {
    types: &'a Types,
    listings: &'a Listings,
    settled: Vec<Option<Settled>>,
}

/// The buffers of one count.
#[derive(Default)]
struct Search {
    /// Whether each was met as a context, and not only as the ancestor of one.
    visited: FxHashMap<Instantiation, bool>,
    waiting: Vec<Instantiation>,
}

impl Budget<'_> {
    /// How a template stands if all its eager slots stay so, unless that is past the budget.
    fn fit(&self, graph: &FillGraph<'_>, root: usize, search: &mut Search) -> Option<Settled> {
        let node = &graph.nodes[root];
        let base = node.base.and_then(|base| self.settled[base]);
        let is_crowded = base.is_some_and(|base| base.is_crowded);
        let mut bound = self.count(graph, root, Counting::ByBounds, search);
        if bound.is_none() && !is_crowded {
            let known = self.listings.0.get(&node.layout.owner).map(|count| *count);
            bound = known.unwrap_or_else(|| self.count(graph, root, Counting::Exactly, search));
            self.listings.0.insert(node.layout.owner, bound);
        }
        Some(Settled { bound: bound?, is_crowded })
    }

    fn count(
        &self,
        graph: &FillGraph<'_>,
        root: usize,
        counting: Counting,
        search: &mut Search,
    ) -> Option<usize> {
        let (types, Search { visited, waiting }) = (self.types, search);
        let own = (root, graph.nodes[root].layout.parameters);
        visited.clear();
        visited.insert(own, false);
        waiting.clear();
        waiting.push(own);

        let mut total = 0;
        while let Some((source, given)) = waiting.pop() {
            let node = &graph.nodes[source];
            let substitute = |list| match given == node.layout.parameters {
                true => list,
                false => types.substitute_list(list, given),
            };
            let base = node.base.zip(node.layout.base);
            let base = base.map(|(node, base)| (node, Arguments::of_class(base.arguments), false));
            let edges = node.eager_edges().map(|(node, edge)| (node, edge.arguments, true));
            for (target, Arguments { class, method }, is_context) in edges.chain(base) {
                let arguments = Arguments { class: substitute(class), method: substitute(method) };
                // Types past the limits are all unknown, and may differ all the same.
                let is_unknown = |list| types.list_shape(list).has_unknown();
                let mut is_new = is_unknown(arguments.class) || is_unknown(arguments.method);
                let is_counted = visited.entry((target, arguments)).or_insert_with(|| {
                    is_new = true;
                    false
                });
                total += usize::from(is_context && (is_new || !*is_counted));
                *is_counted |= is_context;
                match self.settled[target] {
                    _ if !is_new => {}
                    Some(it) if counting == Counting::ByBounds || it.bound == 0 => {
                        total += it.bound
                    }
                    _ => waiting.push((target, arguments)),
                }
                if total > ALLOWANCE || visited.len() > VISITS {
                    return None;
                }
            }
        }
        Some(total)
    }

    /// Settles a template of a component that is past the budget. Its dependencies stay eager in order
    /// while their bounds fit, but for those that lead to another context in the component.
    fn ration(&mut self, graph: &mut FillGraph<'_>, components: &Components, source: usize) {
        let node = &mut graph.nodes[source];
        let bound_of = |node: usize| self.settled[node].map_or(ALLOWANCE, |it| it.bound);
        let mut total = node.base.map_or(0, bound_of);
        let mut admitted = FxHashSet::<Instantiation>::default();
        for (position, dependency) in node.layout.dependencies.all().iter().enumerate() {
            if node.flags[position].is_some() {
                continue;
            }
            let created = || node.edges(dependency).map(|(target, edge)| (target, edge.arguments));
            let cost = |(target, arguments): Instantiation| match target {
                _ if (target, arguments) == (source, node.layout.parameters) => 1,
                _ if components.are_together(target, source) => ALLOWANCE + 1,
                _ => 1 + bound_of(target),
            };
            let cost: usize = created().filter(|it| !admitted.contains(it)).map(cost).sum();
            if total + cost <= ALLOWANCE {
                total += cost;
                admitted.extend(created());
            } else {
                node.defer(position, Laziness::Budget);
            }
        }
        self.settled[source] = Some(Settled { bound: total, is_crowded: true });
    }
}
