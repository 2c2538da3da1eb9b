//! What breaks in a port to modern .NET, in a transparent assembly, and in SQL Server.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

use super::{items, jsonl, text};
use crate::support::{dotnet_root, fixture, run};

const PORT: &str = "fixtures/porting/Port.exe";

/// The class of `Port.exe` that has the cases of each rule.
const CLASSES: [(&str, &str); 4] = [
    ("stubbed-permission-logic", "StubbedPermissionLogic"),
    ("grant-query", "GrantQuery"),
    ("unsupported-security-call", "UnsupportedSecurityCall"),
    ("unsupported-call", "UnsupportedCall"),
];

fn with_frameworks(line: &str) -> Vec<Value> {
    run(line.split(' ').chain(["--format", "jsonl"])).rows()
}

/// The members that the rules of this prefix report, each with the message of its finding.
fn reported<'a>(findings: &'a [Value], rule: &str) -> BTreeMap<&'a str, &'a str> {
    let of_rule = findings.iter().filter(|row| text(row, "rule").starts_with(rule));
    let places = of_rule.flat_map(|row| {
        let places = items(row, "steps").iter().chain([row]);
        places.map(move |place| (text(place, "member"), text(row, "message")))
    });
    places.collect()
}

/// The wanted words in the code of a fixture.
fn names_in(source: &str, is_wanted: impl Fn(&str) -> bool) -> BTreeSet<String> {
    let code = source.lines().filter(|line| !line.starts_with("//"));
    let words = code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric()));
    words.filter(|word| is_wanted(word)).map(str::to_owned).collect()
}

fn source(name: &str) -> String {
    fs::read_to_string(fixture("porting").join(name)).unwrap()
}

fn cases_of(class: &str) -> BTreeSet<String> {
    let source = source("Port.cs");
    let body = source.split(&format!("class {class}\n")).nth(1).unwrap().split("\n}").next();
    let methods = body.unwrap().split("public static bool ").skip(1);
    methods.map(|rest| format!("{class}::{}", rest.split('(').next().unwrap())).collect()
}

#[test]
fn security_code_that_changes_is_found_without_references() {
    let rows = jsonl(&format!("check {PORT}")).exits(1).rows();
    for (rule, class) in &CLASSES[..3] {
        let mut found: BTreeSet<_> = reported(&rows, rule).into_keys().map(str::to_owned).collect();
        // It also asks the set that it gets.
        found.retain(|it| it != "GrantQuery::OfDomain" || *rule == "grant-query");
        assert_eq!(found, cases_of(class), "{rule}");
    }
    assert!(reported(&rows, "ignored-custom-permission").is_empty());
    assert!(reported(&rows, "unsupported-call").is_empty(), "it is not being ported");
}

#[test]
fn harmless_code_that_needs_the_package_is_a_warning_until_that_is_deployed() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("Port.exe");
    fs::copy(fixture("porting/Port.exe"), &program).unwrap();
    let harmless = || {
        let rows = super::jsonl_on("check", &program).rows();
        rows.into_iter().find(|row| row["rule"] == "harmless-security").unwrap()
    };
    let row = harmless();
    assert_eq!(row["level"], "warning");
    assert!(text(&row, "message").ends_with("without System.Security.Permissions"), "{row}");
    fs::write(folder.path().join("System.Security.Permissions.dll"), "").unwrap();
    assert_eq!(harmless()["level"], "note");
}

/// What each method of some classes returns or throws on .NET, with these assemblies of PowerShell.
fn outcomes(folder: &Path, assemblies: &[&str], classes: &[&str]) -> BTreeMap<String, String> {
    let powershell = Path::new(&env::var_os("POWERSHELL_HOME").unwrap()).to_owned();
    for name in assemblies.iter().map(|name| format!("{name}.dll")) {
        fs::copy(powershell.join(&name), folder.join(name)).unwrap();
    }
    fs::copy(fixture("porting/Port.exe"), folder.join("Port.exe")).unwrap();
    let mut dotnet = Command::new(dotnet_root().join("dotnet"));
    dotnet.args(["exec", "--roll-forward", "LatestMajor", "--runtimeconfig"]);
    dotnet.arg(fixture("native/Imports.runtimeconfig.json")).arg(folder.join("Port.exe"));
    let output = String::from_utf8(dotnet.args(classes).output().unwrap().stdout).unwrap();
    let pairs = output.lines().filter_map(|line| line.split_once(' '));
    pairs.map(|(method, outcome)| (method.to_owned(), outcome.to_owned())).collect()
}

