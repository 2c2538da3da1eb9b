//! Whether generic arguments meet their constraints (ECMA-335 II.9.11 and II.10.1.7).

use cilplan_model::{Arguments, Def, Method, Table, Type, TypeId, TypeList};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{Fault, Kind};
use crate::Workspace;
use crate::metadata::rows;

const COVARIANT: u32 = 0x01;
const CONTRAVARIANT: u32 = 0x02;
const CLASS: u32 = 0x04;
const STRUCT: u32 = 0x08;
const NEW: u32 = 0x10;
const ALLOWS_REF_STRUCT: u32 = 0x20;

/// What a generic parameter asks of its argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Requirement {
    /// `class`.
    Class,
    /// `struct`.
    Struct,
    /// `new()`.
    New,
    /// It lacks `allows ref struct`.
    NoRefStruct,
    /// A base class or interface.
    Type(TypeId),
    /// It is not `in` or `out` as a variant parameter of its user needs it to be.
    Variance,
}

impl Workspace {
    /// What a `GenericParam` row asks of its argument, with types in terms of its owner.
    #[doc(hidden)]
    pub fn requirements(&self, parameter: Def) -> impl Iterator<Item = Requirement> {
        let flags = self.parameter_flags(parameter) ^ ALLOWS_REF_STRUCT;
        let special = [
            (CLASS, Requirement::Class),
            (STRUCT, Requirement::Struct),
            (NEW, Requirement::New),
            (ALLOWS_REF_STRUCT, Requirement::NoRefStruct),
        ];
        (special.into_iter().filter(move |it| flags & it.0 != 0).map(|it| it.1))
            .chain(self.bounds(parameter).map(Requirement::Type))
    }

    /// The generic parameters of a type or method, in order.
    #[doc(hidden)]
    pub fn generic_parameters(&self, owner: Def) -> impl Iterator<Item = Def> {
        let rows = self.metadata(owner).rows_of::<rows::GenericParam>(owner.token);
        rows.map(move |row| Def::new(owner.module, row.token()))
    }

    /// The type or method that has a `GenericParam` row.
    #[doc(hidden)]
    pub fn parameter_owner(&self, parameter: Def) -> Def {
        let row = self.metadata(parameter).row::<rows::GenericParam>(parameter.token);
        Def::new(parameter.module, row.owner())
    }

    /// Whether a generic type or method has constraints beyond the usual ban on `ref struct`s.
    pub(super) fn is_constrained(&self, ty: Def) -> bool {
        let mut requirements = self.generic_parameters(ty).flat_map(|it| self.requirements(it));
        requirements.any(|it| it != Requirement::NoRefStruct)
    }

    /// The first constraint that is broken within `ty`, as the type or method `scope` writes it.
    pub(super) fn broken_constraint(&self, ty: TypeId, scope: Def) -> Option<Fault> {
        let types = self.types();
        let own = || match types.get(ty) {
            Type::Named(def, list) if def.is_resolved() => {
                self.check_arguments(def, list, Arguments::of_class(list), scope)
            }
            Type::Vector(element) | Type::Array(element, _) => {
                let element =
                    self.named_definition(element).filter(|&it| self.is_ref_struct(it))?;
                Some(Fault::Misused(element, super::Misuse::StoredRefStruct))
            }
            _ => None,
        };
        types.parts(ty).find_map(|part| self.broken_constraint(part, scope)).or_else(own)
    }

    /// Whether the runtime is sure to refuse a type with these arguments, or a method of it.
    #[doc(hidden)]
    pub fn breaks_constraint(&self, ty: TypeId, method: Option<Method>, scope: Def) -> bool {
        let of_method = || self.broken_method_constraint(method?, scope);
        self.broken_constraint(ty, scope).or_else(of_method).is_some()
    }

    /// The first constraint that the arguments of a generic method break.
    pub(super) fn broken_method_constraint(&self, method: Method, scope: Def) -> Option<Fault> {
        let types = self.types();
        let within = types.arguments_within(method);
        (types.items(method.arguments).iter().find_map(|&it| self.broken_constraint(it, scope)))
            .or_else(|| self.check_arguments(method.def, method.arguments, within, scope))
    }

    fn check_arguments(
        &self,
        owner: Def,
        list: TypeList,
        within: Arguments,
        scope: Def,
    ) -> Option<Fault> {
        let types = self.types();
        self.generic_parameters(owner).zip(types.items(list)).find_map(|(parameter, &argument)| {
            let broken = (self.requirements(parameter))
                .map(|it| match it {
                    Requirement::Type(bound) => Requirement::Type(types.substitute(bound, within)),
                    special => special,
                })
                .find(|&it| self.meets(argument, it, scope) == Some(false))?;
            let is_sure = |def: Def| self.is_sure_to_meet(scope.module, def.module);
            (is_sure(owner) && self.named_definition(argument).is_none_or(is_sure))
                .then_some(Fault::BrokenConstraint(parameter, argument, broken))
        })
    }

