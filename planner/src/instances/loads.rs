//! The assemblies that compiling an instance can load.

use std::rc::Rc;

use cilplan_analyzer::il::{Handler, Opcode};
use cilplan_analyzer::metadata::rows;
use cilplan_analyzer::{Operand, Workspace};
use cilplan_model::{Def, Method, ModuleId, Table, Type, TypeId};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::canonical;

/// The most bytes of IL that the JIT inlines without being told to, or having a profile.
const INLINE_BYTES: usize = 128;

/// The JIT stops inlining long before it has taken in this many methods.
const INLINED_METHODS: usize = 2_000;

type Modules = SmallVec<[ModuleId; 4]>;

/// What the runtime can do for a type or a method of some module.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    /// Load a type, or resolve a call of a method.
    Load(Def),
    /// Read the body of a method.
    Read(Def),
}

/// What one step leads to directly.
#[derive(Default)]
struct Effects {
    modules: IndexSet<ModuleId, FxBuildHasher>,
    loads: IndexSet<Def, FxBuildHasher>,
    is_unknown: bool,
}

/// Works out what instances need, and remembers what they have in common.
pub(super) struct AssemblyLoads<'w> {
    workspace: &'w Workspace,
    /// For each module, the facades on the way to the types that it refers to.
    routes: FxHashMap<ModuleId, FxHashMap<TypeId, Modules>>,
    direct: FxHashMap<Step, Rc<Effects>>,
    whole: FxHashMap<Step, Option<Modules>>,
    inlined: FxHashMap<Method, Rc<[Method]>>,
}

impl<'w> AssemblyLoads<'w> {
    pub(super) fn new(workspace: &'w Workspace) -> Self {
        let (routes, direct, whole, inlined) = Default::default();
        Self { workspace, routes, direct, whole, inlined }
    }

    /// The modules that must be loaded first, in the order of their keys. `None` if the instance is
    /// not safe to compile early: it needs something unknown, or a module that has an initializer,
    /// which the runtime would run on the compiling thread.
    pub(super) fn of(&mut self, instance: Method) -> Option<Vec<ModuleId>> {
        let workspace = self.workspace;
        let mut steps = FxHashSet::default();
        let mut bodies = IndexSet::<_, FxBuildHasher>::from_iter([instance]);
        let mut next = 0;
        while let Some(&method) = bodies.get_index(next).filter(|_| next < INLINED_METHODS) {
            next += 1;
            steps.insert(Step::Read(method.def));
            bodies.extend(self.inlined(method).iter().copied());
        }
        for argument in canonical::arguments(workspace, instance) {
            each_named(workspace, argument, &mut |def| _ = steps.insert(Step::Load(def)));
        }

        let mut modules = FxHashSet::default();
        for step in steps {
            modules.extend(self.whole(step)?);
        }
        let is_safe = |&module: &ModuleId| {
            !workspace.identity(module).is_reference_assembly
                && workspace.module_initializer(module).is_none()
        };
        let mut modules: Vec<_> = modules.into_iter().collect();
        modules.sort_by_key(|&module| workspace.key(module));
        modules.iter().all(is_safe).then_some(modules)
    }

    /// The callees that an optimizing compilation of `method` may take into it.
    fn inlined(&mut self, method: Method) -> Rc<[Method]> {
        let (workspace, types) = (self.workspace, self.workspace.types());
        let find = || {
            let Some(body) = workspace.runnable_body(method.def) else { return Rc::default() };
            let arguments = types.arguments_within(method);
            let callees = body.prefixed().map_while(Result::ok).filter_map(|instruction| {
                let (module, token) = (method.def.module, instruction.token());
                if !matches!(instruction.opcode, Opcode::Call | Opcode::Callvirt | Opcode::Newobj) {
                    return None;
                }
                let callee =
                    types.substitute_method(workspace.resolve_method(module, token)?, arguments);
                let receiver = instruction
                    .constrained
                    .map(|it| types.substitute(workspace.resolve_type(module, it), arguments));
                let exact = receiver.and_then(|it| workspace.dispatch(it, callee).method());
                canonical::of_method(workspace, exact.unwrap_or(callee))
            });
            callees.filter(|callee| can_be_inlined(workspace, callee.def)).collect()
        };
        Rc::clone(self.inlined.entry(method).or_insert_with(find))
    }

    /// The modules of a step and of all that it leads to.
    fn whole(&mut self, step: Step) -> Option<Modules> {
        if let Some(known) = self.whole.get(&step) {
            return known.clone();
        }
        let mut all = Effects::default();
        let (mut next, mut taken) = (Some(step), 0);
        while let Some(step) = next {
            let effects = self.direct(step);
            all.modules.extend(&effects.modules);
            all.loads.extend(&effects.loads);
            all.is_unknown |= effects.is_unknown;
            next = all.loads.get_index(taken).copied().map(Step::Load);
            taken += 1;
        }
        let modules = (!all.is_unknown).then(|| all.modules.into_iter().collect());
        self.whole.entry(step).or_insert(modules).clone()
    }

    fn direct(&mut self, step: Step) -> Rc<Effects> {
        let (Step::Load(def) | Step::Read(def)) = step;
        let workspace = self.workspace;
        let effects = self.direct.entry(step).or_insert_with(|| {
            let routes =
                self.routes.entry(def.module).or_insert_with(|| routes(workspace, def.module));
            let mut notes = Notes { workspace, routes, effects: Effects::default() };
            notes.effects.modules.insert(def.module);
            match step {
                Step::Read(_) => notes.body(def),
                Step::Load(_) if def.token.is(Table::TypeDef) => notes.type_definition(def),
                Step::Load(_) => notes.member(def),
            }
            Rc::new(notes.effects)
        });
        Rc::clone(effects)
    }
}

