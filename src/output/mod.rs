//! A module for each output format.

pub(crate) mod csv;
pub(crate) mod findings;
pub(crate) mod jsonl;
pub(crate) mod markdown;
pub(crate) mod parquet;
pub(crate) mod report;
pub(crate) mod rows;
pub(crate) mod sites;

use std::path::Path;

use cilplan_analyzer::input::is_assembly_name;
use cilplan_format::{Plan, is_stream};

/// Refuses to write over an assembly, as `-o *.dll` would ask for.
pub(crate) fn spare_assembly(path: &Path, what: &str) -> anyhow::Result<()> {
    let is_assembly = is_assembly_name(path) && path.exists();
    anyhow::ensure!(!is_assembly, "{}: the {what} would replace an assembly", path.display());
    Ok(())
}

/// Refuses a place for an output other than a plan, before a long run is spent on it.
pub(crate) fn check_destination(path: &Path, what: &str) -> anyhow::Result<()> {
    spare_assembly(path, what)?;
    let name = path.display();
    anyhow::ensure!(!path.is_dir(), "{name}: cannot write the {what}: it is a directory");
    let is_plan = !is_stream(path) && Plan::open(path).is_ok();
    anyhow::ensure!(!is_plan, "{name}: the {what} would replace a plan");
    Ok(())
}
