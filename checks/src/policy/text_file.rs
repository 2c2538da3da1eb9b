//! Files that people write, and errors that point into them.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use cilplan_analyzer::pdb::{SourceLocation, Span};

use crate::Location;

/// A configuration or baseline that cannot be used. It displays as `file:line:column: cause`.
#[derive(Debug)]
pub struct PolicyError {
    path: PathBuf,
    position: Option<(u32, u32)>,
    cause: String,
}

impl PolicyError {
    pub(super) fn new(path: &Path, cause: impl fmt::Display) -> Self {
        Self { path: path.to_owned(), position: None, cause: cause.to_string() }
    }

    pub(super) fn at(self, line: u32, column: u32) -> Self {
        Self { position: Some((line, column)), ..self }
    }
}

impl fmt::Display for PolicyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some((line, column)) = self.position {
            write!(f, ":{line}:{column}")?;
        }
        write!(f, ": {}", self.cause)
    }
}

impl std::error::Error for PolicyError {}

/// A path below `folder` as Windows would follow it: with either slash, and in any letter case.
pub(super) fn as_on_windows(folder: &Path, path: &str) -> PathBuf {
    Path::new(&path.replace('\\', "/")).iter().fold(folder.to_owned(), |folder, name| {
        let respelled = || {
            let names = fs::read_dir(folder.join(".")).ok()?.flatten().map(|it| it.file_name());
            Some(folder.join(names.filter(|it| it.eq_ignore_ascii_case(name)).min()?))
        };
        let exact = folder.join(name);
        if exact.exists() { exact } else { respelled().unwrap_or(exact) }
    })
}

/// The text of a file in UTF-8 or, with a byte order mark, in UTF-16.
pub(super) struct TextFile {
    pub(super) path: PathBuf,
    pub(super) text: String,
    line_starts: Vec<usize>,
}

impl TextFile {
    pub(super) fn read(path: &Path) -> Result<Self, PolicyError> {
        let bytes = fs::read(path).map_err(|error| PolicyError::new(path, error))?;
        Ok(Self::new(path, encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
    }

    pub(super) fn new(path: &Path, text: String) -> Self {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1));
        Self { path: path.to_owned(), line_starts: line_starts.collect(), text }
    }

    pub(super) fn error(&self, offset: usize, cause: impl fmt::Display) -> PolicyError {
        let (line, column) = self.position(offset);
        PolicyError::new(&self.path, cause).at(line, column)
    }

    /// The rest of the line that starts at `offset`, as the place of a finding.
    pub(super) fn location(&self, offset: usize) -> Location {
        let path = self.path.display().to_string();
        let (line, column) = self.position(offset);
        let rest = self.text.get(offset..).and_then(|rest| rest.lines().next()).unwrap_or_default();
        let end_column = column + rest.encode_utf16().count() as u32;
        let span = Some(Span { line, column, end_line: line, end_column });
        let source = SourceLocation { file: path.clone(), span };
        Location { path, source: Some(source), ..Location::default() }
    }

    fn position(&self, offset: usize) -> (u32, u32) {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let before = self.text.get(self.line_starts[line - 1]..offset).unwrap_or_default();
        (line as u32, before.encode_utf16().count() as u32 + 1)
    }
}
