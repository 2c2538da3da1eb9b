//! A method body, reduced to what it does with references.
//!
//! A [`Var`] stands for a set of objects. A struct is the set of all references in it, and a byref
//! is the set of objects that it points into. A variable whose address is taken lives in a cell,
//! which is an object like any other.

mod blocks;
mod calls;
mod components;
mod deferred;
mod machine;
mod translate;
mod variables;
mod webs;

use std::ops::Range;

use cilplan_analyzer::il::ControlFlowGraph;
use cilplan_format::allocations::Reason;
use cilplan_model::Def;

pub(super) use self::blocks::Predecessors;
use self::components::Components;
pub(super) use self::machine::Scratch;
use super::budget::Budget;
use super::site::Allocation;

/// A variable of a [`Flow`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Var(u32);

impl Var {
    /// The constant `null`.
    pub(super) const NULL: Self = Self(0);
    /// The constant for whatever is not followed: objects that have escaped, and numbers.
    pub(super) const OUTSIDE: Self = Self(1);
    const CONSTANTS: u32 = 2;

    pub(super) fn is_constant(self) -> bool {
        self.0 < Self::CONSTANTS
    }

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A field of a class, by its row. Fields of two modules may share a key, which only merges them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct FieldKey(u32);

impl FieldKey {
    /// Any part of an object: an element, what a byref points to, or a field that may overlap.
    pub(super) const ANY: Self = Self(0);

    pub(super) fn of(field: Def) -> Self {
        Self(field.token.row())
    }

    pub(super) fn may_be(self, other: Self) -> bool {
        self == other || self == Self::ANY || other == Self::ANY
    }
}

/// What a call runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Target {
    /// This method.
    Fixed(Def),
    /// What the receiver's class has for this method. A remoting proxy has its own for any method.
    Virtual(Def),
}

/// What is known of an object that decides what a call on it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Exact {
    Class(Def),
    Delegate(Target),
}

/// One step. Calls keep their arguments in [`Flow::arguments`].
#[derive(Clone, Copy, Debug)]
pub(super) enum Op {
    Receive {
        to: Var,
        argument: u16,
    },
    Allocate {
        to: Var,
        site: u32,
    },
    MakeCell {
        to: Var,
    },
    Copy {
        to: Var,
        from: Var,
    },
    Load {
        to: Var,
        from: Var,
        field: FieldKey,
    },
    Store {
        into: Var,
        field: FieldKey,
        from: Var,
    },
    Call {
        to: Var,
        target: Target,
        arguments: Arguments,
    },
    Invoke {
        to: Var,
        arguments: Arguments,
    },
    Return {
        from: Var,
    },
    Escape {
        from: Var,
        reason: Reason,
    },
    /// Anything else that needs the object to be alive.
    Use {
        from: Var,
    },
}

impl Op {
    /// The variable that it sets.
    pub(super) fn definition(&mut self) -> Option<&mut Var> {
        match self {
            Self::Receive { to, .. }
            | Self::Allocate { to, .. }
            | Self::MakeCell { to }
            | Self::Copy { to, .. }
            | Self::Load { to, .. }
            | Self::Call { to, .. }
            | Self::Invoke { to, .. } => Some(to),
            _ => None,
        }
    }

    /// Visits the variables that it reads.
    pub(super) fn uses(&mut self, pool: &mut [Var], mut visit: impl FnMut(&mut Var)) {
        match self {
            Self::Receive { .. } | Self::Allocate { .. } | Self::MakeCell { .. } => {}
            Self::Copy { from, .. }
            | Self::Load { from, .. }
            | Self::Return { from }
            | Self::Escape { from, .. }
            | Self::Use { from } => visit(from),
            Self::Store { into, from, .. } => [into, from].into_iter().for_each(visit),
            Self::Call { arguments, .. } | Self::Invoke { arguments, .. } => {
                pool[arguments.range()].iter_mut().for_each(visit);
            }
        }
    }
}

/// The arguments of a call, with the receiver first.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arguments {
    start: u32,
    end: u32,
}

impl Arguments {
    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// What a body is translated for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    /// To judge its own allocations. Its arguments are outside.
    Verdicts,
    /// To tell what it does with the arguments whose bits are set.
    Summary(u32),
}

/// The steps of one body, in the order of its instructions.
#[derive(Default)]
pub(super) struct Flow {
    pub(super) ops: Vec<Op>,
    /// The IL offset of each step.
    pub(super) offsets: Vec<u32>,
    pub(super) arguments: Vec<Var>,
    pub(super) sites: Vec<Allocation>,
    pub(super) components: Components,
    /// What each stage that works on this body may spend.
    pub(super) budget: Budget,
    variables: u32,
    graph: ControlFlowGraph,
    /// The first step of each block.
    first_ops: Vec<u32>,
}

impl Flow {
    pub(super) fn variables(&self) -> impl ExactSizeIterator<Item = Var> + use<> {
        (0..self.variables).map(Var)
    }

    fn clear(&mut self) {
        self.ops.clear();
        self.offsets.clear();
        self.arguments.clear();
        self.sites.clear();
        self.first_ops.clear();
        self.variables = Var::CONSTANTS;
    }

    fn fresh(&mut self) -> Var {
        self.variables += 1;
        Var(self.variables - 1)
    }
}
