//! What a class means for the objects that are made of it.

use cilplan_analyzer::Workspace;
use cilplan_analyzer::metadata::rows;
use cilplan_format::allocations::Reason;
use cilplan_model::{Def, Type, TypeId};
use smallvec::SmallVec;

use super::flow::FieldKey;
use super::operands::Operands;

/// A class with more fields than this has them all taken as one.
const DISTINCT_FIELDS: usize = 64;

#[derive(Clone, Debug, Default)]
pub(super) struct Class {
    /// Why its objects escape whatever the code does with them.
    pub(super) inherent_escape: Option<Reason>,
    pub(super) is_struct: bool,
    pub(super) is_delegate: bool,
    /// Whether a reference of this type may be a remoting proxy.
    pub(super) is_remotable: bool,
    /// Its instance fields, inherited ones included, as far as they are told apart.
    pub(super) fields: SmallVec<[FieldKey; 4]>,
    /// The nearest of itself and its ancestors that takes up room in an object.
    pub(super) last_with_fields: Option<Def>,
}

impl Class {
    pub(super) fn of(workspace: &Workspace, class: Def) -> &Self {
        workspace.inherited(class, Self::derive)
    }

    fn derive(workspace: &Workspace, def: Def, parent: Option<&Self>) -> Self {
        let mut class = parent.cloned().unwrap_or_default();
        let metadata = workspace.metadata(def);
        let flags = metadata.row::<rows::TypeDef>(def.token).flags();
        let is_struct = workspace.is_value_type(workspace.own_type(def)) == Some(true);
        (class.is_struct, class.is_delegate) = (is_struct, workspace.is_delegate(def));
        class.is_remotable |=
            parent.is_none() && workspace.is_named(def, "System", "MarshalByRefObject");

        let own_escape = || {
            if !is_struct && declares_finalizer(workspace, def) {
                Some(Reason::Finalizer)
            } else if !workspace.ancestry(def).is_complete && !is_struct {
                Some(Reason::Unresolved)
            } else {
                (flags.is_import() || is_known_to_runtime(workspace, def))
                    .then_some(Reason::Runtime)
            }
        };
        class.inherent_escape = class.inherent_escape.or_else(own_escape);

        let mut fields = instance_fields(workspace, def).peekable();
        if fields.peek().is_some()
            || flags.has_explicit_layout()
            || metadata.rows_of::<rows::ClassLayout>(def.token).count() > 0
        {
            class.last_with_fields = Some(def);
        }
        if !is_struct && !flags.has_explicit_layout() {
            let room = DISTINCT_FIELDS - class.fields.len();
            class.fields.extend(fields.take(room).map(FieldKey::of));
        }
        class
    }
}

pub(super) fn instance_fields(workspace: &Workspace, ty: Def) -> impl Iterator<Item = Def> {
    let metadata = workspace.metadata(ty);
    (metadata.fields_of(ty.token))
        .filter(|&field| !metadata.row::<rows::Field>(field).flags().is_static())
        .map(move |field| Def::new(ty.module, field))
}

/// What a call of `method` runs for an object of exactly this class, whatever its type arguments.
pub(super) fn implementation(workspace: &Workspace, class: Def, method: Def) -> Option<Def> {
    let answers = workspace.dispatch_all(class, method);
    let mut found = answers.iter().map(|answer| answer.method().map(|method| method.def));
    let first = found.next()?;
    first.filter(|_| found.all(|other| other == first))
}

/// What a call of `method` runs, if its receiver is declared with a sealed class.
pub(super) fn sealed_implementation(
    operands: Operands<'_>,
    receiver: TypeId,
    method: Def,
) -> Option<Def> {
    let workspace = operands.workspace;
    let is_sealed = |class: Def| {
        workspace.metadata(class).row::<rows::TypeDef>(class.token).flags().is_sealed()
            && !Class::of(workspace, class).is_remotable
    };
    let class = match workspace.types().get(receiver) {
        Type::Named(class, _) if class.is_resolved() && is_sealed(class) => class,
        _ if receiver == TypeId::STRING => workspace.definition_of(receiver, operands.module)?,
        _ => return None,
    };
    implementation(workspace, class, method)
}

fn declares_finalizer(workspace: &Workspace, class: Def) -> bool {
    let metadata = workspace.metadata(class);
    let by_name = metadata.methods_of(class.token).filter(|&method| {
        let flags = metadata.row::<rows::MethodDef>(method).flags();
        flags.is_virtual() && !flags.is_new_slot()
    });
    let explicit = metadata.rows_of::<rows::MethodImpl>(class.token).map(|row| row.declaration());
    workspace.own_type(class) != TypeId::OBJECT
        && by_name.chain(explicit).any(|method| metadata.member_name(method) == "Finalize")
}

/// Whether the runtime makes its objects in a way of its own, or calls them back on a cast.
fn is_known_to_runtime(workspace: &Workspace, class: Def) -> bool {
    let decides_casts = |&interface: &TypeId| {
        matches!(workspace.types().get(interface), Type::Named(def, _)
            if workspace.is_named(def, "System.Runtime.InteropServices", "IDynamicInterfaceCastable")
                || workspace.is_named(def, "System.Runtime.CompilerServices", "ICastable"))
    };
    workspace.is_named(class, "System", "ContextBoundObject")
        || workspace.declared_interfaces(class).types.iter().any(decides_casts)
}
