//! What the loader or the JIT would refuse. The analyzer finds the faults, and each rule words some.

mod broken_constraint;
mod broken_override;
mod broken_redirect;
mod changed_type_kind;
mod inaccessible_member;
mod inaccessible_type;
mod invalid_use;
mod missing_field;
mod missing_method;
mod missing_redirect;
mod missing_type;
mod older_assembly;
mod sealed_base;
mod unimplemented_member;
mod words;
mod wrong_assembly;

use std::collections::BTreeSet;

use cilplan_analyzer::binding::Role;
use cilplan_analyzer::link::{Failure, Fault, Stage};
use cilplan_model::notation::Notation;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use self::words::Words;
pub(crate) use self::words::declared_name;
use crate::context::ModuleContext;
use crate::draft::{Drafts, Site};
use crate::{Level, Rule};

pub(super) static RULES: &[&Rule] = &[
    &missing_type::RULE,
    &missing_method::RULE,
    &missing_field::RULE,
    &inaccessible_type::RULE,
    &inaccessible_member::RULE,
    &unimplemented_member::RULE,
    &sealed_base::RULE,
    &broken_override::RULE,
    &changed_type_kind::RULE,
    &broken_constraint::RULE,
    &invalid_use::RULE,
    &older_assembly::RULE,
    &missing_redirect::RULE,
    &broken_redirect::RULE,
    &wrong_assembly::RULE,
];

const REBUILD: &str = "rebuild against it, or deploy the version that was wanted";

/// What a rule says of a fault, wherever it shows.
struct Wording {
    /// The names of the thing that is wrong.
    key: String,
    /// What is wrong with it, and in which version.
    what: String,
    /// Where that version lies, and what it has in its place.
    help: String,
}

/// The failures of an input, as it is linked when it runs. A file that never runs has none.
pub(super) fn failures<'a>(cx: &ModuleContext<'a>) -> &'a [Failure] {
    match cx.workspace.role(cx.module) {
        Role::Shadowed => &[],
        _ => cx.workspace.link_failures(cx.workspace.link_view(cx.module, cx.retarget)),
    }
}

/// Where a failure shows.
pub(super) fn site(cx: &ModuleContext<'_>, failure: &Failure) -> Site {
    Site { def: cx.def(failure.user.token), offset: failure.offset }
}

/// What the user of a fault does. It continues the user's name.
pub(super) fn step(cx: &ModuleContext<'_>, failure: &Failure) -> String {
    let through = failure.through.map(|it| Notation::csharp(cx.workspace).definition(it));
    match (failure.stage, through) {
        (Stage::Attribute, _) => "has an attribute that reflection cannot read".to_owned(),
        (Stage::Reflection, _) => "has a signature that reflection cannot read".to_owned(),
        (_, Some(ty)) => format!("needs `{ty}`, which cannot load"),
        (Stage::Loading, None) if failure.fault.stops_loading() => "cannot load".to_owned(),
        (Stage::Loading, None) => "has nothing to run for it".to_owned(),
        (Stage::Running, None) => "uses it".to_owned(),
    }
}

/// Adds a draft for each user of each fault that `describe` has words for.
fn report(
    cx: &ModuleContext<'_>,
    out: &mut Drafts,
    describe: fn(Words<'_>, Fault) -> Option<Wording>,
) {
    let workspace = cx.workspace;
    let mut by_fault = IndexMap::<Fault, Vec<&Failure>>::new();
    for failure in failures(cx) {
        by_fault.entry(failure.fault).or_default().push(failure);
    }
    // One thing can be at fault in several ways, each with an exception of its own.
    let mut exceptions = FxHashMap::<String, BTreeSet<&str>>::default();
    let worded: Vec<_> = (by_fault.into_iter())
        .filter_map(|(fault, failures)| {
            let referrer = failures[0].through.unwrap_or(failures[0].user).module;
            let wording = describe(Words { workspace, referrer }, fault)?;
            exceptions.entry(wording.key.clone()).or_default().insert(fault.exception(workspace));
            Some((wording, failures))
        })
        .collect();

    let mut seen = FxHashSet::default();
    for (Wording { key, what, help }, failures) in &worded {
        let summary = format!("{what}: {}", Vec::from_iter(exceptions[key].clone()).join(" or "));
        for failure in failures.iter().filter(|it| seen.insert((key, it.user))) {
            let (user, step) = (cx.name(failure.user.token), step(cx, failure));
            let message = match (failure.stage, failure.through) {
                (Stage::Loading | Stage::Running, None) => format!("{summary} in `{user}`"),
                _ => format!("{summary}, as `{user}` {step}"),
            };
            let draft = out.add(site(cx, failure), message);
            draft.key(key).help(help).group(summary.clone(), step);
            if matches!(failure.stage, Stage::Attribute | Stage::Reflection) {
                draft.level(Level::Note);
            }
        }
    }
}
