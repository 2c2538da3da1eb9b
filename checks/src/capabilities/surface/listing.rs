//! Files that say something of members, by class, name and overload.
//!
//! ```text
//! System.IO.StreamWriter System.Resources.ResourceWriter
//!   .ctor(string*): file-write
//! ```
//!
//! Lines at the margin name classes, and the indented lines under them their members. `*` stands
//! for any text. For each member, the first line that matches it counts.

use std::cell::LazyCell;

use cilplan_analyzer::Workspace;
use cilplan_analyzer::metadata::Metadata;
use cilplan_model::notation::Notation;
use cilplan_model::{Def, Token};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The lines of one file, each with a `T`.
#[derive(Debug)]
pub(crate) struct Listing<'t, T> {
    pub(crate) sections: Vec<Section<'t, T>>,
    by_class: FxHashMap<&'t str, Sections>,
    /// Each pattern for classes, the text before its first `*`, and its section.
    by_pattern: Vec<(&'t str, &'t str, usize)>,
}

/// Some classes, and what is said of their members.
#[derive(Debug)]
pub(crate) struct Section<'t, T> {
    pub(crate) classes: Vec<&'t str>,
    pub(crate) lines: Vec<Line<'t, T>>,
}

#[derive(Debug)]
pub(crate) struct Line<'t, T> {
    /// Patterns for a name, and for the parameter types unless any overload will do.
    pub(crate) members: Vec<(&'t str, Option<&'t str>)>,
    pub(crate) value: T,
}

/// The places of the sections that cover one class, in order.
pub(crate) type Sections = SmallVec<[usize; 2]>;

impl<T> Default for Listing<'_, T> {
    fn default() -> Self {
        Self { sections: Vec::new(), by_class: FxHashMap::default(), by_pattern: Vec::new() }
    }
}

impl<'t, T> Listing<'t, T> {
    /// `value` reads what follows a colon. The error is the first line that makes no sense.
    pub(crate) fn parse(
        text: &'t str,
        value: impl Fn(&'t str) -> Option<T>,
    ) -> Result<Self, &'t str> {
        let mut listing = Self::default();
        for line in content(text) {
            if !line.starts_with(' ') {
                listing.add_classes(line);
                continue;
            }
            let (members, said) = line.split_once(':').ok_or(line)?;
            let member = |it: &'t str| match it.split_once('(') {
                Some((name, parameters)) => Some((name, Some(parameters.strip_suffix(')')?))),
                None => Some((it, None)),
            };
            let members = members.split_whitespace().map(member).collect::<Option<_>>();
            let (members, value) = members.zip(value(said.trim())).ok_or(line)?;
            listing.sections.last_mut().ok_or(line)?.lines.push(Line { members, value });
        }
        Ok(listing)
    }

    fn add_classes(&mut self, line: &'t str) {
        if self.sections.last().is_none_or(|it| !it.lines.is_empty()) {
            self.sections.push(Section { classes: Vec::new(), lines: Vec::new() });
        }
        let place = self.sections.len() - 1;
        for class in line.split_whitespace() {
            self.sections[place].classes.push(class);
            match class.split_once('*') {
                Some((start, _)) => self.by_pattern.push((class, start, place)),
                None => self.by_class.entry(class).or_default().push(place),
            }
        }
    }

    /// The sections for the class with this full name.
    pub(crate) fn sections_of(&self, class: &str) -> Sections {
        let mut sections = self.by_class.get(class).cloned().unwrap_or_default();
        let fitting =
            self.by_pattern.iter().filter(|it| class.starts_with(it.1) && matches(it.0, class));
        sections.extend(fitting.map(|it| it.2));
        sections.sort_unstable();
        sections
    }

    /// The line for a method, resolved or not, of a class with these sections.
    pub(crate) fn line_in(
        &self,
        sections: &Sections,
        workspace: &Workspace,
        method: Def,
    ) -> Option<&Line<'t, T>> {
        let name = workspace.metadata(method).member_name(method.token).to_str();
        let parameters = LazyCell::new(|| parameter_names(workspace, method).join(","));
        let is_it = |&(pattern, overload): &(&str, Option<&str>)| {
            matches(pattern, &name) && overload.is_none_or(|it| matches(it, &parameters))
        };
        sections
            .iter()
            .find_map(|&it| self.sections[it].lines.iter().find(|it| it.members.iter().any(is_it)))
    }

    /// The line for a method, resolved or not.
    pub(crate) fn line_of(&self, workspace: &Workspace, method: Def) -> Option<&Line<'t, T>> {
        let metadata = workspace.metadata(method);
        let class = full_name(metadata, metadata.member_parent(method.token));
        self.line_in(&self.sections_of(&class), workspace, method)
    }

    /// What is said of any overload of a member.
    pub(crate) fn values_by_name(&self, class: &str, name: &str) -> Vec<&T> {
        let mut values = Vec::new();
        for line in self.sections_of(class).into_iter().flat_map(|it| &self.sections[it].lines) {
            let mut named = line.members.iter().filter(|it| matches(it.0, name)).peekable();
            if named.peek().is_some() {
                values.push(&line.value);
            }
            if named.any(|it| it.1.is_none()) {
                break;
            }
        }
        values
    }
}

/// The lines of a data file, less comments and empty ones.
pub(crate) fn content(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !matches!(line.trim_start().chars().next(), None | Some('#')))
}

/// `Namespace.Name`. A nested type has its bare name.
pub(crate) fn full_name(metadata: &Metadata, class: Token) -> String {
    let (namespace, name) = metadata.type_name(class);
    [&*namespace.to_str(), if namespace.is_empty() { "" } else { "." }, &name.to_str()].concat()
}

/// The types of a method's parameters as C# writes them, without namespaces.
pub(crate) fn parameter_names(workspace: &Workspace, method: Def) -> Vec<String> {
    let parameters = workspace.signature(method).map(|it| it.parameters).unwrap_or_default();
    workspace
        .types()
        .items(parameters)
        .iter()
        .map(|&it| Notation::csharp(workspace).ty(it))
        .collect()
}

/// Whether a text fits a pattern in which `*` stands for anything. Compiling the data file's
/// thousand patterns as globs would take longer than analyzing a package.
pub(crate) fn matches(pattern: &str, text: &str) -> bool {
    let Some(star) = pattern.bytes().position(|it| it == b'*') else { return pattern == text };
    let (first, rest) = (&pattern[..star], &pattern[star + 1..]);
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(first).and_then(|it| it.strip_suffix(last));
    let mut parts = middle.split('*');
    inner.and_then(|it| parts.try_fold(it, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text_but_parts_do_not_overlap() {
        for (pattern, text) in [("Get*", "Get"), ("*Send*Async", "BeginSendToAsync"), ("*", "")] {
            assert!(matches(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in [("Get", "GetAll"), ("ab*ba", "aba"), ("*a*b*", "ba")] {
            assert!(!matches(pattern, text), "{pattern} {text}");
        }
    }

    #[test]
    fn a_name_alone_takes_the_lines_of_all_overloads_up_to_one_that_takes_any() {
        let text = "A.B\nA.C*\n  # note\n  M(int): 1\n  N: 2\nA.Cd\n  M: 3\n  *: 4\n";
        let listing = Listing::parse(text, |it| it.parse::<u8>().ok()).unwrap();
        assert_eq!(listing.values_by_name("A.Cd", "M"), [&1, &3]);
        assert_eq!(listing.values_by_name("A.B", "N"), [&2]);
        assert_eq!(Listing::parse("A\n  M(: 1", Some).unwrap_err(), "  M(: 1");
    }
}
