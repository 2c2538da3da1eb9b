//! The least PE file that holds code and metadata streams (ECMA-335 II.24.2.1 and II.25).

const SECTION_ADDRESS: u32 = 0x2000;
const SECTION_OFFSET: usize = 0x200;
const CLI_HEADER_BYTES: usize = 72;

/// Where the first body lies.
pub(super) const CODE_ADDRESS: u32 = SECTION_ADDRESS + CLI_HEADER_BYTES as u32;

pub(super) fn write(code: &[u8], streams: &[(&str, Vec<u8>)], entry_point: u32) -> Vec<u8> {
    let (code, metadata) = (padded(code), metadata(streams));
    let section_bytes =
        (CLI_HEADER_BYTES + code.len() + metadata.len()).next_multiple_of(SECTION_OFFSET) as u32;
    let mut file = vec![0; SECTION_OFFSET + CLI_HEADER_BYTES];
    let mut put = |offset: usize, words: &[u32]| {
        file[offset..][..4 * words.len()].copy_from_slice(&bytes_of(words));
    };
    put(0, &[u32::from_le_bytes(*b"MZ\0\0")]);
    put(0x3C, &[0x80]);
    // x86 with one section; an optional header of 224 bytes; a library; PE32.
    put(0x80, &[u32::from_le_bytes(*b"PE\0\0"), 0x1_014C, 0, 0, 0, 0x2102_00E0, 0x10B]);
    // What only a runtime asks for: the base, alignments, sizes, subsystem and section flags.
    let image_bytes = (SECTION_ADDRESS + section_bytes).next_multiple_of(SECTION_ADDRESS);
    put(0x98 + 28, &[0x40_0000, SECTION_ADDRESS, SECTION_OFFSET as u32, 4, 0, 4, 0, image_bytes]);
    put(0x98 + 60, &[SECTION_OFFSET as u32, 0, 0x8540_0003]);
    put(0x178 + 36, &[0x6000_0020]);
    put(0x98 + 92, &[16]);
    put(0x98 + 208, &[SECTION_ADDRESS, CLI_HEADER_BYTES as u32]);
    put(0x178 + 8, &[section_bytes, SECTION_ADDRESS, section_bytes, SECTION_OFFSET as u32]);
    let metadata_address = CODE_ADDRESS + code.len() as u32;
    let cli_header = [
        CLI_HEADER_BYTES as u32,
        0x5_0002,
        metadata_address,
        metadata.len() as u32,
        1,
        entry_point,
    ];
    put(SECTION_OFFSET, &cli_header);
    file.extend([code, metadata].concat());
    file.resize(SECTION_OFFSET + section_bytes as usize, 0);
    file
}

fn metadata(streams: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut root = [&b"BSJB"[..], &bytes_of(&[0x1_0001, 0, 12]), b"v4.0.30319\0\0"].concat();
    root.extend([0, 0, streams.len() as u8, 0]);
    let name_of = |name: &str| padded(format!("{name}\0").as_bytes());
    let start = root.len() + streams.iter().map(|it| 8 + name_of(it.0).len()).sum::<usize>();
    let mut contents = Vec::new();
    for (name, content) in streams {
        let content = padded(content);
        root.extend(bytes_of(&[(start + contents.len()) as u32, content.len() as u32]));
        root.extend(name_of(name));
        contents.extend(content);
    }
    [root, contents].concat()
}

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn padded(bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    bytes
}
