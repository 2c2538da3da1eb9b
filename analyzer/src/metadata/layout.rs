//! Where the streams, tables and cells lie (ECMA-335 II.24.2).

use std::ops::Range;

use cilplan_model::{Table, Token};

use super::column::Column;
use super::rows;
use super::streams::Streams;
use crate::{Damage, Reader};

/// The bits in a mask of tables.
pub(super) const TABLE_SLOTS: usize = 64;
const MOST_COLUMNS: usize = 9;

/// The tables of an assembly come before this one. A runtime skips any others, and their counts.
const FIRST_UNKNOWN_TABLE: usize = Table::GenericParamConstraint as usize + 1;

pub(super) const WIDE_STRINGS: u8 = 0x01;
pub(super) const WIDE_GUIDS: u8 = 0x02;
pub(super) const WIDE_BLOBS: u8 = 0x04;
pub(super) const EXTRA_DATA: u8 = 0x40;

#[derive(Debug)]
pub(super) struct Layout {
    pub(super) strings: Range<usize>,
    pub(super) user_strings: Range<usize>,
    pub(super) guids: Range<usize>,
    pub(super) blobs: Range<usize>,
    pub(super) pdb: Range<usize>,
    pub(super) version: Range<usize>,
    pub(super) table_stream: Range<usize>,
    pub(super) is_uncompressed: bool,
    pub(super) tables: [TableLayout; TABLE_SLOTS],
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TableLayout {
    pub(super) start: usize,
    pub(super) rows: u32,
    pub(super) row_bytes: u8,
    pub(super) cells: [CellLayout; MOST_COLUMNS],
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct CellLayout {
    offset: u8,
    is_wide: bool,
}

impl TableLayout {
    #[inline]
    pub(super) fn row_offset(&self, row: u32) -> usize {
        self.start + (row as usize - 1) * usize::from(self.row_bytes)
    }
}

impl CellLayout {
    #[inline]
    pub(super) fn read(self, row: &[u8]) -> u32 {
        let cell = row.get(usize::from(self.offset)..).unwrap_or_default();
        if self.is_wide {
            cell.first_chunk().map_or(0, |bytes| u32::from_le_bytes(*bytes))
        } else {
            cell.first_chunk().map_or(0, |bytes| u16::from_le_bytes(*bytes).into())
        }
    }
}

impl Default for Layout {
    fn default() -> Self {
        Self {
            strings: 0..0,
            user_strings: 0..0,
            guids: 0..0,
            blobs: 0..0,
            pdb: 0..0,
            version: 0..0,
            table_stream: 0..0,
            is_uncompressed: false,
            tables: [TableLayout::default(); TABLE_SLOTS],
        }
    }
}

impl Layout {
    pub(super) fn parse(root: Reader<'_>) -> Result<Self, Damage> {
        let streams = Streams::parse(root)?;
        let tables =
            streams.tables().ok_or_else(|| root.damage("metadata without a table stream"))?;
        // Only a PDB has its root at the start of the file. In an assembly, `#Pdb` is a decoy.
        let pdb = streams.get("#Pdb").filter(|_| root.offset() == 0);
        let range = |stream: Option<Reader<'_>>| {
            stream.map_or(0..0, |it| it.offset()..it.offset() + it.rest().len())
        };
        let mut layout = Self {
            strings: range(streams.strings()),
            user_strings: range(streams.get("#US")),
            guids: range(streams.get("#GUID")),
            blobs: range(streams.get("#Blob")),
            pdb: range(pdb),
            version: range(Some(streams.version)),
            table_stream: range(Some(tables)),
            is_uncompressed: streams.is_uncompressed,
            ..Self::default()
        };
        let are_all_wide = streams.is_minimal_delta();
        let mut widths = Widths { heaps: 0, rows: [0; TABLE_SLOTS], are_all_wide };
        if let Some(pdb) = pdb {
            // A PDB's indexes are as wide as the assembly's tables need.
            let mut counts = pdb.after(24, "#Pdb stream")?;
            let present = counts.read("#Pdb stream")?;
            read_row_counts(&mut counts, present, &mut widths.rows)?;
        }
        layout.place_tables(tables, widths)?;
        Ok(layout)
    }

    fn place_tables(&mut self, stream: Reader<'_>, mut widths: Widths) -> Result<(), Damage> {
        let what = "table stream header";
        let mut stream = stream.after(6, what)?;
        widths.heaps = stream.byte(what)?;
        stream.take(1, what)?;
        let present: u64 = stream.read(what)?;
        // The mask of sorted tables is skipped: files get it wrong.
        stream.take(8, what)?;
        let known = if self.pdb.is_empty() { FIRST_UNKNOWN_TABLE } else { TABLE_SLOTS };
        read_row_counts(&mut stream, present, &mut widths.rows[..known])?;
        if widths.heaps & EXTRA_DATA != 0 {
            stream.take(4, what)?;
        }

        for number in numbers_in(present).take_while(|&number| number < known) {
            let table = Table::from_number(number as u8)
                .ok_or_else(|| stream.damage("unknown table in the table stream"))?;
            let layout = &mut self.tables[number];
            (layout.start, layout.rows) = (stream.offset(), widths.rows[number]);
            for (cell, &(_, column)) in layout.cells.iter_mut().zip(rows::columns(table)) {
                *cell = CellLayout { offset: layout.row_bytes, is_wide: widths.is_wide(column) };
                layout.row_bytes += if cell.is_wide { 4 } else { 2 };
            }
            let bytes = layout.rows as usize * usize::from(layout.row_bytes);
            let truncated =
                |_| Damage::new(format!("truncated {} table", table.name()), layout.start);
            stream.take(bytes, "table").map_err(truncated)?;
        }
        Ok(())
    }
}

/// The table that puts the rows of `table` in order, in a `#-` stream.
pub(super) const fn pointer_table(table: Table) -> Option<Table> {
    match table {
        Table::Field => Some(Table::FieldPtr),
        Table::MethodDef => Some(Table::MethodPtr),
        Table::Param => Some(Table::ParamPtr),
        Table::Event => Some(Table::EventPtr),
        Table::Property => Some(Table::PropertyPtr),
        _ => None,
    }
}

fn numbers_in(mask: u64) -> impl Iterator<Item = usize> {
    (0..TABLE_SLOTS).filter(move |number| mask >> number & 1 != 0)
}

/// Reads a count for each table that is present, and keeps those that `rows` has room for.
fn read_row_counts(reader: &mut Reader<'_>, present: u64, rows: &mut [u32]) -> Result<(), Damage> {
    for number in numbers_in(present) {
        let (at, count) = (*reader, reader.read("list of row counts")?);
        match rows.get_mut(number) {
            Some(_) if count > Token::MAX_ROW => {
                return Err(at.damage("more rows in a table than tokens can name"));
            }
            Some(rows) => *rows = count,
            None => {}
        }
    }
    Ok(())
}

/// What decides between two and four bytes for a cell.
pub(super) struct Widths {
    pub(super) heaps: u8,
    pub(super) rows: [u32; TABLE_SLOTS],
    pub(super) are_all_wide: bool,
}

impl Widths {
    pub(super) fn is_wide(&self, column: Column) -> bool {
        let overflows = |table: Table, bits: u32| self.rows[table as usize] >> bits != 0;
        match column {
            Column::U16 => false,
            Column::U32 => true,
            _ if self.are_all_wide => true,
            Column::Str => self.heaps & WIDE_STRINGS != 0,
            Column::Guid => self.heaps & WIDE_GUIDS != 0,
            Column::Blob => self.heaps & WIDE_BLOBS != 0,
            Column::Index(table) => overflows(table, 16),
            Column::List(table) => {
                overflows(table, 16) || pointer_table(table).is_some_and(|it| overflows(it, 16))
            }
            Column::Coded(coding) => {
                coding.0.iter().flatten().any(|&table| overflows(table, 16 - coding.tag_bits()))
            }
        }
    }
}
