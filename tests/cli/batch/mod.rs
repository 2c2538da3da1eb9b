//! Questions about many assemblies: what `scan` describes, `uses` and `index`.

mod description;
mod index;
mod uses;

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::fixture;

/// Writes a NuGet package of one fixture.
fn write_package(path: &Path, id: &str, library: &str) {
    let mut package = ZipWriter::new(File::create(path).unwrap());
    let nuspec =
        format!("<package><metadata><id>{id}</id><version>1.2.0-rc</version></metadata></package>");
    let content = fs::read(fixture(library)).unwrap();
    let library = format!("lib/net48/{}", library.rsplit('/').next().unwrap());
    for (name, bytes) in [(format!("{id}.nuspec"), nuspec.as_bytes()), (library, &content)] {
        package.start_file(name, SimpleFileOptions::default()).unwrap();
        package.write_all(bytes).unwrap();
    }
    package.finish().unwrap();
}
