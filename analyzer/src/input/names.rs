//! What the name of a file suggests. Its first bytes have the last word.

use std::ffi::OsStr;
use std::path::Path;

const ASSEMBLIES: &[&str] = &["dll", "exe", "netmodule", "winmd"];
const WEBCIL: &[&str] = &["wasm", "webcil"];
const ZIP_PACKAGES: &[&str] = &["nupkg", "zip", "vsix", "apk", "aab", "ipa", "appx", "msix"];

/// Sources, text, symbols and media, which are most of a folder or package that is not code.
#[rustfmt::skip]
const NEVER_CODE: &[&str] = &[
    "c", "class", "config", "cs", "cshtml", "csproj", "css", "fs", "fsproj", "gif", "globalconfig",
    "h", "html", "ico", "jpg", "js", "json", "map", "md", "pdb", "png", "props", "razor", "resx",
    "svg", "targets", "ts", "txt", "vb", "vbproj", "xaml", "xml",
];

/// What no runtime loads, though it may be an assembly.
const LEFTOVERS: &[&str] = &["bak", "old", "orig", "tmp"];

/// The length of the hash that Blazor puts into a name, as in `System.Runtime.f7zeg4mv1k.wasm`.
const FINGERPRINT_LENGTH: usize = 10;

/// Whether a directory search takes a file with this name for an assembly, whatever it holds.
pub fn is_assembly_name(path: &Path) -> bool {
    has_extension(path, ASSEMBLIES)
}

/// Whether a file with this name that cannot be read is code that goes unanalyzed.
pub(super) fn promises_code(path: &Path) -> bool {
    is_assembly_name(path) || has_extension(path, WEBCIL) || is_zip_name(path)
}

pub(super) fn is_zip_name(path: &Path) -> bool {
    has_extension(path, ZIP_PACKAGES)
}

/// Whether a search passes over a file with this name, unopened. `Acme.Config` may be a program, and
/// so may `acme.config` if it is executable.
pub(super) fn is_never_code(path: &Path, is_executable: impl FnOnce() -> bool) -> bool {
    let is_listed = path.extension().is_some_and(|found| NEVER_CODE.iter().any(|it| found == *it));
    is_listed && !is_executable() || has_extension(path, LEFTOVERS)
}

/// `libz.so`, `libz.so.1` or `libz.dylib`.
pub(super) fn is_unix_library(path: &Path) -> bool {
    lower_case_name(path).split('.').skip(1).any(|part| matches!(part, "so" | "dylib"))
}

/// `libassemblies.x86_64.blob.so` or `libassembly-store.so`.
pub(super) fn is_android_store(path: &Path) -> bool {
    let name = lower_case_name(path);
    name.starts_with("libassemblies.") || name == "libassembly-store.so"
}

/// `lib_Shop.dll.so`, or for a satellite `lib-fr-Shop.resources.dll.so`.
pub(super) fn is_android_assembly(path: &Path) -> bool {
    android_stem(&lower_case_name(path)).is_some()
}

/// The names, in lower case, of the assemblies that a file with this name may hold.
pub(crate) fn assembly_stems(path: &Path) -> Vec<String> {
    let name = lower_case_name(path);
    let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
    let stems = if has_extension(path, WEBCIL) {
        let plain = stem.rsplit_once('.').filter(|(_, last)| last.len() == FINGERPRINT_LENGTH);
        [Some(stem), plain.map(|(plain, _)| plain)]
    } else {
        [is_assembly_name(path).then_some(stem), android_stem(&name)]
    };
    stems.into_iter().flatten().map(str::to_owned).collect()
}

pub(super) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let is_listed = |found: &OsStr| extensions.iter().any(|it| found.eq_ignore_ascii_case(it));
    path.extension().is_some_and(is_listed)
}

fn android_stem(name: &str) -> Option<&str> {
    name.strip_suffix(".dll.so")?.strip_prefix("lib")?.strip_prefix(['_', '-'])
}

fn lower_case_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}
