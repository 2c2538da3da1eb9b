//! How Xamarin.Android and .NET for Android pack assemblies.
//!
//! The layouts are those of `AssemblyStores.md`, `ApkSharedLibraries.md` and the store readers in
//! dotnet/android.

use std::io;

use goblin::elf::Elf;
use rustc_hash::FxHashMap;

use super::entry::{Entries, Entry, check_expansion};
use super::{Source, is_assembly_name, names};
use crate::{Bytes, Cause, Damage, Reader};

pub(super) const STORE: &[u8] = b"XABA";
pub(super) const LZ4: &[u8] = b"XALZ";
pub(super) const ZSTANDARD: &[u8] = b"XAZS";

const WHAT: &str = "assembly store";

/// Takes an assembly out of the ELF library and the compression that it may be wrapped in.
pub(super) fn unwrap_assembly(source: &Source, file: Bytes) -> Result<Bytes, Cause> {
    let payload = names::is_android_assembly(source.path()).then(|| payload(&file)).flatten();
    let content = payload.unwrap_or(Reader::new(&file, 0));
    if content.rest().starts_with(ZSTANDARD) {
        Err(Cause::Unsupported("an Android assembly that is compressed with Zstandard".into()))
    } else if content.rest().starts_with(LZ4) {
        decompress(content, source.packed_length())
    } else {
        Ok(payload.map(|it| it.rest().to_vec()).map_or(file, Bytes::from))
    }
}

/// The length that a file with these first bytes claims to decompress to.
pub(super) fn decompressed_length(head: &[u8]) -> Option<u64> {
    let length = head.strip_prefix(LZ4)?.get(4..)?.first_chunk()?;
    Some(u32::from_le_bytes(*length).into())
}

fn decompress(file: Reader<'_>, packed_length: u64) -> Result<Bytes, Cause> {
    let block = file.after(12, "XALZ header")?;
    let length = decompressed_length(file.rest()).unwrap_or_default();
    check_expansion(packed_length, length)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length as usize).map_err(io::Error::from)?;
    bytes.resize(length as usize, 0);
    match lz4_flex::block::decompress_into(block.rest(), &mut bytes) {
        Ok(written) if written == bytes.len() => Ok(bytes.into()),
        _ => Err(block.damage("bad LZ4 data").into()),
    }
}

/// The `payload` section of an ELF library.
fn payload(library: &[u8]) -> Option<Reader<'_>> {
    let elf = Elf::parse(library).ok()?;
    let mut sections = elf.section_headers.iter();
    let section = sections.find(|it| elf.shdr_strtab.get_at(it.sh_name) == Some("payload"))?;
    let range = section.file_range()?;
    Some(Reader::new(library.get(range.clone())?, range.start))
}

/// The assemblies of a store, bare or in an ELF library, with their PDBs.
pub(super) fn entries(file: &Source, bytes: &[u8]) -> Result<Entries, Cause> {
    let store = payload(bytes).unwrap_or(Reader::new(bytes, 0));
    if !store.rest().starts_with(STORE) {
        return Err(Cause::Unsupported("an Android assembly store of an unknown layout".into()));
    }
    let mut reader = store.after(STORE.len(), WHAT)?;
    let (version, _architecture): (u16, u16) = (reader.read(WHAT)?, reader.read(WHAT)?);
    let (count, _indexed): (u32, u32) = (reader.read(WHAT)?, reader.read(WHAT)?);
    let mut entries = Entries::new();
    match version {
        1 => {
            let mut names = manifest_names(file, reader.read(WHAT)?)?;
            for index in 0..count {
                let name = names.remove(&index).ok_or_else(|| {
                    io::Error::other(format!("assemblies.manifest lacks its assembly {index}"))
                })?;
                describe(&name, reader.take(24, WHAT)?, store, &mut entries)?;
            }
        }
        2 | 3 => {
            let index_bytes: u32 = reader.read(WHAT)?;
            reader.take(index_bytes as usize, WHAT)?;
            let mut descriptors = reader.take((count as usize).saturating_mul(28), WHAT)?;
            for _ in 0..count {
                let length: u32 = reader.read(WHAT)?;
                let name = String::from_utf8_lossy(reader.take(length as usize, WHAT)?.rest());
                describe(&name, descriptors.take(28, WHAT)?.after(4, WHAT)?, store, &mut entries)?;
            }
        }
        _ => {
            let what = format!("an Android assembly store of version {version}");
            return Err(Cause::Unsupported(what));
        }
    }
    Ok(entries)
}

/// Adds an assembly and its PDB, whose offsets and lengths start `descriptor`. Either may be absent.
fn describe(
    name: &str,
    mut descriptor: Reader<'_>,
    store: Reader<'_>,
    entries: &mut Entries,
) -> Result<(), Damage> {
    let (stem, extension) = (name.rsplit_once('.'))
        .filter(|_| is_assembly_name(name.as_ref()))
        .unwrap_or((name, "dll"));
    for extension in [extension, "pdb"] {
        let (offset, length): (u32, u32) = (descriptor.read(WHAT)?, descriptor.read(WHAT)?);
        if length > 0 {
            let entry = Entry::stored(store.offset() as u64 + u64::from(offset), length.into());
            entries.push((format!("{stem}.{extension}"), entry));
        }
    }
    Ok(())
}

/// Stores of version 1 have their names in a text file: two hashes, store, index and name a line.
fn manifest_names(store: &Source, id: u32) -> Result<FxHashMap<u32, String>, Cause> {
    let manifest = store.beside("assemblies.manifest").ok_or_else(|| {
        io::Error::other("this Android assembly store needs its assemblies.manifest beside it")
    })?;
    let name_on = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, _, store, index, name] if store.parse() == Ok(id) => {
            Some((index.parse().ok()?, name.to_owned()))
        }
        _ => None,
    };
    Ok(String::from_utf8_lossy(&manifest.read()?).lines().filter_map(name_on).collect())
}
