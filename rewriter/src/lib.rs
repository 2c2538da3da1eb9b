//! Writes .NET assemblies, as changed copies or from nothing.
//!
//! A [`Module`] takes new rows and methods, with [`Code`] for their bodies and [`Signature`] for
//! their types. [`Module::library`] starts an empty one. A [`Rewriter`] starts from an existing
//! file and only appends, so every token of that file keeps its meaning.
//!
//! ```
//! # std::env::set_current_dir("..")?;
//! use cilplan_analyzer::{Bytes, Image, il::Opcode};
//! use cilplan_rewriter::{Code, Rewriter};
//!
//! let shop = Image::parse(Bytes::open("fixtures/sample/Shop.exe".as_ref())?)?;
//! let main = shop.entry_point().ok_or("not a program")?;
//! let mut rewriter = Rewriter::new(&shop)?;
//! rewriter.prepend(main, Code::new().op(Opcode::Nop))?;
//!
//! let copy = Image::parse(rewriter.finish(None)?.assembly.into())?;
//! let (old, new) = (shop.body(main)?.ok_or("no body")?, copy.body(main)?.ok_or("no body")?);
//! assert_eq!(new.code(), [&[0], old.code()].concat());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod body;
mod buffer;
mod code;
mod debug;
mod error;
mod heaps;
mod module;
mod pdb;
mod pe;
mod ready_to_run;
mod rewriter;
mod signature;
mod tables;

pub use code::{Code, Label};
pub use error::{Error, Result};
pub use module::{AssemblyName, Module};
pub use ready_to_run::Precompiled;
pub use rewriter::{Rewriter, Rewritten, Symbols};
pub use signature::Signature;
