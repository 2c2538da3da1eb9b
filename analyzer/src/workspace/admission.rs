//! What an input is checked for before any pass sees it.

use cilplan_model::{Def, ModuleId, limits};

use super::{WarningKind, Workspace};
use crate::Damage;
use crate::metadata::rows;

impl Workspace {
    /// Refuses an input that is past a limit, and warns of its cycles.
    pub(super) fn admit(&self, module: ModuleId) -> Result<(), Damage> {
        let metadata = self.module(module).metadata();
        metadata.check_limits()?;
        if metadata.has_nesting_cycle() {
            let message = "a cycle of nested types leaves their names unknown";
            self.warn(module, WarningKind::Cycle, message);
        }
        for row in metadata.rows::<rows::TypeDef>() {
            if self.ancestry(Def::new(module, row.token())).depth > limits::INHERITANCE_DEPTH {
                let limit = limits::INHERITANCE_DEPTH;
                return Err(Damage::past_limit("inheritance depth", limit, row.offset()));
            }
        }
        Ok(())
    }
}
