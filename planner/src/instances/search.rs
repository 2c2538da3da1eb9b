//! The dependency analysis on instances: calls are followed from an entry point, and virtual calls
//! are dispatched on allocated types only.

use cilplan_analyzer::Workspace;
use cilplan_analyzer::calls::{
    Budget, Callee, Cause, Dependency, DependencyGraph, NodeId, Reason, Use,
};
use cilplan_analyzer::metadata::{MethodFlags, rows};
use cilplan_model::{Arguments, Def, Method, ModuleId, Type, TypeId, TypeList, limits};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::bodies::Bodies;
use super::canonical;
use super::frequency::EXCEPTIONAL;

const BUDGET: Budget = Budget { nodes: limits::INSTANCE_SEARCH, depth: limits::INSTANCE_DEPTH };

/// Past this, an exact search takes canonical forms, of which there are far fewer.
const EXACT_BUDGET: Budget = Budget { nodes: BUDGET.nodes / 2, depth: BUDGET.depth / 2 };

/// Which instances a search tells apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Precision {
    /// Those that a JIT compiles apart: one stands for all reference types.
    Canonical,
    /// All, as far as the budget goes.
    Exact,
}

/// Something that a program can do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Node {
    /// Run a method.
    Run(Method),
    /// Call a virtual method on an object, or a static abstract one on a class.
    VirtualCall(Method),
    /// Allocate or box a type.
    Allocate(TypeId),
    /// Pass a class as a constrained argument, so that its static methods can be called.
    Pass(TypeId),
}

/// Why an edge is there, and how often one run of its source can be expected to take it.
pub(super) type Label = (Cause, f32);

/// All that an entry point can reach. The entry point is the first node.
pub(super) struct Reach {
    pub(super) graph: DependencyGraph<Node, Label>,
    /// Whether virtual calls were left undispatched, for the budget of that.
    lacks_dispatches: bool,
}

impl Reach {
    /// The methods that can run, each with its node.
    pub(super) fn methods(&self) -> impl Iterator<Item = (NodeId, Method)> {
        self.graph.nodes().filter_map(|(id, node)| match node {
            Node::Run(method) => Some((id, method)),
            _ => None,
        })
    }

    /// Whether a budget ended the search.
    pub(super) fn is_truncated(&self) -> bool {
        self.lacks_dispatches || self.graph.cuts().is_full
    }
}

/// The calls of one class's or interface's virtual methods, and the types that can receive them.
/// Each pair is a conditional dependency.
#[derive(Default)]
struct DispatchTable {
    calls: Vec<(NodeId, Method)>,
    receivers: Vec<(NodeId, TypeId)>,
}

struct Search<'w> {
    workspace: &'w Workspace,
    entry_point: Def,
    precision: Precision,
    reach: Reach,
    bodies: Bodies<'w>,
    /// What the current method depends on so far.
    edges: Vec<(NodeId, Label)>,
    used_modules: FxHashSet<ModuleId>,
    /// By the type that declares the methods, and whether they are static.
    tables: FxHashMap<(TypeId, bool), DispatchTable>,
    dispatches: usize,
    /// What a class runs for a virtual method, in terms of its own parameters.
    implementations: FxHashMap<(Def, Def), SmallVec<[Method; 1]>>,
}

pub(super) fn from_entry_point(
    workspace: &Workspace,
    entry_point: Def,
    precision: Precision,
) -> Reach {
    let mut search = Search {
        workspace,
        entry_point,
        precision,
        reach: Reach { graph: DependencyGraph::default(), lacks_dispatches: false },
        bodies: Bodies::new(workspace),
        edges: Vec::new(),
        used_modules: FxHashSet::default(),
        tables: FxHashMap::default(),
        dispatches: 0,
        implementations: FxHashMap::default(),
    };
    if search.mark(Node::Run(workspace.own_method(entry_point))).is_some() {
        for dependency in workspace.startup_dependencies(entry_point.module) {
            // A start is sure to use its arguments, but seldom reflects or finalizes.
            let is_sure = matches!(dependency.what,
                Use::Box(ty) if !matches!(workspace.types().get(ty), Type::Named(..)));
            search.follow(
                dependency,
                Arguments::default(),
                if is_sure { 1.0 } else { EXCEPTIONAL },
            );
        }
    }
    while let Some((id, node)) = search.reach.graph.next_pending() {
        let can_dispatch = search.dispatches < limits::INSTANCE_DISPATCHES;
        match node {
            Node::Run(method) => search.follow_body(id, method),
            _ if !can_dispatch => search.reach.lacks_dispatches = true,
            Node::VirtualCall(method) => search.add_call(id, method),
            Node::Allocate(ty) => search.add_receiver(id, ty, false),
            Node::Pass(ty) => search.add_receiver(id, ty, true),
        }
    }
    search.reach
}

