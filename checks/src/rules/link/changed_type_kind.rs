use cilplan_analyzer::link::{Fault, Kind};

use super::{Wording, Words, report};
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "changed-type-kind",
    level: Level::Error,
    targets: Target::ALL,
    summary: "A class, struct or interface that is used as another of the three",
    cause: "A signature says of each type whether it is a value type, and a class says which of its \
        supertypes are interfaces. Where that no longer holds, the runtime throws \
        `TypeLoadException`, or does not find the member that has the type in its signature.",
    cure: "Deploy the version of the library that the code was built against, or rebuild the code \
        against this one.",
    check: Check::Module(|cx, out| report(cx, out, describe)),
};

fn describe(words: Words<'_>, fault: Fault) -> Option<Wording> {
    let Fault::ChangedKind(ty, was, _) = fault else { return None };
    let predicate = format!("is {}, but is used as {}", noun(words.workspace.kind(ty)?), noun(was));
    Some(words.about(ty, &predicate, super::REBUILD))
}

fn noun(kind: Kind) -> &'static str {
    match kind {
        Kind::Class => "a class",
        Kind::ValueType => "a struct",
        Kind::Interface => "an interface",
    }
}
