//! End-to-end tests of the `cilplan` command, as one program so that it links once.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod allocation;
mod batch;
mod binding;
mod capabilities;
mod check;
mod craft;
mod dependencies;
mod diff;
mod expansion;
mod linking;
mod mono;
mod mono_aot;
mod plans;
mod reading;
mod readme;
mod security;
mod startup;
mod support;
mod templates;
mod weave;
