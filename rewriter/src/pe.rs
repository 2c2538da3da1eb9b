//! The PE file (ECMA-335 II.25), to which one section is added.
//!
//! The sections of an original keep their addresses. So whatever is reached by an address stays
//! valid without being understood: unchanged bodies, field data, and resources of both kinds.

use std::borrow::Cow;

use cilplan_model::limits;
use object::pe::{self, ImageCor20Header, ImageDataDirectory, ImageSectionHeader};
use object::read::ReadRef;
use object::{LittleEndian as LE, Pod, U16, U32, pod};

use crate::buffer::Buffer;
use crate::{Error, Result};

const DOS_HEADER_BYTES: usize = size_of::<pe::ImageDosHeader>();
const PE32_FIELDS: usize = size_of::<pe::ImageOptionalHeader32>();
const DAMAGED_HEADERS: Error = Error::Layout("its headers are not those of a PE file");

pub(crate) struct Pe<'a> {
    /// The DOS header and its program.
    stub: &'a [u8],
    pub(crate) file: pe::ImageFileHeader,
    /// The optional header up to its directories. All fields that change here lie alike in PE32
    /// and PE32+, so it is always seen as the first.
    optional: pe::ImageOptionalHeader32,
    /// The bytes by which that of PE32+ is longer.
    optional_rest: &'a [u8],
    pub(crate) directories: [ImageDataDirectory; pe::IMAGE_NUMBEROF_DIRECTORY_ENTRIES],
    pub(crate) cli: ImageCor20Header,
    sections: Vec<(ImageSectionHeader, Cow<'a, [u8]>)>,
}

impl<'a> Pe<'a> {
    /// A library of pure IL for any processor, with no section yet.
    pub(crate) fn library() -> Self {
        let (short, long) = (|it| U16::new(LE, it), |it| U32::new(LE, it));
        let mut pe = Self::blank();
        pe.file.machine = short(pe::IMAGE_FILE_MACHINE_I386);
        pe.file.characteristics = short(pe::IMAGE_FILE_EXECUTABLE_IMAGE | pe::IMAGE_FILE_DLL);
        pe.optional = pe::ImageOptionalHeader32 {
            magic: short(pe::IMAGE_NT_OPTIONAL_HDR32_MAGIC),
            image_base: long(0x1000_0000),
            section_alignment: long(0x2000),
            file_alignment: long(0x200),
            major_operating_system_version: short(4),
            major_subsystem_version: short(4),
            subsystem: short(pe::IMAGE_SUBSYSTEM_WINDOWS_CUI),
            size_of_stack_reserve: long(0x10_0000),
            size_of_stack_commit: long(0x1000),
            size_of_heap_reserve: long(0x10_0000),
            size_of_heap_commit: long(0x1000),
            ..zeroed()
        };
        (pe.cli.major_runtime_version, pe.cli.minor_runtime_version) = (short(2), short(5));
        pe.cli.flags = long(pe::COMIMAGE_FLAGS_ILONLY);
        pe
    }

    /// The headers and sections of a managed file. Whatever follows the sections is left behind.
    pub(crate) fn copy(file: &'a [u8]) -> Result<Self> {
        let mut copy = Self::read(file).map_err(|()| DAMAGED_HEADERS)?;
        let alignments = [copy.optional.file_alignment, copy.optional.section_alignment];
        if alignments.iter().any(|it| !it.get(LE).is_power_of_two() || it.get(LE) > 1 << 16) {
            return Err(Error::Layout("its alignments are invalid"));
        }
        if copy.sections.iter().map(|it| it.1.len()).sum::<usize>() > file.len() {
            return Err(Error::Layout("its sections overlap"));
        }
        let cli = copy.bytes(copy.directories[pe::IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR]);
        copy.cli = *cli.read_at(0).map_err(|()| DAMAGED_HEADERS)?;

        let lowest = copy.sections.iter().map(|it| it.0.virtual_address.get(LE) as usize).min();
        let is_cramped = |copy: &Self| lowest.is_some_and(|it| it < copy.header_bytes());
        if is_cramped(&copy) {
            copy.stub = &[];
        }
        if is_cramped(&copy) {
            return Err(Error::Layout("its headers have no room"));
        }
        Ok(copy)
    }

