use crate::context::ModuleContext;
use crate::draft::{Drafts, Site};
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(crate) static RULE: Rule = Rule {
    id: "unanalyzed-code",
    level: Level::Error,
    targets: Target::ALL,
    summary: "Code that can run, but that could not be analyzed",
    cause: "A method's body, or a signature or row that it depends on, cannot be decoded. No rule \
        sees what the method does from there on, so a clean result would say nothing of it.\n\n\
        A protector that encrypts bodies and restores them at run time causes this, and so does a \
        damaged file. Bytes that control never reaches, and bad rows that no code uses, do not.",
    cure: "Check the assembly as it was before it was protected, or get a whole copy. If neither \
        can be had, accept the gap with a baseline or an allowance.",
    check: Check::Module(check),
};

fn check(cx: &ModuleContext<'_>, out: &mut Drafts) {
    let assembly = &cx.workspace.identity(cx.module).name;
    for gap in cx.workspace.module(cx.module).image().gaps() {
        let site = Site { def: cx.def(gap.item), offset: gap.offset };
        out.add(site, format!("`{}` could not be analyzed: {}", cx.name(gap.item), gap.damage))
            .group(
                format!("code of `{assembly}` could not be analyzed"),
                format!("is unknown: {}", gap.damage),
            );
    }
}
