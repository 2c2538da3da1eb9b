//! What some roots can reach among definitions, by rapid type analysis: a virtual method runs once
//! its slot is called and a class that has it in that slot is allocated.

use cilplan_model::{Def, Method, ModuleId, Table, Type, TypeId, TypeList};
use rustc_hash::FxHashMap;

use super::entries::{base_class, flags};
use super::receivers::{Caller, Receivers};
use super::{Callee, Cause, Dependency, DependencyGraph, NodeId, Reason, Use};
use crate::Workspace;
use crate::il::{Body, Handler, OperandKind};

/// Something that a program can do, whatever its generic arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Node {
    /// Run a method. One that was not found is the `MemberRef` that names it.
    Method(Def),
    /// Load a type.
    Type(Def),
    /// Call a virtual, interface or static abstract method.
    VirtualCall(Def),
    /// Make a class a receiver of virtual calls.
    Allocation(Def),
    /// Have a class's static constructor run, if there is one.
    Initialization(Def),
    /// Use a module, which runs its initializer.
    Module(ModuleId),
    /// Pass a type as a generic argument.
    Argument(TypeId),
    /// Name a type in a declaration.
    Declaration(TypeId),
    /// Call something that cannot be named: through a function pointer, or by reflection.
    UnknownCall,
}

/// How far a [`Reachability`] goes.
#[derive(Clone, Copy)]
pub struct Extent<'a> {
    /// Whether the code of a module is followed. Any other is reached but not read, and is taken to
    /// call back all that overrides or implements its methods.
    pub follows: &'a dyn Fn(ModuleId) -> bool,
    /// Whether the types of signatures, fields, locals and handlers count. They run no code.
    pub loads_types: bool,
}

/// All that some roots can reach.
pub struct Reachability {
    graph: DependencyGraph<Node, Cause>,
    /// Each class that can be a receiver, with what virtual calls run on it.
    receivers: FxHashMap<Def, Vec<Method>>,
}

impl Reachability {
    /// Starts from some methods, and from what the runtime does for the entry points among them.
    pub fn new(workspace: &Workspace, roots: &[Def], extent: Extent<'_>) -> Self {
        let mut walk = Walk {
            workspace,
            extent,
            found: Self { graph: DependencyGraph::default(), receivers: FxHashMap::default() },
            receivers: Receivers::new(workspace),
            derived: Vec::new(),
        };
        for &root in roots.iter().filter(|it| workspace.metadata(**it).contains(it.token)) {
            walk.start(root);
        }
        while let Some((id, node)) = walk.found.graph.next_pending() {
            match node {
                Node::Method(method) if method.is_resolved() && (extent.follows)(method.module) => {
                    walk.visit_method(id, method);
                }
                Node::Type(class) => walk.visit_type(id, class),
                _ => {}
            }
            while let Some((allocation, class)) = walk.derived.pop() {
                for supertype in supertypes(workspace, class) {
                    walk.mention((allocation, Reason::Declaration.into()), supertype, class.module);
                }
            }
        }
        walk.found
    }

    /// The nodes and edges. Of the edges that only load a type, the first to each type is kept.
    pub fn graph(&self) -> &DependencyGraph<Node, Cause> {
        &self.graph
    }

    /// What virtual calls run on a class, in terms of its parameters. `None` if it is no receiver.
    pub fn dispatched_on(&self, class: Def) -> Option<&[Method]> {
        self.receivers.get(&class).map(Vec::as_slice)
    }
}

impl Node {
    /// The node of a method or type.
    pub(super) fn of_member(def: Def) -> Self {
        if def.token.is(Table::TypeDef) { Self::Type(def) } else { Self::Method(def) }
    }

    /// The resolved method or type that it stands for.
    pub(super) fn member(self) -> Option<Def> {
        match self {
            Self::Method(def) | Self::Type(def) => def.is_resolved().then_some(def),
            _ => None,
        }
    }
}

/// The start of an edge, with its label.
type Origin = (NodeId, Cause);

