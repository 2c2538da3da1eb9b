//! The contexts that filling a template may create.
//!
//! A runtime may set up a type's context as soon as it loads the type, so a slot is taken to create
//! that of every generic instance that it names, nested ones included.
//!
//! Inherited slots are never spelled out, since that is quadratic in the depth of a hierarchy. A
//! copy names only what the original names and what the arguments of the base type name. So those
//! arguments are dependencies of their own, and each stands for all the copies that mention it.

use std::ops::{BitOr, Range};

use cilplan_analyzer::Workspace;
use cilplan_format::templates::{Datum, Laziness, Slot};
use cilplan_model::{Arguments, Def, Table, Type, TypeId, TypeList, Types};

/// A set of a class's parameters. Those past the 64th count as that one, which errs towards lazy.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Parameters(u64);

impl Parameters {
    pub(super) fn only(position: usize) -> Self {
        Self(1 << position.min(63))
    }

    pub(super) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(super) fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl BitOr for Parameters {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A generic class or method with arguments: one context.
#[derive(Clone, Copy)]
pub(super) struct Instance {
    pub(super) owner: Def,
    pub(super) arguments: Arguments,
    /// The class parameters in its arguments.
    pub(super) mentions: Parameters,
    /// Whether an argument has a parameter nested in it.
    pub(super) grows: bool,
}

/// A slot, or an argument of the base type.
pub(super) struct Dependency {
    /// Its place among the template's instances.
    pub(super) instances: Range<usize>,
    pub(super) mentions: Parameters,
    /// The constructors around its deepest parameter.
    pub(super) depth: u32,
    /// What makes it lazy whatever the other templates hold.
    pub(super) lazy: Option<Laziness>,
}

/// The dependencies of one template: first the arguments of its base type, then the slots that it adds.
pub(super) struct Dependencies {
    slots: Vec<Slot>,
    all: Vec<Dependency>,
    instances: Vec<Instance>,
}

impl Dependencies {
    pub(super) fn new(
        workspace: &Workspace,
        scope: Arguments,
        slots: Vec<Slot>,
        base: TypeList,
    ) -> Self {
        let types = workspace.types();
        let mut walk = Walk { workspace, types, scope, instances: Vec::new(), is_valid: true };
        let arguments = types.items(base);
        let mut all = Vec::with_capacity(arguments.len() + slots.len());
        // An argument that is not known must not cost every other subclass its eager slots.
        all.extend(
            arguments
                .iter()
                .map(|&it| Dependency { lazy: None, ..walk.dependency(Slot::Type(it)) }),
        );
        all.extend(slots.iter().map(|&slot| walk.dependency(slot)));
        Self { slots, all, instances: walk.instances }
    }

    pub(super) fn slots(&self) -> &[Slot] {
        &self.slots
    }

    pub(super) fn all(&self) -> &[Dependency] {
        &self.all
    }

    pub(super) fn base_arguments(&self) -> &[Dependency] {
        &self.all[..self.all.len() - self.slots.len()]
    }

    pub(super) fn instances(&self) -> &[Instance] {
        &self.instances
    }
}

struct Walk<'a> {
    workspace: &'a Workspace,
    types: &'a Types,
    scope: Arguments,
    instances: Vec<Instance>,
    /// Cleared by a parameter that is not in scope, and by a wrong number of arguments.
    is_valid: bool,
}

impl Walk<'_> {
    fn dependency(&mut self, slot: Slot) -> Dependency {
        let (types, start) = (self.types, self.instances.len());
        self.is_valid = true;
        let mut mentions = self.ty(slot.datum().ty());
        let mut is_resolved = slot.shape(types).is_resolved();
        match slot.datum() {
            Datum::Method(method) => mentions = mentions | self.list(method.arguments),
            Datum::Field(field) => is_resolved &= field.def.is_resolved(),
            Datum::Type(_) => {}
        }
        match slot {
            Slot::MethodContext(method) => {
                self.instance(method.def, types.arguments_within(method), mentions);
            }
            // Code creates contexts when it runs, not when it is found.
            Slot::MethodCode(_) => self.instances.truncate(start),
            // The methods of an array have no definition to be found.
            Slot::Method(method) if matches!(types.get(method.owner), Type::Array(..)) => {
                is_resolved = types.shape(method.owner).is_resolved();
            }
            _ => {}
        }
        let lazy = match slot {
            Slot::MethodCode(_) => Some(Laziness::CompilesCode),
            _ => (!is_resolved || !self.is_valid).then_some(Laziness::Unresolved),
        };
        let instances = start..self.instances.len();
        Dependency { instances, mentions, depth: slot.shape(types).parameter_depth(), lazy }
    }

    fn ty(&mut self, ty: TypeId) -> Parameters {
        let types = self.types;
        match types.get(ty) {
            Type::ClassParameter(position) => {
                self.is_valid &= (position as usize) < types.items(self.scope.class).len();
                Parameters::only(position as usize)
            }
            Type::MethodParameter(position) => {
                self.is_valid &= (position as usize) < types.items(self.scope.method).len();
                Parameters::default()
            }
            Type::Named(class, arguments) if !arguments.is_empty() => {
                let mentions = self.list(arguments);
                self.instance(class, Arguments::of_class(arguments), mentions);
                mentions
            }
            _ => types.parts(ty).fold(Parameters::default(), |all, part| all | self.ty(part)),
        }
    }

    fn list(&mut self, list: TypeList) -> Parameters {
        self.types.items(list).iter().fold(Parameters::default(), |all, &ty| all | self.ty(ty))
    }

    fn instance(&mut self, owner: Def, arguments: Arguments, mentions: Parameters) {
        if !owner.is_resolved() {
            return;
        }
        let (workspace, types) = (self.workspace, self.types);
        let count = |list| types.items(list).len();
        let (class, method_arity) = match owner.token.is(Table::TypeDef) {
            true => (owner, 0),
            false => (workspace.owner(owner), workspace.metadata(owner).generic_arity(owner.token)),
        };
        let arities = (count(types.arguments_of(workspace.own_type(class))), method_arity as usize);
        if arities == (count(arguments.class), count(arguments.method)) {
            let nests = |list| types.list_shape(list).parameter_depth() > 0;
            let grows = nests(arguments.class) || nests(arguments.method);
            self.instances.push(Instance { owner, arguments, mentions, grows });
        } else {
            self.is_valid = false;
        }
    }
}
