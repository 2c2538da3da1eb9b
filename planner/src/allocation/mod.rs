//! Stack-allocation proofs: which objects never outlive the frame that makes them.
//!
//! A [`Prover`] gives the verdicts of a method, and can explain them.
//!
//! ```no_run
//! use cilplan_analyzer::{Workspace, WorkspaceOptions};
//! use cilplan_model::Def;
//! use cilplan_planner::allocation::{Prover, stack_requests};
//!
//! let mut workspace = Workspace::new(&["App.dll".into()], &WorkspaceOptions::default());
//! while let Some(wave) = workspace.next_wave() {
//!     let mut prover = Prover::new(&workspace);
//!     for module in wave.modules() {
//!         for &method in stack_requests(&workspace, module) {
//!             for explained in prover.explain(Def::new(module, method)) {
//!                 println!("{}, in {} steps", explained.site.verdict, explained.steps.len());
//!             }
//!         }
//!     }
//! }
//! ```
//!
//! `tags` first rules out, cheaply, the objects that plainly escape. A proof for one of the others
//! takes four stages.
//!
//! 1. `flow` reduces a body to what it does with references.
//! 2. `evaluation` runs that over a `graph` of objects until nothing changes. At `calls` it applies
//!    the `summary` of the callee, which the `solver` computes in the same way when it is first
//!    needed, and only for the arguments that can still be local.
//! 3. `size` and `overlap` decide whether an object that stays local fits one slot.
//! 4. `chain` and `steps` tell how the others escape.

mod budget;
mod calls;
mod chain;
mod class;
mod evaluation;
mod evidence;
mod flow;
mod graph;
mod implicit;
mod operands;
mod overlap;
mod pass;
mod prover;
mod requests;
mod reuse;
mod site;
mod size;
mod solver;
mod steps;
mod summary;
mod tags;

#[doc(hidden)]
pub use implicit::{AllocatingCall, allocating_calls};
pub(crate) use pass::pass;
pub use pass::{Counts, module_verdicts};
pub use prover::{Explanation, Prover};
pub use requests::{ignored_stack_requests, stack_requests};
pub use steps::Step;
