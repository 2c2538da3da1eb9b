//! The sink that every listing writes its rows through.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use cilplan_analyzer::Cause;
use cilplan_analyzer::pdb::SourceLocation;
use serde::Serialize;

use super::jsonl::{self, Text};
use crate::listing::Format;
use crate::terminal::{self, HEADING, escape};

/// One item of a listing. Only the form that was asked for is worked out.
pub(crate) trait Row {
    /// Its typed fields, for programs.
    fn fields(&self) -> impl Serialize;

    /// Its lines for people, with what came from an assembly escaped.
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()>;
}

/// Writes rows in one format.
pub(crate) struct Sink<W = Box<dyn Write>> {
    out: W,
    format: Format,
    /// The title of the rows to come, which is left out if none does.
    heading: Option<String>,
}

/// Rows that one thread has rendered, for a [`Sink`] to take in order.
pub(crate) type Page = Sink<Vec<u8>>;

impl Sink {
    pub(crate) fn stdout(format: Format) -> Self {
        let out: Box<dyn Write> = match format {
            Format::Text => Box::new(terminal::styled_stdout()),
            Format::Jsonl => Box::new(terminal::plain_stdout()),
        };
        Self { out, format, heading: None }
    }
}

impl Page {
    pub(crate) fn new(format: Format) -> Self {
        Self { out: Vec::new(), format, heading: None }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.out.is_empty()
    }
}

impl<W: Write> Sink<W> {
    /// Sets the title that the text of the next row stands under.
    pub(crate) fn heading(&mut self, title: &str) {
        self.heading = (self.format == Format::Text).then(|| title.to_owned());
    }

    pub(crate) fn row(&mut self, row: &impl Row) -> io::Result<()> {
        match self.format {
            Format::Text => self.text(|out| row.write_text(out)),
            Format::Jsonl => jsonl::write(&mut self.out, &row.fields()),
        }
    }

    /// Writes what only people get, such as a summary.
    pub(crate) fn text(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        if self.format != Format::Text {
            return Ok(());
        }
        if let Some(title) = self.heading.take() {
            writeln!(self.out, "{HEADING}{}{HEADING:#}", escape(&title))?;
        }
        write(&mut self.out)
    }

    pub(crate) fn append(&mut self, page: &Page) -> io::Result<()> {
        if !page.is_empty() {
            self.text(|_| Ok(()))?;
        }
        self.out.write_all(&page.out)
    }

    pub(crate) fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// The fields of a row that say where in the source it lies.
#[derive(Serialize)]
pub(crate) struct Line {
    file: Option<String>,
    line: Option<u32>,
}

impl From<Option<SourceLocation>> for Line {
    fn from(source: Option<SourceLocation>) -> Self {
        let line = source.as_ref().and_then(|it| Some(it.span?.line));
        Self { file: source.map(|it| it.file), line }
    }
}

/// The row of a file that gave no module. People have already read of it on standard error.
#[derive(Serialize)]
pub(crate) struct Unread<'a> {
    path: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<Text<&'a Cause>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Text<&'a Cause>>,
}

impl<'a> Unread<'a> {
    pub(crate) fn new(path: &'a Path, cause: &'a Cause) -> Self {
        let is_native = matches!(cause, Cause::Native);
        Self {
            path: path.to_string_lossy(),
            skipped: is_native.then_some(Text(cause)),
            error: (!is_native).then_some(Text(cause)),
        }
    }
}

impl Row for Unread<'_> {
    fn fields(&self) -> impl Serialize {
        self
    }

    fn write_text(&self, _: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }
}
