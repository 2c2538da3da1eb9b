//! What some roots can reach among definitions, by rapid type analysis: a virtual method runs once
//! its slot is called and a class that has it in that slot is allocated.

use cilplan_model::{Def, Method, ModuleId, Table, Type, TypeId, TypeList};
use rustc_hash::{FxHashMap, FxHashSet};

use super::entries::{base_class, flags};
use super::receivers::{Caller, Dispatched, Receivers};
use super::{Callee, Cause, Dependency, DependencyGraph, NodeId, Reason, Use};
use crate::Workspace;
use crate::il::{Body, Handler, OperandKind};

/// Something that a program can do, whatever its generic arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Node {
    /// Run a method.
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
}

/// All that some roots can reach.
pub struct Reachability {
    graph: DependencyGraph<Node, Cause>,
    /// Each class that can be a receiver, with what virtual calls run on it.
    receivers: FxHashMap<Def, Vec<Method>>,
}

impl Reachability {
    /// Starts from some methods, and from what the runtime does for the entry points among them.
    pub fn new(workspace: &Workspace, roots: &[Def]) -> Self {
        let mut walk = Walk {
            workspace,
            found: Self { graph: DependencyGraph::default(), receivers: FxHashMap::default() },
            receivers: Receivers::new(workspace),
            derived: Vec::new(),
            followed: FxHashSet::default(),
        };
        for &root in roots.iter().filter(|it| workspace.metadata(**it).contains(it.token)) {
            walk.start(root);
        }
        while let Some((id, node)) = walk.found.graph.next_pending() {
            match node {
                Node::Method(method) => walk.visit_method(id, method),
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

    /// The nodes and edges. Each node has the one edge into it that marked it.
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

    /// The method or type that it stands for.
    pub(super) fn member(self) -> Option<Def> {
        match self {
            Self::Method(def) | Self::Type(def) => Some(def),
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
    found: Reachability,
    receivers: Receivers<'w>,
    /// Allocated classes and their ancestors, which have yet to pass arguments to their supertypes.
    derived: Vec<(NodeId, Def)>,
    /// A use marks the same nodes whichever method has it.
    followed: FxHashSet<Use>,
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
            self.reach((module, Reason::ModuleInitializer.into()), initializer);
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
        let Some(id) = self.enter((from, cause), Node::Declaration(ty)) else { return };
        if let Type::Named(class, _) = types.get(ty) {
            self.reach((id, cause), class);
        }
        types.parts(ty).for_each(|part| self.declare(id, part));
    }

    fn follow(&mut self, id: NodeId, method: Def, dependency: Dependency) {
        let (workspace, module) = (self.workspace, method.module);
        let (what, from) = (dependency.what, (id, dependency.cause()));
        if !self.followed.insert(what) {
            return;
        }
        let ty = match what {
            Use::Call(Callee::Pointer) => return,
            Use::Call(Callee::Virtual(callee)) => {
                self.call_slot(from, callee.def);
                self.pass(from, callee.arguments, module);
                callee.owner
            }
            Use::Call(Callee::Exact(callee)) | Use::New(callee) => {
                self.reach(from, callee.def);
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

    /// Marks a node that states its dependencies at once, and gives it if it is new.
    fn enter(&mut self, (from, cause): Origin, node: Node) -> Option<NodeId> {
        let (id, true) = self.found.graph.mark_inline(node) else { return None };
        self.found.graph.connect(from, None, id, cause);
        Some(id)
    }

    /// Marks a method or a type, if it is resolved.
    fn reach(&mut self, from: Origin, def: Def) {
        self.reach_if(from, None, def);
    }

    fn reach_if(&mut self, (from, cause): Origin, condition: Option<NodeId>, def: Def) {
        let (graph, node) = (&mut self.found.graph, Node::of_member(def));
        let is_member = def.token.is(Table::MethodDef) || def.token.is(Table::TypeDef);
        if is_member && graph.id(node).is_none() && self.workspace.metadata(def).contains(def.token)
        {
            let to = graph.mark(node);
            graph.connect(from, condition, to, cause);
        }
    }

    fn initialize(&mut self, from: Origin, class: Def) {
        let Some(id) = self.enter(from, Node::Initialization(class)) else { return };
        self.reach((id, Reason::Declaration.into()), class);
        if let Some(constructor) = self.workspace.static_constructor(class) {
            self.reach((id, Reason::StaticConstructor.into()), constructor);
        }
    }

    fn mention(&mut self, from: Origin, ty: TypeId, module: ModuleId) {
        let types = self.workspace.types();
        match types.get(ty) {
            Type::Named(class, arguments) => {
                self.reach(from, class);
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
            self.reach(from, constructor);
        }
    }

    fn call_slot(&mut self, from: Origin, method: Def) {
        let Some(id) = self.enter(from, Node::VirtualCall(method)) else { return };
        if flags(self.workspace, method).is_abstract() {
            self.reach((id, Reason::Dispatch.into()), method);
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
        for Dispatched { caller, class, allocation, method } in
            std::mem::take(&mut self.receivers.dispatched)
        {
            match caller {
                Caller::Call(call) => {
                    self.reach_if((call, Reason::Dispatch.into()), Some(allocation), method.def)
                }
                Caller::Unseen(reason) => self.reach((allocation, reason.into()), method.def),
            }
            self.found.receivers.entry(class).or_default().push(method);
        }
    }

    /// Whether code that the walk does not see may call `member` on `class`: the member's library is
    /// missing or only a reference assembly, or it may call into an input by reflection.
    fn is_called_unseen(&self, member: Def, class: Def) -> bool {
        let workspace = self.workspace;
        !member.is_resolved()
            || (member.module != class.module
                && (workspace.identity(member.module).is_reference_assembly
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
