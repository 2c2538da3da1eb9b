//! The readers of the files that come with an assembly: PDBs and native libraries.

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use cilplan_analyzer::input::{Links, discover};
use cilplan_analyzer::native::Exports;
use cilplan_analyzer::pdb::{Pdb, SourceLocation, Span};
use cilplan_analyzer::{Workspace, WorkspaceOptions};
use cilplan_model::{Def, Table, Token};

use crate::support::{Outcome, dotnet_root, fixture};

/// Compares our answers with what `fixtures/check/Lines.cs` printed, and counts them.
fn assert_same_statements(folder: &Path, printed: &str) -> usize {
    let rows: Vec<Vec<&str>> = printed.lines().map(|line| line.split('\t').collect()).collect();
    for rows in rows.chunk_by(|a, b| a[0] == b[0]) {
        let mut workspace =
            Workspace::new(&[folder.join(rows[0][0])], &WorkspaceOptions::default());
        let module = workspace.next_wave().unwrap().modules().next().unwrap();
        for row in rows {
            let method = Def::new(module, Token::new(Table::MethodDef, row[1].parse().unwrap()));
            let SourceLocation { file, span } =
                workspace.source_location(method, row[2].parse().ok()).unwrap();
            let Span { line, column, end_line, end_column } = span.unwrap();
            assert_eq!(
                format!("{file} {line}:{column} {end_line}:{end_column}"),
                row[3],
                "{row:?}"
            );
        }
    }
    rows.len()
}

#[test]
fn statements_are_those_that_another_reader_finds() {
    let printed = fs::read_to_string(fixture("check/Lines.tsv")).unwrap();
    assert!(assert_same_statements(&fixture("check"), &printed) > 20);
}

#[test]
#[ignore = "needs the .NET SDK"]
fn statements_in_the_sdk_are_those_that_another_reader_finds() {
    let sources = discover(&[dotnet_root()], Links::Skip).sources;
    let managed = sources.iter().filter(|it| it.package().is_none() && it.open().is_ok());
    let mut dotnet = Command::new(dotnet_root().join("dotnet"));
    dotnet.args(["exec", "--runtimeconfig"]).arg(fixture("native/Imports.runtimeconfig.json"));
    dotnet.arg(fixture("check/Lines.dll")).args(managed.map(|source| source.path()));
    let compared =
        assert_same_statements(&PathBuf::new(), &Outcome::of(&mut dotnet).exits(0).stdout);
    assert!(compared > 1_000, "{compared}");
}

/// Copies of a fixture with a few bytes changed, some of them also cut short.
fn damaged(name: &str) -> impl Iterator<Item = Vec<u8>> + use<> {
    let (whole, mut random) = (fs::read(fixture(name)).unwrap(), fastrand::Rng::with_seed(1));
    (0..2_000).map(move |round| {
        let mut bytes = whole.clone();
        for _ in 0..random.usize(1..8) {
            let byte = [0, 0x7F, 0xFF, random.u8(..)][random.usize(..4)];
            bytes[random.usize(..whole.len())] = byte;
        }
        if round % 8 == 0 {
            bytes.truncate(random.usize(..whole.len()));
        }
        bytes
    })
}

#[test]
fn damaged_pdbs_are_read_or_refused() {
    let is_refused = |bytes: Vec<u8>| match Pdb::parse(bytes.into()) {
        Ok(pdb) => pdb.methods().any(|method| pdb.statement(method, u32::MAX).is_err()),
        Err(_) => true,
    };
    let refused = damaged("check/beside/Shop.pdb").map(is_refused).filter(|&it| it).count();
    assert!((1..2_000).contains(&refused), "{refused}");
}

#[test]
fn damaged_libraries_are_read_or_refused() {
    for library in [
        "linux-x64/native/libshapes.so",
        "osx-x64/native/libshapes.dylib",
        "win-x64/native/shapes.dll",
        "win-x86/native/Shapes.DLL",
    ] {
        let copies = damaged(&format!("native/runtimes/{library}"));
        let refused = copies.filter(|bytes| Exports::parse(bytes).is_err()).count();
        assert!((1..2_000).contains(&refused), "{library}: {refused}");
    }
}
