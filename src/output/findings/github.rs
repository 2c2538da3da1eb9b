//! Findings as workflow commands, which GitHub Actions shows beside the lines of a pull request.

use std::io::{self, Write};

use cilplan_checks::{Finding, Level};

use super::SourceRoot;
use crate::terminal::escape;

pub(super) fn write(
    out: &mut dyn Write,
    findings: &[Finding],
    root: &SourceRoot,
) -> io::Result<()> {
    for finding in findings {
        let command = match finding.level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Note => "notice",
        };
        let place = root.place(&finding.location);
        write!(out, "::{command} file={}", property(&escape(&place.file)))?;
        if let Some(span) = place.span {
            write!(out, ",line={},endLine={}", span.line, span.end_line)?;
            // The runner refuses columns on an annotation of several lines.
            if span.line == span.end_line {
                write!(out, ",col={},endColumn={}", span.column, span.end_column)?;
            }
        }
        let mut lines = vec![finding.message.clone()];
        lines.extend(super::details(finding, |location| root.place(location).to_string()));
        lines.push(format!("help: {}", super::help(finding)));
        let lines: Vec<_> = lines.iter().map(|line| escape(line)).collect();
        writeln!(out, ",title={}::{}", finding.rule.id, data(&lines.join("\n")))?;
    }
    Ok(())
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
