//! What a class has for a virtual method, worked out from what its base class has.

use cilplan_model::{Arguments, Def, TypeId};
use smallvec::SmallVec;

use crate::metadata::{MethodFlags, rows};
use crate::resolve::Sought;
use crate::{Dispatch, Workspace};

/// What a call on one instance of the method's type runs, in terms of the class's parameters.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub(super) instance: TypeId,
    pub(super) dispatch: Dispatch,
}

/// A class can have several instances of one interface.
pub(super) type Entries = SmallVec<[Entry; 1]>;

/// The entries of `class` for `method`. Given those of its base class, most classes need no search
/// of their ancestors, so a deep hierarchy costs no more than its size.
pub(super) fn entries(
    workspace: &Workspace,
    class: Def,
    method: Def,
    of_base: Option<&Entries>,
) -> Entries {
    let metadata = workspace.metadata(class);
    let only_overrides = || {
        metadata.rows_of::<rows::InterfaceImpl>(class.token).next().is_none()
            && metadata.rows_of::<rows::MethodImpl>(class.token).next().is_none()
    };
    match of_base.filter(|it| it.iter().all(|it| it.dispatch.method().is_some())) {
        Some(of_base) if only_overrides() => {
            of_base.iter().map(|&it| inherit(workspace, class, method, it)).collect()
        }
        _ => search(workspace, class, method),
    }
}

fn inherit(workspace: &Workspace, class: Def, method: Def, entry: Entry) -> Entry {
    let types = workspace.types();
    let base = workspace.base_type(class).unwrap_or(TypeId::UNKNOWN);
    let arguments = Arguments::of_class(types.arguments_of(base));
    let dispatch = entry.dispatch.map(|inherited| {
        (workspace.own_override(class, method))
            .or_else(|| workspace.own_override(class, inherited.def))
            .unwrap_or_else(|| types.substitute_method(inherited, arguments))
    });
    let is_known = dispatch.method().is_none_or(|it| it.def.is_resolved());
    let dispatch = if is_known { dispatch } else { Dispatch::Unknown };
    Entry { instance: types.substitute(entry.instance, arguments), dispatch }
}

fn search(workspace: &Workspace, class: Def, method: Def) -> Entries {
    let owner = workspace.owner(method);
    // In the order of `dispatch_all`. Without parameters, there is nothing to tell apart.
    let instances = if !workspace.types().shape(workspace.own_type(owner)).is_open() {
        Vec::new()
    } else if workspace.is_interface(owner) {
        workspace.instances_of(class, owner).0
    } else {
        let found = workspace.nearest(class, Sought::Class(owner));
        Vec::from_iter(found.filter(|it| it.def.is_some()).map(|it| it.ty))
    };
    let instances = instances.into_iter().chain(std::iter::repeat(TypeId::UNKNOWN));
    let found = workspace.dispatch_all(class, method).into_iter().zip(instances);
    found.map(|(dispatch, instance)| Entry { instance, dispatch }).collect()
}

/// The definition of a class's base class.
pub(super) fn base_class(workspace: &Workspace, class: Def) -> Option<Def> {
    workspace.definition_of(workspace.base_type(class)?, class.module)
}

pub(super) fn flags(workspace: &Workspace, method: Def) -> MethodFlags {
    workspace.metadata(method).row::<rows::MethodDef>(method.token).flags()
}
