//! `--exclude`, and `exclude` in `cilplan.toml`.

use super::tree::{FAULTS, Tree, till_and_relay};
use crate::craft::packing::zip;
use crate::support::Outcome;

fn tree() -> Tree {
    let [till, relay] = till_and_relay();
    Tree::of(&[
        ("app/bin/Till.dll", &till),
        ("app/bin/Relay.dll", &relay),
        ("app/obj/Broken.dll", b"MZ"),
        (
            "app/Till.nupkg",
            &zip(&[("lib/net48/Broken.dll", b"MZ"), ("lib/net8.0/Relay.dll", &relay)]),
        ),
    ])
}

#[test]
fn a_glob_matches_files_and_folders_on_disk_and_in_packages() {
    let tree = tree();
    let all = ["app/Till.nupkg!/lib/net8.0/Relay.dll", "app/bin/Relay.dll", "app/bin/Till.dll"];
    for globs in
        ["broken.*", "OBJ/ lib/net4*", "./app/obj **/net48/**", "obj\\*.dll *.nupkg!/lib/net48"]
    {
        let options = globs.split(' ').map(|glob| format!("--exclude {glob} "));
        assert_eq!(tree.assemblies(&format!("app {}", String::from_iter(options))), all, "{globs}");
    }
    assert_eq!(tree.assemblies("app --exclude obj --exclude *.nupkg"), all[1..]);
    assert_eq!(tree.assemblies("app/obj/Broken.dll app/bin/Till.dll --exclude obj"), all[2..]);
    assert!(tree.run("scan app --exclude [").exits(2).stderr.contains("bad glob `[`"));
}

#[test]
fn every_command_takes_it_and_an_excluded_file_is_still_a_reference() {
    let tree = tree();
    for command in
        ["security", "demands", "escapes", "report -o a.html", "plan -o a.plan", "verify a.plan"]
    {
        tree.run(&format!("{command} app --exclude Broken.dll")).exits(0);
    }
    let planned = tree.run("plan app/bin --exclude Relay.dll -o a.plan").exits(0).stdout;
    assert!(planned.contains("1 assembly, with 1 reference"), "{planned}");
}

#[test]
fn the_configuration_has_it_too() {
    let tree = tree();
    tree.write("cilplan.toml", b"exclude = ['app/obj', '*.nupkg']");
    assert_eq!(tree.faults("app"), FAULTS);
    Outcome::of(tree.command("report . -o a.html").current_dir(tree.path("app"))).exits(0);
    tree.write("cilplan.toml", b"\nexclude = ['[']");
    assert!(tree.run("check app").exits(2).stderr.contains("cilplan.toml:2"));
}
