//! The plan file: its records, its writer and its checked reader.
//!
//! A plan is a directory of small sections, each a sorted run of one kind of [`Record`] for one
//! module. [`Plan::open`] maps the file and reads only its header; a section is checked and decoded
//! when a lookup first needs it. `docs/plan-format.md` gives the bytes.
//!
//! - [`Plan`] finds modules and records, and [`PlanWriter`] writes them.
//! - [`security`], [`templates`], [`allocations`] and [`instances`] hold the records of each pass,
//!   and [`inventory`] those that describe the plan itself.
//!
//! ```
//! # std::env::set_current_dir("..")?;
//! let plan = cilplan_format::Plan::open("fixtures/frozen/sample-v1.plan")?;
//! for module in plan.modules() {
//!     let module = module?;
//!     println!("{} {}", plan.manifest(module.id)?.name, module.fingerprint.mvid);
//! }
//! assert_eq!(plan.settings()?.eager_depth, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod allocations;
mod container;
mod error;
pub mod instances;
pub mod inventory;
mod omissions;
mod overloads;
mod replace;
pub mod security;
pub mod templates;
mod temporary;

pub use container::{
    FORMAT_VERSION, Plan, PlanWriter, PlannedModule, Record, Renumber, Scope, TermSource,
};
pub use error::{Error, ErrorKind, Result};
pub use replace::{create_file, is_stream, replace_file};
#[doc(hidden)]
pub use temporary::Temporary;

/// Every kind of section that this release decodes.
fn known_kinds() -> impl Iterator<Item = &'static container::Kind> {
    [inventory::KINDS, security::KINDS, templates::KINDS, allocations::KINDS, instances::KINDS]
        .into_iter()
        .flatten()
}
