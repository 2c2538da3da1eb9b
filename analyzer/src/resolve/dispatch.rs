//! Which method a virtual or interface call runs for a receiver (ECMA-335 II.10.3 and II.12.2).

use cilplan_model::{Arguments, Def, Method, Type, TypeId, TypeList};
use smallvec::SmallVec;

use super::{Ancestor, Sought};
use crate::Workspace;
use crate::metadata::rows;

/// What a call runs when its receiver has a given exact type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    /// This method. It is abstract only if the receiver's type is.
    To(Method),
    /// Nothing: the type neither derives from the method's class nor implements its interface.
    NotImplemented,
    /// It cannot be told, because a type is missing or the runtime decides.
    Unknown,
}

impl Dispatch {
    /// The method, if there is one and it is known.
    pub fn method(self) -> Option<Method> {
        match self {
            Self::To(method) => Some(method),
            _ => None,
        }
    }

    pub(crate) fn map(self, change: impl FnOnce(Method) -> Method) -> Self {
        self.method().map_or(self, |method| Self::To(change(method)))
    }
}

impl Workspace {
    /// What `callvirt`, `ldvirtftn` or a constrained call of `method` runs for a receiver of
    /// exactly this type. Covers generic virtual, default and static interface methods. The result
    /// has the receiver's arguments substituted, and the call's own method arguments.
    ///
    /// The call is taken to be valid: a receiver that has one instance of the interface dispatches
    /// on it, whatever arguments the call names.
    pub fn dispatch(&self, receiver: TypeId, method: Method) -> Dispatch {
        if !method.def.is_resolved() {
            return Dispatch::Unknown;
        }
        if !self.method_flags(method.def).is_virtual() {
            return Dispatch::To(method);
        }
        let Some(class) = self.definition_of(receiver, method.def.module) else {
            return Dispatch::Unknown;
        };
        let arguments = Arguments::of_class(self.types().arguments_of(receiver));
        let found = if self.is_interface(self.owner(method.def)) {
            self.interface_dispatch(receiver, class, method)
        } else {
            self.virtual_dispatch(class, method.def)
        };
        found.map(|found| Method {
            def: found.def,
            owner: self.types().substitute(found.owner, arguments),
            arguments: method.arguments,
        })
    }

    /// What any call of a virtual or interface method can run for a receiver of class `class`, in
    /// terms of that class's parameters: one answer for each instance of the interface that it has.
    pub fn dispatch_all(&self, class: Def, method: Def) -> SmallVec<[Dispatch; 1]> {
        let owner = self.owner(method);
        if !self.is_interface(owner) {
            return [self.dispatch(self.own_type(class), self.own_method(method))].into();
        }
        let (instances, is_partial) = self.instances_of(class, owner);
        let answer = |&instance| self.implementation(class, instance, method);
        match instances.is_empty() {
            true => [if is_partial { Dispatch::Unknown } else { Dispatch::NotImplemented }].into(),
            false => instances.iter().map(answer).collect(),
        }
    }

    pub(crate) fn virtual_dispatch(&self, class: Def, method: Def) -> Dispatch {
        let mut slot = self.virtual_slot(method);
        let mut followed = SmallVec::<[Def; 4]>::new();
        loop {
            if self.is_shared_slot(class, slot) {
                return Dispatch::Unknown;
            }
            let found = self.last_in_slot(class, slot);
            // An explicit override can have a slot of its own, which is overridden further down.
            let Some(own) = found.method().map(|found| self.virtual_slot(found.def)) else {
                return found;
            };
            if own == slot || !self.is_virtual(own) {
                return found;
            }
            if followed.contains(&own) {
                return Dispatch::Unknown;
            }
            followed.push(slot);
            slot = own;
        }
    }

    /// Whether a slot may be another's too, and so be overridden along with that one. Only a method
    /// that is not `newslot` can open such a slot.
    fn is_shared_slot(&self, class: Def, slot: Def) -> bool {
        let owner = self.owner(slot);
        class != owner
            && !self.method_flags(slot).is_new_slot()
            && (self.overrides(owner).slots.get(&slot).is_some_and(|it| !it.def.is_resolved())
                || self.mono_shares_slot(class, slot))
    }

    fn last_in_slot(&self, class: Def, slot: Def) -> Dispatch {
        match self.nearest(class, Sought::Slot(slot)) {
            None => Dispatch::NotImplemented,
            Some(Ancestor { def: None, .. }) => Dispatch::Unknown,
            Some(Ancestor { def: Some(def), ty }) => match self.overrides(def).slots.get(&slot) {
                Some(&method) => self.seen_through(ty, method),
                None => Dispatch::To(Method { def: slot, owner: ty, arguments: TypeList::EMPTY }),
            },
        }
    }

    fn interface_dispatch(&self, receiver: TypeId, class: Def, method: Method) -> Dispatch {
        let types = self.types();
        let interface = self.owner(method.def);
        let (instances, is_partial) = self.instances_of(class, interface);
        let arguments = Arguments::of_class(types.arguments_of(receiver));
        let mut exact =
            instances.iter().filter(|&&it| types.substitute(it, arguments) == method.owner);
        let instance = match (&instances[..], exact.next(), exact.next()) {
            ([], ..) if is_partial || matches!(types.get(receiver), Type::Vector(_)) => {
                return Dispatch::Unknown;
            }
            ([], ..) => return Dispatch::NotImplemented,
            ([only], ..) => *only,
            // With variance, a compatible instance of a subclass would come before the exact one.
            ([nearest, ..], Some(exact), None)
                if exact == nearest || !self.is_variant(interface) =>
            {
                *exact
            }
            _ => return Dispatch::Unknown,
        };
        self.implementation(class, instance, method.def)
    }

    /// The instances of `interface` that `class` has, and whether it may have more.
    pub(crate) fn instances_of(&self, class: Def, interface: Def) -> (Vec<TypeId>, bool) {
        let all = self.own_interfaces(class);
        let instances = all.types.iter().copied().filter(|&it| self.is_instance_of(it, interface));
        (instances.collect(), all.is_partial)
    }

    pub(super) fn is_instance_of(&self, ty: TypeId, interface: Def) -> bool {
        matches!(self.types().get(ty), Type::Named(def, _) if def == interface)
    }

    /// A method that is written in terms of a class's parameters, as a subclass sees it.
    pub(super) fn seen_through(&self, class: TypeId, method: Method) -> Dispatch {
        let arguments = Arguments::of_class(self.types().arguments_of(class));
        match method.def.is_resolved() {
            true => Dispatch::To(self.types().substitute_method(method, arguments)),
            false => Dispatch::Unknown,
        }
    }

    pub(super) fn is_virtual(&self, method: Def) -> bool {
        let flags = self.method_flags(method);
        flags.is_virtual() && !flags.is_static() && !self.is_interface(self.owner(method))
    }

    fn is_variant(&self, interface: Def) -> bool {
        let mut parameters =
            self.metadata(interface).rows_of::<rows::GenericParam>(interface.token);
        parameters.any(|parameter| parameter.flags().is_variant())
    }
}
