//! What each input of a group reaches, and how.

use cilplan_analyzer::calls::{DependencyGraph, NodeId, Paths};
use cilplan_analyzer::{Group, Workspace};
use cilplan_model::{Def, ModuleId, Table};
use rayon::prelude::*;

use super::roots::is_public;
use super::site::Site;
use super::summary::{Cause, Summary};
use super::{Capability, Roots, Trigger};

/// The methods and objects that some inputs reach in themselves and in other packages.
pub(crate) struct Graph<'a> {
    workspace: &'a Workspace,
    roots: Roots<'a>,
    graph: DependencyGraph<Def, Cause>,
    /// The sites in each node.
    sites: Vec<&'a [Site]>,
    /// Each input, with those of its methods that count.
    inputs: Vec<(ModuleId, Vec<NodeId>)>,
}

impl<'a> Graph<'a> {
    pub(crate) fn new(workspace: &'a Workspace, group: &Group, roots: Roots<'a>) -> Self {
        let mut modules = group.modules.clone();
        if matches!(roots, Roots::ReachedIn(calls) if calls.reached().next().is_some()) {
            // A program also reaches inputs that lie in other folders.
            modules = workspace.closure(modules);
            modules.retain(|&module| workspace.is_input(module));
        }
        modules.par_iter().with_max_len(1).for_each(|&it| _ = Summary::of(workspace, it));

        let mut graph = DependencyGraph::default();
        let mark = |module| {
            let methods = roots.methods(workspace, module).into_iter().map(|it| graph.mark(it));
            let methods = methods.collect();
            // A host makes analyzers and tasks, even if nothing here does.
            let hosted =
                [Trigger::Analyzer, Trigger::BuildTask].map(|it| it.roots(workspace, module));
            if !matches!(roots, Roots::Named(_)) {
                hosted
                    .iter()
                    .flatten()
                    .filter(|&&it| roots.admits(it))
                    .for_each(|&it| _ = graph.mark(it));
            }
            (module, methods)
        };
        let inputs = modules.into_iter().map(mark).collect();
        let mut sites = Vec::new();
        while let Some((id, def)) = graph.next_pending() {
            let (links, own) = Summary::of(workspace, def.module).get(def.token);
            sites.push(own);
            for link in links.iter().filter(|it| roots.admits(it.to)) {
                graph.depend(id, link.to, link.cause);
            }
        }
        Self { workspace, roots, graph, sites, inputs }
    }

    /// What each input reaches.
    pub(crate) fn reaches(&self) -> impl IndexedParallelIterator<Item = Reach<'_>> {
        self.inputs.par_iter().with_max_len(1).map(|(module, methods)| self.reach(*module, methods))
    }

    fn reach(&self, module: ModuleId, methods: &[NodeId]) -> Reach<'_> {
        let (workspace, graph) = (self.workspace, &self.graph);
        let initializer = workspace.module_initializer(module).and_then(|it| graph.id(it));
        let entry_point = workspace.module(module).image().entry_point();
        // A path best starts where the user comes in: at a program's entry, or a library's API.
        let is_entrance = |&id: &NodeId| match (self.roots, entry_point) {
            (Roots::Named(_), _) => true,
            (_, Some(entry_point)) => graph.node(id).token == entry_point,
            _ => is_public(workspace, graph.node(id)),
        };
        let on_load = graph.paths_from(initializer, |_, _| true);
        let entered = graph.paths_from(methods.iter().copied().filter(is_entrance), |_, _| true);
        let rest = methods.iter().copied().filter(|&it| !entered.contains(it));
        let rest = graph.paths_from(rest, |_, edge| !entered.contains(edge.to));
        Reach { graph: self, module, searches: [on_load, entered, rest] }
    }
}

/// What one input reaches.
pub(crate) struct Reach<'g> {
    graph: &'g Graph<'g>,
    pub(crate) module: ModuleId,
    /// From its initializer, from its entrances, and from its other methods.
    searches: [Paths<Cause>; 3],
}

/// A site that an input reaches.
#[derive(Clone, Copy)]
pub(crate) struct Reached<'g> {
    pub(crate) site: &'g Site,
    /// Whether it lies in the input itself.
    pub(crate) is_direct: bool,
    node: NodeId,
    search: usize,
}

impl Reached<'_> {
    /// Whether the input's module initializer reaches it.
    pub(crate) fn is_on_load(&self) -> bool {
        self.search == 0
    }
}

/// One method on the way to a site.
pub(crate) struct Hop {
    pub(crate) method: Def,
    pub(crate) cause: Cause,
    /// The method that it leads to.
    pub(crate) next: Def,
    /// Whether it does so by making an object that has that method.
    pub(crate) makes_object: bool,
}

impl<'g> Reach<'g> {
    /// The sites of each capability that the input has. Those that run on load come first, then its
    /// own, and among equals the nearest.
    pub(crate) fn by_capability(&self) -> Vec<(Capability, Vec<Reached<'g>>)> {
        let mut all: Vec<_> = Capability::ALL.iter().map(|&it| (it, Vec::new())).collect();
        for (search, paths) in self.searches.iter().enumerate() {
            for node in paths.nodes() {
                for site in self.graph.sites[node.index()] {
                    let is_direct = site.method.module == self.module;
                    all[site.capability as usize].1.push(Reached { site, is_direct, node, search });
                }
            }
        }
        all.retain(|(_, sites)| sites.iter().any(|it| it.site.is_use()));
        for (_, sites) in &mut all {
            sites.sort_by_key(|it| (!it.site.is_use(), !it.is_on_load(), !it.is_direct));
        }
        all
    }

    /// The capabilities that a trigger reaches.
    pub(crate) fn triggered_by(&self, trigger: Trigger) -> Vec<Capability> {
        let Graph { workspace, graph, sites, .. } = self.graph;
        let roots = trigger.roots(workspace, self.module).into_iter().filter_map(|it| graph.id(it));
        let paths = graph.paths_from(roots, |_, _| true);
        let uses = paths.nodes().flat_map(|it| sites[it.index()]).filter(|it| it.is_use());
        uses.map(|it| it.capability).collect()
    }

    /// A shortest way to the method that holds a site.
    pub(crate) fn path_to(&self, reached: Reached<'_>) -> Vec<Hop> {
        let (mut hops, mut next, mut makes_object) = (Vec::new(), reached.site.method, false);
        for (node, cause) in self.searches[reached.search].steps(reached.node) {
            let method = self.graph.graph.node(node);
            if method.token.is(Table::MethodDef) {
                hops.push(Hop { method, cause, next, makes_object });
                next = method;
            }
            makes_object = method.token.is(Table::TypeDef);
        }
        hops.reverse();
        hops
    }
}
