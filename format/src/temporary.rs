//! Temporary files that an interrupt can remove.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

const PREFIX: &str = ".cilplan-";

/// A file or directory that is removed when this is dropped, or by [`Temporary::remove_all`].
#[derive(Debug)]
pub struct Temporary(PathBuf);

impl Temporary {
    /// A new file in a directory, with the mode that any other new file would have.
    pub fn file_in(directory: &Path) -> io::Result<(File, Self)> {
        let mut all = all();
        let file =
            tempfile::Builder::new().prefix(PREFIX).make_in(directory, |it| File::create_new(it));
        let (file, path) = file?.keep()?;
        all.insert(path.clone());
        Ok((file, Self(path)))
    }

    /// A new directory among the system's temporary files.
    pub fn directory() -> io::Result<Self> {
        let mut all = all();
        let path = tempfile::Builder::new().prefix(PREFIX).tempdir()?.keep();
        all.insert(path.clone());
        Ok(Self(path))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Removes them all, for a process that is about to end. No more can be made.
    pub fn remove_all() {
        let all = all();
        // A file goes before the directory around it.
        all.iter().rev().for_each(|path| remove(path));
        std::mem::forget(all);
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut all = all();
        remove(&self.0);
        all.remove(&self.0);
    }
}

fn all() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    static ALL: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A file that has been renamed is no longer there, which is no error.
fn remove(path: &Path) {
    _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
}
