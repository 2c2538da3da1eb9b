//! Facts about .NET assemblies, read in place.
//!
//! The crate has three layers, and each uses only those above it here.
//!
//! 1. **One file.** [`Image`] is a PE file with [`metadata`]: tables and heaps. [`il`] decodes its
//!    bodies, [`attribute`] and [`security`] its blobs, and [`Inventory`] counts it all. [`pdb`] and
//!    [`native`] read the files that lie beside it.
//! 2. **Many files.** [`input`] turns paths into files. A [`Workspace`] loads them as [`Module`]s,
//!    finds what they reference, and hands them out in [`Wave`]s so that memory stays bounded.
//! 3. **Meaning.** The workspace resolves tokens to the terms of `cilplan_model`, and answers
//!    questions about hierarchies and dispatch. [`calls`] builds on that, and so do the loader's rules.
//!
//! Reading one file can fail with a [`Damage`]. Resolution never fails: what cannot be resolved is
//! an unresolved or unknown term, and the workspace keeps a [`Warning`] of the cause.
//!
//! ```
//! # std::env::set_current_dir("..")?;
//! use cilplan_analyzer::{Workspace, WorkspaceOptions};
//! use cilplan_model::notation::Notation;
//!
//! let mut workspace = Workspace::new(&["fixtures/sample/Shop.exe".into()], &WorkspaceOptions::default());
//! let shop = workspace.next_wave().and_then(|wave| wave.modules().next()).ok_or("unreadable")?;
//! let backlog = workspace.find_type(shop, "".into(), "Backlog`1".into()).ok_or("no such type")?;
//! let base = workspace.base_type(backlog).ok_or("no base type")?;
//! assert_eq!(Notation::csharp(&workspace).within(backlog).ty(base), "Shelf<Crate<T>>");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod attribute;
mod bytes;
pub mod calls;
#[doc(hidden)]
pub mod dataflow;
mod description;
mod error;
pub mod il;
mod image;
pub mod input;
mod inventory;
#[doc(hidden)]
pub mod link;
#[doc(hidden)]
pub mod mentions;
pub mod metadata;
mod named;
pub mod native;
mod overload;
pub mod pdb;
mod reader;
mod ready_to_run;
mod resolve;
pub mod security;
mod signature;
mod strong_name;
mod workspace;

pub use bytes::Bytes;
#[doc(hidden)]
pub use description::Description;
pub use error::{Cause, Damage, InputError};
pub use image::{DebugEntry, Gap, Image};
pub use inventory::Inventory;
pub use reader::Reader;
pub use resolve::{
    Ancestor, Ancestry, Dispatch, FileNames, Interfaces, Local, Opaque, Operand, Signature,
};
#[doc(hidden)]
pub use resolve::{Declaration, Match};
#[doc(hidden)]
pub use workspace::binding;
pub use workspace::{
    Facts, Family, Group, Identity, Module, Reference, RowCache, Warning, WarningKind, Wave,
    Workspace, WorkspaceOptions,
};
