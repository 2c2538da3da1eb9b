//! Packages that nest or expand past the limits.

use cilplan_model::limits;

use super::tree::{Tree, input};
use crate::craft::packing::{xalz, zip};

#[test]
fn packages_nest_up_to_the_limit() {
    let nested = |depth| {
        let innermost = zip(&[("Till.dll", &input("folder/Till.dll"))]);
        Tree::of(&[("a.zip", &(1..depth).fold(innermost, |inner, _| zip(&[("a.zip", &inner)])))])
    };
    assert_eq!(nested(limits::PACKAGE_NESTING).assemblies("a.zip").len(), 1);
    let stderr = nested(limits::PACKAGE_NESTING + 1).run("scan a.zip").exits(2).stderr;
    assert!(
        stderr.contains("a.zip: refused: nesting of packages is past the limit of 8"),
        "{stderr}"
    );
}

#[test]
fn expansion_counts_across_all_depths() {
    let names: Vec<String> = (0..16).map(|number| format!("{number}.zip")).collect();
    let copies = |inner: Vec<u8>| zip(&Vec::from_iter(names.iter().map(|it| (&**it, &*inner))));
    let bomb = copies(copies(zip(&[("Zeros.dll", &vec![0; 2 << 20])])));
    let tree = Tree::of(&[("bomb.zip", &bomb), ("Till.dll", &input("folder/Till.dll"))]);
    let outcome = tree.run("scan . --format jsonl").exits(2);
    assert_eq!(outcome.stderr.lines().count(), 1);
    assert!(outcome.stderr.contains("bomb.zip: refused:"), "{}", outcome.stderr);
    assert_eq!(super::names(&outcome.rows()), ["Till"]);
}

#[test]
fn a_claimed_length_is_refused_before_it_is_allocated() {
    let mut packed = xalz(&input("folder/Till.dll"));
    packed[8..12].copy_from_slice(&(1u32 << 30).to_le_bytes());
    let stderr = Tree::of(&[("Till.dll", &packed)]).run("scan .").exits(2).stderr;
    assert!(stderr.contains("Till.dll: refused:"), "{stderr}");
}

#[test]
fn entries_that_share_their_bytes_are_refused() {
    let mut package = zip(&[("A.dll", &input("folder/Till.dll")), ("B.dll", b"")]);
    let records =
        Vec::from_iter((0..package.len()).filter(|&at| package[at..].starts_with(b"PK\x01\x02")));
    // All of the first record but its name.
    package.copy_within(records[0]..records[0] + 46, records[1]);
    let stderr = Tree::of(&[("a.zip", &package)]).run("scan .").exits(2).stderr;
    assert!(stderr.contains("a.zip: unreadable: its entries overlap"), "{stderr}");
}

#[test]
fn names_stay_inside_their_package_and_none_hides_another() {
    let till = input("folder/Till.dll");
    let package = zip(&[("../../Up.dll", &till), ("lib/A.dll", &till), ("lib\\A.dll", &till)]);
    let outcome = Tree::of(&[("a.zip", &package)]).run("scan a.zip").exits(2);
    assert!(outcome.stdout.contains("a.zip!/Up.dll"));
    assert!(outcome.stderr.contains("a.zip!/lib/A.dll: unreadable: its package has several"));
}

#[test]
fn an_entry_does_not_hide_another_of_exactly_its_name() {
    let mut package =
        zip(&[("A.dll", &input("folder/Till.dll")), ("B.dll", &input("folder/Relay.dll"))]);
    let name = package.windows(5).rposition(|it| it == b"B.dll").unwrap();
    package[name] = b'A';
    let stderr = Tree::of(&[("a.zip", &package)]).run("scan .").exits(2).stderr;
    assert!(stderr.contains("A.dll: unreadable: its package has several"), "{stderr}");
}

#[test]
fn folders_nest_up_to_the_limit() {
    for (depth, status) in [(limits::ENTRY_FOLDERS, 0), (limits::ENTRY_FOLDERS + 1, 2)] {
        let package = zip(&[(&format!("{}A.dll", "a/".repeat(depth)), &input("folder/Till.dll"))]);
        Tree::of(&[("a.zip", &package)]).run("scan .").exits(status);
    }
}

#[test]
fn an_entry_with_a_wrong_checksum_is_not_read() {
    let mut package = zip(&[("Till.dll", &input("folder/Till.dll"))]);
    let record = package.windows(4).rposition(|it| it == b"PK\x01\x02").unwrap();
    package[record + 16] ^= 1;
    assert!(Tree::of(&[("a.zip", &package)]).run("scan .").exits(2).stderr.contains("checksum"));
}
