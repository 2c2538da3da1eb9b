use super::fate::{Fate, uses};
use crate::context::ModuleContext;
use crate::draft::Drafts;
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "ignored-principal-permission",
    level: Level::Error,
    targets: &[Target::Net],
    summary: "A role check that modern .NET skips, so that everyone is let in",
    cause: "Modern .NET ignores every declarative security attribute, `[PrincipalPermission]` \
        included, and `PermissionSet.Demand` does nothing even if the set holds a \
        `PrincipalPermission`. Nothing is thrown or logged: the guarded code simply runs for any \
        user.\n\n\
        Only a direct call of `PrincipalPermission.Demand` is still enforced.",
    cure: "Check the user in code, with `IsInRole` or `new PrincipalPermission(name, \
        role).Demand()`. In ASP.NET Core, use `[Authorize]`. Without the source, `cilplan weave` \
        puts the declared checks into the code.",
    check: Check::Module(check),
};

fn check(cx: &ModuleContext<'_>, out: &mut Drafts) {
    for it in uses(cx) {
        if let Fate::PrincipalIgnored(permission) = &it.fate {
            let message =
                format!("{} is ignored, so any user is let in", it.describe(cx, permission));
            out.add(it.site, message).key(format!("{} {permission}", it.action));
        }
    }
}
