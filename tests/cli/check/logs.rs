//! Names from an assembly in the logs of builds.

use assert_cmd::Command;

use super::Project;
use crate::support::{Outcome, cilplan, dotnet_root};

fn project() -> Project {
    Project::with(&[("check/Commands.dll", "Commands.dll")])
}

#[test]
fn no_name_is_a_workflow_command() {
    let project = project();
    project.run("plan Commands.dll -o a.plan").exits(0);
    let show = |part| Outcome::of(cilplan().arg("show").arg(project.path("a.plan")).args(part));
    let lines = ["check --min-level note", "check --format msbuild", "escapes", "scan"];
    let outcomes = lines.map(|line| project.run(&format!("{line} Commands.dll")));
    for outcome in outcomes.into_iter().chain([None, Some("allocations")].map(show)) {
        let log = outcome.stdout + &outcome.stderr;
        assert!(log.contains(":error"), "{log}");
        assert!(!log.lines().any(|line| line.trim_start().starts_with("::")), "{log}");
        assert!(!log.contains("##[") && !log.contains("##vso["), "{log}");
    }
}

#[test]
#[ignore = "needs the .NET SDK"]
fn no_name_is_an_error_or_a_warning_to_msbuild() {
    let project = project();
    let check = format!(
        "\"{}\" check Commands.dll --rule generic-expansion,pinvoke",
        env!("CARGO_BIN_EXE_cilplan")
    );
    let steps = format!("<Exec Command='{check} --format msbuild'/><Exec Command='{check}'/>");
    project.write("a.proj", format!("<Project><Target Name='Build'>{steps}</Target></Project>"));
    let mut msbuild = Command::new(dotnet_root().join("dotnet"));
    msbuild.args(["msbuild", "-nodeReuse:false", "-tl:off", "-clp:Summary"]);
    msbuild.arg(project.path("a.proj")).env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
    let log = Outcome::of(&mut msbuild).exits(0).stdout;
    // The one is the cycle's own.
    assert!(log.contains(" 1 Warning(s)") && log.contains("parse error handling"), "{log}");
}
