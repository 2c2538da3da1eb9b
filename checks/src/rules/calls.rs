//! Finding the instructions that call certain methods of other assemblies.

use cilplan_analyzer::dataflow::DataFlow;
use cilplan_analyzer::il::Opcode;
use cilplan_analyzer::metadata::rows;
use cilplan_model::{Table, Token};
use rustc_hash::FxHashMap;

use crate::context::ModuleContext;
use crate::draft::Site;

/// An instruction that calls a method or takes its address.
pub(super) struct Call<T> {
    pub(super) site: Site,
    pub(super) opcode: Opcode,
    pub(super) callee: Token,
    /// What was said of the callee.
    pub(super) verdict: T,
}

/// The calls of the methods for which `judge` has a verdict, given their namespace, class and name.
pub(super) fn calls_by_name<T: Clone>(
    cx: &ModuleContext<'_>,
    judge: impl Fn(&str, &str, &str, Token) -> Option<T>,
) -> Vec<Call<T>> {
    let verdict = |row: rows::MemberRef<'_>| {
        let parent = Some(row.parent()).filter(|it| it.is(Table::TypeRef))?;
        let (namespace, class) = cx.metadata.type_name(parent);
        namespace.as_bytes().starts_with(b"System").then_some(())?;
        Some((
            row.token(),
            judge(&namespace.to_str(), &class.to_str(), &row.name().to_str(), row.token())?,
        ))
    };
    calls_of(cx, &cx.metadata.rows().filter_map(verdict).collect())
}

/// The calls of some rows. No body is read if there are none, as is usual.
pub(super) fn calls_of<T: Clone>(
    cx: &ModuleContext<'_>,
    callees: &FxHashMap<Token, T>,
) -> Vec<Call<T>> {
    use Opcode::{Callvirt, Jmp, Ldftn, Ldvirtftn, Newobj};
    let mut calls = Vec::new();
    for method in cx.metadata.tokens(Table::MethodDef).take_while(|_| !callees.is_empty()) {
        let Ok(body) = cx.workspace.evidence(cx.def(method)) else { continue };
        for it in body.instructions().flatten() {
            if matches!(it.opcode, Opcode::Call | Callvirt | Newobj | Jmp | Ldftn | Ldvirtftn)
                && let Some(verdict) = callees.get(&it.token()).cloned()
            {
                let site = Site::at(cx.def(method), it.offset);
                calls.push(Call { site, opcode: it.opcode, callee: it.token(), verdict });
            }
        }
    }
    calls
}

/// Calls `visit` with the data flow of the method that holds each call.
pub(super) fn with_data_flow<T>(
    cx: &ModuleContext<'_>,
    calls: &[Call<T>],
    mut visit: impl FnMut(&Call<T>, &DataFlow<'_>),
) {
    for calls in calls.chunk_by(|a, b| a.site.def == b.site.def) {
        let method = calls[0].site.def;
        if let Ok(body) = cx.workspace.evidence(method) {
            let flow = cx.workspace.data_flow(method, &body);
            calls.iter().for_each(|call| visit(call, &flow));
        }
    }
}
