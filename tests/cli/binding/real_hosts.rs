//! Real programs, against the list of assemblies that their host builds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use cilplan_analyzer::binding::{Origin, Role};
use cilplan_analyzer::metadata::rows;
use cilplan_analyzer::{Workspace, WorkspaceOptions};

use crate::support::dotnet_root;

fn name_of(path: &Path) -> String {
    path.file_stem().unwrap().to_str().unwrap().to_lowercase()
}

/// The trusted platform assemblies in a host's trace, by name.
fn listed_by(host: &mut Command) -> BTreeMap<String, PathBuf> {
    let trace =
        String::from_utf8(host.env("COREHOST_TRACE", "1").output().unwrap().stderr).unwrap();
    let list =
        trace.lines().find_map(|it| it.strip_prefix("Property TRUSTED_PLATFORM_ASSEMBLIES = "));
    let paths = env::split_paths(list.unwrap()).filter(|it| it.is_file());
    paths.map(|path| (name_of(&path), path.canonicalize().unwrap())).collect()
}

fn assert_binds_as(host: &mut Command, program: &Path) {
    let listed = listed_by(host);
    let paths: Vec<_> = listed.values().cloned().collect();
    let mut workspace = Workspace::new(&paths, &WorkspaceOptions::default());
    let inputs: Vec<_> = std::iter::from_fn(|| workspace.next_wave())
        .flat_map(|wave| wave.modules().collect::<Vec<_>>())
        .collect();
    for &module in &inputs {
        let path = workspace.source(module).path();
        let role = workspace.role(module);
        assert!(matches!(role, Role::Program | Role::Dependency | Role::Platform), "{path:?}");
    }

    // With the program as the only input, nothing but its host can lead to the other files.
    let mut workspace = Workspace::new(&[program.to_owned()], &WorkspaceOptions::default());
    let main = workspace.next_wave().unwrap().modules().next().unwrap();
    let file = |module| workspace.source(module).path().canonicalize().unwrap();
    let (mut waiting, mut seen) = (vec![main], vec![main]);
    while let Some(referrer) = waiting.pop() {
        for reference in workspace.module(referrer).metadata().rows::<rows::AssemblyRef>() {
            let binding = workspace.binding(referrer, reference.token());
            let found = binding.found.filter(|_| binding.origin != Some(Origin::Unlisted));
            let expected = listed.get(&reference.name().to_str().to_lowercase());
            assert_eq!(found.map(file).as_ref(), expected, "from {:?}", file(referrer));
            if let Some(module) = found.filter(|it| !seen.contains(it)) {
                seen.push(module);
                waiting.push(module);
            }
        }
    }
    let files: BTreeSet<_> = seen.iter().map(|&it| file(it)).collect();
    assert!(files.len() > 25, "{files:?}");
    assert_eq!(files.len(), seen.len(), "a file is loaded once");
}

fn assert_sdk_program(path: &str, argument: &str) {
    let sdks = fs::read_dir(dotnet_root().join("sdk")).unwrap().map(|it| it.unwrap().path());
    let program = sdks.max().unwrap().join(path);
    assert_binds_as(
        Command::new(dotnet_root().join("dotnet")).arg(&program).arg(argument),
        &program,
    );
}

#[test]
#[ignore = "needs the .NET SDK"]
fn csc() {
    assert_sdk_program("Roslyn/bincore/csc.dll", "-version");
}

#[test]
#[ignore = "needs the .NET SDK"]
fn fsc() {
    assert_sdk_program("FSharp/fsc.dll", "--version");
}

#[test]
#[ignore = "needs the .NET SDK"]
fn msbuild() {
    assert_sdk_program("MSBuild.dll", "-version");
}

#[test]
#[ignore = "needs PowerShell"]
fn powershell() {
    let home = PathBuf::from(env::var_os("POWERSHELL_HOME").unwrap());
    assert_binds_as(Command::new(home.join("pwsh")).arg("-version"), &home.join("pwsh.dll"));
}
