//! Which part of the rules, the inputs and the baseline one run answers for.

use crate::rule::Check;
use crate::{Checker, Family, Rule};

/// What one run answers for. The default is every rule, on every input.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Scope {
    /// The only rules to report, even if the configuration turns them off. Empty means all.
    pub rules: Vec<&'static Rule>,
    /// The name of the one assembly that every rule judges. The other inputs are what it is
    /// deployed with, and only have to link.
    pub project: Option<String>,
    /// Which entries of a baseline are stale if nothing matches them.
    pub stale: Stale,
}

/// Which entries of a baseline are stale, and so dropped by an update, if nothing matches them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stale {
    /// Those of the assemblies that were checked. Other runs answer for the rest.
    #[default]
    Inputs,
    /// All, since this run checks everything that the baseline is for.
    All,
    /// None, since other runs check other builds of the same assemblies.
    None,
}

impl Scope {
    /// Whether a rule's findings are wanted.
    pub fn selects(&self, rule: &Rule) -> bool {
        self.rules.is_empty() || self.rules.contains(&rule)
    }

    /// Whether a rule is wanted, or a wanted one judges its silence.
    pub(super) fn needs(&self, rule: &Rule) -> bool {
        self.selects(rule) || self.rules.iter().any(|it| matches!(it.check, Check::Policy))
    }

    /// Whether a rule's findings in an assembly count.
    pub(super) fn judges(&self, rule: &Rule, assembly: &str) -> bool {
        self.project
            .as_ref()
            .is_none_or(|it| it.eq_ignore_ascii_case(assembly) || rule.is_linking())
    }

    /// Whether no other run can find more of a rule in an assembly. What links in one project of a
    /// solution may not link in the next.
    pub(super) fn has_last_word(&self, rule: &Rule, assembly: &str) -> bool {
        self.judges(rule, assembly) && !(self.project.is_some() && rule.is_linking())
    }
}

impl Checker<'_> {
    /// The project of the scope, if no input so far has its name.
    pub fn missing_project(&self) -> Option<&str> {
        let project = self.config.scope.project.as_deref();
        project.filter(|name| !self.assemblies.iter().any(|it| it.eq_ignore_ascii_case(name)))
    }
}

impl Rule {
    /// Whether it finds what the runtime cannot load or bind.
    pub fn is_linking(&self) -> bool {
        Family::all().iter().any(|it| it.title == "Linking" && it.rules.contains(&self))
    }
}
