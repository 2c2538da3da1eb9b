//! What made part of a readable input unknown.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use cilplan_model::ModuleId;

use super::Workspace;

/// Something that made part of a module unknown. The rest of it was still analyzed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Warning {
    /// The module's file.
    pub path: PathBuf,
    /// What sort of trouble it is.
    pub kind: WarningKind,
    /// What is wrong, and what that affects.
    pub message: String,
}

/// The sort of trouble behind a [`Warning`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum WarningKind {
    /// A cycle of base types, nesting, `TypeRef`s, `TypeSpec`s or forwarders.
    Cycle,
    /// A signature, body or blob that cannot be decoded.
    Damaged,
    /// Something else that a pass could not model.
    Unknown,
    /// The file was changed or removed during the run, so all of it is unknown.
    Lost,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path.display(), self.message)
    }
}

#[derive(Default)]
pub(super) struct Warnings(Mutex<Log>);

#[derive(Default)]
struct Log {
    pending: BTreeSet<Warning>,
    taken: BTreeSet<Warning>,
}

impl Warnings {
    fn log(&self) -> MutexGuard<'_, Log> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Workspace {
    /// Notes a warning about a module. The same one is reported once, however often it is noted.
    #[cold]
    pub fn warn(&self, module: ModuleId, kind: WarningKind, message: impl Into<String>) {
        let path = self.source(module).path().to_owned();
        let warning = Warning { path, kind, message: message.into() };
        let mut log = self.warnings.log();
        if !log.taken.contains(&warning) {
            log.pending.insert(warning);
        }
    }

    /// The warnings that were noted since the last call, sorted.
    pub fn take_warnings(&self) -> Vec<Warning> {
        let mut log = self.warnings.log();
        let pending = std::mem::take(&mut log.pending);
        log.taken.extend(pending.iter().cloned());
        pending.into_iter().collect()
    }
}