    /// Whether an argument meets a requirement, if that can be told.
    fn meets(&self, argument: TypeId, requirement: Requirement, scope: Def) -> Option<bool> {
        if let Some(parameter) = self.parameter_in(scope, argument) {
            return self.implies(parameter, argument, requirement, scope);
        }
        let def = self.named_definition(argument);
        Some(match requirement {
            Requirement::Class => !self.is_value_type(argument)?,
            Requirement::Struct => {
                self.is_value_type(argument)?
                    && !def.is_some_and(|it| self.is_named(it, "System", "Nullable`1"))
            }
            Requirement::New => {
                self.is_value_type(argument)?
                    || self.is_constructible(self.definition_of(argument, scope.module)?)
            }
            Requirement::NoRefStruct => !self.is_ref_struct(def?),
            Requirement::Type(bound) => self.derives(argument, bound, scope)?,
            Requirement::Variance => true,
        })
    }

    /// Whether every argument of a parameter of `scope` meets a requirement.
    fn implies(
        &self,
        parameter: Def,
        ty: TypeId,
        requirement: Requirement,
        scope: Def,
    ) -> Option<bool> {
        let flags = self.parameter_flags(parameter);
        let mut bounds = IndexSet::<TypeId, FxBuildHasher>::from_iter([ty]);
        let mut next = 0;
        while let Some(&bound) = bounds.get_index(next) {
            bounds
                .extend(self.parameter_in(scope, bound).into_iter().flat_map(|it| self.bounds(it)));
            next += 1;
        }
        let any_bound = |test: &dyn Fn(TypeId) -> Option<bool>| {
            let answers: Vec<_> = bounds.iter().map(|&it| test(it)).collect();
            let is_certain = answers.contains(&Some(true)) || !answers.contains(&None);
            is_certain.then(|| answers.contains(&Some(true)))
        };
        let has = |bound, flag| {
            self.parameter_in(scope, bound).map(|it| self.parameter_flags(it) & flag != 0)
        };
        // An override can inherit a bound such as `int`, which only that type meets.
        let is_struct = |bound| self.is_value_type(bound);
        match requirement {
            Requirement::NoRefStruct => Some(flags & ALLOWS_REF_STRUCT == 0),
            Requirement::Struct => any_bound(&|it| has(it, STRUCT).or_else(|| is_struct(it))),
            Requirement::New => any_bound(&|it| has(it, STRUCT | NEW).or_else(|| is_struct(it))),
            Requirement::Class => any_bound(&|it| {
                has(it, CLASS).or_else(|| {
                    let def = self.definition_of(it, scope.module)?;
                    let admits_values =
                        ["Object", "ValueType", "Enum"].map(|it| self.is_named(def, "System", it));
                    Some(self.kind(def)? == Kind::Class && !admits_values.contains(&true))
                })
            }),
            Requirement::Type(wanted) => any_bound(&|it| match has(it, STRUCT) {
                Some(is_struct) => Some(
                    it == wanted
                        || wanted == TypeId::OBJECT
                        || is_struct && self.is_value_type_class(wanted),
                ),
                None => self.derives(it, wanted, scope),
            }),
            Requirement::Variance => Some(true),
        }
    }

    /// Whether a type has a base class or interface. Variance and arrays leave that open.
    fn derives(&self, ty: TypeId, bound: TypeId, scope: Def) -> Option<bool> {
        let types = self.types();
        if ty == bound || bound == TypeId::OBJECT {
            return Some(true);
        }
        let lists_it = |def| self.declared_interfaces(def).types.contains(&bound);
        if !types.shape(bound).is_open() && self.named_definition(ty).is_some_and(lists_it) {
            return Some(true);
        }
        let wanted = self.definition_of(bound, scope.module)?;
        if matches!(types.get(ty), Type::Vector(_) | Type::Array(..)) {
            return None;
        }
        let interfaces = self.interfaces(ty, scope.module);
        let is_variant = || self.generic_parameters(wanted).any(|it| self.variance(it) != 0);
        let mut is_certain = !interfaces.is_partial;
        for supertype in self.ancestors(ty, scope.module).map(|it| it.ty).chain(interfaces.types) {
            if self.type_likeness(supertype, self, bound).is_some() {
                return Some(true);
            }
            let def = self.named_definition(supertype);
            is_certain &=
                types.shape(supertype).is_resolved() && !(def == Some(wanted) && is_variant());
        }
        let is_sure = |it: crate::Ancestor| {
            it.ty == TypeId::OBJECT && ty != it.ty
                || it.def.is_some_and(|it| self.is_sure_to_meet(scope.module, it.module))
        };
        (is_certain && self.ancestors(ty, scope.module).all(is_sure)).then_some(false)
    }

