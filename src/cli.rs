//! The command line.

use std::fmt::Write;

use clap::{CommandFactory, FromArgMatches};

use crate::commands;
use crate::status::Status;
use crate::terminal::HEADING;

/// Says from .NET binaries alone what a runtime would find out later
#[derive(Debug, clap::Parser)]
#[command(name = "cilplan", version, max_term_width = 100, after_help = EXIT_STATUS)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXIT_STATUS: &str = "Exit status: 0 fine; 1 findings at or above the failing level, a stale \
    plan, or a diff that matters; 2 bad usage, or an input that could not be read (the others were \
    still processed).";

macro_rules! commands {
    ($($question:literal { $($(#[$help:meta])* $name:ident => $module:ident,)* })*) => {
        #[derive(Debug, clap::Subcommand)]
        pub(crate) enum Command {
            $($($(#[$help])* $name(commands::$module::Args),)*)*
        }

        /// What people come with, and the commands that answer it.
        const GROUPS: &[(&str, &[&str])] = &[$(($question, &[$(stringify!($module)),*])),*];

        impl Command {
            pub(crate) fn run(&self) -> anyhow::Result<Status> {
                match self {
                    $($(Self::$name(args) => commands::$module::run(args),)*)*
                }
            }
        }
    };
}

commands! {
    "Will this deployment start, and do its guards hold?" {
        /// Report what will throw, security that no longer holds, and runaway generics
        Check => check,
        /// Write findings, capabilities and plan facts as one HTML page
        Report => report,
        /// Describe a rule of `check`: its cause and its cure
        Explain => explain,
        /// Write copies in which the role checks that .NET ignores hold again
        Weave => weave,
    }
    "What can this package do?" {
        /// List what assemblies can do to the machine: files, network, processes and more
        Capabilities => capabilities,
        /// Show what a new release gains, loses and breaks
        Diff => diff,
        /// List every declarative security row, decoded
        Security => security,
        /// List the permissions that methods need through all their callees
        Demands => demands,
    }
    "What is in these assemblies?" {
        /// List assemblies, with their versions, frameworks and counts
        Scan => scan,
        /// List the methods that name a type or member
        Uses => uses,
        /// Write Parquet tables of a batch, for DuckDB or pandas
        Index => index,
    }
    "The plan for a runtime" {
        /// Analyze assemblies and write a plan for a runtime to load
        Plan => plan,
        /// Print what a plan holds
        Show => show,
        /// Check that a plan is whole, and still true of the given files
        Verify => verify,
        /// Explain why objects are on the heap
        Escapes => escapes,
        /// Run a program under a plan, on stock Mono or .NET
        Run => run,
        /// Run a program and record the methods that it compiles
        Record => record,
        /// Write a plan's instances in a form that a stock runtime takes
        Export => export,
    }
    "Setting up" {
        /// Print the completion script for a shell
        Completions => completions,
        /// Write the manual pages
        Man => man,
    }
}

/// The command that the arguments ask for. Help and bad usage end the process.
pub(crate) fn parse() -> Command {
    let definition = Cli::command();
    // clap lists all commands under one heading.
    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (question, names) in GROUPS {
        _ = writeln!(template, "\n{HEADING}{question}{HEADING:#}");
        for command in names.iter().filter_map(|name| definition.find_subcommand(name)) {
            let about = command.get_about().cloned().unwrap_or_default();
            _ = writeln!(template, "  {:<13} {about}", command.get_name());
        }
    }
    _ = write!(template, "\n{HEADING}Options{HEADING:#}\n{{options}}{{after-help}}");
    let mut matches = definition.help_template(template).get_matches();
    Cli::from_arg_matches_mut(&mut matches).unwrap_or_else(|error| error.exit()).command
}
