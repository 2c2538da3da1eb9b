//! The directory of a zip archive.

use std::io::{self, Cursor};

use rustc_hash::FxHashSet;
use zip::{CompressionMethod, ZipArchive};

use super::entry::{Entries, Entry, Packing};
use crate::Reader;

pub(super) fn entries(bytes: &[u8]) -> io::Result<Entries> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let (mut entries, mut listed) = (Entries::new(), FxHashSet::default());
    for index in 0..archive.len() {
        let file = archive.by_index_raw(index)?;
        listed.insert(file.central_header_start());
        let packing = match file.compression() {
            _ if file.encrypted() => Packing::Unsupported("it is encrypted"),
            CompressionMethod::Stored => Packing::Stored,
            CompressionMethod::Deflated => Packing::Deflated,
            _ => Packing::Unsupported("it is compressed by another method than Deflate"),
        };
        let entry = Entry {
            offset: file.data_start(),
            packed_length: file.compressed_size(),
            length: file.size(),
            packing,
            checksum: Some(file.crc32()),
        };
        // Archives made on macOS shadow each file with one that holds its extended attributes.
        if file.is_file() && !file.name().split('/').any(|part| part == "__MACOSX") {
            entries.push((file.name().to_owned(), entry));
        }
    }
    // The library lists only the last entry of a name, which must not hide the others.
    let start = archive.central_directory_start() as usize;
    let mut directory = Reader::new(bytes.get(start..).unwrap_or_default(), start);
    while let Some((offset, name)) = next_record(&mut directory) {
        if !listed.contains(&offset) && !name.ends_with(b"/") {
            let packing = Packing::Unsupported("its package has several files of this name");
            let name = String::from_utf8_lossy(name).into_owned();
            entries.push((name, Entry { packing, ..Entry::stored(0, 0) }));
        }
    }
    Ok(entries)
}

/// The offset and the name of the next record of the central directory.
fn next_record<'a>(directory: &mut Reader<'a>) -> Option<(u64, &'a [u8])> {
    let (what, offset) = ("zip directory", directory.offset() as u64);
    let fixed = directory.take(46, what).ok()?.rest().strip_prefix(b"PK\x01\x02")?;
    let length = |at: usize| usize::from(u16::from_le_bytes([fixed[at], fixed[at + 1]]));
    let name = directory.take(length(24), what).ok()?.rest();
    directory.take(length(26) + length(28), what).ok()?;
    Some((offset, name))
}
