//! The streams under the metadata root (ECMA-335 II.24.2.1), chosen as CoreCLR chooses them.
//!
//! CoreCLR has two readers. The one for compressed tables takes the last stream of exactly a name.
//! The one for editable tables takes the first, in any letter case. Obfuscators add decoys for both.

use crate::{Damage, Reader};

pub(super) struct Streams<'a> {
    pub(super) version: Reader<'a>,
    /// Whether the reader for editable tables applies, which alone knows pointer tables.
    pub(super) is_uncompressed: bool,
    all: Vec<(&'a [u8], Reader<'a>)>,
}

impl<'a> Streams<'a> {
    pub(super) fn parse(root: Reader<'a>) -> Result<Self, Damage> {
        let what = "metadata root";
        if !root.rest().starts_with(b"BSJB") {
            return Err(root.damage("bad signature of the metadata root"));
        }
        let mut headers = root.after(12, what)?;
        let version_length: u32 = headers.read(what)?;
        let version = headers.take(version_length as usize, what)?;
        let (_flags, count): (u16, u16) = (headers.read(what)?, headers.read(what)?);

        let mut streams = Self { version, is_uncompressed: false, all: Vec::new() };
        for _ in 0..count {
            let what = "stream header";
            let (offset, size): (u32, u32) = (headers.read(what)?, headers.read(what)?);
            let name = headers.rest().split(|&byte| byte == 0).next().unwrap_or_default();
            headers.take((name.len() + 1).next_multiple_of(4), what)?;
            let what = "metadata stream";
            streams.all.push((name, root.after(offset as usize, what)?.take(size as usize, what)?));
            match name {
                b"#~" => streams.is_uncompressed = false,
                b"#-" | b"#Schema" => streams.is_uncompressed = true,
                _ => {}
            }
        }
        Ok(streams)
    }

    pub(super) fn get(&self, name: &str) -> Option<Reader<'a>> {
        let (mut all, name) = (self.all.iter(), name.as_bytes());
        let found = match self.is_uncompressed {
            true => all.find(|it| it.0.eq_ignore_ascii_case(name)),
            false => all.rfind(|it| it.0 == name),
        };
        found.map(|&(_, stream)| stream)
    }

    pub(super) fn tables(&self) -> Option<Reader<'a>> {
        self.get("#~").or_else(|| self.get("#-"))
    }

    /// The `#Strings` heap, which ends with its last terminator.
    pub(super) fn strings(&self) -> Option<Reader<'a>> {
        let heap = self.get("#Strings")?;
        Some(Reader::new(&heap.rest()[..=memchr::memrchr(0, heap.rest())?], heap.offset()))
    }

    /// Whether it is marked as a minimal delta, in which every index takes four bytes.
    pub(super) fn is_minimal_delta(&self) -> bool {
        self.is_uncompressed && self.get("#JTD").is_some()
    }
}
