//! Calling a file that is no assembly what it is.

use std::path::Path;

use super::names::has_extension;
use crate::{Cause, Damage};

const PROJECT: &str = "a project file; build it and pass its output, such as bin/Release";
const SOLUTION: &str = "a solution; build it and pass its projects' output, such as bin/Release";
const SOURCE: &str = "source code; build it and pass the output, such as bin/Release";

const TEXT_BY_EXTENSION: [(&[&str], &str); 3] = [
    (&["csproj", "vbproj", "fsproj", "vcxproj", "ilproj", "sqlproj", "proj"], PROJECT),
    (&["sln", "slnx", "slnf"], SOLUTION),
    (&["cs", "vb", "fs", "il"], SOURCE),
];

/// The offset of a format's mark, the mark, and what to say.
const BY_MARK: [(usize, &[u8], &str); 13] = [
    (0, b"version https://git-lfs", "a Git LFS pointer; run `git lfs pull`"),
    (0, b"BSJB", "a portable PDB; pass its assembly"),
    (0, b"Microsoft C/C++ MSF", "a Windows PDB; pass its assembly"),
    (0, b"CILPLAN", "a plan; `cilplan show` lists it"),
    (0, b"\x1F\x8B", "a gzip archive; unpack it first"),
    (257, b"ustar", "a tar archive; unpack it first"),
    (0, b"7z\xBC\xAF", "a 7-Zip archive; unpack it first"),
    (0, b"Rar!\x1A", "a RAR archive; unpack it first"),
    (0, b"\xFD7zXZ", "an xz archive; unpack it first"),
    (0, b"\x28\xB5\x2F\xFD", "a Zstandard archive; unpack it first"),
    (0, b"MSCF", "a cabinet archive; unpack it first"),
    (0, b"\xD0\xCF\x11\xE0", "a Windows Installer package or Office file; unpack it first"),
    (0, b"!<arch>", "a Debian package or a static library"),
];

/// How much of a file must be text for all of it to count as text.
const SAMPLE_BYTES: usize = 512;

/// What a file is and what to pass instead, if it is something known that holds no readable code.
pub(super) fn describe(path: &Path, bytes: &[u8]) -> Option<Cause> {
    // The stump of an assembly or package is damage.
    if [b"MZ", b"PK"].iter().any(|mark| bytes.starts_with(*mark) || mark.starts_with(bytes)) {
        return None;
    }
    let is_marked =
        |offset: usize, mark| bytes.get(offset..).is_some_and(|it| it.starts_with(mark));
    if let Some((.., what)) = BY_MARK.iter().find(|(offset, mark, _)| is_marked(*offset, mark)) {
        return Some(Cause::Foreign(what));
    }
    let (sample, ..) = encoding_rs::WINDOWS_1252.decode(&bytes[..bytes.len().min(SAMPLE_BYTES)]);
    let is_text = !sample.contains(|c: char| c.is_ascii_control() && !c.is_ascii_whitespace());
    let known = TEXT_BY_EXTENSION.iter().find(|(extensions, _)| has_extension(path, extensions));
    is_text.then(|| match known {
        Some((_, what)) => Cause::Foreign(what),
        // Scripts know this case as damage.
        None => Damage::new("a text file, with no MZ signature", 0).into(),
    })
}
