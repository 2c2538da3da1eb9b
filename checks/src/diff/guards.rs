//! Declared and imperative security actions, and which changes to them let more callers through.

use std::cell::OnceCell;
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

/// The guards of one release of an assembly.
struct Guards<'a> {
    assembly: &'a Assembly<'a>,
    /// By the member id of their owner, which is empty for the assembly. Each set must be met.
    sets: BTreeMap<(String, Guard), Vec<PermissionSet>>,
    members: OnceCell<BTreeMap<String, Token>>,
    /// The methods of the assembly that each one names, both as the user wrote them.
    callees: OnceCell<BTreeMap<Token, Vec<Token>>>,
}

pub(super) fn compare(old: &Assembly<'_>, new: &Assembly<'_>, changes: &mut Vec<Change>) {
    let (mut before, after) = (Guards::of(old), Guards::of(new));
    before.give_to_moved_methods(&after);
    for (direction, (id, guard), sets) in differences(&before.sets, &after.sets) {
        let was = before.member(id);
        let (is_lost, detail) = match *guard {
            Guard::Waiver(name) => (
                direction == Direction::Added && was.is_some(),
                name.trim_end_matches("Attribute").to_owned(),
            ),
            Guard::Action(action) => {
                let restricts =
                    action.is_check() || matches!(action, Action::Deny | Action::PermitOnly);
                let all = |sets: &Vec<_>| {
                    Vec::from_iter(sets.iter().map(PermissionSet::to_string)).join(" and ")
                };
                let words = Vec::from_iter(sets.into_iter().flatten().map(all)).join(" to ");
                (
                    restricts && was.is_some_and(|it| before.loses(it, action, &after)),
                    format!("{action} {words}"),
                )
            }
        };
        if let Some((assembly, token)) =
            after.member(id).map(|it| (new, it)).or(was.map(|it| (old, it)))
        {
            let change = api::change_of(assembly, Kind::Security, direction, token).detail(detail);
            changes.push(Change { concern: is_lost.then_some(Concern::Guard), ..change });
        }
    }
}

impl<'a> Guards<'a> {
    fn of(assembly: &'a Assembly<'a>) -> Self {
        let (workspace, module) = (assembly.workspace, assembly.module);
        let key = |owner, action: Action| {
            (
                id_of(assembly, owner),
                Guard::Action(if action.is_choice() { action } else { action.plain() }),
            )
        };
        let mut sets = BTreeMap::<_, Vec<PermissionSet>>::new();
        // The rows of one member and action make one set, in which any role will do.
        for row in workspace.declarations(module).rows() {
            let all = sets.entry(key(row.parent, row.action)).or_default();
            *all = vec![all.first().map_or_else(|| row.set().clone(), |it| it.union(row.set()))];
        }
        for call in workspace.security_calls(module).all() {
            if let Operation::Apply(action) = call.operation {
                let author = workspace.user_method(Def::new(module, call.method));
                sets.entry(key(author.token, action)).or_default().push(call.set.clone());
            }
        }
        for all in sets.values_mut() {
            all.sort_by_cached_key(PermissionSet::to_string);
            all.dedup();
        }
        for name in WAIVERS {
            let owners = assembly.metadata().attribute_owners(Some("System.Security"), name);
            sets.extend(
                owners
                    .into_iter()
                    .map(|it| ((id_of(assembly, it), Guard::Waiver(name)), Vec::new())),
            );
        }
        Self { assembly, sets, members: OnceCell::new(), callees: OnceCell::new() }
    }

    /// A method that moves to a base class leaves the guards of its class behind.
    fn give_to_moved_methods(&mut self, after: &Guards<'_>) {
        let mut left_behind = Vec::new();
        for ((id, guard), sets) in self.sets.iter().filter(|it| it.0.0.starts_with("T:")) {
            let methods =
                self.member(id).into_iter().flat_map(|it| self.assembly.metadata().methods_of(it));
            let ids = methods
                .filter(|&it| self.successor(it, after).is_some())
                .map(|it| id_of(self.assembly, it));
            left_behind.extend(
                ids.filter(|it| after.member(it).is_none()).map(|it| ((it, *guard), sets.clone())),
            );
        }
        left_behind.into_iter().for_each(|(key, sets)| _ = self.sets.entry(key).or_insert(sets));
    }

