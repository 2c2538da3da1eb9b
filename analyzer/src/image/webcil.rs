//! Webcil, in which Blazor ships assemblies: a PE file's sections behind a shorter header, bare or
//! as a data segment of a WebAssembly module. See `docs/design/mono/webcil.md` in dotnet/runtime.

use wasmparser::{Parser, Payload};

use super::headers::{Directory, Headers, Section};
use crate::{Cause, Damage, Reader};

pub(super) const MAGIC: &[u8] = b"WbIL";

/// The Webcil in a WebAssembly module. A module without any is native code.
pub(super) fn payload(module: &[u8]) -> Result<Reader<'_>, Cause> {
    let damage = |error: wasmparser::Error| {
        let what = format!("bad WebAssembly module ({})", error.message());
        Damage::new(what, error.offset() as usize)
    };
    // A component has another version, and is never Webcil.
    if !Parser::is_core_wasm(module) {
        return Err(Cause::Native);
    }
    for section in Parser::new(0).parse_all(module) {
        if let Payload::DataSection(segments) = section.map_err(damage)?
            && let Some(segment) = segments.into_iter().nth(1).transpose().map_err(damage)?
            && segment.data.starts_with(MAGIC)
        {
            return Ok(Reader::new(segment.data, segment.range.end as usize - segment.data.len()));
        }
    }
    Err(Cause::Native)
}

pub(super) fn headers(payload: Reader<'_>) -> Result<Headers, Cause> {
    let (what, base) = ("Webcil header", payload.offset());
    let mut reader = payload.after(MAGIC.len(), what)?;
    let (major, _minor): (u16, u16) = (reader.read(what)?, reader.read(what)?);
    let (count, _relocations): (u16, u16) = (reader.read(what)?, reader.read(what)?);
    let (cli, debug) = (Directory::read(&mut reader, what)?, Directory::read(&mut reader, what)?);
    match major {
        0 => {}
        1 => _ = reader.take(4, what)?,
        _ => return Err(Cause::Unsupported(format!("Webcil of version {major}"))),
    }
    if cli.address == 0 {
        return Err(payload.damage("Webcil without a CLI header").into());
    }
    let mut section = || {
        let mut header = reader.take(16, what)?.after(4, what)?;
        let (address, size) = (header.read(what)?, header.read(what)?);
        Ok(Section::new(address, base.saturating_add(header.read::<u32>(what)? as usize), size))
    };
    let sections = (0..count).map(|_| section()).collect::<Result<_, Damage>>()?;
    Ok(Headers { sections, cli, debug, machine: None, is_library: true, base, offset: base }
        .sorted())
}
