//! What a runtime accepts is read, and live code that cannot be read is an error finding.

use cilplan_analyzer::Image;
use cilplan_model::Table;

use super::tree::Tree;
use crate::craft::junk::Streams;
use crate::craft::{Assembly, NO_BASE, Row, TYPE_REF, mentioning};
use crate::support::{Outcome, dotnet_root, fixture};

const RETURN: u8 = 0x2A;
const NO_OPCODE: u8 = 0x24;

/// A program that returns 42, after `prologue`.
fn program(prologue: &[u8]) -> (Assembly, Row) {
    let mut assembly = Assembly::new("Hidden");
    let code = [prologue, &[0x1F, 42, RETURN]].concat();
    let main = assembly.method_with_signature("Main", &[0, 0, 0x08], &code);
    (assembly, main)
}

fn with_streams(change: fn(&mut Streams)) -> Vec<u8> {
    let (assembly, main) = program(&[]);
    assembly.program(main, change)
}

fn with_rows(change: fn(&mut Assembly)) -> Vec<u8> {
    let (mut assembly, main) = program(&[]);
    change(&mut assembly);
    assembly.program(main, |_| {})
}

fn decoys() -> Streams {
    vec![("#Strings", vec![0; 4]), ("#Blob", vec![0; 4])]
}

fn with_odd_streams() -> Vec<(&'static str, Vec<u8>)> {
    let lower_case = with_streams(|streams| {
        let names = ["#-", "#strings", "#guid", "#BLOB"];
        streams.iter_mut().zip(names).for_each(|(stream, name)| stream.0 = name);
    });
    let unknown_table = with_streams(|streams| {
        let tables = &mut streams[0].1;
        let counts =
            24 + 4 * tables[8..16].iter().map(|it| it.count_ones() as usize).sum::<usize>();
        tables[14] |= 1;
        tables.splice(counts..counts, [0xFF; 4]);
    });
    let mut few_directories = with_streams(|_| {});
    few_directories[0x98 + 92] = 11;
    vec![
        ("NumberOfRvaAndSizes", few_directories),
        ("any case in #-", lower_case),
        ("the last in #~", with_streams(|it| _ = it.splice(0..0, decoys()))),
        (
            "the first in #-",
            with_streams(|it| {
                it[0].0 = "#-";
                it.extend(decoys());
            }),
        ),
        (
            "the first with #Schema",
            with_streams(|it| it.extend([decoys(), vec![("#Schema", vec![0; 4])]].concat())),
        ),
        ("exact case in #~", with_streams(|it| it.push(("#strings", vec![0; 4])))),
        ("#JTD in #~", with_streams(|it| it.push(("#JTD", vec![0; 4])))),
        ("#Pdb", with_streams(|it| it.push(("#Pdb", vec![0xFF; 32])))),
        ("an unknown table", unknown_table),
    ]
}

fn with_junk_rows() -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("Module", with_rows(|it| _ = it.junk_row(0x00, &[0x7FFF; 9]))),
        ("TypeRef", with_rows(|it| _ = it.junk_row(0x01, &[0x7FFF; 5]))),
        ("MemberRef", with_rows(|it| _ = it.junk_row(0x0A, &[0x7FFF; 5]))),
        ("DeclSecurity", with_rows(|it| _ = it.junk_row(0x0E, &[0x7FFF; 4]))),
        ("TypeSpec", with_rows(|it| _ = it.type_spec(&[0xEE]))),
        ("EncLog", with_rows(|it| _ = it.junk_row(0x1E, &[0x7FFF; 4]))),
        ("Assembly", with_rows(|it| _ = it.junk_row(0x20, &[0x7FFF; 14]))),
        ("NestedClass", with_rows(|it| _ = it.junk_row(0x29, &[0x7FFF; 2]))),
    ]
}

fn with_jumped_over_bytes() -> Vec<(&'static str, Vec<u8>)> {
    let (assembly, main) = program(&[0x2B, 1, NO_OPCODE]);
    vec![("no opcode", assembly.program(main, |_| {}))]
}

fn all_commands(tree: &Tree) -> impl Iterator<Item = Outcome> {
    let commands = ["scan", "security", "demands", "escapes", "plan -o a.plan", "report -o a.html"];
    commands.into_iter().map(|command| tree.run(&format!("{command} Hidden.dll")))
}

#[track_caller]
fn are_read(programs: Vec<(&str, Vec<u8>)>) {
    for (what, bytes) in programs {
        let tree = Tree::of(&[("Hidden.dll", &bytes)]);
        all_commands(&tree).for_each(|it| assert_eq!(it.status, 0, "{what}: {}", it.stderr));
        let row = &tree.run("scan . --format jsonl").rows()[0];
        assert_eq!((&row["name"], &row["il_bodies"]), (&"Hidden".into(), &1.into()), "{what}");
        assert_eq!(row["decl_security"], 0, "{what}");
        assert_eq!(tree.faults("."), [""; 0], "{what}");
    }
}

#[test]
fn streams_are_chosen_as_coreclr_chooses_them() {
    are_read(with_odd_streams());
}

