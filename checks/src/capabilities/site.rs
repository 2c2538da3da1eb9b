//! The places where code uses a capability.

use cilplan_model::Def;

use super::Capability;

/// One use of one capability, by an instruction or by a whole method.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub(crate) method: Def,
    pub(crate) offset: Option<u32>,
    pub(crate) capability: Capability,
    pub(crate) target: Target,
    pub(crate) deed: Deed,
}

/// What a use acts on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// Anything.
    Any,
    /// Something that was named where it was opened.
    Held,
    /// This path, host, program, variable, key, library or assembly.
    Named(String),
    /// Nothing, but it names this for another call to use.
    Mentioned(String),
}

/// What the code does there.
#[derive(Clone, Debug)]
pub(crate) enum Deed {
    /// It calls this method, which may be unresolved.
    Calls(Def),
    /// It reaches a member by name that is not at hand.
    CallsByName(String),
    /// Something else, in words that continue the method's name.
    Other(&'static str),
}

impl Target {
    pub(crate) fn name(&self) -> Option<&str> {
        match self {
            Self::Named(name) | Self::Mentioned(name) => Some(name),
            Self::Any | Self::Held => None,
        }
    }
}

impl Site {
    /// Whether it shows by itself that the code has its capability.
    pub(crate) fn is_use(&self) -> bool {
        !matches!(self.target, Target::Mentioned(_))
    }
}
