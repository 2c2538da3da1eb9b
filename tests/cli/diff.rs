//! `diff`, on the two releases in `fixtures/diff/Till.cs` and on the changes that .NET has judged.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Outcome, cilplan, fixture};

const OLD: &str = "fixtures/diff/1.0/Till.dll";
const NEW: &str = "fixtures/diff/1.1/Till.dll";

fn diff(old: impl AsRef<Path>, new: impl AsRef<Path>, more: &[&str]) -> Outcome {
    let paths = [old.as_ref(), new.as_ref()];
    Outcome::of(cilplan().args(["diff", "--no-default-references"]).args(paths).args(more))
}

fn rows(old: impl AsRef<Path>, new: impl AsRef<Path>) -> Vec<Value> {
    diff(old, new, &["--format", "jsonl", "--fail-on", "none"]).exits(0).rows()
}

/// The change, item and concern of each row of one kind.
fn of_kind(rows: &[Value], kind: &str) -> Value {
    let rows = rows.iter().filter(|row| row["kind"] == kind);
    rows.map(|row| json!([row["change"], row["item"], row["concern"]])).collect()
}

#[test]
fn a_new_capability_or_a_new_constant_is_a_gain_and_comes_first() {
    let rows = rows(OLD, NEW);
    let expected =
        json!([["added", "network", "capability"], ["changed", "file-read", "capability"]]);
    assert_eq!(of_kind(&rows, "capability"), expected);
    assert_eq!([&rows[0]["detail"], &rows[1]["detail"]], ["for stats.example", "now for keys.txt"]);
    assert_eq!(rows[0]["steps"][0]["method"], "Till::Report");
    assert_eq!(of_kind(&rows, "pinvoke"), json!([["added", "libc!getuid", null]]));
}

#[test]
fn a_guard_is_lost_only_if_more_callers_get_through() {
    let expected = json!([
        ["removed", "Till::Close", "guard"],
        ["added", "Till::Process", "guard"],
        ["removed", "Till::Refund", "guard"],
        ["changed", "Till::Void", "guard"],
        ["added", "Safe", null],
        ["removed", "Safe::Open", null],
        ["changed", "Till::Count", null],
    ]);
    assert_eq!(of_kind(&rows(OLD, NEW), "security"), expected);
}

#[test]
fn a_method_that_moves_to_a_base_class_breaks_nothing() {
    let expected = json!([
        ["removed", "Till::Total", "break"],
        ["added", "Counter::Ring", null],
        ["changed", "Till::Drawers", null],
        ["added", "Till::Report", null],
        ["changed", "Till::Ring", null],
        ["added", "Till::Total", null],
    ]);
    assert_eq!(of_kind(&rows(OLD, NEW), "api"), expected);
}

#[test]
fn guards_and_overrides_are_followed_through_bases_and_helpers() {
    let mut found = rows("fixtures/diff/vault/old", "fixtures/diff/vault/new");
    found.retain(|row| !row["concern"].is_null());
    let lost = json!([
        ["removed", "Hatch::Inspect", "guard"],
        ["removed", "Vault::Deleted", "guard"],
        ["changed", "Vault::Empty", "guard"],
        ["removed", "Vault::Open", "guard"],
    ]);
    assert_eq!(of_kind(&found, "security"), lost);
    assert_eq!(of_kind(&found, "api"), json!([["added", "Vault::Lock", "break"]]));
}

#[test]
fn a_dropped_framework_breaks_unless_another_serves_its_users() {
    for (before, after, status) in [
        ("lib/net48", "lib/net45", 0),
        ("lib/net45", "lib/net48", 1),
        ("lib/net45", "tools/net45", 1),
    ] {
        let directory = tempfile::tempdir().unwrap();
        let [old, new] = [("old", before), ("new", after)].map(|(release, folder)| {
            let folder = directory.path().join(release).join(folder);
            fs::create_dir_all(&folder).unwrap();
            fs::copy(fixture("diff/1.0/Till.dll"), folder.join("Till.dll")).unwrap();
            directory.path().join(release)
        });
        diff(old, new, &[]).exits(status);
    }
}

#[test]
fn going_back_a_version_or_dropping_a_friend_breaks() {
    let of =
        |concern: Value| json!([["changed", "Till", concern], ["removed", "Till.Audit", concern]]);
    assert_eq!(of_kind(&rows(NEW, OLD), "assembly"), of(json!("break")));
    let forward = json!([["changed", "Till", null], ["added", "Till.Audit", null]]);
    assert_eq!(of_kind(&rows(OLD, NEW), "assembly"), forward);
    assert_eq!(of_kind(&rows(OLD, NEW), "reference"), json!([["added", "System", null]]));
}

