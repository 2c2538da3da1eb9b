//! One instantiation that leads to another.

use cilplan_model::{Def, Method, TypeId, TypeList};

use super::binding::Binding;
use crate::draft::Site;

/// A generic context: what has generic parameters. A method has its own copy of those of its class,
/// so that calling one method of a deeper instance does not bring in the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Context {
    /// A type that is allocated, passed as a type argument, or named in a declaration.
    Type(Def),
    /// The body of a method.
    Body(Def),
    /// The body of a method, for the callers that pass one class as a certain argument.
    Bound(Def, Binding),
    /// A generic virtual method as callers see it, before dispatch.
    Slot {
        method: Def,
        /// The instance of its declaring type that it is called on.
        owner: TypeId,
        /// The class or interface that the receiver is known to have.
        receiver: Def,
    },
}

impl Context {
    pub(crate) fn def(self) -> Def {
        match self {
            Self::Type(def) | Self::Body(def) | Self::Bound(def, _) => def,
            Self::Slot { method, .. } => method,
        }
    }
}

/// The part of a program that a link comes from, and that a cycle needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layer {
    Base,
    Code,
    Signature,
}

/// Why an instance of one context needs an instance of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Reason {
    Calls,
    /// Reflection or an `[UnsafeAccessor]` names it.
    CallsByName,
    Allocates,
    /// It is a type argument of something that the code uses.
    Passes,
    /// It is the constructor of a type argument that generic code may construct.
    Constructs,
    /// It is a static constructor that is triggered.
    Initializes,
    /// It is a method of a type whose methods are all kept.
    Keeps,
    /// It is what a virtual call runs on an object of the type.
    Receives,
    /// It is what this class runs for a generic virtual method.
    Dispatches(Def),
    /// It is this base type or interface, or a part of it.
    Inherits(TypeId),
    /// It is this type of a field, parameter or result, or a part of it.
    Declares(TypeId),
}

impl Reason {
    pub(super) fn layer(self) -> Layer {
        match self {
            Self::Inherits(_) => Layer::Base,
            Self::Declares(_) => Layer::Signature,
            _ => Layer::Code,
        }
    }
}

/// An instance of `to`, in terms of the parameters of the context that needs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Link {
    pub(crate) site: Site,
    pub(crate) reason: Reason,
    pub(crate) to: Context,
    /// The type, or the method's declaring type, with its arguments.
    pub(crate) owner: TypeId,
    /// The method's own arguments.
    pub(crate) arguments: TypeList,
}

impl Link {
    /// The instance, if it is a method.
    pub(crate) fn method(&self) -> Option<Method> {
        match self.to {
            Context::Type(_) => None,
            Context::Body(def) | Context::Bound(def, _) | Context::Slot { method: def, .. } => {
                Some(Method { def, owner: self.owner, arguments: self.arguments })
            }
        }
    }
}
