//! The links that leave each context.

use std::borrow::Cow;
use std::cell::LazyCell;

use cilplan_analyzer::calls::{self, CallGraph, Callee, Roots, Use};
use cilplan_analyzer::metadata::rows;
use cilplan_analyzer::{Opaque, RowCache, Workspace};
use cilplan_model::{Def, Method, Table, Type, TypeId, TypeList};
use rustc_hash::FxHashSet;

use super::binding::{self, Binding};
use super::link::{Context, Link, Reason};
use crate::draft::Site;

/// The links that are the same in every group, kept with their module.
struct Known {
    bodies: RowCache<Box<[Link]>>,
    library_types: RowCache<Box<[Link]>>,
}

/// What an instance of `context` needs. Instances that mention none of its parameters are left out.
pub(super) fn of<'w>(
    workspace: &'w Workspace,
    calls: &CallGraph<'_>,
    context: Context,
) -> Cow<'w, [Link]> {
    let known = |def: Def| {
        let module = workspace.module(def.module);
        module.facts(|| Known {
            bodies: RowCache::new(module.metadata().count(Table::MethodDef)),
            library_types: RowCache::new(module.metadata().count(Table::TypeDef)),
        })
    };
    let collect = |def: Def, add: &dyn Fn(&mut Collector<'_>)| {
        let mut collector = Collector {
            workspace,
            site: Site::of(def),
            binding: None,
            seen: FxHashSet::default(),
            links: Vec::new(),
        };
        add(&mut collector);
        collector.links
    };
    let remember =
        |cache: &'w RowCache<Box<[Link]>>, def: Def, add: &dyn Fn(&mut Collector<'_>)| {
            Cow::Borrowed(&**cache.get_or_insert_with(def.token, || collect(def, add).into()))
        };
    match context {
        Context::Body(def) => remember(&known(def).bodies, def, &|it| it.body(def, None)),
        Context::Bound(def, binding) => collect(def, &|it| it.body(def, Some(binding))).into(),
        Context::Type(def) if calls.roots() == Roots::Everything => {
            remember(&known(def).library_types, def, &|it| it.library_type(def))
        }
        Context::Type(def) => collect(def, &|it| it.program_type(def, calls)).into(),
        Context::Slot { method, owner, receiver } => {
            collect(method, &|it| it.slot(method, owner, receiver, calls)).into()
        }
    }
}

/// Collects the links of one context, each at the first site that has it.
struct Collector<'w> {
    workspace: &'w Workspace,
    site: Site,
    binding: Option<Binding>,
    seen: FxHashSet<(Reason, Context, TypeId, TypeList)>,
    links: Vec<Link>,
}

