//! The `cilplan` command: arguments, progress and output.

mod analysis;
mod checking;
mod cli;
mod commands;
mod inputs;
mod listing;
mod output;
mod progress;
#[cfg(unix)]
mod signals;
mod status;
mod terminal;

use std::io;
use std::process::ExitCode;

use crate::status::Status;

/// The passes make many small, short-lived allocations on all threads.
#[cfg(unix)]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match run() {
        Ok(status) => status.into(),
        // The reader has seen enough, as under `| head`.
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::error(format_args!("{error:#}"));
            Status::BAD_INPUT.into()
        }
    }
}

fn run() -> anyhow::Result<Status> {
    if let Some(status) = cilplan_hosts::mono::run_if_child() {
        return Ok(commands::pass_on(status?));
    }
    let command = cli::parse();
    // These two pass signals on to their program.
    #[cfg(unix)]
    if !matches!(command, cli::Command::Run(_) | cli::Command::Record(_)) {
        signals::install()?;
    }
    command.run()
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
