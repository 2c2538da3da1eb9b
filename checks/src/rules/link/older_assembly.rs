use cilplan_analyzer::link::{Fault, Refusal};

use super::{Wording, Words, report};
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "older-assembly",
    level: Level::Error,
    targets: Target::ALL,
    summary: "An assembly that is older than its reference",
    cause: ".NET takes any version from the one in the reference upwards. For an older one it throws \
        `FileNotFoundException`, as if the file were not there.",
    cure: "Deploy the version that is wanted, or a later one. With NuGet, reference that version of \
        the package from the program's own project.",
    check: Check::Module(|cx, out| report(cx, out, describe)),
};

fn describe(words: Words<'_>, fault: Fault) -> Option<Wording> {
    let Fault::RefusedAssembly(reference, Refusal::Older) = fault else { return None };
    let (name, binding, found) = words.bound(reference)?;
    let (wanted, version) = (binding.wanted, words.workspace.identity(found).version);
    Some(Wording {
        what: format!("`{name}` {version} is older than the {wanted} that is wanted"),
        help: format!("deploy {wanted} or later in place of {}", words.path(found)),
        key: name,
    })
}
