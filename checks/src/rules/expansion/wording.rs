//! Putting a cycle into words.

use std::collections::BTreeSet;

use cilplan_analyzer::Workspace;
use cilplan_analyzer::metadata::rows;
use cilplan_model::notation::Notation;
use cilplan_model::{Def, Table, TypeId};

use super::graph::{Context, Cycle, Flow, Layer, Link, Reason};
use crate::context::is_generated;
use crate::draft::Drafts;

/// How many other growing members a message names.
const MOST_NAMED: usize = 8;

pub(super) fn describe(workspace: &Workspace, cycle: &Cycle, out: &mut Drafts) {
    let Some(growing) = cycle.flows.first() else { return };
    let member = growing.link.site.def;
    let names = Notation::csharp(workspace).within(member);
    let (parameter, argument) = (names.ty(growing.parameter), names.ty(growing.argument));

    let subject = match cycle.layer {
        Layer::Base => "base types expand",
        Layer::Code => "generic code expands",
        Layer::Signature => "member types expand",
    };
    let place = if cycle.is_in_references { " in a reference that this reaches" } else { "" };
    let mut message = format!(
        "{subject} without end{place}: `{}` nests `{parameter}` in `{argument}`, which comes back \
         as `{parameter}`",
        workspace.user_name(member)
    );
    if !cycle.others.is_empty() {
        message += &format!("; it also grows in {}", listed(workspace, &cycle.others));
    }
    let draft = out.add(cycle.site, message).cycle();
    let exact = Notation::exact(workspace);
    draft.key(format!("{}: {argument}", exact.definition(member)));
    let written = exact.definition(workspace.user_method(member));
    draft.stable_key(format!("{written}: {}", exact.ty(growing.argument)));
    if let Some(cure) = cure(workspace, names, cycle, &parameter, &argument) {
        draft.help(cure);
    }
    for flow in &cycle.flows {
        let (site, message) = (flow.link.site, step(workspace, flow));
        if flow.grows() {
            draft.growing_step(site, message)
        } else {
            draft.step(site, message)
        };
    }
}

/// Members in the order of their names. Overloads look alike, and count once.
fn listed(workspace: &Workspace, members: &[Def]) -> String {
    let all: BTreeSet<_> = members.iter().map(|&it| workspace.user_name(it)).collect();
    let named: Vec<_> = all.iter().take(MOST_NAMED).map(|name| format!("`{name}`")).collect();
    match all.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

/// What the member at a flow's site does.
fn step(workspace: &Workspace, Flow { link, .. }: &Flow) -> String {
    let names = Notation::csharp(workspace).within(link.site.def);
    let instance = link.method().map_or_else(|| names.ty(link.owner), |it| names.method(it));
    let declared = names.definition(link.to.def());
    let part_of = |whole: TypeId| match whole == link.owner {
        true => format!("`{instance}`"),
        false => format!("`{}`, which holds `{instance}`", names.ty(whole)),
    };
    match link.reason {
        Reason::Calls if matches!(link.to, Context::Slot { .. }) => {
            format!("makes a virtual call of `{instance}`")
        }
        Reason::Calls => format!("calls `{instance}`"),
        Reason::CallsByName => format!("calls `{instance}` by its name"),
        Reason::Allocates => format!("allocates `{instance}`"),
        Reason::Passes => format!("passes `{instance}` as a type argument"),
        Reason::Constructs => format!("has generic code construct `{}`", names.ty(link.owner)),
        Reason::Initializes => format!("runs the static constructor of `{}`", names.ty(link.owner)),
        Reason::Keeps => format!("has the method `{declared}`"),
        Reason::Receives => format!("has the virtual method `{instance}`"),
        Reason::Dispatches(class) if class != workspace.owner(link.to.def()) => {
            format!("is dispatched to `{declared}` for a `{}`", names.definition(class))
        }
        Reason::Dispatches(_) => format!("is dispatched to `{declared}`"),
        Reason::Inherits(supertype) => format!("inherits {}", part_of(supertype)),
        Reason::Declares(ty) if link.site.def.token.is(Table::Field) => {
            format!("has the type {}", part_of(ty))
        }
        Reason::Declares(ty) => format!("takes or returns {}", part_of(ty)),
    }
}

/// Whether a programmer wrote a method, and could write it in another class.
fn can_move(workspace: &Workspace, method: Def) -> bool {
    let metadata = workspace.metadata(method);
    let name = metadata.member_name(method.token).to_str();
    !(is_generated(workspace, method)
        || workspace.is_moved_code(method)
        || metadata.row::<rows::MethodDef>(method.token).flags().is_virtual()
        || matches!(&*name, ".ctor" | ".cctor"))
}

/// A cure that names the members of a cycle through code. The other rules have only one each.
fn cure(
    workspace: &Workspace,
    names: Notation<'_>,
    cycle: &Cycle,
    parameter: &str,
    argument: &str,
) -> Option<String> {
    if cycle.is_in_references {
        return Some("avoid this part of the library, or have its authors break the cycle".into());
    }
    let other_way = |link: &Link| match link.reason {
        Reason::Dispatches(_) => {
            Some(format!(", or make `{}` non-generic", names.definition(link.site.def)))
        }
        Reason::Keeps if can_move(workspace, link.to.def()) => Some(format!(
            ", or move `{}` to a static class, where it is instantiated only when it is called",
            names.definition(link.to.def())
        )),
        _ => None,
    };
    let other_way = cycle.flows.iter().find_map(|flow| other_way(&flow.link)).unwrap_or_default();
    (cycle.layer == Layer::Code).then(|| {
        format!("in place of `{argument}` pass `{parameter}` itself or a fixed type such as `object`{other_way}")
    })
}
