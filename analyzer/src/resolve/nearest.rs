//! Finding the nearest ancestor of some kind, in a time that does not grow with the depth.

use cilplan_model::{Arguments, Def, Token, TypeId};
use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use super::Ancestor;
use crate::Workspace;

/// Classes at multiples of this depth remember their answers. Real hierarchies end before the first.
const LANDING_DEPTH: u32 = 32;

/// What an ancestor is sought for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Sought {
    /// It is this class.
    Class(Def),
    /// It opens or overrides this virtual slot.
    Slot(Def),
    /// It lists the interface of this method, or implements the method explicitly.
    Implementer(Def),
    /// It opens a slot with the name of this method, but does not say `newslot`.
    UnmarkedOpener(Def),
}

/// The answers of one module's landings, each in terms of the landing's parameters.
#[derive(Default)]
struct Landings(DashMap<(Token, Sought), Option<Ancestor>, FxBuildHasher>);

/// Where a climb stops.
enum Stop {
    End(Option<Ancestor>),
    /// A landing, and its type as the class that the climb began at sees it.
    Landing(Def, TypeId),
}

impl Workspace {
    /// The first of a class and its ancestors that is what is sought, or that has no definition.
    pub(crate) fn nearest(&self, class: Def, sought: Sought) -> Option<Ancestor> {
        let answers = |landing: Def| &self.module(landing.module).facts(Landings::default).0;
        let (mut passed, mut from) = (Vec::new(), class);
        let mut found = loop {
            match self.climb(from, sought) {
                Stop::End(found) => break found,
                Stop::Landing(landing, ty) => {
                    if let Some(known) = answers(landing).get(&(landing.token, sought)) {
                        break known.value().map(|it| self.seen_from_below(ty, it));
                    }
                    passed.push((landing, ty));
                    from = landing;
                }
            }
        };
        for (landing, ty) in passed.into_iter().rev() {
            answers(landing).insert((landing.token, sought), found);
            found = found.map(|it| self.seen_from_below(ty, it));
        }
        found
    }

    /// An ancestor of a landing, for a subclass that has the landing as this type.
    fn seen_from_below(&self, landing: TypeId, above: Ancestor) -> Ancestor {
        let arguments = Arguments::of_class(self.types().arguments_of(landing));
        let ty = self.types().substitute(above.ty, arguments);
        Ancestor { ty, def: above.def.filter(|_| ty != TypeId::UNKNOWN) }
    }

    fn climb(&self, class: Def, sought: Sought) -> Stop {
        for ancestor in self.ancestors(self.own_type(class), class.module) {
            let Some(def) = ancestor.def.filter(|&def| !self.is_sought(def, sought)) else {
                return Stop::End(Some(ancestor));
            };
            let depth = self.ancestry(def).depth;
            if def != class && depth > 0 && depth.is_multiple_of(LANDING_DEPTH) {
                return Stop::Landing(def, ancestor.ty);
            }
        }
        Stop::End(None)
    }

    fn is_sought(&self, class: Def, sought: Sought) -> bool {
        match sought {
            Sought::Class(wanted) => class == wanted,
            Sought::Slot(slot) => {
                class == self.owner(slot) || self.overrides(class).slots.contains_key(&slot)
            }
            Sought::UnmarkedOpener(method) => {
                let name = self.metadata(method).member_name(method.token);
                self.members_named(class, name).any(|it| self.is_unmarked_opener(it))
            }
            Sought::Implementer(method) => {
                let listed = &self.declared_interfaces(class).types;
                listed.iter().any(|&it| self.is_instance_of(it, self.owner(method)))
                    || self.overrides(class).explicit.contains_key(&method)
            }
        }
    }
}
