use cilplan_analyzer::link::Fault;
use cilplan_model::Table;

use super::{Wording, Words, report};
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "inaccessible-type",
    level: Level::Error,
    targets: Target::ALL,
    summary: "A type of another assembly that is hidden from its user",
    cause: "A class that is built on it throws `TypeLoadException`. Code that casts to it, or uses \
        one of its members, throws `TypeAccessException`, `MethodAccessException` or \
        `FieldAccessException`. `[InternalsVisibleTo]` and `[IgnoresAccessChecksTo]` are \
        honoured.",
    cure: "Deploy the version of the library that the code was built against, or rebuild the code \
        against this one. A friend must have the name and the public key that \
        `[InternalsVisibleTo]` gives.",
    check: Check::Module(|cx, out| report(cx, out, describe)),
};

fn describe(words: Words<'_>, fault: Fault) -> Option<Wording> {
    let Fault::Inaccessible(def, _) = fault else { return None };
    def.token.is(Table::TypeDef).then(|| words.inaccessible(def))
}
