//! Comma-separated values.

use std::io::{self, Write};

use serde_json::Value;

use super::rows::Row;

/// Writes rows whose cells stay text in a spreadsheet.
pub(crate) struct Writer<W: Write> {
    out: csv::Writer<W>,
    columns: Vec<&'static str>,
}

impl<W: Write> Writer<W> {
    /// Writes the header.
    pub(crate) fn new(out: W, columns: Vec<&'static str>) -> io::Result<Self> {
        let mut writer = Self { out: csv::Writer::from_writer(out), columns };
        writer.write(writer.columns.clone())?;
        Ok(writer)
    }

    /// A field that the row lacks is an empty cell.
    pub(crate) fn row(&mut self, row: &impl Row) -> io::Result<()> {
        let mut fields = serde_json::to_value(row.fields())?;
        let cells = self.columns.iter().map(|column| match fields[column].take() {
            Value::Null => String::new(),
            Value::String(text) => text,
            other => other.to_string(),
        });
        self.write(Vec::from_iter(cells))
    }

    fn write(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<()> {
        let cells = cells.into_iter().map(|cell| {
            let cell = crate::terminal::escape(cell.as_ref());
            // A spreadsheet would run a cell that starts like a formula.
            let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@']);
            format!("{}{cell}", if is_formula { "'" } else { "" })
        });
        self.out.write_record(cells).map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => error.into(),
        })
    }

    pub(crate) fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
