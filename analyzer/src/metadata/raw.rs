//! Metadata as it is stored, for writing it again.

use std::ops::Range;

use cilplan_model::{BlobOffset, Table, Token};

use super::column::{Column, TYPE_DEF_OR_REF};
use super::layout::{self, EXTRA_DATA, WIDE_BLOBS, WIDE_GUIDS, WIDE_STRINGS, Widths};
use super::{Metadata, rows};
use crate::Damage;
use crate::signature::{Builder, Node, Walker};

/// A number of rows for each table.
pub type RowCounts = [u32; layout::TABLE_SLOTS];

/// The streams of a file. One that it lacks is empty.
#[derive(Clone, Copy, Debug)]
pub struct Streams<'a> {
    /// The runtime version in the root, with its padding.
    pub version: &'a [u8],
    pub tables: &'a [u8],
    /// Whether the table stream is named `#-`.
    pub is_uncompressed: bool,
    pub strings: &'a [u8],
    pub user_strings: &'a [u8],
    pub guids: &'a [u8],
    pub blobs: &'a [u8],
    pub pdb: &'a [u8],
}

impl Metadata {
    #[doc(hidden)]
    pub fn streams(&self) -> Streams<'_> {
        let (layout, bytes) = (&self.layout, |range| self.stream(range).rest());
        Streams {
            version: bytes(&layout.version),
            tables: bytes(&layout.table_stream),
            is_uncompressed: layout.is_uncompressed,
            strings: bytes(&layout.strings),
            user_strings: bytes(&layout.user_strings),
            guids: bytes(&layout.guids),
            blobs: bytes(&layout.blobs),
            pdb: bytes(&layout.pdb),
        }
    }

    /// The cells of a table, row after row. A run of rows that starts past the end of its table
    /// starts at that end, so that it stays empty of whatever is added there.
    #[doc(hidden)]
    pub fn cells(&self, table: Table) -> Vec<u32> {
        let columns = rows::columns(table);
        let mut cells = vec![0; self.count(table) as usize * columns.len()];
        for (position, &(_, column)) in columns.iter().enumerate() {
            let most = match column {
                Column::List(listed) => self.count(self.listed_through(listed)) + 1,
                _ => u32::MAX,
            };
            let places = cells.iter_mut().skip(position).step_by(columns.len());
            places.zip(self.column(table, position)).for_each(|(to, cell)| *to = cell.min(most));
        }
        cells
    }

    /// The tokens in a signature, custom modifiers included, and where in the blob each lies.
    #[doc(hidden)]
    pub fn signature_tokens(&self, blob: BlobOffset) -> Result<Vec<(Range<usize>, Token)>, Damage> {
        let tokens = Tokens { start: self.blob(blob)?.offset(), found: Vec::new() };
        let mut walker = Walker::new(self, tokens);
        walker.signature(blob)?;
        Ok(walker.builder.found)
    }
}

struct Tokens {
    start: usize,
    found: Vec<(Range<usize>, Token)>,
}

impl Builder for Tokens {
    type Term = ();
    const ENTERS_SPECS: bool = false;

    fn build(&mut self, _: Node<'_, ()>) {}

    fn token(&mut self, token: Token, place: Range<usize>) {
        self.found.push((place.start - self.start..place.end - self.start, token));
    }
}

/// How many columns a table has.
pub const fn column_count(table: Table) -> usize {
    rows::columns(table).len()
}

/// The position of a column. As a constant, a name that the table lacks fails to compile.
pub const fn position(table: Table, name: &str) -> usize {
    let mut position = 0;
    while !rows::columns(table)[position].0.eq_ignore_ascii_case(name) {
        position += 1;
    }
    position
}

/// The cell that names a row, if that column can.
pub fn encode(table: Table, position: usize, token: Token) -> Option<u32> {
    match rows::columns(table).get(position)?.1 {
        Column::Coded(coding) => coding.encode(token),
        Column::Index(target) => token.is(target).then_some(token.row()),
        _ => None,
    }
}

/// The number by which a signature names a type.
pub fn encode_type(token: Token) -> Option<u32> {
    TYPE_DEF_OR_REF.encode(token)
}

/// The table that puts the rows of `table` in order, in a `#-` stream.
pub const fn pointer_table(table: Table) -> Option<Table> {
    layout::pointer_table(table)
}

/// The `HeapSizes` byte of a table stream that had `old`, for heaps of these lengths.
pub fn heap_sizes(old: u8, strings: usize, guids: usize, blobs: usize) -> u8 {
    let heaps = [(strings, WIDE_STRINGS), (guids, WIDE_GUIDS), (blobs, WIDE_BLOBS)];
    let wide = heaps.into_iter().filter(|&(length, _)| length > usize::from(u16::MAX));
    wide.fold(old & !EXTRA_DATA, |sizes, (_, flag)| sizes | flag)
}

/// For each column of a table, whether its cells take four bytes.
pub fn wide_columns(table: Table, heap_sizes: u8, counts: RowCounts) -> Vec<bool> {
    let widths = Widths { heaps: heap_sizes, rows: counts, are_all_wide: false };
    rows::columns(table).iter().map(|&(_, column)| widths.is_wide(column)).collect()
}

/// The bytes that start the types of a signature, other than primitives.
pub mod element {
    use crate::signature;

    pub const POINTER: u8 = signature::POINTER;
    pub const VALUE_TYPE: u8 = signature::VALUE_TYPE;
    pub const CLASS: u8 = signature::CLASS;
    pub const ARRAY: u8 = signature::ARRAY;
    pub const GENERIC_INSTANCE: u8 = signature::GENERIC_INSTANCE;
    pub const VECTOR: u8 = signature::VECTOR;
}
