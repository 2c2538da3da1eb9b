use cilplan_analyzer::binding::{Role, Runtime};
use cilplan_model::notation::Notation;
use cilplan_model::{Def, Table};

use super::transparency::{Mode, is_critical_method, mode, of_type, overrides_of};
use crate::context::ModuleContext;
use crate::draft::Drafts;
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "transparency-mismatch",
    level: Level::Error,
    targets: &[Target::Framework],
    summary: "A type or override whose transparency does not match its base (CA2134, CA2146)",
    cause: "In an assembly with `AllowPartiallyTrustedCallers`, code is transparent unless it is \
        marked. .NET Framework 4 throws `TypeLoadException`, even at full trust, for a type that \
        is less critical than its base class or an interface, and for an override that is \
        critical when its base method is not, or the other way round. `GetObjectData` is the usual \
        case. All that an assembly with no such attribute introduces is critical.\n\n\
        `SecurityTransparent` and `SecurityCritical` assemblies are judged too. The marks of the \
        framework are read from its reference assemblies.",
    cure: "Give the type or method the `[SecurityCritical]` mark of its base, or take away one \
        that the base lacks. A Demand is no substitute.",
    check: Check::Module(check),
};

fn check(cx: &ModuleContext<'_>, out: &mut Drafts) {
    let workspace = cx.workspace;
    if !matches!(mode(workspace, cx.module), Some(Mode::Marked(_) | Mode::AllTransparent))
        || workspace.host(cx.module).runtime == Runtime::Mono
        || workspace.role(cx.module) == Role::Platform
    {
        return;
    }
    let view = workspace.link_view(cx.module, false);
    let mut report = |def: Def, own: &str, relation: &str, base: Def, required: &str| {
        let (name, other) = (cx.name(def.token), Notation::csharp(workspace).definition(base));
        let message = format!(
            "`{name}` is {own} but {relation} `{other}`, which is {required}, so its type throws \
             `TypeLoadException`"
        );
        out.add(cx.site(def.token), message).key(Notation::exact(workspace).definition(base));
    };
    for class in cx.metadata.tokens(Table::TypeDef).map(|it| Def::new(view, it)) {
        let interfaces = workspace.declared_interfaces(class).types.iter().copied();
        let bases = workspace.base_type(class).into_iter().chain(interfaces);
        for base in bases.filter_map(|it| workspace.definition_of(it, view)) {
            if let (Some(own), Some(required)) =
                (of_type(workspace, class), of_type(workspace, base))
                && own < required
            {
                report(class, own.name(), "inherits from", base, required.name());
            }
        }
        for &(method, base) in overrides_of(workspace, class) {
            let word = |is_critical| if is_critical { "critical" } else { "not critical" };
            if let Some(own) = is_critical_method(workspace, method)
                && is_critical_method(workspace, base) == Some(!own)
            {
                report(method, word(own), "overrides", base, word(!own));
            }
        }
    }
}
