//! The inputs that a plan lacks.

use serde::{Deserialize, Serialize};

use crate::{Plan, Record, Renumber, Result, Scope};

/// The inputs that could not be read when the plan was written. A complete plan has no such record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Omissions {
    /// Their file names, sorted. A path would make the plan depend on its place on disk.
    pub file_names: Vec<String>,
}

impl Record for Omissions {
    const KIND: u32 = 9;

    fn key(&self) -> u32 {
        0
    }

    fn renumber(&mut self, _: &mut dyn Renumber) {}
}

impl Plan {
    /// The file names of the inputs that could not be read when the plan was written.
    pub fn omitted_inputs(&self) -> Result<&[String]> {
        let omissions: Option<&Omissions> = self.record(Scope::Plan, 0)?;
        Ok(omissions.map_or(&[], |it| &it.file_names))
    }
}
