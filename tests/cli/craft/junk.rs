//! What obfuscators do to an assembly.

use super::Cell::{Long, Short};
use super::{Assembly, Row, image};

/// The name and content of each stream, in order.
pub(crate) type Streams = Vec<(&'static str, Vec<u8>)>;

impl Assembly {
    /// Adds a row of two-byte cells.
    pub(crate) fn junk_row(&mut self, table: u8, cells: &[u16]) -> Row {
        self.add(table, cells.iter().copied().map(Short).collect())
    }

    /// Overwrites one cell of a row, whose indexes into tables must be two bytes wide.
    pub(crate) fn spoil(&mut self, row: Row, column: usize, value: u16) {
        let cell = &mut self.tables.get_mut(&row.0).unwrap()[row.1 as usize - 1][column];
        *cell = if matches!(cell, Long(_)) { Long(value.into()) } else { Short(value) };
    }

    /// The file of a program that starts in `main`, with its streams changed.
    pub(crate) fn program(&self, main: Row, change: impl FnOnce(&mut Streams)) -> Vec<u8> {
        let mut streams = self.streams();
        change(&mut streams);
        image::write(&self.code, &streams, u32::from_le_bytes(main.token()))
    }
}
