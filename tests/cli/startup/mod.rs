//! Instances, recordings and the startup hook.

mod deep;
mod hook;
mod list;
mod profile;
mod record;
mod replay;

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Outcome, Planned, cilplan, dotnet_root, fixture};

const APP: &str = "fixtures/startup/app/App.dll";

/// The status with which the program ends if nothing else happens.
const USUAL: i32 = 3;

fn methods(rows: &[Value]) -> Vec<&str> {
    rows.iter().map(|row| row["method"].as_str().unwrap()).collect()
}

/// `dotnet PROGRAM`, on what it takes for two cores.
fn dotnet(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(dotnet_root().join("dotnet"));
    command.current_dir(env!("CARGO_MANIFEST_DIR")).env("DOTNET_PROCESSOR_COUNT", "2");
    command.arg(program.as_ref());
    command
}

/// A directory for the files of one test.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn at(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// A copy of the program, with the next build of its library.
    fn rebuilt_app(&self) -> String {
        for name in ["app/App.dll", "app/App.runtimeconfig.json", "rebuilt/Library.dll"] {
            let from = fixture("startup").join(name);
            fs::copy(&from, self.0.path().join(from.file_name().unwrap())).unwrap();
        }
        self.at("App.dll").to_str().unwrap().to_owned()
    }

    /// A recording of these instances.
    fn recording(&self, program: &str, instances: &[Value]) -> String {
        let header = json!({"cilplan_recording": 1, "program": program});
        let lines: Vec<_> = [&header].into_iter().chain(instances).map(Value::to_string).collect();
        fs::write(self.at("written.jsonl"), lines.join("\n")).unwrap();
        self.at("written.jsonl").to_str().unwrap().to_owned()
    }

    /// Records the program, which must end with `status`.
    fn record(&self, steps: &[&str], status: i32) -> String {
        let path = self.at("recorded.jsonl");
        Outcome::of(cilplan().args(["record", "-o"]).arg(&path).arg(APP).args(steps)).exits(status);
        path.to_str().unwrap().to_owned()
    }
}

/// A type as a recording names it.
fn named(assembly: &str, name: &str, arguments: &[Value]) -> Value {
    json!({"assembly": assembly, "name": name, "arguments": arguments})
}

/// A generic method without parameters, as it was recorded from some other build.
fn recorded(owner: &Value, name: &str, argument: &Value) -> Value {
    json!({
        "owner": owner, "name": name, "parameters": 0, "arguments": [argument],
        "mvid": "00000000-0000-0000-0000-000000000001", "token": "0x06000001",
    })
}

/// The program's plan, with no framework.
fn plan_alone(options: &[&str]) -> Planned {
    Planned::new([APP, "--no-default-references", "--no-allocations"].iter().chain(options))
}

/// A program's plan, with the installed framework.
fn plan_whole(program: &str, options: &[&str]) -> Planned {
    Planned::new([program, "--entry-point", "--no-allocations"].iter().chain(options))
}
