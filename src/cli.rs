//! The command line.

use crate::commands;
use crate::status::Status;

/// Metadata analyzer and ahead-of-time planner for .NET assemblies
#[derive(Debug, clap::Parser)]
#[command(name = "cilplan", version, max_term_width = 100, after_help = EXIT_STATUS)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

const EXIT_STATUS: &str = "Exit status: 0 fine; 1 findings at or above the failing level, or a \
    stale plan; 2 bad usage, or an input that could not be read (the others were still processed).";

macro_rules! commands {
    ($($(#[$help:meta])* $name:ident => $module:ident,)*) => {
        #[derive(Debug, clap::Subcommand)]
        pub(crate) enum Command {
            $($(#[$help])* $name(commands::$module::Args),)*
        }

        impl Command {
            pub(crate) fn run(&self) -> anyhow::Result<Status> {
                match self {
                    $(Self::$name(args) => commands::$module::run(args),)*
                }
            }
        }
    };
}

commands! {
    /// List assemblies, with counts of their types, methods and instructions
    Scan => scan,
    /// List the methods that name a type or member
    Uses => uses,
    /// Write Parquet tables of a batch, for DuckDB or pandas
    Index => index,
    /// List every declarative security row, decoded
    Security => security,
    /// Analyze assemblies and write a plan for a runtime to load
    Plan => plan,
    /// Print what a plan holds
    Show => show,
    /// Check that a plan is whole, and still true of the given files
    Verify => verify,
    /// Report runaway generics and security that no longer holds
    Check => check,
    /// List the permissions that methods need through all their callees
    Demands => demands,
    /// List what assemblies can do to the machine: files, network, processes and more
    Capabilities => capabilities,
    /// Explain why objects are on the heap
    Escapes => escapes,
    /// Describe a rule of `check`: its cause and its cure
    Explain => explain,
    /// Write findings and plan facts as one self-contained HTML page
    Report => report,
    /// Run a program under a plan, on stock Mono or .NET
    Run => run,
    /// Run a program and record the generic instances that it compiles
    Record => record,
    /// Write a plan's instances in a form that a stock runtime takes
    Export => export,
    /// Write copies in which the role checks that .NET ignores hold again
    Weave => weave,
    /// Print the completion script for a shell
    Completions => completions,
    /// Write the manual pages
    Man => man,
}
