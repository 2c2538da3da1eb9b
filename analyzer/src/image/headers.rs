//! The headers that say where a file's sections and directories are (ECMA-335 II.25.2 and II.25.3).

use std::ops::Range;

use object::read::pe::{ImageNtHeaders, optional_header_magic};
use object::{LittleEndian as LE, pe};

use super::webcil;
use crate::{Damage, Reader};

/// How ELF and Mach-O files start.
const UNIX_MAGICS: [&[u8]; 4] =
    [b"\x7FELF", b"\xCF\xFA\xED\xFE", b"\xCE\xFA\xED\xFE", b"\xCA\xFE\xBA\xBE"];

/// What the first bytes of a file say that it is.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Shape {
    ManagedPe,
    Webcil,
    /// A module that may hold Webcil.
    WebAssembly,
    /// A native PE file that is no library.
    WindowsProgram,
    /// An ELF or Mach-O file.
    Unix,
    Other,
}

impl Shape {
    pub(crate) fn of(head: &[u8]) -> Self {
        if head.starts_with(b"MZ") {
            match Headers::of_pe(head) {
                Ok(headers) if headers.cli.address != 0 => Self::ManagedPe,
                Ok(headers) if !headers.is_library => Self::WindowsProgram,
                _ => Self::Other,
            }
        } else if head.starts_with(webcil::MAGIC) {
            Self::Webcil
        } else if head.starts_with(b"\0asm") {
            Self::WebAssembly
        } else if UNIX_MAGICS.iter().any(|magic| head.starts_with(magic)) {
            Self::Unix
        } else {
            Self::Other
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Headers {
    /// Sorted by address, and none empty.
    pub(super) sections: Vec<Section>,
    pub(super) cli: Directory,
    pub(super) debug: Directory,
    pub(super) machine: Option<u16>,
    pub(super) is_library: bool,
    /// What the file offsets in the image count from.
    pub(super) base: usize,
    /// Where the headers start, for errors about what they point to.
    pub(super) offset: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Directory {
    pub(super) address: u32,
    pub(super) size: u32,
}

#[derive(Debug)]
pub(super) struct Section {
    address: u32,
    pub(super) bytes: Range<usize>,
}

impl Directory {
    pub(super) fn read(reader: &mut Reader<'_>, what: &str) -> Result<Self, Damage> {
        Ok(Self { address: reader.read(what)?, size: reader.read(what)? })
    }
}

impl Section {
    pub(super) fn new(address: u32, start: usize, size: u32) -> Self {
        Self { address, bytes: start..start.saturating_add(size as usize) }
    }
}

impl Headers {
    pub(super) fn of_pe(file: &[u8]) -> Result<Self, Damage> {
        let dos = pe::ImageDosHeader::parse(file).map_err(|_| {
            let is_cut = file.starts_with(b"MZ");
            Damage::new(if is_cut { "truncated DOS header" } else { "no MZ signature" }, 0)
        })?;
        let offset = dos.nt_headers_offset();
        match optional_header_magic(file) {
            Ok(pe::IMAGE_NT_OPTIONAL_HDR64_MAGIC) => {
                Self::read::<pe::ImageNtHeaders64>(file, offset)
            }
            _ => Self::read::<pe::ImageNtHeaders32>(file, offset),
        }
        .map_err(|error| Damage::new(format!("bad PE header ({error})"), offset as usize))
    }

    fn read<Nt: ImageNtHeaders>(file: &[u8], start: u32) -> object::Result<Self> {
        let mut offset = start.into();
        let (nt, directories) = Nt::parse(file, &mut offset)?;
        let directory = |index| {
            let (address, size) = directories.get(index).map_or((0, 0), |it| it.address_range());
            Directory { address, size }
        };
        // A runtime finds the CLI header whatever `NumberOfRvaAndSizes` says.
        let cli = start as usize + size_of::<Nt>() + 8 * pe::IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR;
        let mut cli = Reader::new(file.get(cli..offset as usize).unwrap_or_default(), cli);
        let section = |header: &pe::ImageSectionHeader| {
            let start = header.pointer_to_raw_data.get(LE) as usize;
            Section::new(header.virtual_address.get(LE), start, header.size_of_raw_data.get(LE))
        };
        let headers = Self {
            sections: nt.sections(file, offset)?.iter().map(section).collect(),
            cli: Directory::read(&mut cli, "PE header").unwrap_or_default(),
            debug: directory(pe::IMAGE_DIRECTORY_ENTRY_DEBUG),
            machine: Some(nt.file_header().machine.get(LE)),
            is_library: nt.file_header().characteristics.get(LE) & pe::IMAGE_FILE_DLL != 0,
            base: 0,
            offset: start as usize,
        };
        Ok(headers.sorted())
    }

    pub(super) fn sorted(mut self) -> Self {
        self.sections.retain(|section| !section.bytes.is_empty());
        self.sections.sort_by_key(|section| section.address);
        self
    }

    #[inline]
    pub(super) fn at<'a>(
        &self,
        file: &'a [u8],
        address: u32,
        what: &str,
    ) -> Result<Reader<'a>, Damage> {
        let find = || {
            let index = self.sections.partition_point(|section| section.address <= address);
            let section = &self.sections[index.checked_sub(1)?];
            let start = section.bytes.start.checked_add((address - section.address) as usize)?;
            Some(Reader::new(file.get(start..section.bytes.end)?, start))
        };
        find().ok_or_else(|| {
            Damage::new(format!("{what} at address {address:#x} is in no PE section"), self.offset)
        })
    }
}
