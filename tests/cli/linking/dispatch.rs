//! Dispatch in random hierarchies, against what .NET and Mono run.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use cilplan_analyzer::{Workspace, WorkspaceOptions};
use cilplan_model::notation::Notation;
use cilplan_model::{Def, Table};

use super::hierarchies::program;
use super::{findings, users};
use crate::support::{Outcome, dotnet_root, fixture};

const HIERARCHIES: usize = 800;

/// Assembles a program into `directory`.
fn assemble(directory: &Path, seed: u64, core: &'static str) -> PathBuf {
    fs::write(directory.join("Hierarchies.il"), program(seed, HIERARCHIES, core)).unwrap();
    Outcome::of(Command::new("ilasm").current_dir(directory).arg("Hierarchies.il")).exits(0);
    directory.join("Hierarchies.exe")
}

/// The number that we expect of each call, with a name for it, unless its target is unknown.
fn predictions(program: PathBuf) -> Vec<Option<(i64, String)>> {
    let mut workspace = Workspace::new(&[program], &WorkspaceOptions::default());
    let module = workspace.next_wave().unwrap().modules().next().unwrap();
    let metadata = workspace.module(module).metadata();
    let predict = |caller| {
        let mut callees = workspace.call_sites(caller).unwrap().filter_map(|it| it.callee.method());
        let (receiver, method) = (callees.next().unwrap().owner, callees.next().unwrap());
        let target = workspace.dispatch(receiver, method).method()?;
        let first = workspace.evidence(target.def).ok()?.instructions().next()?.unwrap();
        let names = Notation::exact(&workspace);
        Some((first.integer()?, format!("{} on {}", names.method(method), names.ty(receiver))))
    };
    (metadata.tokens(Table::MethodDef))
        .filter(|&it| metadata.member_name(it).as_bytes().starts_with(b"Call"))
        .map(|it| predict(Def::new(module, it)))
        .collect()
}

/// Compares the calls that ran. At least `share` of them must be known.
#[track_caller]
fn compare(program: PathBuf, printed: &str, share: f64) {
    let predictions = predictions(program);
    assert_eq!(predictions.len(), printed.lines().count());
    let ran: Vec<(i64, _)> = (printed.lines().zip(predictions))
        .filter_map(|(line, prediction)| Some((line.parse().ok()?, prediction)))
        .collect();
    let known: Vec<_> = ran.iter().filter_map(|(ran, it)| Some((ran, it.as_ref()?))).collect();
    let wrong: Vec<_> = known.iter().filter(|(ran, (expected, _))| *ran != expected).collect();
    assert!(wrong.is_empty(), "{} of {} are wrong: {wrong:#?}", wrong.len(), known.len());
    assert!(ran.len() > 2_000, "only {} calls ran", ran.len());
    assert!(known.len() as f64 > share * ran.len() as f64, "{} of {}", known.len(), ran.len());
}

fn run_on_dotnet(program: &Path) -> String {
    let config = program.with_extension("runtimeconfig.json");
    fs::copy(fixture("resolution/Reflect.runtimeconfig.json"), config).unwrap();
    Outcome::of(Command::new(dotnet_root().join("dotnet")).arg(program)).exits(0).stdout
}

#[test]
#[ignore = "needs .NET and ilasm"]
fn calls_in_random_hierarchies_go_where_dotnet_sends_them() {
    let directory = tempfile::tempdir().unwrap();
    let program = assemble(directory.path(), 1, "System.Runtime");
    let printed = run_on_dotnet(&program);
    compare(program.clone(), &printed, 0.9);

    // Many of the classes do not load, and the link rules must say which, ties aside.
    let errors = findings([&program]);
    let failing: HashSet<_> = errors.iter().flat_map(users).collect();
    let (mut refused, mut foreseen) = (0, 0);
    for (number, outcome) in printed.lines().enumerate() {
        let is_foreseen = failing.contains(&*format!("Calls::Call{number}"));
        assert!(!is_foreseen || outcome == "System.TypeLoadException", "Call{number}: {outcome}");
        refused += usize::from(outcome == "System.TypeLoadException");
        foreseen += usize::from(is_foreseen);
    }
    assert!(refused > 500 && foreseen * 100 > refused * 90, "{foreseen} of {refused}");
}

#[test]
#[ignore = "needs Mono"]
fn calls_in_random_hierarchies_go_where_mono_sends_them() {
    let directory = tempfile::tempdir().unwrap();
    let program = assemble(directory.path(), 2, "mscorlib");
    let printed = Outcome::of(Command::new("mono").arg(&program)).exits(0).stdout;
    compare(program, &printed, 0.4);
}
