//! Stock .NET: compiling a plan's instances early, and recording those of a real run.
//!
//! Both work through `DOTNET_STARTUP_HOOKS`. The hooks are written in C#; their sources and the
//! builds that this crate embeds are in its `dotnet` folder.

mod child;
mod launch;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use cilplan_format::instances::{Recording, RecordingError};
use cilplan_format::{Plan, replace_file};
use indexmap::IndexSet;

use self::launch::Launch;
pub use self::launch::has_runtime_config;
use crate::Stats;

/// A startup hook's file name and bytes.
struct Hook {
    name: &'static str,
    image: &'static [u8],
}

const PRELOADER: Hook =
    Hook { name: "cilplan-hook.dll", image: include_bytes!("../../dotnet/cilplan-hook.dll") };

const RECORDER: Hook = Hook {
    name: "cilplan-recorder.dll",
    image: include_bytes!("../../dotnet/cilplan-recorder.dll"),
};

/// Why a program could not be run or recorded, or the hook not be exported.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no `dotnet` to run the program with.
    #[error("cannot find .NET: set DOTNET_ROOT, or put dotnet on PATH")]
    NoRuntime,
    /// A file could not be read, written or started.
    #[error("{}: cannot {action}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What was tried.
        action: &'static str,
        /// Why it failed.
        cause: io::Error,
    },
    /// The hook's path holds the character that separates startup hooks.
    #[error("{}: DOTNET_STARTUP_HOOKS cannot name a path that holds its separator", .0.display())]
    HookPath(PathBuf),
    /// The program ended with this status, and the recorder had not started.
    #[error(
        "nothing was recorded: the program ended with status {0} before its startup hooks ran, or \
         has them turned off"
    )]
    NothingRecorded(i32),
    /// What the recorder wrote cannot be read.
    #[error(transparent)]
    Recording(#[from] RecordingError),
    /// The recorder cannot work in this program, for this reason.
    #[error("nothing was recorded: {0}")]
    Refused(String),
}

impl Error {
    fn of(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { path: path.to_owned(), action, cause }
    }
}

/// Runs a program with the hook, and returns its exit status. What the hook did is written to the
/// file `stats`.
///
/// The hook reads the plan itself. If it cannot use the plan it says why on standard error, and the
/// program runs as usual.
pub fn run(
    plan: &Path,
    stats: Option<&Path>,
    program: &Path,
    arguments: &[OsString],
) -> Result<i32, Error> {
    let mut launch = Launch::new(&PRELOADER, program, arguments)?;
    // The program may change its directory before the hook has opened the plan.
    let plan = std::path::absolute(plan).map_err(Error::of("find the plan", plan))?;
    launch.set("CILPLAN_PLAN", &plan);
    let Some(stats) = stats else { return launch.run() };

    let tally = launch.scratch_file("CILPLAN_TALLY");
    let status = launch.run()?;
    // The hook creates its tally with the first instance that it compiles.
    let count = fs::read(tally).ok().and_then(|bytes| bytes.try_into().ok());
    let preloaded = count.map_or(0, u32::from_le_bytes).into();
    let counts = Stats { preloaded, ..Stats::default() };
    counts.write(stats).map_err(Error::of("write the counts", stats))?;
    Ok(status)
}

/// Runs a program, and returns its exit status and the methods that it compiled.
pub fn record(program: &Path, arguments: &[OsString]) -> Result<(i32, Recording), Error> {
    let mut launch = Launch::new(&RECORDER, program, arguments)?;
    let output = launch.scratch_file("CILPLAN_RECORDING");
    let status = launch.run()?;
    if !output.exists() {
        let refusal = fs::read_to_string(output.with_extension("refusal"));
        return Err(refusal.map_or(Error::NothingRecorded(status), Error::Refused));
    }
    let mut recording = Recording::read(&output)?;
    // Threads that race to compile an instance each report it.
    let distinct: IndexSet<_> = recording.methods.into_iter().collect();
    recording.methods = distinct.into_iter().collect();
    Ok((status, recording))
}

/// Writes the hook into `directory` with the plan beside it, and returns the absolute path that
/// `DOTNET_STARTUP_HOOKS` has to name.
pub fn export(plan: &Plan, directory: &Path) -> Result<PathBuf, Error> {
    let hook = PRELOADER.path_in(directory)?;
    for (path, bytes) in [(&hook.with_extension("plan"), plan.as_bytes()), (&hook, PRELOADER.image)]
    {
        replace_file(path, |out| out.write_all(bytes)).map_err(Error::of("write", path))?;
    }
    Ok(hook)
}

impl Hook {
    /// The hook's path as .NET takes it: a relative one would abort the program.
    fn path_in(&self, directory: &Path) -> Result<PathBuf, Error> {
        let path = std::path::absolute(directory.join(self.name));
        let path = path.map_err(Error::of("find the directory", directory))?;
        if path.as_os_str().as_encoded_bytes().contains(&(launch::HOOK_SEPARATOR as u8)) {
            return Err(Error::HookPath(path));
        }
        Ok(path)
    }
}
