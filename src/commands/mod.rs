//! A module for each command.

pub(crate) mod capabilities;
pub(crate) mod check;
pub(crate) mod completions;
pub(crate) mod demands;
pub(crate) mod diff;
pub(crate) mod escapes;
pub(crate) mod explain;
pub(crate) mod export;
pub(crate) mod index;
pub(crate) mod man;
pub(crate) mod plan;
pub(crate) mod record;
pub(crate) mod report;
pub(crate) mod run;
pub(crate) mod scan;
pub(crate) mod security;
pub(crate) mod show;
pub(crate) mod uses;
pub(crate) mod verify;
pub(crate) mod weave;

pub(crate) use run::program::pass_on;
