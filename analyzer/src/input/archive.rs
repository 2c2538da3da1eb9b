//! The directory of a zip archive.

use std::io::{self, Cursor};

use zip::{CompressionMethod, ZipArchive};

use super::entry::{Entries, Entry, Packing};

pub(super) fn entries(bytes: &[u8]) -> io::Result<Entries> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let mut entries = Entries::new();
    for index in 0..archive.len() {
        let file = archive.by_index_raw(index)?;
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
    Ok(entries)
}
