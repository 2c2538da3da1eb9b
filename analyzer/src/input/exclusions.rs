//! The files that a user wants left out.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};

use super::real_path;

/// Globs for files and folders that are no inputs, on disk or in packages.
///
/// A glob matches the end of a path, or of any folder on it, in any letter case: `obj`,
/// `*.Tests.dll`, `lib/net4*`. `*` stays within one name, and `**` crosses folders.
#[derive(Clone, Debug, Default)]
pub struct Exclusions(Vec<Exclusion>);

#[derive(Clone, Debug)]
struct Exclusion {
    /// This folder and those around it are not matched, so where a checkout lies does not matter.
    base: PathBuf,
    globs: GlobSet,
}

/// A glob that cannot be parsed.
#[derive(Debug, thiserror::Error)]
#[error("bad glob `{glob}`: {reason}")]
pub struct BadGlob {
    glob: String,
    reason: String,
}

impl Exclusions {
    /// Adds a glob that was written in the folder `base`.
    pub fn add(&mut self, glob: &str, base: &Path) -> Result<(), BadGlob> {
        // One that is written on Windows is often used on Linux.
        let slashed = glob.replace('\\', "/");
        let mut pattern = slashed.trim_start_matches("./").trim_end_matches('/');
        let base = if Path::new(pattern).has_root() { PathBuf::new() } else { real_path(base) };
        pattern = pattern.trim_start_matches('/');
        let build = |text: String| {
            GlobBuilder::new(&text).literal_separator(true).case_insensitive(true).build()
        };
        let globs =
            || GlobSet::new([build(format!("**/{pattern}"))?, build(format!("**/{pattern}/**"))?]);
        let globs = globs()
            .map_err(|error| BadGlob { glob: glob.to_owned(), reason: error.kind().to_string() })?;
        self.0.push(Exclusion { base, globs });
        Ok(())
    }

    /// Adds the globs of `other`.
    pub fn append(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }

    /// Whether the file or folder at `path` is left out.
    pub fn excludes(&self, path: &Path) -> bool {
        self.0.iter().any(|Exclusion { base, globs }| {
            let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
            let path = path.strip_prefix(base).unwrap_or(&path);
            !path.as_os_str().is_empty() && globs.is_match(path)
        })
    }
}
