//! Telling what a file is from its first bytes.

use super::package::Format;
use super::{Source, android, names};
use crate::Cause;
use crate::image::Shape;

/// Enough for the PE headers of any file that a linker writes.
const HEAD_BYTES: u64 = 1024;

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    /// An assembly in any form, which takes this many bytes when read.
    Assembly(u64),
    Package(Format),
    /// A native library, a damaged file, or something else altogether.
    Other,
}

impl Kind {
    pub(super) fn of(file: &Source) -> Result<Self, Cause> {
        let (head, path) = (file.head(HEAD_BYTES)?, file.path());
        let starts = |magic: &[u8]| head.starts_with(magic);
        Ok(match Shape::of(&head) {
            Shape::ManagedPe | Shape::Webcil | Shape::WebAssembly => Self::Assembly(file.length()),
            Shape::Unix if names::is_android_assembly(path) => Self::Assembly(file.length()),
            Shape::Unix if names::is_android_store(path) => Self::Package(Format::AndroidStore),
            Shape::Unix if names::is_unix_library(path) => Self::Other,
            Shape::Unix | Shape::WindowsProgram => Self::Package(Format::Bundle),
            _ if starts(android::LZ4) || starts(android::ZSTANDARD) => {
                Self::Assembly(android::decompressed_length(&head).unwrap_or(0).max(file.length()))
            }
            _ if starts(android::STORE) => Self::Package(Format::AndroidStore),
            // A zip archive is read from its end, so it may start with anything.
            _ if starts(b"PK\x03\x04") || names::is_zip_name(path) => Self::Package(Format::Zip),
            _ => Self::Other,
        })
    }
}
