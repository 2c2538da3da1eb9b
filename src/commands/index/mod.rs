//! `cilplan index`: Parquet tables of a batch of any size.

mod journal;
mod part;
mod tables;

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use cilplan_analyzer::WorkspaceOptions;
use cilplan_analyzer::input::{Links, is_assembly_name, walk};
use serde::Serialize;

use self::journal::{Counts, Input, Journal};
use crate::analysis::AnalysisArgs;
use crate::listing::Format;
use crate::output::jsonl;
use crate::output::rows::{Row, Sink};
use crate::progress::Progress;
use crate::status::Status;
use crate::terminal::{self, GOOD, counted, escape};

/// A part ends with the unit that brings it to this many files or bytes. That bounds both memory
/// and the work that a killed run loses.
const PART_FILES: usize = 512;
const PART_BYTES: u64 = 128 << 20;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    analysis: AnalysisArgs,

    /// The folder of the tables. Inputs that it already holds are not read again
    #[arg(short, long, value_name = "DIR", required_unless_present = "list")]
    output: Option<PathBuf>,

    /// Name this run's files, so that runs on other inputs can write to DIR at the same time
    #[arg(long, value_name = "NAME", default_value = "part", value_parser = shard_name)]
    shard: String,

    /// Only print the files that would be read, as JSON lines of those that belong in one shard
    #[arg(long, conflicts_with = "output")]
    list: bool,

    /// How to print the summary
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn shard_name(name: &str) -> Result<String, &'static str> {
    let is_plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    is_plain.then(|| name.to_owned()).ok_or("use only letters, digits and `-`")
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let (paths, mut options) = (args.analysis.inputs.start()?, args.analysis.options()?);
    options.isolate_inputs = true;
    // A path that cannot be searched stays an input, and so gets its row in `errors`.
    let files = walk(&paths, Links::Skip, &options.exclusions);
    let files = files.map(|file| file.map_or_else(|error| error.path, |it| it.path().to_owned()));
    let Some(output) = &args.output else { return list(files.collect()) };

    let inputs = Vec::from_iter(files.map(Input::new));
    anyhow::ensure!(
        !inputs.is_empty(),
        "{}: no assemblies were found",
        args.analysis.inputs.describe()
    );
    let summary = index(inputs, output, &args.shard, &options)
        .with_context(|| format!("{}: cannot write the index", output.display()))?;
    let mut out = Sink::stdout(args.format);
    out.row(&summary)?;
    out.flush()?;
    Ok(if summary.all.errors > 0 { Status::BAD_INPUT } else { Status::FINE })
}

fn index<'a>(
    inputs: Vec<Input>,
    output: &'a Path,
    shard: &str,
    options: &WorkspaceOptions,
) -> anyhow::Result<Summary<'a>> {
    let mut journal = Journal::open(output, shard)?;
    let (mut to_do, kept) = journal.resume(inputs)?;
    to_do.sort_by(|a, b| (unit(&a.path), &a.path).cmp(&(unit(&b.path), &b.path)));
    let progress = Progress::new(to_do.iter().map(Input::length).sum());
    let mut summary = Summary { index: output.to_string_lossy(), all: kept, kept: kept.assemblies };

    let (mut start, mut end, mut bytes) = (0, 0, 0);
    for files in to_do.chunk_by(|a, b| unit(&a.path) == unit(&b.path)) {
        end += files.len();
        bytes += files.iter().map(Input::length).sum::<u64>();
        if end == to_do.len() || end - start >= PART_FILES || bytes >= PART_BYTES {
            let counts = part::write(&to_do[start..end], options, &journal, &progress)?;
            journal.commit(&to_do[start..end], counts)?;
            summary.all += counts;
            progress.advance(bytes);
            (start, bytes) = (end, 0);
        }
    }
    Ok(summary)
}

/// What is analyzed together: the assemblies of one folder, or one package.
fn unit(file: &Path) -> &Path {
    file.parent().filter(|_| is_assembly_name(file)).unwrap_or(file)
}

fn list(mut files: Vec<PathBuf>) -> anyhow::Result<Status> {
    #[derive(Serialize)]
    struct Unit<'a> {
        unit: Cow<'a, str>,
        files: Vec<Cow<'a, str>>,
    }

    files.sort_by(|a, b| (unit(a), a).cmp(&(unit(b), b)));
    let mut out = terminal::plain_stdout();
    for files in files.chunk_by(|a, b| unit(a) == unit(b)) {
        let unit = unit(&files[0]).to_string_lossy();
        jsonl::write(
            &mut out,
            &Unit { unit, files: files.iter().map(|it| it.to_string_lossy()).collect() },
        )?;
    }
    out.flush()?;
    Ok(Status::FINE)
}

#[derive(Serialize)]
struct Summary<'a> {
    index: Cow<'a, str>,
    /// Of all parts that hold an input of this run.
    #[serde(flatten)]
    all: Counts,
    /// The assemblies that an earlier run had done.
    kept: u64,
}

impl Row for Summary<'_> {
    fn fields(&self) -> impl Serialize {
        self
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let assemblies = counted(self.all.assemblies, "assembly", "assemblies");
        write!(out, "{GOOD}Indexed{GOOD:#} {assemblies} in {}", escape(&self.index))?;
        if self.kept > 0 {
            write!(out, ", {} of them earlier", terminal::number(self.kept))?;
        }
        if self.all.errors > 0 {
            write!(out, "; the table `errors` has {}", counted(self.all.errors, "row", "rows"))?;
        }
        writeln!(out)
    }
}
