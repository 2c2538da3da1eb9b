//! Where the copies go.

use std::io::Write;

use super::Folder;

#[test]
fn a_directory_is_mirrored_whole_and_left_as_it_was() {
    let folder = Folder::new("framework");
    folder.write("app/data/notes.txt", b"notes");
    let before = ["app/Guarded.dll", "app/Guarded.pdb"].map(|it| folder.read(it));
    folder.weave("app -o out").exits(0);
    assert_eq!(["app/Guarded.dll", "app/Guarded.pdb"].map(|it| folder.read(it)), before);
    assert_ne!(folder.read("out/Guarded.dll"), before[0]);
    assert_ne!(folder.read("out/Guarded.pdb"), before[1]);
    assert_eq!(folder.read("out/Try.exe"), folder.read("app/Try.exe"));
    assert_eq!(folder.read("out/data/notes.txt"), b"notes");
}

#[test]
fn no_input_is_written_over() {
    let folder = Folder::new("net");
    let before = folder.read("app/Guarded.dll");
    for words in ["app -o app", "app/Guarded.dll -o app", "app -o app/../app"] {
        let error = folder.weave(words).exits(2).stderr;
        assert!(error.contains("the output would replace an input"), "{error}");
    }
    assert_eq!(folder.read("app/Guarded.dll"), before);
}

#[test]
fn two_files_are_not_written_to_one_place() {
    let folder = Folder::new("net");
    folder.write("other/Guarded.dll", &folder.read("app/Guarded.dll"));
    let error = folder.weave("other app -o out").exits(2).stderr;
    assert!(error.contains("would both be written to"), "{error}");
    assert!(!folder.path("out").exists());
}

#[test]
fn an_output_inside_the_input_is_not_woven_again() {
    let folder = Folder::new("net");
    let [first, second] = [(); 2].map(|()| folder.weave("app -o app/out").exits(0).stdout);
    assert_eq!(first, second);
    assert!(!folder.path("app/out/out").exists());
}

#[test]
fn an_assembly_of_a_package_is_written_unpacked() {
    let folder = Folder::new("net");
    let mut package = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    package
        .start_file("lib/net10.0/Guarded.dll", zip::write::SimpleFileOptions::default())
        .unwrap();
    package.write_all(&folder.read("app/Guarded.dll")).unwrap();
    folder.write("a.nupkg", package.finish().unwrap().get_ref());

    assert!(folder.weave("a.nupkg -o out").exits(0).stderr.contains("must be packed"));
    folder.weave("app/Guarded.dll -o out").exits(0);
    assert_eq!(folder.read("out/a.nupkg!/lib/net10.0/Guarded.dll"), folder.read("out/Guarded.dll"));
    assert!(!folder.path("out/a.nupkg").exists());
}
