use cilplan_analyzer::link::{Fault, Refusal};

use super::{Wording, Words, report};
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "wrong-assembly",
    level: Level::Error,
    targets: Target::ALL,
    summary: "A file that has the name of a reference, but cannot stand for it",
    cause: "A reference assembly has no code, and throws `BadImageFormatException` when it is loaded \
        to run. On .NET Framework, an assembly with another public key than its reference throws \
        `FileLoadException`, and no redirect can help.",
    cure: "Deploy the right file. A package has its reference assemblies under `ref`, and those \
        that run under `lib` or `runtimes`.",
    check: Check::Module(|cx, out| report(cx, out, describe)),
};

fn describe(words: Words<'_>, fault: Fault) -> Option<Wording> {
    let (reference, predicate) = match fault {
        Fault::RefusedAssembly(it, Refusal::ReferenceAssembly) => (it, "is a reference assembly"),
        Fault::RefusedAssembly(it, Refusal::OtherKey) => (it, "has another public key"),
        _ => return None,
    };
    let (name, _, found) = words.bound(reference)?;
    Some(Wording {
        what: format!("{} {predicate}", words.version(found, Some(reference))),
        help: format!("deploy the right file in place of {}", words.path(found)),
        key: name,
    })
}
