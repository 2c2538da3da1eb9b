use std::fs;

use super::Machine;
use crate::craft::Assembly;

const IDENTITY: &str = r#"<assemblyIdentity name="lib" publicKeyToken="0123456789ABCDEF"/>"#;

/// Code for .NET Framework that asks for version 1 of a strong-named `Lib`.
fn user(machine: &Machine, path: &str) {
    let mut user = Assembly::new("App");
    user.reference("mscorlib", 4);
    user.strong_reference("Lib", 1, 0x0123_4567_89AB_CDEF_u64.to_be_bytes());
    let path = machine.path(path);
    fs::rename(user.save(path.parent().unwrap()), &path).unwrap();
}

fn config(binding: &str) -> String {
    format!(
        r#"<?xml version="1.0"?><configuration><runtime>
        <assemblyBinding xmlns="urn:schemas-microsoft-com:asm.v1">{binding}</assemblyBinding>
        </runtime></configuration>"#
    )
}

/// Redirects `old` to version 3, and says where versions 1 and 3 are.
fn redirect(old: &str) -> String {
    config(&format!(
        r#"<dependentAssembly>{IDENTITY}
        <bindingRedirect oldVersion="{old}" newVersion="3.0.0.0"/>
        <codeBase version="1.0.0.0" href="one/Lib.dll"/>
        <codeBase version="3.0.0.0" href="..\Three\Lib.dll"/></dependentAssembly>"#
    ))
}

fn machine() -> Machine {
    let machine = Machine::new();
    user(&machine, "app/App.exe");
    for (folder, major) in [("app/one", 1), ("app/two", 2), ("three", 3)] {
        machine.assembly(folder, "Lib", major, &[]);
    }
    machine
}

fn bound(machine: &Machine, input: &str) -> Vec<u16> {
    machine.bound(&format!("{input} --no-default-references"), "Lib")
}

#[test]
fn private_paths_are_probed_in_order_after_the_folder_of_the_program() {
    let machine = machine();
    assert_eq!(bound(&machine, "app/App.exe"), [0; 0]);
    let probing = config(r#"<probing privatePath="..\three;none;TWO;one"/>"#);
    let utf16 = [0xFEFF].into_iter().chain(probing.encode_utf16()).flat_map(u16::to_le_bytes);
    machine.write("app/app.EXE.config", utf16.collect::<Vec<_>>());
    assert_eq!(bound(&machine, "app/App.exe"), [2]);
    machine.assembly("app/Lib", "Lib", 4, &[]);
    assert_eq!(bound(&machine, "app/App.exe"), [4]);
}

#[test]
fn a_redirect_chooses_the_code_base() {
    let machine = machine();
    for (old, expected) in [("0.0.0.0-2.0.0.0", 3), ("1.0.0.0", 3), ("1.0.0.1-2.0.0.0", 1)] {
        machine.write("app/App.exe.config", redirect(old));
        assert_eq!(bound(&machine, "app/App.exe"), [expected], "{old}");
    }
}

#[test]
fn what_the_runtime_passes_over_has_no_effect() {
    let machine = machine();
    for (from, to) in [("xmlns=", "other="), ("0123", "3210")] {
        machine.write("app/App.exe.config", redirect("1.0.0.0").replace(from, to));
        assert_eq!(bound(&machine, "app/App.exe"), [0; 0], "{to}");
    }
}

#[test]
fn web_config_governs_the_code_in_bin() {
    let machine = machine();
    user(&machine, "site/Bin/App.dll");
    machine.assembly("site/Bin", "Lib", 2, &[]);
    assert_eq!(bound(&machine, "site/Bin/App.dll"), [2]);
    machine.write("site/Web.config", redirect("1.0.0.0"));
    assert_eq!(bound(&machine, "site/Bin/App.dll"), [3]);
}

#[test]
fn a_damaged_or_too_deep_file_is_a_warning() {
    let machine = machine();
    for text in ["<configuration>".to_owned(), "<a>".repeat(100_000)] {
        machine.write("app/App.exe.config", text);
        let stderr = machine.plan("app/App.exe --no-default-references").stderr;
        assert!(stderr.contains("App.exe.config cannot be read"), "{stderr}");
    }
}
