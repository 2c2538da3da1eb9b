use cilplan_model::permission::Action;

use super::facts::{demands_in, is_critical, is_exposed, protection, uses_of};
use crate::context::ModuleContext;
use crate::draft::Drafts;
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "unsecured-assert",
    level: Level::Warning,
    targets: &[Target::Framework],
    summary: "A visible method that asserts without checking its callers (CA2106)",
    cause: "An Assert stops the stack walk. If the method demands nothing in exchange, any \
        caller at all gets the use of the asserted permission.",
    cure: "Demand a permission that fits the operation before asserting, or make the method \
        private.",
    check: Check::Module(check),
};

fn check(cx: &ModuleContext<'_>, out: &mut Drafts) {
    let workspace = cx.workspace;
    let checks = |def, before: Option<u32>| {
        let mut demands = demands_in(workspace, def).filter(|call| !call.set.is_empty());
        !protection(workspace, def).is_empty()
            || demands.any(|call| before.is_none_or(|assert| call.offset < assert))
            || is_critical(workspace, def)
    };
    for (site, set) in uses_of(cx, Action::Assert) {
        // Callers get to a lambda or a state machine through the method that it was written in.
        let author = workspace.user_method(site.def);
        let is_secured =
            || checks(site.def, site.offset) || author != site.def && checks(author, None);
        if is_exposed(workspace, author) && !is_secured() {
            let message = format!("`{}` asserts `{set}` for any caller", cx.name(site.def.token));
            out.add(site, message).key(set.to_string());
        }
    }
}
