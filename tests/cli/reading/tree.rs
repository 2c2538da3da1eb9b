//! A folder of inputs, and what the command makes of it.

use std::fs;
use std::path::PathBuf;

use assert_cmd::Command;
use tempfile::TempDir;

use crate::support::{Outcome, cilplan, fixture};

/// What is wrong with the program in `fixtures/inputs`.
pub(super) const FAULTS: [&str; 2] = ["generic-expansion", "ignored-principal-permission"];

pub(super) struct Tree(TempDir);

impl Tree {
    pub(super) fn of(files: &[(&str, &[u8])]) -> Self {
        let tree = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, bytes)| tree.write(name, bytes));
        tree
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(super) fn write(&self, name: &str, bytes: &[u8]) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    /// A command line, whose arguments hold no spaces, without the installed framework.
    pub(super) fn command(&self, line: &str) -> Command {
        let mut command = cilplan();
        command.current_dir(&self.0).args(line.split_whitespace()).arg("--no-default-references");
        command
    }

    pub(super) fn run(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(line))
    }

    /// The paths of the assemblies that `scan` reads.
    #[track_caller]
    pub(super) fn assemblies(&self, arguments: &str) -> Vec<String> {
        let rows = self.run(&format!("scan --format jsonl {arguments}")).exits(0).rows();
        let read = rows.iter().filter(|row| row["name"].is_string());
        read.map(|row| row["path"].as_str().unwrap().replace('\\', "/")).collect()
    }

    /// The rules that fail a `check`, sorted. The framework is missing, which is no matter here.
    #[track_caller]
    pub(super) fn faults(&self, arguments: &str) -> Vec<String> {
        let outcome = self.run(&format!("check --format jsonl --fail-on warning {arguments}"));
        let rows = outcome.rows();
        let failing = Vec::from_iter(rows.iter().filter(|row| row["level"] != "note"));
        outcome.exits((!failing.is_empty()).into());
        let rules = failing.iter().map(|row| row["rule"].as_str().unwrap().to_owned());
        let mut rules = Vec::from_iter(rules.filter(|rule| rule != "unresolved-reference"));
        rules.sort();
        rules
    }
}

/// A file of `fixtures/inputs`.
pub(super) fn input(name: &str) -> Vec<u8> {
    fs::read(fixture("inputs").join(name)).unwrap()
}

/// The program and its library.
pub(super) fn till_and_relay() -> [Vec<u8>; 2] {
    ["folder/Till.dll", "folder/Relay.dll"].map(input)
}
