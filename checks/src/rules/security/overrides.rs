//! The methods of a class, each with a method that it overrides or implements.

use cilplan_analyzer::Workspace;
use cilplan_model::Def;

/// The pairs of a class's own method and a base. Overrides by name are left out unless `by_name`,
/// and so are the implicit implementations of an interface that is not `wanted`.
pub(super) fn overrides(
    workspace: &Workspace,
    class: Def,
    by_name: bool,
    wanted: impl Fn(Def) -> bool,
) -> Vec<(Def, Def)> {
    let methods = |ty: Def| {
        workspace.metadata(ty).methods_of(ty.token).map(move |it| Def::new(ty.module, it))
    };
    let by_name = (by_name.then(|| methods(class)).into_iter().flatten())
        .filter_map(|it| Some((it, workspace.overridden_method(it)?.def)));
    let explicit = workspace.explicit_overrides(class).map(|(base, body)| (body.def, base.def));
    let interfaces = workspace.declared_interfaces(class).types.iter();
    let required = (interfaces.filter_map(|&it| workspace.definition_of(it, class.module)))
        .filter(|&it| wanted(it))
        .flat_map(methods);
    let implemented = required.flat_map(|base| {
        let answers = workspace.dispatch_all(class, base).into_iter();
        answers.filter_map(move |answer| Some((answer.method()?.def, base)))
    });
    let is_own =
        |&(method, base): &(Def, Def)| base.is_resolved() && workspace.owner(method) == class;
    by_name.chain(explicit).chain(implemented).filter(is_own).collect()
}
