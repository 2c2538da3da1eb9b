//! Zip archives, single-file bundles, Android stores and XALZ, nested in any way.
#![no_main]

use std::fs;
use std::sync::LazyLock;

use cilplan_analyzer::input::{Links, discover};
use tempfile::TempDir;

/// Only its name tells an ELF program from Android's two kinds of library.
const NAMES: [&str; 3] = ["program", "libassembly-store.so", "lib_A.dll.so"];

static DIRECTORY: LazyLock<TempDir> = LazyLock::new(|| {
    // On this thread alone, coverage is the same for the same input.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    let directory = TempDir::new().unwrap();
    fs::write(directory.path().join("assemblies.manifest"), "0x1 0x2 000 0000 A").unwrap();
    directory
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let names = if bytes.starts_with(b"\x7FELF") { &NAMES[..] } else { &NAMES[..1] };
    let paths: Vec<_> = names.iter().map(|name| DIRECTORY.path().join(name)).collect();
    for path in &paths {
        // The last input may still be mapped, so its file is not written over.
        _ = fs::remove_file(path);
        fs::write(path, bytes).unwrap();
    }
    for source in discover(&paths, Links::Skip).sources {
        _ = (source.open(), source.nuget(), source.beside("A.pdb"), source.folder().folders());
    }
});
