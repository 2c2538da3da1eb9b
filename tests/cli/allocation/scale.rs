//! Long call chains, large recursions and large methods.

use std::fs;

use cilplan_model::limits;
use serde_json::Value;

use crate::craft::{Assembly, NO_BASE, Row};
use crate::support::{Planned, dotnet_root, run};

const TAKES_OBJECT: &[u8] = &[0, 1, 0x01, 0x1C];
const INT32: &[u8] = &[0x08];
const NOP: u8 = 0x00;
const LDARG_0: u8 = 0x02;
const LDC_I4_0: u8 = 0x16;
const CALL: u8 = 0x28;
const RET: u8 = 0x2A;
const THROW: u8 = 0x7A;
const BOX: u8 = 0x8C;

fn call(method: usize) -> Vec<u8> {
    [&[CALL][..], &(0x0600_0001 + method as u32).to_le_bytes()].concat()
}

/// The sites of an assembly with these methods that take an object, and then one that passes a
/// box to the first of them, after `padding` bytes.
fn explain(bodies: impl Iterator<Item = Vec<u8>>, padding: usize) -> Value {
    let mut assembly = Assembly::new("Scale");
    let int32: Row = assembly.type_spec(INT32);
    assembly.class("Class", NO_BASE);
    bodies.for_each(|code| _ = assembly.method_with_signature("Pass", TAKES_OBJECT, &code));
    let start = [&vec![NOP; padding][..], &[LDC_I4_0, BOX], &int32.token(), &call(0), &[RET]];
    assembly.method("Start", &start.concat());

    let directory = tempfile::tempdir().unwrap();
    let path = assembly.save(&directory);
    let mut rows =
        run(["escapes", "--format", "jsonl", "--no-default-references", path.to_str().unwrap()])
            .exits(0)
            .rows();
    assert_eq!(rows.len(), 1);
    rows.remove(0)
}

/// Methods that each pass their argument to the next, and then one with this body.
fn chain(length: usize, last: Vec<u8>) -> impl Iterator<Item = Vec<u8>> {
    (1..length).map(|next| [&[LDARG_0][..], &call(next), &[RET]].concat()).chain([last])
}

#[test]
fn a_chain_of_calls_is_followed_to_its_end() {
    assert_eq!(explain(chain(20_000, vec![RET]), 0)["verdict"], "stack");

    let site = explain(chain(20_000, vec![LDARG_0, THROW]), 0);
    let steps = site["steps"].as_array().unwrap();
    assert_eq!(site["reason"], "thrown");
    assert!(steps.len() < 30 && steps.last().unwrap()["message"] == "throws it", "{steps:?}");
}

#[test]
fn a_large_recursion_reaches_its_fixed_point() {
    let back = |end: &[u8]| [&[LDARG_0][..], &call(0), end].concat();
    assert_eq!(explain(chain(20_000, back(&[RET])), 0)["verdict"], "stack");
    assert_eq!(explain(chain(20_000, back(&[LDARG_0, THROW])), 0)["reason"], "thrown");
}

#[test]
fn a_method_past_the_size_limit_proves_nothing() {
    let limit = limits::FOLLOWED_CODE_BYTES;
    let padded = |bytes| [vec![NOP; bytes - 1], vec![RET]].concat();
    assert_eq!(explain(chain(1, padded(limit)), 0)["verdict"], "stack");
    assert_eq!(explain(chain(1, padded(limit + 1)), 0)["reason"], "past-limit");
    assert_eq!(explain(chain(1, vec![RET]), limits::PROVED_CODE_BYTES - 64)["verdict"], "stack");
    assert_eq!(explain(chain(1, vec![RET]), limits::PROVED_CODE_BYTES)["reason"], "past-limit");
}

#[test]
fn copies_share_verdicts_only_if_their_code_is_the_same() {
    const SITES: usize = 100;
    let directory = tempfile::tempdir().unwrap();
    let save = |folder: &str, callee: &[u8]| {
        let mut assembly = Assembly::new("Copy");
        let int32 = assembly.type_spec(INT32);
        assembly.class("Class", NO_BASE);
        assembly.method_with_signature("Pass", TAKES_OBJECT, callee);
        let start = [&[LDC_I4_0, BOX][..], &int32.token(), &call(0), &[RET]].concat();
        (0..SITES).for_each(|number| _ = assembly.method(&format!("Start{number}"), &start));
        assembly.save(directory.path().join(folder))
    };
    // All three have one MVID and the same tables. The second only has more bytes at its end.
    let signed = save("b", &[NOP, RET]);
    fs::write(&signed, [fs::read(save("a", &[NOP, RET])).unwrap(), vec![0; 8]].concat()).unwrap();
    save("c", &[LDARG_0, THROW]);

    let options = [directory.path().to_str().unwrap(), "--no-default-references", "-j", "1"];
    let rows = Planned::new(options).rows("allocations");
    let count = |reason: &str| rows.iter().filter(|row| row["reason"] == reason).count();
    assert_eq!([count("proved"), count("thrown")], [2 * SITES, SITES]);
}

#[test]
#[ignore = "needs .NET"]
fn threads_that_race_through_a_compiler_agree() {
    let sdk = fs::read_dir(dotnet_root().join("sdk")).unwrap().next().unwrap().unwrap().path();
    let roslyn = sdk.join("Roslyn/bincore");
    let plan =
        |threads| fs::read(&Planned::new([roslyn.to_str().unwrap(), "-j", threads]).path).unwrap();
    assert!(plan("1") == plan("7"));
}
