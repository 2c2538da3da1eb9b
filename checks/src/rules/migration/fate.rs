//! What modern .NET does with each security declaration and call. The rules only word the result.

use cilplan_analyzer::metadata::rows;
use cilplan_analyzer::security::{Declaration, Operation, Receiver, SecurityCall};
use cilplan_model::permission::{Action, Permission, PermissionSet, SecurityFlags};
use cilplan_model::{Def, Token, Type, TypeId};
use cilplan_planner::security::weaving;

use super::package;
use super::throwing::NOT_SUPPORTED;
use crate::context::ModuleContext;
use crate::draft::Site;
use crate::rules::calls::calls_by_name;

const MISSING: &str = "MissingMethodException";

#[derive(Clone)]
pub(super) enum Fate {
    PrincipalIgnored(Permission),
    CustomIgnored(Permission),
    CodeAccessIgnored(Permission),
    /// A declarative PermitOnly of this set fails open.
    RestrictionIgnored(PermissionSet),
    /// The method with this token throws this exception.
    Throws(Token, &'static str),
    /// Nothing is lost, for a reason that continues "which".
    Harmless(&'static str),
}

/// A declaration or call, or one permission of it if it is a demand.
pub(super) struct Use {
    pub(super) site: Site,
    /// Its action, or the name of the method that it calls.
    pub(super) action: String,
    pub(super) fate: Fate,
    /// Whether its method cannot even be compiled, for want of the permission classes.
    pub(super) lacks_package: bool,
    /// Whether it is only inferred that a set holds the permission.
    is_inferred: bool,
}

impl Use {
    /// Names it as the subject of a sentence.
    pub(super) fn describe(&self, cx: &ModuleContext<'_>, permission: &Permission) -> String {
        let (action, name) = (&self.action, cx.name(self.site.def.token));
        match (self.site.offset, self.is_inferred) {
            (None, _) => format!("the {action} of `{permission}` on `{name}`"),
            (_, false) => format!("the {action} of `{permission}` in `{name}`"),
            (_, true) => format!("the {action} in `{name}` of a set that may hold `{permission}`"),
        }
    }
}

struct Uses(Vec<Use>);

/// The uses in a module.
pub(super) fn uses<'a>(cx: &ModuleContext<'a>) -> &'a [Use] {
    &cx.workspace.module(cx.module).facts(|| Uses(classify(cx))).0
}

fn classify(cx: &ModuleContext<'_>) -> Vec<Use> {
    let mut uses = Vec::new();
    for row in cx.workspace.declarations(cx.module).rows() {
        let (site, action) = (cx.site(row.parent), row.action.to_string());
        let fates = match weaving::rest_if_woven(cx.workspace, cx.module, row) {
            Some(rest) => rest.permissions().iter().map(ignored).collect(),
            None => declared_fates(row),
        };
        uses.extend(fates.into_iter().map(|fate| Use {
            site,
            action: action.clone(),
            fate,
            lacks_package: false,
            is_inferred: false,
        }));
    }
    let calls = cx.workspace.security_calls(cx.module);
    let is_unpackaged = !calls.all().is_empty() && !package::is_deployed(cx);
    for call in calls.all() {
        let lacks_package = is_unpackaged && package::is_needed_by(cx, call);
        let site = Site::at(cx.def(call.method), call.offset);
        let action = cx.metadata.member_name(call.callee).to_string();
        let mut add = |fate, is_inferred| {
            uses.push(Use { site, action: action.clone(), fate, lacks_package, is_inferred })
        };
        call_fates(cx, call).into_iter().for_each(|fate| add(fate, false));

        // A set that is filled elsewhere must not hide a role check.
        let is_demand = call.operation == Operation::Apply(Action::Demand);
        if is_demand && call.receiver == Receiver::Set && call.set.is_unknown() {
            let is_new = |it: &&Permission| {
                call.set.permissions().iter().all(|own| own.class() != it.class())
            };
            (calls.collected().iter().filter(is_new).map(ignored))
                .filter(|fate| matches!(fate, Fate::PrincipalIgnored(_) | Fate::CustomIgnored(_)))
                .for_each(|fate| add(fate, true));
        }
    }
    uses.extend(
        calls_by_name(cx, |_, class, method, token| sandbox_fault(cx, class, method, token))
            .into_iter()
            .map(|call| Use {
                site: call.site,
                action: cx.metadata.member_name(call.callee).to_string(),
                fate: Fate::Throws(call.callee, call.verdict),
                lacks_package: false,
                is_inferred: false,
            }),
    );
    uses
}

