//! Finding the methods of a recording in the build at hand.

use cilplan_analyzer::Workspace;
use cilplan_format::instances::{RecordedMethod, RecordedType};
use cilplan_model::{Def, Method, ModuleId, Table, Type, TypeId, TypeList};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::canonical;

/// The assemblies that a program can load, by name.
pub(super) struct Assemblies<'w> {
    workspace: &'w Workspace,
    by_name: FxHashMap<&'w str, ModuleId>,
}

impl<'w> Assemblies<'w> {
    /// Of two modules with one name, the earlier is taken.
    pub(super) fn new(workspace: &'w Workspace, modules: &[ModuleId]) -> Self {
        let named = modules.iter().rev().map(|&it| (workspace.identity(it).name.as_str(), it));
        Self { workspace, by_name: named.collect() }
    }

    /// The method that was recorded. In another build tokens mean nothing, so it is each overload
    /// that has the same numbers of parameters.
    pub(super) fn find(&self, recorded: &RecordedMethod) -> SmallVec<[Method; 1]> {
        let workspace = self.workspace;
        let (Some((class, owner)), Some(arguments)) =
            (self.ty(&recorded.owner), self.arguments(&recorded.arguments))
        else {
            return SmallVec::new();
        };
        let is_same_build = workspace.identity(class.module).mvid == recorded.mvid;
        let fits = |def: &Def| {
            let signature = workspace.signature(*def).filter(|_| def.token.is(Table::MethodDef));
            (!is_same_build || def.token == recorded.token)
                && signature.is_some_and(|it| {
                    workspace.types().items(it.parameters).len() == recorded.parameters as usize
                        && it.generic_arity as usize == recorded.arguments.len()
                })
        };
        (workspace.members_named(class, recorded.name.as_str().into()).filter(fits))
            .filter_map(|def| canonical::of_method(workspace, Method { def, owner, arguments }))
            .collect()
    }

    fn ty(&self, recorded: &RecordedType) -> Option<(Def, TypeId)> {
        let workspace = self.workspace;
        let module = *self.by_name.get(recorded.assembly.as_str())?;
        let mut path = recorded.name.split('/');
        let outermost = path.next()?;
        // A compiler may put dots in the name itself.
        let splits =
            outermost.rmatch_indices('.').map(|(at, _)| (&outermost[..at], &outermost[at + 1..]));
        let outermost = (splits.chain([("", outermost)])).find_map(|(namespace, name)| {
            workspace.find_type(module, namespace.into(), name.into())
        })?;
        let def =
            path.try_fold(outermost, |ty, name| workspace.find_nested(ty, "".into(), name.into()))?;

        if workspace.metadata(def).generic_arity(def.token) as usize != recorded.arguments.len() {
            return None;
        }
        let ty = match self.arguments(&recorded.arguments)? {
            TypeList::EMPTY => workspace.own_type(def),
            arguments => workspace.types().intern(Type::Named(def, arguments)),
        };
        Some((def, ty))
    }

    fn arguments(&self, recorded: &[Option<RecordedType>]) -> Option<TypeList> {
        let argument = |it: &Option<RecordedType>| match it {
            Some(value_type) => Some(self.ty(value_type)?.1),
            None => Some(TypeId::CANON),
        };
        let arguments: Vec<_> = recorded.iter().map(argument).collect::<Option<_>>()?;
        Some(self.workspace.types().list(&arguments))
    }
}