    /// Whether those who use a member get further in the other release.
    fn loses(&self, member: Token, action: Action, after: &Guards<'_>) -> bool {
        let Some(sets) = self.on(member, action) else { return false };
        let holds = |now: Token| sets.iter().all(|set| after.holds(now, action, set));
        let kept = |it: Token| after.member(&id_of(self.assembly, it));
        if let Some(now) = kept(member) {
            return !holds(now);
        }
        if let Some(now) = self.successor(member, after) {
            return now.module != after.assembly.module || !holds(now.token);
        }
        // A helper that is gone had guarded its callers, unless another has taken its place.
        let callers = self.callees().iter().filter(|it| it.1.contains(&member));
        let mut remaining = callers.filter_map(|(&caller, _)| kept(caller));
        remaining.any(|now| {
            !holds(now) && !after.callees().get(&now).into_iter().flatten().any(|&it| holds(it))
        })
    }

    /// Whether a member is guarded at least as by `set`: by itself, its class, or in each of its methods.
    fn holds(&self, member: Token, action: Action, set: &PermissionSet) -> bool {
        if let Some(sets) = self.on(member, action) {
            return sets.iter().any(|now| is_as_strict(action, set, now));
        }
        let mut methods = self.assembly.metadata().methods_of(member);
        member.is(Table::TypeDef)
            && methods.len() > 0
            && action.plain() != Action::InheritanceDemand
            && methods.all(|it| self.holds(it, action, set))
    }

    /// The guards of a method take the place of those of its class.
    fn on(&self, member: Token, action: Action) -> Option<&Vec<PermissionSet>> {
        let own = |it| self.sets.get(&(id_of(self.assembly, it), Guard::Action(action)));
        let class = member.is(Table::MethodDef).then(|| self.assembly.metadata().owner_of(member));
        own(member).or_else(|| own(class?))
    }

    /// What a call of a method finds in the other release.
    fn successor(&self, method: Token, after: &Guards<'_>) -> Option<Def> {
        let (old, new) = (self.assembly, after.assembly);
        let is_callable =
            method.is(Table::MethodDef) && old.metadata().member_name(method) != ".cctor";
        is_callable.then(|| {
            old.workspace.successor(Def::new(old.module, method), new.workspace, new.module)
        })?
    }

    fn member(&self, id: &str) -> Option<Token> {
        let members = self.members.get_or_init(|| {
            let tables = [Table::Assembly, Table::TypeDef, Table::MethodDef].into_iter();
            let tokens = tables.flat_map(|table| self.assembly.metadata().tokens(table));
            tokens.map(|token| (id_of(self.assembly, token), token)).rev().collect()
        });
        members.get(id).copied()
    }

    fn callees(&self) -> &BTreeMap<Token, Vec<Token>> {
        let &Assembly { workspace, module, .. } = self.assembly;
        self.callees.get_or_init(|| {
            let mut callees = BTreeMap::<_, Vec<_>>::new();
            for method in self.assembly.metadata().tokens(Table::MethodDef) {
                let Ok(Some(body)) = workspace.module(module).image().body(method) else {
                    continue;
                };
                let operands =
                    body.instructions().flatten().filter(|it| it.opcode.operand().names_row());
                let named = operands.filter_map(|it| workspace.resolve_method(module, it.token()));
                let own = named.filter(|it| it.def.module == module).map(|it| it.def.token);
                callees
                    .entry(workspace.user_method(Def::new(module, method)).token)
                    .or_default()
                    .extend(own);
            }
            callees
        })
    }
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

fn id_of(assembly: &Assembly<'_>, owner: Token) -> String {
    assembly.workspace.member_id(Def::new(assembly.module, owner)).unwrap_or_default()
}
