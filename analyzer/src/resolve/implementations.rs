//! Which method a class has for a method of an interface (ECMA-335 II.12.2).

use cilplan_model::{Arguments, Def, Method, TypeId, TypeList};
use smallvec::SmallVec;

use super::{Ancestor, Dispatch, Match, Sought};
use crate::metadata::{Visibility, rows};
use crate::{Family, Workspace};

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

const UNKNOWN: Provider = Provider::Class(Dispatch::Unknown);

impl Workspace {
    /// What `class` runs for a method of one of its own interface instances.
    pub(super) fn implementation(&self, class: Def, instance: TypeId, method: Def) -> Dispatch {
        match self.provider(class, instance, method) {
            Provider::Class(_) if self.mono_may_differ(class, instance, method) => {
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
        match self.class_implementation(class, instance, method) {
            Some(found) => Provider::Class(found),
            None => self.default_implementation(class, instance, method),
        }
    }

    fn class_implementation(&self, class: Def, instance: TypeId, method: Def) -> Option<Dispatch> {
        let run = |found: Match| {
            found.certain().map_or(Dispatch::Unknown, |it| self.virtual_dispatch(class, it))
        };
        for ancestor in self.classes_from_implementer(class, method) {
            let Some(def) = ancestor.def else {
                return self.may_have(ancestor, method).then_some(Dispatch::Unknown);
            };
            if let Some(body) = self.explicit_implementation(ancestor.ty, def, instance, method) {
                return Some(match body.method() {
                    Some(body) if self.is_virtual(body.def) => {
                        self.virtual_dispatch(class, body.def)
                    }
                    _ => body,
                });
            }
            // A class matches signatures in its own terms, before its arguments are known.
            let arguments = Arguments::of_class(self.types().arguments_of(ancestor.ty));
            let listed = self.declared_interfaces(def).types.iter().copied();
            let mut listed =
                listed.filter(|&it| self.types().substitute(it, arguments) == instance);
            let Some(own_instance) = listed.next() else { continue };
            if listed.next().is_some() {
                return Some(Dispatch::Unknown);
            }
            // Inherited methods count only for the class that brings the interface in.
            let is_new = !self.inherits_interface(def, own_instance);
            let reach = match is_new {
                true => usize::MAX,
                false => usize::from(self.listed_interfaces(def).any(|it| it == own_instance)),
            };
            for holder in self.ancestors(self.own_type(def), def.module).take(reach) {
                if holder.def.is_none() && self.may_have(holder, method) {
                    return Some(Dispatch::Unknown);
                } else if let Some(found) = self.by_name(holder, own_instance, method) {
                    return Some(run(found));
                }
            }
        }
        None
    }

    /// The public virtual method of a class that has the name and signature of an interface's.
    fn by_name(&self, class: Ancestor, instance: TypeId, method: Def) -> Option<Match> {
        let (types, def) = (self.types(), class.def?);
        let is_public_virtual = |it| {
            let flags = self.method_flags(Def::new(def.module, it));
            flags.is_virtual() && flags.visibility() == Visibility::Public
        };
        let wanted = self.declaration(method).under(types.arguments_of(instance));
        self.matching_member((def, types.arguments_of(class.ty)), wanted, is_public_virtual)
            .filter(|_| !self.method_flags(method).is_static())
    }

    /// The most specific implementation that the interfaces of `class` give.
    fn default_implementation(&self, class: Def, instance: TypeId, method: Def) -> Provider {
        let offers: SmallVec<[_; 2]> = self.offers(class, instance, method).collect();
        let is_refined =
            |it: TypeId| offers.iter().any(|&(ty, def, _)| self.extends_interface(ty, def, it));
        let mut most_specific = offers.iter().filter(|offer| !is_refined(offer.0));
        match (most_specific.next(), most_specific.next()) {
            _ if self.own_interfaces(class).is_partial => UNKNOWN,
            (None, _) => Provider::Itself,
            (Some(only), None) => Provider::Interface(only.2),
            (Some(one), Some(other)) => Provider::Rivals(one.0, other.0),
        }
    }

    /// The interfaces of `class` that override an interface method, each with its override.
    fn offers(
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

    /// Mono applies the overrides of interfaces anew for each class, over what the class inherits.
    fn mono_may_differ(&self, class: Def, instance: TypeId, method: Def) -> bool {
        self.identity(class.module).family != Family::Net
            && self.offers(class, instance, method).next().is_some()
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
        let arguments = Arguments::of_class(self.types().arguments_of(ty));
        let listed = &self.declared_interfaces(def).types;
        listed.iter().any(|&it| self.types().substitute(it, arguments) == instance)
    }

    /// Whether the base type of a class has an interface, which is in terms of the class.
    pub(crate) fn inherits_interface(&self, class: Def, instance: TypeId) -> bool {
        let (Some(base), Some(parent)) = (self.base_type(class), self.parent_class(class)) else {
            return false;
        };
        let arguments = Arguments::of_class(self.types().arguments_of(base));
        let inherited = &self.own_interfaces(parent).types;
        inherited.iter().any(|&it| self.types().substitute(it, arguments) == instance)
    }

    /// Whether an ancestor with no definition may implement a method. Those of `object` are known.
    fn may_have(&self, ancestor: Ancestor, method: Def) -> bool {
        let name = self.metadata(method).row::<rows::MethodDef>(method.token).name();
        ancestor.ty != TypeId::OBJECT
            || ["ToString", "Equals", "GetHashCode"].iter().any(|it| name == *it)
    }

    /// A class and its ancestors, from the first that has a say in an interface method.
    fn classes_from_implementer(&self, class: Def, method: Def) -> impl Iterator<Item = Ancestor> {
        let first = self.nearest(class, Sought::Implementer(method));
        let above = first.and_then(|it| Some(self.ancestors(it.ty, it.def?.module).skip(1)));
        first.into_iter().chain(above.into_iter().flatten())
    }
}
