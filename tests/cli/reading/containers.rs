//! Every form in which people ship assemblies.

use std::fs;

use cilplan_analyzer::input::{Exclusions, Links, discover, walk};
use serde_json::Value;

use super::tree::{FAULTS, Tree, input, till_and_relay};
use crate::craft::Assembly;
use crate::craft::packing::{elf, store, wasm, webcil, xalz, zip};

const NUSPEC: &[u8] = b"\xEF\xBB\xBF<package xmlns='urn:nuspec'><metadata>
    <id>Till</id> <version> 1.0.0-rc.1 </version></metadata></package>";

fn package() -> Vec<u8> {
    let names = ["Till.dll", "Till.pdb", "Till.runtimeconfig.json", "Relay.dll", "Relay.pdb"];
    let files = names.map(|name| (format!("tools/{name}"), input(&format!("folder/{name}"))));
    let files = files.iter().map(|(name, bytes)| (&**name, &**bytes));
    zip(&Vec::from_iter(files.chain([("Till.nuspec", NUSPEC)])))
}

/// All that `check` says, less the paths of the assemblies.
fn findings(tree: &Tree, path: &str) -> Vec<Value> {
    fn forget_paths(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(forget_paths),
            Value::Object(fields) => {
                fields.remove("path");
                fields.values_mut().for_each(forget_paths);
            }
            _ => {}
        }
    }
    let mut rows = tree.run(&format!("check --format jsonl {path}")).exits(1).rows();
    rows.iter_mut().for_each(forget_paths);
    rows
}

#[test]
fn a_folder_a_package_a_bundle_and_a_zip_of_the_package_give_the_same_findings_and_plan() {
    let tree = Tree::of(&[
        ("Till.1.0.nupkg", &package()),
        ("drop.zip", &zip(&[("feed/Till.1.0.nupkg", &package())])),
        ("publish/Till", &input("bundles/compressed/Till")),
        // The bundler leaves PDBs outside.
        ("publish/Till.pdb", &input("folder/Till.pdb")),
        ("publish/Relay.pdb", &input("folder/Relay.pdb")),
    ]);
    for file in fs::read_dir(crate::support::fixture("inputs/folder")).unwrap().flatten() {
        tree.write(&format!("bin/{}", file.file_name().display()), &fs::read(file.path()).unwrap());
    }
    let plan = |path| {
        tree.run(&format!("plan {path} --entry-point -o a.plan")).exits(0);
        fs::read(tree.path("a.plan")).unwrap()
    };
    let (expected, expected_plan) = (findings(&tree, "bin"), plan("bin"));
    assert_eq!(tree.faults("bin"), FAULTS);
    assert!(expected.iter().any(|row| row["line"].is_number()));
    for path in ["Till.1.0.nupkg", "publish", "publish/Till", "drop.zip"] {
        assert_eq!(findings(&tree, path), expected, "{path}");
        assert!(plan(path) == expected_plan, "{path}");
    }
}

#[test]
fn a_search_opens_packages_under_any_name() {
    for name in ["Till.nupkg", "Till.VSIX", "Till.ipa", "Till.data", "Till", "Till.dll"] {
        let tree = Tree::of(&[(&format!("out/{name}"), &package())]);
        let within = |file| format!("out/{name}!/tools/{file}.dll");
        assert_eq!(tree.assemblies("out"), ["Relay", "Till"].map(within));
        assert_eq!(tree.faults("out"), FAULTS);
    }
}

#[test]
fn a_search_takes_assemblies_under_any_name_but_that_of_a_backup() {
    let [till, relay] = till_and_relay();
    let tree =
        Tree::of(&[("Till.dll.deploy", &till), ("Relay.bin", &relay), ("Relay.dll.bak", &relay)]);
    assert_eq!(tree.assemblies("."), ["./Relay.bin", "./Till.dll.deploy"]);
    assert_eq!(tree.faults("."), FAULTS);
}

#[test]
fn bundles_of_every_version_are_read() {
    for version in ["net3", "net5", "compressed"] {
        let tree = Tree::of(&[("My.App", &input(&format!("bundles/{version}/Till")))]);
        assert_eq!(tree.assemblies("."), ["./My.App!/Relay.dll", "./My.App!/Till.dll"]);
        assert_eq!(tree.faults("My.App"), FAULTS);
    }
}

