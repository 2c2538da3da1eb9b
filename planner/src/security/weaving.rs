//! Which demands can be put into the code of their methods, and which already have been.

use std::collections::BTreeSet;

use cilplan_analyzer::Workspace;
use cilplan_analyzer::il::Opcode;
use cilplan_analyzer::metadata::rows;
use cilplan_analyzer::security::{Declaration, Operation, Receiver};
use cilplan_model::permission::{Action, Permission, PermissionSet, RoleCheck};
use cilplan_model::{Def, ModuleId, Table, Token};

use super::{Guards, Requirement};

/// A check that modern .NET ignores, and that weaving does not bring back.
#[derive(Clone, Debug)]
pub struct Unwoven {
    /// The method, type or assembly that has it.
    pub place: Token,
    /// Where the call is, if it is imperative.
    pub offset: Option<u32>,
    pub action: Action,
    pub permission: Permission,
    pub obstacle: Obstacle,
}

/// Why a check is not woven.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("it is not a role check")]
    NotARoleCheck,
    #[error("its permissions are unknown")]
    Unknown,
    #[error("it is not checked on each call")]
    NotOnEachCall,
    #[error("one of its alternatives is not a role check")]
    MixedChoice,
    #[error("there is no IL to put it in front of")]
    NoBody,
    #[error("it is a call, not a declaration")]
    Imperative,
}

/// The methods of a module that have role checks and IL, in order.
pub fn guarded_methods(workspace: &Workspace, module: ModuleId) -> BTreeSet<Token> {
    let rows = workspace.declarations(module).rows().iter();
    (rows.filter(|row| holds_role_check(row)))
        .flat_map(|row| subjects(workspace, module, row))
        .filter(|&method| has_il(workspace, method))
        .map(|method| method.token)
        .collect()
}

/// The role checks that a method must make on entry, and does not start with.
pub fn missing_checks(workspace: &Workspace, method: Def) -> Vec<RoleCheck> {
    let metadata = workspace.metadata(method);
    let body = workspace.module(method.module).image().body(method.token).ok().flatten();
    let is_check = |callee| {
        let class = metadata.type_name(metadata.owner_of(callee)).1;
        callee.is(Table::MethodDef) && class.as_bytes().starts_with(RoleCheck::CLASS.as_bytes())
    };
    let made: Vec<_> = (body.iter().flat_map(|it| it.instructions()).map_while(Result::ok))
        .take_while(|it| it.opcode == Opcode::Call && is_check(it.token()))
        .map(|it| metadata.member_name(it.token()))
        .collect();

    let demands = Guards::of(workspace, method).demands;
    let checks = demands.iter().filter_map(|demand| match demand {
        Requirement::NonCas(set) => role_check([set]),
        Requirement::Choice(sets) if are_role_checks(sets) => role_check(sets),
        _ => None,
    });
    checks.filter(|check| !made.contains(&check.method_name().as_str().into())).collect()
}

/// If every method that a row applies to makes the row's role check, the row's other permissions.
pub fn rest_if_woven(
    workspace: &Workspace,
    module: ModuleId,
    row: &Declaration,
) -> Option<PermissionSet> {
    let methods = holds_role_check(row).then(|| subjects(workspace, module, row))?;
    (!methods.is_empty() && methods.iter().all(|&it| missing_checks(workspace, it).is_empty()))
        .then(|| row.set().filter(|it| !matches!(it, Permission::Principal(_))))
}

/// All in a module that still fails open once it is woven.
pub fn unwoven(workspace: &Workspace, module: ModuleId) -> Vec<Unwoven> {
    let mut all = Vec::new();
    let mut add = |place, offset, action, permission: &Permission, obstacle| {
        if !matches!(permission, Permission::HostProtection(_)) && !permission.admits_anyone() {
            all.push(Unwoven { place, offset, action, permission: permission.clone(), obstacle });
        }
    };
    let restricts =
        |row: &Declaration| row.action == Action::PermitOnly && !row.set().is_full_trust();
    let rows = workspace.declarations(module).rows().iter();
    for row in rows.filter(|row| row.action.is_check() || restricts(row)) {
        for permission in row.set().permissions() {
            let (obstacle, places) = match obstacle(row, permission) {
                Some(obstacle) => (obstacle, vec![row.parent]),
                None => (Obstacle::NoBody, places_without_il(workspace, module, row)),
            };
            places.into_iter().for_each(|it| add(it, None, row.action, permission, obstacle));
        }
    }
    for call in workspace.security_calls(module).all() {
        if call.operation == Operation::Apply(Action::Demand) && call.receiver != Receiver::NonCas {
            for it in call.set.permissions() {
                add(call.method, Some(call.offset), Action::Demand, it, Obstacle::Imperative);
            }
        }
    }
    all
}

fn obstacle(row: &Declaration, permission: &Permission) -> Option<Obstacle> {
    match permission {
        Permission::Principal(_) if row.action.plain() != Action::Demand => {
            Some(Obstacle::NotOnEachCall)
        }
        Permission::Principal(_) => (row.action.is_choice() && !are_role_checks(&row.blob.members))
            .then_some(Obstacle::MixedChoice),
        Permission::Unknown => Some(Obstacle::Unknown),
        _ => Some(Obstacle::NotARoleCheck),
    }
}

fn holds_role_check(row: &Declaration) -> bool {
    row.set().permissions().iter().any(|it| obstacle(row, it).is_none())
}

fn are_role_checks(alternatives: &[PermissionSet]) -> bool {
    alternatives.iter().all(|it| matches!(it.permissions(), [Permission::Principal(_)]))
}

fn role_check<'a>(sets: impl IntoIterator<Item = &'a PermissionSet>) -> Option<RoleCheck> {
    let principals = sets.into_iter().flat_map(|it| it.permissions()).filter_map(|it| match it {
        Permission::Principal(principal) => Some(principal),
        _ => None,
    });
    let check: RoleCheck = principals.flat_map(|it| it.identities().cloned()).collect();
    (!check.alternatives().is_empty()).then_some(check)
}

/// The methods that a row applies to. An abstract one is never entered, and passes nothing on.
fn subjects(workspace: &Workspace, module: ModuleId, row: &Declaration) -> Vec<Def> {
    let metadata = workspace.module(module).metadata();
    let methods = match row.parent.table() {
        Some(Table::MethodDef) => vec![row.parent],
        Some(Table::TypeDef) => metadata.methods_of(row.parent).collect(),
        _ => Vec::new(),
    };
    let is_abstract = |it| metadata.row::<rows::MethodDef>(it).flags().is_abstract();
    let can_run = methods.into_iter().filter(|&it| metadata.contains(it) && !is_abstract(it));
    can_run.map(|it| Def::new(module, it)).collect()
}

fn places_without_il(workspace: &Workspace, module: ModuleId, row: &Declaration) -> Vec<Token> {
    match &*subjects(workspace, module, row) {
        [] => vec![row.parent],
        methods => {
            methods.iter().filter(|&&it| !has_il(workspace, it)).map(|it| it.token).collect()
        }
    }
}

fn has_il(workspace: &Workspace, method: Def) -> bool {
    let row = workspace.metadata(method).row::<rows::MethodDef>(method.token);
    row.rva() != 0 && row.impl_flags().is_il() && !row.impl_flags().is_internal_call()
}
