use cilplan_analyzer::Opaque;
use cilplan_analyzer::il::{Body, Opcode};
use cilplan_analyzer::metadata::rows;
use cilplan_model::notation::Notation;
use cilplan_model::{Table, Token};
use rustc_hash::FxHashSet;

use super::TARGETS;
use crate::Level;
use crate::context::ModuleContext;
use crate::draft::{Drafts, Site};
use crate::rule::{Check, Rule};

pub(super) static RULE: Rule = Rule {
    id: "sql-native-code",
    level: Level::Error,
    targets: TARGETS,
    summary: "A P/Invoke, or code that can never be verified",
    cause: "`CREATE ASSEMBLY` refuses P/Invokes and native methods, and runs the IL verifier on \
        the rest. This rule finds the instructions that never pass it: `localloc`, `calli`, \
        `cpblk`, `initblk` and `jmp`. It also finds a read-only field that is stored to or has its \
        address taken outside a constructor, as C# 7.2 and later do to call a method on one. It \
        is not a verifier itself.",
    cure: "Use managed code, or register the assembly as `UNSAFE`.",
    check: Check::Module(check),
};

const UNVERIFIABLE: [Opcode; 5] =
    [Opcode::Localloc, Opcode::Calli, Opcode::Cpblk, Opcode::Initblk, Opcode::Jmp];

fn check(cx: &ModuleContext<'_>, out: &mut Drafts) {
    for method in cx.metadata.tokens(Table::MethodDef) {
        match cx.workspace.evidence(cx.def(method)) {
            Err(Opaque::Native) => {
                out.add(cx.site(method), format!("`{}` is native code", cx.name(method)));
            }
            Ok(body) => {
                report_read_only_fields(cx, method, body, out);
                let mut instructions = body.instructions().flatten();
                if let Some(it) = instructions.find(|it| UNVERIFIABLE.contains(&it.opcode)) {
                    let (name, mnemonic) = (cx.name(method), it.opcode.mnemonic());
                    let message = format!("`{name}` uses `{mnemonic}`, which cannot be verified");
                    out.add(Site::at(cx.def(method), it.offset), message);
                }
            }
            Err(_) => {}
        }
    }
}

fn report_read_only_fields(
    cx: &ModuleContext<'_>,
    method: Token,
    body: Body<'_>,
    out: &mut Drafts,
) {
    let (workspace, mut seen) = (cx.workspace, FxHashSet::default());
    for it in body.instructions().flatten() {
        // `sql-mutable-static` has the stores to static fields.
        let (constructor, does) = match it.opcode {
            Opcode::Ldflda => (".ctor", "takes the address of"),
            Opcode::Stfld => (".ctor", "stores to"),
            Opcode::Ldsflda => (".cctor", "takes the address of"),
            _ => continue,
        };
        let field = workspace.resolve_field(cx.module, it.token()).map(|it| it.def);
        let Some(field) = field.filter(|it| it.is_resolved()) else { continue };
        let is_initializing = cx.metadata.member_name(method) == constructor
            && workspace.owner(field) == workspace.owner(cx.def(method));
        let flags = workspace.metadata(field).row::<rows::Field>(field.token).flags();
        if flags.is_init_only() && !is_initializing && seen.insert(field) {
            let (name, target) = (cx.name(method), Notation::csharp(workspace).definition(field));
            let message =
                format!("`{name}` {does} the read-only `{target}`, which cannot be verified");
            out.add(Site::at(cx.def(method), it.offset), message)
                .key(Notation::exact(workspace).definition(field))
                .help("compile with `-features:peverify-compat`, or make the field writable");
        }
    }
}
