//! Which method a class has for a method of an interface (ECMA-335 II.12.2).

use cilplan_model::{Arguments, Def, Method, TypeId, TypeList};
use smallvec::SmallVec;

use super::{Ancestor, Dispatch, Match, Sought};
use crate::Workspace;
use crate::metadata::{Text, Visibility, rows};

/// Where the implementation of an interface method comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Provider {
    /// The class or one of its ancestors.
    Class(Dispatch),
    /// The one most specific interface that overrides it. The override may be abstract.
    Interface(Dispatch),
    /// Several interfaces, of which none is the most specific. These are two of them.
    Rivals(TypeId, TypeId),
    /// The method itself, if it has a body.
    Itself,
}

/// Whose reading of the standard to follow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rules {
    Clr,
    Mono,
}

impl Workspace {
    /// What `class` runs for a method of one of its own interface instances.
    pub(super) fn implementation(&self, class: Def, instance: TypeId, method: Def) -> Dispatch {
        match self.provider(class, instance, method) {
            found
                if self.may_run_on_mono(class)
                    && !self.mono_agrees(class, instance, method, found) =>
            {
                Dispatch::Unknown
            }
            Provider::Class(found) | Provider::Interface(found) => found,
            Provider::Rivals(..) => Dispatch::Unknown,
            Provider::Itself => {
                Dispatch::To(Method { def: method, owner: instance, arguments: TypeList::EMPTY })
            }
        }
    }

    /// Where .NET takes the implementation from.
    pub(crate) fn provider(&self, class: Def, instance: TypeId, method: Def) -> Provider {
        match self.class_implementation(class, instance, method, Rules::Clr) {
            Some(found) => Provider::Class(found),
            None => self.default_implementation(class, instance, method),
        }
    }

    pub(super) fn class_implementation(
        &self,
        class: Def,
        instance: TypeId,
        method: Def,
        rules: Rules,
    ) -> Option<Dispatch> {
        for ancestor in self.classes_from_implementer(class, method) {
            let Some(def) = ancestor.def else {
                if self.may_have(ancestor, method) {
                    return Some(Dispatch::Unknown);
                }
                break;
            };
            if let Some(body) = self.explicit_implementation(ancestor.ty, def, instance, method) {
                return Some(match body.method() {
                    Some(body) if self.is_virtual(body.def) => {
                        self.virtual_dispatch(class, body.def)
                    }
                    _ => body,
                });
            }
            let own =
                self.own_instances(ancestor.ty, &self.declared_interfaces(def).types, instance);
            let found =
                own.iter().filter_map(|&own| self.listed_implementation(def, own, method, rules));
            if let Some(found) = self.run_only(class, found, own.len()) {
                return Some(found);
            }
        }
        let is_left_open = rules == Rules::Clr || self.method_flags(method).is_abstract();
        is_left_open.then(|| self.late_implementation(class, instance, method, rules))?
    }

    /// The method that a class which lists an interface gives it by name.
    fn listed_implementation(
        &self,
        class: Def,
        instance: TypeId,
        method: Def,
        rules: Rules,
    ) -> Option<Match> {
        let mut holders = self.ancestors(self.own_type(class), class.module);
        // Inherited methods count only for the class that brings the interface in.
        if !self.inherits_interface(class, instance) {
            return holders.find_map(|holder| match holder.def {
                Some(_) => self.by_name(holder, instance, method, rules),
                None => self.may_have(holder, method).then_some(Match::Doubtful(Vec::new())),
            });
        }
        self.listed_interfaces(class).find(|&it| it == instance)?;
        let found = self.by_name(holders.next()?, instance, method, rules)?;
        let is_override = found.certain().is_some_and(|it| !self.method_flags(it).is_new_slot());
        (rules == Rules::Clr || !is_override).then_some(found)
    }

    /// What an abstract class leaves open, or to a default, its subclass may implement by name
    /// without listing the interface. The first that does so decides.
    fn late_implementation(
        &self,
        class: Def,
        instance: TypeId,
        method: Def,
        rules: Rules,
    ) -> Option<Dispatch> {
        let ancestors = self.ancestors(self.own_type(class), class.module);
        let offers = ancestors.map_while(|ancestor| {
            let (def, parent) = (ancestor.def?, self.parent_class(ancestor.def?)?);
            let own = self.own_instances(ancestor.ty, &self.own_interfaces(def).types, instance);
            let is_open =
                self.metadata(parent).row::<rows::TypeDef>(parent.token).flags().is_abstract();
            let holder = Ancestor { ty: self.own_type(def), def: Some(def) };
            let found = (own.iter().filter(|&&own| is_open && self.inherits_interface(def, own)))
                .filter_map(|&own| self.by_name(holder, own, method, rules));
            (!own.is_empty()).then(|| self.run_only(class, found, own.len()))
        });
        offers.flatten().last()
    }

