use cilplan_analyzer::link::{Fault, Misfit};

use super::{Wording, Words, report};
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "broken-override",
    level: Level::Error,
    targets: Target::ALL,
    summary: "An override that does not fit the method that it overrides",
    cause: "The class throws `TypeLoadException` if the method is sealed, is more accessible than \
        its override, or asks less of its generic arguments. An explicit implementation or a \
        covariant override also needs the method to be virtual and inherited.",
    cure: "Deploy the version of the library that the code was built against, or rebuild the code \
        against this one.",
    check: Check::Module(|cx, out| report(cx, out, describe)),
};

fn describe(words: Words<'_>, fault: Fault) -> Option<Wording> {
    let Fault::BrokenOverride(method, misfit) = fault else { return None };
    let predicate = match misfit {
        Misfit::Sealed => "is sealed, but is overridden",
        Misfit::NotVirtual => "is not virtual, but is overridden",
        Misfit::NotInherited => "is overridden by a type that does not inherit it",
        Misfit::Narrowed => "is more accessible than its override",
        Misfit::Constrained => "has fewer constraints than its override",
    };
    Some(words.about(method, predicate, super::REBUILD))
}
