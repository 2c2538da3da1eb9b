//! Where Mono dispatches otherwise than the standard says.
//!
//! What is not built for .NET may run on Mono as well as on Microsoft's runtimes, so a call of it
//! has a known target only if they agree.

use cilplan_model::{Def, Table, TypeId};

use super::implementations::Rules;
use super::{Provider, Sought, is_object_method};
use crate::Workspace;
use crate::binding::Runtime;

impl Workspace {
    pub(super) fn may_run_on_mono(&self, class: Def) -> bool {
        self.host(class.module).runtime != Runtime::Net
    }

    /// Whether Mono takes the implementation of an interface method from where .NET does.
    pub(super) fn mono_agrees(
        &self,
        class: Def,
        instance: TypeId,
        method: Def,
        provider: Provider,
    ) -> bool {
        let by_class = self.class_implementation(class, instance, method, Rules::Mono);
        let agrees = match provider {
            // Mono applies the overrides of interfaces anew for each class, over what it inherits.
            Provider::Class(found) => {
                by_class == Some(found) && self.offers(class, instance, method).next().is_none()
            }
            // It also takes what the base class has for a like method of another interface.
            _ => {
                let inherited = self.parent_class(class).map(|it| self.namesakes(it, method));
                by_class.is_none() && inherited.into_iter().flatten().all(|it| it == method)
            }
        };
        let opener = || self.nearest(class, Sought::UnmarkedOpener(method));
        agrees && (self.parent_class(class).is_none() || opener().is_none_or(|it| it.def.is_none()))
    }

    /// Mono gives a method that opens a slot without `newslot` that of the interface method which
    /// it implements, so overriding either overrides both.
    pub(super) fn mono_shares_slot(&self, class: Def, slot: Def) -> bool {
        self.may_run_on_mono(class)
            && self.is_unmarked_opener(slot)
            && self.namesakes(class, slot).next().is_some()
    }

    pub(super) fn is_unmarked_opener(&self, member: Def) -> bool {
        let flags = self.method_flags(member);
        member.token.is(Table::MethodDef)
            && flags.is_virtual()
            && !flags.is_new_slot()
            && self.virtual_slot(member) == member
            && !is_object_method(self.metadata(member).member_name(member.token))
    }

    /// The members of the interfaces of a class that have the name of `method`.
    fn namesakes(&self, class: Def, method: Def) -> impl Iterator<Item = Def> {
        let name = self.metadata(method).member_name(method.token);
        (self.own_interfaces(class).types.iter())
            .filter_map(move |&interface| self.definition_of(interface, class.module))
            .flat_map(move |interface| self.members_named(interface, name))
    }
}
