//! Taking turns at a baseline, as the parallel builds of a solution must.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use super::{Baseline, PolicyError};

/// The turn of this process. It ends when this is dropped, or when the process does.
#[derive(Debug)]
pub struct BaselineLock {
    _file: File,
}

impl Baseline {
    /// Waits until no other process holds the lock of `path`. Hold it from reading a baseline until
    /// saving it, so that no other update is lost.
    pub fn lock(path: &Path) -> Result<BaselineLock, PolicyError> {
        lock(path).map_err(|error| PolicyError::new(path, format!("cannot lock it: {error}")))
    }
}

/// Saving replaces the file, and a lock file would litter the checkout. So the lock is on the folder
/// or, where folders have none, on a temporary file that is named after it.
fn lock(path: &Path) -> io::Result<BaselineLock> {
    let folder = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?.with_file_name("");
    fs::create_dir_all(&folder)?;
    let file = if cfg!(unix) {
        File::open(folder)?
    } else {
        let name = fs::canonicalize(folder)?.into_os_string();
        let hash = cilplan_model::ContentHash::of(name.as_encoded_bytes());
        File::create(std::env::temp_dir().join(format!("cilplan-{hash}.lock")))?
    };
    file.lock()?;
    Ok(BaselineLock { _file: file })
}
