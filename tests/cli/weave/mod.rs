//! `cilplan weave`.

mod copies;
mod files;
mod runtime;

use std::fs;
use std::path::PathBuf;

use cilplan_analyzer::Image;

use crate::support::{Outcome, cilplan, fixture};

/// A directory in which all commands run, with the fixture's program and library in `app`.
struct Folder(tempfile::TempDir);

impl Folder {
    /// `build` is `framework` or `net`.
    fn new(build: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for file in fs::read_dir(fixture("weave").join(build)).unwrap().map(Result::unwrap) {
            let name = format!("app/{}", file.file_name().display());
            folder.write(&name, &fs::read(file.path()).unwrap());
        }
        folder.write("app/Try.exe", &fs::read(fixture("weave/Try.exe")).unwrap());
        let settings = fs::read(fixture("sample/Shop.runtimeconfig.json")).unwrap();
        folder.write("app/Try.runtimeconfig.json", &settings);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    fn image(&self, name: &str) -> Image {
        Image::parse(self.read(name).into()).unwrap()
    }

    fn cilplan(&self, words: &str) -> Outcome {
        Outcome::of(cilplan().current_dir(&self.0).args(words.split(' ')))
    }

    fn weave(&self, words: &str) -> Outcome {
        self.cilplan(&format!("weave --no-default-references {words}"))
    }
}

/// Where the CLI header of a file that was never rewritten starts: it is 72 bytes, of version 2.5.
fn cli_header(file: &[u8]) -> usize {
    file.windows(8).position(|it| it == [72, 0, 0, 0, 2, 0, 5, 0]).unwrap()
}

/// The offset of the flags in the CLI header.
const CLI_FLAGS: usize = 16;
