use cilplan_analyzer::link::{Fault, Requirement};
use cilplan_analyzer::metadata::rows;
use cilplan_model::Type;
use cilplan_model::notation::Notation;

use super::{Wording, Words, report};
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "broken-constraint",
    level: Level::Error,
    targets: Target::ALL,
    summary: "A generic argument that does not meet its constraint",
    cause: "A generic type throws `TypeLoadException`, and a generic method `VerificationException`. \
        Either the parameter has gained a constraint, or the argument has lost an interface, a \
        base class or its constructor. A parameter that is passed on must have the constraint \
        itself, and an `in` or `out` parameter needs the same of the interfaces that it is \
        passed to.",
    cure: "Deploy the version of the library that the code was built against, or rebuild the code \
        against this one.",
    check: Check::Module(|cx, out| report(cx, out, describe)),
};

fn describe(words: Words<'_>, fault: Fault) -> Option<Wording> {
    let Fault::BrokenConstraint(parameter, argument, requirement) = fault else { return None };
    let (workspace, notation) = (words.workspace, Notation::csharp(words.workspace));
    let name = workspace.metadata(parameter).row::<rows::GenericParam>(parameter.token).name();
    let (argument, key) = match workspace.types().get(argument) {
        Type::ClassParameter(_) | Type::MethodParameter(_) => {
            ("the parameter that it is given".to_owned(), String::new())
        }
        _ => (format!("`{}`", notation.ty(argument)), Notation::exact(workspace).ty(argument)),
    };
    let asks = |constraint: &str| {
        format!("has `where {name} : {constraint}`, which {argument} does not meet")
    };
    let predicate = match requirement {
        Requirement::Class => asks("class"),
        Requirement::Struct => asks("struct"),
        Requirement::New => asks("new()"),
        Requirement::Type(bound) => asks(&notation.ty(bound)),
        Requirement::NoRefStruct => {
            format!("takes no `ref struct` for `{name}`, but {argument} may be one")
        }
        Requirement::Variance => format!("lacks the variance in `{name}` that {argument} needs"),
    };
    let mut wording = words.about(workspace.parameter_owner(parameter), &predicate, super::REBUILD);
    wording.key = format!("{} {name}={key}", wording.key);
    Some(wording)
}
