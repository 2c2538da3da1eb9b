//! The questions that several security rules ask.

use cilplan_analyzer::Workspace;
use cilplan_analyzer::metadata::{Metadata, rows};
use cilplan_analyzer::security::{Declaration, Operation, SecurityCall};
use cilplan_model::permission::{Action, Permission, PermissionSet};
use cilplan_model::{Def, ModuleId, Table, Token, limits};
use rustc_hash::FxHashSet;

use super::transparency::{Transparency, is_level_1, marked};
use crate::context::ModuleContext;
use crate::draft::Site;

/// A type or member, then the types around it.
pub(in crate::rules) fn with_owners(
    metadata: &Metadata,
    token: Token,
) -> impl Iterator<Item = Token> {
    let owner = |&token: &Token| Some(metadata.owner_of(token)).filter(|it| !it.is_nil());
    std::iter::successors(Some(token), owner).take(limits::ENCLOSING_TYPES as usize)
}

/// Whether other assemblies can use a type or member.
pub(super) fn is_visible(metadata: &Metadata, token: Token) -> bool {
    with_owners(metadata, token).all(|token| {
        let visibility = match token.table() {
            Some(Table::TypeDef) => metadata.row::<rows::TypeDef>(token).flags().visibility(),
            Some(Table::MethodDef) => metadata.row::<rows::MethodDef>(token).flags().visibility(),
            Some(Table::Field) => metadata.row::<rows::Field>(token).flags().visibility(),
            _ => return false,
        };
        visibility.leaves_assembly()
    })
}

/// Whether other assemblies can use a type or method, by its name or through an interface that it
/// implements explicitly.
pub(super) fn is_exposed(workspace: &Workspace, def: Def) -> bool {
    let explicit = workspace.module(def.module).facts(|| OpenOverrides::of(workspace, def.module));
    is_visible(workspace.metadata(def), def.token) || explicit.0.contains(&def)
}

/// The methods of a module's visible classes that explicitly implement a visible method.
struct OpenOverrides(FxHashSet<Def>);

impl OpenOverrides {
    fn of(workspace: &Workspace, module: ModuleId) -> Self {
        let is_open =
            |def: Def| !def.is_resolved() || is_visible(workspace.metadata(def), def.token);
        let classes = workspace.module(module).metadata().tokens(Table::TypeDef);
        let classes = classes.map(|class| Def::new(module, class)).filter(|&class| is_open(class));
        let overrides = classes.flat_map(|class| workspace.explicit_overrides(class));
        Self(overrides.filter(|(base, _)| is_open(base.def)).map(|(_, body)| body.def).collect())
    }
}

/// Whether only fully trusted code may call a method, by the transparency rules of .NET 4.
pub(super) fn is_critical(workspace: &Workspace, def: Def) -> bool {
    let metadata = workspace.metadata(def);
    let nearest = with_owners(metadata, def.token).enumerate().find_map(|(depth, token)| {
        // A type's mark does not extend to what it overrides or implements.
        let applies = depth == 0 || !fills_older_slot(metadata, def.token);
        Some(marked(metadata, token)? == Transparency::Critical && applies)
    });
    nearest == Some(true) && !is_level_1(metadata)
}

/// Whether a method is an override, or is virtual only in order to implement an interface.
fn fills_older_slot(metadata: &Metadata, token: Token) -> bool {
    let flags = || metadata.row::<rows::MethodDef>(token).flags();
    token.is(Table::MethodDef)
        && flags().is_virtual()
        && (!flags().is_new_slot() || flags().is_final())
}

/// The union of the rows with any variation of an action. `HostProtection` is left out: it is
/// stored as a LinkDemand, but describes a member and does not guard it.
pub(super) fn declared(rows: &[Declaration], action: Action) -> PermissionSet {
    (rows.iter().filter(|row| row.action.plain() == action))
        .flat_map(|row| row.set().permissions())
        .filter(|it| !matches!(it, Permission::HostProtection(_)))
        .cloned()
        .collect()
}

/// What a type, or a method together with its class, declares for an action.
fn applied(workspace: &Workspace, def: Def, action: Action) -> PermissionSet {
    let declarations = workspace.declarations(def.module);
    let own = declared(declarations.on(def.token), action);
    if !def.token.is(Table::MethodDef) {
        return own;
    }
    own.union(&declared(declarations.on(workspace.owner(def).token), action))
}

/// What a method asks of its direct caller.
pub(super) fn link_demand(workspace: &Workspace, method: Def) -> PermissionSet {
    applied(workspace, method, Action::LinkDemand)
}

/// What a method declares that it asks of all its callers.
pub(super) fn full_demand(workspace: &Workspace, method: Def) -> PermissionSet {
    applied(workspace, method, Action::Demand)
}

/// What a type or method declares that it asks of callers, in either way.
pub(super) fn protection(workspace: &Workspace, def: Def) -> PermissionSet {
    link_demand(workspace, def).union(&full_demand(workspace, def))
}

/// The imperative demands of a method.
pub(super) fn demands_in(
    workspace: &Workspace,
    method: Def,
) -> impl Iterator<Item = &SecurityCall> {
    let calls = workspace.security_calls(method.module).by(method.token).iter();
    calls.filter(|call| call.operation == Operation::Apply(Action::Demand))
}

/// Whether a method has made sure, before an IL offset, that its caller has some permissions.
pub(super) fn checks_callers(
    workspace: &Workspace,
    method: Def,
    before: u32,
    needed: &PermissionSet,
) -> bool {
    let declared = protection(workspace, method);
    needed.is_subset_of(&declared).is_yes() || {
        let earlier = demands_in(workspace, method).filter(|call| call.offset < before);
        let mut checked: PermissionSet = earlier.map(|call| &call.set).chain([&declared]).collect();
        if is_critical(workspace, method) {
            checked = checked.union(&PermissionSet::full_trust());
        }
        needed.is_subset_of(&checked).is_yes()
    }
}

/// The declarative and the imperative uses of an action in a module.
pub(super) fn uses_of<'a>(
    cx: &ModuleContext<'a>,
    action: Action,
) -> impl Iterator<Item = (Site, &'a PermissionSet)> {
    let rows = cx.workspace.declarations(cx.module).rows().iter();
    let calls = cx.workspace.security_calls(cx.module).all().iter();
    let calls = calls.filter(move |call| call.operation == Operation::Apply(action));
    (rows.filter(move |row| row.action == action).map(|row| (cx.site(row.parent), row.set())))
        .chain(calls.map(|call| (Site::at(cx.def(call.method), call.offset), &call.set)))
}
