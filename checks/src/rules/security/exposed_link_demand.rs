use cilplan_analyzer::il::{Opcode, OperandKind};
use cilplan_model::notation::Notation;
use cilplan_model::{Table, Token};
use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::{checks_callers, is_exposed, link_demand};
use super::link_demands::inherits_link_demands;
use crate::context::ModuleContext;
use crate::draft::{Drafts, Site};
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "exposed-link-demand",
    level: Level::Warning,
    targets: &[Target::Framework],
    summary: "A visible method that passes a LinkDemand for any caller (CA2122)",
    cause: "A LinkDemand checks only the direct caller. A visible method that makes the call and \
        checks nothing itself lends its assembly's permission to everyone who can call it.\n\n\
        A Demand or LinkDemand on the method or its class counts as a check, and so do an \
        imperative `Demand` before the call and `SecurityCritical`. A method has one finding for each set of \
        permissions, at the first call.",
    cure: "Put the same LinkDemand, or a Demand, on the caller. If callers cannot steer the \
        call, allow the finding and say why.",
    check: Check::Module(check),
};

fn check(cx: &ModuleContext<'_>, out: &mut Drafts) {
    let workspace = cx.workspace;
    let mut link_demands = FxHashMap::default();
    let mut sieve = Sieve { cx, types: FxHashMap::default() };
    let mut reported = FxHashSet::default();
    for caller in cx.metadata.tokens(Table::MethodDef) {
        let may_be_exposed =
            is_exposed(workspace, cx.def(caller)) || workspace.is_moved_code(cx.def(caller));
        if !may_be_exposed || !sieve.may_meet_link_demand(caller) {
            continue;
        }
        // Callers get to a lambda or a state machine through the method that it was written in.
        let author = workspace.user_method(cx.def(caller));
        if !is_exposed(workspace, author) {
            continue;
        }
        for call in workspace.call_sites(cx.def(caller)).into_iter().flatten() {
            let Some(callee) = call.callee.method().map(|it| it.def) else { continue };
            let demanded =
                &*link_demands.entry(callee).or_insert_with(|| link_demand(workspace, callee));
            if demanded.is_empty()
                || checks_callers(workspace, cx.def(caller), call.offset, demanded)
                || author.token != caller && checks_callers(workspace, author, u32::MAX, demanded)
                || !reported.insert((author, demanded.clone()))
            {
                continue;
            }
            let (name, callee) = (cx.name(caller), Notation::csharp(workspace).definition(callee));
            let message = format!(
                "`{name}` lets any caller reach `{callee}`, which has a LinkDemand for `{demanded}`"
            );
            out.add(Site::at(cx.def(caller), call.offset), message).key(demanded.to_string());
        }
    }
}

/// Sifts out, by the types that they name, the methods whose calls need not be resolved.
struct Sieve<'a> {
    cx: &'a ModuleContext<'a>,
    types: FxHashMap<Token, bool>,
}

impl Sieve<'_> {
    fn may_meet_link_demand(&mut self, caller: Token) -> bool {
        let Ok(body) = self.cx.workspace.evidence(self.cx.def(caller)) else { return false };
        body.instructions().any(|instruction| match instruction {
            // Such a call can run a method of a type that it does not name.
            Ok(it) if it.opcode == Opcode::Constrained => true,
            Ok(it) if it.opcode.operand() == OperandKind::Method => {
                self.may_have_one(self.cx.metadata.member_parent(it.token()))
            }
            Ok(_) => false,
            // Following the calls reports the damage.
            Err(_) => true,
        })
    }

    /// A nil type stands for what has no plain name, such as another module's globals.
    fn may_have_one(&mut self, ty: Token) -> bool {
        let &ModuleContext { workspace, module, .. } = self.cx;
        let ask = || {
            let class = workspace.definition_of(workspace.resolve_type(module, ty), module);
            class.is_some_and(|class| inherits_link_demands(workspace, class))
        };
        ty.is_nil() || *self.types.entry(ty).or_insert_with(ask)
    }
}