#[test]
fn a_bundle_may_be_named_like_a_text_file() {
    let bundle = input("bundles/compressed/Till");
    let tree = Tree::of(&[("Acme.Config", &bundle), ("a.zip", &zip(&[("Acme.Json", &bundle)]))]);
    assert_eq!(tree.assemblies(".").len(), 4);
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        tree.write("acme.config", &bundle);
        fs::set_permissions(tree.path("acme.config"), fs::Permissions::from_mode(0o755)).unwrap();
        assert_eq!(tree.assemblies(".").len(), 6);
    }
}

#[test]
fn an_entry_that_may_be_a_program_must_be_readable_but_a_document_need_not() {
    let mut package = zip(&[("Till", &input("bundles/compressed/Till"))]);
    Tree::of(&[("data.xlsx", &package[..100])]).run("scan .").exits(0);
    let record = package.windows(4).rposition(|it| it == b"PK\x01\x02").unwrap();
    package[record + 8] |= 1;
    let stderr = Tree::of(&[("a.zip", &package)]).run("scan .").exits(2).stderr;
    assert!(stderr.contains("a.zip!/Till: unreadable: it is encrypted"), "{stderr}");
}

#[test]
fn a_module_is_found_in_any_letter_case() {
    let [till, relay] = ["modules/Till.exe", "modules/Relay.part"].map(input);
    let tree = Tree::of(&[("Till.exe", &till), ("RELAY.part", &relay)]);
    assert_eq!(tree.assemblies("Till.exe").len(), 2);
}

#[test]
fn a_windows_bundle_is_read_inside_a_zip() {
    let mut host = fs::read(Assembly::new("Host").save(Tree::of(&[]).path(""))).unwrap();
    let (characteristics, cli_directory) = (0x96, 0x98 + 208);
    host[characteristics + 1] = 0x01;
    host[cli_directory..][..8].fill(0);
    let mut bundle = input("bundles/compressed/Till");
    bundle[..0x200].copy_from_slice(&host[..0x200]);
    let tree = Tree::of(&[("win.zip", &zip(&[("Till.exe", &bundle), ("Host.exe", &host)]))]);
    assert_eq!(tree.assemblies("win.zip")[0], "win.zip!/Till.exe!/Relay.dll");
    assert_eq!(tree.faults("win.zip"), FAULTS);
}

#[test]
fn a_plain_host_is_native_and_a_cut_bundle_is_damaged() {
    let bundle = input("bundles/net5/Till");
    let mut host = bundle[..1064].to_vec();
    host[1024..1032].fill(0);
    let tree = Tree::of(&[("plain/Till", &host), ("cut/Till", &bundle[..bundle.len() / 2])]);
    assert!(tree.run("scan plain/Till").exits(0).stderr.contains("native"));
    assert!(tree.run("scan plain").exits(0).stderr.contains("no assemblies"));
    assert!(tree.run("scan cut").exits(2).stderr.contains("Till: damaged: truncated single-file"));
}

#[test]
fn webcil_is_read_bare_and_in_webassembly() {
    let [till, relay] = till_and_relay();
    for major in [0, 1] {
        let (till, relay) = (webcil(&till, major), webcil(&relay, major));
        let tree = Tree::of(&[
            ("bare/Till.webcil", &till),
            ("bare/Relay.webcil", &relay),
            ("web/Till.0a1b2c3d4e.wasm", &wasm(&till)),
            ("web/Relay.f7zeg4mv1k.wasm", &wasm(&relay)),
            ("web/Relay.pdb", &input("folder/Relay.pdb")),
            ("web/dotnet.native.wasm", &wasm(b"native data")),
        ]);
        assert_eq!(tree.faults("bare"), FAULTS);
        assert_eq!(tree.faults("web"), FAULTS);
        assert_eq!(tree.assemblies("web").len(), 2);
        assert!(findings(&tree, "web").iter().any(|row| row["line"].is_number()));
        let alone = tree.run("plan web/Till.0a1b2c3d4e.wasm -o a.plan").exits(0);
        assert!(alone.stdout.contains("with 1 reference"), "{}", alone.stdout);
    }
}

#[test]
fn xalz_gives_the_plan_of_what_it_holds() {
    let [till, relay] = till_and_relay();
    let tree = Tree::of(&[
        ("packed/Till.dll", &xalz(&till)),
        ("packed/Relay.dll", &xalz(&relay)),
        ("plain/Till.dll", &till),
        ("plain/Relay.dll", &relay),
    ]);
    assert_eq!(tree.faults("packed"), FAULTS);
    tree.run("plan plain -o a.plan").exits(0);
    tree.run("verify a.plan packed").exits(0);
}

