//! Which security code loads on modern .NET only with the System.Security.Permissions package.

use cilplan_analyzer::metadata::rows;
use cilplan_analyzer::security::{Receiver, SecurityCall};
use cilplan_model::{Table, Token};

use crate::context::ModuleContext;

pub(super) const PACKAGE: &str = "System.Security.Permissions";

/// Whether a module references the package, ships with it, or runs on a framework that has it.
pub(super) fn is_deployed(cx: &ModuleContext<'_>) -> bool {
    let host = cx.workspace.host(cx.module);
    let lies_beside = |it| cx.workspace.source(it).beside(&format!("{PACKAGE}.dll")).is_some();
    cx.metadata.rows::<rows::AssemblyRef>().any(|it| it.name() == PACKAGE)
        || host.frameworks.iter().any(|it| it.name == "Microsoft.WindowsDesktop.App")
        || host.program.into_iter().chain([cx.module]).any(lies_beside)
}

/// Whether a call is made on a class of the package, or by a method that calls into one, and so
/// fails to compile without it.
pub(super) fn is_needed_by(cx: &ModuleContext<'_>, call: &SecurityCall) -> bool {
    let calls_into_it = || {
        let instructions = cx.workspace.evidence(cx.def(call.method)).ok()?.instructions();
        let mut members = instructions.flatten().filter(|it| it.opcode.operand().names_row());
        members.find(|it| is_in_package(cx, it.token()))
    };
    call.receiver == Receiver::CodeAccess || calls_into_it().is_some()
}

fn is_in_package(cx: &ModuleContext<'_>, member: Token) -> bool {
    let class =
        if member.is(Table::MemberRef) { cx.metadata.member_parent(member) } else { member };
    let (namespace, name) = cx.metadata.type_name(class);
    let (namespace, name) = (namespace.to_str(), name.to_str());
    let is_permission = name.ends_with("Permission") && name != "IPermission";
    let is_other = matches!(&*name, "NamedPermissionSet" | "SecurityManager" | "SecurityContext");
    class.is(Table::TypeRef) && namespace.starts_with("System.") && (is_permission || is_other)
}
