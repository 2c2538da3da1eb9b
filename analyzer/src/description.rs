//! What kind of file an assembly is, and what it was built for.

use cilplan_model::{Table, Token, Version};
use object::pe;

use crate::{Identity, Image};

/// What a managed file says of itself, for listings.
#[derive(Clone, Debug)]
pub struct Description {
    /// The assembly's version. A module without a manifest has none.
    pub version: Option<Version>,
    /// What its target-framework attribute holds, such as `.NETCoreApp,Version=v8.0`.
    pub target_framework: Option<String>,
    /// That of its strong name, in hexadecimal.
    pub public_key_token: Option<String>,
    /// That of a satellite, as it spells it.
    pub culture: Option<String>,
    /// `module`, `reference`, `satellite`, `ready-to-run`, `mixed`, `program` or `library`: the
    /// first that applies.
    pub kind: &'static str,
    /// `anycpu`, or the processor that it needs.
    pub architecture: &'static str,
}

impl Description {
    /// Reads the description of a file.
    pub fn of(image: &Image, identity: &Identity) -> Self {
        let metadata = image.metadata();
        let manifest = metadata.assembly();
        let assembly = Token::new(Table::Assembly, 1);
        let target =
            metadata.attribute(assembly, "System.Runtime.Versioning", "TargetFrameworkAttribute");
        let culture = manifest.filter(|_| !identity.culture.is_empty()).map(|it| it.culture());
        let is_il_only = image.cli_flags() & pe::COMIMAGE_FLAGS_ILONLY != 0;
        let kinds = [
            (manifest.is_none(), "module"),
            (identity.is_reference_assembly, "reference"),
            (culture.is_some(), "satellite"),
            (
                image.native_header().is_some_and(|it| it.rest().starts_with(b"RTR\0")),
                "ready-to-run",
            ),
            (!is_il_only, "mixed"),
            (image.entry_point().is_some(), "program"),
        ];
        Self {
            version: manifest.map(|_| identity.version),
            target_framework: target.and_then(|row| metadata.attribute_string(row)),
            public_key_token: metadata.public_key_token(assembly).map(hex::encode),
            culture: culture.map(|it| it.to_string()),
            kind: kinds.iter().find(|(applies, _)| *applies).map_or("library", |(_, kind)| kind),
            architecture: architecture(image, is_il_only),
        }
    }
}

fn architecture(image: &Image, is_il_only: bool) -> &'static str {
    /// ReadyToRun mixes the system into the machine: Windows, Linux, Apple, FreeBSD, NetBSD, SunOS.
    const SYSTEMS: [u16; 6] = [0, 0x7B79, 0x4644, 0xADC4, 0x1993, 0x1992];
    const PREFERS_32_BITS: u32 = 0x2_0000;

    let Some(machine) = image.machine() else { return "anycpu" };
    let flags = image.cli_flags();
    let needs_32_bits = flags & (pe::COMIMAGE_FLAGS_32BITREQUIRED | PREFERS_32_BITS)
        == pe::COMIMAGE_FLAGS_32BITREQUIRED;
    let is_portable = is_il_only && !needs_32_bits && image.native_header().is_none();
    let name = |system: &u16| match machine ^ system {
        pe::IMAGE_FILE_MACHINE_I386 => Some(if is_portable { "anycpu" } else { "x86" }),
        pe::IMAGE_FILE_MACHINE_AMD64 => Some("x64"),
        pe::IMAGE_FILE_MACHINE_ARMNT => Some("arm"),
        pe::IMAGE_FILE_MACHINE_ARM64 => Some("arm64"),
        pe::IMAGE_FILE_MACHINE_IA64 => Some("ia64"),
        pe::IMAGE_FILE_MACHINE_RISCV64 => Some("riscv64"),
        _ => None,
    };
    SYSTEMS.iter().find_map(name).unwrap_or("unknown")
}
