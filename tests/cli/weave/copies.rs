//! What a woven assembly holds.

use cilplan_analyzer::metadata::rows;

use super::{CLI_FLAGS, Folder, cli_header};
use crate::support::{fixture, mutate};

/// What `Guarded.cs` says cannot be woven.
const LEFT: [&str; 5] =
    ["Left::Abstract", "Left::Beside", "Left::Imperative", "Left::Link", "Left::getpid"];

fn ignored_checks(folder: &Folder, path: &str) -> Vec<serde_json::Value> {
    let words = format!("check {path} --no-default-references --target net --format jsonl");
    let mut rows = folder.cilplan(&words).rows();
    rows.retain(|it| it["rule"].as_str().unwrap().starts_with("ignored-"));
    rows
}

#[test]
fn check_reports_just_what_is_listed_as_not_woven() {
    let folder = Folder::new("framework");
    let mut listed = folder.weave("app/Guarded.dll -o out --format jsonl").exits(0).rows();
    listed.sort_by_key(|it| it["name"].to_string());
    assert_eq!(listed.iter().map(|it| it["name"].as_str().unwrap()).collect::<Vec<_>>(), LEFT);

    let tokens = |rows: &[serde_json::Value]| {
        rows.iter().map(|it| it["token"].to_string()).collect::<std::collections::BTreeSet<_>>()
    };
    let reported = ignored_checks(&folder, "out/Guarded.dll");
    assert_eq!((reported.len(), tokens(&reported)), (LEFT.len(), tokens(&listed)));
    assert!(ignored_checks(&folder, "app/Guarded.dll").len() > 20);
}

#[test]
fn each_distinct_set_is_made_once() {
    let folder = Folder::new("net");
    folder.weave("app -o out").exits(0);
    let woven = folder.image("out/Guarded.dll");
    let methods = woven.metadata().rows::<rows::MethodDef>();
    // Admin, Clerk, either, Åsa, ann as Clerk, authenticated, anonymous and the empty name.
    assert_eq!(methods.filter(|it| it.name().as_bytes().starts_with(b"Demand_")).count(), 8);
    assert_eq!(ignored_checks(&folder, "out/Guarded.dll").len(), 0);
    assert_ne!(woven.metadata().mvid(), folder.image("app/Guarded.dll").metadata().mvid());
}

#[test]
fn weaving_twice_changes_nothing() {
    let folder = Folder::new("framework");
    folder.weave("app -o once").exits(0);
    folder.weave("app -o again -j1").exits(0);
    assert!(folder.weave("once -o twice").exits(0).stdout.contains("Wove 0 methods"));
    for name in ["Guarded.dll", "Guarded.pdb", "Try.exe"] {
        let [once, again, twice] =
            ["once", "again", "twice"].map(|it| folder.read(&format!("{it}/{name}")));
        assert!(once == again && once == twice, "{name}");
    }
}

#[test]
fn a_strong_name_keeps_its_key_and_loses_its_signature() {
    const SIGNED: u8 = 8;
    let folder = Folder::new("net");
    let mut file = folder.read("app/Guarded.dll");
    let flags = cli_header(&file) + CLI_FLAGS;
    file[flags] |= SIGNED;
    folder.write("app/Guarded.dll", &file);
    assert!(folder.weave("app -o out").exits(0).stdout.contains("the strong-name signature"));
    let woven = folder.read("out/Guarded.dll");
    let last_header = woven.windows(8).rposition(|it| it == &file[flags - CLI_FLAGS..][..8]);
    assert_eq!(woven[last_header.unwrap() + CLI_FLAGS] & SIGNED, 0);
}

#[test]
fn a_mixed_mode_file_is_refused_and_the_rest_goes_on() {
    let folder = Folder::new("net");
    let mut file = folder.read("app/Guarded.dll");
    let flags = cli_header(&file) + CLI_FLAGS;
    file[flags] &= !1;
    folder.write("app/Mixed.dll", &file);
    folder.write("app/Cut.dll", &file[..700]);
    let error = folder.weave("app -o out").exits(2).stderr;
    assert!(error.contains("Mixed.dll: not woven: it is a mixed-mode assembly"), "{error}");
    let written =
        ["Mixed", "Cut", "Guarded"].map(|it| folder.path(&format!("out/{it}.dll")).exists());
    assert_eq!(written, [false, false, true]);
}

#[test]
fn damaged_files_are_woven_or_refused_without_a_crash() {
    let (folder, mut random) = (Folder::new("net"), fastrand::Rng::with_seed(15));
    let whole = std::fs::read(fixture("weave/net/Guarded.dll")).unwrap();
    for number in 0..300 {
        let mut file = whole.clone();
        // Every other one is hit in its headers.
        mutate(&mut file[..if number % 2 == 0 { 0x200 } else { whole.len() }], &mut random);
        folder.write(&format!("damaged/{number}.dll"), &file);
    }
    let outcome = folder.weave("damaged -o out").exits(2);
    assert!(outcome.stdout.matches("woven      ").count() > 100, "{}", outcome.stderr);
}
