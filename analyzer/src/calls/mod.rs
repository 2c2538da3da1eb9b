//! Which methods a call can reach, and which a program can.
//!
//! [`Workspace::uses`](crate::Workspace::uses) reads what one body asks for. A [`CallGraph`] adds
//! the classes of a group, and so can follow virtual, interface and static abstract calls.
//!
//! A delegate is followed where it is made: taking a method's address counts as a call of it.
//!
//! Whatever asks what can run is an analysis on one worklist, `DependencyGraph`, and learns what a
//! method needs from `Workspace::dependencies`. That adds to the body's instructions the runtime's
//! implicit calls, `[UnsafeAccessor]`, and reflection over constant types and names.
//!
//! ```no_run
//! use cilplan_analyzer::calls::{CallGraph, Roots};
//! use cilplan_analyzer::{Workspace, WorkspaceOptions};
//!
//! let mut workspace = Workspace::new(&["App.exe".into()], &WorkspaceOptions::default());
//! while let Some(wave) = workspace.next_wave() {
//!     for group in &wave.groups {
//!         let graph = CallGraph::new(&workspace, &group.modules, Roots::EntryPoints);
//!         for method in graph.reached() {
//!             for site in workspace.call_sites(method).into_iter().flatten() {
//!                 println!("{} targets", graph.targets(site.callee).methods().count());
//!             }
//!         }
//!     }
//! }
//! ```

mod accessor;
mod constants;
mod dependencies;
mod engine;
mod entries;
mod generated;
mod graph;
mod implicit;
mod overlap;
mod reachable;
mod receivers;
mod reflection;
mod stack;
mod subtypes;
mod targets;
mod type_names;
mod uses;

#[doc(hidden)]
pub use self::{
    accessor::Accessor,
    constants::{Choices, Constant, Constants},
    dependencies::{Cause, Dependency, Reason},
    engine::{Budget, Cuts, DependencyGraph, Edge, NodeId, Paths},
    reachable::{Node, Reachability},
    reflection::{Reflected, ReflectedTarget},
};
pub use graph::{CallGraph, Roots};
pub use targets::{Implementation, Targets, Unfollowed};
pub use uses::{CallSite, Callee, Use};
