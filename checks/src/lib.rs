//! Rules, configuration and baselines that turn .NET assemblies into CI findings.
//!
//! A [`Checker`] takes a workspace wave by wave, and runs each [`Rule`] that a [`Config`] enables.
//! Its [`Verdict`] sets apart the [`Finding`]s that are allowed, or that a [`Baseline`] knows.
//!
//! ```
//! # std::env::set_current_dir("..")?;
//! use cilplan_analyzer::{Workspace, WorkspaceOptions};
//! use cilplan_checks::{Baseline, CheckOptions, Checker, Config};
//!
//! let config = Config::default();
//! let mut checker = Checker::new(&config, CheckOptions::default());
//! let mut workspace = Workspace::new(&["fixtures/sample".into()], &WorkspaceOptions::default());
//! while let Some(wave) = workspace.next_wave() {
//!     checker.check(&workspace, &wave);
//! }
//! let gravest = &checker.judge(&Baseline::default()).findings[0];
//! assert_eq!(gravest.rule.id, "ignored-principal-permission");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod capabilities;
mod checker;
mod context;
pub mod demands;
#[doc(hidden)]
pub mod diff;
mod draft;
mod finding;
mod level;
mod policy;
mod rule;
mod rules;

pub use checker::{CheckOptions, Checker};
pub use finding::{Finding, Location, Step};
pub use level::{Level, Target};
pub use policy::{Allowed, Baseline, Config, Identity, PolicyError, Verdict, name_glob};
pub use policy::{BaselineLock, Scope, Stale};
pub use rule::{Family, Rule, UnknownRule};
