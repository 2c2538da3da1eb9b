//! Replaying all recorded methods, loading early, and the runtimes and programs that refuse.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::{APP, Scratch, USUAL, plan_whole};
use crate::support::{Outcome, Planned, cilplan, fixture, run};

const OTHER: &str = "fixtures/startup/other/Other.dll";

fn record(scratch: &Scratch, steps: &[&str]) -> String {
    let path = scratch.at("other.jsonl").to_str().unwrap().to_owned();
    run(["record", "-o", &path, OTHER].iter().chain(steps)).exits(0);
    path
}

fn run_with(plan: &Path, program: &str, steps: &[&str]) -> Outcome {
    let mut command = cilplan();
    command.env("DOTNET_PROCESSOR_COUNT", "2").args(["run", "--plan"]).arg(plan);
    Outcome::of(command.arg(program).args(steps))
}

fn lines(plan: &Planned, program: &str, steps: &[&str]) -> Vec<String> {
    run_with(&plan.path, program, steps).stdout.lines().map(str::to_owned).collect()
}

/// How many methods the main thread compiles for one step, once the hook is done.
fn compiled_for(plan: &Planned, step: &str) -> u32 {
    let lines = lines(plan, OTHER, &["warm", "count", "settle", "count", step, "count"]);
    let counts = Vec::from_iter(lines.iter().filter_map(|it| it.parse::<u32>().ok()));
    counts[2] - counts[1]
}

#[test]
#[ignore = "needs .NET"]
fn plain_and_virtual_methods_are_compiled_early_and_no_initializer_runs() {
    let scratch = Scratch::new();
    let plan = plan_whole(OTHER, &["--load-early", "--profile", &record(&scratch, &["greet"])]);
    assert_eq!(compiled_for(&plan, "greet"), 0);
    let expected = ["before", "static constructor", "field initializer"];
    assert_eq!(lines(&plan, OTHER, &["settle", "before", "greet"]), expected);
}

#[test]
#[cfg(unix)]
#[ignore = "needs .NET"]
fn a_caller_whose_compilation_binds_an_import_is_left_to_the_program() {
    let scratch = Scratch::new();
    let plan =
        plan_whole(OTHER, &["--load-early", "--profile", &record(&scratch, &["greet", "import"])]);
    let plan = cilplan_format::Plan::open(&plan.path).unwrap();
    let preloads = plan.preloads(plan.programs().unwrap()[0].0).unwrap();
    let names = Vec::from_iter(
        preloads.iter().map(|it| cilplan_model::notation::Notation::exact(&plan).method(it.method)),
    );
    let is_early = |name| names.iter().any(|it| it == name);
    assert!(is_early("Other::Greet") && !is_early("Other::Import"), "{names:?}");
}

#[test]
#[ignore = "needs .NET"]
fn assemblies_are_loaded_early_only_on_request() {
    let scratch = Scratch::new();
    let recording = record(&scratch, &["library"]);
    for (options, is_loaded) in [(&[][..], "False"), (&["--load-early"], "True")] {
        let plan = plan_whole(OTHER, &[options, &["--profile", &recording]].concat());
        assert_eq!(lines(&plan, OTHER, &["settle", "loaded?"]), [is_loaded]);
    }
}

#[test]
#[ignore = "needs .NET"]
fn loading_early_runs_no_module_initializer_even_under_a_stale_plan() {
    let scratch = Scratch::new();
    let (recording, app) = (scratch.record(&["library"], USUAL), scratch.rebuilt_app());
    for planned in [&app, APP] {
        let plan = plan_whole(planned, &["--load-early", "--profile", &recording]);
        let printed = lines(&plan, &app, &["settle", "before", "library"]);
        assert_eq!(printed, ["before", "module initializer"]);
    }
}

#[test]
#[ignore = "needs .NET"]
fn a_recording_serves_another_program_on_the_same_library() {
    let scratch = Scratch::new();
    let recording = scratch.record(&["library"], USUAL);
    // Only `Other.UseLibrary` itself is left.
    let plan = plan_whole(OTHER, &["--load-early", "--profile", &recording]);
    assert_eq!(compiled_for(&plan, "library"), 1);
}

