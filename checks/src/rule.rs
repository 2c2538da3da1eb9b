//! What a rule declares.

use std::fmt;

use crate::context::{GroupContext, ModuleContext};
use crate::draft::Drafts;
use crate::{Level, Target, rules};

/// One kind of finding. The command's help, its output and the manual all come from these fields.
#[non_exhaustive]
pub struct Rule {
    /// The name by which users configure it. It never changes.
    pub id: &'static str,
    /// The level of its findings, unless a finding or the configuration says otherwise.
    pub level: Level,
    /// The targets for which it runs.
    pub targets: &'static [Target],
    /// What it finds, in one line.
    pub summary: &'static str,
    /// Why that matters, in Markdown.
    pub cause: &'static str,
    /// What to do about it, in Markdown. The first sentence can stand alone.
    pub cure: &'static str,
    pub(crate) check: Check,
}

/// When a rule runs.
#[derive(Clone, Copy)]
pub(crate) enum Check {
    /// For each input module. Under `--entry-point`, findings in unreached code are dropped.
    Module(fn(&ModuleContext<'_>, &mut Drafts)),
    /// For each group of inputs. The rule limits itself to what an entry point reaches.
    Group(fn(&GroupContext<'_>, &mut Drafts)),
    /// Last, while the configuration and the baseline are applied.
    Policy,
}

impl Rule {
    /// Every rule.
    pub fn all() -> impl Iterator<Item = &'static Self> + Clone {
        rules::FAMILIES.iter().flat_map(|family| family.rules).copied()
    }

    /// The rule with this id, in any letter case.
    pub fn find(id: &str) -> Result<&'static Self, UnknownRule> {
        Self::all()
            .find(|rule| rule.id.eq_ignore_ascii_case(id))
            .ok_or_else(|| UnknownRule(id.to_owned()))
    }

    /// The first sentence of the cure, on one line.
    pub fn short_cure(&self) -> String {
        let mut words = Vec::new();
        for word in self.cure.split_whitespace() {
            words.push(word.strip_suffix('.').unwrap_or(word));
            if word.ends_with('.') {
                break;
            }
        }
        words.join(" ")
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Rule {}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id)
    }
}

/// Rules on one subject.
#[derive(Debug)]
#[non_exhaustive]
pub struct Family {
    /// The subject.
    pub title: &'static str,
    /// The rules.
    pub rules: &'static [&'static Rule],
}

impl Family {
    /// Every family.
    pub fn all() -> &'static [Self] {
        rules::FAMILIES
    }
}

/// An id that no rule has. It displays with the nearest one that exists.
#[derive(Debug)]
pub struct UnknownRule(String);

impl fmt::Display for UnknownRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unknown rule `{}`; ", self.0)?;
        let likeness = |rule: &Rule| strsim::jaro_winkler(rule.id, &self.0.to_lowercase());
        let nearest = Rule::all().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let fxcop_id = format!("({})", self.0.to_uppercase());
        let successor = Rule::all().find(|rule| rule.summary.ends_with(&fxcop_id));
        match successor.or(nearest.filter(|rule| likeness(rule) > 0.8)) {
            Some(rule) => write!(f, "did you mean `{}`?", rule.id),
            None => f.write_str("`cilplan explain` lists the rules"),
        }
    }
}

impl std::error::Error for UnknownRule {}

impl<'de> serde::Deserialize<'de> for &'static Rule {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Rule::find(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
