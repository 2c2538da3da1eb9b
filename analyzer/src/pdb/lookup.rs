//! Finding the PDB of a module, through the debug directory of its file.

use std::io::Read;
use std::iter;

use cilplan_model::{Def, Table, Token, limits};
use flate2::bufread::DeflateDecoder;

use super::{CheckedLocation, Pdb, SourceLocation};
use crate::input::Source;
use crate::metadata::Metadata;
use crate::{Damage, DebugEntry, Image, Reader, WarningKind, Workspace};

const CODE_VIEW: u32 = 2;
const EMBEDDED: u32 = 17;

impl Workspace {
    /// Where a type, a member or the instruction at an IL offset was written, if a PDB tells.
    ///
    /// A portable PDB that is damaged, or that belongs to another build, gives a warning.
    pub fn source_location(&self, def: Def, offset: Option<u32>) -> Option<SourceLocation> {
        Some(self.checked_source_location(def, offset)?.0)
    }

    /// The same, with the checksum of the file.
    #[doc(hidden)]
    pub fn checked_source_location(
        &self,
        def: Def,
        offset: Option<u32>,
    ) -> Option<CheckedLocation> {
        let module = self.module(def.module);
        let warn = |trouble: PdbTrouble| {
            let message = format!("source lines are unknown, since its PDB {trouble}");
            self.warn(def.module, WarningKind::Damaged, message);
        };
        let find = || Pdb::of(self.source(def.module), module.image()).map_err(warn).ok().flatten();
        let found = module.facts(find).as_ref()?.location(module.metadata(), def.token, offset);
        found.map_err(|damage| warn(damage.into())).ok()?
    }
}

/// Why the PDB of an assembly gives no lines. It displays as what follows "its PDB".
#[doc(hidden)]
#[derive(Debug, thiserror::Error)]
pub enum PdbTrouble {
    #[error("is damaged: {0}")]
    Damaged(#[from] Damage),
    #[error("belongs to another build")]
    Outdated,
}

impl Pdb {
    /// The portable PDB that is embedded in a file or lies beside it.
    #[doc(hidden)]
    pub fn of(source: &Source, image: &Image) -> Result<Option<Self>, PdbTrouble> {
        let entries = image.debug_entries()?;
        if let Some(entry) = entries.iter().find(|entry| entry.kind == EMBEDDED) {
            return Ok(Some(Self::parse(unpack(entry.data)?.into())?));
        }
        // A precompiled file names the PDB of its native code too.
        let links: Vec<Link> = entries.iter().filter_map(Link::read).take(2).collect();
        let own_name = source.path().with_extension("pdb");
        let own_name = own_name.file_name().unwrap_or_default().to_string_lossy();
        // On Windows any letter case will do, and tools that copy files there change it.
        let respelled = [own_name.to_lowercase(), own_name.to_uppercase()];
        let names = links.iter().map(|link| &*link.file_name).chain([&*own_name]);
        let names = names.chain(respelled.iter().map(String::as_str));

        let mut is_outdated = false;
        for bytes in names.filter_map(|name| source.beside(name)?.read().ok()) {
            // Anything else is a Windows PDB, which is no damage.
            if bytes.starts_with(b"BSJB") {
                let pdb = Self::parse(bytes)?;
                if links.iter().any(|link| pdb.0.pdb_stream().rest().starts_with(&link.id)) {
                    return Ok(Some(pdb));
                }
                is_outdated = true;
            }
        }
        if is_outdated { Err(PdbTrouble::Outdated) } else { Ok(None) }
    }

    /// Where a type, a member or an instruction of `assembly` was written, and that file's checksum.
    #[doc(hidden)]
    pub fn location(
        &self,
        assembly: &Metadata,
        token: Token,
        offset: Option<u32>,
    ) -> Result<Option<CheckedLocation>, Damage> {
        if token.is(Table::MethodDef)
            && let Some(point) = self.statement_point(token, offset.unwrap_or(0))?
        {
            return self.locate(point.document, Some(point.span)).map(Some);
        }
        let owners = iter::successors(Some(token), |&it| Some(assembly.owner_of(it)));
        let document =
            (owners.take_while(|it| !it.is_nil()).take(limits::ENCLOSING_TYPES as usize))
                .filter(|it| it.is(Table::TypeDef))
                .find_map(|ty| self.document_of(assembly, ty).transpose());
        document.map(|document| self.locate(document?, None)).transpose()
    }
}

/// What an assembly says of the PDB that was written with it.
struct Link {
    id: Vec<u8>,
    file_name: String,
}

impl Link {
    fn read(entry: &DebugEntry<'_>) -> Option<Self> {
        let record = entry.data.rest().strip_prefix(b"RSDS").filter(|_| entry.kind == CODE_VIEW)?;
        let (guid, rest) = record.split_first_chunk::<16>()?;
        let (_age, path) = rest.split_first_chunk::<4>()?;
        let path = path.split(|&byte| byte == 0).next()?;
        let file_name = path.rsplit(|byte| b"/\\".contains(byte)).next()?;
        Some(Self {
            id: [&guid[..], &entry.stamp.to_le_bytes()].concat(),
            file_name: String::from_utf8_lossy(file_name).into_owned(),
        })
    }
}

fn unpack(data: Reader<'_>) -> Result<Vec<u8>, Damage> {
    let what = "embedded PDB";
    let mut packed = data.after(b"MPDB".len(), what)?;
    let length = u64::from(packed.read::<u32>(what)?);
    let limit = limits::unpacked_bytes(packed.rest().len() as u64).min(limits::FILE_BYTES);
    if length > limit {
        return Err(Damage::past_limit("the size of the embedded PDB", limit, data.offset()));
    }
    let mut bytes = Vec::new();
    let unpacked = DeflateDecoder::new(packed.rest()).take(length).read_to_end(&mut bytes);
    unpacked.map(|_| bytes).map_err(|_| packed.damage("bad compressed data in the embedded PDB"))
}
