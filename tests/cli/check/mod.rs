//! `check`, `explain` and `report`.

mod baseline;
mod browser;
mod companions;
mod config;
mod formats;
mod integrations;
mod logs;
mod manual;
mod native;
mod nuget;
mod places;
mod report;
mod report_page;
mod sarif;
mod scope;
mod sources;
mod windows;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Outcome, cilplan, fixture};

/// A temporary directory that stands for a user's checkout.
struct Project(tempfile::TempDir);

impl Project {
    /// A project with copies of fixtures, each given as its name there and its name here.
    fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        for (from, to) in files {
            project.copy(from, to);
        }
        project
    }

    /// A project with `Shop.exe` in `bin`, and no rules but those of the native surface.
    fn shop() -> Self {
        let project = Self::with(&[("check/beside/Shop.exe", "bin/Shop.exe")]);
        project.configure("");
        project
    }

    /// Writes a configuration that turns the other families off, so that their changes do not show
    /// here. `tables` continues the `[levels]` table.
    fn configure(&self, tables: &str) {
        let kept = ["Native surface", "Inputs and exemptions"];
        let others = cilplan_checks::Family::all().iter().filter(|it| !kept.contains(&it.title));
        let ids = others.flat_map(|family| family.rules).map(|rule| rule.id);
        let off: String = ids.map(|id| format!("{id} = 'off'\n")).collect();
        self.write(
            "cilplan.toml",
            format!("[levels]\nunresolved-reference = 'off'\n{off}{tables}"),
        );
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn copy(&self, from: &str, to: &str) {
        self.write(to, fs::read(fixture(from)).unwrap());
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes a zip package of fixtures.
    fn pack(&self, name: &str, files: &[(&str, &str)]) {
        let mut package = zip::ZipWriter::new(fs::File::create(self.path(name)).unwrap());
        for (from, to) in files {
            package.start_file(*to, zip::write::SimpleFileOptions::default()).unwrap();
            package.write_all(&fs::read(fixture(from)).unwrap()).unwrap();
        }
        package.finish().unwrap();
    }

    /// Runs a command line, whose arguments hold no spaces, without the installed framework.
    fn run(&self, line: &str) -> Outcome {
        run_in(self.0.path(), line)
    }

    /// The findings of a `check` that does not fail.
    #[track_caller]
    fn findings(&self, arguments: &str) -> Vec<Value> {
        self.run(&format!("check --format jsonl {arguments}")).exits(0).rows()
    }
}

fn run_in(directory: &Path, line: &str) -> Outcome {
    let mut command = cilplan();
    command.current_dir(directory).env_remove("GITHUB_WORKSPACE");
    Outcome::of(command.args(line.split_whitespace()).arg("--no-default-references"))
}

/// Some fields of each row, joined by spaces.
fn columns(rows: &[Value], fields: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let line = |row: &Value| fields.iter().map(|field| text(&row[field])).collect::<Vec<_>>();
    rows.iter().map(|row| line(row).join(" ")).collect()
}

/// A text as Windows tools save it: with CRLF, and a byte order mark in UTF-8 or in UTF-16.
fn as_saved_on_windows(text: &str) -> [Vec<u8>; 2] {
    let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [text.encode_utf16().flat_map(u16::to_le_bytes).collect(), text.into_bytes()]
}