    /// The first parameter, in what an interface or delegate extends or declares, that lacks the
    /// variance of the parameter that is passed to it (ECMA-335 II.9.7).
    pub(super) fn broken_variance(&self, ty: Def) -> Option<Fault> {
        self.generic_parameters(ty).find(|&it| self.variance(it) != 0)?;
        let methods = self.metadata(ty).methods_of(ty.token).map(|it| Def::new(ty.module, it));
        let signatures = methods
            .filter(|&it| self.method_flags(it).is_virtual())
            .filter_map(|it| self.signature(it));
        let declared = signatures.flat_map(|it| {
            let inputs = self.types().items(it.parameters).iter().map(|&ty| (ty, CONTRAVARIANT));
            inputs.chain([(it.returns, COVARIANT)])
        });
        let mut uses = self.listed_interfaces(ty).map(|it| (it, COVARIANT)).chain(declared);
        uses.find_map(|(used, position)| self.variance_fault(used, position, ty))
    }

    fn variance_fault(&self, ty: TypeId, position: u32, interface: Def) -> Option<Fault> {
        let Type::Named(def, list) = self.types().get(ty) else { return None };
        let pairs = self.generic_parameters(def).zip(self.types().items(list));
        pairs.filter(|_| def.is_resolved()).find_map(|(parameter, &argument)| {
            let inner = match self.variance(parameter) {
                COVARIANT => position,
                CONTRAVARIANT if position != 0 => position ^ (COVARIANT | CONTRAVARIANT),
                _ => 0,
            };
            let is_of_class = matches!(self.types().get(argument), Type::ClassParameter(_));
            match self
                .parameter_in(interface, argument)
                .filter(|_| is_of_class)
                .map(|it| self.variance(it))
            {
                None => self.variance_fault(argument, inner, interface),
                Some(own) => (own != 0
                    && own != inner
                    && self.is_sure_to_meet(interface.module, def.module))
                .then_some(Fault::BrokenConstraint(parameter, argument, Requirement::Variance)),
            }
        })
    }

    /// Whether an override asks more of its generic arguments than the method that it overrides.
    pub(super) fn constrains_more(&self, body: Def, overridden: Method) -> bool {
        let types = self.types();
        let arguments = Arguments::of_class(types.arguments_of(overridden.owner));
        let pairs = self.generic_parameters(body).zip(self.generic_parameters(overridden.def));
        pairs.into_iter().any(|(ours, theirs)| {
            let has = |wanted| self.requirements(theirs).any(|it| it == wanted);
            !self.requirements(ours).all(|requirement| match requirement {
                Requirement::New => has(requirement) || has(Requirement::Struct),
                Requirement::Type(bound)
                    if bound == TypeId::OBJECT || self.is_value_type_class(bound) =>
                {
                    true
                }
                Requirement::Type(bound) => self.bounds(theirs).any(|it| {
                    self.type_likeness(types.substitute(it, arguments), self, bound).is_some()
                }),
                special => has(special),
            })
        })
    }

    fn is_value_type_class(&self, ty: TypeId) -> bool {
        matches!(self.types().get(ty), Type::Named(def, _) if self.is_named(def, "System", "ValueType"))
    }

    /// The `GenericParam` row of a type or method that `ty` is, if it is one.
    fn parameter_in(&self, scope: Def, ty: TypeId) -> Option<Def> {
        let (owner, index) = match self.types().get(ty) {
            Type::MethodParameter(index) => (scope, index),
            Type::ClassParameter(index) if scope.token.is(Table::TypeDef) => (scope, index),
            Type::ClassParameter(index) => (self.owner(scope), index),
            _ => return None,
        };
        self.generic_parameters(owner).nth(index as usize)
    }

    fn bounds(&self, parameter: Def) -> impl Iterator<Item = TypeId> {
        let rows =
            self.metadata(parameter).rows_of::<rows::GenericParamConstraint>(parameter.token);
        rows.map(move |row| self.resolve_type(parameter.module, row.constraint()))
    }

    pub(super) fn variance(&self, parameter: Def) -> u32 {
        self.parameter_flags(parameter) & (COVARIANT | CONTRAVARIANT)
    }

    fn parameter_flags(&self, parameter: Def) -> u32 {
        self.metadata(parameter).row::<rows::GenericParam>(parameter.token).flags().0
    }
}
