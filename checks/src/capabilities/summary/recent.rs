//! Keeping the summaries of much-used packages while their modules are unloaded and loaded again.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use cilplan_analyzer::Workspace;
use cilplan_model::ModuleId;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Summary;
use crate::capabilities::operands::Extent;

/// The most links that are kept beyond their modules: 64 MiB of them.
const MOST_LINKS: usize = 4 << 20;

/// A summary with fewer links is cheap to make again. This also bounds how many are kept.
const FEW_LINKS: usize = 4 << 10;

/// The summaries that other assemblies have needed, the longest ago first.
type Recent = IndexMap<ModuleId, Arc<Summary>, FxBuildHasher>;

fn recent(workspace: &Workspace) -> MutexGuard<'_, Recent> {
    let recent = workspace.lasting_facts().get_or_init(Mutex::<Recent>::default);
    recent.lock().unwrap_or_else(PoisonError::into_inner)
}

fn loaded(workspace: &Workspace, module: ModuleId) -> &Arc<Summary> {
    workspace.module(module).facts(OnceLock::new).get_or_init(|| {
        let kept = recent(workspace).get(&module).cloned();
        kept.unwrap_or_else(|| Arc::new(Summary::new(workspace, module, Extent::Packages)))
    })
}

impl Summary {
    /// The summary of an input.
    pub(crate) fn of_input(workspace: &Workspace, module: ModuleId) -> &Self {
        loaded(workspace, module)
    }

    /// The summary of a package that an input calls, as later ones may do too.
    pub(crate) fn of_dependency(workspace: &Workspace, module: ModuleId) -> &Self {
        let summary = loaded(workspace, module);
        if summary.links.len() >= FEW_LINKS {
            let mut recent = recent(workspace);
            recent.shift_remove(&module);
            recent.insert(module, Arc::clone(summary));
            while recent.values().map(|it| it.links.len()).sum::<usize>() > MOST_LINKS {
                recent.shift_remove_index(0);
            }
        }
        summary
    }
}
