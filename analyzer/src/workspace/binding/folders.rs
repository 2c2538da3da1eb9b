//! Moving among directories, and reading the files that go with an assembly.

use std::io::Read;
use std::sync::Arc;

use json_comments::StripComments;
use serde::de::DeserializeOwned;

use crate::Workspace;
use crate::input::Source;
use crate::workspace::catalog::Directory;

/// The text of a file in UTF-8 or, with a byte order mark, in UTF-16.
pub(super) fn read_text(file: &Source) -> Result<String, String> {
    let bytes = file.read().map_err(|cause| cause.to_string())?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Reads JSON as the host does, with comments.
pub(super) fn read_json<T: DeserializeOwned>(file: &Source) -> Result<T, String> {
    let (text, mut plain) = (read_text(file)?, Vec::new());
    StripComments::new(text.as_bytes()).read_to_end(&mut plain).map_err(|it| it.to_string())?;
    serde_json::from_slice(&plain).map_err(|error| error.to_string())
}

impl Workspace {
    pub(super) fn parent_of(&self, directory: &Directory) -> Option<Arc<Directory>> {
        match directory.folder.package() {
            Some(_) => Some(self.catalog.directory_of(&directory.folder.parent()?)),
            None => Some(self.catalog.directory(directory.path.parent()?)),
        }
    }

    /// The directory at a relative path as Windows reads one: in any case, with either slash.
    pub(super) fn descend(&self, from: &Arc<Directory>, path: &str) -> Option<Arc<Directory>> {
        path.split(['/', '\\']).try_fold(Arc::clone(from), |directory, part| match part {
            "" | "." => Some(directory),
            ".." => self.parent_of(&directory),
            _ => Some(self.catalog.directory_of(directory.subfolder(part)?)),
        })
    }
}
