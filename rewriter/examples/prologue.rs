//! Puts a call of an empty method in front of every method, for `bench/rewrite`.
//!
//! `prologue FROM TO` writes each assembly under the directory FROM to the same path under TO.

#![allow(clippy::print_stdout)]

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use cilplan_analyzer::Cause;
use cilplan_analyzer::il::Opcode;
use cilplan_analyzer::input::{Links, Source, discover};
use cilplan_analyzer::pdb::Pdb;
use cilplan_model::{Primitive, Table};
use cilplan_rewriter::{AssemblyName, Code, Rewriter, Signature};

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [from, to] = &paths[..] else { return Err("usage: prologue FROM TO".into()) };
    for source in discover(&paths[..1], Links::Skip).sources.iter().filter(|it| it.path().is_file())
    {
        if let Err(error) = rewrite(source, &to.join(source.path().strip_prefix(from)?)) {
            println!("{}: {error}", source.path().display());
        }
    }
    Ok(())
}

fn rewrite(source: &Source, target: &Path) -> Result<(), Box<dyn Error>> {
    let image = match source.open() {
        Err(Cause::Native) => return Ok(()),
        image => image?,
    };
    let (metadata, mut rewriter) = (image.metadata(), Rewriter::new(&image)?);
    let module = rewriter.module();
    let mut types = metadata.tokens(Table::TypeRef).chain(metadata.tokens(Table::TypeDef));
    let object = types.find(|&it| metadata.type_name(it) == ("System".into(), "Object".into()));
    let object = object.unwrap_or_else(|| {
        let core = module.assembly_ref(AssemblyName::MSCORLIB);
        module.type_ref(core, "System", "Object")
    });
    module.add_class("<Prologue>", object);
    let signature = Signature::static_method(0).primitive(Primitive::Void);
    let empty = module.add_method("Enter", &signature, None, Code::new().op(Opcode::Ret));
    for method in metadata.tokens(Table::MethodDef) {
        if image.body(method)?.is_some() {
            rewriter.prepend(method, Code::new().token(Opcode::Call, empty))?;
        }
    }
    let copy = rewriter.finish(Pdb::of(source, &image).ok().flatten().as_ref())?;
    fs::create_dir_all(target.parent().unwrap_or(target))?;
    if let Some(symbols) = copy.symbols {
        fs::write(target.with_extension("pdb"), symbols.bytes)?;
    }
    Ok(fs::write(target, copy.assembly)?)
}
