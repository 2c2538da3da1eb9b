//! Going through files and directories on disk.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::kind::Kind;
use super::source::Origin;
use super::{Exclusions, Source, names};
use crate::InputError;

/// What to do with a symbolic link to a file, inside a directory. One to a directory is never
/// followed, so no search can loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Links {
    /// Count it, and leave it out.
    Skip,
    /// Take the file that it leads to.
    Follow,
}

/// What a walk meets.
pub(super) enum Met {
    /// A file, which has not been looked at.
    File(PathBuf, Origin),
    /// A link that is named like code.
    SkippedLink,
    Error(InputError),
}

/// The files on disk that are or may hold assemblies, lazily, in order and folder by folder.
///
/// No package is opened. Discovering these files gives the assemblies that `paths` would give.
pub fn walk<'a>(
    paths: &'a [PathBuf],
    links: Links,
    exclusions: &'a Exclusions,
) -> impl Iterator<Item = Result<Source, InputError>> + 'a {
    meet_all(paths, links, exclusions).filter_map(|met| match met {
        Met::File(path, origin) => look_at(path, origin).transpose().filter(|file| {
            let Ok(file) = file else { return true };
            is_expected(file) || matches!(Kind::of(file), Ok(Kind::Assembly(_) | Kind::Package(_)))
        }),
        Met::Error(error) => Some(Err(error)),
        Met::SkippedLink => None,
    })
}

/// Whether a file is an input whatever it holds, so that any trouble with it is an error.
pub(super) fn is_expected(file: &Source) -> bool {
    file.is_given() || names::promises_code(file.path())
}

/// `None` for a device, a pipe or the like that nothing expects to be code.
pub(super) fn look_at(path: PathBuf, origin: Origin) -> Result<Option<Source>, InputError> {
    let is_expected = matches!(origin, Origin::Named) || names::promises_code(&path);
    match Source::on_disk(path.clone(), origin) {
        Err(error) if is_expected => Err(InputError::new(&path, error)),
        file => Ok(file.ok()),
    }
}

pub(super) fn meet_all<'a>(
    paths: &'a [PathBuf],
    links: Links,
    exclusions: &'a Exclusions,
) -> impl Iterator<Item = Met> + 'a {
    paths.iter().filter(|path| !exclusions.excludes(path)).flat_map(move |path| {
        let itself = (!path.is_dir()).then(|| Met::File(path.clone(), Origin::Named));
        let within = itself.is_none().then(|| search(path, links, exclusions));
        itself.into_iter().chain(within.into_iter().flatten())
    })
}

#[cfg(unix)]
fn is_executable(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata().is_ok_and(|it| it.permissions().mode() & 0o111 != 0)
}

#[cfg(not(unix))]
fn is_executable(_: &Path) -> bool {
    false
}

fn search(root: &Path, links: Links, exclusions: &Exclusions) -> impl Iterator<Item = Met> {
    fn order(entry: &DirEntry) -> (bool, &OsStr) {
        (entry.file_type().is_dir(), entry.path().as_os_str())
    }
    let entries = WalkDir::new(root).min_depth(1).sort_by(|a, b| order(a).cmp(&order(b)));
    let entries = entries.into_iter().filter_entry(|entry| !exclusions.excludes(entry.path()));
    entries.filter_map(move |entry| {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                let path = error.path().unwrap_or(root).to_owned();
                let cause = error.into_io_error().unwrap_or(io::ErrorKind::Other.into());
                return Some(Met::Error(InputError::new(&path, cause)));
            }
        };
        let (path, is_link) = (entry.path(), entry.path_is_symlink());
        if entry.file_type().is_dir() || names::is_never_code(path, || is_executable(path)) {
            None
        } else if is_link && (links == Links::Skip || !path.is_file()) {
            names::promises_code(path).then_some(Met::SkippedLink)
        } else {
            Some(Met::File(entry.into_path(), Origin::Listed { is_link }))
        }
    })
}
