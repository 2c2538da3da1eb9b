use std::cell::LazyCell;

use cilplan_analyzer::metadata::rows;
use cilplan_model::{Table, Token};
use cilplan_planner::allocation::ignored_stack_requests;
use rustc_hash::FxHashMap;

use crate::context::ModuleContext;
use crate::draft::Drafts;
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "stacknew-ignored",
    level: Level::Warning,
    targets: Target::ALL,
    summary: "A `[StackNew]` in a place where it has no effect",
    cause: "The attribute covers the body of the method, constructor, accessor or lambda that it is \
        on. On a type, property, event, field, parameter or assembly, or on a method without a \
        body, it asks for nothing, and no allocation is checked. Overrides do not inherit it.",
    cure: "Put it on each method whose allocations are to stay on the stack. For a property, that \
        is the accessor: `int Total { [StackNew] get => ... }`.",
    check: Check::Module(check),
};

fn check(cx: &ModuleContext<'_>, out: &mut Drafts) {
    let metadata = cx.metadata;
    let methods_by_parameter = LazyCell::new(|| -> FxHashMap<Token, Token> {
        let methods = metadata.tokens(Table::MethodDef);
        methods.flat_map(|method| metadata.params_of(method).map(move |it| (it, method))).collect()
    });
    let accessor = |owner| {
        let mut accessors = metadata.rows_of::<rows::MethodSemantics>(owner);
        accessors.next().map_or(Token::NIL, |row| row.method())
    };
    for &owner in ignored_stack_requests(cx.workspace, cx.module) {
        let (kind, place, member) = match owner.table() {
            Some(Table::MethodDef) => ("bodiless method", owner, None),
            Some(Table::TypeDef) => ("type", owner, None),
            Some(Table::Field) => ("field", owner, None),
            Some(Table::Property) => {
                ("property", accessor(owner), Some(metadata.row::<rows::Property>(owner).name()))
            }
            Some(Table::Event) => {
                ("event", accessor(owner), Some(metadata.row::<rows::Event>(owner).name()))
            }
            Some(Table::Param) => {
                let method = methods_by_parameter.get(&owner).copied().unwrap_or_default();
                ("parameter or result of", method, None)
            }
            Some(Table::GenericParam) => {
                ("type parameter of", metadata.row::<rows::GenericParam>(owner).owner(), None)
            }
            _ => ("assembly", Token::NIL, None),
        };
        let name = match member {
            Some(member) => format!("{}.{member}", cx.name(metadata.owner_of(place))),
            None => cx.name(place),
        };
        out.add(cx.site(place), format!("`[StackNew]` has no effect on the {kind} `{name}`"))
            .key(kind);
    }
}
