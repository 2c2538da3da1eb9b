use cilplan_analyzer::link::{Fault, Refusal};

use super::{Wording, Words, report};
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "broken-redirect",
    level: Level::Error,
    targets: Target::ALL,
    summary: "A binding redirect to a version that is not there",
    cause: ".NET Framework looks for the version that the redirect names, finds another, and throws \
        `FileLoadException`. That is usual after a package is updated and the configuration file \
        is not. A redirect that no reference uses is no finding.",
    cure: "Replace the redirect with the one that the finding gives.",
    check: Check::Module(|cx, out| report(cx, out, describe)),
};

fn describe(words: Words<'_>, fault: Fault) -> Option<Wording> {
    let Fault::RefusedAssembly(reference, Refusal::RedirectedElsewhere) = fault else {
        return None;
    };
    let (name, binding, found) = words.bound(reference)?;
    let (wanted, to, version) =
        (binding.wanted, binding.redirected?, words.workspace.identity(found).version);
    Some(Wording {
        what: format!(
            "`{name}` {wanted} is redirected to {to}, but the one that is there is {version}"
        ),
        help: words.redirect(reference)?,
        key: name,
    })
}
