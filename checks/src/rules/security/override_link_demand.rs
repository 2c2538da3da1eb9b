use cilplan_analyzer::Workspace;
use cilplan_model::notation::Notation;
use cilplan_model::permission::Action;
use cilplan_model::{Def, Table};

use super::facts::{checks_callers, full_demand, is_visible, link_demand};
use super::link_demands::{has_link_demands, inherits_link_demands};
use super::overrides::overrides;
use crate::context::ModuleContext;
use crate::draft::{Drafts, Site};
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "override-link-demand",
    level: Level::Warning,
    targets: &[Target::Framework],
    summary: "An override whose LinkDemand differs from that of its base (CA2123)",
    cause: "A LinkDemand is checked for the method that a call names, not for the one that runs. \
        If an override and its base or interface method differ, a caller picks the weaker with a \
        cast.",
    cure: "Give both methods the same LinkDemand, or use a Demand, which is checked in the \
        method that runs.",
    check: Check::Module(check),
};

fn check(cx: &ModuleContext<'_>, out: &mut Drafts) {
    let workspace = cx.workspace;
    for class in cx.metadata.tokens(Table::TypeDef).filter(|&it| is_visible(cx.metadata, it)) {
        // Pairs that are far from any LinkDemand are left out.
        let class = cx.def(class);
        let is_near = |it| has_link_demands(workspace, class) || has_link_demands(workspace, it);
        let mut pairs =
            overrides(workspace, class, inherits_link_demands(workspace, class), is_near);
        pairs.retain(|&(method, base)| {
            has_link_demand(workspace, method) || has_link_demand(workspace, base)
        });
        pairs.retain(|&(_, base)| !is_guarded_by_framework(workspace, base));
        pairs.sort_unstable_by_key(|(method, base)| (method.token, base.token));
        pairs.dedup();
        for (method, base) in pairs {
            let mut orders = [(method, base), (base, method)].into_iter();
            let bypass = orders.find(|&(weaker, stronger)| {
                let demanded = link_demand(workspace, stronger);
                // Whichever is named, it is the override's Demand that runs.
                let is_demanded = demanded.is_subset_of(&full_demand(workspace, method)).is_yes();
                !is_demanded && !checks_callers(workspace, weaker, 0, &demanded)
            });
            let Some((weaker, stronger)) = bypass else { continue };
            let demanded = link_demand(workspace, stronger);
            let [weaker, stronger] =
                [weaker, stronger].map(|it| Notation::csharp(workspace).definition(it));
            let message = format!(
                "a call of `{weaker}` avoids the LinkDemand for `{demanded}` on `{stronger}`"
            );
            out.add(Site::of(method), message).key(Notation::exact(workspace).definition(base));
        }
    }
}

/// .NET Framework guards `GetObjectData` in its core library, though Mono's copy does not show it.
fn is_guarded_by_framework(workspace: &Workspace, base: Def) -> bool {
    workspace.metadata(base).member_name(base.token) == "GetObjectData"
        && workspace.core_library(base.module) == Some(base.module)
}

fn has_link_demand(workspace: &Workspace, method: Def) -> bool {
    let rows = workspace.declarations(method.module).on(method.token);
    rows.iter().any(|row| row.action.plain() == Action::LinkDemand)
}
