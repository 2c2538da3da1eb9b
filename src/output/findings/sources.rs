//! Finding the files that a compiler read in this checkout.
//!
//! A recorded path alone proves nothing: every deterministic build starts its paths with `/_/`, and
//! the build may have run on another system. The PDB's checksum tells which file is meant.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ffi::OsString;
use std::fmt::{self, Display};
use std::path::{self, Component, Path, PathBuf};
use std::rc::Rc;
use std::{env, fs};

use cilplan_analyzer::pdb::{SourceChecksum, Span};
use cilplan_checks::Location;

use super::line_hash::line_hashes;

const SOURCE_EXTENSIONS: &[&str] =
    &["axaml", "cs", "cshtml", "csx", "fs", "fsi", "fsx", "il", "razor", "vb", "xaml"];

/// A recorded path, its checksum, and the assembly that records them.
type Document = (String, Option<SourceChecksum>, String);

/// The directory that paths are written relative to, and the sources that were found from it.
#[derive(Default)]
pub(crate) struct SourceRoot {
    root: PathBuf,
    documents: RefCell<HashMap<Document, Lookup>>,
    /// The names in each folder, by their lower case.
    listings: RefCell<HashMap<PathBuf, HashMap<String, Vec<OsString>>>>,
}

#[derive(Clone)]
enum Lookup {
    Found(Rc<SourceFile>),
    /// The recorded path leads to a file that the compiler did not read.
    Other,
    Absent,
}

/// A source file on this machine.
pub(super) struct SourceFile {
    pub(super) path: PathBuf,
    bytes: Vec<u8>,
    lines: OnceCell<Vec<String>>,
    hashes: OnceCell<Vec<String>>,
}

/// Where a location is for the reader. It displays as `file:line`.
pub(crate) struct Place {
    /// The source file or else the assembly, with forward slashes, relative if under the root.
    pub(super) file: String,
    pub(super) span: Option<Span>,
    pub(super) found: Option<Rc<SourceFile>>,
}

impl SourceRoot {
    pub(crate) fn working_directory() -> Self {
        Self { root: env::current_dir().unwrap_or_default(), ..Self::default() }
    }

    /// The root of the repository under GitHub Actions, and the working directory elsewhere.
    pub(super) fn checkout() -> Self {
        let at = |root: OsString| Self { root: root.into(), ..Self::default() };
        env::var_os("GITHUB_WORKSPACE").map_or_else(Self::working_directory, at)
    }

    /// A path with forward slashes, relative to the root if it lies under it.
    pub(crate) fn relative(&self, path: &str) -> String {
        let path = path.replace('\\', "/");
        let absolute = path::absolute(&path).unwrap_or_default();
        match absolute.strip_prefix(&self.root) {
            Ok(relative) => relative.to_string_lossy().replace('\\', "/"),
            Err(_) => path,
        }
    }

    pub(crate) fn place(&self, location: &Location) -> Place {
        let recorded = location.file();
        let (file, found) = match self.look_up(location) {
            Lookup::Found(found) => (found.path.to_string_lossy().into_owned(), Some(found)),
            // An absolute path was built here and edited since. A relative one may be anybody's.
            Lookup::Other if Path::new(recorded).is_relative() => {
                (format!("{}!/{recorded}", location.path), None)
            }
            Lookup::Other | Lookup::Absent => (recorded.to_owned(), None),
        };
        Place { file: self.relative(&file), span: location.span(), found }
    }

    fn look_up(&self, location: &Location) -> Lookup {
        let Some(source) = &location.source else { return Lookup::Absent };
        let document = (source.file.clone(), location.checksum.clone(), location.path.clone());
        self.documents.borrow_mut().entry(document).or_insert_with_key(|it| self.find(it)).clone()
    }

    fn find(&self, (recorded, checksum, assembly): &Document) -> Lookup {
        let relative = PathBuf::from(self.relative(recorded));
        let as_recorded = self.root.join(&relative);
        let found = match checksum {
            Some(checksum) => self.search(recorded, checksum, assembly),
            // What is quoted ends up in logs, so a file that nothing vouches for must be the user's.
            None if relative.components().all(|part| matches!(part, Component::Normal(_))) => {
                SourceFile::read(as_recorded.clone())
            }
            None => None,
        };
        match found {
            Some(found) => Lookup::Found(Rc::new(found)),
            None if checksum.is_some() && as_recorded.is_file() => Lookup::Other,
            None => Lookup::Absent,
        }
    }