#[test]
#[cfg(unix)]
#[ignore = "needs .NET"]
fn a_child_that_native_code_starts_is_not_hooked() {
    let scratch = Scratch::new();
    assert_eq!(lines(&plan_whole(OTHER, &[]), OTHER, &["child", "done"]), ["done"]);
    let output = scratch.at("child.jsonl");
    assert_eq!(run(["record", "-o", output.to_str().unwrap(), OTHER, "child"]).exits(0).stdout, "");
}

/// A copy of the program with another runtime configuration.
fn configured(scratch: &Scratch, version: &str, properties: &str) -> PathBuf {
    let framework = format!(r#"{{"name": "Microsoft.NETCore.App", "version": "{version}"}}"#);
    let options = format!(r#"{{"framework": {framework}, "configProperties": {{{properties}}}}}"#);
    fs::write(scratch.at("Shop.runtimeconfig.json"), format!(r#"{{"runtimeOptions": {options}}}"#))
        .unwrap();
    for name in ["Shop.exe", "Inventory.dll"] {
        fs::copy(fixture("sample").join(name), scratch.at(name)).unwrap();
    }
    scratch.at("Shop.exe")
}

#[test]
#[ignore = "needs .NET"]
fn a_program_without_events_cannot_be_recorded_and_says_so() {
    let scratch = Scratch::new();
    let switch = "System.Diagnostics.Tracing.EventSource.IsSupported";
    let program = configured(&scratch, "10.0.0", &format!(r#""{switch}": false"#));
    let outcome = Outcome::of(cilplan().args(["record", "-o"]).arg(scratch.at("r")).arg(program));
    assert!(outcome.exits(2).stderr.contains(switch) && !scratch.at("r").exists());
}

#[test]
#[ignore = "needs .NET 6 and 8"]
fn dotnet_8_is_recorded_and_dotnet_6_is_refused_in_one_line() {
    let scratch = Scratch::new();
    let on = |major: u32, arguments: [&str; 2], file| {
        let program = configured(&scratch, &format!("{major}.0.0"), "");
        let mut command = cilplan();
        command.env("DOTNET_ROOT", env::var_os(format!("DOTNET{major}_ROOT")).unwrap());
        Outcome::of(command.args(arguments).arg(scratch.at(file)).arg(program))
    };
    on(8, ["record", "-o"], "r").exits(0);
    assert!(fs::read_to_string(scratch.at("r")).unwrap().contains(r#""name":"Total""#));
    for outcome in [on(6, ["record", "-o"], "r").exits(2), on(6, ["run", "--plan"], "p").exits(0)] {
        let [line] = outcome.stderr.lines().collect::<Vec<_>>()[..] else { panic!("{outcome:?}") };
        assert!(line.contains("needs .NET 8") && outcome.stdout.contains("2 orders"), "{line}");
    }
}

/// The frozen plan holds for one build of the runtime. On any other, the hook must say so.
#[test]
#[ignore = "needs .NET"]
fn a_plan_of_format_1_still_runs() {
    let (scratch, plan) = (Scratch::new(), "fixtures/frozen/startup-v1.plan");
    let stats = scratch.at("stats");
    let mut command = cilplan();
    command.env("DOTNET_PROCESSOR_COUNT", "2").args(["run", "--plan", plan, "--stats"]).arg(&stats);
    let outcome = Outcome::of(command.args([APP, "load", "settle"])).exits(USUAL);
    let has_preloaded = !fs::read_to_string(stats).unwrap().contains(r#""preloaded":0"#);
    match run(["verify", plan, APP]).status {
        0 => assert!(has_preloaded && outcome.stderr.is_empty(), "{outcome:?}"),
        _ => assert!(
            has_preloaded || outcome.stderr.contains("not made from this System."),
            "{outcome:?}"
        ),
    }
}
