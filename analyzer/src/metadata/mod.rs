//! Tables and heaps (ECMA-335 II.22 and II.24), read in place.
//!
//! [`rows`] has a view for each table. Reading a column cannot fail, and as in a runtime, a bad
//! cell affects only its own row. A row that is not there reads as zeros, and a string that is not
//! there as U+FFFD. A token from a coded index, like one from IL, may name a row that is not there.

mod broken;
mod column;
mod flags;
mod layout;
mod limits;
mod lookup;
mod openness;
#[doc(hidden)]
pub mod raw;
pub mod rows;
mod streams;
mod text;
mod validate;

use std::ops::Range;

use cilplan_model::{BlobOffset, Mvid, Table, Token};

pub(crate) use self::broken::BrokenRows;
pub(crate) use self::column::type_token;
pub use self::flags::{
    FieldFlags, GenericParamFlags, MethodFlags, MethodImplFlags, TypeFlags, Visibility,
};
use self::layout::Layout;
use self::lookup::Indexes;
pub(crate) use self::openness::Openness;
pub use self::rows::{OwnedRow, Row};
pub use self::text::Text;
use crate::{Bytes, Damage, Reader};

/// The tables and heaps of an assembly or of a portable PDB, and the file that they lie in.
#[derive(Debug)]
pub struct Metadata {
    file: Bytes,
    layout: Box<Layout>,
    indexes: Box<Indexes>,
}

impl Default for Metadata {
    fn default() -> Self {
        Self { file: Vec::new().into(), layout: Box::default(), indexes: Box::default() }
    }
}

impl Metadata {
    /// Finds the streams and tables of the metadata that takes up `root` of `file`.
    pub fn parse(file: Bytes, root: Range<usize>) -> Result<Self, Damage> {
        let mut from = Reader::new(&file, 0).after(root.start, "metadata")?;
        let layout = Box::new(Layout::parse(from.take(root.len(), "metadata")?)?);
        Ok(Self { file, layout, indexes: Box::default() })
    }

    /// The whole file.
    #[inline]
    pub fn file(&self) -> &Bytes {
        &self.file
    }

    /// The number of rows in a table.
    #[inline]
    pub fn count(&self, table: Table) -> u32 {
        self.layout.tables[table as usize].rows
    }

    /// Whether `token` names a row that exists.
    #[inline]
    pub fn contains(&self, token: Token) -> bool {
        token.table().is_some_and(|table| token.row().wrapping_sub(1) < self.count(table))
    }

    /// The tokens of all rows of a table.
    #[inline]
    pub fn tokens(
        &self,
        table: Table,
    ) -> impl ExactSizeIterator<Item = Token> + DoubleEndedIterator + Clone + use<> {
        (1..self.count(table) + 1).map(move |row| Token::new(table, row))
    }

    /// The row that `token` names. A token of another table, or past the end, reads as zeros.
    #[inline]
    pub fn row<'a, R: Row<'a>>(&'a self, token: Token) -> R {
        R::from_cells(column::Cells::new(self, R::TABLE, token))
    }

    /// All rows of a table, in order.
    #[inline]
    pub fn rows<'a, R: Row<'a>>(&'a self) -> impl ExactSizeIterator<Item = R> + use<'a, R> {
        self.tokens(R::TABLE).map(|token| self.row(token))
    }

    /// The content of a blob.
    #[inline]
    pub fn blob(&self, offset: BlobOffset) -> Result<Reader<'_>, Damage> {
        let heap = self.stream(&self.layout.blobs);
        if offset.0 == 0 {
            return Ok(Reader::new(&[], heap.offset()));
        }
        heap.after(offset.0 as usize, "#Blob heap")?.counted("blob")
    }

    /// The string literal that an `ldstr` instruction names.
    pub fn user_string(&self, token: Token) -> Result<String, Damage> {
        let heap = self.stream(&self.layout.user_strings);
        let bytes = heap.after(token.row() as usize, "#US heap")?.counted("string literal")?.rest();
        // The odd last byte is a flag.
        let units = &bytes[..bytes.len() & !1];
        Ok(encoding_rs::UTF_16LE.decode_without_bom_handling(units).0.into_owned())
    }

    /// The `#Pdb` stream, which is empty unless this is a portable PDB.
    pub(crate) fn pdb_stream(&self) -> Reader<'_> {
        self.stream(&self.layout.pdb)
    }

    /// The module version id.
    pub fn mvid(&self) -> Mvid {
        Mvid(self.row::<rows::Module>(Token::new(Table::Module, 1)).mvid())
    }

    /// The assembly's manifest row. A `.netmodule` has none.
    pub fn assembly(&self) -> Option<rows::Assembly<'_>> {
        self.rows().next()
    }

    /// The assembly's name, or the module's if it has no manifest.
    pub fn name(&self) -> Text<'_> {
        let module = || self.row::<rows::Module>(Token::new(Table::Module, 1)).name();
        self.assembly().map_or_else(module, |assembly| assembly.name())
    }

    /// Whether any name can contain `text`: a quick way to skip a search of the tables.
    pub fn may_name(&self, text: &str) -> bool {
        memchr::memmem::find(self.stream(&self.layout.strings).rest(), text.as_bytes()).is_some()
    }

    #[inline]
    fn string(&self, offset: u32) -> Text<'_> {
        let rest = self.stream(&self.layout.strings).rest().get(offset as usize..);
        match rest.and_then(|rest| Some(&rest[..memchr::memchr(0, rest)?])) {
            Some(text) => Text::new(text),
            None if offset == 0 => Text::default(),
            None => Text::UNKNOWN,
        }
    }

    fn guid(&self, index: u32) -> [u8; 16] {
        let (guids, _) = self.stream(&self.layout.guids).rest().as_chunks();
        guids.get((index as usize).wrapping_sub(1)).copied().unwrap_or_default()
    }

    #[inline]
    fn stream(&self, range: &Range<usize>) -> Reader<'_> {
        Reader::new(self.file.get(range.clone()).unwrap_or_default(), range.start)
    }
}
