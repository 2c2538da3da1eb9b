use cilplan_analyzer::link::Fault;
use cilplan_analyzer::{Reference, Workspace};
use cilplan_model::{Def, ModuleId, Table, Token};

use super::{Wording, Words, report};
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "missing-type",
    level: Level::Error,
    targets: Target::ALL,
    summary: "A type that its assembly does not have",
    cause: "The runtime throws `TypeLoadException` when it loads a class that is built on the type, \
        or compiles a method that names it. The whole method fails, also on paths that never \
        reach the type.\n\n\
        What only an attribute or a declaration without code names is a note: it throws when \
        reflection reads it.",
    cure: "Deploy the version of the library that the code was built against, or rebuild the code \
        against this one. A library that moves a type keeps its users working with \
        `[TypeForwardedTo]`.",
    check: Check::Module(|cx, out| report(cx, out, describe)),
};

fn describe(words: Words<'_>, fault: Fault) -> Option<Wording> {
    let Fault::MissingType(reference, home) = fault else { return None };
    let (workspace, path) = (words.workspace, words.path(home));
    let help = match similar_type(workspace, reference, home) {
        Some(it) if it.module == home => {
            format!("{path} has `{}`; rebuild against it", words.name(it))
        }
        Some(it) => format!(
            "{path} does not forward it to {}, which has it; rebuild against both",
            words.path(it.module)
        ),
        None if workspace.host(reference.module).is_retargeted && workspace.is_platform(home) => {
            format!(
                ".NET has no such type in {path}, and names no package for it; port the code that uses it"
            )
        }
        None => format!("{path} has nothing like it; deploy the version that was wanted"),
    };
    let version = words.version(home, words.scope_of(reference));
    Some(Wording {
        key: words.key(reference),
        what: format!("type `{}` is not in {version}", words.name(reference)),
        help,
    })
}

/// The type in an assembly nearby, or else its namesake of another arity or in the nearest namespace.
fn similar_type(workspace: &Workspace, reference: Def, home: ModuleId) -> Option<Def> {
    let (namespace, name) = workspace.metadata(reference).type_name(reference.token);
    let is_public = |it: &Def| workspace.outside_visibility(*it).is_some();
    let nearby = [home, reference.module].into_iter().flat_map(|it| workspace.references(it));
    let mut moved = nearby
        .filter_map(Reference::found)
        .filter_map(|it| workspace.find_type(it, namespace, name));
    moved.find(is_public).or_else(|| {
        let metadata = workspace.module(home).metadata();
        let is_namesake =
            |&it: &Token| stem(metadata.type_name(it).1.as_bytes()) == stem(name.as_bytes());
        let shared_prefix = |it: &Def| {
            let pairs = metadata.type_name(it.token).0.as_bytes().iter().zip(namespace.as_bytes());
            pairs.take_while(|(a, b)| a == b).count()
        };
        let namesakes =
            metadata.tokens(Table::TypeDef).filter(is_namesake).map(|it| Def::new(home, it));
        namesakes.filter(is_public).max_by_key(shared_prefix)
    })
}

/// A name without its arity.
fn stem(name: &[u8]) -> &[u8] {
    name.split(|&it| it == b'`').next().unwrap_or(name)
}
