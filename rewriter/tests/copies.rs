//! Copies, as the analyzer reads them back.

#![allow(clippy::unwrap_used)]

use std::path::Path;

use cilplan_analyzer::Image;
use cilplan_analyzer::il::{Handler, Opcode};
use cilplan_analyzer::input::{Links, Source, discover};
use cilplan_analyzer::metadata::{raw, rows};
use cilplan_analyzer::pdb::Pdb;
use cilplan_model::{Primitive, Table, Token};
use cilplan_rewriter::{AssemblyName, Code, Module, Rewriter, Signature};

const SHIFT: u32 = 60;

fn fixtures(folders: &[&str]) -> Vec<Source> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures");
    discover(&Vec::from_iter(folders.iter().map(|it| root.join(it))), Links::Skip).sources
}

fn add_class(module: &mut Module<'_>, methods: usize) {
    let core = module.assembly_ref(AssemblyName::MSCORLIB);
    let object = module.type_ref(core, "System", "Object");
    module.add_class("Added", object);
    let signature = Signature::static_method(0).primitive(Primitive::Void);
    for number in 0..methods {
        module.add_method(&format!("M{number}"), &signature, None, Code::new().op(Opcode::Ret));
    }
}

/// Gives every body a prologue that makes most tiny ones fat, and adds some methods.
fn copy(source: &Source, image: &Image, methods: usize) -> (Image, Option<Pdb>) {
    let (mut rewriter, mut prologue) = (Rewriter::new(image).unwrap(), Code::new());
    (0..SHIFT).for_each(|_| _ = prologue.op(Opcode::Nop));
    add_class(rewriter.module(), methods);
    for method in image.metadata().tokens(Table::MethodDef) {
        if image.body(method).unwrap().is_some() {
            rewriter.prepend(method, &prologue).unwrap();
        }
    }
    let copy = rewriter.finish(Pdb::of(source, image).unwrap().as_ref()).unwrap();
    let image = Image::parse(copy.assembly.into()).unwrap();
    let beside = copy.symbols.map(|it| Pdb::parse(it.bytes.into()).unwrap());
    let pdb = beside.or_else(|| Pdb::of(source, &image).unwrap());
    (image, pdb)
}

fn assert_tables_are_kept(old: &Image, new: &Image) {
    for table in (0..64).filter_map(Table::from_number) {
        let (old, mut new) = (old.metadata().cells(table), new.metadata().cells(table));
        new.truncate(old.len());
        if table == Table::MethodDef {
            let addresses = (0..old.len()).step_by(raw::column_count(table));
            addresses.for_each(|it| new[it] = old[it]);
        }
        assert_eq!(old, new, "{table:?}");
    }
    let (old, new) = (old.metadata().streams(), new.metadata().streams());
    assert!(new.strings.starts_with(old.strings) && new.user_strings.starts_with(old.user_strings));
    assert!(new.blobs.starts_with(old.blobs) && new.guids.starts_with(old.guids));
}

fn assert_body_is_shifted(old: &Image, new: &Image, method: Token) {
    let Some(old) = old.body(method).unwrap() else { return };
    let new = new.body(method).unwrap().unwrap();
    assert_eq!((&new.code()[SHIFT as usize..], new.locals()), (old.code(), old.locals()));
    let mut clauses = old.clauses().unwrap();
    for it in &mut clauses {
        it.protected = it.protected.start + SHIFT..it.protected.end + SHIFT;
        it.handler = it.handler.start + SHIFT..it.handler.end + SHIFT;
        if let Handler::Filter(start) = &mut it.kind {
            *start += SHIFT;
        }
    }
    assert_eq!(new.clauses().unwrap(), clauses);
}

/// Gives the number of offsets that had a line.
fn assert_copy_is_faithful(source: &Source, methods: usize) -> usize {
    let old = source.open().unwrap();
    let ((new, new_pdb), old_pdb) = (copy(source, &old, methods), Pdb::of(source, &old).unwrap());
    assert_tables_are_kept(&old, &new);
    let mut lines = 0;
    for method in old.metadata().tokens(Table::MethodDef) {
        assert_body_is_shifted(&old, &new, method);
        let (Some(pdb), Some(body)) = (&old_pdb, old.body(method).unwrap()) else { continue };
        for offset in 0..body.code().len() as u32 {
            let expected = pdb.statement(method, offset).unwrap();
            assert_eq!(
                new_pdb.as_ref().unwrap().statement(method, offset + SHIFT).unwrap(),
                expected
            );
            lines += usize::from(expected.is_some());
        }
    }
    lines
}

#[test]
fn rows_heaps_bodies_and_lines_are_kept() {
    let sources = fixtures(&["weave", "sample", "security", "mono-aot"]);
    let lines: usize = sources.iter().map(|it| assert_copy_is_faithful(it, 1)).sum();
    assert!(sources.len() > 20 && lines > 500);
}

#[test]
fn indexes_widen_in_the_assembly_and_in_its_pdb() {
    for methods in [1 << 11, 1 << 16] {
        assert!(assert_copy_is_faithful(&fixtures(&["weave/framework"])[0], methods) > 0);
    }
}

#[test]
fn a_class_can_be_added_behind_the_last_method_that_a_narrow_index_reaches() {
    let mut library = Module::library("Full");
    add_class(&mut library, u16::MAX.into());
    let full = Image::parse(library.finish().unwrap().into()).unwrap();
    let mut rewriter = Rewriter::new(&full).unwrap();
    add_class(rewriter.module(), 1);

    let copy = Image::parse(rewriter.finish(None).unwrap().assembly.into()).unwrap();
    let metadata = copy.metadata();
    let counts = metadata.rows::<rows::TypeDef>().map(|it| metadata.methods_of(it.token()).len());
    assert_eq!(counts.collect::<Vec<_>>(), [0, 65_535, 1]);
}
