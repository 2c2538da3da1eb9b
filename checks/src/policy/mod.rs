//! What a project makes of its findings: levels, allowances and a baseline.

mod allowance;
mod baseline;
mod config;
mod copies;
mod grant;
mod grouping;
mod identity;
mod lock;
mod scope;
mod text_file;
mod verdict;

pub(crate) use self::identity::MovedCode;
pub use allowance::name_glob;
pub use baseline::Baseline;
pub use config::Config;
pub(crate) use grant::Excess;
pub use grant::grants_for;
pub use identity::Identity;
pub use lock::BaselineLock;
pub use scope::{Scope, Stale};
pub use text_file::PolicyError;
pub use verdict::{Allowed, Verdict};
