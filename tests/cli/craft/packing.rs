//! Files that hold assemblies, written from the specifications of their formats.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

pub(crate) fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A PE32 file as Webcil. The offsets in its debug directory are left as they are, and stay right.
pub(crate) fn webcil(pe: &[u8], major: u16) -> Vec<u8> {
    let word = |at: usize| usize::from(u16::from_le_bytes([pe[at], pe[at + 1]]));
    let coff = word(0x3C) + 4;
    let (count, directories) = (word(coff + 2), coff + 20 + 96);
    let mut file = b"WbIL".to_vec();
    file.extend([major, 0, count as u16, 0].iter().flat_map(|it| it.to_le_bytes()));
    file.extend([14, 6].iter().flat_map(|index| &pe[directories + 8 * index..][..8]));
    file.extend(vec![0; 4 * usize::from(major)]);
    let sections = pe[coff + 20 + word(coff + 16)..].chunks(40).take(count);
    file.extend(sections.flat_map(|header| &header[8..24]));
    file.resize(0x200, 0);
    [&file, &pe[0x200..]].concat()
}

/// A WebAssembly module with a payload's length and the payload as its two data segments.
pub(crate) fn wasm(payload: &[u8]) -> Vec<u8> {
    let sized = |bytes: &[u8]| {
        let leb = (0..5).map(|at| (bytes.len() >> (7 * at)) as u8 & 0x7F | u8::from(at < 4) << 7);
        Vec::from_iter(leb.chain(bytes.iter().copied()))
    };
    let length = (payload.len() as u32).to_le_bytes();
    let segments = [&[2, 1], &sized(&length)[..], &[1], &sized(payload)].concat();
    [&b"\0asm\x01\0\0\0\x0B"[..], &sized(&segments)].concat()
}

/// One run of literals is a whole LZ4 block.
pub(crate) fn xalz(assembly: &[u8]) -> Vec<u8> {
    let (length, more) = (assembly.len() as u32, assembly.len() - 15);
    let run = [vec![0xF0], vec![0xFF; more / 255], vec![(more % 255) as u8]].concat();
    [&b"XALZ"[..], &words(&[0, length]), &run, assembly].concat()
}

/// An Android assembly store. That of version 1 has id 0, and leaves the names to a manifest.
pub(crate) fn store(version: u32, assemblies: &[(&str, &[u8])]) -> Vec<u8> {
    const DATA: usize = 0x400;
    let (count, is_old) = (assemblies.len() as u32, version == 1);
    let index = vec![0xEE; if is_old { 0 } else { 26 * assemblies.len() }];
    let header = words(&[version, count, 2 * count, index.len() as u32]);
    let (mut file, mut names, mut data) =
        ([&b"XABA"[..], &header, &index].concat(), vec![], vec![]);
    for (number, (name, bytes)) in assemblies.iter().enumerate() {
        let descriptor = [number, DATA + data.len(), bytes.len(), 0, 0, 0, 0].map(|it| it as u32);
        file.extend(words(&descriptor[usize::from(is_old)..]));
        names.extend([&words(&[name.len() as u32]), name.as_bytes()].concat());
        data.extend_from_slice(bytes);
    }
    file.extend(names.into_iter().filter(|_| !is_old));
    file.resize(DATA, 0);
    [file, data].concat()
}

/// A 32-bit ELF library with a `payload` section.
pub(crate) fn elf(payload: &[u8]) -> Vec<u8> {
    const NAMES: &[u8; 20] = b"\0.shstrtab\0payload\0\0";
    let (names, data) = (52 + 3 * 40, 52 + 3 * 40 + NAMES.len() as u32);
    let header =
        words(&[0x1_0101, 0, 0, 0x28_0003, 1, 0, 0, 52, 0, 0x20_0034, 0x28_0000, 0x1_0003]);
    let section =
        |name, kind, at, size: usize| words(&[name, kind, 0, 0, at, size as u32, 0, 0, 1, 0]);
    let sections =
        [vec![0; 40], section(1, 3, names, NAMES.len()), section(11, 1, data, payload.len())];
    [&b"\x7FELF"[..], &header, &sections.concat(), NAMES, payload].concat()
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
