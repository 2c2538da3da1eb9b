use std::fs;

use assert_cmd::Command;
use cilplan_analyzer::metadata::rows;
use cilplan_analyzer::{Bytes, Image};

use super::App;
use crate::support::{Outcome, fixture};

const EXPORT: &str = "export app.plan --format roots -o Roots.dll";
const CASES: [&str; 7] =
    ["interface", "mixed", "through", "modified", "private", "struct", "reflection"];

/// How `Missed.exe` ends when Mono has no code for a method.
const NEEDS_JIT: i32 = 70;

#[test]
fn roots_call_what_only_dispatch_reaches_and_are_the_same_each_time() {
    let app = App::new();
    app.cilplan("plan Shapes.exe --entry-point --no-default-references -o app.plan").exits(0);
    assert!(app.cilplan(EXPORT).exits(0).stdout.contains("Mono finds them by itself"));
    let first = fs::read(app.file("Roots.dll")).unwrap();
    app.cilplan("plan Shapes.exe -j1 --entry-point --no-default-references -o app.plan").exits(0);
    app.cilplan(EXPORT).exits(0);
    assert_eq!(fs::read(app.file("Roots.dll")).unwrap(), first);

    let roots = Image::parse(Bytes::from(first)).unwrap();
    assert_eq!(roots.metadata().name(), "Roots");
    assert!(roots.metadata().rows::<rows::MemberRef>().any(|it| it.name() == "Visit"));
    let scanned = app.cilplan("scan Roots.dll --format jsonl").exits(0).rows();
    assert_eq!(scanned[0]["generic_sites"], 0);
}

#[test]
fn roots_replace_no_other_assembly() {
    let app = App::new();
    app.cilplan("plan Shapes.exe --entry-point --no-default-references -o app.plan").exits(0);
    let error = app.cilplan("export app.plan --format roots -o Shapes.exe").exits(2).stderr;
    assert!(error.contains("Shapes.exe: the roots would replace an assembly"), "{error}");
}

#[test]
fn a_plan_without_roots_is_refused_with_its_cure() {
    let app = App::new();
    for plan in ["frozen/sample-v1.plan", "frozen/startup-v1.plan"] {
        fs::copy(fixture(plan), app.file("app.plan")).unwrap();
        let error = app.cilplan(EXPORT).exits(2).stderr;
        assert!(error.contains("app.plan: the plan has no roots"), "{error}");
        assert!(!app.file("Roots.dll").exists());
    }
}

#[test]
#[ignore = "needs Mono and binutils"]
fn each_case_needs_the_jit_until_its_roots_are_loaded() {
    let app = App::new();
    fs::copy(fixture("mono-aot/Missed.exe"), app.file("Missed.exe")).unwrap();
    app.cilplan("plan Missed.exe --entry-point --no-allocations -o app.plan").exits(0);
    app.cilplan(EXPORT).exits(0);

    fs::copy("/usr/lib/mono/4.5/mscorlib.dll", app.file("mscorlib.dll")).unwrap();
    let mono = |words: &[&str]| {
        let mut command = Command::new("mono");
        Outcome::of(command.current_dir(&app.0).env("MONO_PATH", app.0.path()).args(words))
    };
    for assembly in ["mscorlib.dll", "Missed.exe", "Roots.dll"] {
        mono(&["--aot=full,nodebug", assembly]).exits(0);
    }
    for case in CASES {
        assert_eq!(mono(&["--full-aot", "Missed.exe", case]).status, NEEDS_JIT, "{case}");
        assert_eq!(mono(&["--full-aot", "Missed.exe", case, "Roots"]).status, 0, "{case}");
    }
}
