use cilplan_analyzer::link::Fault;

use super::{Wording, Words, report};
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "sealed-base",
    level: Level::Error,
    targets: Target::ALL,
    summary: "A class that derives from a sealed one",
    cause: "The class throws `TypeLoadException`.",
    cure: "Hold an instance in place of deriving from it, or deploy the version of the library that \
        the class was built against.",
    check: Check::Module(|cx, out| report(cx, out, describe)),
};

fn describe(words: Words<'_>, fault: Fault) -> Option<Wording> {
    let Fault::SealedBase(class) = fault else { return None };
    Some(words.about(
        class,
        "is sealed, but is derived from",
        "wrap it, or deploy the version that was wanted",
    ))
}