/// The instances that Mono compiles apart ahead of time, and whether a budget cut them short. One
/// that mixes reference types with structs keeps its exact arguments, and any other is canonical.
pub(super) fn exact(workspace: &Workspace, entry_point: Def) -> (Vec<Method>, bool) {
    let reach = from_entry_point(workspace, entry_point, Precision::Exact);
    let compiled = |(_, method): (_, Method)| {
        let mut arguments = canonical::arguments(workspace, method);
        match arguments.any(|it| workspace.is_value_type(it) == Some(true)) {
            true => Some(method),
            false => canonical::of_method(workspace, method),
        }
    };
    let methods = reach.methods().filter(|it| canonical::is_listed(workspace, it.1));
    let methods: IndexSet<_, FxBuildHasher> = methods.filter_map(compiled).collect();
    (methods.into_iter().collect(), reach.is_truncated())
}

impl Search<'_> {
    /// Marks a node in the form that this search tells apart, unless it is unknown or past a budget.
    fn mark(&mut self, node: Node) -> Option<NodeId> {
        let (workspace, graph) = (self.workspace, &mut self.reach.graph);
        let shape = |node| match node {
            Node::Run(method) | Node::VirtualCall(method) => workspace.types().method_shape(method),
            Node::Allocate(ty) | Node::Pass(ty) => workspace.types().shape(ty),
        };
        let canonical = match node {
            Node::Run(it) => Node::Run(canonical::of_method(workspace, it)?),
            Node::VirtualCall(it) => Node::VirtualCall(canonical::of_method(workspace, it)?),
            Node::Allocate(it) => Node::Allocate(canonical::of_type(workspace, it)?),
            Node::Pass(it) => Node::Pass(canonical::of_type(workspace, it)?),
        };
        let keeps_exact = self.precision == Precision::Exact && {
            let shape = shape(node);
            shape.is_resolved()
                && !shape.is_open()
                && shape.nesting() <= EXACT_BUDGET.depth
                && (graph.nodes().len() < EXACT_BUDGET.nodes
                    && self.dispatches < limits::INSTANCE_DISPATCHES / 2
                    || graph.id(node).is_some())
        };
        let node = if keeps_exact { node } else { canonical };
        graph.mark_within(BUDGET, node, || shape(node).nesting())
    }

    fn depend(&mut self, node: Node, label: Label) {
        let to = self.mark(node);
        self.edges.extend(to.map(|to| (to, label)));
    }

    fn follow_body(&mut self, id: NodeId, method: Method) {
        let workspace = self.workspace;
        self.use_module(method.def.module, 1.0);
        let body = self.bodies.of(method);
        let arguments = workspace.types().arguments_within(method);
        for (dependency, frequency) in body.within(workspace, arguments) {
            self.follow(dependency, arguments, frequency);
        }
        // One edge stands for all to the same node, and has the cause of the first.
        self.edges.sort_by_key(|edge| edge.0);
        for same in self.edges.chunk_by(|a, b| a.0 == b.0) {
            let (to, (cause, _)) = same[0];
            let frequency = same.iter().map(|(_, (_, frequency))| frequency).sum();
            self.reach.graph.connect(id, None, to, (cause, frequency));
        }
        self.edges.clear();
    }

    fn follow(&mut self, dependency: Dependency, arguments: Arguments, frequency: f32) {
        let (workspace, types) = (self.workspace, self.workspace.types());
        let (closed, label) =
            (|ty| types.substitute(ty, arguments), (dependency.cause(), frequency));
        match dependency.what {
            what if dependency.reason == Reason::Reflection && self.is_refused(what, arguments) => {
            }
            Use::Statics(ty) => self.initialize(closed(ty), label),
            Use::Box(ty) => {
                let ty = closed(ty);
                self.depend(Node::Allocate(ty), label);
                workspace.boxing_helpers(ty).for_each(|it| self.depend(Node::Run(it), label));
            }
            Use::New(constructor) => {
                self.new_object(types.substitute_method(constructor, arguments), label)
            }
            Use::Construct(ty) => self.construct(closed(ty), label),
            Use::DefaultHelper(ty) => {
                for helper in workspace.default_helpers(closed(ty)) {
                    self.construct(helper, label);
                }
            }
            Use::Call(Callee::Exact(callee)) => {
                let callee = types.substitute_method(callee, arguments);
                self.depend(Node::Run(callee), label);
                self.pass_arguments(callee, label);
            }
            Use::Call(Callee::Virtual(callee)) => {
                let callee = types.substitute_method(callee, arguments);
                let is_exact = |&ty: &TypeId| workspace.is_value_type(ty) == Some(true);
                match dependency.constraint.map(closed).filter(is_exact) {
                    Some(receiver) => {
                        for target in self.targets(receiver, callee) {
                            self.depend(Node::Run(target), label);
                        }
                    }
                    None => self.call_virtual(callee, label),
                }
                self.pass_arguments(callee, label);
            }
            _ => {}
        }
    }

    /// Reflection is how code gets round a constraint, after a test that only a run can decide.
    fn is_refused(&self, what: Use, arguments: Arguments) -> bool {
        let types = self.workspace.types();
        let (ty, method) = match what {
            Use::Call(Callee::Exact(method) | Callee::Virtual(method)) | Use::New(method) => {
                (method.owner, Some(types.substitute_method(method, arguments)))
            }
            Use::Box(ty) | Use::Construct(ty) | Use::Statics(ty) => (ty, None),
            _ => return false,
        };
        self.workspace.breaks_constraint(types.substitute(ty, arguments), method, self.entry_point)
    }

    /// The receiver decides the arguments of the target's class, so the canonical call reaches every
    /// target. Only a generic method has arguments of its own to pass on.
    fn call_virtual(&mut self, callee: Method, label: Label) {
        let Some(canonical) = canonical::of_method(self.workspace, callee) else { return };
        self.depend(Node::VirtualCall(canonical), label);
        if self.precision == Precision::Exact && !callee.arguments.is_empty() {
            let class = self.workspace.owner(callee.def);
            let mut parameters =
                self.workspace.metadata(class).rows_of::<rows::GenericParam>(class.token);
            let owner = match parameters.any(|it| it.flags().is_variant()) {
                true => canonical.owner,
                false => callee.owner,
            };
            self.depend(Node::VirtualCall(Method { owner, ..callee }), label);
        }
    }

    fn new_object(&mut self, constructor: Method, label: Label) {
        self.depend(Node::Run(constructor), label);
        if self.workspace.is_value_type(constructor.owner) == Some(false) {
            self.depend(Node::Allocate(constructor.owner), label);
        }
        self.pass_arguments(constructor, label);
    }

    fn construct(&mut self, ty: TypeId, label: Label) {
        if let Some(constructor) = self.workspace.default_constructor_of(ty) {
            self.new_object(constructor, label);
        }
    }

    fn initialize(&mut self, owner: TypeId, label: Label) {
        let Some(class) = self.workspace.definition_of(owner, self.entry_point.module) else {
            return;
        };
        self.use_module(class.module, label.1);
        if let Some(def) = self.workspace.static_constructor(class) {
            self.depend(Node::Run(Method { def, owner, arguments: TypeList::EMPTY }), label);
        }
    }

    fn use_module(&mut self, module: ModuleId, frequency: f32) {
        if self.used_modules.insert(module)
            && let Some(initializer) = self.workspace.module_initializer(module)
        {
            let label = (Reason::ModuleInitializer.into(), frequency);
            self.depend(Node::Run(self.workspace.own_method(initializer)), label);
        }
    }

    /// Canonical code no longer knows which class it was given, so what it may do with one is
    /// counted where the class is passed.
    fn pass_arguments(&mut self, callee: Method, label: Label) {
        let (workspace, types) = (self.workspace, self.workspace.types());
        if !callee.def.is_resolved() || !canonical::is_instance(workspace, callee) {
            return;
        }
        let (metadata, given) = (workspace.metadata(callee.def), types.arguments_within(callee));
        let own = types.arguments_within(workspace.own_method(callee.def));
        let class = metadata.owner_of(callee.def.token);
        for (owner, given, own) in
            [(class, given.class, own.class), (callee.def.token, given.method, own.method)]
        {
            let pairs = types.items(given).iter().zip(types.items(own));
            for (row, (&ty, &parameter)) in metadata.rows_of::<rows::GenericParam>(owner).zip(pairs)
            {
                if !matches!(types.get(ty), Type::Named(..)) {
                    continue;
                }
                let is_class = workspace.is_value_type(ty) == Some(false);
                if row.flags().needs_default_constructor()
                    || is_class && self.bodies.activates(callee.def, parameter)
                {
                    self.construct(ty, label);
                }
                let mut constraints = metadata.rows_of::<rows::GenericParamConstraint>(row.token());
                if is_class && constraints.next().is_some() {
                    self.depend(Node::Pass(ty), label);
                }
            }
        }
    }

    fn add_call(&mut self, call: NodeId, method: Method) {
        let is_static = self.flags(method).is_static();
        let table = self.tables.entry((method.owner, is_static)).or_default();
        table.calls.push((call, method));
        for receiver in table.receivers.clone() {
            self.dispatch((call, method), receiver);
        }
    }

    fn add_receiver(&mut self, receiver: NodeId, ty: TypeId, is_static: bool) {
        let (workspace, program) = (self.workspace, self.entry_point.module);
        let exact: Vec<_> = match workspace.types().get(ty) {
            Type::Vector(element) => workspace.vector_interfaces(element, program).collect(),
            _ => (workspace.ancestors(ty, program).map(|ancestor| ancestor.ty))
                .chain(workspace.interfaces(ty, program).types)
                .collect(),
        };
        self.dispatches += exact.len();
        let canonical = exact.iter().filter_map(|&it| canonical::of_type(workspace, it));
        let mut supertypes: IndexSet<_, FxBuildHasher> = canonical.collect();
        if self.precision == Precision::Exact {
            supertypes.extend(exact);
        }
        for supertype in supertypes {
            let table = self.tables.entry((supertype, is_static)).or_default();
            table.receivers.push((receiver, ty));
            for call in table.calls.clone() {
                self.dispatch(call, (receiver, ty));
            }
        }
    }

    fn dispatch(&mut self, (call, method): (NodeId, Method), (receiver, ty): (NodeId, TypeId)) {
        self.dispatches += 1;
        for target in self.targets(ty, method) {
            if let Some(target) = self.mark(Node::Run(target)) {
                self.reach.graph.connect(
                    call,
                    Some(receiver),
                    target,
                    (Reason::Dispatch.into(), 1.0),
                );
            }
        }
    }

    /// What a virtual call can run. There are several if the receiver has instances of an interface
    /// that differ only in reference types.
    fn targets(&mut self, receiver: TypeId, method: Method) -> SmallVec<[Method; 1]> {
        let (workspace, types) = (self.workspace, self.workspace.types());
        if let Type::Vector(element) = types.get(receiver) {
            return workspace.vector_method(element, method).into_iter().collect();
        }
        let Some(class) = workspace.definition_of(receiver, self.entry_point.module) else {
            return SmallVec::new();
        };
        let all = self.implementations.entry((class, method.def)).or_insert_with(|| {
            let answers = workspace.dispatch_all(class, method.def);
            answers.into_iter().filter_map(|answer| answer.method()).collect()
        });
        if all.len() > 1
            && let Some(only) = workspace.dispatch(receiver, method).method()
        {
            return [only].into();
        }
        let within = Arguments::of_class(types.arguments_of(receiver));
        let closed = |it: &Method| Method {
            def: it.def,
            owner: types.substitute(it.owner, within),
            arguments: method.arguments,
        };
        all.iter().map(closed).collect()
    }

    fn flags(&self, method: Method) -> MethodFlags {
        self.workspace.metadata(method.def).row::<rows::MethodDef>(method.def.token).flags()
    }
}
