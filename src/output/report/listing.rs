//! The tables that open under an assembly.

use serde::Serialize;

use crate::terminal::escape_controls;

/// The first rows of a table, and how many it has in all.
#[derive(Serialize)]
pub(super) struct Listing {
    title: &'static str,
    columns: &'static [&'static str],
    /// What lists every row.
    command: &'static str,
    pub(super) total: usize,
    rows: Vec<Vec<String>>,
    #[serde(skip)]
    most: usize,
}

impl Listing {
    pub(super) fn new(
        title: &'static str,
        columns: &'static [&'static str],
        command: &'static str,
        most: usize,
    ) -> Self {
        Self { title, columns, command, total: 0, rows: Vec::new(), most }
    }

    /// Counts a row. Its cells are asked for only while there is room.
    pub(super) fn add<const N: usize>(&mut self, cells: impl FnOnce() -> [String; N]) {
        self.total += 1;
        if self.rows.len() < self.most {
            self.rows.push(cells().iter().map(|cell| escape_controls(cell).into_owned()).collect());
        }
    }
}
