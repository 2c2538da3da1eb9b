//! Binding references as a program's host does. The major version of a file tells which one it is.

mod app_config;
mod deps;
mod real_hosts;
mod roll_forward;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::craft::Assembly;
use crate::support::{Outcome, cilplan};

const NET_CORE: &str = "Microsoft.NETCore.App";

/// A folder with an installation of .NET in `dotnet`, and programs anywhere else.
struct Machine(TempDir);

impl Machine {
    fn new() -> Self {
        let machine = Self(tempfile::tempdir().unwrap());
        fs::create_dir_all(machine.path("dotnet/shared")).unwrap();
        machine
    }

    fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    fn assembly(&self, folder: &str, name: &str, major: u16, references: &[&str]) {
        let mut assembly = Assembly::with_version(name, major);
        references.iter().for_each(|name| _ = assembly.reference(name, 1));
        assembly.save(self.path(folder));
    }

    /// Installs a version of a shared framework with these assemblies, and gives its folder.
    fn install(&self, name: &str, version: &str, assemblies: &[(&str, u16)]) -> String {
        let folder = format!("dotnet/shared/{name}/{version}");
        assemblies.iter().for_each(|&(name, major)| self.assembly(&folder, name, major, &[]));
        self.write(&format!("{folder}/{name}.deps.json"), deps(library(assemblies)));
        folder
    }

    /// `FOLDER/App.dll`, for .NET 8.
    fn program(&self, folder: &str, references: &[&str]) {
        self.assembly(folder, "App", 1, references);
        let framework = json!({"framework": {"name": NET_CORE, "version": "8.0.0"}});
        self.write(&format!("{folder}/App.runtimeconfig.json"), runtime_config(framework));
    }

    fn plan(&self, arguments: &str) -> Outcome {
        let mut command = cilplan();
        command.current_dir(self.path("")).env("DOTNET_ROOT", self.path("dotnet"));
        command.env_remove("DOTNET_ROLL_FORWARD").args(["plan", "-o", "test.plan"]);
        Outcome::of(command.args(arguments.split(' '))).exits(0)
    }

    /// The major versions of the files called `name` that a plan of these inputs rests on.
    #[track_caller]
    fn bound(&self, arguments: &str, name: &str) -> Vec<u16> {
        self.plan(arguments);
        let mut show = cilplan();
        let rows =
            Outcome::of(show.args(["show", "--format", "jsonl"]).arg(self.path("test.plan")));
        let major = |row: &Value| row["version"].as_str()?.split('.').next()?.parse::<u16>().ok();
        let rows = rows.rows();
        let mut majors: Vec<u16> =
            rows.iter().filter(|row| row["module"] == name).filter_map(major).collect();
        majors.sort_unstable();
        majors
    }
}

fn runtime_config(options: Value) -> String {
    json!({ "runtimeOptions": options }).to_string()
}

/// A `deps.json` with one library.
fn deps(library: Value) -> String {
    json!({"runtimeTarget": {"name": "net"}, "targets": {"net": {"Library/1.0": library}}})
        .to_string()
}

/// A library of portable assemblies, each with the major version that is stated for it.
fn library(assemblies: &[(&str, u16)]) -> Value {
    let asset = |&(name, major): &(&str, u16)| {
        (format!("lib/net8.0/{name}.dll"), json!({"assemblyVersion": format!("{major}.0.0.0")}))
    };
    json!({"runtime": assemblies.iter().map(asset).collect::<serde_json::Map<_, _>>()})
}
