//! Where native libraries are looked for.

use std::ffi::OsStr;
use std::iter::successors;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::WalkDir;

use super::{Exports, Loader, Platform, UnreadableLibrary};
use crate::input::{Folder, Package, Source};

/// Files that may be native libraries, by name in lower case. None is opened until it is asked for.
#[derive(Debug, Default)]
pub struct ProbingPaths(FxHashMap<String, Vec<Candidate>>);

/// A file on disk is not even looked at until it is asked for: most are managed assemblies.
#[derive(Debug)]
enum Candidate {
    OnDisk(PathBuf),
    Packed(Source),
}

impl Candidate {
    fn on_disk(path: PathBuf) -> Option<Self> {
        let name = path.file_name()?.to_str()?.to_ascii_lowercase();
        let is_library = name.split('.').skip(1).any(|part| matches!(part, "dll" | "so" | "dylib"));
        is_library.then_some(Self::OnDisk(path))
    }

    fn path(&self) -> &Path {
        match self {
            Self::OnDisk(path) => path,
            Self::Packed(source) => source.path(),
        }
    }

    fn source(&self) -> Option<Source> {
        match self {
            Self::OnDisk(path) => Source::listed(path.clone(), false).ok(),
            Self::Packed(source) => Some(source.clone()),
        }
    }
}

/// A library that a P/Invoke would load on some system.
#[derive(Debug)]
#[non_exhaustive]
pub struct Library {
    /// Its file.
    pub path: PathBuf,
    /// What a lookup finds in it, and in those of its dependencies that lie beside it.
    pub exports: Result<Exports, UnreadableLibrary>,
}

impl ProbingPaths {
    /// The files beside an assembly, and in the `runtimes/*/native` folders that go with it.
    pub fn near(assembly: &Source) -> Self {
        Self::of_folder(&assembly.folder())
    }

    pub(crate) fn of_folder(home: &Folder) -> Self {
        let runtimes = root_of_managed(home).child("runtimes").folders();
        let natives = runtimes.iter().map(|runtime| runtime.child("native"));
        let files_in = |folder: Folder| {
            folder.file_names().into_iter().filter_map(move |name| match folder.package() {
                Some(_) => folder.file(name).map(Candidate::Packed),
                None => Candidate::on_disk(folder.path().join(name)),
            })
        };
        Self::of([home.clone()].into_iter().chain(natives).flat_map(files_in))
    }

    /// The files among, under or packed in some paths.
    pub fn among(paths: &[PathBuf]) -> Self {
        let on_disk = paths.iter().flat_map(WalkDir::new).flatten();
        let on_disk = on_disk.filter_map(|entry| Candidate::on_disk(entry.into_path()));
        let packed = paths.iter().filter_map(|path| Package::at(path)?.sources().ok()).flatten();
        Self::of(on_disk.chain(packed.map(Candidate::Packed)))
    }

    fn of(files: impl Iterator<Item = Candidate>) -> Self {
        let mut paths = Self::default();
        for file in files {
            let name = file.path().file_name().unwrap_or_default().to_string_lossy();
            paths.0.entry(name.to_lowercase()).or_default().push(file);
        }
        paths.0.values_mut().for_each(|files| files.sort_by(|a, b| a.path().cmp(b.path())));
        paths
    }

    /// What `assembly` would load for a library's name: from each folder, one file for each system.
    pub fn libraries(&self, name: &str, assembly: &Source, loader: Loader) -> Vec<Library> {
        self.libraries_where(name, assembly, loader, |_| true)
    }

    pub(crate) fn libraries_where(
        &self,
        name: &str,
        assembly: &Source,
        loader: Loader,
        applies: impl Fn(&Source) -> bool,
    ) -> Vec<Library> {
        let mut libraries = Vec::new();
        for &platform in platforms_of(assembly.path()) {
            let mut folders = FxHashSet::default();
            for file_name in loader.file_names(name, platform) {
                for file in self.named(&file_name, platform) {
                    if !folders.contains(&file.path().parent())
                        && let Some(exports) =
                            file.source().filter(&applies).and_then(|it| open(&it, platform))
                    {
                        folders.insert(file.path().parent());
                        libraries.push(Library { path: file.path().to_owned(), exports });
                    }
                }
            }
        }
        libraries
    }

    fn named<'a>(&'a self, name: &str, platform: Platform) -> impl Iterator<Item = &'a Candidate> {
        let files = self.0.get(&name.to_lowercase()).into_iter().flatten();
        files.filter(move |it| platform != Platform::Unix || it.path().ends_with(name))
    }
}

/// `None` for a file that is no library of this system.
fn open(source: &Source, platform: Platform) -> Option<Result<Exports, UnreadableLibrary>> {
    let with_dependencies = |mut exports: Exports| {
        let (mut waiting, mut seen) = (exports.dependencies.clone(), FxHashSet::default());
        while let Some(name) = waiting.pop() {
            if seen.insert(name.clone())
                && let Some(beside) = source.beside(&name)
                && let Some(Ok(dependency)) = Exports::read(&beside, platform)
            {
                exports.names.extend(dependency.names);
                waiting.extend(dependency.dependencies);
            }
        }
        exports
    };
    Some(Exports::read(source, platform)?.map(with_dependencies))
}

/// The folder that holds `runtimes`, for `ROOT/runtimes/RID/lib/FRAMEWORK`, `ROOT/lib/FRAMEWORK`
/// and `ROOT`.
fn root_of_managed(folder: &Folder) -> Folder {
    above(folder, 4, "runtimes")
        .or_else(|| above(folder, 2, "lib"))
        .unwrap_or_else(|| folder.clone())
}

/// The same for `ROOT/runtimes/RID/native` and `ROOT`.
pub(crate) fn root_of_native(folder: Folder) -> Folder {
    above(&folder, 3, "runtimes").unwrap_or(folder)
}

/// The folder so many levels up, if the way down from it starts with `first`.
fn above(folder: &Folder, levels: usize, first: &str) -> Option<Folder> {
    let child = successors(Some(folder.clone()), Folder::parent).nth(levels - 1)?;
    child.parent().filter(|_| child.path().ends_with(first))
}

/// The systems that an assembly is meant for: all, unless it lies in `runtimes/RID/lib/FRAMEWORK`.
fn platforms_of(assembly: &Path) -> &'static [Platform] {
    use Platform::{Apple, Unix, Windows};
    let up = |levels| assembly.ancestors().nth(levels).unwrap_or(Path::new(""));
    let is_specific = up(2).ends_with("lib") && up(4).ends_with("runtimes");
    let runtime = up(3).file_name().and_then(OsStr::to_str).filter(|_| is_specific);
    match runtime.and_then(|it| it.split(|c: char| !c.is_ascii_alphabetic()).next()) {
        Some("win") => &[Windows],
        Some("osx" | "ios" | "maccatalyst" | "tvos") => &[Apple],
        Some("linux" | "android" | "freebsd") => &[Unix],
        Some("unix") => &[Unix, Apple],
        _ => &[Windows, Unix, Apple],
    }
}
