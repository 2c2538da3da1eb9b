//! Findings as a compiler prints its diagnostics.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};
use std::ops::Range;

use annotate_snippets::{self as snippets, AnnotationKind, Element, Origin, Renderer, Snippet};
use cilplan_analyzer::pdb::Span;
use cilplan_checks::{Finding, Level, Location, Step};

use super::SourceRoot;
use crate::terminal::{FAINT, HEADING, WARNING, counted, escape, number};

/// How many places or copies of a finding stand for all.
const EXAMPLES: usize = 5;

/// What text leaves out. The other formats leave out nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Brevity {
    /// Whether notes are only counted.
    pub(crate) counts_notes: bool,
    /// Whether long lists of places and copies are cut.
    pub(crate) cuts_lists: bool,
}

/// Writes the gravest findings last, where a terminal or a log leaves them in view.
pub(super) fn write(
    out: &mut dyn Write,
    findings: &[Finding],
    root: &SourceRoot,
    brevity: Brevity,
) -> io::Result<()> {
    let mut printer = Printer { root, cuts_lists: brevity.cuts_lists, explained: HashSet::new() };
    for of_level in findings.chunk_by(|a, b| a.level == b.level).rev() {
        if brevity.counts_notes && of_level[0].level == Level::Note {
            count_notes(out, of_level)?;
        } else {
            of_level.iter().try_for_each(|it| writeln!(out, "{}\n", printer.render(it)))?;
        }
    }
    Ok(())
}

fn count_notes(out: &mut dyn Write, notes: &[Finding]) -> io::Result<()> {
    let mut counts = BTreeMap::<_, u64>::new();
    for note in notes {
        *counts.entry((note.rule.id, note.rule.summary)).or_default() += 1;
    }
    let total = counted(notes.len() as u64, "note", "notes");
    writeln!(out, "{HEADING}{total}{HEADING:#}, which `--rule RULE` or `--min-level note` prints")?;
    let width = counts.keys().map(|(id, _)| id.len()).max().unwrap_or(0);
    for ((id, summary), count) in counts {
        writeln!(out, "{:>7}  {id:width$}  {FAINT}{summary}{FAINT:#}", number(count).to_string())?;
    }
    writeln!(out)
}

struct Printer<'a> {
    root: &'a SourceRoot,
    cuts_lists: bool,
    /// The rules whose cure has been printed.
    explained: HashSet<&'a str>,
}

impl Printer<'_> {
    fn render(&mut self, finding: &Finding) -> String {
        let level = match finding.level {
            Level::Error => snippets::Level::ERROR,
            Level::Warning => snippets::Level::WARNING,
            Level::Note => snippets::Level::NOTE,
        };
        let mut group = level
            .primary_title(escape(&finding.message))
            .id(finding.rule.id)
            .element(self.origin(&finding.location));
        for (label, text) in self.footer(finding) {
            group = group.element(snippets::Level::NOTE.with_name(label).message(text));
        }
        Renderer::styled().render(&[group])
    }

    /// The source line if it is at hand, else its file and number, else the assembly and member.
    fn origin(&self, location: &Location) -> Element<'static> {
        if location.source.is_none() {
            let mut place = location.path.clone();
            if !location.token.is_nil() {
                place += &format!(", `{}`", location.name);
                place.extend(location.offset.map(|offset| format!(" at IL_{offset:04x}")));
            }
            return Origin::path(escape(&place).into_owned()).into();
        }
        let place = self.root.place(location);
        let path = escape(&place.file).into_owned();
        let Some(span) = place.span else { return Origin::path(path).into() };
        match place.line().and_then(|line| Some((line, underlined(line, span)?))) {
            Some((line, range)) => Snippet::source(line.to_owned())
                .path(path)
                .line_start(span.line as usize)
                .annotation(AnnotationKind::Primary.span(range))
                .into(),
            None => {
                Origin::path(path).line(span.line as usize).char_column(span.column as usize).into()
            }
        }
    }

    fn footer(&mut self, finding: &Finding) -> Vec<(&'static str, String)> {
        let mut footer = Vec::new();
        let location = &finding.location;
        let path = escape(&location.path);
        if location.source.is_some() && !location.token.is_nil() {
            footer.push(("in", format!("`{}`, {path}", escape(&location.name))));
        } else if location.source.is_some() && finding.lists_places {
            footer.push(("in", path.into_owned()));
        }
        if !finding.copies.is_empty() {
            let copies = finding.copies.iter().map(|path| escape(path).into_owned());
            footer.push(("copies", self.list(copies, finding)));
        }
        let steps =
            finding.steps.iter().enumerate().map(|(at, it)| self.step(at + 1, it, location));
        if finding.lists_places {
            footer.push(("places", self.list(steps, finding)));
        } else if finding.is_cycle {
            let back = format!("{FAINT}and so back to step 1{FAINT:#}");
            footer.push(("cycle", steps.chain([back]).collect::<Vec<_>>().join("\n")));
        } else if !finding.steps.is_empty() {
            footer.push(("steps", steps.collect::<Vec<_>>().join("\n")));
        }
        let is_first = self.explained.insert(finding.rule.id);
        if is_first || finding.help.is_some() {
            footer.push(("help", escape(&super::help(finding)).into_owned()));
        }
        if is_first {
            footer.push(("more", format!("`cilplan explain {}`", finding.rule.id)));
        }
        footer
    }

    /// The lines of a list that may be cut, and then says how to see the rest.
    fn list(&self, lines: impl ExactSizeIterator<Item = String>, finding: &Finding) -> String {
        let all = lines.len();
        let shown = if self.cuts_lists && all > EXAMPLES + 1 { EXAMPLES } else { all };
        let rest = (shown < all).then(|| {
            let (more, id) = (number((all - shown) as u64), finding.rule.id);
            format!("{FAINT}and {more} more, which `--rule {id}` lists{FAINT:#}")
        });
        lines.take(shown).chain(rest).collect::<Vec<_>>().join("\n")
    }

    fn step(&self, number: usize, step: &Step, finding: &Location) -> String {
        let mut line = format!("{number}. `{}`", escape(&step.location.name));
        // The place is the member's. At the end of the line it would seem to be its target's.
        let place = match &step.location.source {
            Some(_) => Some(self.root.place(&step.location).to_string()),
            None => (step.location.path != finding.path).then(|| step.location.assembly.clone()),
        };
        if let Some(place) = place {
            line += &format!(" {FAINT}({}){FAINT:#}", escape(&place));
        }
        line += &format!(" {}", escape(&step.message));
        if step.grows {
            line += &format!("  {WARNING}<- grows{WARNING:#}");
        }
        line
    }
}

/// The bytes of its first line that a span covers. Columns count UTF-16 code units, from 1.
fn underlined(line: &str, span: Span) -> Option<Range<usize>> {
    let byte_at = |column: u32| {
        let mut next = 1;
        line.char_indices().find_map(|(at, c)| {
            let is_there = next >= column;
            next += c.len_utf16() as u32;
            is_there.then_some(at)
        })
    };
    let end = byte_at(span.end_column).filter(|_| span.end_line == span.line);
    let range = byte_at(span.column)?..end.unwrap_or(line.trim_end().len());
    (!range.is_empty()).then_some(range)
}
