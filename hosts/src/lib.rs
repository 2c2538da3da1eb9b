//! Runs programs under a cilplan plan on stock Mono and .NET.
//!
//! - [`coreclr`] has .NET compile a plan's generic instances early, and records real runs.
//! - [`mono`] hosts Mono to evaluate a plan's security on real stacks.
//! - [`mono_record`] records a run on Mono, and [`aotprofile`] hands instances to `mono --aot`.
//! - `roots` writes them as an assembly for full AOT, and `weave` puts role checks into code.

pub mod aotprofile;
pub mod coreclr;
pub mod mono;
pub mod mono_record;
#[doc(hidden)]
pub mod roots;
mod stats;
#[doc(hidden)]
pub mod weave;

pub use stats::Stats;
