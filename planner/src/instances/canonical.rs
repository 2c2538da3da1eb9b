//! The canonical form, in which a runtime compiles an instance: one body for all reference types.

use cilplan_analyzer::{Opaque, Workspace};
use cilplan_model::{Method, Type, TypeId, TypeList};

/// A method with its reference-type arguments collapsed. `None` if it is open or not fully known.
pub(super) fn of_method(workspace: &Workspace, method: Method) -> Option<Method> {
    Some(Method {
        def: Some(method.def).filter(|def| def.is_resolved())?,
        owner: of_type(workspace, method.owner)?,
        arguments: of_arguments(workspace, method.arguments)?,
    })
}

/// A type with the reference types among its arguments, or as its elements, collapsed.
pub(super) fn of_type(workspace: &Workspace, ty: TypeId) -> Option<TypeId> {
    let canonical = match workspace.types().get(ty) {
        Type::Primitive(_) | Type::Canon => return Some(ty),
        Type::Named(def, _) if !def.is_resolved() => return None,
        Type::Named(_, TypeList::EMPTY) => return Some(ty),
        Type::Named(def, arguments) => Type::Named(def, of_arguments(workspace, arguments)?),
        Type::Vector(element) => Type::Vector(of_argument(workspace, element)?),
        _ => return None,
    };
    Some(workspace.types().intern(canonical))
}

/// Whether a method has generic arguments, of its own or of its type.
pub(super) fn is_instance(workspace: &Workspace, method: Method) -> bool {
    !method.arguments.is_empty() || !workspace.types().arguments_of(method.owner).is_empty()
}

/// Whether a method is an instance that has code to compile, though maybe not in the file at hand.
pub(super) fn is_listed(workspace: &Workspace, method: Method) -> bool {
    is_instance(workspace, method)
        && !matches!(
            workspace.evidence(method.def),
            Err(Opaque::Abstract | Opaque::Native | Opaque::Runtime)
        )
}

/// The arguments of a method's type, then its own.
pub(super) fn arguments(workspace: &Workspace, method: Method) -> impl Iterator<Item = TypeId> {
    let types = workspace.types();
    types.parts(method.owner).chain(types.items(method.arguments).iter().copied())
}

fn of_arguments(workspace: &Workspace, arguments: TypeList) -> Option<TypeList> {
    if arguments.is_empty() {
        return Some(arguments);
    }
    let types = workspace.types();
    let canonical =
        types.map_list(arguments, |ty| of_argument(workspace, ty).unwrap_or(TypeId::UNKNOWN));
    Some(canonical).filter(|&list| !types.list_shape(list).has_unknown())
}

fn of_argument(workspace: &Workspace, ty: TypeId) -> Option<TypeId> {
    if workspace.is_value_type(ty)? { of_type(workspace, ty) } else { Some(TypeId::CANON) }
}
