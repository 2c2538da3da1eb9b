//! The file around the metadata: PE (ECMA-335 II.25), or Webcil.

mod gaps;
mod headers;
mod webcil;

use cilplan_model::{Table, Token};
use object::pe;

pub use self::gaps::Gap;
pub(crate) use self::headers::Shape;
use self::headers::{Directory, Headers};
use crate::il::Body;
use crate::metadata::{Metadata, Text, rows};
use crate::{Bytes, Cause, Damage, Reader};

/// The CLI header's flag for an entry point that is an address, not a token.
const NATIVE_ENTRY_POINT: u32 = 0x10;

/// A managed PE or Webcil file.
#[derive(Debug, Default)]
pub struct Image {
    metadata: Metadata,
    headers: Headers,
    cli_flags: u32,
    entry_point: Token,
    native_header: Directory,
}

/// An entry of the debug directory.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DebugEntry<'a> {
    /// Its type: 2 names a PDB, and 17 embeds one.
    pub kind: u32,
    /// The time stamp, which is part of a portable PDB's id.
    pub stamp: u32,
    /// What it points to.
    pub data: Reader<'a>,
}

impl Image {
    /// Reads the headers of a file, and finds its tables and heaps.
    pub fn parse(bytes: Bytes) -> Result<Self, Cause> {
        let headers = match Shape::of(&bytes) {
            Shape::Unix => return Err(Cause::Native),
            Shape::Webcil => webcil::headers(Reader::new(&bytes, 0))?,
            Shape::WebAssembly => webcil::headers(webcil::payload(&bytes)?)?,
            _ => Headers::of_pe(&bytes)?,
        };
        if headers.cli.address == 0 {
            return Err(Cause::Native);
        }
        if let Some(cut) = headers.sections.iter().find(|it| it.bytes.end > bytes.len()) {
            let what = format!("truncated PE section, which should end at {:#x},", cut.bytes.end);
            return Err(Damage::new(what, bytes.len()).into());
        }

        let what = "CLI header";
        let mut cli = headers.at(&bytes, headers.cli.address, what)?.after(8, what)?;
        let root = Directory::read(&mut cli, what)?;
        let (flags, entry_point) = (cli.read::<u32>(what)?, Token::from_raw(cli.read(what)?));
        let native_header = Directory::read(&mut cli.after(40, what)?, what)?;
        let entry_point = if flags & NATIVE_ENTRY_POINT == 0 { entry_point } else { Token::NIL };

        let what = "metadata";
        let root = headers.at(&bytes, root.address, what)?.take(root.size as usize, what)?;
        let root = root.offset()..root.offset() + root.rest().len();
        let metadata = Metadata::parse(bytes, root.clone())?;
        if metadata.count(Table::Module) == 0 {
            return Err(Damage::new("metadata without a Module row", root.start).into());
        }
        if metadata.name().is_empty() || metadata.name() == Text::UNKNOWN {
            return Err(Damage::new("metadata without a name for its assembly", root.start).into());
        }
        Ok(Self { metadata, headers, cli_flags: flags, entry_point, native_header })
    }

    /// The machine of its COFF header. Webcil has none.
    #[doc(hidden)]
    pub fn machine(&self) -> Option<u16> {
        self.headers.machine
    }

    /// The flags of its CLI header (II.25.3.3.1).
    #[doc(hidden)]
    pub fn cli_flags(&self) -> u32 {
        self.cli_flags
    }

    /// The tables and heaps.
    #[inline]
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// The method that a program starts in.
    pub fn entry_point(&self) -> Option<Token> {
        Some(self.entry_point).filter(|&it| it.is(Table::MethodDef) && self.metadata.contains(it))
    }

    /// The IL body of a method, if it has one. It may be a stub: see `Workspace::evidence`.
    #[inline(always)]
    pub fn body(&self, method: Token) -> Result<Option<Body<'_>>, Damage> {
        let row = self.metadata.row::<rows::MethodDef>(method);
        if row.rva() == 0 || !row.impl_flags().is_il() {
            return Ok(None);
        }
        let bytes = self.at(row.rva()).map_err(|_| {
            Damage::new(format!("the body of method {method} lies outside the file"), row.offset())
        })?;
        Body::parse(bytes, row.rva()).map(Some)
    }

    /// The bytes from a relative virtual address to the end of its section.
    #[inline]
    pub fn at(&self, address: u32) -> Result<Reader<'_>, Damage> {
        self.headers.at(self.metadata.file(), address, "data")
    }

    /// The header of precompiled code, such as ReadyToRun's, and what follows it in its section.
    pub fn native_header(&self) -> Option<Reader<'_>> {
        (self.native_header.size > 0).then(|| self.at(self.native_header.address).ok()).flatten()
    }

    /// The entries of the debug directory.
    pub fn debug_entries(&self) -> Result<Vec<DebugEntry<'_>>, Damage> {
        let (what, Directory { address, size }) = ("debug directory", self.headers.debug);
        let mut entries = Vec::new();
        if size == 0 {
            return Ok(entries);
        }
        let mut directory = self.at(address)?.take(size as usize, what)?;
        while let Ok(entry) = directory.take(size_of::<pe::ImageDebugDirectory>(), what) {
            let field = |offset| entry.after(offset, what)?.read::<u32>(what);
            let start = self.headers.base.saturating_add(field(24)? as usize);
            let mut data = Reader::new(self.metadata.file(), 0).after(start, what)?;
            let data = data.take(field(16)? as usize, what)?;
            entries.push(DebugEntry { kind: field(12)?, stamp: field(4)?, data });
        }
        Ok(entries)
    }
}
