//! Writing to a terminal: styles, messages, and text that came from an assembly.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};

pub(crate) const HEADING: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const ERROR: Style = AnsiColor::Red.on_default().bold();

/// Buffered standard output for text with styles, which are dropped unless it is a terminal.
pub(crate) fn styled_stdout() -> impl Write {
    BufWriter::with_capacity(1 << 16, anstream::stdout())
}

/// Where to say that `output` has been written: on standard output, unless it went there itself.
pub(crate) fn summary_of(output: &Path) -> Box<dyn Write> {
    if output == Path::new("/dev/stdout") {
        Box::new(anstream::stderr())
    } else {
        Box::new(styled_stdout())
    }
}

/// Buffered standard output for formats that programs read.
pub(crate) fn plain_stdout() -> impl Write {
    BufWriter::with_capacity(1 << 16, io::stdout())
}

/// Text that stays text in a terminal or a build log: it cannot steer the one, nor pass for a
/// command, an error or a warning in the other.
pub(crate) fn escape(text: &str) -> Cow<'_, str> {
    spell_out(text, |before, c, after| {
        starts_command(before, c, after) || c == ':' && ends_in_msbuild_category(before)
    })
}

/// Text with its control characters spelled out, so that a name cannot start a line of its own or
/// reverse what follows it. That is enough for what does not end up in a log.
pub(crate) fn escape_controls(text: &str) -> Cow<'_, str> {
    spell_out(text, |_, _, _| false)
}

/// Spells out control characters, and each `:` or `#` that is special between what has been written
/// and what follows.
fn spell_out(text: &str, is_special: impl Fn(&str, char, &str) -> bool) -> Cow<'_, str> {
    let is_control =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    if !text.contains(|c| matches!(c, ':' | '#') || is_control(c)) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for (at, c) in text.char_indices() {
        match c {
            ':' | '#' if is_special(&escaped, c, &text[at + 1..]) => {
                escaped.extend(c.escape_unicode())
            }
            c if is_control(c) => escaped.extend(c.escape_debug()),
            c => escaped.push(c),
        }
    }
    escaped.into()
}

/// GitHub obeys `::` at the start of a line. It, Azure Pipelines and TeamCity obey `##word[` anywhere.
fn starts_command(before: &str, c: char, after: &str) -> bool {
    match c {
        ':' => before.trim_start().is_empty(),
        _ => {
            before.ends_with('#') && after.trim_start_matches(char::is_alphabetic).starts_with('[')
        }
    }
}

/// MSBuild takes a line for an error or a warning if that word, and perhaps a code, precede a colon.
fn ends_in_msbuild_category(before: &str) -> bool {
    let is_category =
        |word: &str| ["error", "warning"].iter().any(|it| word.eq_ignore_ascii_case(it));
    let field = before.rsplit(':').next().unwrap_or(before);
    field.split(' ').rev().map(str::trim).filter(|word| !word.is_empty()).take(2).any(is_category)
}

/// Prints one line of error on standard error.
pub(crate) fn error(message: impl Display) {
    // It is an error to MSBuild anyway, and causes often hold that word.
    print_labelled(ERROR, "error", &spell_out(&message.to_string(), starts_command));
}

/// Prints one line of warning on standard error.
pub(crate) fn warning(message: impl Display) {
    say(WARNING, "warning", message);
}

/// Prints one line of information on standard error.
pub(crate) fn note(message: impl Display) {
    say(HEADING, "note", message);
}

/// Prints one line on standard error, after a label.
pub(crate) fn say(style: Style, label: &str, message: impl Display) {
    print_labelled(style, label, &escape(&message.to_string()));
}

fn print_labelled(style: Style, label: &str, text: &str) {
    let line = format!("{style}{label}:{style:#} {text}\n");
    // There is nowhere left to report a failure of standard error.
    let _ = anstream::stderr().write_all(line.as_bytes());
}

/// A number with its thousands set apart: `12,345`.
pub(crate) fn number(count: u64) -> impl Display {
    indicatif::HumanCount(count)
}

/// A number and what it counts: `1 assembly`, `2 assemblies`.
pub(crate) fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", number(count), if count == 1 { one } else { many })
}

#[cfg(test)]
mod tests {
    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(super::escape("a\u{1b}[2J\n\0\u{202e}é"), r"a\u{1b}[2J\n\0\u{202e}é");
    }

    #[test]
    fn what_a_build_log_would_obey_is_spelled_out() {
        for (text, escaped) in [
            ("  ::notice::a", r"  \u{3a}:notice::a"),
            ("a ##[group] ##vso[task.complete]", r"a #\u{23}[group] #\u{23}vso[task.complete]"),
            ("parse ERROR handling : a", r"parse ERROR handling \u{3a} a"),
            ("error a:b: c", r"error a\u{3a}b\u{3a} c"),
            ("a:warning: b", r"a:warning\u{3a} b"),
        ] {
            assert_eq!(super::escape(text), escaped);
            assert_eq!(super::escape(escaped), escaped);
        }
        for text in
            ["Ns.Error::Parse", r"C:\error logs\A.cs(1,2)", "an error in two words: a", "C##"]
        {
            assert_eq!(super::escape(text), text);
        }
    }
}
