//! The expansion graph of a group.
//!
//! Its nodes are generic parameters. Passing one in a type argument is an edge, which grows if the
//! parameter is nested there. A strongly connected component with a growing edge can instantiate
//! without end, and is reported by its shortest such cycle.

mod binding;
mod dependencies;
mod link;
mod parameters;
mod scope;
mod search;

use cilplan_analyzer::Workspace;
use cilplan_analyzer::calls::{CallGraph, Roots};
use cilplan_model::{Def, ModuleId};
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashSet;

pub(super) use self::link::{Context, Layer, Link, Reason};
pub(super) use self::parameters::Flow;
use self::scope::Scope;
use self::search::{Components, Edge};
use crate::draft::Site;

/// Flows that lead from a parameter back to itself. The first one grows.
pub(super) struct Cycle {
    pub(super) layer: Layer,
    pub(super) flows: Vec<Flow>,
    /// The members that grow the same parameters on other ways round.
    pub(super) others: Vec<Def>,
    /// Where the inputs take part in it, or else where they lead to it.
    pub(super) site: Site,
    pub(super) is_in_references: bool,
}

/// One cycle for each runaway expansion that the inputs take part in, or that their program reaches.
pub(super) fn cycles(
    workspace: &Workspace,
    calls: &CallGraph<'_>,
    inputs: &[ModuleId],
) -> Vec<Cycle> {
    let is_library = calls.roots() == Roots::Everything;
    let scope = match is_library {
        true => Scope::of_library(workspace, inputs),
        false => Scope::of_program(workspace, calls),
    };
    let graph = parameters::graph(workspace, calls, &scope);
    let mut found =
        Found { calls, inputs: scope.inputs, sites: FxHashSet::default(), cycles: Vec::new() };

    // In a program, a type is linked straight to the methods that it inherits and does not override.
    let searches: &[(Layer, &[Layer])] = match is_library {
        true => &[
            (Layer::Base, &[Layer::Base]),
            (Layer::Code, &[Layer::Base, Layer::Code]),
            (Layer::Signature, &[Layer::Base, Layer::Signature]),
        ],
        false => &[(Layer::Base, &[Layer::Base]), (Layer::Code, &[Layer::Code])],
    };
    // A parameter that one search has found to run away is not reported by the next.
    let mut runaway = FxHashSet::default();
    for &(layer, followed) in searches {
        let components = Components::new(&graph, followed);
        for edges in components.growing() {
            if !edges.iter().any(|edge| runaway.contains(&edge.source())) {
                found.add(layer, &components, &edges);
            }
            runaway.extend(edges.iter().map(EdgeRef::source));
        }
    }
    found.cycles
}

struct Found<'a> {
    calls: &'a CallGraph<'a>,
    inputs: FxHashSet<ModuleId>,
    /// Where the cycles so far grow. Each parameter that goes round one cycle has a
    /// component of its own, and one finding serves them all.
    sites: FxHashSet<Site>,
    cycles: Vec<Cycle>,
}

impl Found<'_> {
    /// Adds the shortest growing cycle of the component that has these edges.
    fn add<'g>(&mut self, layer: Layer, components: &Components<'g>, edges: &[Edge<'g>]) {
        let is_own = |flow: &Flow| self.own_site(&flow.link).is_some();
        let is_in_references = !edges.iter().any(|edge| is_own(edge.weight()));
        if is_in_references && self.calls.roots() == Roots::Everything {
            return;
        }
        let growing = || edges.iter().copied().filter(|edge| edge.weight().grows());
        let wanted = |flow: &Flow| is_in_references || is_own(flow);
        let Some(flows) = components.shortest_cycle(growing(), wanted) else { return };

        let first = flows[0].link;
        let mut own_sites = flows.iter().filter_map(|flow| self.own_site(&flow.link));
        let mut callers = self.calls.path_to(first.site.def).map(Site::of);
        let site = (own_sites.next())
            .or_else(|| callers.find(|site| self.inputs.contains(&site.def.module)))
            .unwrap_or(first.site);

        let mut named: FxHashSet<Def> = flows.iter().map(|flow| flow.link.site.def).collect();
        let members = growing().map(|edge| edge.weight().link.site.def);
        let others = members.filter(|&it| named.insert(it)).collect();
        if self.sites.insert(first.site) {
            self.cycles.push(Cycle { layer, flows, others, site, is_in_references });
        }
    }

    /// The place in an input that makes a link.
    fn own_site(&self, link: &Link) -> Option<Site> {
        let site = match link.reason {
            Reason::Dispatches(class) if class.module != link.to.def().module => Site::of(class),
            Reason::Dispatches(_) => Site::of(link.to.def()),
            _ => link.site,
        };
        self.inputs.contains(&site.def.module).then_some(site)
    }
}
