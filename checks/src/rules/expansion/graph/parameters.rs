//! Generic parameters as nodes, and passing one in an argument as an edge.

use cilplan_analyzer::Workspace;
use cilplan_analyzer::calls::{CallGraph, DependencyGraph, NodeId};
use cilplan_model::{Type, TypeId, Types};
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::dependencies;
use super::link::{Context, Link};
use super::scope::Scope;

/// A parameter of one context appears in an argument of another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Flow {
    pub(crate) link: Link,
    /// The parameter, such as `!0`.
    pub(crate) parameter: TypeId,
    /// The argument, such as `List<!0>`.
    pub(crate) argument: TypeId,
}

impl Flow {
    /// Whether the parameter is nested in the argument.
    pub(crate) fn grows(&self) -> bool {
        self.argument != self.parameter
    }
}

pub(super) type Graph = DiGraph<(), Flow>;

/// The parameters of a scope's roots and of all that they need. Its order depends only on theirs.
pub(super) fn graph(workspace: &Workspace, calls: &CallGraph<'_>, scope: &Scope) -> Graph {
    let mut contexts = DependencyGraph::<Context, Link>::default();
    scope.roots.iter().for_each(|&root| _ = contexts.mark(root));
    let links_of = |context| dependencies::of(workspace, calls, context);
    contexts.complete_in_parallel(links_of, |contexts, from, links| {
        for mut link in links.iter().copied().filter(|link| scope.contains(link.to)) {
            // Links outlive a group, and what narrows a call depends on the group's classes.
            if let Context::Slot { method, receiver, .. } = &mut link.to {
                *receiver = calls.receiver(*receiver, *method);
            }
            contexts.depend(from, link.to, link);
        }
    });
    let mut builder = Builder::default();
    for (from, _) in contexts.nodes() {
        for edge in contexts.edges(from) {
            builder.add(workspace.types(), (from, edge.to), &edge.label);
        }
    }
    builder.graph
}

#[derive(Default)]
struct Builder {
    graph: Graph,
    /// By a context, and a parameter of it.
    nodes: FxHashMap<(NodeId, TypeId), NodeIndex>,
}

impl Builder {
    fn add(&mut self, types: &Types, (from, to): (NodeId, NodeId), link: &Link) {
        let of_class = match link.to {
            Context::Slot { .. } => &[],
            _ => types.items(types.arguments_of(link.owner)),
        };
        let of_class = (0..).map(Type::ClassParameter).zip(of_class);
        let of_method = (0..).map(Type::MethodParameter).zip(types.items(link.arguments));
        for (receiver, &argument) in of_class.chain(of_method) {
            let mut parameters = SmallVec::new();
            parameters_in(types, argument, &mut parameters);
            for parameter in parameters {
                let source = self.node(from, parameter);
                let target = self.node(to, types.intern(receiver));
                self.graph.add_edge(source, target, Flow { link: *link, parameter, argument });
            }
        }
    }

    fn node(&mut self, context: NodeId, parameter: TypeId) -> NodeIndex {
        *self.nodes.entry((context, parameter)).or_insert_with(|| self.graph.add_node(()))
    }
}

fn parameters_in(types: &Types, ty: TypeId, found: &mut SmallVec<[TypeId; 4]>) {
    match types.get(ty) {
        Type::ClassParameter(_) | Type::MethodParameter(_) if !found.contains(&ty) => {
            found.push(ty)
        }
        _ if types.shape(ty).is_open() => {
            types.parts(ty).for_each(|part| parameters_in(types, part, found));
        }
        _ => {}
    }
}
