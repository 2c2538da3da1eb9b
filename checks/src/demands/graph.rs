//! The calls that some methods make, directly or not.

use cilplan_analyzer::calls::{
    CallGraph, Callee, Cause, Dependency, DependencyGraph, Implementation, NodeId, Reason, Roots,
    Unfollowed, Use,
};
use cilplan_analyzer::{Group, Opaque, Workspace};
use cilplan_model::{Def, Method, ModuleId, Type};
use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Gap;
use super::frame::Frame;

/// A virtual call with more implementations than this is followed only from an input into the
/// inputs. Otherwise every `ToString` would need all that any class's does.
const MOST_IMPLEMENTATIONS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Method(Def),
    /// All implementations of a virtual method in the inputs, so that its callers share the edges.
    /// It is known by the address of their list.
    Overrides(usize),
}

/// What a node adds by itself.
#[derive(Default)]
pub(super) struct Facts {
    pub(super) frame: Frame,
    pub(super) gaps: Vec<Gap>,
}

pub(super) struct Graph {
    pub(super) calls: DependencyGraph<Node, Cause>,
    /// For each node.
    pub(super) facts: Vec<Facts>,
}

impl Graph {
    pub(super) fn explore(workspace: &Workspace, group: &Group, roots: &[Def]) -> Self {
        let targets = CallGraph::new(workspace, &group.modules, Roots::Everything);
        let explorer = Explorer {
            workspace,
            targets: &targets,
            inputs: group.modules.iter().copied().collect(),
            overrides: DashMap::default(),
        };
        let (mut calls, mut facts) = (DependencyGraph::default(), Vec::new());
        roots.iter().for_each(|&root| _ = calls.mark(Node::Method(root)));
        calls.complete_in_parallel(
            |node| explorer.visit(node),
            |calls, id, (own, callees)| {
                facts.push(own);
                callees.into_iter().for_each(|(callee, cause)| _ = calls.depend(id, callee, cause));
            },
        );
        Self { calls, facts }
    }

    pub(super) fn place(&self, method: Def) -> Option<NodeId> {
        self.calls.id(Node::Method(method))
    }

    pub(super) fn method(&self, node: NodeId) -> Option<Def> {
        match self.calls.node(node) {
            Node::Method(method) => Some(method),
            Node::Overrides(_) => None,
        }
    }
}

/// The part of a long list of implementations that lies in the inputs.
struct Overrides {
    own: Vec<Def>,
    is_whole: bool,
}

type Callees = Vec<(Node, Cause)>;

struct Explorer<'w> {
    workspace: &'w Workspace,
    targets: &'w CallGraph<'w>,
    inputs: FxHashSet<ModuleId>,
    /// By the address of a list, which all calls with the same targets share.
    overrides: DashMap<usize, Overrides, FxBuildHasher>,
}

impl Explorer<'_> {
    fn visit(&self, node: Node) -> (Facts, Callees) {
        match node {
            Node::Method(method) => self.visit_method(method),
            Node::Overrides(list) => {
                let own = self.overrides.get(&list).map(|it| it.own.clone()).unwrap_or_default();
                let callees = own.into_iter().map(|it| (Node::Method(it), Reason::Dispatch.into()));
                (Facts::default(), callees.collect())
            }
        }
    }

    fn visit_method(&self, method: Def) -> (Facts, Callees) {
        let workspace = self.workspace;
        let (frame, mut gaps, mut callees) = (Frame::of(workspace, method), Vec::new(), Vec::new());
        if let Err(why) = workspace.evidence(method)
            && workspace.unsafe_accessor(method).is_none()
        {
            let is_whole = matches!(why, Opaque::Native | Opaque::Abstract)
                || workspace.is_delegate(workspace.owner(method));
            gaps.extend((!is_whole).then_some(Gap::Bodiless));
            return (Facts { frame, gaps }, callees);
        }
        // The frame says what these do. How a runtime implements them is beside the point.
        let modelled = workspace.security_calls(method.module).by(method.token);
        workspace.dependencies(method, |dependency| {
            let is_modelled =
                |offset| modelled.binary_search_by_key(&offset, |it| it.offset).is_ok();
            if let Some(callee) = callee_of(workspace, dependency)
                && !dependency.offset.is_some_and(is_modelled)
                && !callee.method().is_some_and(|it| builds_permission(workspace, it.def))
            {
                let mut call = |node| callees.push((node, dependency.cause()));
                gaps.extend(self.follow(method, callee, &mut call));
            }
        });
        (Facts { frame, gaps }, callees)
    }

    /// Shows `call` all that is known to run, and says why anything else may.
    fn follow(&self, caller: Def, callee: Callee, call: &mut impl FnMut(Node)) -> Option<Gap> {
        let started = callee.method().and_then(|it| async_body(self.workspace, it));
        started.into_iter().for_each(|it| call(Node::Method(it)));
        let targets = self.targets.targets(callee);
        if targets.implementations.len() > MOST_IMPLEMENTATIONS {
            let is_followed = self.inputs.contains(&caller.module) && {
                let (node, is_whole) = self.overrides(targets.implementations);
                call(node);
                is_whole && targets.unfollowed.is_none()
            };
            return (!is_followed).then_some(Gap::Virtual);
        }
        targets.methods().filter(|it| it.is_resolved()).for_each(|it| call(Node::Method(it)));
        targets.unfollowed.map(|why| match why {
            Unfollowed::Unresolved => Gap::Unresolved,
            Unfollowed::Delegate | Unfollowed::Pointer => Gap::Indirect,
            _ => Gap::Virtual,
        })
    }

    /// The node for a long list, and whether all of it lies in the inputs.
    fn overrides(&self, all: &[Implementation]) -> (Node, bool) {
        let list = all.as_ptr().addr();
        let overrides = self.overrides.entry(list).or_insert_with(|| {
            let methods = all.iter().map(|it| it.method);
            let own: Vec<_> = methods.filter(|it| self.inputs.contains(&it.module)).collect();
            Overrides { is_whole: own.len() == all.len(), own }
        });
        (Node::Overrides(list), overrides.is_whole)
    }
}

/// What a dependency runs with the method still on the stack, or gives the means to run.
fn callee_of(workspace: &Workspace, dependency: Dependency) -> Option<Callee> {
    match dependency.what {
        Use::Call(callee) if dependency.reason != Reason::Token => Some(callee),
        Use::New(constructor) => Some(Callee::Exact(constructor)),
        Use::Construct(ty) => workspace.default_constructor_of(ty).map(Callee::Exact),
        _ => None,
    }
}

/// The body of an `async` method, if this is the call of its builder that starts it. Inside the
/// builder, that is one interface call among all state machines.
fn async_body(workspace: &Workspace, callee: Method) -> Option<Def> {
    let &[argument] = workspace.types().items(callee.arguments) else { return None };
    let Type::Named(machine, _) = workspace.types().get(argument) else { return None };
    if !machine.is_resolved()
        || workspace.metadata(callee.def).member_name(callee.def.token) != "Start"
    {
        return None;
    }
    let metadata = workspace.metadata(machine);
    let body =
        metadata.methods_of(machine.token).find(|&it| metadata.member_name(it) == "MoveNext");
    Some(Def::new(machine.module, body?))
}

fn builds_permission(workspace: &Workspace, method: Def) -> bool {
    let metadata = workspace.metadata(method);
    let (namespace, class) = metadata.type_name(metadata.member_parent(method.token));
    namespace == "System.Security.Permissions"
        || namespace == "System.Security" && class == "PermissionSet"
}