/// .NET refuses such a file, and Mono runs it.
#[test]
fn a_pointer_table_in_compressed_tables_is_ignored() {
    let (mut assembly, main) = program(&[]);
    assembly.junk_row(0x05, &[0x7FFF]);
    let image = Image::parse(assembly.program(main, |streams| streams[0].0 = "#~").into()).unwrap();
    assert_eq!(image.metadata().owner_of(image.entry_point().unwrap()).row(), 1);
}

#[test]
fn rows_that_nothing_uses_may_be_junk() {
    are_read(with_junk_rows());
}

#[test]
fn bytes_that_are_jumped_over_may_be_junk() {
    are_read(with_jumped_over_bytes());
}

#[test]
#[ignore = "needs .NET"]
fn dotnet_runs_what_we_read_and_refuses_what_we_refuse() {
    let run = |bytes: &[u8]| {
        let tree = Tree::of(&[("Hidden.dll", bytes)]);
        let mut dotnet = std::process::Command::new(dotnet_root().join("dotnet"));
        dotnet.args(["exec", "--runtimeconfig"]).arg(fixture("sample/Shop.runtimeconfig.json"));
        dotnet.arg(tree.path("Hidden.dll")).output().unwrap()
    };
    for (what, bytes) in [with_odd_streams(), with_junk_rows(), with_jumped_over_bytes()].concat() {
        let output = run(&bytes);
        assert_eq!(output.status.code(), Some(42), "{what}: {output:?}");
    }
    assert!(without_a_name().iter().all(|bytes| run(bytes).status.code() != Some(42)));
}

fn without_a_name() -> [Vec<u8>; 2] {
    [with_streams(|it| it[1].0 = "#strings"), with_streams(|it| it.extend(decoys()))]
}

#[test]
fn an_assembly_without_a_name_is_refused_by_every_command() {
    for bytes in without_a_name() {
        for outcome in all_commands(&Tree::of(&[("Hidden.dll", &bytes)])) {
            assert!(
                outcome.exits(2).stderr.contains("Hidden.dll: damaged: metadata without a name")
            );
        }
    }
}

#[test]
fn live_code_that_cannot_be_read_is_an_error_finding() {
    type Spoil = fn(&mut Assembly);
    let cases: [(Spoil, Option<u64>, &str); 7] = [
        (|it| _ = it.method("Bad", &[0, NO_OPCODE, RETURN]), Some(1), "unknown or truncated IL"),
        (|it| _ = it.method("Bad", &mentioning(Row(TYPE_REF, 9))), Some(0), "of a missing row"),
        (|it| _ = it.method("Bad", &[0x28, 1, 0, 0, 0x02, RETURN]), Some(0), "of the wrong table"),
        (
            |it| _ = it.method_with_signature("Bad", &[0, 0, 0xEE], &[RETURN]),
            None,
            "in a signature",
        ),
        (
            |it| {
                let method = it.method("Bad", &[RETURN]);
                it.spoil(method, 0, 0x7000);
            },
            None,
            "lies outside the file",
        ),
        (
            |it| {
                let junk = it.junk_row(TYPE_REF, &[0x7FFF; 5]);
                let callee = it.method_ref(junk, "Callee");
                it.method("Bad", &[&[0, 0, 0x28], &callee.token()[..], &[RETURN]].concat());
            },
            Some(2),
            "of the TypeRef table",
        ),
        (
            |it| {
                let class = it.class("Bad", NO_BASE);
                it.spoil(class, 3, 0x7FFF);
                it.method("Code", &[RETURN]);
            },
            None,
            "bad extends",
        ),
    ];
    for (spoil, offset, told) in cases {
        let tree = Tree::of(&[("Hidden.dll", &with_rows(spoil))]);
        all_commands(&tree).for_each(|it| _ = it.exits(0));
        let rows = tree.run("check . --format jsonl").exits(1).rows();
        let gaps = Vec::from_iter(rows.iter().filter(|row| row["rule"] == "unanalyzed-code"));
        let [gap] = gaps[..] else { panic!("{told}: {rows:?}") };
        let message = gap["message"].as_str().unwrap();
        assert!(message.contains("Bad") && message.contains(told), "{message}");
        assert_eq!((&gap["level"], gap["offset"].as_u64()), (&"error".into(), offset), "{told}");

        tree.run("check . --entry-point").exits(0);
        tree.run("check . --baseline known.json --update-baseline").exits(0);
        tree.run("check . --baseline known.json").exits(0);
    }
}

#[test]
fn a_run_of_members_with_a_bad_start_spoils_no_other_class() {
    let bytes = with_rows(|it| {
        let parameter = it.type_spec(&[0x13, 0]);
        let classes = ["First`1", "Junk`1", "Last`1"].map(|name| {
            let class = it.class(name, NO_BASE);
            it.make_generic(class);
            class.1.is_multiple_of(2).then(|| it.method("Use", &mentioning(parameter)));
            class
        });
        it.spoil(classes[1], 5, 0x7FFF);
    });
    let tree = Tree::of(&[("Hidden.dll", &bytes)]);
    let image = Image::parse(bytes.into()).unwrap();
    let (metadata, classes) = (image.metadata(), Table::TypeDef);
    let methods = |class| Vec::from_iter(metadata.methods_of(class).map(|it| it.row()));
    assert_eq!(Vec::from_iter(metadata.tokens(classes).map(methods)), [&[1][..], &[2], &[], &[3]]);
    assert_eq!(tree.faults("."), [""; 0]);
}