/// Methods and types wait their turn. All other nodes state their dependencies at once, so that
/// they add nothing to the distance from a root.
struct Walk<'w> {
    workspace: &'w Workspace,
    extent: Extent<'w>,
    found: Reachability,
    receivers: Receivers<'w>,
    /// Allocated classes and their ancestors, which have yet to pass arguments to their supertypes.
    derived: Vec<(NodeId, Def)>,
}

impl Walk<'_> {
    fn start(&mut self, root: Def) {
        let (workspace, id) = (self.workspace, self.found.graph.mark(Node::Method(root)));
        if workspace.module(root.module).image().entry_point() == Some(root.token) {
            // Each allocation has an edge of its own to its finalizer.
            let made = workspace.startup_dependencies(root.module);
            made.filter(|it| it.reason != Reason::Finalizer)
                .for_each(|it| self.follow(id, root, it));
        }
    }

    fn visit_type(&mut self, id: NodeId, class: Def) {
        let workspace = self.workspace;
        let declares = (id, Reason::Declaration.into());
        if let Some(module) = self.enter(declares, Node::Module(class.module))
            && let Some(initializer) = workspace.module_initializer(class.module)
        {
            self.load(declares, workspace.owner(initializer));
            self.run((module, Reason::ModuleInitializer.into()), initializer);
        }
        if !self.extent.loads_types {
            return;
        }
        supertypes(workspace, class).for_each(|it| self.declare(id, it));
        // To lay out a class, the runtime loads the value types of its fields.
        for field in workspace.metadata(class).fields_of(class.token) {
            let ty = workspace.field_type(Def::new(class.module, field));
            if workspace.is_value_type(ty) == Some(true) {
                self.declare(id, ty);
            }
        }
    }

    fn visit_method(&mut self, id: NodeId, method: Def) {
        let workspace = self.workspace;
        // Even if it is `beforefieldinit`: the runtime may then run the constructor at any time.
        self.initialize((id, Reason::StaticConstructor.into()), workspace.owner(method));
        workspace.dependencies(method, |dependency| self.follow(id, method, dependency));
        if !self.extent.loads_types {
            return;
        }
        if let Some(signature) = workspace.signature(method) {
            self.declare(id, signature.returns);
            let parameters = workspace.types().items(signature.parameters);
            parameters.iter().for_each(|&it| self.declare(id, it));
        }
        if let Some(body) = workspace.runnable_body(method) {
            self.declare_within(id, method.module, body);
        }
    }

    /// Declares the types of a body's locals, of the exceptions that it catches and of the fields
    /// that it uses.
    fn declare_within(&mut self, id: NodeId, module: ModuleId, body: Body<'_>) {
        let workspace = self.workspace;
        for local in workspace.locals(module, body.locals()).into_iter().flatten() {
            self.declare(id, local.ty);
        }
        for clause in body.clauses().into_iter().flatten() {
            if let Handler::Catch(token) = clause.kind {
                self.declare(id, workspace.resolve_type(module, token));
            }
        }
        for instruction in body.instructions().map_while(Result::ok) {
            if instruction.opcode.operand() == OperandKind::Field {
                self.declare(id, workspace.field_type(Def::new(module, instruction.token())));
            }
        }
    }

    /// A declaration may make the runtime load its type, but runs and allocates nothing.
    fn declare(&mut self, from: NodeId, ty: TypeId) {
        let (types, cause) = (self.workspace.types(), Reason::Declaration.into());
        let (id, true) = self.found.graph.mark_inline(Node::Declaration(ty)) else { return };
        self.found.graph.connect(from, None, id, cause);
        if let Type::Named(class, _) = types.get(ty) {
            self.load((id, cause), class);
        }
        types.parts(ty).for_each(|part| self.declare(id, part));
    }

    fn follow(&mut self, id: NodeId, method: Def, dependency: Dependency) {
        let (workspace, module) = (self.workspace, method.module);
        let (what, from) = (dependency.what, (id, dependency.cause()));
        let ty = match what {
            Use::Call(Callee::Pointer) => {
                self.enter(from, Node::UnknownCall);
                return;
            }
            Use::Call(Callee::Virtual(callee)) => {
                self.call_slot(from, callee.def);
                self.pass(from, callee.arguments, module);
                callee.owner
            }
            Use::Call(Callee::Exact(callee)) | Use::New(callee) => {
                self.run(from, callee.def);
                self.pass(from, callee.arguments, module);
                callee.owner
            }
            Use::DefaultHelper(helped) => {
                let helpers = workspace.default_helpers(helped);
                return helpers.into_iter().for_each(|it| self.construct(from, it, module));
            }
            Use::Construct(ty) => return self.construct(from, ty, module),
            Use::Box(ty) | Use::Statics(ty) | Use::Mention(ty) => ty,
        };
        self.mention(from, ty, module);
        let class = || workspace.definition_of(workspace.allocated_type(ty), module);
        match what {
            Use::New(_) | Use::Box(_) => class().into_iter().for_each(|it| self.allocate(from, it)),
            Use::Statics(_) => class().into_iter().for_each(|it| self.initialize(from, it)),
            _ => {}
        }
    }

    /// Adds an edge to a node that states its dependencies at once, and gives the node if it is new.
    fn enter(&mut self, (from, cause): Origin, node: Node) -> Option<NodeId> {
        let (id, is_new) = self.found.graph.mark_inline(node);
        self.found.graph.connect(from, None, id, cause);
        is_new.then_some(id)
    }

    fn run(&mut self, (from, cause): Origin, method: Def) {
        self.found.graph.depend(from, Node::Method(method), cause);
    }

    fn load(&mut self, (from, cause): Origin, class: Def) {
        let exists =
            class.token.is(Table::TypeDef) && self.workspace.metadata(class).contains(class.token);
        if exists && self.found.graph.id(Node::Type(class)).is_none() {
            self.found.graph.depend(from, Node::Type(class), cause);
        }
    }

    fn initialize(&mut self, from: Origin, class: Def) {
        let Some(id) = self.enter(from, Node::Initialization(class)) else { return };
        self.load((id, Reason::Declaration.into()), class);
        if let Some(constructor) = self.workspace.static_constructor(class) {
            self.run((id, Reason::StaticConstructor.into()), constructor);
        }
    }

    fn mention(&mut self, from: Origin, ty: TypeId, module: ModuleId) {
        let types = self.workspace.types();
        match types.get(ty) {
            Type::Named(class, arguments) => {
                self.load(from, class);
                self.pass(from, arguments, module);
            }
            _ => types.parts(ty).for_each(|part| self.mention(from, part, module)),
        }
    }

    /// Generic code can box or construct its arguments, and call their static virtual methods.
    fn pass(&mut self, from: Origin, arguments: TypeList, module: ModuleId) {
        for &argument in self.workspace.types().items(arguments) {
            if let Some(id) = self.enter(from, Node::Argument(argument)) {
                self.construct((id, Reason::TypeArgument.into()), argument, module);
            }
        }
    }

    fn construct(&mut self, from: Origin, ty: TypeId, module: ModuleId) {
        self.mention(from, ty, module);
        let Some(class) = self.workspace.definition_of(ty, module) else { return };
        self.allocate(from, class);
        if let Some(constructor) = self.workspace.default_constructor(class) {
            self.run(from, constructor);
        }
    }

    fn call_slot(&mut self, from: Origin, method: Def) {
        let Some(id) = self.enter(from, Node::VirtualCall(method)) else { return };
        if flags(self.workspace, method).is_abstract() || !(self.extent.follows)(method.module) {
            self.run((id, Reason::Dispatch.into()), method);
        }
        self.receivers.call(method, id);
        self.take_dispatched();
    }

    fn allocate(&mut self, from: Origin, class: Def) {
        let Some(id) = self.enter(from, Node::Allocation(class)) else { return };
        self.found.receivers.insert(class, Vec::new());
        self.initialize((id, Reason::StaticConstructor.into()), class);
        let workspace = self.workspace;
        let new = self.receivers.allocate(class, id);
        self.derived.extend(new.iter().map(|&it| (id, it)));
        for ancestor in new.into_iter().filter(|&it| !workspace.is_interface(it)) {
            self.expose_overrides(ancestor);
            self.expose_interfaces(ancestor);
        }
        self.take_dispatched();
    }

    fn take_dispatched(&mut self) {
        for dispatched in std::mem::take(&mut self.receivers.dispatched) {
            let (graph, allocation) = (&mut self.found.graph, dispatched.allocation);
            let to = graph.mark(Node::Method(dispatched.method.def));
            match dispatched.caller {
                Caller::Call(call) => {
                    graph.connect(call, Some(allocation), to, Reason::Dispatch.into())
                }
                Caller::Unseen(reason) => graph.connect(allocation, None, to, reason.into()),
            }
            self.found.receivers.entry(dispatched.class).or_default().push(dispatched.method);
        }
    }

    /// Whether code that the walk does not see may call `member` on `class`: the member's library is
    /// missing, not followed or only a reference assembly, or it may call into an input by reflection.
    fn is_called_unseen(&self, member: Def, class: Def) -> bool {
        let (workspace, follows) = (self.workspace, self.extent.follows);
        !member.is_resolved()
            || (member.module != class.module
                && (workspace.identity(member.module).is_reference_assembly
                    || (follows(class.module) && !follows(member.module))
                    || (workspace.is_input(class.module) && !workspace.is_input(member.module))))
    }

    /// Calls the overrides in a class that unseen code may call.
    fn expose_overrides(&mut self, class: Def) {
        let workspace = self.workspace;
        if workspace.own_type(class) == TypeId::OBJECT
            && let Some(finalize) = workspace.finalize_method(class.module)
        {
            self.receivers.call_on(class, finalize, Caller::Unseen(Reason::Finalizer));
        }
        let callback = Caller::Unseen(Reason::Callback);
        for method in virtual_methods(workspace, class) {
            let slot = workspace.virtual_slot(method);
            let overrides_unknown = !flags(workspace, slot).is_new_slot();
            if overrides_unknown || self.is_called_unseen(slot, class) {
                self.receivers.call_on(class, slot, callback);
            }
        }
        for (declaration, body) in workspace.explicit_overrides(class) {
            if self.is_called_unseen(declaration.def, class) && body.def.is_resolved() {
                self.receivers.call_on(class, body.def, callback);
            }
        }
    }

    /// Calls what a class has for the interfaces that unseen code may call.
    fn expose_interfaces(&mut self, class: Def) {
        let workspace = self.workspace;
        let listed = workspace.declared_interfaces(class);
        let known = listed.types.iter().filter_map(|&it| workspace.definition_of(it, class.module));
        let mut owners: Vec<Def> = known.filter(|&it| self.is_called_unseen(it, class)).collect();
        if listed.is_partial {
            // Any virtual method may implement an interface that is missing.
            owners.extend(std::iter::successors(Some(class), |&it| base_class(workspace, it)));
        }
        for method in owners.into_iter().flat_map(|it| virtual_methods(workspace, it)) {
            let slot = workspace.virtual_slot(method);
            self.receivers.call_on(class, slot, Caller::Unseen(Reason::Callback));
        }
    }
}

fn supertypes(workspace: &Workspace, class: Def) -> impl Iterator<Item = TypeId> {
    let interfaces = workspace.declared_interfaces(class).types.iter().copied();
    workspace.base_type(class).into_iter().chain(interfaces)
}

fn virtual_methods(workspace: &Workspace, class: Def) -> impl Iterator<Item = Def> {
    let methods = workspace.metadata(class).methods_of(class.token);
    methods
        .map(move |it| Def::new(class.module, it))
        .filter(|&it| flags(workspace, it).is_virtual())
}
