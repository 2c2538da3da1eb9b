use cilplan_analyzer::calls;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::capabilities::{Capability, Reach, Reached, Roots, tell};
use crate::context::GroupContext;
use crate::draft::{Draft, Drafts, Site};
use crate::policy::Excess;
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "ungranted-capability",
    level: Level::Error,
    targets: Target::ALL,
    summary: "An assembly can do something to the machine that no `[[grant]]` allows it",
    cause: "The `[[grant]]` tables in `cilplan.toml` say what each assembly may do: start \
        processes, open sockets, write files and so on. This one can do more, in its own code or \
        through a package that it calls. An assembly that no table names may do nothing.\n\n\
        With no grants at all, the rule is off. `cilplan capabilities --grants` writes tables for \
        what the assemblies do today.",
    cure: "Review the calls that lead there, and extend the assembly's grant if they are wanted. If \
        the capability is `unknown`, pass the missing assembly with `-r`.",
    check: Check::Group(check),
};

fn check(cx: &GroupContext<'_>, out: &mut Drafts) {
    if cx.config.grants.is_empty() {
        return;
    }
    let roots = match cx.calls.roots() {
        calls::Roots::Everything => Roots::Everything,
        _ => Roots::ReachedIn(cx.calls),
    };
    let inputs = roots.inputs(cx.workspace, cx.group).into_par_iter().with_max_len(1);
    let reaches = inputs.map(|module| Reach::new(cx.workspace, module, roots));
    out.0.par_extend(reaches.flat_map_iter(|reach| check_assembly(cx, &reach).0));
}

/// Reports one use for each way in which the assembly goes beyond its grants.
fn check_assembly(cx: &GroupContext<'_>, reach: &Reach<'_>) -> Drafts {
    let assembly = &cx.workspace.identity(reach.module).name;
    let grants: Vec<_> = cx.config.grants.iter().filter(|it| it.is_for(assembly)).collect();
    let (mut out, mut keys) = (Drafts::default(), FxHashSet::default());
    for (capability, sites) in reach.by_capability() {
        for reached in sites.into_iter().filter(|it| it.site.is_use()) {
            let (target, on_load) = (&reached.site.target, reached.is_on_load);
            let excess = grants.iter().map(|it| it.excess(capability, target, on_load)).min();
            let (key, how) = match (excess.unwrap_or(Excess::Capability), target.name()) {
                (Excess::None, _) => continue,
                (Excess::Capability, _) => (String::new(), String::new()),
                (Excess::OnLoad, _) => (" on load".into(), " as soon as it is loaded".into()),
                (Excess::Target, Some(name)) => (format!(" {name}"), format!(" for `{name}`")),
                (Excess::Target, None) => (" *".into(), " for a computed target".into()),
            };
            let key = format!("{capability}{key}");
            if keys.insert(key.clone()) {
                report(cx, reach, reached, (capability, &how), &mut out).key(key);
            }
        }
    }
    out
}

fn report<'o>(
    cx: &GroupContext<'_>,
    reach: &Reach<'_>,
    reached: Reached<'_>,
    (capability, how): (Capability, &str),
    out: &'o mut Drafts,
) -> &'o mut Draft {
    let name = |module| &cx.workspace.identity(module).name;
    let through = match reached.is_direct {
        true => String::new(),
        false => format!(" through `{}`", name(reached.site.method.module)),
    };
    let steps = tell(cx.workspace, reach, reached);
    let steps =
        steps.into_iter().map(|it| (Site { def: it.method, offset: it.offset }, it.message));
    let steps: Vec<_> = steps.collect();
    // The finding stands where the path leaves the assembly's own code.
    let own = steps.iter().map(|it| it.0).rfind(|it| it.def.module == reach.module);
    let assembly = name(reach.module);
    let message = format!("`{assembly}` uses `{capability}`{how}{through}, which is not granted");
    let draft = out.add(own.unwrap_or(Site::of(reached.site.method)), message);
    for (site, message) in steps {
        draft.step(site, message);
    }
    draft
}
