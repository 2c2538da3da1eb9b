//! `cilplan diff`: what changed between two releases.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cilplan_checks::diff::{self, Change, Concern, Direction, Kind, Release};
use serde::Serialize;

use crate::analysis::{Analysis, ReferenceArgs};
use crate::inputs::ReadingArgs;
use crate::listing;
use crate::output::markdown;
use crate::output::rows::{Row, Sink};
use crate::status::Status;
use crate::terminal::{self, ERROR, FAINT, GOOD, WARNING, counted, escape};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The earlier release: an assembly, a folder or a package
    old: PathBuf,

    /// The later one
    new: PathBuf,

    /// What gives status 1 (comma-separated)
    #[arg(
        long,
        value_name = "CONCERNS",
        value_enum,
        value_delimiter = ',',
        default_value = "capability,guard,break"
    )]
    fail_on: Vec<FailOn>,

    /// How to print the changes
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    reading: ReadingArgs,

    #[command(flatten)]
    references: ReferenceArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum FailOn {
    /// A gained capability
    Capability,
    /// A lost or weakened security guard
    Guard,
    /// A change that keeps existing code from linking
    Break,
    /// Nothing
    None,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Format {
    /// For people
    #[default]
    Text,
    /// One JSON object a line
    Jsonl,
    /// For a comment on a pull request
    Markdown,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    args.reading.start_threads()?;
    let (old, new) = rayon::join(|| args.read(&args.old), || args.read(&args.new));
    let ((old, before, old_status), (new, after, new_status)) = (old?, new?);
    let mut status = old_status.max(new_status);
    // Against a release of which nothing could be read, everything would seem to have changed.
    if before.is_empty() || after.is_empty() {
        return Ok(status);
    }
    let changes = diff::changes((&old.workspace, &before), (&new.workspace, &after));
    match args.format {
        Format::Text => list(&changes, listing::Format::Text)?,
        Format::Jsonl => list(&changes, listing::Format::Jsonl)?,
        Format::Markdown => comment(&changes, args, status)?,
    }
    if changes.iter().filter_map(|it| it.concern).any(|it| args.fail_on.contains(&flag(it))) {
        status = status.max(Status::FAILED_CHECK);
    }
    Ok(status)
}

impl Args {
    fn read(&self, path: &Path) -> anyhow::Result<(Analysis, Release, Status)> {
        let mut options = self.references.options()?;
        options.exclusions = self.reading.exclusions()?;
        let mut analysis = Analysis::new(&[path.to_owned()], &options, path.display().to_string());
        // What is missing shows as the capability `unknown`.
        analysis.warns_of_missing_references = false;
        let mut release = Release::new(path);
        let status = analysis.for_each_wave(|workspace, wave, _| {
            release.add(workspace, wave);
            Ok(())
        })?;
        Ok((analysis, release, status))
    }
}

fn flag(concern: Concern) -> FailOn {
    match concern {
        Concern::Capability => FailOn::Capability,
        Concern::Guard => FailOn::Guard,
        Concern::Break => FailOn::Break,
    }
}

/// The changes under their titles, the gravest first.
fn sections(changes: &[Change]) -> impl Iterator<Item = (&'static str, &[Change])> {
    changes.chunk_by(|a, b| a.concern == b.concern).map(|changes| {
        let title = match changes[0].concern {
            Some(Concern::Capability) => "Gained capabilities",
            Some(Concern::Guard) => "Lost guards",
            Some(Concern::Break) => "Breaking changes",
            None => "Other changes",
        };
        (title, changes)
    })
}

fn summary(changes: &[Change]) -> String {
    let counts = sections(changes).map(|(title, all)| {
        format!("{}: {}", title.to_lowercase(), terminal::number(all.len() as u64))
    });
    match changes {
        [] => "No changes".to_owned(),
        _ => format!(
            "{} ({})",
            counted(changes.len() as u64, "change", "changes"),
            Vec::from_iter(counts).join(", ")
        ),
    }
}

fn list(changes: &[Change], format: listing::Format) -> io::Result<()> {
    let mut out = Sink::stdout(format);
    for (title, changes) in sections(changes) {
        out.heading(title);
        changes.iter().try_for_each(|change| out.row(change))?;
        out.text(|out| writeln!(out))?;
    }
    out.text(|out| writeln!(out, "{}", summary(changes)))?;
    out.flush()
}

fn comment(changes: &[Change], args: &Args, status: Status) -> io::Result<()> {
    /// GitHub refuses a comment of more than 65,536 characters, and there can be four sections.
    const SECTION_BYTES: usize = 15_000;

    let mut out = terminal::plain_stdout();
    let [old, new] = [&args.old, &args.new].map(|it| markdown::code(&it.to_string_lossy()));
    writeln!(out, "## {old} to {new}\n\n{}.", summary(changes))?;
    if status == Status::BAD_INPUT {
        writeln!(out, "\n**Some files could not be read, so this is incomplete.**")?;
    }
    for (title, changes) in sections(changes) {
        writeln!(out, "\n### {title}\n\n| Assembly | Change | Item | Detail |\n|---|---|---|---|")?;
        let mut bytes = 0;
        let rows = changes.iter().map(|change| {
            let last_step = change
                .steps
                .last()
                .map(|it| format!("{} {}", it.name, it.message.replace('`', "")));
            let cells = [
                home(change),
                change.name.clone(),
                Vec::from_iter(remarks(change).chain(last_step)).join("; "),
            ];
            let [home, name, remarks] = cells.map(|it| markdown::code(&it));
            format!("| {home} | {} | {name} | {remarks} |\n", what(change))
        });
        let shown = Vec::from_iter(rows.take_while(|row| {
            bytes += row.len();
            bytes <= SECTION_BYTES
        }));
        out.write_all(shown.concat().as_bytes())?;
        if shown.len() < changes.len() {
            writeln!(
                out,
                "\nAnd {} more, which `cilplan diff` lists in full.",
                changes.len() - shown.len()
            )?;
        }
    }
    out.flush()
}

fn what(change: &Change) -> String {
    let direction = match change.change {
        Direction::Added => "added",
        Direction::Removed => "removed",
        Direction::Changed => "changed",
    };
    let kind = match change.kind {
        Kind::Capability => "capability",
        Kind::Security => "security on",
        Kind::PInvoke => "import",
        Kind::Assembly => "assembly",
        Kind::Reference => "reference",
        Kind::Api => "API",
    };
    format!("{direction} {kind}")
}

fn home(change: &Change) -> String {
    match Vec::from_iter(change.folders.iter().map(String::as_str)).join(", ") {
        folders if folders.is_empty() => change.assembly.clone(),
        folders => format!("{} in {folders}", change.assembly),
    }
}

fn remarks(change: &Change) -> impl Iterator<Item = String> {
    change.detail.iter().cloned().chain(change.exception.map(|it| format!("throws {it}")))
}

impl Row for Change {
    fn fields(&self) -> impl Serialize {
        self
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let style = match (self.concern, self.change) {
            (Some(_), _) => ERROR,
            (None, Direction::Added) => GOOD,
            (None, _) => WARNING,
        };
        let remarks: String = remarks(self)
            .enumerate()
            .map(|(at, it)| format!("{} {it}", if at == 0 { ":" } else { ";" }))
            .collect();
        let (line, home) = (format!("`{}`{remarks}", self.name), home(self));
        writeln!(
            out,
            "  {style}{}{style:#} {} {FAINT}({}){FAINT:#}",
            what(self),
            escape(&line),
            escape(&home)
        )?;
        self.steps.iter().try_for_each(|step| super::capabilities::write_step(out, step))
    }
}
