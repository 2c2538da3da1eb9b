use cilplan_analyzer::link::Fault;

use super::{Wording, Words, report};
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "missing-field",
    level: Level::Error,
    targets: Target::ALL,
    summary: "A field that its type does not have",
    cause: "The runtime throws `MissingFieldException` when it compiles a method that uses the \
        field. A field is not found once it is a property or a constant, has another type, is \
        `volatile`, or has moved to a base class.",
    cure: "Deploy the version of the library that the code was built against, or rebuild the code \
        against this one.",
    check: Check::Module(|cx, out| report(cx, out, describe)),
};

fn describe(words: Words<'_>, fault: Fault) -> Option<Wording> {
    let Fault::MissingMember(reference, class) = fault else { return None };
    let is_field = words.workspace.metadata(reference).names_field(reference.token);
    is_field.then(|| words.missing_member("field", reference, class))
}
