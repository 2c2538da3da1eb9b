use cilplan_analyzer::link::{Fault, Refusal};

use super::{Wording, Words, report};
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "missing-redirect",
    level: Level::Error,
    targets: Target::ALL,
    summary: "A strong name whose version differs, with no binding redirect",
    cause: ".NET Framework takes only the very version that a strong-named reference asks for, and \
        else throws `FileLoadException`. A `bindingRedirect` in the program's configuration file \
        changes the version that is asked for. The framework's own assemblies need none, and \
        Mono does not compare versions.",
    cure: "Paste the redirect that the finding gives into `<assemblyBinding>`, under `<runtime>` in \
        the program's configuration file. `AutoGenerateBindingRedirects` has MSBuild write it.",
    check: Check::Module(|cx, out| report(cx, out, describe)),
};

fn describe(words: Words<'_>, fault: Fault) -> Option<Wording> {
    let Fault::RefusedAssembly(reference, Refusal::NotRedirected) = fault else { return None };
    let (name, binding, found) = words.bound(reference)?;
    let (wanted, version) = (binding.wanted, words.workspace.identity(found).version);
    Some(Wording {
        what: format!(
            "`{name}` {version} is not the {wanted} that is wanted, and no redirect covers that"
        ),
        help: words.redirect(reference)?,
        key: name,
    })
}
