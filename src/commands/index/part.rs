//! Analyzing the inputs of one part, and writing its file of each table.

use std::fs::File;

use anyhow::Context;
use cilplan_analyzer::{InputError, WarningKind, Workspace, WorkspaceOptions};
use cilplan_checks::capabilities::{self, Roots};
use rayon::prelude::*;

use super::journal::{Counts, Input, Journal};
use super::tables::{Rows, SCHEMA_VERSION, TABLES};
use crate::output::parquet::Writer;
use crate::progress::Progress;
use crate::terminal;

/// Each part has a workspace of its own, so that nothing outlives it.
pub(super) fn write(
    inputs: &[Input],
    options: &WorkspaceOptions,
    journal: &Journal,
    progress: &Progress,
) -> anyhow::Result<Counts> {
    let mut part = Part::new(journal, progress)?;
    let mut workspace =
        Workspace::new(&Vec::from_iter(inputs.iter().map(|it| it.path.clone())), options);
    while let Some(wave) = workspace.next_wave() {
        let modules = Vec::from_iter(wave.modules());
        let rows = modules.par_iter().with_max_len(1).map(|&module| Rows::of(&workspace, module));
        for (&module, rows) in modules.iter().zip(rows.collect::<Vec<_>>()) {
            match rows {
                Ok(rows) => {
                    part.counts.assemblies += 1;
                    part.add(rows)?;
                }
                Err(damage) => {
                    part.add_error(&InputError::new(workspace.source(module).path(), damage))?
                }
            }
        }
        let groups = wave.groups.par_iter().with_max_len(1);
        let found = groups.flat_map(|it| capabilities::rows(&workspace, it, Roots::Everything));
        let mut rows = Rows::default();
        found.collect::<Vec<_>>().iter().for_each(|row| rows.capabilities.push(row));
        part.add(rows)?;

        wave.errors.iter().try_for_each(|error| part.add_error(error))?;
        for warning in workspace.take_warnings() {
            match warning.kind {
                WarningKind::Lost => part.add_error(&InputError::new(
                    &warning.path,
                    std::io::Error::other(warning.message),
                ))?,
                _ => progress.suspend(|| terminal::warning(warning)),
            }
        }
    }
    part.writers.into_par_iter().try_for_each(Writer::finish)?;
    Ok(part.counts)
}

struct Part<'a> {
    writers: Vec<Writer>,
    counts: Counts,
    progress: &'a Progress,
}

impl<'a> Part<'a> {
    fn new(journal: &Journal, progress: &'a Progress) -> anyhow::Result<Self> {
        let version = SCHEMA_VERSION.to_string();
        let writers = TABLES.iter().map(|table| {
            let path = journal.draft(table.name);
            let file = File::create(&path).with_context(|| path.display().to_string())?;
            Ok(Writer::new(file, &(table.shape)(), &[("cilplan.schema_version", &version)])?)
        });
        Ok(Self {
            writers: writers.collect::<anyhow::Result<_>>()?,
            counts: Counts::default(),
            progress,
        })
    }

    fn add(&mut self, rows: Rows) -> anyhow::Result<()> {
        Ok(self.writers.iter_mut().zip(rows.into_batches()).try_for_each(|(to, it)| to.add(it))?)
    }

    fn add_error(&mut self, error: &InputError) -> anyhow::Result<()> {
        self.progress.suspend(|| terminal::error(error));
        self.counts.errors += 1;
        let mut rows = Rows::default();
        rows.add_error(&error.path, &error.cause.to_string());
        self.add(rows)
    }
}
