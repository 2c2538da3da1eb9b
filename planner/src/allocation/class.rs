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

pub(super) struct Class {
    /// Why its objects escape whatever the code does with them.
    pub(super) inherent_escape: Option<Reason>,
    pub(super) is_struct: bool,
    pub(super) is_delegate: bool,
}

impl Class {
    pub(super) fn of(workspace: &Workspace, class: Def) -> &Self {
        workspace.inherited(class, Self::derive)
    }

    fn derive(workspace: &Workspace, def: Def, parent: Option<&Self>) -> Self {
        let is_struct = workspace.is_value_type(workspace.own_type(def)) == Some(true);
        let own_escape = || {
            let flags = workspace.metadata(def).row::<rows::TypeDef>(def.token).flags();
            if !is_struct && declares_finalizer(workspace, def) {
                Some(Reason::Finalizer)
            } else if !workspace.ancestry(def).is_complete && !is_struct {
                Some(Reason::Unresolved)
            } else {
                (flags.is_import() || is_known_to_runtime(workspace, def))
                    .then_some(Reason::Runtime)
            }
        };
        let inherent_escape = parent.and_then(|it| it.inherent_escape).or_else(own_escape);
        Self { inherent_escape, is_struct, is_delegate: workspace.is_delegate(def) }
    }
}

/// The instance fields of a class, inherited ones included.
#[derive(Clone, Default)]
pub(super) struct Fields {
    /// Those that are told apart.
    pub(super) keys: SmallVec<[FieldKey; 4]>,
    /// The nearest of the class and its ancestors that takes up room in an object.
    pub(super) last_declarer: Option<Def>,
}

impl Fields {
    pub(super) fn of(workspace: &Workspace, class: Def) -> &Self {
        workspace.inherited(class, Self::derive)
    }

    fn derive(workspace: &Workspace, def: Def, parent: Option<&Self>) -> Self {
        let (mut all, metadata) = (parent.cloned().unwrap_or_default(), workspace.metadata(def));
        let is_explicit = metadata.row::<rows::TypeDef>(def.token).flags().has_explicit_layout();
        let mut own = instance_fields(workspace, def).peekable();
        if own.peek().is_some()
            || is_explicit
            || metadata.rows_of::<rows::ClassLayout>(def.token).count() > 0
        {
            all.last_declarer = Some(def);
        }
        if !is_explicit && !Class::of(workspace, def).is_struct {
            let room = DISTINCT_FIELDS - all.keys.len();
            all.keys.extend(own.take(room).map(FieldKey::of));
        }
        all
    }
}

/// Whether a reference of a type may be a remoting proxy.
pub(super) fn is_remotable(workspace: &Workspace, class: Def) -> bool {
    struct IsRemotable(bool);
    let derive = |workspace: &Workspace, def, parent: Option<&IsRemotable>| {
        let is_root = || workspace.is_named(def, "System", "MarshalByRefObject");
        IsRemotable(parent.map_or_else(is_root, |it| it.0))
    };
    workspace.inherited(class, derive).0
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
            && !is_remotable(workspace, class)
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
