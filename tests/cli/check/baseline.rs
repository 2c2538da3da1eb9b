use super::{Project, as_saved_on_windows, columns};

const FROZEN: &str = "frozen/baseline-v1.json";

fn with_baseline() -> Project {
    let project = Project::shop();
    project.copy(FROZEN, "known.json");
    project
}

/// The frozen baseline as it is written now: a lambda goes by the method around it.
fn rewritten() -> String {
    let frozen = std::fs::read_to_string(crate::support::fixture(FROZEN)).unwrap();
    let frozen = frozen.replace("/<>c::<Imperative>b#", "::Imperative");
    let mut lines: Vec<_> = frozen.split_inclusive('\n').collect();
    lines.swap(3, 4);
    lines.concat()
}

#[test]
fn the_first_version_of_the_format_is_still_read_and_written() {
    let project = with_baseline();
    project.run("check bin --fail-on note").exits(1);
    assert!(project.findings("bin --fail-on note --baseline known.json").is_empty());

    project.run("check bin --fail-on note --baseline new/known.json --update-baseline").exits(0);
    assert_eq!(project.read("new/known.json"), rewritten());
}

#[test]
fn a_rebuild_shows_only_what_is_new() {
    let project = with_baseline();
    project.copy("check/next/Shop.exe", "elsewhere/Shop.exe");
    assert_eq!(
        columns(&project.findings("elsewhere --baseline known.json"), &["rule", "member"]),
        ["pinvoke Shop.Till::Eject", "pinvoke Shop.Till::Open"]
    );
}

#[test]
fn copies_of_an_assembly_share_their_entries() {
    let project = with_baseline();
    project.copy("check/embedded/Shop.exe", "bin/other/Shop.exe");
    assert!(project.findings("bin --baseline known.json").is_empty());
    project.run("check bin --baseline new.json --update-baseline").exits(0);
    assert_eq!(project.read("new.json"), rewritten());
}

#[test]
fn stale_entries_are_reported_at_their_lines_until_an_update() {
    let project = Project::shop();
    project.copy("check/next/Shop.exe", "next/Shop.exe");
    project.run("check next --baseline known.json --update-baseline").exits(0);

    let stale = project.findings("bin --baseline known.json");
    assert_eq!(
        columns(&stale, &["rule", "level", "path", "member"]),
        [
            "stale-baseline warning known.json Shop.Till::Eject",
            "stale-baseline warning known.json Shop.Till::Open"
        ]
    );
    let (text, line) = (project.read("known.json"), stale[0]["line"].as_u64().unwrap());
    assert!(text.lines().nth(line as usize - 1).unwrap().contains("Eject"));

    project.run("check bin --baseline known.json --update-baseline").exits(0);
    assert!(project.findings("bin --baseline known.json").is_empty());
}

#[test]
fn entries_of_rules_that_did_not_run_are_neither_stale_nor_dropped() {
    let project = with_baseline();
    project.configure("pinvoke = 'off'");
    assert!(project.findings("bin --baseline known.json").is_empty());
    project.run("check bin --baseline known.json --update-baseline").exits(0);
    assert_eq!(project.read("known.json"), rewritten());
}

#[test]
fn no_failure_costs_the_baseline() {
    let project = with_baseline();
    let before = project.read("known.json");
    project.write("damaged/Shop.exe", &std::fs::read(project.path("bin/Shop.exe")).unwrap()[..900]);
    project.write("empty/readme.txt", "");
    project.write("bad.toml", "[levels]\npinvoke = 'loud'");
    for arguments in ["damaged", "empty", "missing.dll", "bin --config bad.toml"] {
        let line = format!("check {arguments} --baseline known.json --update-baseline");
        let outcome = project.run(&line).exits(2);
        assert!(!outcome.stdout.contains("stale"), "{arguments}");
        assert_eq!(project.read("known.json"), before, "{arguments}");
    }
}

#[test]
fn a_bad_baseline_is_refused_with_its_line_and_left_alone() {
    let project = with_baseline();
    let good = project.read("known.json");
    for (from, to, complaint) in [
        ("\"version\": 1", "\"version\": 2", "known.json:2:14: unknown version 2"),
        ("\"findings\"", "\"finding\"", "known.json:3:11: unknown field `finding`"),
        ("\"member\"", "\"method\"", "known.json:4:"),
        ("\"pinvoke\"", "\"p-invoke\"", "unknown rule `p-invoke`; did you mean `pinvoke`?"),
        ("  ]", "<<<<<<< HEAD", "known.json:10:1: bad JSON: expected `,` or `]`"),
    ] {
        let bad = good.replacen(from, to, 1);
        project.write("known.json", &bad);
        let outcome = project.run("check bin --baseline known.json --update-baseline").exits(2);
        assert!(outcome.stderr.contains(complaint), "{}", outcome.stderr);
        assert_eq!(project.read("known.json"), bad);
    }
    let outcome = project.run("check bin --baseline absent.json").exits(2);
    assert!(outcome.stderr.contains("absent.json") && outcome.stderr.contains("--update-baseline"));
}

#[test]
fn a_baseline_saved_on_windows_is_the_same_baseline() {
    let project = with_baseline();
    for bytes in as_saved_on_windows(&project.read("known.json")) {
        project.write("known.json", bytes);
        assert!(project.findings("bin --baseline known.json").is_empty());
    }
}

#[test]
fn a_log_never_costs_the_baseline_or_the_findings() {
    let project = with_baseline();
    let known = project.read("known.json");
    project.run("check bin --baseline known.json --sarif known.json").exits(2);
    assert_eq!(project.read("known.json"), known);

    let outcome = project.run("check bin --rule pinvoke --sarif known.json/log.sarif").exits(2);
    assert!(
        outcome.stderr.contains("cannot write the log") && outcome.stdout.contains("Till.Open")
    );
}
