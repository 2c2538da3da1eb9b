//! One difference between two releases.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::capabilities::{Capability, Step};

/// One difference. Its texts hold names as the assembly has them: escape them for their destination.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    /// The name of the assembly.
    pub assembly: String,
    /// What sort of thing has changed.
    pub kind: Kind,
    /// Whether it has come, gone or become another.
    pub change: Direction,
    /// The thing: a capability, an assembly, an import, or a type or member in exact notation.
    pub item: String,
    /// Whether code that ran with the old release can fail to link with the new one.
    pub breaking: bool,
    /// Why it can fail a build.
    pub concern: Option<Concern>,
    /// The item as people write it.
    pub name: String,
    /// Its documentation-comment id, if it is a type or member.
    pub member_id: Option<String>,
    /// What has become of it, in words.
    pub detail: Option<String>,
    /// What the runtime throws, if it is breaking.
    pub exception: Option<&'static str>,
    /// The folders within the release that have this change, such as `lib/net8.0`.
    pub folders: BTreeSet<String>,
    /// For a capability, a shortest way to one use in the new release.
    pub steps: Vec<Step>,
}

/// What sort of thing has changed, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// What an assembly can do.
    Capability,
    /// A demand or another security action.
    Security,
    /// A native import.
    PInvoke,
    /// An assembly, its name, its framework or its friends.
    Assembly,
    /// A reference to another assembly.
    Reference,
    /// A public or protected type or member.
    Api,
}

/// Whether a thing has come, gone or become another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// Only the old release has it.
    Removed,
    /// Both have it.
    Changed,
    /// Only the new release has it.
    Added,
}

/// Why a change can fail a build, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Concern {
    /// The new release can do more.
    Capability,
    /// It checks less.
    Guard,
    /// Its users can fail to link.
    Break,
}

impl Change {
    pub(super) fn new(kind: Kind, change: Direction, item: impl Into<String>) -> Self {
        let item = item.into();
        Self {
            assembly: String::new(),
            kind,
            change,
            name: item.clone(),
            item,
            breaking: false,
            concern: None,
            member_id: None,
            detail: None,
            exception: None,
            folders: BTreeSet::new(),
            steps: Vec::new(),
        }
    }

    pub(super) fn detail(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }

    pub(super) fn throwing(self, exception: Option<&'static str>) -> Self {
        Self {
            breaking: exception.is_some(),
            concern: exception.map(|_| Concern::Break),
            exception,
            ..self
        }
    }

    /// Equal for the same change in two folders.
    pub(super) fn order(&self) -> impl Ord {
        let gravity = (self.concern.is_none(), self.concern, self.kind);
        let capability = (self.kind == Kind::Capability).then(|| Capability::from_name(&self.item));
        (gravity, capability, &self.assembly, &self.item, self.change, &self.name, &self.detail)
    }
}
