//! Every bound on the size and nesting of input. `docs/limits.md` says what happens past each.

/// Bytes in one assembly, on disk or unpacked. Offsets in a PE file are 32 bits wide.
pub const FILE_BYTES: u64 = 2 << 30;

/// Bytes that the assemblies of one package may unpack to, in all.
pub const PACKAGE_BYTES: u64 = 4 << 30;

/// How many times its packed size a package entry may unpack to.
pub const PACKAGE_EXPANSION: u64 = 200;

/// Bytes that any package entry may unpack to, however well it packs.
pub const PACKAGE_ENTRY_ALLOWANCE: u64 = 16 << 20;

/// Bytes that a package entry or an embedded PDB of this packed size may unpack to.
pub fn unpacked_bytes(packed: u64) -> u64 {
    packed.saturating_mul(PACKAGE_EXPANSION).max(PACKAGE_ENTRY_ALLOWANCE)
}

/// Packages around a file.
pub const PACKAGE_NESTING: u32 = 8;

/// Folders around a file in one package.
pub const ENTRY_FOLDERS: usize = 256;

/// Bytes that any file on disk may unpack to, at all depths together.
pub const NESTED_ALLOWANCE: u64 = 256 << 20;

/// Bytes that a file on disk of this size may unpack to, at all depths together.
pub fn nested_bytes(packed: u64) -> u64 {
    packed.saturating_mul(PACKAGE_EXPANSION).max(NESTED_ALLOWANCE)
}

/// Bytes in the path of a source file, in a PDB.
pub const SOURCE_PATH_BYTES: usize = 4_096;

/// Constructors around the innermost part of a type, in a signature or after substitution.
pub const TYPE_NESTING: u32 = 256;

/// Parts of a type written out in full, in a signature or after substitution.
pub const TYPE_SIZE: u32 = 16_384;

/// Types around a nested type.
pub const ENCLOSING_TYPES: u32 = 256;

/// Ancestors of a class.
pub const INHERITANCE_DEPTH: u32 = 16_384;

/// Ancestors among which a class looks for a slot that it can share. Past them, it adds its own.
pub const SLOT_REUSE_ANCESTORS: usize = 64;

/// Interfaces of one type, inherited ones included.
pub const INTERFACES: usize = 4_096;

/// Type forwarders between a reference and its definition.
pub const FORWARDERS: u32 = 32;

/// Arrays and boxes around a value in a custom attribute or a binary security blob.
pub const ATTRIBUTE_NESTING: u32 = 32;

/// Elements around the innermost one of an XML permission set or a `.config` file.
pub const XML_NESTING: u32 = 64;

/// Bytes of memory that one section of a plan may decode to. An eighth of that may be written.
pub const SECTION_BYTES: usize = 128 << 20;

/// Constructors around the deepest argument of a listed instance, such as 2 for `M<List<int>>`.
pub const INSTANCE_DEPTH: u32 = 8;

/// Methods, types and virtual calls that the search for one program's instances takes in.
pub const INSTANCE_SEARCH: usize = 1_000_000;

/// Pairs of an allocated type and a virtual call or supertype that this search follows.
pub const INSTANCE_DISPATCHES: usize = 4_000_000;

/// Instances in one program's list, besides those of a recording.
pub const INSTANCES: usize = 200_000;

/// Bytes of IL in a callee that a proof follows. A longer one nearly always lets an object escape.
pub const FOLLOWED_CODE_BYTES: usize = 1 << 10;

/// Ancestors of a class for which callees get summaries of their own. Each inherited method can
/// need one for each subclass.
pub const SPECIALIZED_DEPTH: u32 = 32;

/// Bytes of IL in a method whose allocations can be proved.
pub const PROVED_CODE_BYTES: usize = 256 << 10;

/// Values on the evaluation stack of such a method.
pub const PROVED_STACK_DEPTH: usize = 256;

/// Exception clauses of such a method.
pub const PROVED_CLAUSES: usize = 512;

/// Steps that each stage of a proof may take for each byte of a method's IL.
pub const PROOF_STEPS_PER_BYTE: usize = 64;

/// Effects that a method can be known to have on its arguments.
pub const SUMMARY_EFFECTS: usize = 48;

/// Bytes of one proved object, with its header.
pub const STACK_OBJECT_BYTES: u32 = 1 << 10;

/// Bytes of all proved objects in one frame.
pub const STACK_FRAME_BYTES: u32 = 8 << 10;
