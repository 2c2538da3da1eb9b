//! `cilplan.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cilplan_analyzer::input::Exclusions;
use serde::Deserialize;
use toml::Spanned;

use super::Scope;
use super::allowance::{Allowance, ParsedAllowance};
use super::grant::{Grant, ParsedGrant};
use super::text_file::{PolicyError, TextFile, as_on_windows};
use crate::{Level, Rule, Target};

/// A project's settings, checked. The default has none.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Config {
    /// The default for `--target`.
    pub target: Option<Target>,
    /// The default for `--fail-on`.
    pub fail_on: Option<Level>,
    /// The default for `--baseline`.
    pub baseline: Option<PathBuf>,
    /// The files that are left out, besides those of `--exclude`.
    pub exclusions: Exclusions,
    /// What the run answers for. The file has no say in it.
    pub scope: Scope,
    /// The level of each rule that is mentioned, or none if it is turned off.
    levels: BTreeMap<&'static str, Option<Level>>,
    pub(super) allowances: Vec<Allowance>,
    pub(crate) grants: Vec<Grant>,
}

/// The file as it is written, with the place of each value that may yet be refused.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct ParsedConfig {
    target: Option<Target>,
    fail_on: Option<Level>,
    baseline: Option<String>,
    #[serde(default)]
    exclude: Vec<Spanned<String>>,
    #[serde(default)]
    levels: BTreeMap<Spanned<String>, Spanned<String>>,
    #[serde(default)]
    allow: Vec<Spanned<ParsedAllowance>>,
    #[serde(default)]
    grant: Vec<ParsedGrant>,
}

impl Config {
    /// The name of the file.
    pub const FILE_NAME: &str = "cilplan.toml";

    /// The configuration file of a folder, whose name may be in any letter case.
    pub fn file_in(folder: &Path) -> Option<PathBuf> {
        Some(as_on_windows(folder, Self::FILE_NAME)).filter(|path| path.is_file())
    }

    /// Reads and checks a configuration.
    pub fn read(path: &Path) -> Result<Self, PolicyError> {
        Self::parse(&TextFile::read(path)?)
    }

    pub(super) fn parse(file: &TextFile) -> Result<Self, PolicyError> {
        let parsed: ParsedConfig = toml::from_str(&file.text)
            .map_err(|error| file.error(error.span().unwrap_or_default().start, error.message()))?;
        let levels = parsed.levels.iter().map(|(id, level)| parse_level(file, id, level));
        let allowances = parsed.allow.into_iter().map(|table| Allowance::new(file, table));
        let grants = parsed.grant.into_iter().map(|table| Grant::new(file, table));
        // A file that is written on Windows is often read on Linux.
        let beside_file = |path: String| as_on_windows(&file.path.with_file_name(""), &path);
        let mut exclusions = Exclusions::default();
        for glob in &parsed.exclude {
            let added = exclusions.add(glob.get_ref(), &file.path.with_file_name(""));
            added.map_err(|error| file.error(glob.span().start, error))?;
        }
        Ok(Self {
            exclusions,
            target: parsed.target,
            fail_on: parsed.fail_on,
            baseline: parsed.baseline.map(beside_file),
            scope: Scope::default(),
            levels: levels.collect::<Result<_, _>>()?,
            allowances: allowances.collect::<Result<_, _>>()?,
            grants: grants.collect::<Result<_, _>>()?,
        })
    }

    /// Whether a rule applies to a target, is needed in the scope, and is not turned off.
    pub fn enables(&self, rule: &Rule, target: Target) -> bool {
        let is_on = self.levels.get(rule.id) != Some(&None) || self.scope.rules.contains(&rule);
        rule.targets.contains(&target) && self.scope.needs(rule) && is_on
    }

    /// The level that all findings of a rule are given.
    pub(super) fn level_of(&self, rule: &Rule) -> Option<Level> {
        self.levels.get(rule.id).copied().flatten()
    }
}

fn parse_level(
    file: &TextFile,
    id: &Spanned<String>,
    word: &Spanned<String>,
) -> Result<(&'static str, Option<Level>), PolicyError> {
    let rule = Rule::find(id.get_ref()).map_err(|error| file.error(id.span().start, error))?;
    let level = Level::from_name(word.get_ref());
    if level.is_none() && !word.get_ref().eq_ignore_ascii_case("off") {
        let cause = format!("unknown level `{word}`, expected `error`, `warning`, `note` or `off`");
        return Err(file.error(word.span().start, cause));
    }
    Ok((rule.id, level))
}
