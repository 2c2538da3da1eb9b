//! `.nupkg` and `.zip` files.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use tempfile::tempdir;

use super::{names, scan};
use crate::craft::packing::zip;
use crate::support::{Planned, fixture};

fn package(directory: &Path, entries: &[(&str, Vec<u8>)]) -> PathBuf {
    let path = directory.join("Shop.1.0.NUPKG");
    fs::write(&path, zip(&Vec::from_iter(entries.iter().map(|(name, it)| (*name, &**it)))))
        .unwrap();
    path
}

fn sample(name: &str) -> Vec<u8> {
    fs::read(fixture("sample").join(name)).unwrap()
}

#[test]
fn a_package_gives_the_plan_that_its_files_give() {
    let directory = tempdir().unwrap();
    let entries = [
        ("Shop.nuspec", b"<package/>".to_vec()),
        ("lib/net48/Inventory.dll", sample("Inventory.dll")),
        ("lib\\net48\\Shop.exe", sample("Shop.exe")),
        ("__MACOSX/lib/net48/._Shop.exe", b"attributes".to_vec()),
    ];
    let package = package(directory.path(), &entries);
    let rows = scan(&package).exits(0).rows();
    assert_eq!(names(&rows), ["Inventory", "Shop"]);
    assert!(rows[1]["path"].as_str().unwrap().ends_with("Shop.1.0.NUPKG!/lib/net48/Shop.exe"));

    let plan = |path: &Path| {
        fs::read(&Planned::new([path.to_str().unwrap(), "--no-default-references"]).path).unwrap()
    };
    assert!(plan(&package) == plan(&fixture("sample")));
}

#[test]
fn an_entry_that_expands_too_far_is_refused_and_the_rest_is_read() {
    let directory = tempdir().unwrap();
    let entries = [("Bomb.dll", vec![0; 17 << 20]), ("Shop.exe", sample("Shop.exe"))];
    let outcome = scan(package(directory.path(), &entries)).exits(2);
    assert_eq!(names(&outcome.rows()), ["Shop"]);
    assert!(outcome.stderr.contains("Bomb.dll: refused:"), "{}", outcome.stderr);
}

#[test]
fn a_truncated_package_is_named() {
    let directory = tempdir().unwrap();
    let package = package(directory.path(), &[("Shop.exe", sample("Shop.exe"))]);
    File::options().write(true).open(&package).unwrap().set_len(1000).unwrap();
    assert!(scan(&package).exits(2).stderr.contains("Shop.1.0.NUPKG: unreadable:"));
}
