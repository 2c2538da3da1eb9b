//! Verdicts on random programs, against what .NET's garbage collector sees when they run.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use serde_json::Value;

use super::programs::Programs;
use crate::support::{Outcome, Planned, cilplan, dotnet_root};

const PROGRAMS: usize = 160;
const RUNTIME_CONFIGURATION: &str = r#"{"runtimeOptions": {
    "framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0"}, "rollForward": "LatestMajor",
    "configProperties": {"System.GC.Concurrent": false}}}"#;

#[test]
#[ignore = "needs .NET"]
fn no_proved_object_outlives_its_frame_or_meets_the_next() {
    let seed = std::env::var("CILPLAN_SEED").map_or(1, |seed| seed.parse().unwrap());
    let programs = Programs::generate(seed, PROGRAMS);
    let directory = tempfile::tempdir().unwrap();

    let tracked = compile(&directory.path().join("tracked"), &programs.tracked, "-define:TRACK");
    fs::write(tracked.with_extension("runtimeconfig.json"), RUNTIME_CONFIGURATION).unwrap();
    let facts = Outcome::of(dotnet().arg(&tracked)).exits(0).stdout;
    let lines_that = |fact: &str| -> BTreeSet<u64> {
        facts.lines().filter_map(|line| line.strip_prefix(fact)?.parse().ok()).collect()
    };
    let (ran, outlive, overlap) =
        (lines_that("ran "), lines_that("outlives "), lines_that("overlaps "));
    println!(
        "seed {seed}: {} sites, {} ran, {} outlived their frame, {} overlapped",
        programs.sites.len(),
        ran.len(),
        outlive.len(),
        overlap.len()
    );

    assert!(outlive.len() > 400 && overlap.len() > 10, "too little goes wrong in these programs");

    for (name, option) in [("debug", "-optimize-"), ("release", "-optimize+")] {
        let plain = compile(&directory.path().join(name), &programs.plain, option);
        let rows = Outcome::of(cilplan().args(["escapes", "--format", "jsonl"]).arg(&plain))
            .exits(0)
            .rows();
        // A plan takes shortcuts that `escapes` does not, so the proofs of both are tried.
        let planned = Planned::new([plain.to_str().unwrap()]).rows("allocations");
        let (planned, explained) = (proved_sites(&planned), proved_sites(&rows));
        let missed = (&explained - &planned).len();
        println!("{name}: the plan misses {missed} of {} proofs", explained.len());
        assert!(missed * 100 <= explained.len());
        let proved: BTreeSet<u64> = (rows.iter())
            .filter(|row| row["verdict"] == "stack" || planned.contains(&site(row)))
            .filter(|row| row["file"].as_str().unwrap().ends_with("Programs.cs"))
            .map(|row| row["line"].as_u64().unwrap())
            .collect();
        let tried = proved.intersection(&ran).count();
        println!("{name}: {tried} of those that ran are proved");
        assert_eq!(Vec::from_iter(&proved & &outlive), [0; 0], "lines that outlive their frame");
        assert_eq!(Vec::from_iter(&proved & &overlap), [0; 0], "lines whose objects overlap");
        assert!(tried > 1000, "too little is proved for the test to mean much");
    }
}

fn site(row: &Value) -> String {
    format!("{} at {}", row["token"], row["offset"])
}

fn proved_sites(rows: &[Value]) -> BTreeSet<String> {
    rows.iter().filter(|row| row["verdict"] == "stack").map(site).collect()
}

fn dotnet() -> Command {
    let mut command = Command::new(dotnet_root().join("dotnet"));
    command.env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
    command
}

/// Any one version that is installed in a folder of .NET.
fn installed(folder: &str) -> PathBuf {
    fs::read_dir(dotnet_root().join(folder)).unwrap().map(|it| it.unwrap().path()).max().unwrap()
}

fn compile(directory: &Path, source: &str, option: &str) -> PathBuf {
    fs::create_dir(directory).unwrap();
    fs::write(directory.join("Programs.cs"), source).unwrap();
    fs::write(directory.join("Prelude.cs"), include_str!("Prelude.cs")).unwrap();
    let framework = installed("shared/Microsoft.NETCore.App");
    let references =
        ["System.Private.CoreLib", "System.Runtime", "System.Collections", "System.Console"]
            .map(|name| format!("-r:{}.dll", framework.join(name).display()));
    let mut csc = dotnet();
    csc.arg(installed("sdk").join("Roslyn/bincore/csc.dll"))
        .current_dir(directory)
        .args(references);
    // Random code assigns what it never reads, and some of it to itself.
    csc.args(["-nologo", "-warnaserror", "-nowarn:219,1717", "-debug:embedded", option]);
    Outcome::of(csc.args(["-out:Programs.dll", "Programs.cs", "Prelude.cs"])).exits(0);
    directory.join("Programs.dll")
}