/// Collects what the rows and code of one module name.
struct Notes<'a> {
    workspace: &'a Workspace,
    routes: &'a FxHashMap<TypeId, Modules>,
    effects: Effects,
}

impl Notes<'_> {
    fn body(&mut self, def: Def) {
        let workspace = self.workspace;
        self.effects.loads.insert(def);
        let Some(body) = workspace.runnable_body(def) else {
            self.effects.is_unknown = true;
            return;
        };
        let locals = workspace.locals(def.module, body.locals());
        locals.into_iter().flatten().for_each(|local| self.ty(local.ty));
        for clause in body.clauses().unwrap_or_default() {
            if let Handler::Catch(token) = clause.kind {
                self.ty(workspace.resolve_type(def.module, token));
            }
        }
        for instruction in body.instructions().map_while(Result::ok) {
            let named = Def::new(def.module, instruction.token());
            if instruction.opcode == Opcode::Calli {
                self.signature(named);
            } else if instruction.opcode.operand().names_row() {
                self.operand(named);
            }
        }
    }

    fn operand(&mut self, named: Def) {
        let workspace = self.workspace;
        let (member, owner) = match workspace.resolve(named.module, named.token) {
            Some(Operand::Type(ty)) => return self.ty(ty),
            Some(Operand::Field(field)) => {
                self.ty(workspace.field_type(named));
                (field.def, field.owner)
            }
            Some(Operand::Method(method)) => {
                workspace.types().items(method.arguments).iter().for_each(|&it| self.ty(it));
                self.signature(named);
                self.effects.is_unknown |= is_bound_when_compiled(workspace, method.def);
                (method.def, method.owner)
            }
            None => return self.ty(TypeId::UNKNOWN),
        };
        self.ty(owner);
        if member.is_resolved() {
            self.effects.loads.insert(member);
        }
    }

    fn member(&mut self, def: Def) {
        self.effects.loads.insert(self.workspace.owner(def));
        if def.token.is(Table::Field) {
            self.ty(self.workspace.field_type(def));
        } else {
            self.signature(def);
            self.constraints(def);
        }
    }

    /// A type is loaded with its base, its interfaces, and the structs that its fields hold.
    fn type_definition(&mut self, def: Def) {
        let (workspace, metadata) = (self.workspace, self.workspace.metadata(def));
        let interfaces = metadata.rows_of::<rows::InterfaceImpl>(def.token);
        let interfaces = interfaces.map(|row| workspace.resolve_type(def.module, row.interface()));
        let structs = (metadata.fields_of(def.token))
            .map(|field| workspace.field_type(Def::new(def.module, field)))
            .filter(|&ty| workspace.is_value_type(ty) != Some(false));
        workspace
            .base_type(def)
            .into_iter()
            .chain(interfaces)
            .chain(structs)
            .for_each(|it| self.ty(it));
        self.constraints(def);
    }

    fn constraints(&mut self, def: Def) {
        let (workspace, metadata) = (self.workspace, self.workspace.metadata(def));
        for parameter in metadata.rows_of::<rows::GenericParam>(def.token) {
            for row in metadata.rows_of::<rows::GenericParamConstraint>(parameter.token()) {
                self.ty(workspace.resolve_type(def.module, row.constraint()));
            }
        }
    }

    fn signature(&mut self, def: Def) {
        let Some(signature) = self.workspace.signature(def) else {
            return self.ty(TypeId::UNKNOWN);
        };
        self.workspace.types().items(signature.parameters).iter().for_each(|&it| self.ty(it));
        self.ty(signature.returns);
    }

    fn ty(&mut self, ty: TypeId) {
        let (workspace, effects) = (self.workspace, &mut self.effects);
        effects.is_unknown |= !workspace.types().shape(ty).is_resolved();
        effects.modules.extend(self.routes.get(&ty).into_iter().flatten());
        each_named(workspace, ty, &mut |def| {
            let bare = workspace.resolve_type(def.module, def.token);
            effects.modules.extend(self.routes.get(&bare).into_iter().flatten());
            effects.loads.insert(def);
        });
    }
}

/// The JIT binds such an import while it compiles a caller, which runs the program's own resolver.
fn is_bound_when_compiled(workspace: &Workspace, callee: Def) -> bool {
    let metadata = workspace.metadata(callee);
    let namespace = "System.Runtime.InteropServices";
    metadata.row::<rows::MethodDef>(callee.token).flags().is_pinvoke()
        && metadata.attribute(callee.token, namespace, "SuppressGCTransitionAttribute").is_some()
        && !workspace.is_platform(callee.module)
}

fn each_named(workspace: &Workspace, ty: TypeId, visit: &mut impl FnMut(Def)) {
    if let Type::Named(def, _) = workspace.types().get(ty)
        && def.is_resolved()
    {
        visit(def);
    }
    workspace.types().parts(ty).for_each(|part| each_named(workspace, part, visit));
}

/// The modules that the runtime opens to resolve each `TypeRef` of a module.
fn routes(workspace: &Workspace, module: ModuleId) -> FxHashMap<TypeId, Modules> {
    let mut routes = FxHashMap::<_, Modules>::default();
    for token in workspace.module(module).metadata().tokens(Table::TypeRef) {
        let route = routes.entry(workspace.resolve_type(module, token)).or_default();
        route.extend(workspace.route(module, token));
    }
    routes
}

fn can_be_inlined(workspace: &Workspace, def: Def) -> bool {
    let flags = workspace.metadata(def).row::<rows::MethodDef>(def.token).impl_flags();
    let fits = |size| size <= INLINE_BYTES || flags.is_aggressive_inlining();
    !flags.is_no_inlining()
        && workspace.runnable_body(def).is_some_and(|body| fits(body.code().len()))
}
