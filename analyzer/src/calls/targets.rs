//! What one call can run.

use std::fmt;

use cilplan_model::{Def, TypeId};

/// The methods that a call can run, as far as they are known.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Targets<'g> {
    pub(super) exact: Option<Def>,
    /// What a virtual call is dispatched to. Each method is listed once.
    pub implementations: &'g [Implementation],
    /// Why the call may run something else too.
    pub unfollowed: Option<Unfollowed>,
}

impl<'g> Targets<'g> {
    /// The methods, in an order that depends only on the files.
    pub fn methods(&self) -> impl Iterator<Item = Def> + use<'g> {
        self.exact.into_iter().chain(self.implementations.iter().map(|it| it.method))
    }
}

/// What some class runs for a virtual or interface method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Implementation {
    /// The method that runs. It is not abstract.
    pub method: Def,
    /// A class for which it runs: the one that declares it, or one that inherits it.
    pub class: Def,
    /// The instance of the virtual method's type that the class has.
    pub(super) instance: TypeId,
}

/// Why not all targets of a call are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Unfollowed {
    /// The method that it names was not found.
    Unresolved,
    /// It invokes a delegate. The delegate's method is a target of the code that made it.
    Delegate,
    /// It goes through a function pointer.
    Pointer,
    /// It is not known what one of the possible receivers runs.
    UnknownReceiver,
    /// No class in sight implements the method.
    NoImplementation,
}

impl fmt::Display for Unfollowed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unresolved => "unresolved",
            Self::Delegate => "through a delegate",
            Self::Pointer => "through a function pointer",
            Self::UnknownReceiver => "on a class that is not fully known",
            Self::NoImplementation => "with no known implementation",
        })
    }
}