    /// Those of the `interfaces` of a class that become `instance` under the arguments of `ty`. A
    /// class matches signatures in its own terms, before its arguments are known.
    fn own_instances(
        &self,
        ty: TypeId,
        interfaces: &[TypeId],
        instance: TypeId,
    ) -> SmallVec<[TypeId; 2]> {
        let arguments = Arguments::of_class(self.types().arguments_of(ty));
        interfaces
            .iter()
            .copied()
            .filter(|&it| self.types().substitute(it, arguments) == instance)
            .collect()
    }

    /// What `class` runs for a method that was found for one of `instances` that have become one.
    fn run_only(
        &self,
        class: Def,
        mut found: impl Iterator<Item = Match>,
        instances: usize,
    ) -> Option<Dispatch> {
        let method = found.next()?.certain().filter(|_| instances == 1);
        Some(method.map_or(Dispatch::Unknown, |it| self.virtual_dispatch(class, it)))
    }

    /// The virtual method of a class that has the name and signature of an interface's.
    fn by_name(
        &self,
        class: Ancestor,
        instance: TypeId,
        method: Def,
        rules: Rules,
    ) -> Option<Match> {
        let (types, def) = (self.types(), class.def?);
        let can_implement = |it| {
            let flags = self.method_flags(Def::new(def.module, it));
            flags.is_virtual() && (flags.visibility() == Visibility::Public || rules == Rules::Mono)
        };
        let wanted = self.declaration(method).under(types.arguments_of(instance));
        self.matching_member((def, types.arguments_of(class.ty)), wanted, can_implement)
            .filter(|_| !self.method_flags(method).is_static())
    }

    /// The most specific implementation that the interfaces of `class` give.
    fn default_implementation(&self, class: Def, instance: TypeId, method: Def) -> Provider {
        let offers: SmallVec<[_; 2]> = self.offers(class, instance, method).collect();
        let is_refined =
            |it: TypeId| offers.iter().any(|&(ty, def, _)| self.extends_interface(ty, def, it));
        let mut most_specific = offers.iter().filter(|offer| !is_refined(offer.0));
        match (most_specific.next(), most_specific.next()) {
            _ if self.own_interfaces(class).is_partial => Provider::Class(Dispatch::Unknown),
            (None, _) => Provider::Itself,
            (Some(only), None) => Provider::Interface(only.2),
            (Some(one), Some(other)) => Provider::Rivals(one.0, other.0),
        }
    }

    /// The interfaces of `class` that override an interface method, each with its override.
    pub(super) fn offers(
        &self,
        class: Def,
        instance: TypeId,
        method: Def,
    ) -> impl Iterator<Item = (TypeId, Def, Dispatch)> {
        self.own_interfaces(class).types.iter().filter_map(move |&interface| {
            let def = self.definition_of(interface, class.module)?;
            Some((interface, def, self.explicit_implementation(interface, def, instance, method)?))
        })
    }

    fn explicit_implementation(
        &self,
        ty: TypeId,
        def: Def,
        instance: TypeId,
        method: Def,
    ) -> Option<Dispatch> {
        let arguments = Arguments::of_class(self.types().arguments_of(ty));
        let mut fitting = (self.overrides(def).explicit.get(&method)?.iter())
            .filter(|it| self.types().substitute(it.declaration.owner, arguments) == instance);
        let first = fitting.next()?;
        let is_ambiguous = fitting.any(|other| other.body != first.body);
        Some(if is_ambiguous { Dispatch::Unknown } else { self.seen_through(ty, first.body) })
    }

    fn extends_interface(&self, ty: TypeId, def: Def, instance: TypeId) -> bool {
        !self.own_instances(ty, &self.declared_interfaces(def).types, instance).is_empty()
    }

    /// Whether the base type of a class has an interface, which is in terms of the class.
    fn inherits_interface(&self, class: Def, instance: TypeId) -> bool {
        let (Some(base), Some(parent)) = (self.base_type(class), self.parent_class(class)) else {
            return false;
        };
        !self.own_instances(base, &self.own_interfaces(parent).types, instance).is_empty()
    }

    /// Whether an ancestor with no definition may implement a method. Those of `object` are known.
    fn may_have(&self, ancestor: Ancestor, method: Def) -> bool {
        ancestor.ty != TypeId::OBJECT
            || is_object_method(self.metadata(method).member_name(method.token))
    }

    /// A class and its ancestors, from the first that has a say in an interface method.
    fn classes_from_implementer(&self, class: Def, method: Def) -> impl Iterator<Item = Ancestor> {
        let first = self.nearest(class, Sought::Implementer(method));
        let above = first.and_then(|it| Some(self.ancestors(it.ty, it.def?.module).skip(1)));
        first.into_iter().chain(above.into_iter().flatten())
    }
}

/// Whether `object` has a public virtual method of this name, which is known without its definition.
pub(crate) fn is_object_method(name: Text<'_>) -> bool {
    name == "ToString" || name == "Equals" || name == "GetHashCode"
}
