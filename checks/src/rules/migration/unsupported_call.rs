use cilplan_analyzer::Workspace;
use cilplan_analyzer::binding::{Role, Runtime};
use cilplan_analyzer::il::Opcode;
use cilplan_analyzer::metadata::rows;
use cilplan_model::notation::Notation;
use cilplan_model::{Def, Table, Token};
use rustc_hash::{FxHashMap, FxHashSet};

use super::fate::{Fate, uses};
use super::throwing::{NOT_SUPPORTED, always_throws};
use crate::context::ModuleContext;
use crate::draft::Drafts;
use crate::rule::{Check, Rule};
use crate::rules::calls::calls_of;
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "unsupported-call",
    level: Level::Warning,
    targets: &[Target::Net],
    summary: "A call that always throws on modern .NET",
    cause: "Modern .NET keeps some methods only so that old code links, such as `Thread.Abort` and \
        `AppDomain.CreateDomain`. They throw `PlatformNotSupportedException`.\n\n\
        They are found by reading the bodies of the installed framework. `BinaryFormatter`, \
        compiling with CodeDOM, `AppDomain.Unload` and the `BeginInvoke` and `EndInvoke` of a \
        delegate are known by name. What throws only on some systems or processors is no \
        finding. Code for .NET Framework is judged only if `--target net` is written out.",
    cure: "Replace the call, or make sure that it is never reached on modern .NET.",
    check: Check::Module(check),
};

#[derive(Clone, Copy)]
struct Thrower {
    /// Whether a subclass may have a form that works.
    is_overridable: bool,
    exception: &'static str,
    cure: Option<&'static str>,
}

fn check(cx: &ModuleContext<'_>, out: &mut Drafts) {
    let workspace = cx.workspace;
    let is_for_net = cx.retarget || workspace.host(cx.module).runtime == Runtime::Net;
    if !is_for_net || matches!(workspace.role(cx.module), Role::Platform | Role::Shadowed) {
        return;
    }
    let view = workspace.link_view(cx.module, cx.retarget);
    let host = workspace.host(view);
    if host.runtime != Runtime::Net {
        return;
    }
    let has_bodies = host.frameworks.last().is_some_and(|it| it.is_installed);
    let judge = |token: Token| {
        let method = workspace.resolve_method(view, token)?.def;
        let derived = || {
            let is_readable =
                has_bodies && method.is_resolved() && workspace.is_platform(method.module);
            (is_readable && always_throws(workspace, method)).then(|| Thrower {
                is_overridable: is_overridable(workspace, method),
                exception: NOT_SUPPORTED,
                cure: None,
            })
        };
        Some((token, known_by_name(workspace, method).or_else(derived)?))
    };
    let is_asynchronous =
        |&it: &Token| is_asynchronous_call(cx.metadata.member_name(it).as_bytes());
    let own = cx.metadata.tokens(Table::MethodDef).filter(is_asynchronous);
    // All instances of a member have one verdict, so only the first is resolved.
    let mut by_member = FxHashMap::default();
    let mut throwers: FxHashMap<_, _> = own.filter_map(judge).collect();
    for row in cx.metadata.rows::<rows::MemberRef>() {
        let (token, class) = (row.token(), cx.metadata.member_parent(row.token()));
        if class.is(Table::TypeRef) || is_asynchronous(&token) {
            let verdict = by_member.entry((class, row.name(), row.signature()));
            throwers.extend(verdict.or_insert_with(|| judge(token)).map(|it| (token, it.1)));
        }
    }
    for row in cx.metadata.rows::<rows::MethodSpec>() {
        throwers.extend(throwers.get(&row.method()).copied().map(|it| (row.token(), it)));
    }
    let calls = calls_of(cx, &throwers);
    if calls.is_empty() {
        return;
    }

    let is_refusal = |fate: &Fate| matches!(fate, Fate::Throws(..));
    let refused: FxHashSet<_> =
        uses(cx).iter().filter(|it| is_refusal(&it.fate)).map(|it| it.site).collect();
    for call in calls.iter().filter(|it| !refused.contains(&it.site)) {
        if call.verdict.is_overridable
            && matches!(call.opcode, Opcode::Callvirt | Opcode::Ldvirtftn)
        {
            continue;
        }
        let Some(callee) = workspace.resolve_method(view, call.callee).map(|it| it.def) else {
            continue;
        };
        let (caller, name) =
            (cx.name(call.site.def.token), Notation::csharp(workspace).definition(callee));
        let throws = format!("throws `{}`", call.verdict.exception);
        let draft = out.add(call.site, format!("`{caller}` calls `{name}`, which {throws}"));
        draft.key(Notation::exact(workspace).definition(callee));
        draft.group(format!("`{name}` {throws}, and is called"), "calls it".to_owned());
        if let Some(cure) = call.verdict.cure {
            draft.help(cure);
        }
    }
}

fn is_asynchronous_call(name: &[u8]) -> bool {
    matches!(name, b"BeginInvoke" | b"EndInvoke")
}

/// The methods whose bodies do not show that they throw `PlatformNotSupportedException`.
fn known_by_name(workspace: &Workspace, method: Def) -> Option<Thrower> {
    let metadata = workspace.metadata(method);
    let name = metadata.member_name(method.token).as_bytes();
    let is_in = |namespace: &str, class: &str| {
        workspace.is_named(
            Def::new(method.module, metadata.member_parent(method.token)),
            namespace,
            class,
        )
    };
    let (exception, cure) = match name {
        _ if is_asynchronous_call(name)
            && method.is_resolved()
            && workspace.is_delegate(workspace.owner(method)) =>
        {
            (NOT_SUPPORTED, "run the delegate with `Task.Run`")
        }
        // .NET 9 took it out. A package can bring the working class back.
        b"Serialize" | b"Deserialize"
            if is_in("System.Runtime.Serialization.Formatters.Binary", "BinaryFormatter")
                && workspace.is_platform(method.module)
                && (workspace.core_library(method.module))
                    .is_some_and(|it| workspace.identity(it).version.0[0] >= 9) =>
        {
            (NOT_SUPPORTED, "use another serializer, such as System.Text.Json")
        }
        _ if name.starts_with(b"CompileAssemblyFrom")
            && is_in("System.CodeDom.Compiler", "CodeDomProvider") =>
        {
            (NOT_SUPPORTED, "compile with Roslyn, from the Microsoft.CodeAnalysis packages")
        }
        b"Unload" if is_in("System", "AppDomain") => {
            ("CannotUnloadAppDomainException", "use a collectible `AssemblyLoadContext`")
        }
        _ => return None,
    };
    Some(Thrower { is_overridable: false, exception, cure: Some(cure) })
}

fn is_overridable(workspace: &Workspace, method: Def) -> bool {
    let metadata = workspace.metadata(method);
    let flags = metadata.row::<rows::MethodDef>(method.token).flags();
    let class = metadata.row::<rows::TypeDef>(metadata.owner_of(method.token));
    flags.is_virtual() && !flags.is_final() && !class.flags().is_sealed()
}
