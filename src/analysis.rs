//! The options of the commands that resolve references, and taking their inputs wave by wave.

use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::path::PathBuf;

use cilplan_analyzer::input::{Exclusions, Source};
use cilplan_analyzer::{Reference, WarningKind, Wave, Workspace, WorkspaceOptions};

use crate::inputs::{Inputs, read_list};
use crate::progress::Progress;
use crate::status::Status;
use crate::terminal::{self, counted};

/// The inputs of a command, and where to look for their references.
#[derive(Debug, clap::Args)]
pub(crate) struct AnalysisArgs {
    #[command(flatten)]
    pub(crate) inputs: Inputs,

    #[command(flatten)]
    pub(crate) references: ReferenceArgs,
}

/// Where to look for references.
#[derive(Debug, clap::Args)]
pub(crate) struct ReferenceArgs {
    /// Also look for references in this file, directory or package (repeatable)
    #[arg(short, long = "reference", value_name = "PATH")]
    references: Vec<PathBuf>,

    /// Read more such paths from FILE, one a line
    #[arg(long, value_name = "FILE")]
    references_from: Option<PathBuf>,

    /// Do not look for references in the installed .NET, Mono or .NET Framework
    #[arg(long)]
    no_default_references: bool,

    /// Bind the assets of this runtime identifier, such as win-x64 [default: this machine's]
    #[arg(long)]
    rid: Option<String>,
}

impl ReferenceArgs {
    pub(crate) fn options(&self) -> anyhow::Result<WorkspaceOptions> {
        let mut options = WorkspaceOptions::default();
        options.references.clone_from(&self.references);
        if let Some(list) = &self.references_from {
            options.references.extend(read_list(list)?);
        }
        options.no_default_references = self.no_default_references;
        options.rid.clone_from(&self.rid);
        Ok(options)
    }
}

impl AnalysisArgs {
    pub(crate) fn options(&self) -> anyhow::Result<WorkspaceOptions> {
        let mut options = self.references.options()?;
        options.exclusions = self.inputs.reading.exclusions()?;
        Ok(options)
    }

    /// Starts the threads, and lists the inputs.
    pub(crate) fn open(&self) -> anyhow::Result<Analysis> {
        self.open_except(&Exclusions::default())
    }

    /// The same, less the files that a configuration excludes.
    pub(crate) fn open_except(&self, excluded: &Exclusions) -> anyhow::Result<Analysis> {
        let mut options = self.options()?;
        options.exclusions.append(excluded);
        Ok(Analysis::new(&self.inputs.start()?, &options, self.inputs.describe()))
    }
}

/// A workspace whose troubles are reported on standard error.
pub(crate) struct Analysis {
    /// Never dropped: the process is about to end, which frees it faster.
    pub(crate) workspace: ManuallyDrop<Workspace>,
    /// The inputs, as an error about them all names them.
    pub(crate) inputs: String,
    /// Off for a command that reports them in its own way.
    pub(crate) warns_of_missing_references: bool,
}

impl Analysis {
    /// Lists the inputs, which errors about them all call `inputs`.
    pub(crate) fn new(paths: &[PathBuf], options: &WorkspaceOptions, inputs: String) -> Self {
        let workspace = ManuallyDrop::new(Workspace::new(paths, options));
        Self { workspace, inputs, warns_of_missing_references: true }
    }

    /// Calls `work` for each wave, under a progress bar that it must suspend in order to print.
    ///
    /// The status is bad input if any input could not be read, or if there was no assembly at all.
    pub(crate) fn for_each_wave(
        &mut self,
        mut work: impl FnMut(&Workspace, &Wave, &Progress) -> anyhow::Result<()>,
    ) -> anyhow::Result<Status> {
        let progress = Progress::new(self.workspace.input_sources().map(Source::length).sum());
        let (mut status, mut modules, mut native) = (Status::FINE, 0, 0);
        let mut missing = MissingReferences::default();
        while let Some(wave) = self.workspace.next_wave() {
            for error in &wave.errors {
                progress.suspend(|| terminal::error(error));
                status = Status::BAD_INPUT;
            }
            work(&self.workspace, &wave, &progress)?;
            if self.warns_of_missing_references {
                missing.gather(&self.workspace, &wave);
            }
            for warning in self.workspace.take_warnings() {
                if warning.kind == WarningKind::Lost {
                    progress.suspend(|| terminal::error(warning));
                    status = Status::BAD_INPUT;
                } else {
                    progress.suspend(|| terminal::warning(warning));
                }
            }
            progress.advance(wave.bytes);
            modules += wave.modules().count();
            native += wave.skipped.len() as u64;
        }
        drop(progress);

        missing.warn();
        if native > 0 {
            terminal::note(format_args!(
                "skipped {}",
                counted(native, "native file", "native files")
            ));
        }
        if modules == 0 && status == Status::FINE {
            terminal::error(format_args!("{}: no assemblies were found", self.inputs));
            status = Status::BAD_INPUT;
        }
        Ok(status)
    }
}

/// For each name that was not found, the first input that needs it and how many others do.
#[derive(Default)]
struct MissingReferences(BTreeMap<String, (PathBuf, u64)>);

impl MissingReferences {
    fn gather(&mut self, workspace: &Workspace, wave: &Wave) {
        for module in wave.modules() {
            let references = workspace.references(module).iter().filter_map(Reference::missing);
            for name in references.collect::<std::collections::BTreeSet<_>>() {
                (self.0.entry(name.to_owned()))
                    .and_modify(|(_, others)| *others += 1)
                    .or_insert_with(|| (workspace.source(module).path().to_owned(), 0));
            }
        }
    }

    fn warn(&self) {
        for (name, (path, others)) in &self.0 {
            let others = match *others {
                0 => String::new(),
                count => format!(" (and {})", counted(count, "other input", "other inputs")),
            };
            terminal::warning(format_args!(
                "{}{others}: reference {name} was not found, so what it defines is unknown; add it with -r",
                path.display()
            ));
        }
    }
}
