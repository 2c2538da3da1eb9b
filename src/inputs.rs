//! The options that say which files to read, and reading them one by one.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::Context;
use cilplan_analyzer::input::{Exclusions, Links, Source, discover_except};
use cilplan_analyzer::{Cause, InputError};
use rayon::prelude::*;

use crate::progress::Progress;
use crate::status::Status;
use crate::terminal::{self, counted};

/// How many files are read side by side before their rows are printed.
const FILES_AT_ONCE: usize = 512;

/// Deep enough for every nesting limit, also when a waiting thread takes on other work.
const THREAD_STACK_BYTES: usize = 32 << 20;

/// The inputs of a command.
#[derive(Debug, clap::Args)]
pub(crate) struct Inputs {
    /// Assemblies, directories to search, packages or single-file programs
    #[arg(value_name = "PATH", required_unless_present = "files_from")]
    paths: Vec<PathBuf>,

    /// Read more paths from FILE, one a line or separated by NUL; `-` is standard input
    #[arg(long, value_name = "FILE")]
    files_from: Option<PathBuf>,

    #[command(flatten)]
    pub(crate) reading: ReadingArgs,
}

/// How inputs are read, wherever they are given.
#[derive(Debug, clap::Args)]
pub(crate) struct ReadingArgs {
    /// Leave out the files and folders that match, also inside packages (repeatable)
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,

    /// Number of threads [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=1024))]
    jobs: Option<u16>,
}

impl ReadingArgs {
    /// What `--exclude` leaves out.
    pub(crate) fn exclusions(&self) -> anyhow::Result<Exclusions> {
        let mut exclusions = Exclusions::default();
        for glob in &self.exclude {
            exclusions.add(glob, Path::new(".")).context("--exclude")?;
        }
        Ok(exclusions)
    }

    pub(crate) fn start_threads(&self) -> anyhow::Result<()> {
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.jobs.unwrap_or(0).into())
            .stack_size(THREAD_STACK_BYTES)
            .build_global()
            .context("cannot start the threads")
    }
}

impl Inputs {
    /// Whether any were given, for the command in which they are optional.
    pub(crate) fn are_given(&self) -> bool {
        !self.paths.is_empty() || self.files_from.is_some()
    }

    /// The inputs as a message names them: `bin`, or `bin and 2 other inputs`.
    pub(crate) fn describe(&self) -> String {
        let list = self.files_from.iter().map(|list| match list.to_str() {
            Some("-") => "the list on standard input".to_owned(),
            _ => format!("the list in {}", list.display()),
        });
        let mut names = self.paths.iter().map(|path| path.display().to_string()).chain(list);
        match (names.next().unwrap_or_default(), names.count()) {
            (first, 0) => first,
            (first, others) => {
                format!("{first} and {}", counted(others as u64, "other input", "other inputs"))
            }
        }
    }

    /// Starts the threads, and gives all paths.
    pub(crate) fn start(&self) -> anyhow::Result<Vec<PathBuf>> {
        self.reading.start_threads()?;
        let mut paths = self.paths.clone();
        if let Some(list) = &self.files_from {
            paths.extend(read_list(list)?);
        }
        Ok(paths)
    }

    /// Reads each file by itself, in parallel, and hands the results to `emit` in path order as
    /// they come. Links inside directories are skipped, and errors are reported.
    pub(crate) fn stream<T: Send>(
        &self,
        read: impl Fn(&Source) -> Result<T, Cause> + Sync,
        mut emit: impl FnMut(&Path, Result<T, &Cause>) -> io::Result<()>,
    ) -> anyhow::Result<Status> {
        let found = discover_except(&self.start()?, Links::Skip, &self.reading.exclusions()?);
        let progress = Progress::new(found.sources.iter().map(Source::length).sum());
        let mut status = Status::FINE;
        let mut deliver = |path: &Path, result| match result {
            Ok(value) => emit(path, Ok(value)),
            Err(Cause::Native) => emit(path, Err(&Cause::Native)),
            Err(cause) => {
                let error = InputError::new(path, cause);
                terminal::error(&error);
                status = Status::BAD_INPUT;
                emit(path, Err(&error.cause))
            }
        };

        if found.sources.is_empty() && found.errors.is_empty() {
            let message = format!("{}: no assemblies were found", self.describe());
            progress.suspend(|| terminal::warning(message));
        }
        progress.suspend(|| {
            found.errors.into_iter().try_for_each(|it| deliver(&it.path, Err(it.cause)))
        })?;
        for sources in found.sources.chunks(FILES_AT_ONCE) {
            let results: Vec<_> = (sources.par_iter().with_max_len(1))
                .map(|source| (source.path(), read(source)))
                .collect();
            progress.advance(sources.iter().map(Source::length).sum());
            progress
                .suspend(|| results.into_iter().try_for_each(|(path, it)| deliver(path, it)))?;
        }
        drop(progress);
        if found.skipped_links > 0 {
            let links = counted(found.skipped_links as u64, "symbolic link", "symbolic links");
            terminal::note(format_args!("skipped {links}"));
        }
        Ok(status)
    }
}

/// The paths in a file, or on standard input for `-`.
pub(crate) fn read_list(list: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let mut bytes = Vec::new();
    let read = match list.to_str() {
        Some("-") => io::stdin().read_to_end(&mut bytes),
        _ => std::fs::File::open(list).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    read.with_context(|| list.display().to_string())?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    if text.contains('\0') {
        return Ok(text.split('\0').filter(|it| !it.is_empty()).map(PathBuf::from).collect());
    }
    // Explorer's "Copy as path" puts quotes around each one.
    let lines = text.split(['\r', '\n']).map(|line| line.trim().trim_matches('"'));
    Ok(lines.filter(|line| !line.is_empty()).map(PathBuf::from).collect())
}
