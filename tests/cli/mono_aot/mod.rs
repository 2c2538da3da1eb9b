//! Generic instances on stock Mono: `record`, and `export --format aotprofile`.

mod export;
mod record;
mod roots;

use std::fs;
use std::path::PathBuf;

use assert_cmd::Command;

use crate::support::{Outcome, cilplan, fixture};

/// A copy of `Shapes.exe` in a directory of its own, where all commands run.
struct App(tempfile::TempDir);

impl App {
    fn new() -> Self {
        let app = Self(tempfile::tempdir().unwrap());
        fs::copy(fixture("mono-aot/Shapes.exe"), app.file("Shapes.exe")).unwrap();
        app
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn cilplan(&self, words: &str) -> Outcome {
        Outcome::of(cilplan().current_dir(&self.0).args(words.split(' ')))
    }

    fn mono(&self, words: &str) -> Outcome {
        Outcome::of(Command::new("mono").current_dir(&self.0).args(words.split(' ')))
    }

    /// The methods that Mono itself says that it compiles in a run.
    fn jitted(&self) -> Vec<String> {
        // With a full buffer, the program's own output would land inside the lines of the trace.
        let mut command = Command::new("stdbuf");
        command.current_dir(&self.0).args(["-oL", "mono", "-v", "Shapes.exe"]);
        let trace = Outcome::of(&mut command).exits(0).stdout;
        let methods = trace.lines().filter_map(|line| line.strip_prefix("Method "));
        methods.filter_map(|line| Some(line.split_once(" emitted at ")?.0.to_owned())).collect()
    }
}
