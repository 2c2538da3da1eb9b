//! What a method does with the objects that it is given.

use std::sync::Arc;

use cilplan_format::allocations::Reason;
use cilplan_model::{Def, ModuleId, limits};
use smallvec::SmallVec;

use super::chain::{Event, Link};
use super::flow::{Exact, FieldKey};

/// How many arguments of a method can be followed.
pub(super) const FOLLOWED_ARGUMENTS: usize = u32::BITS as usize;

/// A method, and what its caller wants to know and can tell of the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Context {
    pub(super) method: Def,
    /// A bit for each argument that is followed. The others are outside.
    pub(super) followed: u32,
    pub(super) exact: [Option<(u16, Exact)>; 2],
    /// Whether leaks come with their chains, which a plan has no use for.
    pub(super) explains: bool,
}

impl Context {
    /// The context that asks for the verdicts on a method's own sites.
    pub(super) fn of_verdicts(method: Def, explains: bool) -> Self {
        Self { method, followed: 0, exact: [None; 2], explains }
    }

    pub(super) fn exact(&self, argument: u16) -> Option<Exact> {
        self.exact.iter().flatten().find(|known| known.0 == argument).map(|known| known.1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Root {
    /// Objects that have escaped.
    Outside,
    Argument(u16),
    /// The objects of one kind that the method or its callees allocate.
    Fresh(Option<Exact>),
}

/// Some objects, named in a way that a caller can follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub(super) root: Root,
    fields: [FieldKey; 2],
    length: u8,
    /// Whether it is all that can be reached from the end of the path, and not the end itself.
    pub(super) is_beyond: bool,
}

impl Place {
    pub(super) const fn at(root: Root) -> Self {
        Self { root, fields: [FieldKey::ANY; 2], length: 0, is_beyond: false }
    }

    pub(super) fn path(&self) -> &[FieldKey] {
        &self.fields[..self.length.into()]
    }

    pub(super) fn is_root(&self) -> bool {
        self.length == 0 && !self.is_beyond
    }

    /// What a field of these objects holds.
    pub(super) fn then(mut self, field: FieldKey) -> Self {
        match self.fields.get_mut(usize::from(self.length)) {
            Some(next) if !self.is_beyond => {
                *next = field;
                Self { length: self.length + 1, ..self }
            }
            _ => self.beyond(),
        }
    }

    pub(super) fn beyond(self) -> Self {
        Self { is_beyond: true, ..self }
    }
}

/// Objects that escape, with all that they hold.
#[derive(Clone, Debug)]
pub(super) struct Leak {
    pub(super) place: Place,
    pub(super) reason: Reason,
    /// Whether they escape as the receiver of a call, which their exact type could settle.
    pub(super) is_receiver: bool,
    pub(super) chain: Option<Arc<[Link]>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Store {
    pub(super) into: Place,
    pub(super) field: FieldKey,
    pub(super) from: Place,
}

/// The effects of a call, in no order. They hold however the arguments alias.
#[derive(Clone, Debug, Default)]
pub(super) struct Summary {
    pub(super) stores: Vec<Store>,
    pub(super) leaks: Vec<Leak>,
    pub(super) returns: Vec<Place>,
    /// The modules whose bodies were read for it.
    pub(super) modules: SmallVec<[ModuleId; 4]>,
    /// Whether every followed argument escapes, so that nothing can be added.
    is_total: bool,
}

impl Summary {
    /// The summary in which these leaks cover every followed argument.
    pub(super) fn total(leaks: Vec<Leak>) -> Self {
        Self { leaks, returns: vec![Place::at(Root::Outside)], is_total: true, ..Self::default() }
    }

    /// The summary of a method of which nothing is known.
    pub(super) fn opaque(context: &Context, reason: Reason) -> Self {
        let link = Link { method: context.method, offset: None, event: Event::Ends(reason) };
        let chain: Option<Arc<[Link]>> = context.explains.then(|| [link].into());
        let followed = (0..FOLLOWED_ARGUMENTS as u16).filter(|it| context.followed >> it & 1 != 0);
        let leak = |argument| Leak {
            place: Place::at(Root::Argument(argument)),
            reason,
            is_receiver: false,
            chain: chain.clone(),
        };
        Self::total(followed.map(leak).collect())
    }

    pub(super) fn add_store(&mut self, store: Store) {
        add_once(&mut self.stores, store);
    }

    pub(super) fn add_return(&mut self, place: Place) {
        add_once(&mut self.returns, place);
    }

    pub(super) fn has_leak(&self, place: Place) -> bool {
        self.leaks.iter().any(|leak| leak.place == place)
    }

    pub(super) fn add_modules(&mut self, modules: &[ModuleId]) {
        for &module in modules {
            if !self.modules.contains(&module) {
                self.modules.push(module);
            }
        }
    }

    fn effects(&self) -> usize {
        self.stores.len() + self.leaks.len() + self.returns.len()
    }

    pub(super) fn check_size(&self) -> Result<(), Reason> {
        if self.effects() > limits::SUMMARY_EFFECTS { Err(Reason::PastLimit) } else { Ok(()) }
    }

    /// The summary with the effects of both, unless this one has them all. It can grow only so
    /// often, which is what ends the solving of a recursion.
    pub(super) fn widened(&self, other: Self, context: &Context) -> Option<Self> {
        let size = |summary: &Self| summary.effects() + summary.modules.len();
        if self.is_total {
            return None;
        }
        if other.is_total || size(self) == 0 {
            return Some(other).filter(|other| size(other) > 0);
        }
        let mut both = self.clone();
        other.stores.into_iter().for_each(|store| both.add_store(store));
        other.returns.into_iter().for_each(|place| both.add_return(place));
        both.leaks.extend(other.leaks.into_iter().filter(|leak| !self.has_leak(leak.place)));
        both.add_modules(&other.modules);
        match both.check_size() {
            Ok(()) => (size(&both) > size(self)).then_some(both),
            Err(reason) => Some(Self::opaque(context, reason)),
        }
    }
}

fn add_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