    fn blank() -> Self {
        Self {
            stub: &[],
            file: zeroed(),
            optional: zeroed(),
            optional_rest: &[],
            directories: [zeroed(); _],
            cli: zeroed(),
            sections: Vec::new(),
        }
    }

    fn read(file: &'a [u8]) -> std::result::Result<Self, ()> {
        let mut offset = pe::ImageDosHeader::parse(file).map_err(drop)?.nt_headers_offset().into();
        let mut copy = Self { stub: file.read_bytes_at(0, offset)?, ..Self::blank() };
        offset += size_of_val(&pe::IMAGE_NT_SIGNATURE) as u64;
        copy.file = *file.read(&mut offset)?;
        let header =
            file.read_bytes(&mut offset, copy.file.size_of_optional_header.get(LE).into())?;
        copy.optional = *header.read_at(0)?;
        let fields = match copy.optional.magic.get(LE) {
            pe::IMAGE_NT_OPTIONAL_HDR64_MAGIC => size_of::<pe::ImageOptionalHeader64>(),
            _ => PE32_FIELDS,
        };
        copy.optional_rest = header.get(PE32_FIELDS..fields).ok_or(())?;
        let listed: &[ImageDataDirectory] = pod::slice_from_all_bytes(&header[fields..])?;
        copy.directories.iter_mut().zip(listed).for_each(|(to, from)| *to = *from);

        let count = copy.file.number_of_sections.get(LE).into();
        for section in file.read_slice::<ImageSectionHeader>(&mut offset, count)? {
            let rest = file.get(section.pointer_to_raw_data.get(LE) as usize..).unwrap_or_default();
            let length = rest.len().min(section.size_of_raw_data.get(LE) as usize);
            copy.sections.push((*section, rest[..length].into()));
        }
        Ok(copy)
    }

    /// What a directory points to, which is empty if that is not all in one section.
    pub(crate) fn bytes(&self, directory: ImageDataDirectory) -> &[u8] {
        self.find(directory).map_or(&[], |(section, range)| &self.sections[section].1[range])
    }

    /// Overwrites what a directory points to with zeros.
    pub(crate) fn erase(&mut self, directory: ImageDataDirectory) {
        if let Some((section, range)) = self.find(directory) {
            self.sections[section].1.to_mut()[range].fill(0);
        }
    }

    fn find(&self, directory: ImageDataDirectory) -> Option<(usize, std::ops::Range<usize>)> {
        let (address, size) = directory.address_range();
        self.sections.iter().enumerate().find_map(|(index, (header, bytes))| {
            let start = address.checked_sub(header.virtual_address.get(LE))? as usize;
            let end = start.checked_add(size as usize)?;
            (size > 0 && end <= bytes.len()).then_some((index, start..end))
        })
    }

    /// Leaves the file with no native entry point.
    pub(crate) fn drop_entry_point(&mut self) {
        self.optional.address_of_entry_point.set(LE, 0);
    }

    /// Where the new section will be loaded.
    pub(crate) fn next_address(&self) -> u32 {
        self.loaded_bytes() as u32
    }

    /// Where the new section will lie in the file.
    pub(crate) fn next_offset(&self) -> usize {
        self.header_bytes() + self.sections.iter().map(|it| self.stored(it.1.len())).sum::<usize>()
    }

    fn loaded_bytes(&self) -> u64 {
        let end = |(header, bytes): &(ImageSectionHeader, Cow<'_, [u8]>)| {
            let size = u64::from(header.virtual_size.get(LE)).max(bytes.len() as u64);
            u64::from(header.virtual_address.get(LE)) + size
        };
        let end = self.sections.iter().map(end).max().unwrap_or(self.header_bytes() as u64);
        end.next_multiple_of(self.optional.section_alignment.get(LE).into())
    }

    fn stored(&self, length: usize) -> usize {
        length.next_multiple_of(self.optional.file_alignment.get(LE) as usize)
    }

