//! `cilplan security`: every `DeclSecurity` row, decoded.

mod json;

use std::io::{self, Write};
use std::path::Path;

use cilplan_analyzer::input::Source;
use cilplan_analyzer::metadata::Metadata;
use cilplan_analyzer::security::{Declaration, LazyReferences};
use cilplan_analyzer::{Cause, FileNames, WorkspaceOptions};
use cilplan_model::Table;
use cilplan_model::notation::Notation;
use serde::Serialize;

pub(crate) use self::json::Fields;
use crate::analysis::AnalysisArgs;
use crate::listing::{Format, NameFilter};
use crate::output::rows::{Page, Row, Sink, Unread};
use crate::status::Status;
use crate::terminal::{self, FAINT, WARNING, counted, escape};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    analysis: AnalysisArgs,

    #[command(flatten)]
    filter: NameFilter,

    /// How to print the rows
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// What one file adds to the output.
struct Listed {
    page: Page,
    rows: u64,
    warnings: Vec<String>,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let options = args.analysis.options()?;
    let mut out = Sink::stdout(args.format);
    let (mut rows, mut assemblies) = (0, 0);
    let emit = |path: &Path, listed: Result<Listed, &Cause>| match listed {
        Ok(listed) => {
            for warning in listed.warnings {
                terminal::warning(format_args!("{}: {warning}", path.display()));
            }
            rows += listed.rows;
            assemblies += 1;
            out.append(&listed.page)
        }
        Err(cause) => out.row(&Unread::new(path, cause)),
    };
    let status = args.analysis.inputs.stream(|source| read(source, args, &options), emit)?;
    let rows = counted(rows, "security row", "security rows");
    out.text(|out| writeln!(out, "{rows} in {}", counted(assemblies, "assembly", "assemblies")))?;
    out.flush()?;
    Ok(status)
}

fn read(source: &Source, args: &Args, options: &WorkspaceOptions) -> Result<Listed, Cause> {
    let image = source.open()?;
    let metadata = image.metadata();
    let mut rows = Declaration::read_all(metadata, &LazyReferences::new(source, options));
    let warnings = Declaration::warnings(&rows, metadata);

    let (path, names) = (&*source.path().to_string_lossy(), FileNames::new(metadata));
    let notations = [Notation::csharp(&names), Notation::exact(&names)];
    rows.retain(|row| args.filter.admits(|| notations.map(|it| row.parent_name(metadata, it))));
    let mut page = Page::new(args.format);
    page.heading(path);
    for siblings in rows.chunk_by(|a, b| a.parent == b.parent) {
        page.text(|out| {
            let (name, parent) =
                (siblings[0].parent_name(metadata, notations[0]), siblings[0].parent);
            let kind = if parent.is(Table::Assembly) { "assembly " } else { "" };
            writeln!(out, "  {kind}{} {FAINT}{parent}{FAINT:#}", escape(&name))
        })?;
        siblings.iter().try_for_each(|row| page.row(&Declared { path, metadata, row }))?;
    }
    if !rows.is_empty() {
        page.text(|out| writeln!(out))?;
    }
    Ok(Listed { page, rows: rows.len() as u64, warnings })
}

struct Declared<'a> {
    path: &'a str,
    metadata: &'a Metadata,
    row: &'a Declaration,
}

impl Row for Declared<'_> {
    fn fields(&self) -> impl Serialize {
        Fields::new(self.path, self.metadata, self.row)
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let row = self.row;
        let sets =
            if row.action.is_choice() { &row.blob.members } else { &vec![row.set().clone()] };
        let sets: Vec<_> = sets.iter().map(ToString::to_string).collect();
        write!(out, "    {:<17}  {}", row.action, escape(&sets.join(" or ")))?;
        if let Some(error) = &row.blob.error {
            write!(out, "  {WARNING}{}{WARNING:#}", escape(&error.to_string()))?;
        }
        let inferred = Vec::from_iter(row.blob.inferred_enums());
        if !inferred.is_empty() {
            write!(out, "  {FAINT}width inferred for {}{FAINT:#}", escape(&inferred.join(", ")))?;
        }
        writeln!(out)
    }
}
