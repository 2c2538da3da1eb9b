//! Single-file programs: a native host, then the program's files, then a manifest of them.
//!
//! The layout is that of `Microsoft.NET.HostModel.Bundle` in dotnet/runtime.

use sha2::{Digest, Sha256};

use super::entry::{Entries, Entry, Packing};
use crate::{Cause, Damage, Reader};

const WHAT: &str = "bundle manifest";

/// Eight bytes that are text or code, before a stray copy of the marker, read as more than this.
const LARGEST_OFFSET: u64 = 1 << 36;

/// The files of a bundle. A program without any is [`Cause::Native`].
pub(super) fn entries(program: &[u8]) -> Result<Entries, Cause> {
    let offset = manifest_offset(program).ok_or(Cause::Native)?;
    let mut manifest = Reader::new(program, 0).after(offset, "single-file bundle")?;
    let (major, _minor): (u32, u32) = (manifest.read(WHAT)?, manifest.read(WHAT)?);
    if !matches!(major, 1 | 2 | 6) {
        return Err(Cause::Unsupported(format!("a single-file bundle of version {major}")));
    }
    let count: u32 = manifest.read(WHAT)?;
    let _bundle_id = string(&mut manifest)?;
    if major >= 2 {
        // Flags, and the places of `deps.json` and `runtimeconfig.json`, which have entries too.
        manifest.take(40, WHAT)?;
    }
    Ok((0..count).map(|_| entry(&mut manifest, major)).collect::<Result<_, _>>()?)
}

/// Every host has a marker in its data, and before that the offset, which is zero in a plain host.
fn manifest_offset(program: &[u8]) -> Option<usize> {
    let marker = Sha256::digest(b".net core bundle\n");
    let at = memchr::memmem::find(program, &marker[..])?;
    let offset = u64::from_le_bytes(*program[..at].last_chunk()?);
    usize::try_from(offset).ok().filter(|_| (at as u64..LARGEST_OFFSET).contains(&offset))
}

fn entry(manifest: &mut Reader<'_>, major: u32) -> Result<(String, Entry), Damage> {
    let mut entry = Entry::stored(manifest.read(WHAT)?, manifest.read(WHAT)?);
    let packed_length: u64 = if major >= 6 { manifest.read(WHAT)? } else { 0 };
    if packed_length > 0 {
        entry = Entry { packed_length, packing: Packing::Deflated, ..entry };
    }
    let _file_type = manifest.byte(WHAT)?;
    Ok((string(manifest)?, entry))
}

/// The host takes at most two bytes of length, of seven bits each.
fn string(manifest: &mut Reader<'_>) -> Result<String, Damage> {
    let length = match usize::from(manifest.byte(WHAT)?) {
        short @ ..0x80 => short,
        low => low & 0x7F | usize::from(manifest.byte(WHAT)?) << 7,
    };
    Ok(String::from_utf8_lossy(manifest.take(length, WHAT)?.rest()).into_owned())
}
