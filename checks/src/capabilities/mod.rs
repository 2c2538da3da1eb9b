//! What each assembly can do to the machine that it runs on, and by which calls.
//!
//! Calls are followed through the inputs and the packages that they use, up to the framework's
//! public surface, whose members a data file classifies. This is an aid to review and no sandbox:
//! [`Capability::Native`], [`Capability::Reflection`] and their like can stand for anything.
//!
//! ```
//! # std::env::set_current_dir("..")?;
//! use cilplan_analyzer::{Workspace, WorkspaceOptions};
//! use cilplan_checks::capabilities::{self, Capability, Roots};
//!
//! let inputs = ["fixtures/capabilities/cases/read_file.dll".into()];
//! let mut workspace = Workspace::new(&inputs, &WorkspaceOptions::default());
//! let wave = workspace.next_wave().ok_or("unreadable")?;
//! let rows = capabilities::rows(&workspace, &wave.groups[0], Roots::Everything);
//! assert_eq!((rows[0].capability, &*rows[0].details[0]), (Capability::FileRead, "probe.txt"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arguments;
#[doc(hidden)]
pub mod audit;
mod capability;
mod operands;
mod pointers;
mod roots;
mod row;
mod search;
mod site;
mod summary;
mod surface;

use cilplan_analyzer::{Group, Workspace};
use rayon::prelude::*;

pub use self::capability::{Capability, Trigger};
pub use self::roots::Roots;
pub(crate) use self::row::tell;
pub use self::row::{Row, Step};
pub(crate) use self::search::{Reach, Reached};
pub(crate) use self::site::Target;
pub(crate) use self::surface::listing::matches;
pub use crate::policy::grants_for;

/// The capabilities of each input of a group: file by file, and the gravest first.
pub fn rows(workspace: &Workspace, group: &Group, roots: Roots<'_>) -> Vec<Row> {
    let inputs = roots.inputs(workspace, group).into_par_iter().with_max_len(1);
    inputs.flat_map_iter(|it| row::rows(workspace, &Reach::new(workspace, it, roots))).collect()
}
