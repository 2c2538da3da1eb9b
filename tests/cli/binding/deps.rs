use serde_json::json;

use super::{Machine, NET_CORE, deps, library, runtime_config};

/// .NET 8 and 10, of which each has `System.Text` in its own version.
fn machine() -> Machine {
    let machine = Machine::new();
    machine.install(NET_CORE, "8.0.1", &[("System.Text", 8), ("System.Runtime", 8)]);
    machine.install(NET_CORE, "10.0.1", &[("System.Text", 10), ("System.Runtime", 10)]);
    machine
}

#[test]
fn the_asset_of_the_nearest_runtime_identifier_replaces_the_portable_one() {
    let machine = machine();
    machine.program("app", &["Port"]);
    machine.assembly("app", "Port", 1, &[]);
    let mut port = library(&[("Port", 1)]);
    for (rid, major) in [("unix", 2), ("linux-arm64", 3), ("win-x64", 4)] {
        let folder = format!("runtimes/{rid}/lib/net8.0");
        machine.assembly(&format!("app/{folder}"), "Port", major, &[]);
        port["runtimeTargets"][format!("{folder}/Port.dll")] =
            json!({"rid": rid, "assetType": "runtime"});
    }
    port["runtimeTargets"]["runtimes/win/native/port.dll"] =
        json!({"rid": "win", "assetType": "native"});
    machine.write("app/App.deps.json", deps(port));
    for (rid, major) in [("osx-x64", 2), ("linux-musl-arm64", 3), ("win-x64", 4), ("win-x86", 1)] {
        assert_eq!(machine.bound(&format!("app/App.dll --rid {rid}"), "Port"), [major], "{rid}");
    }
}

#[test]
fn the_higher_stated_version_wins_and_otherwise_the_framework() {
    let machine = machine();
    machine.program("app", &["System.Text"]);
    machine.assembly("app", "System.Text", 99, &[]);
    assert_eq!(machine.bound("app/App.dll", "System.Text"), [8]);
    for (stated, expected) in [(7, 8), (8, 8), (9, 99)] {
        machine.write("app/App.deps.json", deps(library(&[("System.Text", stated)])));
        assert_eq!(machine.bound("app/App.dll", "System.Text"), [expected], "{stated}");
    }
}

#[test]
fn the_framework_uses_the_copy_that_its_program_ships() {
    let machine = machine();
    machine.assembly(&format!("dotnet/shared/{NET_CORE}/8.0.1"), "System.Web", 8, &["System.Text"]);
    for folder in ["newer", "plain"] {
        machine.program(folder, &["System.Web"]);
    }
    machine.assembly("newer", "System.Text", 9, &[]);
    machine.write("newer/App.deps.json", deps(library(&[("System.Text", 9)])));
    assert_eq!(machine.bound("newer/App.dll", "System.Text"), [9]);
    assert_eq!(machine.bound("newer/App.dll plain", "System.Text"), [8, 9]);
}

#[test]
fn a_self_contained_program_needs_no_installed_framework() {
    let machine = machine();
    machine.program("app", &["System.Text", "System.Runtime"]);
    let included = json!({"includedFrameworks": [{"name": NET_CORE, "version": "6.0.0"}]});
    machine.write("app/App.runtimeconfig.json", runtime_config(included));
    machine.assembly("app", "System.Text", 6, &[]);
    machine.write("app/App.deps.json", deps(library(&[("System.Text", 6)])));
    assert_eq!(machine.bound("app/App.dll", "System.Text"), [6]);
    assert_eq!(machine.bound("app/App.dll", "System.Runtime"), [0; 0]);
}

#[test]
fn a_plug_in_takes_the_framework_and_the_libraries_of_its_program() {
    let machine = machine();
    machine.program("app", &[]);
    machine.assembly("app", "Contracts", 5, &[]);
    let plug_in = |folder| {
        machine.assembly(folder, "PlugIn", 1, &["netstandard", "System.Text", "Contracts"]);
        let input = format!("{folder}/PlugIn.dll");
        (machine.bound(&input, "System.Text"), machine.bound(&input, "Contracts"))
    };
    for folder in ["app", "app/plugins/a", "app/plugins/net6.0", "app/netstandard2.0"] {
        assert_eq!(plug_in(folder), (vec![8], vec![5]), "{folder}");
    }
    for folder in ["app/tools/net472/a", "app/plugins/net10.0"] {
        assert_eq!(plug_in(folder), (vec![10], vec![]), "{folder}");
    }

    machine.program("app/other", &[]);
    let own = json!({"framework": {"name": NET_CORE, "version": "10.0.0"}});
    machine.write("app/other/App.runtimeconfig.json", runtime_config(own));
    assert_eq!(plug_in("app/other/plugins"), (vec![10], vec![]));
}

#[test]
fn a_library_that_is_named_runs_on_the_framework_of_the_program() {
    let machine = machine();
    machine.program("app", &["Library"]);
    machine.assembly("cache", "Library", 1, &["netstandard", "System.Text"]);
    machine.assembly("cache/old", "System.Text", 2, &[]);
    assert_eq!(machine.bound("app -r cache", "System.Text"), [8]);
}

#[test]
fn an_input_in_another_folder_does_not_displace_the_framework() {
    let machine = machine();
    machine.program("app", &["System.Text"]);
    machine.assembly("other", "System.Text", 1, &[]);
    assert_eq!(machine.bound("app other", "System.Text"), [1, 8]);
}
