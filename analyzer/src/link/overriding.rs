//! Whether the virtual methods of a class fit those that it inherits (ECMA-335 II.10.3 and II.12.2).

use cilplan_model::{Def, Method, TypeId, TypeList};

use super::access::User;
use super::{Access, Fault, Lack, Misfit};
use crate::metadata::{Visibility, rows};
use crate::resolve::Provider;
use crate::{Dispatch, Workspace};

/// The flag of a virtual method that only code with access to it may override.
const STRICT: u32 = 0x200;

impl Workspace {
    /// The faults of the overrides of a class, by name or explicit.
    pub(super) fn override_faults(&self, class: Def) -> impl Iterator<Item = Fault> {
        let methods = self.metadata(class).methods_of(class.token);
        let by_name = methods.map(move |it| Def::new(class.module, it)).filter_map(move |method| {
            let overridden = self.overridden_method(method)?;
            let is_narrowed = match self.visibility(overridden.def) {
                Visibility::Public => self.visibility(method) != Visibility::Public,
                theirs => theirs.leaves_assembly() && !self.visibility(method).leaves_assembly(),
            };
            let narrowed =
                is_narrowed.then_some(Fault::BrokenOverride(overridden.def, Misfit::Narrowed));
            Some((overridden.def, self.override_fault(method, overridden).or(narrowed)?))
        });
        let explicit = self.explicit_overrides(class).filter_map(move |(declaration, body)| {
            let def =
                Some(declaration.def).filter(|it| it.is_resolved() && body.def.is_resolved())?;
            let owner = self.owner(def);
            let fault = if owner != class && !self.may_inherit(class, owner) {
                Fault::BrokenOverride(def, Misfit::NotInherited)
            } else if !self.method_flags(def).is_virtual() {
                Fault::BrokenOverride(def, Misfit::NotVirtual)
            } else {
                self.override_fault(body.def, declaration)?
            };
            Some((def, fault))
        });
        (by_name.chain(explicit))
            .filter(move |(overridden, _)| self.is_sure_to_meet(class.module, overridden.module))
            .map(|(_, fault)| fault)
    }

    fn override_fault(&self, body: Def, overridden: Method) -> Option<Fault> {
        let (def, flags) = (overridden.def, self.method_flags(overridden.def));
        if flags.is_final() {
            Some(Fault::BrokenOverride(def, Misfit::Sealed))
        } else if flags.0 & STRICT != 0 && !self.may_use(def, User::of(self.owner(body))) {
            Some(Fault::Inaccessible(def, Access::Loader))
        } else {
            self.constrains_more(body, overridden)
                .then_some(Fault::BrokenOverride(def, Misfit::Constrained))
        }
    }

    /// The methods of a class or interface that a class must implement to derive from it, whether
    /// it declares them or inherits them from a class.
    #[doc(hidden)]
    pub fn abstract_methods(&self, ty: Def) -> impl Iterator<Item = Method> {
        let ancestors = self.ancestors(self.own_type(ty), ty.module).filter_map(|it| it.def);
        // A class that is not abstract has none, or else does not load for faults of its own.
        let holders =
            ancestors.take_while(move |&it| it == ty || self.type_flags(it).is_abstract());
        (holders.flat_map(|holder| self.virtual_methods(holder)))
            .filter(|&method| self.method_flags(method).is_abstract())
            .filter_map(move |method| match self.is_interface(ty) {
                true => Some(self.own_method(method)),
                false => self.virtual_dispatch(ty, method).method().filter(|it| it.def == method),
            })
    }