impl Collector<'_> {
    fn body(&mut self, method: Def, binding: Option<Binding>) {
        let workspace = self.workspace;
        let receivers = LazyCell::new(|| workspace.receiver_types(method));
        self.binding = binding;
        if matches!(workspace.evidence(method), Err(Opaque::Intrinsic)) {
            return;
        }
        workspace.dependencies(method, |dependency| {
            self.site = Site { def: method, offset: dependency.offset };
            let by_name = matches!(
                dependency.reason,
                calls::Reason::Reflection | calls::Reason::UnsafeAccessor
            );
            let receiver = || receivers.get(&dependency.offset.filter(|_| !by_name)?).copied();
            self.follow(
                dependency.what,
                if by_name { Reason::CallsByName } else { Reason::Calls },
                receiver,
            );
        });
    }

    fn follow(&mut self, used: Use, calls: Reason, receiver: impl FnOnce() -> Option<TypeId>) {
        match used {
            Use::Call(Callee::Exact(method)) => self.call(calls, method),
            Use::Call(Callee::Virtual(method)) => {
                // The class got its own arguments when it was allocated.
                if self.workspace.types().list_shape(method.arguments).is_open() {
                    let receiver = receiver()
                        .and_then(|it| binding::class_of(self.workspace, it, self.binding))
                        .unwrap_or_else(|| self.workspace.owner(method.def));
                    let slot = Context::Slot { method: method.def, owner: method.owner, receiver };
                    self.link(calls, slot, method.owner, method.arguments);
                }
                self.pass_arguments_of(method);
            }
            Use::New(constructor) => {
                self.activate(Reason::Allocates, self.workspace.allocated_type(constructor.owner));
                self.call(calls, constructor);
            }
            Use::Box(ty) => {
                self.activate(Reason::Allocates, self.workspace.allocated_type(ty));
                self.mention(ty);
            }
            Use::Statics(ty) => {
                self.initialize(ty);
                self.mention(ty);
            }
            Use::Mention(ty) => self.mention(ty),
            Use::Construct(ty) => {
                self.activate(Reason::Allocates, ty);
                self.construct(ty);
            }
            // A default comparer, for one, has the arguments that it was picked for and nests none.
            _ => {}
        }
    }

    fn slot(&mut self, method: Def, owner: TypeId, receiver: Def, calls: &CallGraph<'_>) {
        let declared = Method { owner, ..self.workspace.own_method(method) };
        for found in calls.targets_on(receiver, declared).implementations {
            let (reason, to) = (Reason::Dispatches(found.class), Context::Body(found.method));
            self.link(reason, to, TypeId::UNKNOWN, declared.arguments);
        }
    }

    fn program_type(&mut self, class: Def, calls: &CallGraph<'_>) {
        self.supertypes(class);
        if self.workspace.static_constructor(class).is_some_and(|it| calls.reaches(it)) {
            self.initialize(self.workspace.own_type(class));
        }
        for &method in calls.dispatched_on(class) {
            self.call(Reason::Receives, Method { arguments: TypeList::EMPTY, ..method });
        }
    }

    fn library_type(&mut self, class: Def) {
        let workspace = self.workspace;
        let (metadata, own) = (workspace.metadata(class), workspace.own_type(class));
        let methods = || metadata.methods_of(class.token).map(|it| Def::new(class.module, it));
        self.supertypes(class);
        let has_code =
            |&it: &Def| workspace.evidence(it).is_ok() || workspace.unsafe_accessor(it).is_some();
        for method in methods().filter(has_code) {
            self.link(Reason::Keeps, Context::Body(method), own, TypeList::EMPTY);
        }
        for field in metadata.fields_of(class.token).map(|it| Def::new(class.module, it)) {
            self.declare(field, workspace.field_type(field));
        }
        for method in methods() {
            let Some(signature) = workspace.signature(method) else { continue };
            self.declare(method, signature.returns);
            for &parameter in workspace.types().items(signature.parameters) {
                self.declare(method, parameter);
            }
        }
    }

    fn supertypes(&mut self, class: Def) {
        let workspace = self.workspace;
        let listed = workspace.metadata(class).rows_of::<rows::InterfaceImpl>(class.token);
        let interfaces = listed.map(|row| workspace.resolve_type(class.module, row.interface()));
        for supertype in workspace.base_type(class).into_iter().chain(interfaces) {
            self.activate_parts(Reason::Inherits(supertype), supertype);
        }
    }

    fn declare(&mut self, member: Def, ty: TypeId) {
        self.site = Site::of(member);
        self.activate_parts(Reason::Declares(ty), ty);
    }

    fn call(&mut self, reason: Reason, method: Method) {
        if method.def.is_resolved() && self.passes_parameter(method.owner, method.arguments) {
            let to = binding::of(self.workspace, method, self.binding)
                .map_or(Context::Body(method.def), |it| Context::Bound(method.def, it));
            self.link(reason, to, method.owner, method.arguments);
        }
        self.pass_arguments_of(method);
    }

    fn initialize(&mut self, ty: TypeId) {
        let constructor = self.open_class(ty).and_then(|it| self.workspace.static_constructor(it));
        if let Some(constructor) = constructor {
            self.link(Reason::Initializes, Context::Body(constructor), ty, TypeList::EMPTY);
        }
    }

    fn construct(&mut self, ty: TypeId) {
        let constructor = self.open_class(ty).and_then(|it| self.workspace.default_constructor(it));
        if let Some(constructor) = constructor {
            self.link(Reason::Constructs, Context::Body(constructor), ty, TypeList::EMPTY);
        }
    }

    fn pass_arguments_of(&mut self, method: Method) {
        self.mention(method.owner);
        self.pass(method.def, method.arguments);
    }

    /// Naming a type runs none of its code, but passes its arguments.
    fn mention(&mut self, ty: TypeId) {
        let types = self.workspace.types();
        match types.get(ty) {
            _ if !types.shape(ty).is_open() => {}
            Type::Named(def, arguments) => self.pass(def, arguments),
            _ => types.parts(ty).for_each(|part| self.mention(part)),
        }
    }

    fn pass(&mut self, generic: Def, arguments: TypeList) {
        let workspace = self.workspace;
        for (index, &argument) in workspace.types().items(arguments).iter().enumerate() {
            self.activate(Reason::Passes, argument);
            self.mention(argument);
            if self.open_class(argument).is_some() && may_construct(workspace, generic, index) {
                self.construct(argument);
            }
        }
    }

    fn activate_parts(&mut self, reason: Reason, ty: TypeId) {
        let types = self.workspace.types();
        if types.shape(ty).has_class_parameter() {
            self.activate(reason, ty);
            types.parts(ty).for_each(|part| self.activate_parts(reason, part));
        }
    }

    fn activate(&mut self, reason: Reason, ty: TypeId) {
        if let Some(class) = self.open_class(ty) {
            self.link(reason, Context::Type(class), ty, TypeList::EMPTY);
        }
    }

    fn open_class(&self, ty: TypeId) -> Option<Def> {
        let types = self.workspace.types();
        match types.get(ty) {
            Type::Named(def, _) if def.is_resolved() && types.shape(ty).is_open() => Some(def),
            _ => None,
        }
    }

    fn passes_parameter(&self, owner: TypeId, arguments: TypeList) -> bool {
        let types = self.workspace.types();
        types.list_shape(arguments).is_open() || types.shape(owner).is_open()
    }

    fn link(&mut self, reason: Reason, to: Context, owner: TypeId, arguments: TypeList) {
        if self.passes_parameter(owner, arguments)
            && to.def().is_resolved()
            && self.seen.insert((reason, to, owner, arguments))
        {
            self.links.push(Link { site: self.site, reason, to, owner, arguments });
        }
    }
}

/// Whether a generic type or method can call the default constructor of one of its arguments.
fn may_construct(workspace: &Workspace, generic: Def, index: usize) -> bool {
    let metadata = workspace.metadata(generic);
    let mut parameters = metadata.rows_of::<rows::GenericParam>(generic.token);
    parameters.any(|it| usize::from(it.number()) == index && it.flags().needs_default_constructor())
}