#[test]
#[ignore = "needs .NET and PowerShell"]
fn dotnet_does_what_each_finding_says() {
    let folder = tempfile::tempdir().unwrap();
    let without = outcomes(folder.path(), &[], &["Unchanged"]);
    assert_eq!(without["Unchanged::OwnDemand"], "FileNotFoundException");

    let packages = ["System.Security.Permissions", "System.Windows.Extensions", "System.CodeDom"];
    let unchanged = outcomes(folder.path(), &packages, &["Unchanged"]);
    assert!(unchanged.len() == 5 && unchanged.values().all(|it| it == "True"), "{unchanged:?}");

    let line = ["check", "--target", "net", "--format", "jsonl"];
    let rows = run(line.into_iter().chain(folder.path().join("Port.exe").to_str())).rows();
    for (rule, class) in CLASSES {
        let (outcomes, claims) = (outcomes(folder.path(), &[], &[class]), reported(&rows, rule));
        assert_eq!(outcomes.len(), cases_of(class).len());
        assert!(claims.keys().all(|it| !it.starts_with("Unchanged")), "{claims:?}");
        for (method, outcome) in outcomes {
            let claim = claims.get(&*method).unwrap_or_else(|| panic!("{method} is not reported"));
            let expected = claim.split("throws `").nth(1).and_then(|it| it.split('`').next());
            assert_eq!(outcome, expected.unwrap_or("False"), "{claim}");
        }
    }
}

fn assert_transparency(rows: &[Value], is_expected: impl Fn(&str) -> bool) {
    let classes = reported(rows, "transparency-mismatch").into_keys();
    let classes = classes.map(|it| it.split("::").next().unwrap().to_owned());
    assert_eq!(BTreeSet::from_iter(classes), names_in(&source("Transparency.cs"), is_expected));
}

#[test]
fn transparency_must_match_that_of_the_base() {
    let line = "check fixtures/porting/Transparency.dll --target framework";
    assert_transparency(&jsonl(line).exits(1).rows(), |name| name.starts_with("Bad"));
}

#[test]
#[ignore = "needs Mono"]
fn the_transparency_of_the_framework_is_that_of_its_reference_assemblies() {
    let rows = with_frameworks("check fixtures/porting/Transparency.dll --target framework");
    assert_transparency(&rows, |name| name.contains("Bad"));
}

/// These load on .NET Framework, so any finding would be false.
#[test]
#[ignore = "needs Mono"]
fn the_transparency_of_net_framework_itself_matches() {
    let folder = tempfile::tempdir().unwrap();
    for name in
        ["System.Runtime.Serialization.dll", "System.Net.Http.dll", "System.IdentityModel.dll"]
    {
        fs::copy(Path::new("/usr/lib/mono/4.8-api").join(name), folder.path().join(name)).unwrap();
    }
    let line = ["check", "--target", "framework", "--format", "jsonl"];
    let rows = run(line.into_iter().chain(folder.path().to_str())).rows();
    assert_eq!(reported(&rows, "transparency-mismatch"), BTreeMap::new());
}

#[test]
fn sql_server_refuses_other_connections_listeners_and_addresses_of_read_only_fields() {
    for (target, prefixes) in [("safe", &["Bad", "Worse"][..]), ("external", &["Worse"])] {
        let rows =
            jsonl(&format!("check fixtures/porting/Procedures.dll --target sql-{target}")).rows();
        let methods = reported(&rows, "sql-").into_keys().map(|it| it.replace("Procedures::", ""));
        let is_refused = |name: &str| prefixes.iter().any(|it| name.starts_with(it));
        assert_eq!(BTreeSet::from_iter(methods), names_in(&source("Procedures.cs"), is_refused));
    }
}
