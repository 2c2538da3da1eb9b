//! Where the graph starts, and how far it grows from there.

use cilplan_analyzer::Workspace;
use cilplan_analyzer::calls::CallGraph;
use cilplan_analyzer::metadata::rows;
use cilplan_model::{Def, ModuleId, Table};
use rustc_hash::FxHashSet;

use super::link::Context;

pub(super) struct Scope {
    pub(super) roots: Vec<Context>,
    /// The modules that findings are about.
    pub(super) inputs: FxHashSet<ModuleId>,
    /// Whether a link into a reference can be part of a finding.
    pub(super) follows_references: bool,
}

impl Scope {
    /// All that is generic in the inputs, and the generic methods of the interfaces that they take
    /// from references: by listing one, a class with no code of its own can close a cycle.
    pub(super) fn of_library(workspace: &Workspace, modules: &[ModuleId]) -> Self {
        let inputs: FxHashSet<_> = modules.iter().copied().collect();
        let (mut roots, mut interfaces) = (Vec::new(), FxHashSet::default());
        for &module in modules {
            let metadata = workspace.module(module).metadata();
            let owners = metadata.rows::<rows::GenericParam>().map(|row| row.owner());
            roots.extend(owners.map(|owner| context(Def::new(module, owner))));

            for row in metadata.rows::<rows::InterfaceImpl>() {
                let listed = workspace.resolve_type(module, row.interface());
                if let Some(interface) = workspace.definition_of(listed, module)
                    && !inputs.contains(&interface.module)
                    && interfaces.insert(interface)
                {
                    roots.extend(generic_slots(workspace, interface));
                }
            }
        }
        let mut scope = Self { roots, inputs, follows_references: false };
        scope.follows_references = scope.is_referenced_back(workspace, modules)
            || scope.roots.iter().any(|&root| scope.is_dispatched_back(workspace, root));
        scope
    }

    /// The generic types and methods that a program reaches.
    pub(super) fn of_program(workspace: &Workspace, calls: &CallGraph<'_>) -> Self {
        let is_generic = |&def: &Def| {
            let class = if def.token.is(Table::TypeDef) { def } else { workspace.owner(def) };
            workspace.types().shape(workspace.own_type(class)).is_open()
                || workspace.metadata(def).generic_arity(def.token) > 0
        };
        let modules = calls.reached().map(|it| it.module);
        Self {
            roots: calls.reached().filter(is_generic).map(context).collect(),
            inputs: modules.filter(|&it| workspace.is_input(it)).collect(),
            follows_references: true,
        }
    }

    pub(super) fn contains(&self, context: Context) -> bool {
        self.follows_references || self.inputs.contains(&context.def().module)
    }

    /// Whether a reference names an input, as the assemblies of a framework do each other.
    fn is_referenced_back(&self, workspace: &Workspace, modules: &[ModuleId]) -> bool {
        let closure = workspace.closure(modules.iter().copied());
        let references = closure.into_iter().filter(|it| !self.inputs.contains(it));
        let mut named =
            references.flat_map(|it| workspace.references(it)).filter_map(|it| it.found());
        named.any(|it| self.inputs.contains(&it))
    }

    /// Whether a generic virtual call in a reference can lead to the inputs by way of this root.
    fn is_dispatched_back(&self, workspace: &Workspace, root: Context) -> bool {
        let Context::Body(method) = root else { return matches!(root, Context::Slot { .. }) };
        let flags = workspace.metadata(method).row::<rows::MethodDef>(method.token).flags();
        let is_foreign = |slot: Def| slot.is_resolved() && !self.inputs.contains(&slot.module);
        flags.is_virtual()
            && (is_foreign(workspace.virtual_slot(method))
                || (workspace.explicit_overrides(workspace.owner(method)))
                    .any(|(declaration, body)| body.def == method && is_foreign(declaration.def)))
    }
}

fn context(def: Def) -> Context {
    if def.token.is(Table::TypeDef) { Context::Type(def) } else { Context::Body(def) }
}

fn generic_slots(workspace: &Workspace, interface: Def) -> impl Iterator<Item = Context> {
    let (metadata, own) = (workspace.metadata(interface), workspace.own_type(interface));
    let methods = metadata.methods_of(interface.token).filter(|&it| metadata.generic_arity(it) > 0);
    methods.map(move |token| Context::Slot {
        method: Def::new(interface.module, token),
        owner: own,
        receiver: interface,
    })
}
