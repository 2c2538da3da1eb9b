//! `[[allow]]`: findings that a project has judged, and accepts for a stated reason.

use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;
use toml::Spanned;

use super::text_file::{PolicyError, TextFile};
use crate::{Finding, Location, Rule};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ParsedAllowance {
    rule: Spanned<String>,
    assembly: Option<Spanned<String>>,
    member: Option<Spanned<String>>,
    key: Option<Spanned<String>>,
    reason: Spanned<String>,
}

#[derive(Debug)]
pub(super) struct Allowance {
    pub(super) rule: &'static Rule,
    pub(super) reason: String,
    pub(super) location: Location,
    assembly: Pattern,
    member: Pattern,
    key: Pattern,
}

impl Allowance {
    pub(super) fn new(
        file: &TextFile,
        table: Spanned<ParsedAllowance>,
    ) -> Result<Self, PolicyError> {
        let location = file.location(table.span().start);
        let ParsedAllowance { rule, assembly, member, key, reason } = table.into_inner();
        if reason.get_ref().trim().is_empty() {
            return Err(file.error(reason.span().start, "an allowance needs a reason"));
        }
        Ok(Self {
            rule: Rule::find(rule.get_ref())
                .map_err(|error| file.error(rule.span().start, error))?,
            reason: reason.into_inner(),
            location,
            // As for a runtime, the name of an assembly has no letter case.
            assembly: Pattern::new(
                file,
                assembly.map(|it| Spanned::new(it.span(), it.get_ref().to_lowercase())),
            )?,
            member: Pattern::new(file, member)?,
            key: Pattern::new(file, key)?,
        })
    }

    pub(super) fn covers_assembly(&self, name: &str) -> bool {
        self.assembly.matches(&name.to_lowercase())
    }

    pub(super) fn covers(&self, finding: &Finding) -> bool {
        self.rule == finding.rule
            && self.covers_assembly(&finding.location.assembly)
            && finding.member_names().any(|name| self.member.matches(name))
            && self.key.matches(&finding.key)
    }
}

/// A glob. One that is left out matches everything.
#[derive(Debug)]
struct Pattern(Option<GlobMatcher>);

impl Pattern {
    fn new(file: &TextFile, text: Option<Spanned<String>>) -> Result<Self, PolicyError> {
        let Some(text) = text else { return Ok(Self(None)) };
        let glob = name_glob(text.get_ref());
        Ok(Self(Some(glob.map_err(|error| file.error(text.span().start, error))?)))
    }

    fn matches(&self, name: &str) -> bool {
        self.0.as_ref().is_none_or(|glob| glob.is_match(name))
    }
}

/// Compiles a pattern for the names of types and members.
pub fn name_glob(pattern: &str) -> Result<GlobMatcher, globset::Error> {
    // `[]` and `[,]` are arrays here: as character classes they would be useless.
    let pattern = pattern.replace("[]", r"\[\]").replace("[,]", r"\[,\]");
    Ok(GlobBuilder::new(&pattern).backslash_escape(true).build()?.compile_matcher())
}
