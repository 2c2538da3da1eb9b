use cilplan_model::Token;

use super::fate::{Fate, uses};
use super::package::PACKAGE;
use crate::context::ModuleContext;
use crate::draft::Drafts;
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "harmless-security",
    level: Level::Note,
    targets: &[Target::Net],
    summary: "Security code whose meaning does not change on modern .NET",
    cause: "Asserts, `Revert` calls, `HostProtection` marks and demands that cannot fail do \
        nothing, and no protection goes with them. .NET Framework 4 already ignored assembly \
        requests and refused a declarative Deny. A direct `Demand` on a `PrincipalPermission`, \
        or on a class that implements it itself, is still enforced.\n\n\
        But the permission classes load only with the System.Security.Permissions package. Unless \
        that is deployed, a method that uses one throws `FileNotFoundException`, and the finding \
        is a warning.\n\n\
        Those of one assembly are printed as one finding. The request that a compiler adds for \
        unsafe code is left out.",
    cure: "Delete what does nothing. If a use of a permission class is to stay, reference the \
        System.Security.Permissions package.",
    check: Check::Module(check),
};

fn check(cx: &ModuleContext<'_>, out: &mut Drafts) {
    for it in uses(cx) {
        if let Fate::Harmless(why) = it.fate {
            let mut step = format!("has the {}, which {why}", it.action);
            if it.lacks_package {
                step += &format!(", but throws `FileNotFoundException` without {PACKAGE}");
            }
            let summary = format!("`{}` has security code that loses nothing", cx.name(Token::NIL));
            let draft = out.add(it.site, format!("`{}` {step}", cx.name(it.site.def.token)));
            draft.group(summary, step);
            if it.lacks_package {
                draft.level(Level::Warning);
            }
        }
    }
}
