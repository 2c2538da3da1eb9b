//! What the instances of one generic method have in common.

use std::rc::Rc;

use cilplan_analyzer::Workspace;
use cilplan_analyzer::calls::{Callee, Use};
use cilplan_analyzer::metadata::rows;
use cilplan_model::{Def, Method, TypeId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::canonical;
use super::frequency::BlockFrequencies;

/// Through how many calls a type parameter is followed to an `Activator.CreateInstance`.
/// `Lazy<T>` takes five.
const ACTIVATOR_DEPTH: u32 = 6;

type Parameters = SmallVec<[TypeId; 2]>;

pub(super) struct Bodies<'w> {
    workspace: &'w Workspace,
    generic: FxHashMap<Def, Rc<BlockFrequencies>>,
    /// By the method, and the number of calls that may still be followed.
    activated: FxHashMap<(Def, u32), Parameters>,
}

impl<'w> Bodies<'w> {
    pub(super) fn new(workspace: &'w Workspace) -> Self {
        Self { workspace, generic: FxHashMap::default(), activated: FxHashMap::default() }
    }

    /// The body of an instance. Only a generic one is asked for again, and so worth keeping.
    pub(super) fn of(&mut self, method: Method) -> Rc<BlockFrequencies> {
        let read = || Rc::new(BlockFrequencies::of(self.workspace, method.def));
        match canonical::is_instance(self.workspace, method) {
            true => Rc::clone(self.generic.entry(method.def).or_insert_with(read)),
            false => read(),
        }
    }

    /// Whether a call of a generic method can have `Activator` construct one of its parameters.
    pub(super) fn activates(&mut self, method: Def, parameter: TypeId) -> bool {
        self.activated_by(method, ACTIVATOR_DEPTH).contains(&parameter)
    }

    fn activated_by(&mut self, method: Def, depth: u32) -> Parameters {
        if let Some(known) = self.activated.get(&(method, depth)) {
            return known.clone();
        }
        let (workspace, types) = (self.workspace, self.workspace.types());
        let (own, mut found) = (workspace.own_method(method), Parameters::new());
        let mut callees = self.virtual_methods_after(own);
        for dependency in self.of(own).dependencies() {
            match dependency.what {
                Use::Construct(ty) => found.push(ty),
                Use::Call(Callee::Exact(callee) | Callee::Virtual(callee)) | Use::New(callee) => {
                    callees.push(callee);
                }
                _ => {}
            }
        }
        callees.retain(|it| depth > 0 && it.def.is_resolved() && types.method_shape(*it).is_open());
        for callee in callees {
            let activated = self.activated_by(callee.def, depth - 1).into_iter();
            found.extend(activated.map(|it| types.substitute(it, types.arguments_within(callee))));
        }
        let mut parameters = Parameters::new();
        for ty in found {
            let is_parameter = types.shape(ty).is_open() && types.shape(ty).size() == 1;
            if is_parameter && !parameters.contains(&ty) {
                parameters.push(ty);
            }
        }
        self.activated.entry((method, depth)).or_insert(parameters).clone()
    }

    /// A virtual call does not name the arguments of its receiver, so the constructor answers for it.
    fn virtual_methods_after(&self, constructor: Method) -> Vec<Method> {
        let (def, metadata) = (constructor.def, self.workspace.metadata(constructor.def));
        if metadata.member_name(def.token) != ".ctor" {
            return Vec::new();
        }
        (metadata.methods_of(metadata.owner_of(def.token)))
            .filter(|&it| metadata.row::<rows::MethodDef>(it).flags().is_virtual())
            .filter(|&it| metadata.generic_arity(it) == 0)
            .map(|it| Method { def: Def::new(def.module, it), ..constructor })
            .collect()
    }
}
