//! Which methods of a framework can only throw `PlatformNotSupportedException`.

use std::env::consts::{FAMILY, OS};

use cilplan_analyzer::attribute::Value;
use cilplan_analyzer::il::{ControlFlowGraph, Flow, Opcode};
use cilplan_analyzer::metadata::rows;
use cilplan_analyzer::{RowCache, Workspace};
use cilplan_model::{Def, Table, Token};

use crate::rules::security::with_owners;

pub(super) const NOT_SUPPORTED: &str = "PlatformNotSupportedException";

/// How the names end of classes that throw away from Windows, and have no attribute to say so.
const WINDOWS_ONLY: [&str; 4] = ["ArgIterator", "Cng", "ThreadPoolBoundHandle", "X509Store"];

/// Bytes of IL in a method that only checks its arguments before it throws, at most.
const LONGEST_STUB: usize = 160;

/// How many calls are followed: from an overload to the method that it shares, and on to a helper.
const DEPTH: usize = 3;

/// The verdicts on a module's methods, for each number of calls that may still be followed.
struct Verdicts([RowCache<bool>; DEPTH + 1]);

/// Whether a method can never return, on whatever system and processor.
pub(super) fn always_throws(workspace: &Workspace, method: Def) -> bool {
    throws_within(workspace, method, DEPTH)
}

fn throws_within(workspace: &Workspace, method: Def, depth: usize) -> bool {
    let module = workspace.module(method.module);
    let verdicts = module.facts(|| {
        Verdicts(std::array::from_fn(|_| RowCache::new(module.metadata().count(Table::MethodDef))))
    });
    *verdicts.0[depth].get_or_insert_with(method.token, || {
        every_path_throws(workspace, method, depth) && !depends_on_platform(workspace, method)
    })
}

/// Paths that refuse an argument may throw anything, if some other path gives up altogether.
fn every_path_throws(workspace: &Workspace, method: Def, depth: usize) -> bool {
    let metadata = workspace.metadata(method);
    let body = workspace.evidence(method).ok().filter(|it| it.code().len() <= LONGEST_STUB);
    let Some(body) = body else { return false };
    let graph = ControlFlowGraph::of(&body);
    if !graph.is_valid() || !graph.clauses().is_empty() || graph.blocks().is_empty() {
        return false;
    }
    let calls_thrower = |opcode, token: Token| {
        matches!(opcode, Opcode::Call | Opcode::Newobj)
            && token.is(Table::MethodDef)
            && metadata.contains(token)
            && depth > 0
            && throws_within(workspace, Def::new(method.module, token), depth - 1)
    };
    let makes_exception = |opcode, token| {
        opcode == Opcode::Newobj
            && metadata.type_name(metadata.member_parent(token)).1 == NOT_SUPPORTED
    };

    let (mut reached, mut next, mut gives_up) = (vec![0], 0, false);
    while let Some(&index) = reached.get(next) {
        next += 1;
        let block = &graph.blocks()[index];
        let has = |test: &dyn Fn(Opcode, Token) -> bool| {
            body.block(block).any(|it| test(it.opcode, it.token()))
        };
        if block.exit == Flow::Throw {
            gives_up |= has(&makes_exception) || has(&calls_thrower);
        } else if has(&calls_thrower) {
            gives_up = true;
        } else if graph.successors(index).next().is_none() {
            return false;
        } else {
            let new: Vec<_> = graph.successors(index).filter(|it| !reached.contains(it)).collect();
            reached.extend(new);
        }
    }
    gives_up
}

/// Whether the framework of another system or processor has a working form of a method.
fn depends_on_platform(workspace: &Workspace, method: Def) -> bool {
    let metadata = workspace.metadata(method);
    let class = metadata.owner_of(method.token);
    let accessed = metadata.properties_of(class).filter(|&property| {
        metadata.rows_of::<rows::MethodSemantics>(property).any(|it| it.method() == method.token)
    });
    let is_known_to = with_owners(metadata, class).any(|it| {
        let (namespace, name) = metadata.type_name(it);
        namespace.as_bytes().starts_with(b"System.Runtime.Intrinsics")
            || WINDOWS_ONLY.iter().any(|it| name.as_bytes().ends_with(it.as_bytes()))
    });
    let assembly = Token::new(Table::Assembly, 1);
    let names_this_system = |attribute| {
        let arguments = workspace.attribute_arguments(method.module, attribute);
        matches!(arguments.as_ref().map(|it| &it.fixed[..]), Ok([Value::String(name), ..]) if is_this_system(name))
    };
    let is_marked = |owner: Token| {
        let marks = |name: &'static str| {
            let attributes = metadata.rows_of::<rows::CustomAttribute>(owner);
            attributes.filter(move |&it| metadata.attribute_class(it).1 == name)
        };
        let supported = || marks("SupportedOSPlatformAttribute");
        // A library that is built for this system in particular says so of itself.
        let is_own_build = owner == assembly && supported().any(names_this_system);
        supported().next().is_some() && !is_own_build
            || marks("UnsupportedOSPlatformAttribute").any(names_this_system)
    };
    is_known_to
        || with_owners(metadata, method.token).chain(accessed).chain([assembly]).any(is_marked)
}

fn is_this_system(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name == OS || name == FAMILY || name == "osx" && OS == "macos"
}
