//! A directory, wherever it lies.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::{Package, Source};

/// The files that say which program a folder holds.
const PROGRAM_SUFFIXES: [&str; 3] = [".runtimeconfig.json", ".deps.json", ".exe"];

/// A directory on disk or in a package. It need not exist: then it is empty.
///
/// A bundle lies over the folder that holds it, as it does for its host. Its PDBs and native
/// libraries are usually out there.
#[derive(Clone, Debug)]
pub struct Folder {
    path: PathBuf,
    package: Option<Arc<Package>>,
}

impl Folder {
    /// The directory at a path on disk.
    pub fn on_disk(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), package: None }
    }

    pub(super) fn at(path: &Path, package: Option<&Arc<Package>>) -> Self {
        Self { path: path.to_owned(), package: package.cloned() }
    }

    pub(super) fn root_of(package: &Arc<Package>) -> Self {
        Self::at(&inside(package.path()), Some(package))
    }

    /// Its path, spelled as those of its files are: `a.nupkg!/lib/net8.0`.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The package that it lies in, if any.
    pub fn package(&self) -> Option<&Arc<Package>> {
        self.package.as_ref()
    }

    /// The folder around it. The root of a package has none.
    pub fn parent(&self) -> Option<Self> {
        let is_root = self.package.is_some() && self.inner_path().as_os_str().is_empty();
        let parent = self.path.parent().filter(|_| !is_root)?;
        Some(Self::at(parent, self.package()))
    }

    /// The folder at a path below it.
    pub fn child(&self, name: impl AsRef<Path>) -> Self {
        Self { path: self.path.join(name), package: self.package.clone() }
    }

    /// The regular file at a path below it. `name` may go down, but not up.
    pub fn file(&self, name: impl AsRef<Path>) -> Option<Source> {
        let name = name.as_ref();
        name.components().all(|part| matches!(part, Component::Normal(_))).then_some(())?;
        let Some(package) = &self.package else {
            return Source::listed(self.path.join(name), true).ok();
        };
        let (contents, wanted) = (package.contents().ok()?, slashed(&self.inner_path().join(name)));
        match contents.starting_with(&wanted).first() {
            Some((found, entry)) if *found == wanted => {
                Some(Source::packed(package, found, *entry))
            }
            _ => self.beneath()?.file(name),
        }
    }

    /// The names of its files, sorted. On disk, a link counts as a file.
    pub fn file_names(&self) -> Vec<OsString> {
        self.names(false)
    }

    /// The folders in it, sorted.
    pub fn folders(&self) -> Vec<Self> {
        self.names(true).iter().map(|name| self.child(name)).collect()
    }

    /// Its path, absolute and without links.
    pub(crate) fn real_path(&self) -> PathBuf {
        let Some(package) = &self.package else { return real_path(&self.path) };
        let mut path = inside(&package.file().real_path());
        path.extend(self.inner_path());
        path
    }

    fn names(&self, of_folders: bool) -> Vec<OsString> {
        let mut names = match &self.package {
            Some(package) => self.packed_names(package, of_folders),
            None => (fs::read_dir(self.path.join(".")).into_iter().flatten().flatten())
                .filter(|entry| match entry.file_type() {
                    Ok(kind) if kind.is_symlink() => !of_folders || entry.path().is_dir(),
                    kind => kind.is_ok_and(|kind| kind.is_dir() == of_folders),
                })
                .map(|entry| entry.file_name())
                .collect(),
        };
        let beneath = self.beneath().into_iter().flat_map(|it| it.names(of_folders));
        names.extend(beneath.filter(|name| !belongs_to_a_program(name)));
        names.sort();
        names.dedup();
        names
    }

    fn packed_names(&self, package: &Package, of_folders: bool) -> Vec<OsString> {
        let Ok(contents) = package.contents() else { return Vec::new() };
        let mut prefix = slashed(self.inner_path());
        prefix.extend((!prefix.is_empty()).then_some('/'));
        let below = contents.starting_with(&prefix).iter().map(|(name, _)| &name[prefix.len()..]);
        below
            .filter_map(|rest| match rest.split_once('/') {
                Some((folder, _)) => of_folders.then_some(folder),
                None => (!of_folders).then_some(rest),
            })
            .map(OsString::from)
            .collect()
    }

    /// Its path from the root of its package.
    fn inner_path(&self) -> &Path {
        let within = |package: &Arc<Package>| self.path.strip_prefix(inside(package.path())).ok();
        self.package.as_ref().and_then(within).unwrap_or(Path::new(""))
    }

    /// For a folder of a bundle, the one outside that it lies over.
    fn beneath(&self) -> Option<Self> {
        let bundle = self.package.as_ref().filter(|package| package.is_bundle())?;
        Some(bundle.file().folder().child(self.inner_path()))
    }
}

fn belongs_to_a_program(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_lowercase();
    PROGRAM_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

/// The path of the root of the package at `path`.
fn inside(path: &Path) -> PathBuf {
    let mut root = path.as_os_str().to_owned();
    root.push("!");
    root.into()
}

fn slashed(path: &Path) -> String {
    path.iter().map(OsStr::to_string_lossy).collect::<Vec<_>>().join("/")
}

/// A path on disk without links. One that does not exist is only made absolute.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    fs::canonicalize(path).or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.into())
}
