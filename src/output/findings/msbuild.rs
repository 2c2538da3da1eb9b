//! Findings in the canonical form that MSBuild and Visual Studio recognize in a tool's output.

use std::io::{self, Write};
use std::path;

use cilplan_checks::{Finding, Level, Location};

use super::SourceRoot;
use crate::terminal::escape;

pub(super) fn write(
    out: &mut dyn Write,
    findings: &[Finding],
    root: &SourceRoot,
) -> io::Result<()> {
    for finding in findings {
        let Finding { rule, level, location, message, .. } = finding;
        let (id, place) = (rule.id, origin(location, root));
        // MSBuild has no third category, and passes other lines on as messages. Those are escaped
        // whole, since a name and a colon of ours could together make one an error.
        match level {
            Level::Note => writeln!(out, "{}", escape(&format!("{place}: info {id}: {message}")))?,
            _ => writeln!(out, "{}: {level} {id}: {}", escape(&place), escape(message))?,
        }
        for line in super::details(finding, |location| origin(location, root)) {
            writeln!(out, "    {}", escape(&line))?;
        }
    }
    Ok(())
}

/// A path that an editor can open, and the position in it.
fn origin(location: &Location, root: &SourceRoot) -> String {
    let place = root.place(location);
    let recorded = path::absolute(location.file()).unwrap_or_default();
    let file = match &place.found {
        Some(found) if found.path == recorded => location.file().into(),
        Some(found) => found.path.to_string_lossy(),
        None => place.file.into(),
    };
    match place.span {
        Some(span) => format!("{file}({},{})", span.line, span.column),
        None => file.into_owned(),
    }
}
