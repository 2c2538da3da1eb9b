use cilplan_analyzer::dataflow::Value;
use cilplan_model::Type;
use cilplan_model::notation::Notation;

use crate::context::ModuleContext;
use crate::draft::Drafts;
use crate::rule::{Check, Rule};
use crate::rules::calls::{Call, calls_by_name, with_data_flow};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "stubbed-permission-logic",
    level: Level::Warning,
    targets: &[Target::Net],
    summary: "A computation with permissions that silently gives another answer on modern .NET",
    cause: "On modern .NET, sets and the framework's code-access permissions hold nothing. \
        `Intersect` and `Union` return null, and `IsSubsetOf` and `IsUnrestricted` false. So a \
        deny list that is built on `Intersect` lets everything through, and an allow list that is \
        built on `IsSubsetOf` nothing.\n\n\
        `PrincipalPermission` still works, and so do the methods of an application's own classes.",
    cure: "Compare the paths, addresses or flags themselves.",
    check: Check::Module(check),
};

/// Whether the object that a method is called on is a stub.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stub {
    No,
    Maybe,
    Yes,
}

fn check(cx: &ModuleContext<'_>, out: &mut Drafts) {
    let calls = calls_by_name(cx, |_, class, method, _| {
        Some((stub_named(class)?, answer(class.ends_with("PermissionSet"), method)?))
    });
    let class_name = |call: &Call<_>| {
        cx.metadata.type_name(cx.metadata.owner_of(call.site.def.token)).1.to_str()
    };
    with_data_flow(cx, &calls, |call, flow| {
        let (declared, answer) = call.verdict;
        let this = call.site.offset.and_then(|it| flow.step_at(it)?.operands.first().copied());
        let receivers = flow.alternatives(this.unwrap_or(Value::UNKNOWN));
        let stub = match declared {
            Stub::Maybe => receivers.iter().map(|&it| stub_behind(cx, it)).max(),
            certain => Some(certain),
        };
        let which = match stub {
            Some(Stub::Yes) => "which always",
            // A permission calls these on its own kind.
            Some(Stub::Maybe) if class_name(call).ends_with("Permission") => return,
            Some(Stub::Maybe) => "which on a permission of the framework always",
            _ => return,
        };
        let (caller, callee) = (cx.name(call.site.def.token), cx.name(call.callee));
        out.add(call.site, format!("`{caller}` calls `{callee}`, {which} returns {answer}"))
            .key(Notation::exact(cx.workspace).definition(cx.def(call.callee)));
    });
}

fn answer(is_set: bool, method: &str) -> Option<&'static str> {
    Some(match method {
        "Intersect" | "Union" | "ToXml" | "GetPathList" => "null",
        "IsSubsetOf" | "IsUnrestricted" => "false",
        "GetPermission" if is_set => "null",
        "IsEmpty" | "ContainsNonCodeAccessPermissions" if is_set => "false",
        "get_Count" if is_set => "0",
        "GetEnumerator" if is_set => "no items",
        _ => return None,
    })
}

/// What a class of the framework is, if it is a permission or a set.
fn stub_named(class: &str) -> Option<Stub> {
    match class {
        "PrincipalPermission" => Some(Stub::No),
        "IPermission" | "IUnrestrictedPermission" | "CodeAccessPermission" => Some(Stub::Maybe),
        _ => ["Permission", "PermissionBase", "PermissionSet"]
            .iter()
            .any(|it| class.ends_with(it))
            .then_some(Stub::Yes),
    }
}

fn stub_behind(cx: &ModuleContext<'_>, receiver: Value) -> Stub {
    let Type::Named(class, _) = cx.workspace.types().get(receiver.ty) else { return Stub::Maybe };
    let (namespace, name) = cx.workspace.metadata(class).type_name(class.token);
    match namespace.to_str().starts_with("System.") {
        true => stub_named(&name.to_str()).unwrap_or(Stub::Maybe),
        false => Stub::No,
    }
}
