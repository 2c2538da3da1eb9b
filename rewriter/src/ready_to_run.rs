//! Making a ReadyToRun file pure IL again, so that only its IL can run.

use cilplan_analyzer::Image;
use object::{LittleEndian as LE, pe};

use crate::pe::{Pe, zeroed};

const MAGIC: &[u8] = b"RTR\0";
const FLAGS_OFFSET: usize = 8;
const IS_COMPONENT: u8 = 0x20;

/// What the machine in the header is XORed with for Windows, Linux, macOS, FreeBSD, NetBSD and SunOS.
const SYSTEMS: [u16; 6] = [0, 0x7B79, 0x4644, 0xADC4, 0x1993, 0x1992];
const MACHINES: [u16; 6] = [
    pe::IMAGE_FILE_MACHINE_I386,
    pe::IMAGE_FILE_MACHINE_AMD64,
    pe::IMAGE_FILE_MACHINE_ARMNT,
    pe::IMAGE_FILE_MACHINE_ARM64,
    pe::IMAGE_FILE_MACHINE_RISCV64,
    LOONGARCH_64,
];
const LOONGARCH_64: u16 = 0x6264;

/// Where the ReadyToRun code of an assembly is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precompiled {
    /// In its own file.
    Inside,
    /// In a composite image, with that of other assemblies.
    Composite,
}

impl Precompiled {
    /// `None` for an assembly that has no such code.
    pub fn of(image: &Image) -> Option<Self> {
        let header = Some(image.native_header()?.rest()).filter(|it| it.starts_with(MAGIC))?;
        let is_component = header.get(FLAGS_OFFSET)? & IS_COMPONENT != 0;
        Some(if is_component { Self::Composite } else { Self::Inside })
    }
}

/// Cuts the native code off. Its bytes stay, since they share a section with the IL and field data.
pub(crate) fn strip(file: &mut Pe<'_>) {
    let header = std::mem::replace(&mut file.cli.managed_native_header, zeroed());
    file.erase(header);
    let flags = file.cli.flags.get(LE) & !pe::COMIMAGE_FLAGS_IL_LIBRARY;
    file.cli.flags.set(LE, flags | pe::COMIMAGE_FLAGS_ILONLY);

    let mut machines = SYSTEMS.into_iter().map(|system| file.file.machine.get(LE) ^ system);
    if let Some(machine) = machines.find(|it| MACHINES.contains(it)) {
        file.file.machine.set(LE, machine);
    }
    // .NET refuses a file of pure IL that has any other directory.
    let kept = [pe::IMAGE_DIRECTORY_ENTRY_RESOURCE, pe::IMAGE_DIRECTORY_ENTRY_DEBUG];
    for (index, directory) in file.directories.iter_mut().enumerate() {
        if !kept.contains(&index) {
            *directory = zeroed();
        }
    }
    file.drop_entry_point();
}
