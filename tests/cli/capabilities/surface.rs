//! The classification of the framework's surface, against the real frameworks.

use std::fs;
use std::path::PathBuf;

use cilplan_checks::capabilities::audit::{self, Lists};

use crate::support::dotnet_root;

fn runtime() -> PathBuf {
    let versions = fs::read_dir(dotnet_root().join("shared/Microsoft.NETCore.App")).unwrap();
    versions.map(|it| it.unwrap().path()).max().unwrap()
}

#[test]
#[ignore = "needs .NET"]
fn every_public_method_that_reaches_a_system_call_is_classified_or_excused() {
    let holes = audit::holes(&[runtime()], Lists::default()).unwrap();
    assert!(holes.is_empty(), "{}", holes.join("\n"));
}

#[test]
#[ignore = "needs .NET"]
fn a_member_that_is_taken_off_the_list_is_a_hole() {
    let members = Lists::default().members.replace("System.IO.StreamWriter\n", "Removed\n");
    let lists = Lists { members: members.leak(), ..Lists::default() };
    let holes = audit::holes(&[runtime().join("System.Private.CoreLib.dll")], lists).unwrap();
    assert!(holes.iter().any(|it| it.starts_with("System.IO.StreamWriter::.ctor(string,")));
    assert!(!holes.iter().any(|it| it.starts_with("System.IO.StreamWriter::.ctor(Stream")));
}

#[test]
#[ignore = "needs .NET and Mono"]
fn every_pattern_fits_a_real_member() {
    let folders = [dotnet_root().join("packs"), "/usr/lib/mono/4.8-api".into()];
    assert_eq!(audit::misfits(&folders).unwrap(), [""; 0]);
}