#[test]
fn a_rebuild_gives_no_row() {
    let outcome = diff("fixtures/diff/1.0", "fixtures/diff/debug", &["--format", "jsonl"]);
    assert_eq!(outcome.exits(0).stdout, "");
}

#[test]
fn the_status_follows_the_chosen_concerns() {
    diff(OLD, NEW, &[]).exits(1);
    diff(OLD, NEW, &["--fail-on", "guard"]).exits(1);
    diff(NEW, OLD, &["--fail-on", "break"]).exits(1);
    diff(NEW, OLD, &["--fail-on", "capability"]).exits(0);
    assert_eq!(diff(OLD, "fixtures/diff/absent", &[]).exits(2).stdout, "");
}

#[test]
fn frameworks_are_compared_like_with_like() {
    let directory = tempfile::tempdir().unwrap();
    for (folder, library) in [
        ("old/Till.1.0/lib/net45", OLD),
        ("old/Till.1.0/lib/net48", NEW),
        ("new/Till.1.1/lib/net45", NEW),
        ("new/Till.1.1/lib/net48", NEW),
    ] {
        fs::create_dir_all(directory.path().join(folder)).unwrap();
        fs::copy(fixture("..").join(library), directory.path().join(folder).join("Till.dll"))
            .unwrap();
    }
    let found = rows(directory.path().join("old"), directory.path().join("new"));
    assert_eq!(found.len(), rows(OLD, NEW).len());
    assert!(found.iter().all(|row| row["folders"] == json!(["Till.1.1/lib/net45"])));
}

#[test]
fn markdown_has_every_name_in_a_code_span() {
    let comment = diff(OLD, NEW, &["--format", "markdown"]).exits(1).stdout;
    let row = "| `Till` | removed API | `Decimal Till.Total(Decimal)` | `throws MissingMethodException` |";
    assert!(comment.contains("### Breaking changes") && comment.contains(row), "{comment}");
}

/// `App.dll` is left out, so that only the libraries themselves can tell. They cannot know which
/// internals a friend uses: that takes the next test.
#[test]
fn every_change_that_throws_on_dotnet_is_breaking() {
    let flags = ["--format", "jsonl", "--exclude", "App.dll"];
    let rows = diff("fixtures/linking/before", "fixtures/linking/changed", &flags).exits(1).rows();
    let is_breaking = |case: &str| {
        let assembly = match case {
            "friend_dropped" => "Polyfilled",
            "assembly_missing" => "Optional",
            "assembly_older" => "Older",
            "assembly_only_for_reference" => "Facade",
            _ => "",
        };
        let is_of_case = |row: &&Value| {
            row["item"].as_str().unwrap().starts_with(&format!("{case}."))
                || row["kind"] == "assembly" && row["assembly"] == assembly
        };
        rows.iter().filter(is_of_case).any(|row| row["breaking"] == true)
    };
    let outcomes = fs::read_to_string(fixture("linking/outcomes.txt")).unwrap();
    let throwing = outcomes.lines().filter_map(|it| it.split_once(' ')).filter(|it| it.1 != "runs");
    let missed = Vec::from_iter(throwing.map(|it| it.0).filter(|case| !is_breaking(case)));
    assert_eq!(missed, ["friend_meets_private"]);

    // Other cases run too, but would throw in a program that used the library otherwise.
    let harmless = [
        "type_forwarded",
        "base_inserted",
        "struct_grows",
        "enum_member_removed",
        "method_to_base",
        "method_to_generic_base",
        "parameter_renamed",
        "parameter_ref_to_out_or_in",
        "field_to_static",
        "field_to_readonly",
        "constant_removed",
        "friend_kept",
        "interface_gains_default",
        "constraint_removed",
    ];
    for case in harmless {
        assert!(outcomes.contains(&format!("{case} runs")) && !is_breaking(case), "{case}");
    }
}

#[test]
fn losing_an_internal_breaks_the_friend_that_uses_it() {
    let directory = tempfile::tempdir().unwrap();
    let [old, new] = ["before", "changed"].map(|release| {
        let folder = directory.path().join(release);
        fs::create_dir(&folder).unwrap();
        fs::copy(fixture("linking/changed/App.dll"), folder.join("App.dll")).unwrap();
        fs::copy(fixture(&format!("linking/{release}/Friendly.dll")), folder.join("Friendly.dll"))
            .unwrap();
        folder
    });
    let found = rows(old, new);
    assert_eq!([&found[0]["assembly"], &found[0]["exception"]], ["App", "MethodAccessException"]);
}
