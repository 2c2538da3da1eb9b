//! Source files and lines, from a portable PDB beside an assembly or embedded in it.
//!
//! [`Workspace::source_location`](crate::Workspace::source_location) finds a module's PDB and asks
//! it. [`Pdb`] reads one by itself.

mod checksum;
mod lookup;
mod sequence_points;

use std::fmt;

use cilplan_model::{BlobOffset, Table, Token, limits};

pub use self::checksum::SourceChecksum;
#[doc(hidden)]
pub use self::lookup::PdbTrouble;
use self::sequence_points::{SequencePoint, SequencePoints};
use crate::metadata::{Metadata, rows};
use crate::{Bytes, Damage};

/// The kind of custom debug information that lists the files of a type without sequence points.
const TYPE_DOCUMENTS: [u8; 16] =
    *b"\xBC\x74\x2E\x93\xA9\xDB\x78\x44\x8D\x46\x0F\x32\xA7\xBA\xB3\xD3";

/// A place in a source file. It displays as `file:line`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SourceLocation {
    /// The path that the compiler recorded.
    pub file: String,
    /// The text. A PDB has none for a type, a field or a method without a body.
    pub span: Option<Span>,
}

/// A range of text. Lines and columns count from 1, and columns count UTF-16 code units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    /// The first line.
    pub line: u32,
    /// The first column.
    pub column: u32,
    /// The last line.
    pub end_line: u32,
    /// The column after the last.
    pub end_column: u32,
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.span.map_or(Ok(()), |span| write!(f, ":{}", span.line))
    }
}

/// A place, and the checksum of its file if the PDB has one.
type CheckedLocation = (SourceLocation, Option<SourceChecksum>);

/// A portable PDB.
#[derive(Debug)]
pub struct Pdb(Metadata);

impl Pdb {
    /// Finds the tables and heaps of a PDB file.
    pub fn parse(bytes: Bytes) -> Result<Self, Damage> {
        let whole = 0..bytes.len();
        let metadata = Metadata::parse(bytes, whole)?;
        if metadata.pdb_stream().is_empty() {
            return Err(Damage::new("metadata without a #Pdb stream", 0));
        }
        Ok(Self(metadata))
    }

    /// Its tables and heaps.
    #[doc(hidden)]
    pub fn metadata(&self) -> &Metadata {
        &self.0
    }

    /// The methods of the assembly, as far as the PDB knows of them.
    pub fn methods(&self) -> impl Iterator<Item = Token> + use<> {
        let rows = self.0.tokens(Table::MethodDebugInformation);
        rows.map(|row| Token::new(Table::MethodDef, row.row()))
    }

    /// The statement that holds the instruction at an IL offset, or else the method's first.
    pub fn statement(&self, method: Token, offset: u32) -> Result<Option<SourceLocation>, Damage> {
        let point = self.statement_point(method, offset)?;
        point.map(|it| Ok(self.locate(it.document, Some(it.span))?.0)).transpose()
    }

    fn statement_point(&self, method: Token, offset: u32) -> Result<Option<SequencePoint>, Damage> {
        let mut point = self.point_at(method, offset)?;
        // The statements of an iterator or an async method have moved to its state machine.
        if point.is_none()
            && let Some(machine) = self.0.rows_of::<rows::StateMachineMethod>(method).next()
        {
            point = self.point_at(machine.move_next(), 0)?;
        }
        Ok(point)
    }

    fn locate(&self, document: Token, span: Option<Span>) -> Result<CheckedLocation, Damage> {
        let hash = self.0.blob(self.0.row::<rows::Document>(document).hash())?;
        let location = SourceLocation { file: self.document_name(document)?, span };
        Ok((location, SourceChecksum::new(hash.rest())))
    }

    /// A file that declares a type of `assembly`.
    fn document_of(&self, assembly: &Metadata, ty: Token) -> Result<Option<Token>, Damage> {
        let mut records = self.0.rows_of::<rows::CustomDebugInformation>(ty);
        if let Some(record) = records.find(|record| record.kind() == TYPE_DOCUMENTS) {
            let row = self.0.blob(record.value())?.compressed("list of a type's documents")?;
            return Ok(Some(Token::new(Table::Document, row)));
        }
        let first = assembly.methods_of(ty).find_map(|it| self.statement_point(it, 0).transpose());
        Ok(first.transpose()?.map(|point| point.document))
    }

    fn point_at(&self, method: Token, offset: u32) -> Result<Option<SequencePoint>, Damage> {
        let row = self.0.row::<rows::MethodDebugInformation>(Token::new(
            Table::MethodDebugInformation,
            method.row(),
        ));
        let mut found = None;
        for point in SequencePoints::new(self.0.blob(row.sequence_points())?, row.document())? {
            let point = point?;
            if point.offset > offset {
                return Ok(found.or(Some(point)));
            }
            found = Some(point);
        }
        Ok(found)
    }

    /// A name is stored as a separator, and the blobs of the parts that it joins.
    fn document_name(&self, document: Token) -> Result<String, Damage> {
        let what = "document name";
        let mut parts = self.0.blob(self.0.row::<rows::Document>(document).name())?;
        let separator = Some(parts.byte(what)?).filter(|&byte| byte != 0);
        let mut name = Vec::new();
        while !parts.is_empty() {
            name.extend(self.0.blob(BlobOffset(parts.compressed(what)?))?.rest());
            name.extend(separator.filter(|_| !parts.is_empty()));
            if name.len() > limits::SOURCE_PATH_BYTES {
                return Err(Damage::past_limit(what, limits::SOURCE_PATH_BYTES, parts.offset()));
            }
        }
        Ok(String::from_utf8_lossy(&name).into_owned())
    }
}