    /// Tries each end of the recorded path from the root, from the assembly, and from above them.
    fn search(&self, recorded: &str, sum: &SourceChecksum, assembly: &str) -> Option<SourceFile> {
        let parts: Vec<&str> = recorded.split(['/', '\\']).filter(|it| !it.is_empty()).collect();
        let assembly = path::absolute(assembly).unwrap_or_default();
        let near_assembly =
            assembly.ancestors().skip(1).take_while(|it| !self.root.starts_with(it));
        let mut folders =
            [&*self.root].into_iter().chain(near_assembly).chain(self.root.ancestors());
        folders.find_map(|folder| {
            let ends = (0..parts.len()).filter_map(|start| self.descend(folder, &parts[start..]));
            ends.filter_map(SourceFile::read).find(|file| sum.matches(&file.bytes))
        })
    }

    /// Follows names down from a folder in any letter case, as Windows did for the compiler.
    fn descend(&self, folder: &Path, names: &[&str]) -> Option<PathBuf> {
        let mut listings = self.listings.borrow_mut();
        names.iter().try_fold(folder.to_owned(), |folder, &name| {
            let listing = listings.entry(folder.clone()).or_insert_with_key(|it| list(it));
            let spellings = listing.get(&name.to_lowercase())?;
            Some(folder.join(spellings.iter().find(|&it| it == name).or(spellings.iter().min())?))
        })
    }
}

fn list(folder: &Path) -> HashMap<String, Vec<OsString>> {
    let mut listing = HashMap::<_, Vec<_>>::new();
    for name in fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.file_name()) {
        listing.entry(name.to_string_lossy().to_lowercase()).or_default().push(name);
    }
    listing
}

impl SourceFile {
    /// A PDB can name any file, so only sources are read.
    fn read(path: PathBuf) -> Option<Self> {
        let extension = path.extension()?.to_str()?.to_lowercase();
        let is_source = SOURCE_EXTENSIONS.contains(&&*extension) && path.is_file();
        let bytes = is_source.then(|| fs::read(&path))?.ok()?;
        Some(Self { path, bytes, lines: OnceCell::new(), hashes: OnceCell::new() })
    }
}

impl Place {
    /// The text of its first line.
    pub(super) fn line(&self) -> Option<&str> {
        let SourceFile { bytes, lines, .. } = self.found.as_deref()?;
        let read = || encoding_rs::UTF_8.decode(bytes).0.lines().map(str::to_owned).collect();
        self.pick(lines.get_or_init(read))
    }

    /// What GitHub knows that line by.
    pub(super) fn line_hash(&self) -> Option<&str> {
        let SourceFile { bytes, hashes, .. } = self.found.as_deref()?;
        self.pick(hashes.get_or_init(|| line_hashes(&String::from_utf8_lossy(bytes))))
    }

    fn pick<'a>(&self, lines: &'a [String]) -> Option<&'a str> {
        Some(lines.get((self.span?.line as usize).checked_sub(1)?)?)
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.span.map_or(Ok(()), |span| write!(f, ":{}", span.line))
    }
}

#[cfg(test)]
mod tests {
    use super::{Lookup, SourceRoot};

    #[test]
    fn paths_under_the_root_become_relative() {
        let root = SourceRoot::working_directory();
        let absolute = root.root.join("src").join("A.cs");
        assert_eq!(root.relative(absolute.to_str().unwrap()), "src/A.cs");
        assert_eq!(root.relative(r".\src\A.cs"), "src/A.cs");
        assert_eq!(root.relative("/elsewhere/A.cs"), "/elsewhere/A.cs");
    }

    #[test]
    fn without_a_checksum_only_sources_under_the_root_are_read() {
        let directory = tempfile::tempdir().unwrap();
        let root = SourceRoot { root: directory.path().join("root"), ..SourceRoot::default() };
        std::fs::create_dir(&root.root).unwrap();
        for name in ["A.cs", "token.txt", "../B.cs"] {
            let path = root.root.join(name);
            std::fs::write(&path, "text").unwrap();
            let found = root.find(&(path.display().to_string(), None, String::new()));
            assert_eq!(matches!(found, Lookup::Found(_)), name == "A.cs", "{name}");
        }
    }
}
