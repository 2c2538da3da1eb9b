use cilplan_model::notation::Notation;

use super::fate::{Fate, uses};
use crate::context::ModuleContext;
use crate::draft::Drafts;
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "unsupported-security-call",
    level: Level::Error,
    targets: &[Target::Net],
    summary: "A security call that throws on modern .NET",
    cause: "`Deny` and `PermitOnly`, on a permission or a set, and the methods of \
        `SecurityContext` throw `PlatformNotSupportedException`. So does resolving a policy, and \
        the methods that give an `AppDomain` a grant or a policy are gone. Modern .NET has no \
        sandbox, and refuses to pretend that it has.",
    cure: "Remove the call. Run code that you do not trust in a process or container of its \
        own, and use `ExecutionContext` in place of `SecurityContext`.",
    check: Check::Module(check),
};

fn check(cx: &ModuleContext<'_>, out: &mut Drafts) {
    for it in uses(cx) {
        if let Fate::Throws(callee, exception) = it.fate {
            let (caller, name) = (cx.name(it.site.def.token), cx.name(callee));
            let message = format!("`{caller}` calls `{name}`, which throws `{exception}`");
            out.add(it.site, message).key(Notation::exact(cx.workspace).definition(cx.def(callee)));
        }
    }
}
