//! The debug directory, which ties a file to its PDB.

use std::io::Write;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use object::pe::{IMAGE_DEBUG_TYPE_CODEVIEW, IMAGE_DIRECTORY_ENTRY_DEBUG, ImageDebugDirectory};
use object::{LittleEndian as LE, pod};

use crate::buffer::Buffer;
use crate::pdb::ShiftedPdb;
use crate::pe::{self, Pe};
use crate::{Error, Module, Result};

const EMBEDDED_PDB: u32 = 17;
const PDB_CHECKSUM: u32 = 19;

/// The minor version of a CodeView entry that names a portable PDB.
const PORTABLE: u16 = 0x504D;
const CODE_VIEW_GUID: std::ops::Range<usize> = 4..20;
const CODE_VIEW_PATH: usize = 24;

/// The entries, with their data. Each holds an offset in the file, so a copy needs them anew.
pub(crate) struct DebugDirectory(Vec<(ImageDebugDirectory, Vec<u8>)>);

impl DebugDirectory {
    /// No runtime needs an entry to run a file, so a damaged one is only left out.
    pub(crate) fn read(pe: &Pe<'_>, file: &[u8]) -> Self {
        let entries = pe.bytes(pe.directories[IMAGE_DIRECTORY_ENTRY_DEBUG]);
        let mut room = file.len();
        let with_data = |bytes| {
            let entry: ImageDebugDirectory = *pod::from_bytes(bytes).ok()?.0;
            let start = entry.pointer_to_raw_data.get(LE) as usize;
            let data = file.get(start..)?.get(..entry.size_of_data.get(LE) as usize)?;
            room = room.checked_sub(data.len())?;
            Some((entry, data.to_vec()))
        };
        Self(entries.chunks_exact(size_of::<ImageDebugDirectory>()).filter_map(with_data).collect())
    }

    pub(crate) fn embeds_pdb(&self) -> bool {
        self.0.iter().any(|(entry, _)| entry.typ.get(LE) == EMBEDDED_PDB)
    }

    /// The name under which a runtime looks for the portable PDB beside the file.
    pub(crate) fn pdb_name(&self) -> Option<String> {
        let (_, data) = self.0.iter().find(|(entry, _)| names_portable_pdb(entry))?;
        let path = data.get(CODE_VIEW_PATH..)?.split(|&byte| byte == 0).next()?;
        let name = path.rsplit(|byte| b"/\\".contains(byte)).next()?;
        String::from_utf8(name.to_vec()).ok()
    }

    /// Ties the file to a new portable PDB.
    pub(crate) fn point_to(&mut self, pdb: &ShiftedPdb) -> Result<()> {
        for (entry, data) in &mut self.0 {
            match entry.typ.get(LE) {
                _ if names_portable_pdb(entry) && data.len() >= CODE_VIEW_PATH => {
                    data[CODE_VIEW_GUID].copy_from_slice(&pdb.id.0);
                    entry.time_date_stamp.set(LE, pdb.id.1);
                }
                PDB_CHECKSUM => *data = [&b"SHA256\0"[..], &pdb.checksum].concat(),
                EMBEDDED_PDB => *data = pack(&pdb.bytes).map_err(|_| Error::TooLarge("PDB"))?,
                _ => {}
            }
        }
        Ok(())
    }

    pub(crate) fn write(mut self, module: &mut Module<'_>) {
        for (entry, data) in self.0.iter_mut().filter(|it| !it.1.is_empty()) {
            module.section.align(4);
            let offset = module.pe.next_offset() + module.section.len();
            entry.address_of_raw_data.set(LE, module.address());
            entry.pointer_to_raw_data.set(LE, offset as u32);
            entry.size_of_data.set(LE, data.len() as u32);
            module.section.append(data);
        }
        module.section.align(4);
        let address = if self.0.is_empty() { 0 } else { module.address() };
        let size = self.0.len() * size_of::<ImageDebugDirectory>();
        module.pe.directories[IMAGE_DIRECTORY_ENTRY_DEBUG] = pe::directory(address, size);
        module.section.extend(self.0.iter().flat_map(|(entry, _)| pod::bytes_of(entry)));
    }
}

fn names_portable_pdb(entry: &ImageDebugDirectory) -> bool {
    entry.typ.get(LE) == IMAGE_DEBUG_TYPE_CODEVIEW && entry.minor_version.get(LE) == PORTABLE
}

fn pack(pdb: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut header = b"MPDB".to_vec();
    header.put_u32(pdb.len() as u32);
    let mut encoder = DeflateEncoder::new(header, Compression::default());
    encoder.write_all(pdb)?;
    encoder.finish()
}
