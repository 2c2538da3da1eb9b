use cilplan_model::notation::Notation;

use crate::context::ModuleContext;
use crate::draft::Drafts;
use crate::rule::{Check, Rule};
use crate::rules::calls::calls_by_name;
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "grant-query",
    level: Level::Warning,
    targets: &[Target::Net],
    summary: "Code that asks what it is granted, and gets no true answer on modern .NET",
    cause: "All code has full trust on modern .NET, but `SecurityManager.IsGranted` says false and \
        `AppDomain.PermissionSet` is empty. Code that probes for a permission takes the path that \
        was meant for a sandbox. The grant of an assembly, and the evidence that a grant was \
        based on, are gone, so that asking for them throws `MissingMethodException`.",
    cure: "Remove the question and keep the path for full trust. `IsFullyTrusted` is still right.",
    check: Check::Module(check),
};

fn check(cx: &ModuleContext<'_>, out: &mut Drafts) {
    let calls = calls_by_name(cx, |namespace, class, method, _| {
        Some(match (namespace, class, method) {
            ("System.Security", "SecurityManager", "IsGranted") => "always returns false",
            ("System", "AppDomain", "get_PermissionSet") => "always returns an empty set",
            ("System", "AppDomain", "get_Evidence" | "get_ApplicationTrust")
            | ("System.Reflection", "Assembly", "get_PermissionSet" | "get_Evidence") => {
                "is gone, so it throws `MissingMethodException`"
            }
            _ => return None,
        })
    });
    for call in calls {
        let (caller, callee) = (cx.name(call.site.def.token), cx.name(call.callee));
        out.add(call.site, format!("`{caller}` calls `{callee}`, which {}", call.verdict))
            .key(Notation::exact(cx.workspace).definition(cx.def(call.callee)));
    }
}
