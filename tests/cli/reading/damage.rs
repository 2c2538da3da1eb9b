//! Damaged assemblies.

use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use tempfile::tempdir;

use super::tree::{Tree, input, till_and_relay};
use super::{plan, scan};
use crate::craft::packing::{elf, store, wasm, webcil, xalz, zip};
use crate::support::{Outcome, cilplan, fixture, mutate};

#[test]
fn a_truncated_assembly_gets_one_line_and_the_rest_is_planned() {
    let directory = tempdir().unwrap();
    let bytes = fs::read(fixture("sample/Inventory.dll")).unwrap();
    fs::write(directory.path().join("Whole.dll"), &bytes).unwrap();
    for length in [0, 1, 0x40, 0x90, 0x190, 0x300, bytes.len() / 2, bytes.len() - 1] {
        fs::write(directory.path().join("Cut.dll"), &bytes[..length]).unwrap();
        let outcome = plan(directory.path()).exits(2);
        let errors: Vec<_> = outcome.stderr.lines().filter(|it| it.starts_with("error")).collect();
        assert!(matches!(errors[..], [it] if it.contains("Cut.dll: damaged: ")), "{errors:?}");
        assert!(errors[0].contains(" at offset 0x"));
        assert!(outcome.stdout.contains("Planned 1 assembly"));
        assert!(scan(&directory).exits(2).rows()[0]["error"].is_string());
    }
}

#[test]
fn if_nothing_is_readable_the_old_plan_stays() {
    let directory = tempdir().unwrap();
    fs::write(directory.path().join("Text.dll"), "not an assembly").unwrap();
    fs::write(directory.path().join("test.plan"), "the old plan").unwrap();
    plan(directory.path()).exits(2);
    assert_eq!(fs::read_to_string(directory.path().join("test.plan")).unwrap(), "the old plan");
}

#[test]
fn no_mutation_crashes_or_hangs_a_command() {
    let root = tempdir().unwrap();
    let originals = [
        "sample/Shop.exe",
        "sample/Inventory.dll",
        "security/forms.dll",
        "security/xml_blob.dll",
        "security-rules/framework.dll",
    ];
    let mut random = fastrand::Rng::with_seed(335);
    for (number, original) in originals.iter().cycle().take(600).enumerate() {
        let mut bytes = fs::read(fixture(original)).unwrap();
        mutate(&mut bytes, &mut random);
        fs::write(root.path().join(format!("{number}.dll")), bytes).unwrap();
    }

    let written = root.path().join("written");
    let written = written.to_str().unwrap();
    let commands = [
        &["scan"][..],
        &["security"],
        &["check"],
        &["check", "--target", "framework"],
        &["check", "--target", "sql-safe", "--entry-point"],
        &["demands"],
        &["escapes"],
        &["report", "-o", written],
        &["plan", "--entry-point", "-o", written],
        &["plan", "-o", written],
    ];
    let mut refusals = Vec::new();
    for arguments in commands {
        let mut command = cilplan();
        command.args(arguments).arg(root.path()).timeout(Duration::from_secs(120));
        command.args(["--no-default-references", "-r", "fixtures/sample"]);
        let stderr = Outcome::of(&mut command).exits(2).stderr;
        let errors = stderr.lines().filter(|line| line.starts_with("error"));
        let errors = BTreeSet::from_iter(errors.map(str::to_owned));
        assert!(errors.iter().all(|line| line.contains(".dll: ")), "{arguments:?}: {stderr}");
        refusals.push(errors);
    }
    assert!(refusals.iter().all(|it| *it == refusals[0]), "the commands refuse different files");
    Outcome::of(cilplan().args(["verify", written])).exits(0);
}

#[test]
fn no_mutation_of_a_container_crashes_a_command() {
    let [till, relay] = till_and_relay();
    let both = [("Till.dll", &*xalz(&till)), ("Relay.dll", &relay)];
    let originals = [
        ("zip", zip(&[("a.nupkg", &zip(&both))])),
        ("exe", input("bundles/compressed/Till")),
        ("exe", input("bundles/net3/Till")),
        ("wasm", wasm(&webcil(&till, 0))),
        ("dll", xalz(&till)),
        ("blob.so", elf(&store(2, &both))),
    ];
    let (tree, mut random) = (Tree::of(&[]), fastrand::Rng::with_seed(335));
    for (number, (extension, original)) in originals.iter().cycle().take(600).enumerate() {
        // What describes a container lies at one of its ends.
        let (mut bytes, start) = (original.clone(), [0, original.len() - 300][random.usize(..2)]);
        mutate(&mut bytes[start..][..300], &mut random);
        tree.write(&format!("libassemblies.{number}.{extension}"), &bytes);
    }
    for command in ["scan .", "check ."] {
        let stderr = tree.run(command).exits(2).stderr;
        let mut errors = stderr.lines().filter(|line| line.starts_with("error"));
        assert!(errors.all(|line| line.contains("libassemblies.")), "{stderr}");
    }
}
