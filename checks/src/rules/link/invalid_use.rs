use cilplan_analyzer::link::{Fault, Misuse};

use super::{Wording, Words, report};
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "invalid-use",
    level: Level::Error,
    targets: Target::ALL,
    summary: "A use that a type or member no longer allows",
    cause: "Allocating an abstract class throws `InvalidOperationException`, and `base.M()` on an \
        abstract method `BadImageFormatException`. Using an instance field as a static one, or \
        boxing a `ref struct`, throws `InvalidProgramException`. A `ref struct` in an array or \
        in a field of a class throws `TypeLoadException`, \
        as does a class with `[StructLayout]` whose base has none.",
    cure: "Deploy the version of the library that the code was built against, or rebuild the code \
        against this one.",
    check: Check::Module(|cx, out| report(cx, out, describe)),
};

fn describe(words: Words<'_>, fault: Fault) -> Option<Wording> {
    let Fault::Misused(def, misuse) = fault else { return None };
    let predicate = match misuse {
        Misuse::AbstractClass => "is abstract, but is allocated",
        Misuse::AbstractMethod => "is abstract, but is called directly",
        Misuse::AutoLayoutBase => {
            "has no `[StructLayout]`, but a class that has one derives from it"
        }
        Misuse::InstanceField => "is not static, but is used as if it were",
        Misuse::BoxedRefStruct | Misuse::StoredRefStruct => {
            "is a `ref struct`, but is put on the heap"
        }
    };
    Some(words.about(def, predicate, super::REBUILD))
}
