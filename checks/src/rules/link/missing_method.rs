use cilplan_analyzer::link::Fault;

use super::{Wording, Words, report};
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "missing-method",
    level: Level::Error,
    targets: Target::ALL,
    summary: "A method that its type does not have",
    cause: "A call names its method by its whole signature, with the result, `static`, `in` and \
        `init`. So a change that compiles as before, such as a new optional parameter, still \
        throws `MissingMethodException` when the caller is compiled. A method that moves to a \
        base class is found, but a constructor is not, nor is a method that moves to a base \
        interface.",
    cure: "Deploy the version of the library that the code was built against, or rebuild the code \
        against this one. A library keeps its users working by leaving the old overload in.",
    check: Check::Module(|cx, out| report(cx, out, describe)),
};

fn describe(words: Words<'_>, fault: Fault) -> Option<Wording> {
    let Fault::MissingMember(reference, class) = fault else { return None };
    let is_field = words.workspace.metadata(reference).names_field(reference.token);
    (!is_field).then(|| words.missing_member("method", reference, class))
}
