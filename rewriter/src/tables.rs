//! Tables that can be changed and added to, and the metadata root around them (ECMA-335 II.24.2).
//!
//! Cells are held as full numbers, and get their widths only when they are written.

use cilplan_analyzer::metadata::Metadata;
use cilplan_analyzer::metadata::raw::{self, RowCounts, Streams};
use cilplan_model::{Table, Token};
use rustc_hash::FxHashMap;

use crate::buffer::Buffer;
use crate::heaps::Heaps;
use crate::{Error, Result};

/// The header of a table stream: version 2.0, narrow heaps, and the usual tables marked as sorted.
const USUAL_HEADER: [u8; 24] = *b"\0\0\0\0\x02\0\0\x01\0\0\0\0\0\0\0\0\0\xFA\x01\x33\0\x16\0\0";
const HEAP_SIZES: usize = 6;
const PRESENT_TABLES: std::ops::Range<usize> = 8..16;

/// The content of a cell.
#[derive(Clone, Copy)]
pub(crate) enum Cell<'a> {
    Number(u32),
    Row(Token),
    Text(&'a str),
    Blob(&'a [u8]),
    Guid([u8; 16]),
}

/// A column of a table.
#[derive(Clone, Copy)]
pub(crate) struct Column(Table, usize);

impl Column {
    pub(crate) const fn named(table: Table, name: &str) -> Self {
        Self(table, raw::position(table, name))
    }
}

pub(crate) struct Tables {
    pub(crate) heaps: Heaps,
    /// For each table number, its cells row after row.
    cells: Vec<Vec<u32>>,
    /// The rows that [`Self::intern`] has added.
    interned: FxHashMap<(Table, Vec<u32>), Token>,
    version: Vec<u8>,
    header: [u8; 24],
    is_uncompressed: bool,
}

impl Tables {
    pub(crate) fn empty() -> Self {
        Self::over(&Streams { version: b"v4.0.30319\0", ..Metadata::default().streams() })
    }

    pub(crate) fn copy(metadata: &Metadata) -> Self {
        let mut tables = Self::over(&metadata.streams());
        all_tables().for_each(|table| tables.cells[table as usize] = metadata.cells(table));
        tables
    }

    fn over(streams: &Streams<'_>) -> Self {
        Self {
            heaps: Heaps::copy(streams),
            cells: vec![Vec::new(); u64::BITS as usize],
            interned: FxHashMap::default(),
            version: streams.version.to_vec(),
            header: *streams.tables.first_chunk().unwrap_or(&USUAL_HEADER),
            is_uncompressed: streams.is_uncompressed,
        }
    }

    pub(crate) fn count(&self, table: Table) -> u32 {
        self.cells[table as usize].len().checked_div(raw::column_count(table)).unwrap_or(0) as u32
    }

    pub(crate) fn counts(&self) -> RowCounts {
        std::array::from_fn(|it| Table::from_number(it as u8).map_or(0, |table| self.count(table)))
    }

    /// Where the next run of fields, methods or parameters starts.
    pub(crate) fn next_listed(&self, table: Table) -> u32 {
        self.count(self.pointers_to(table).unwrap_or(table)) + 1
    }

    /// Appends a row to a table that need not be sorted.
    pub(crate) fn add(&mut self, table: Table, row: &[Cell<'_>]) -> Token {
        let cells = self.encode_row(table, row);
        self.push(table, cells)
    }

    /// Appends a row, unless an equal one was added in this way.
    pub(crate) fn intern(&mut self, table: Table, row: &[Cell<'_>]) -> Token {
        let key = (table, self.encode_row(table, row));
        self.interned.get(&key).copied().unwrap_or_else(|| {
            let token = self.push(table, key.1.clone());
            self.interned.insert(key, token);
            token
        })
    }

    pub(crate) fn set(&mut self, row: Token, Column(table, position): Column, cell: Cell<'_>) {
        debug_assert!(row.is(table));
        let value = self.encode(table, position, cell);
        let index = (row.row() as usize - 1) * raw::column_count(table) + position;
        self.cells[table as usize][index] = value;
    }

    fn pointers_to(&self, table: Table) -> Option<Table> {
        raw::pointer_table(table).filter(|&pointers| self.count(pointers) > 0)
    }

    fn push(&mut self, table: Table, cells: Vec<u32>) -> Token {
        self.cells[table as usize].extend(cells);
        let row = self.count(table);
        if let Some(pointers) = self.pointers_to(table) {
            self.cells[pointers as usize].push(row);
        }
        Token::new(table, row)
    }

    fn encode_row(&mut self, table: Table, row: &[Cell<'_>]) -> Vec<u32> {
        debug_assert_eq!(row.len(), raw::column_count(table));
        row.iter().enumerate().map(|(position, &cell)| self.encode(table, position, cell)).collect()
    }

    fn encode(&mut self, table: Table, position: usize, cell: Cell<'_>) -> u32 {
        match cell {
            Cell::Number(number) => number,
            Cell::Row(token) => raw::encode(table, position, token).unwrap_or_default(),
            Cell::Text(text) => self.heaps.string(text),
            Cell::Blob(content) => self.heaps.blob(content),
            Cell::Guid(guid) => self.heaps.guid(guid),
        }
    }

    /// The metadata of an assembly.
    pub(crate) fn write(&self) -> Result<Vec<u8>> {
        self.write_with(None, self.counts())
    }

    /// The metadata of a PDB, whose indexes must reach the rows of its assembly as well.
    pub(crate) fn write_pdb(&self, stream: &[u8], assembly: RowCounts) -> Result<Vec<u8>> {
        let own = self.counts();
        self.write_with(Some(stream), std::array::from_fn(|it| own[it].max(assembly[it])))
    }

    fn write_with(&self, pdb: Option<&[u8]>, reach: RowCounts) -> Result<Vec<u8>> {
        let Heaps { strings, user_strings, blobs, guids } = &self.heaps;
        if user_strings.added_past(Token::MAX_ROW) {
            return Err(Error::TooLarge("heap of string literals"));
        }
        let tables = self.table_stream(reach)?;
        let streams: Vec<(&str, &[u8])> = (pdb.map(|stream| ("#Pdb", stream)).into_iter())
            .chain([
                (if self.is_uncompressed { "#-" } else { "#~" }, &*tables),
                ("#Strings", &strings.bytes),
                ("#US", &user_strings.bytes),
                ("#GUID", guids),
                ("#Blob", &blobs.bytes),
            ])
            .collect();

        let mut root = b"BSJB\x01\0\x01\0\0\0\0\0".to_vec();
        root.put_u32(self.version.len().next_multiple_of(4) as u32);
        root.extend(&self.version);
        root.align(4);
        root.put_u16(0);
        root.put_u16(streams.len() as u16);
        let headers = streams.iter().map(|(name, _)| 8 + (name.len() + 1).next_multiple_of(4));
        let mut offset = root.len() + headers.sum::<usize>();
        for (name, content) in &streams {
            let size = content.len().next_multiple_of(4);
            root.put_u32(offset as u32);
            root.put_u32(size as u32);
            root.extend(name.bytes().chain([0]));
            root.align(4);
            offset += size;
        }
        for (_, content) in streams {
            root.extend(content);
            root.align(4);
        }
        Ok(root)
    }

    fn table_stream(&self, reach: RowCounts) -> Result<Vec<u8>> {
        let Heaps { strings, blobs, guids, .. } = &self.heaps;
        let (old, padded) = (self.header[HEAP_SIZES], |it: &[u8]| it.len().next_multiple_of(4));
        let sizes = raw::heap_sizes(old, padded(&strings.bytes), guids.len(), padded(&blobs.bytes));
        let mut out = self.header[..PRESENT_TABLES.start].to_vec();
        out[HEAP_SIZES] = sizes;
        out.extend(present(&self.counts()).to_le_bytes());
        out.extend(&self.header[PRESENT_TABLES.end..]);
        put_counts(&mut out, &self.counts());

        for table in all_tables() {
            if self.count(table) > Token::MAX_ROW {
                return Err(Error::TooLarge("tables"));
            }
            let columns = raw::wide_columns(table, sizes, reach);
            for (&cell, &is_wide) in self.cells[table as usize].iter().zip(columns.iter().cycle()) {
                if is_wide {
                    out.put_u32(cell);
                } else {
                    out.put_u16(cell.try_into().map_err(|_| Error::TooLarge("indexes"))?);
                }
            }
        }
        // As compilers do: a runtime may read a last narrow cell as four bytes.
        out.put_u16(0);
        Ok(out)
    }
}

fn all_tables() -> impl Iterator<Item = Table> {
    (0..u64::BITS as u8).filter_map(Table::from_number)
}

/// The mask of the tables that have rows.
pub(crate) fn present(counts: &RowCounts) -> u64 {
    counts.iter().rev().fold(0, |mask, &count| mask << 1 | u64::from(count > 0))
}

/// Writes the row counts that go with [`present`].
pub(crate) fn put_counts(out: &mut Vec<u8>, counts: &RowCounts) {
    counts.iter().filter(|&&count| count > 0).for_each(|&count| out.put_u32(count));
}
