//! Why a file could not be read.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::{fmt, io};

/// A structure that is not as the format requires, or that is past a limit, and where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Damage(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    what: Cow<'static, str>,
    offset: usize,
    is_past_limit: bool,
}

impl Damage {
    #[cold]
    pub(crate) fn new(what: impl Into<Cow<'static, str>>, offset: usize) -> Self {
        Self(Box::new(Details { what: what.into(), offset, is_past_limit: false }))
    }

    #[cold]
    pub(crate) fn past_limit(what: &str, limit: impl fmt::Display, offset: usize) -> Self {
        let what = format!("{what} is past the limit of {limit}").into();
        Self(Box::new(Details { what, offset, is_past_limit: true }))
    }

    /// The offset in the file.
    pub fn offset(&self) -> usize {
        self.0.offset
    }

    /// Whether the structure may be valid, and is only larger or deeper than a limit allows.
    pub fn is_past_limit(&self) -> bool {
        self.0.is_past_limit
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at offset {:#x}", self.0.what, self.0.offset)
    }
}

impl std::error::Error for Damage {}

/// Why a file gave no module.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// It is a native program or library, which is no error.
    #[error("native: no CLI header")]
    Native,
    /// It is damaged, truncated, not an assembly at all, or nested past a limit.
    #[error("{}: {}", if .0.is_past_limit() { "refused" } else { "damaged" }, .0)]
    Damaged(Damage),
    /// It is larger than a limit allows.
    #[error("refused: {0}")]
    TooLarge(String),
    /// The system, or the package around it, did not give its bytes.
    #[error("unreadable: {0}")]
    Unreadable(io::Error),
    /// It is something else, such as a project file. The text says what, and what to pass instead.
    #[error("not an assembly: {0}")]
    Foreign(&'static str),
    /// It holds code in a form that this release cannot read.
    #[error("not read: {0} is not supported")]
    Unsupported(String),
}

impl From<Damage> for Cause {
    fn from(damage: Damage) -> Self {
        Self::Damaged(damage)
    }
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error)
    }
}

/// An input that gave no module, and why.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
#[non_exhaustive]
pub struct InputError {
    /// The input, as it was named or found.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: Cause,
}

impl InputError {
    /// The error of the input at `path`.
    pub fn new(path: &Path, cause: impl Into<Cause>) -> Self {
        Self { path: path.to_owned(), cause: cause.into() }
    }
}
