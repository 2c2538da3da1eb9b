//! What each class overrides (ECMA-335 II.10.3).

use cilplan_model::{Def, Method, Table, Token, TypeId, TypeList};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Ancestor, Declaration, Match};
use crate::Workspace;
use crate::metadata::{MethodFlags, rows};

/// What one class itself overrides or implements explicitly.
#[derive(Default)]
pub(super) struct Overrides {
    /// The method that it puts in each virtual slot, by the method that opened the slot. It is
    /// unresolved where it may or may not have put one.
    pub(super) slots: FxHashMap<Def, Method>,
    /// Its explicit implementations, by the interface's method.
    pub(super) explicit: FxHashMap<Def, SmallVec<[ExplicitImplementation; 1]>>,
}

/// A `MethodImpl` row, in terms of its class's parameters.
#[derive(Clone, Copy)]
pub(super) struct ExplicitImplementation {
    pub(super) declaration: Method,
    pub(super) body: Method,
}

impl Workspace {
    /// The method of an ancestor that a virtual method overrides by name and signature.
    pub fn overridden_method(&self, method: Def) -> Option<Method> {
        let (found, owner) = self.overridden(method)?;
        Some(Method { def: found.certain()?, owner, arguments: TypeList::EMPTY })
    }

    fn overridden(&self, method: Def) -> Option<(Match, TypeId)> {
        let flags = self.method_flags(method);
        if !flags.is_virtual() || flags.is_new_slot() {
            return None;
        }
        let mut ancestors =
            self.ancestors(self.own_type(self.owner(method)), method.module).skip(1);
        let wanted = self.declaration(method);
        let (found, class) =
            ancestors.find_map(|it| Some((self.matching_virtual(it, wanted)?, it.ty)))?;
        let is_override = |&it: &Def| !self.method_flags(it).is_new_slot();
        let Some(nearest) = found.certain().filter(is_override) else {
            return Some((found, class));
        };

        // Type arguments can give a later slot the same signature, and .NET would take that one.
        let own = self.own_type(self.owner(nearest));
        let generic = (self.ancestors(own, nearest.module).skip(1))
            .take_while(|it| own != class && self.types().shape(it.ty).is_open());
        let mut rivals = generic
            .zip(ancestors)
            .flat_map(|(before, after)| {
                let known = self.matching_virtual(before, self.declaration(nearest));
                let now =
                    self.matching_virtual(after, wanted).filter(|it| Some(it) != known.as_ref());
                now.map_or_else(Vec::new, Match::into_candidates)
            })
            .peekable();
        Some(match rivals.peek() {
            Some(_) => (Match::Doubtful(rivals.chain([nearest]).collect()), class),
            None => (found, class),
        })
    }

    fn matching_virtual(&self, class: Ancestor, wanted: Declaration<'_>) -> Option<Match> {
        let (def, arguments) = (class.def?, self.types().arguments_of(class.ty));
        let is_virtual = |it| self.method_flags(Def::new(def.module, it)).is_virtual();
        self.matching_member((def, arguments), wanted, is_virtual)
    }

    #[inline]
    pub(crate) fn method_flags(&self, method: Def) -> MethodFlags {
        self.metadata(method).row::<rows::MethodDef>(method.token).flags()
    }

    /// The method that opened the virtual slot which `method` fills. That may be itself.
    pub fn virtual_slot(&self, method: Def) -> Def {
        let cache = |def: Def| &self.module(def.module).caches.slots;
        if !method.token.is(Table::MethodDef) {
            return method;
        }
        let mut climbed = SmallVec::<[Def; 8]>::new();
        let mut next = method;
        let slot = loop {
            if let Some(&slot) = cache(next).get(next.token) {
                break slot;
            }
            climbed.push(next);
            match self.overridden_method(next) {
                Some(overridden) => next = overridden.def,
                None => break next,
            }
        };
        for def in climbed {
            cache(def).insert(def.token, slot);
        }
        slot
    }

    /// The explicit overrides and implementations of a type, as declarations with their bodies.
    pub fn explicit_overrides(&self, ty: Def) -> impl Iterator<Item = (Method, Method)> {
        self.metadata(ty).rows_of::<rows::MethodImpl>(ty.token).filter_map(move |row| {
            let resolve = |token| self.resolve_method(ty.module, token);
            Some((resolve(row.declaration())?, resolve(row.body())?))
        })
    }

    /// The method that `class` itself puts in the slot of a virtual method.
    pub(crate) fn own_override(&self, class: Def, method: Def) -> Option<Method> {
        self.overrides(class).slots.get(&self.virtual_slot(method)).copied()
    }

    pub(super) fn overrides(&self, class: Def) -> &Overrides {
        let module = self.module(class.module);
        module.caches.overrides.get_or_insert_with(class.token, || {
            let (metadata, owner) = (module.metadata(), self.own_type(class));
            let mut overrides = Overrides::default();
            let nothing = Def::new(class.module, Token::new(Table::MemberRef, 0));
            let unknown = Method { def: nothing, owner, arguments: TypeList::EMPTY };
            // Runtimes differ on a sealed method that is overridden, and on two bodies for a slot.
            let mut put = |overridden: Def, body: Method| {
                let is_sealed = overridden != body.def && self.method_flags(overridden).is_final();
                let body = if is_sealed { unknown } else { body };
                let entry = overrides.slots.entry(self.virtual_slot(overridden));
                entry
                    .and_modify(|it| *it = if *it == body { body } else { unknown })
                    .or_insert(body);
            };
            for def in metadata.methods_of(class.token).map(|it| Def::new(class.module, it)) {
                match self.overridden(def) {
                    Some((Match::Certain(overridden), _)) => {
                        put(overridden, Method { def, ..unknown })
                    }
                    Some((Match::Doubtful(candidates), _)) => {
                        candidates.into_iter().chain([def]).for_each(|it| put(it, unknown));
                    }
                    None => {}
                }
            }
            for (declaration, body) in self.explicit_overrides(class) {
                if self.is_interface(self.owner(declaration.def)) {
                    let implementation = ExplicitImplementation { declaration, body };
                    overrides.explicit.entry(declaration.def).or_default().push(implementation);
                } else {
                    put(declaration.def, body);
                }
            }
            overrides
        })
    }
}
