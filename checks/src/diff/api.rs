//! Public and protected types and members, and whether the release's own code still links.

use std::collections::{BTreeMap, BTreeSet};

use cilplan_analyzer::link::{ApiChange, Fault, Stage, Subject};
use cilplan_model::notation::Notation;
use cilplan_model::{Def, Table, Token};

use super::{Assembly, Change, Direction, Kind};
use crate::rules::link::declared_name;

pub(super) fn compare(old: &Assembly<'_>, new: &Assembly<'_>, changes: &mut Vec<Change>) {
    for ApiChange { subject, detail, exception } in
        old.workspace.api_changes(old.module, new.workspace, new.module)
    {
        let change = match subject {
            Subject::Added(def) => change_of(new, Kind::Api, Direction::Added, def.token),
            Subject::Removed(def) => change_of(old, Kind::Api, Direction::Removed, def.token),
            Subject::Changed(def) => change_of(old, Kind::Api, Direction::Changed, def.token),
        };
        changes.push(Change { detail, ..change.throwing(exception) });
    }
    compare_links(old, new, changes);
}

/// A change to a type, member or forwarder. Any other row stands for the assembly.
pub(super) fn change_of(
    assembly: &Assembly<'_>,
    kind: Kind,
    direction: Direction,
    token: Token,
) -> Change {
    let (workspace, def) = (assembly.workspace, Def::new(assembly.module, token));
    match token.table() {
        Some(Table::TypeDef | Table::MethodDef | Table::Field) => Change {
            name: declared_name(workspace, def),
            member_id: workspace.member_id(def),
            ..Change::new(kind, direction, Notation::exact(workspace).definition(def))
        },
        Some(Table::ExportedType) => {
            let (namespace, name) = assembly.metadata().type_name(token);
            let name = format!("{namespace}.{name}").trim_start_matches('.').to_owned();
            Change { member_id: Some(format!("T:{name}")), ..Change::new(kind, direction, name) }
        }
        _ => Change::new(kind, direction, &assembly.identity().name),
    }
}

/// A release can break its own assemblies too, as when one of them loses what a friend uses.
fn compare_links(old: &Assembly<'_>, new: &Assembly<'_>, changes: &mut Vec<Change>) {
    let after = failures(new);
    let before = if after.is_empty() { BTreeMap::new() } else { failures(old) };
    for (exception, users) in after {
        let mut fresh =
            users.iter().filter(|it| before.get(exception).is_none_or(|was| !was.contains(*it)));
        let Some(first) = fresh.next() else { continue };
        let others = match fresh.count() {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        let detail = format!("no longer links in {first}{others}, which `cilplan check` explains");
        let change = Change::new(Kind::Assembly, Direction::Changed, &new.identity().name);
        changes.push(change.detail(detail).throwing(Some(exception)));
    }
}

/// The types and methods that fail with each exception. A missing assembly may be an optional one.
fn failures(assembly: &Assembly<'_>) -> BTreeMap<&'static str, BTreeSet<String>> {
    let workspace = assembly.workspace;
    let mut users: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for failure in workspace.link_failures(workspace.link_view(assembly.module, false)) {
        if matches!(failure.stage, Stage::Loading | Stage::Running)
            && !matches!(failure.fault, Fault::MissingAssembly(_))
        {
            users
                .entry(failure.fault.exception(workspace))
                .or_default()
                .insert(workspace.user_name(failure.user));
        }
    }
    users
}
