use cilplan_analyzer::dataflow::{Source, Value};
use cilplan_analyzer::il::Opcode;
use cilplan_analyzer::security::Operation;
use cilplan_model::permission::{Action, Permission, PermissionSet, SecurityFlags};

use super::TARGETS;
use super::calls::report_calls;
use super::grant::{external_resource, is_context_connection, is_refused, unsafe_operation};
use crate::context::ModuleContext;
use crate::draft::{Drafts, Site};
use crate::rule::{Check, Rule};
use crate::rules::calls::{calls_by_name, with_data_flow};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "sql-permission",
    level: Level::Error,
    targets: TARGETS,
    summary: "An operation that the permission set does not grant",
    cause: "`SAFE` grants only execution and the context connection. `EXTERNAL_ACCESS` adds \
        files, the network, the environment, reading the registry, the event log and certificate \
        stores. Anything more throws `SecurityException` at run time.\n\n\
        The rule compares the assembly's own demands, asserts and minimum request with the \
        grant. It also finds direct calls of the framework's usual ways out, and constant \
        connection strings other than that of the context, but does not follow calls further.",
    cure: "Register the assembly with a wider permission set, or pass the data in as a \
        parameter.",
    check: Check::Module(check),
};

fn check(cx: &ModuleContext<'_>, out: &mut Drafts) {
    let mut compare = |site: Site, action: Action, set: &PermissionSet| {
        let needed = match action.plain() {
            _ if action.is_choice() => return,
            Action::Assert => set.union(&SecurityFlags::Assertion.into()),
            Action::Demand | Action::LinkDemand | Action::RequestMinimum => set.clone(),
            _ => return,
        };
        // `sql-host-protection` reports those at their callers.
        let refused = needed
            .filter(|it| !matches!(it, Permission::HostProtection(_)) && is_refused(it, cx.target));
        if !refused.is_empty() {
            let name = cx.name(site.def.token);
            let message =
                format!("the {action} in `{name}` needs `{refused}`, which is not granted");
            out.add(site, message).key(format!("{action} {refused}"));
        }
    };
    for row in cx.workspace.declarations(cx.module).rows() {
        compare(cx.site(row.parent), row.action, row.set());
    }
    for call in cx.workspace.security_calls(cx.module).all() {
        if let Operation::Apply(action) = call.operation {
            compare(Site::at(cx.def(call.method), call.offset), action, &call.set);
        }
    }
    if cx.target == Target::SqlSafe {
        report_connections(cx, out);
    }
    report_calls(cx, out, |callee| match unsafe_operation(callee) {
        Some(operation) => Some(format!("needs `UNSAFE` to {operation}")),
        None => external_resource(callee)
            .filter(|_| cx.target == Target::SqlSafe)
            .map(|resource| format!("needs `EXTERNAL_ACCESS` to use {resource}")),
    });
}

fn report_connections(cx: &ModuleContext<'_>, out: &mut Drafts) {
    // The place of the connection string among the arguments, in those overloads that have one.
    let calls = calls_by_name(cx, |_, class, method, _| match (class, method) {
        ("SqlConnection" | "SqlBulkCopy", ".ctor")
        | ("SqlConnection" | "DbConnection" | "IDbConnection", "set_ConnectionString") => Some(0),
        ("SqlDataAdapter", ".ctor") => Some(1),
        _ => None,
    });
    with_data_flow(cx, &calls, |call, flow| {
        let place = call.verdict + usize::from(call.opcode != Opcode::Newobj);
        let argument =
            call.site.offset.and_then(|it| flow.step_at(it)?.operands.get(place).copied());
        let leads_out = |value: Value| match value.source {
            Source::String(literal) => cx
                .metadata
                .user_string(literal)
                .is_ok_and(|it| !it.is_empty() && !is_context_connection(&it)),
            _ => false,
        };
        if argument.is_some_and(|it| flow.alternatives(it).into_iter().any(leads_out)) {
            // The string itself is left out: it may hold a password.
            let name = cx.name(call.site.def.token);
            let message = format!(
                "`{name}` needs `EXTERNAL_ACCESS` to use a connection other than the context's"
            );
            out.add(call.site, message).key("connection");
        }
    });
}
