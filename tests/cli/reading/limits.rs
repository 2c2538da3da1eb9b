//! Input up to a limit is planned, and input past it is refused.

use cilplan_model::limits;
use tempfile::tempdir;

use super::{plan, scan};
use crate::craft::{Assembly, NO_BASE, mentioning};

#[track_caller]
fn holds(limit: u32, what: &str, build: impl Fn(&mut Assembly, u32)) {
    let outcome = |size| {
        let (directory, mut assembly) = (tempdir().unwrap(), Assembly::new("Large"));
        build(&mut assembly, size);
        assembly.save(&directory);
        let outcome = plan(directory.path());
        // Ancestors lie in other files too, which `scan` does not open.
        if what != "inheritance depth" {
            scan(&directory).exits(outcome.status);
        }
        outcome
    };
    outcome(limit).exits(0);
    let stderr = outcome(limit + 1).exits(2).stderr;
    let refusal = format!("Large.dll: refused: {what} is past the limit of {limit} at offset 0x");
    assert!(stderr.contains(&refusal), "{stderr}");
}

#[test]
fn type_nesting() {
    holds(limits::TYPE_NESTING, "type nesting", |assembly, depth| {
        let class = assembly.class("Deep`1", NO_BASE);
        assembly.make_generic(class);
        let arrays = assembly.type_spec(&[vec![0x1D; depth as usize], vec![0x13, 0]].concat());
        assembly.method("Use", &mentioning(arrays));
    });
}

#[test]
fn inheritance_depth() {
    holds(limits::INHERITANCE_DEPTH, "inheritance depth", |assembly, depth| {
        (0..=depth).fold(NO_BASE, |base, level| assembly.class(format!("C{level}"), base));
    });
}

#[test]
fn nesting_of_classes() {
    holds(limits::ENCLOSING_TYPES, "nesting of classes", |assembly, depth| {
        let classes: Vec<_> = (0..=depth).map(|_| assembly.class("C", NO_BASE)).collect();
        classes.windows(2).for_each(|pair| assembly.nest(pair[1], pair[0]));
    });
}

#[test]
#[cfg(unix)] // Elsewhere the file would not be sparse.
fn file_size() {
    let directory = tempdir().unwrap();
    let path = Assembly::new("Large").save(&directory);
    let file = std::fs::File::options().write(true).open(&path).unwrap();
    file.set_len(limits::FILE_BYTES).unwrap();
    scan(&path).exits(0);
    file.set_len(limits::FILE_BYTES + 1).unwrap();
    assert!(scan(&path).exits(2).stderr.contains("Large.dll: refused: 2147483649 bytes"));
}
