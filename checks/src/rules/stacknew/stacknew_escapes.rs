use cilplan_model::notation::Notation;
use cilplan_planner::allocation::{Explanation, Prover, stack_requests};

use crate::context::ModuleContext;
use crate::draft::{Drafts, Site};
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "stacknew-escapes",
    level: Level::Error,
    targets: Target::ALL,
    summary: "An allocation in a `[StackNew]` method that is not proved to stay in its frame",
    cause: "An attribute named `StackNewAttribute`, in any namespace, asks that the method's own \
        `new` objects, arrays and boxes stay off the heap, in its lambdas, local functions, \
        iterator and `async` body too. This one may outlive the frame, be in use when the next one \
        is made, or not fit a slot. A runtime must then guard it or put it on the heap. A struct \
        is also boxed for a call of a method that it inherits, such as `GetHashCode`.\n\n\
        Code that cannot be seen counts as keeping all that it is given: a missing reference, a \
        reference assembly, native code, or a virtual call whose target is unknown.",
    cure: "Change the step that lets the object out, or move the allocation to a method without \
        the attribute. Sealing a class settles the virtual calls on it. If a step ends at a \
        missing or reference assembly, pass the implementation with `-r`.",
    check: Check::Module(check),
};

fn check(cx: &ModuleContext<'_>, out: &mut Drafts) {
    let mut prover = Prover::new(cx.workspace);
    for &token in stack_requests(cx.workspace, cx.module) {
        let method = cx.def(token);
        for Explanation { site, steps, .. } in prover.explain(method) {
            let Some(reason) = site.verdict.reason() else { continue };
            let ty = Notation::csharp(cx.workspace).within(method).ty(site.ty);
            let message =
                format!("`{ty}`, allocated in `{}`, {reason}", cx.workspace.user_name(method));
            let finding = out.add(Site::at(method, site.offset), message);
            finding.key(Notation::exact(cx.workspace).ty(site.ty));
            for step in steps {
                finding.step(Site { def: step.method, offset: step.offset }, step.message);
            }
        }
    }
}
