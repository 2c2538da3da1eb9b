//! A file that is something else is called what it is.

use super::tree::{Tree, input};

#[test]
fn each_gets_a_line_on_what_to_pass_instead() {
    let utf16: Vec<u8> = "\u{FEFF}<Project />".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let pointer = b"version https://git-lfs.github.com/spec/v1\n";
    let files: [(&str, &[u8], &str); 8] = [
        ("App.csproj", b"<Project Sdk=\"Microsoft.NET.Sdk\" />", "a project file; build it"),
        ("App.VBPROJ", &utf16, "a project file; build it"),
        (
            "App.sln",
            b"\xEF\xBB\xBF\r\nMicrosoft Visual Studio Solution File",
            "a solution; build it",
        ),
        ("Main.cs", b"class Main { }", "source code; build it"),
        ("App.dll", pointer, "a Git LFS pointer"),
        ("App.nupkg", pointer, "a Git LFS pointer"),
        ("App.pdb", &input("folder/Till.pdb"), "a portable PDB"),
        ("App.tar.gz", b"\x1F\x8B\x08\0", "a gzip archive; unpack it"),
    ];
    for (name, bytes, what) in files {
        for command in ["scan", "check"] {
            let stderr =
                Tree::of(&[(name, bytes)]).run(&format!("{command} {name}")).exits(2).stderr;
            assert!(
                stderr.starts_with(&format!("error: {name}: not an assembly: {what}")),
                "{stderr}"
            );
        }
    }
}
