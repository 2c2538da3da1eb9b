//! Turning the paths that users give into files.
//!
//! What a file is follows from its first bytes. A [`Package`] is a file that holds others: a zip
//! archive, a single-file bundle or an Android assembly store. A [`Source`] and a [`Folder`] behave
//! the same on disk and at any depth inside packages.

mod android;
mod archive;
mod bundle;
mod discover;
mod entry;
mod exclusions;
mod folder;
mod foreign;
mod kind;
mod names;
mod nuget;
mod package;
mod source;
mod walk;

pub use self::discover::{Discovery, discover, discover_except};
pub use self::exclusions::{BadGlob, Exclusions};
#[doc(hidden)]
pub use self::folder::Folder;
pub(crate) use self::folder::real_path;
pub(crate) use self::names::assembly_stems;
pub use self::names::is_assembly_name;
pub use self::nuget::NuGetIdentity;
pub use self::package::Package;
pub use self::source::Source;
pub use self::walk::Links;
#[doc(hidden)]
pub use self::walk::walk;