    /// What a class that is not abstract has left unimplemented, or has implemented amiss.
    pub(super) fn implementation_faults(&self, class: Def, faults: &mut Vec<Fault>) {
        // A reference assembly may leave out the override of what only its own assembly can see.
        let is_shown = |method: Def| {
            !self.identity(method.module).is_reference_assembly
                || self.visibility(method).leaves_assembly()
        };
        let abstracts = self.abstract_methods(class).map(|it| it.def).filter(|&it| is_shown(it));
        let mut found: Vec<_> =
            abstracts.map(|it| (it, Fault::Unimplemented(it, Lack::Absent))).collect();

        let interfaces = self.own_interfaces(class);
        let has_abstract_base =
            self.parent_class(class).is_some_and(|it| self.type_flags(it).is_abstract());
        let to_check = if has_abstract_base { interfaces } else { self.declared_interfaces(class) };
        for &instance in to_check.types.iter().filter(|&&it| self.types().shape(it).is_resolved()) {
            let Some(interface) =
                self.named_definition(instance).filter(|&it| self.is_interface(it))
            else {
                continue;
            };
            for method in self.virtual_methods(interface) {
                let fault = self.interface_fault(class, instance, method);
                let is_hidden = |_: &Fault| self.may_be_implemented_unseen(class, interface);
                found.extend(fault.filter(|it| !is_hidden(it)).map(|it| (method, it)));
            }
        }

        let is_sure = |def: Def| self.is_sure_to_meet(class.module, def.module);
        let knows_ancestors = || {
            let mut parents =
                std::iter::successors(self.parent_class(class), |&it| self.parent_class(it));
            parents.all(|it| is_sure(it) || self.is_named(it, "System", "ValueType"))
        };
        if !found.is_empty() && knows_ancestors() {
            let is_certain = |&(method, _): &(Def, Fault)| {
                is_sure(method) && !self.may_override_unresolved(class, method)
            };
            faults.extend(found.into_iter().filter(is_certain).map(|it| it.1));
        }
    }

    fn interface_fault(&self, class: Def, instance: TypeId, method: Def) -> Option<Fault> {
        let lack = match self.provider(class, instance, method) {
            Provider::Itself if self.method_flags(method).is_abstract() => Lack::Absent,
            Provider::Interface(Dispatch::To(it)) if self.method_flags(it.def).is_abstract() => {
                Lack::Reabstracted
            }
            Provider::Rivals(one, other) => {
                Lack::Ambiguous(self.named_definition(one)?, self.named_definition(other)?)
            }
            Provider::Class(Dispatch::To(body)) if self.owner(body.def) == class => {
                let declaration =
                    Method { def: method, owner: instance, arguments: TypeList::EMPTY };
                let constrains_more = self.constrains_more(body.def, declaration);
                return constrains_more
                    .then_some(Fault::BrokenOverride(method, Misfit::Constrained));
            }
            _ => return None,
        };
        Some(Fault::Unimplemented(method, lack))
    }

    /// COM implements an imported class, and a reference assembly may leave out private methods.
    fn may_be_implemented_unseen(&self, class: Def, interface: Def) -> bool {
        std::iter::successors(Some(class), |&it| self.parent_class(it)).any(|it| {
            (self.type_flags(it).is_import() || self.identity(it.module).is_reference_assembly)
                && self.may_inherit(it, interface)
        })
    }

    /// Whether an explicit override with the name of `method` could not be resolved.
    fn may_override_unresolved(&self, class: Def, method: Def) -> bool {
        let name = |it: Def| self.metadata(it).member_name(it.token);
        let mut overrides = self.explicit_overrides(class);
        overrides.any(|(it, _)| {
            !it.def.is_resolved()
                && name(it.def) == name(method)
                && self.missing_member(it.def).is_none()
        })
    }

    fn virtual_methods(&self, ty: Def) -> impl Iterator<Item = Def> {
        let metadata = self.metadata(ty);
        let rows = metadata.methods_of(ty.token).map(|it| metadata.row::<rows::MethodDef>(it));
        // A gap only keeps the place of COM methods that were left out.
        (rows
            .filter(|it| it.flags().is_virtual() && !it.name().as_bytes().starts_with(b"_VtblGap")))
        .map(move |it| Def::new(ty.module, it.token()))
    }
}