#[test]
fn android_packages_of_every_generation_are_read() {
    let [till, relay] = till_and_relay();
    let till = xalz(&till);
    let both = [("Till.dll", &till[..]), ("Relay.dll", &relay)];
    let manifest = b"Hash 32  Hash 64  Blob ID  Blob idx  Name\r\n\
        0x01  0x02  000  0000  Till\r\n0x03  0x04  000  0001  Relay\r\n0x05  0x06  001  0000  Other\r\n";
    let apks = [
        zip(&[
            ("assemblies/assemblies.blob", &store(1, &both)),
            ("assemblies/assemblies.manifest", manifest),
        ]),
        zip(&[("lib/x86/libassemblies.x86.blob.so", &elf(&store(0x4_0002, &both)))]),
        zip(&[("lib/x86_64/libassembly-store.so", &elf(&store(0x8003_0003, &both)))]),
        zip(&[
            ("lib/x86/lib_Till.dll.so", &elf(&till)),
            ("lib/x86/lib_Relay.dll.so", &elf(&relay)),
        ]),
    ];
    for apk in apks {
        let tree = Tree::of(&[("Till.apk", &apk)]);
        assert_eq!(tree.assemblies(".").len(), 2);
        assert_eq!(tree.faults("."), FAULTS);
    }
}

#[test]
fn code_in_a_form_that_we_cannot_read_is_an_error() {
    let [till, _] = till_and_relay();
    let mut encrypted = zip(&[("Till.dll", &till)]);
    let directory = encrypted.windows(4).rposition(|it| it == b"PK\x01\x02").unwrap();
    encrypted[directory + 8] |= 1;
    let files = [
        (
            "libassembly-store.so",
            elf(&store(9, &[])),
            "not read: an Android assembly store of version 9",
        ),
        (
            "libassembly-store.so",
            elf(b"other"),
            "not read: an Android assembly store of an unknown",
        ),
        ("assemblies.blob", store(1, &[("Till", &till)]), "needs its assemblies.manifest"),
        ("Till.dll", b"XAZS\0\0\0\0\0\0\0\0".to_vec(), "Zstandard"),
        ("Till.webcil", webcil(&till, 2), "not read: Webcil of version 2"),
        ("Till.zip", encrypted, "Till.zip!/Till.dll: unreadable: it is encrypted"),
    ];
    for (name, bytes, told) in files {
        let stderr = Tree::of(&[(name, &bytes)]).run("check .").exits(2).stderr;
        assert!(stderr.contains(told), "{stderr}");
    }
}

#[test]
fn a_manifest_brings_its_modules() {
    let [till, relay] = ["modules/Till.exe", "modules/Relay.part"].map(input);
    let tree = Tree::of(&[
        ("bin/Till.exe", &till),
        ("bin/Relay.part", &relay),
        ("Till.zip", &zip(&[("Till.exe", &till), ("Relay.part", &relay)])),
    ]);
    for paths in ["bin/Till.exe", "bin", "bin/Till.exe bin/Relay.part", "Till.zip"] {
        assert_eq!(tree.assemblies(paths).len(), 2, "{paths}");
        assert_eq!(tree.faults(paths), FAULTS, "{paths}");
    }
}

#[test]
fn a_file_knows_its_nuget_package_at_any_depth() {
    let tree = Tree::of(&[
        ("drop.zip", &zip(&[("Till.nupkg", &package())])),
        ("notes.rst", b"no code"),
        ("sub/Till.dll", &input("folder/Till.dll")),
    ]);
    let (paths, none) = ([tree.path("")], Exclusions::default());
    let sources = discover(&paths, Links::Skip).sources;
    let ids = sources.iter().map(|it| it.nuget().map(|it| (&*it.id, &*it.version)));
    let till = Some(("Till", "1.0.0-rc.1"));
    assert_eq!(Vec::from_iter(ids), [till, till, None]);
    let on_disk = walk(&paths, Links::Skip, &none).map(|it| it.unwrap().path().to_owned());
    assert_eq!(Vec::from_iter(on_disk), ["drop.zip", "sub/Till.dll"].map(|it| tree.path(it)));
}

#[test]
#[cfg(unix)]
fn many_packages_need_few_open_files() {
    let (tree, package) = (Tree::of(&[]), package());
    (0..100).for_each(|number| tree.write(&format!("{number}.nupkg"), &package));
    let script = "ulimit -n 24; exec \"$0\" plan . --no-default-references -j 2 -o a.plan";
    let mut shell = assert_cmd::Command::new("sh");
    shell.current_dir(tree.path("")).args(["-c", script, env!("CARGO_BIN_EXE_cilplan")]);
    crate::support::Outcome::of(&mut shell).exits(0);
}
