use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::{Machine, NET_CORE, runtime_config};
use crate::support::dotnet_root;

const INSTALLED: [&str; 9] =
    ["6.0.1", "6.0.9", "6.1.0", "6.1.4", "6.2.0", "8.0.2", "8.0.11", "9.0.0-rc.2", "10.0.0-rc.1"];

/// The version that is asked for, the settings, and the version that runs.
fn cases() -> Vec<(&'static str, Value, &'static str)> {
    let roll = |policy| json!({ "rollForward": policy });
    vec![
        ("6.0.0", json!({}), "6.0.9"),
        ("6.0.10", json!({}), "6.1.4"),
        ("6.0.1", roll("Disable"), "6.0.1"),
        ("6.0.1", roll("LatestPatch"), "6.0.9"),
        ("6.0.0", roll("latestminor"), "6.2.0"),
        ("5.0.0", roll("Major"), "6.0.9"),
        ("7.0.0", roll("Major"), "8.0.11"),
        ("6.0.0", roll("LatestMajor"), "8.0.11"),
        ("8.1.0", roll("Major"), "9.0.0-rc.2"),
        ("8.0.0-preview.1", roll("LatestMajor"), "10.0.0-rc.1"),
        ("5.0.0", json!({"rollForwardOnNoCandidateFx": 2}), "6.0.9"),
        ("6.0.0", json!({"applyPatches": false}), "6.0.1"),
    ]
}

/// Each version has a `Marker` whose major version is its place in [`INSTALLED`].
fn machine() -> Machine {
    let machine = Machine::new();
    for (place, version) in (0..).zip(INSTALLED) {
        machine.install(NET_CORE, version, &[("Marker", place)]);
    }
    // What an uninstaller leaves behind has no `deps.json`.
    machine.assembly(&format!("dotnet/shared/{NET_CORE}/6.0.9999"), "Other", 1, &[]);
    machine.program("app", &["Marker"]);
    machine
}

fn configure(machine: &Machine, wanted: &str, mut settings: Value) {
    settings["framework"] = json!({"name": NET_CORE, "version": wanted});
    machine.write("app/App.runtimeconfig.json", runtime_config(settings));
}

fn chosen(machine: &Machine) -> Vec<&'static str> {
    machine.bound("app", "Marker").into_iter().map(|it| INSTALLED[usize::from(it)]).collect()
}

#[test]
fn each_policy_chooses_its_version() {
    let machine = machine();
    for (wanted, settings, expected) in cases() {
        configure(&machine, wanted, settings.clone());
        assert_eq!(chosen(&machine), [expected], "{wanted} {settings}");
    }
}

#[test]
#[ignore = "needs .NET"]
fn the_real_host_chooses_the_same() {
    let machine = machine();
    let muxer = format!("dotnet{}", std::env::consts::EXE_SUFFIX);
    let resolver = fs::read_dir(dotnet_root().join("host/fxr")).unwrap().next().unwrap().unwrap();
    let library = fs::read_dir(resolver.path()).unwrap().next().unwrap().unwrap();
    let folder = machine.path("dotnet/host/fxr").join(resolver.file_name());
    fs::create_dir_all(&folder).unwrap();
    fs::copy(library.path(), folder.join(library.file_name())).unwrap();
    fs::copy(dotnet_root().join(&muxer), machine.path("dotnet").join(&muxer)).unwrap();

    for (wanted, settings, expected) in cases() {
        configure(&machine, wanted, settings.clone());
        let mut host = Command::new(machine.path("dotnet").join(&muxer));
        let output = host.env("COREHOST_TRACE", "1").arg(machine.path("app/App.dll")).output();
        let trace = String::from_utf8(output.unwrap().stderr).unwrap();
        let choice = trace.lines().find(|it| it.starts_with("Chose FX version")).unwrap();
        assert!(choice.ends_with(&format!("{expected}]")), "{wanted} {settings}: {choice}");
    }
}

#[test]
fn a_framework_brings_those_that_it_rests_on() {
    let machine = machine();
    let web = machine.install("Web", "6.0.3", &[("Server", 6)]);
    let base =
        json!({"rollForward": "LatestPatch", "framework": {"name": NET_CORE, "version": "6.1.1"}});
    machine.write(&format!("{web}/Web.runtimeconfig.json"), runtime_config(base));
    machine.assembly("app", "App", 1, &["Marker", "Server"]);
    let frameworks =
        [json!({"name": NET_CORE, "version": "6.0.0"}), json!({"name": "Web", "version": "6.0.0"})];
    machine.write("app/App.runtimeconfig.json", runtime_config(json!({"frameworks": frameworks})));
    assert_eq!((chosen(&machine), machine.bound("app", "Server")), (vec!["6.1.4"], vec![6]));

    configure(&machine, "6.0.0", json!({}));
    assert_eq!(machine.bound("app", "Server"), [0; 0], "a framework that is not asked for");
}

#[test]
fn a_file_is_read_as_people_write_it() {
    let machine = machine();
    let text = format!(
        "\u{FEFF}{{ // Pinned.\r\n\"runtimeOptions\": /* here */ {{\"framework\": \
         {{\"name\": \"{NET_CORE}\", \"version\": \"6.1.0\", \"rollForward\": \"Disable\"}}}}}}"
    );
    machine.write("app/App.runtimeconfig.json", text);
    assert_eq!(chosen(&machine), ["6.1.0"]);

    machine.write("app/App.runtimeconfig.json", "{\"runtimeOptions\": ");
    let stderr = machine.plan("app").stderr;
    assert!(stderr.contains("App.runtimeconfig.json cannot be read"), "{stderr}");
}
