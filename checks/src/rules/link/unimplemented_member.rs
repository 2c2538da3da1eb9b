use cilplan_analyzer::link::{Fault, Lack};

use super::{Wording, Words, report};
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "unimplemented-member",
    level: Level::Error,
    targets: Target::ALL,
    summary: "An interface or abstract member that a class does not implement",
    cause: "The class throws `TypeLoadException`, whether or not the member is ever called. That is \
        what becomes of a plug-in when its interface grows.\n\n\
        Where an interface makes a default abstract again, or two give rival defaults, the class \
        loads, and a call of the member throws `EntryPointNotFoundException` or \
        `AmbiguousImplementationException`. \
        So does a call of an interface that the object's class has dropped.",
    cure: "Implement the member and rebuild, or deploy the version of the library that the class \
        was built against. A library keeps its users working by giving a new member a body.",
    check: Check::Module(|cx, out| report(cx, out, describe)),
};

fn describe(words: Words<'_>, fault: Fault) -> Option<Wording> {
    let Fault::Unimplemented(method, lack) = fault else { return None };
    let predicate = match lack {
        Lack::Absent => "is not implemented".to_owned(),
        Lack::Reabstracted => "is made abstract again, and is not implemented".to_owned(),
        Lack::Dropped(ty) => {
            let predicate = format!(
                "does not implement the interface of `{}`, which is called on it",
                words.name(method)
            );
            let mut wording = words.about(ty, &predicate, super::REBUILD);
            wording.key = format!("{} {}", wording.key, words.key(method));
            return Some(wording);
        }
        Lack::Ambiguous(one, other) => {
            format!("has rival defaults in `{}` and `{}`", words.name(one), words.name(other))
        }
    };
    Some(words.about(method, &predicate, "implement it, or deploy the version that was wanted"))
}
