//! Why a file could not be written.

use cilplan_analyzer::Damage;
use cilplan_model::Token;

/// The result of writing.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a file could not be written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The original has native code of its own, which nothing can be put in front of.
    #[error("it is a mixed-mode assembly, and only those of pure IL can be rewritten")]
    MixedMode,
    /// A part of the original is damaged.
    #[error("damaged: {0}")]
    Damaged(#[from] Damage),
    /// The original is not a PE file that a section can be added to, for this reason.
    #[error("no section can be added to it: {0}")]
    Layout(&'static str),
    /// A prologue was given to a method that has no IL.
    #[error("method {0} has no IL body")]
    NoBody(Token),
    /// This part would outgrow what the format can address.
    #[error("its {0} would be too large for the format")]
    TooLarge(&'static str),
}
