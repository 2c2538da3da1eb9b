//! The native libraries that P/Invokes name: where they lie, and what they export.
//!
//! [`ProbingPaths`] hold the files that may be libraries. They give each [`Library`] that a
//! [`Loader`] would open for a name, on any system, and that library says whether an entry point
//! binds.

mod exports;
mod paths;
mod probing;

pub use exports::{Exports, Platform, UnreadableLibrary};
pub(crate) use paths::root_of_native;
pub use paths::{Library, ProbingPaths};
pub use probing::Loader;

/// The former name of [`ProbingPaths`].
#[deprecated = "renamed to `ProbingPaths`"]
pub type Shelf = ProbingPaths;
