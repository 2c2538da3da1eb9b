//! A changed copy of an assembly.

use cilplan_analyzer::Image;
use cilplan_analyzer::metadata::rows;
use cilplan_analyzer::pdb::Pdb;
use cilplan_model::Token;
use object::{LittleEndian as LE, pe};
use rustc_hash::FxHashMap;

use crate::body::Body;
use crate::debug::DebugDirectory;
use crate::pdb::{ShiftedPdb, Shifts};
use crate::pe::{Pe, zeroed};
use crate::tables::Tables;
use crate::{Code, Error, Module, Precompiled, Result, ready_to_run};

/// A copy of an assembly in which every token keeps its meaning.
///
/// The copy is always pure IL: ReadyToRun code is dropped, and so are signatures.
pub struct Rewriter<'a> {
    image: &'a Image,
    module: Module<'a>,
    shifts: Shifts,
    /// The new address for each old one and prologue. Methods that shared a body still do.
    bodies: FxHashMap<(u32, Vec<u8>), u32>,
}

/// A finished copy, and what it has lost.
#[derive(Debug)]
#[non_exhaustive]
pub struct Rewritten {
    /// The file.
    pub assembly: Vec<u8>,
    /// The PDB that goes beside it, unless it has none or embeds it.
    pub symbols: Option<Symbols>,
    /// Whether the original had a strong-name signature. The copy keeps the public key, and so its
    /// identity, as if it were delay-signed.
    pub lost_strong_name: bool,
    /// Whether the original had an Authenticode signature.
    pub lost_authenticode: bool,
    /// Whether the original had ReadyToRun code.
    pub lost_native_code: bool,
}

/// A portable PDB.
#[derive(Debug)]
#[non_exhaustive]
pub struct Symbols {
    /// The file name that the assembly has for it.
    pub name: Option<String>,
    /// The file.
    pub bytes: Vec<u8>,
}

impl<'a> Rewriter<'a> {
    /// Starts a copy of a file whose tables are valid.
    pub fn new(image: &'a Image) -> Result<Self> {
        let metadata = image.metadata();
        let file = Pe::copy(metadata.file())?;
        let flags = file.cli.flags.get(LE);
        let is_pure = flags & pe::COMIMAGE_FLAGS_ILONLY != 0 || Precompiled::of(image).is_some();
        if !is_pure || flags & pe::COMIMAGE_FLAGS_NATIVE_ENTRYPOINT != 0 {
            return Err(Error::MixedMode);
        }
        let module = Module::over(Some(metadata), Tables::copy(metadata), file);
        Ok(Self { image, module, shifts: Shifts::new(), bodies: FxHashMap::default() })
    }

    /// The copy, for adding rows to it.
    pub fn module(&mut self) -> &mut Module<'a> {
        &mut self.module
    }

    /// Makes a method of the original start with `prologue`, which must leave the stack empty. It
    /// runs once for each call, outside all of the method's handlers. A method has one at most.
    pub fn prepend(&mut self, method: Token, prologue: &Code) -> Result<()> {
        let body = Body::behind(prologue, self.image, method)?;
        let old = self.image.metadata().row::<rows::MethodDef>(method).rva();
        let known = self.bodies.entry((old, prologue.bytes.clone()));
        let address = *known.or_insert_with(|| self.module.add_body(&body));
        self.module.set_body(method, address);
        if !prologue.bytes.is_empty() {
            self.shifts.insert(method, prologue.bytes.len() as u32);
        }
        Ok(())
    }

    /// Writes the copy. `pdb` is the original's portable PDB, embedded or not.
    pub fn finish(self, pdb: Option<&Pdb>) -> Result<Rewritten> {
        let Self { image, mut module, shifts, .. } = self;
        let mut debug = DebugDirectory::read(&module.pe, image.metadata().file());
        let mut symbols = None;
        if let Some(pdb) = pdb {
            let shifted = ShiftedPdb::new(pdb.metadata(), &shifts, module.tables.counts())?;
            debug.point_to(&shifted)?;
            let beside = Symbols { name: debug.pdb_name(), bytes: shifted.bytes };
            symbols = (!debug.embeds_pdb()).then_some(beside);
        }
        debug.write(&mut module);

        let file = &mut module.pe;
        let certificates = &mut file.directories[pe::IMAGE_DIRECTORY_ENTRY_SECURITY];
        let lost_authenticode = std::mem::replace(certificates, zeroed()).size.get(LE) > 0;
        let flags = file.cli.flags.get(LE);
        file.cli.flags.set(LE, flags & !pe::COMIMAGE_FLAGS_STRONGNAMESIGNED);
        file.erase(file.cli.strong_name_signature);
        let lost_native_code = Precompiled::of(image).is_some();
        if lost_native_code {
            ready_to_run::strip(file);
        }
        Ok(Rewritten {
            assembly: module.finish()?,
            symbols,
            lost_strong_name: flags & pe::COMIMAGE_FLAGS_STRONGNAMESIGNED != 0,
            lost_authenticode,
            lost_native_code,
        })
    }
}
