//! Finding the indexes in the tables that lead nowhere.

use cilplan_model::{Table, Token};

use super::column::Column;
use super::layout::TABLE_SLOTS;
use super::{Metadata, rows};
use crate::Damage;

impl Metadata {
    /// Checks each string, row and list index in the tables. Blobs are checked as they are read.
    ///
    /// A file that fails is still read, as a runtime reads it: only its bad rows are unknown.
    pub fn validate(&self) -> Result<(), Damage> {
        let tables = (0..TABLE_SLOTS as u8).filter_map(Table::from_number);
        tables.flat_map(|it| self.bad_cells(it, |_| true)).next().map_or(Ok(()), |it| Err(it.1))
    }

    /// The rows of a table that a runtime cannot use, and why. It needs no `Param` row to run code.
    pub(crate) fn bad_rows(&self, table: Table) -> impl Iterator<Item = (Token, Damage)> {
        self.bad_cells(table, |column| !matches!(column, Column::List(Table::Param)))
    }

    fn bad_cells(
        &self,
        table: Table,
        counts: fn(Column) -> bool,
    ) -> impl Iterator<Item = (Token, Damage)> {
        let columns = rows::columns(table).iter().enumerate().filter(move |(_, it)| counts(it.1));
        columns.flat_map(move |(position, &(name, column))| {
            self.bad_rows_in(table, position, column).into_iter().map(move |row| {
                let what = format!("bad {name} in row {row} of the {} table", table.name());
                let offset = self.layout.tables[table as usize].row_offset(row);
                (Token::new(table, row), Damage::new(what, offset))
            })
        })
    }

    fn bad_rows_in(&self, table: Table, position: usize, column: Column) -> Vec<u32> {
        fn rows_where(
            cells: impl Iterator<Item = u32>,
            mut is_bad: impl FnMut(u32) -> bool,
        ) -> Vec<u32> {
            cells.zip(1..).filter(|&(cell, _)| is_bad(cell)).map(|(_, row)| row).collect()
        }
        let cells = self.column(table, position);
        match column {
            Column::U16 | Column::U32 | Column::Guid | Column::Blob => Vec::new(),
            Column::Str => {
                let end = self.layout.strings.len().max(1);
                rows_where(cells, |offset| offset as usize >= end)
            }
            Column::Index(target) => rows_where(cells, |row| row > self.count(target)),
            Column::List(target) => {
                // Some writers store 0 for an empty run.
                let mut is_in_order = self.run_order(target);
                rows_where(cells, |start| start != 0 && !is_in_order(start))
            }
            Column::Coded(coding) => {
                let mut ends = [0; 32];
                for (end, target) in ends.iter_mut().zip(coding.0) {
                    *end = target.map_or(0, |target| self.count(target) + 1);
                }
                let bits = coding.tag_bits();
                rows_where(cells, |raw| {
                    raw >> bits >= ends[(raw & ((1 << bits) - 1) & 31) as usize]
                })
            }
        }
    }
}