    fn optional_bytes(&self) -> usize {
        PE32_FIELDS + self.optional_rest.len() + size_of_val(&self.directories)
    }

    /// The size of the headers, once they list one more section.
    fn header_bytes(&self) -> usize {
        let nt = size_of_val(&pe::IMAGE_NT_SIGNATURE) + size_of_val(&self.file);
        let sections = (self.sections.len() + 1) * size_of::<ImageSectionHeader>();
        self.stored(self.stub.len().max(DOS_HEADER_BYTES) + nt + self.optional_bytes() + sections)
    }

    /// The file, with a last section that starts with the CLI header.
    pub(crate) fn write(mut self, section: Vec<u8>) -> Result<Vec<u8>> {
        let (address, header_bytes) = (self.next_address(), self.header_bytes());
        if self.loaded_bytes() + section.len() as u64 > limits::FILE_BYTES {
            return Err(Error::TooLarge("image"));
        }
        self.directories[pe::IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR] =
            directory(address, size_of_val(&self.cli));
        let flags = pe::IMAGE_SCN_CNT_CODE | pe::IMAGE_SCN_MEM_EXECUTE | pe::IMAGE_SCN_MEM_READ;
        let header = ImageSectionHeader {
            name: if self.sections.is_empty() { *b".text\0\0\0" } else { *b".cilplan" },
            virtual_size: U32::new(LE, section.len() as u32),
            virtual_address: U32::new(LE, address),
            characteristics: U32::new(LE, flags),
            ..zeroed()
        };
        let code = self.optional.size_of_code.get(LE);
        self.optional.size_of_code.set(LE, code.wrapping_add(self.stored(section.len()) as u32));
        self.sections.push((header, section.into()));

        let count = self.sections.len().try_into().map_err(|_| Error::TooLarge("headers"))?;
        self.file.number_of_sections.set(LE, count);
        self.file.size_of_optional_header.set(LE, self.optional_bytes() as u16);
        self.optional.size_of_image.set(LE, self.loaded_bytes() as u32);
        self.optional.size_of_headers.set(LE, header_bytes as u32);
        self.optional.check_sum.set(LE, 0);

        let mut out = self.headers(header_bytes);
        for (_, bytes) in &self.sections {
            out.extend_from_slice(bytes);
            out.resize(self.stored(out.len()), 0);
        }
        Ok(out)
    }

    fn headers(&self, length: usize) -> Vec<u8> {
        let mut out = self.stub.to_vec();
        if out.len() < DOS_HEADER_BYTES {
            let (e_magic, e_lfanew) =
                (U16::new(LE, pe::IMAGE_DOS_SIGNATURE), U32::new(LE, DOS_HEADER_BYTES as u32));
            out = pod::bytes_of(&pe::ImageDosHeader { e_magic, e_lfanew, ..zeroed() }).to_vec();
        }
        out.put_u32(pe::IMAGE_NT_SIGNATURE);
        out.extend(pod::bytes_of(&self.file));
        out.extend(pod::bytes_of(&self.optional).iter().chain(self.optional_rest));
        // In both forms, the number of directories is the last field before them.
        out.truncate(out.len() - size_of::<u32>());
        out.put_u32(self.directories.len() as u32);
        out.extend(pod::bytes_of_slice(&self.directories));

        let mut offset = length;
        for &(mut header, ref bytes) in &self.sections {
            let size = self.stored(bytes.len());
            header.size_of_raw_data.set(LE, size as u32);
            header.pointer_to_raw_data.set(LE, if size == 0 { 0 } else { offset as u32 });
            out.extend(pod::bytes_of(&header));
            offset += size;
        }
        out.resize(length, 0);
        out
    }
}

pub(crate) fn directory(address: u32, size: usize) -> ImageDataDirectory {
    ImageDataDirectory { virtual_address: U32::new(LE, address), size: U32::new(LE, size as u32) }
}

/// A header with zero in every field.
#[expect(clippy::expect_used, reason = "the bytes are as many as a `T`, which needs no alignment")]
pub(crate) fn zeroed<T: Pod>() -> T {
    *pod::from_bytes(&vec![0; size_of::<T>()]).expect("enough bytes").0
}
