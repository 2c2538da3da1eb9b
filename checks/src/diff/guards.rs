//! Declared and imperative security actions, and which changes to them let more callers through.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use cilplan_analyzer::security::Operation;
use cilplan_model::permission::{Action, PermissionSet};
use cilplan_model::{Def, Table, Token};

use super::manifest::differences;
use super::{Assembly, Change, Concern, Direction, Kind, api};

/// Attributes that switch a check off.
const WAIVERS: [&str; 2] =
    ["SuppressUnmanagedCodeSecurityAttribute", "AllowPartiallyTrustedCallersAttribute"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Guard {
    Action(Action),
    Waiver(&'static str),
}

/// The permissions of each guard, by the member id of its owner, which is empty for the assembly.
type Guards = BTreeMap<(String, Guard), PermissionSet>;

pub(super) fn compare(old: &Assembly<'_>, new: &Assembly<'_>, changes: &mut Vec<Change>) {
    let (before, after) = (guards(old), guards(new));
    let (old_members, new_members) =
        (LazyCell::new(|| members(old)), LazyCell::new(|| members(new)));
    for (direction, (id, guard), sets) in differences(&before, &after) {
        let (was, now) = (old_members.get(id).copied(), new_members.get(id).copied());
        let is_lost = match *guard {
            Guard::Waiver(_) => direction == Direction::Added && was.is_some(),
            Guard::Action(action)
                if action.is_check() || matches!(action, Action::Deny | Action::PermitOnly) =>
            {
                let holds = |set: &PermissionSet| {
                    was.zip(now).is_none_or(|(_, now)| still_holds(new, now, action, set, &after))
                };
                match sets {
                    [Some(set), _] => !holds(set),
                    // The row of a method takes the place of its class's.
                    [None, _] => was
                        .and_then(|it| of_class(old, it, *guard, &before))
                        .is_some_and(|set| !holds(set)),
                }
            }
            Guard::Action(_) => false,
        };
        let detail = match guard {
            Guard::Waiver(name) => name.trim_end_matches("Attribute").to_owned(),
            Guard::Action(action) => format!(
                "{action} {}",
                Vec::from_iter(sets.into_iter().flatten().map(PermissionSet::to_string))
                    .join(" to ")
            ),
        };
        let Some((assembly, token)) = now.map(|it| (new, it)).or(was.map(|it| (old, it))) else {
            continue;
        };
        let change = api::change_of(assembly, Kind::Security, direction, token).detail(detail);
        changes.push(Change { concern: is_lost.then_some(Concern::Guard), ..change });
    }
}

/// Whether a member is guarded at least as by `set`: by itself, its class, or in each of its methods.
fn still_holds(
    assembly: &Assembly<'_>,
    member: Token,
    action: Action,
    set: &PermissionSet,
    guards: &Guards,
) -> bool {
    let guard = Guard::Action(action);
    let own = guards.get(&(id_of(assembly, member), guard));
    let mut methods = assembly.metadata().methods_of(member).peekable();
    match own.or_else(|| of_class(assembly, member, guard, guards)) {
        Some(now) => is_as_strict(action, set, now),
        None if member.is(Table::TypeDef)
            && methods.peek().is_some()
            && action.plain() != Action::InheritanceDemand =>
        {
            methods.all(|it| still_holds(assembly, it, action, set, guards))
        }
        None => false,
    }
}

fn of_class<'g>(
    assembly: &Assembly<'_>,
    member: Token,
    guard: Guard,
    guards: &'g Guards,
) -> Option<&'g PermissionSet> {
    let class = member.is(Table::MethodDef).then(|| assembly.metadata().owner_of(member))?;
    guards.get(&(id_of(assembly, class), guard))
}

/// Asking for more code-access permissions is stricter, but naming more roles or choices is not.
fn is_as_strict(action: Action, before: &PermissionSet, after: &PermissionSet) -> bool {
    let ((code_before, others_before), (code_after, others_after)) =
        (before.split(), after.split());
    let covers = match action {
        _ if action.is_choice() => before == after,
        Action::PermitOnly => code_after.is_subset_of(&code_before).is_yes(),
        _ => code_before == code_after || code_before.is_subset_of(&code_after).is_yes(),
    };
    let narrows = !others_after.is_empty() && others_after.is_subset_of(&others_before).is_yes();
    covers && (others_before.is_empty() || others_before == others_after || narrows)
}

fn guards(assembly: &Assembly<'_>) -> Guards {
    let (workspace, module) = (assembly.workspace, assembly.module);
    let declared =
        workspace.declarations(module).rows().iter().map(|it| (it.parent, it.action, it.set()));
    let called =
        workspace.security_calls(module).all().iter().filter_map(|it| match it.operation {
            Operation::Apply(action) => {
                Some((workspace.user_method(Def::new(module, it.method)).token, action, &it.set))
            }
            _ => None,
        });
    let mut guards = Guards::new();
    for (owner, action, set) in declared.chain(called) {
        let action = if action.is_choice() { action } else { action.plain() };
        let all = guards.entry((id_of(assembly, owner), Guard::Action(action))).or_default();
        *all = all.union(set);
    }
    for name in WAIVERS {
        let owners = assembly.metadata().attribute_owners(Some("System.Security"), name);
        guards.extend(
            owners
                .into_iter()
                .map(|it| ((id_of(assembly, it), Guard::Waiver(name)), PermissionSet::default())),
        );
    }
    guards
}

fn members(assembly: &Assembly<'_>) -> BTreeMap<String, Token> {
    let tables = [Table::Assembly, Table::TypeDef, Table::MethodDef];
    let tokens = tables.into_iter().flat_map(|table| assembly.metadata().tokens(table));
    tokens.map(|token| (id_of(assembly, token), token)).rev().collect()
}

fn id_of(assembly: &Assembly<'_>, owner: Token) -> String {
    assembly.workspace.member_id(Def::new(assembly.module, owner)).unwrap_or_default()
}