/// What a method throws that sets up a sandbox, or works out what one would grant.
fn sandbox_fault(
    cx: &ModuleContext<'_>,
    class: &str,
    method: &str,
    token: Token,
) -> Option<&'static str> {
    let (workspace, types) = (cx.workspace, cx.workspace.types());
    let is_grant = |&ty: &TypeId| matches!(types.get(ty), Type::Named(def, _) if workspace.is_named(def, "System.Security", "PermissionSet"));
    let takes_grant = || {
        workspace
            .signature(cx.def(token))
            .is_some_and(|it| types.items(it.parameters).iter().any(is_grant))
    };
    match (class, method) {
        ("AppDomain", "CreateDomain") if takes_grant() => Some(MISSING),
        ("AppDomain", "SetAppDomainPolicy") => Some(MISSING),
        ("SecurityManager", "GetStandardSandbox" | "ResolvePolicy" | "ResolveSystemPolicy") => {
            Some(NOT_SUPPORTED)
        }
        _ => None,
    }
}

/// Whether a call through `IPermission` reaches a `Demand` that an application's class has put in
/// place of that of `CodeAccessPermission`.
fn reaches_own_demand(cx: &ModuleContext<'_>, call: &SecurityCall) -> bool {
    let workspace = cx.workspace;
    let reimplements = |class: Def| {
        let metadata = workspace.metadata(class);
        let is_demand = |it: Token| {
            let row = metadata.row::<rows::MethodDef>(it);
            row.flags().is_virtual() && row.name().to_str().rsplit('.').next() == Some("Demand")
        };
        let mut interfaces = metadata.rows_of::<rows::InterfaceImpl>(class.token);
        metadata.type_name(class.token).0 != "System.Security"
            && interfaces.any(|it| metadata.type_name(it.interface()).1 == "IPermission")
            && metadata.methods_of(class.token).any(is_demand)
    };
    let [Permission::Opaque(custom)] = call.set.permissions() else { return false };
    let class = call.set.permissions()[0].class().filter(|_| !custom.is_of_framework());
    let class = class.and_then(|name| workspace.find_type_by_name(cx.module, name));
    cx.metadata.type_name(cx.metadata.member_parent(call.callee)).1 == "IPermission"
        && class.is_some_and(|class| {
            let ancestors = workspace.ancestors(workspace.own_type(class), class.module);
            ancestors.filter_map(|it| it.def).any(reimplements)
        })
}

fn declared_fates(row: &Declaration) -> Vec<Fate> {
    let set = row.set();
    vec![match row.action {
        action if action.is_check() => return demand_fates(set),
        // The compiler adds this for unsafe code.
        Action::RequestMinimum if *set == SecurityFlags::SkipVerification.into() => {
            return Vec::new();
        }
        Action::PermitOnly if set.is_full_trust() => Fate::Harmless("restricts nothing"),
        Action::PermitOnly => Fate::RestrictionIgnored(set.clone()),
        Action::Assert => Fate::Harmless("is no longer needed"),
        Action::Deny => Fate::Harmless(".NET Framework 4 refused already"),
        _ => Fate::Harmless(".NET Framework 4 ignored already"),
    }]
}

fn call_fates(cx: &ModuleContext<'_>, call: &SecurityCall) -> Vec<Fate> {
    vec![match call.operation {
        Operation::Apply(_)
            if call.receiver == Receiver::NonCas || reaches_own_demand(cx, call) =>
        {
            Fate::Harmless("is still enforced")
        }
        Operation::Apply(Action::Demand) => return demand_fates(&call.set),
        Operation::Apply(Action::Deny | Action::PermitOnly) | Operation::Context => {
            Fate::Throws(call.callee, NOT_SUPPORTED)
        }
        _ => Fate::Harmless("is no longer needed"),
    }]
}

fn demand_fates(set: &PermissionSet) -> Vec<Fate> {
    if set.is_empty() {
        return vec![Fate::Harmless("could never fail")];
    }
    set.permissions().iter().map(ignored).collect()
}

/// The fate of a demand for one permission that is not carried out.
fn ignored(permission: &Permission) -> Fate {
    let fate = match permission {
        Permission::HostProtection(_) => return Fate::Harmless("only informs a host"),
        _ if permission.admits_anyone() => return Fate::Harmless("could never fail"),
        _ if permission.is_principal() => Fate::PrincipalIgnored,
        Permission::Opaque(it) if !it.is_of_framework() => Fate::CustomIgnored,
        _ => Fate::CodeAccessIgnored,
    };
    fate(permission.clone())
}
