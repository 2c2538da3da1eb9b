//! How much room an object needs: at least as much as on any 64-bit Mono or CoreCLR.

use cilplan_analyzer::Workspace;
use cilplan_analyzer::metadata::rows;
use cilplan_format::allocations::{Reason, SLOT_ALIGNMENT};
use cilplan_model::{Arguments, Def, Primitive, Type, TypeId, limits};

use super::class::{Fields, instance_fields};
use super::site::{Allocation, Form};

const WORD: u32 = 8;
const OBJECT_HEADER: u32 = 2 * WORD;
const ARRAY_HEADER: u32 = 4 * WORD;
const SMALLEST_OBJECT: u32 = 3 * WORD;
const DELEGATE: u32 = 16 * WORD;

/// Structs can overlap, or contain themselves in a damaged file, so size alone ends no walk.
const MOST_FIELDS: u32 = 2048;
const MOST_NESTING: u32 = 32;

/// The size of the slot for a site.
pub(super) fn slot_bytes(workspace: &Workspace, site: &Allocation) -> Result<u32, Reason> {
    let mut ruler = Ruler { workspace, fields_left: MOST_FIELDS };
    let bytes = match site.form {
        Form::Object => ruler.object(site.ty)?,
        Form::Vector(None) => return Err(Reason::VariableSize),
        Form::Vector(Some(length)) => {
            ARRAY_HEADER + small(ruler.value(site.ty, 0)?.saturating_mul(length))?
        }
        Form::Box if workspace.is_value_type(site.ty) == Some(false) => {
            return Err(Reason::VariableSize);
        }
        Form::Box => OBJECT_HEADER + ruler.value(site.ty, 0)?,
    };
    small(bytes.max(SMALLEST_OBJECT).next_multiple_of(SLOT_ALIGNMENT))
}

fn small(bytes: u32) -> Result<u32, Reason> {
    if bytes <= limits::STACK_OBJECT_BYTES { Ok(bytes) } else { Err(Reason::TooLarge) }
}

struct Ruler<'w> {
    workspace: &'w Workspace,
    fields_left: u32,
}

impl Ruler<'_> {
    fn object(&mut self, ty: TypeId) -> Result<u32, Reason> {
        let (workspace, types) = (self.workspace, self.workspace.types());
        let Type::Named(class, arguments) = types.get(ty) else { return Ok(OBJECT_HEADER) };
        if workspace.is_delegate(class) {
            return Ok(DELEGATE);
        }
        let mut bytes = OBJECT_HEADER;
        let mut ancestors = workspace.ancestors(ty, class.module);
        let mut next = Fields::of(workspace, class).last_declarer;
        while let Some(def) = next {
            // Only a generic ancestor is worth the climb that finds its arguments.
            let arguments =
                match def == class || workspace.metadata(def).generic_arity(def.token) == 0 {
                    true => arguments,
                    false => types.arguments_of(
                        ancestors.find(|it| it.def == Some(def)).ok_or(Reason::Unresolved)?.ty,
                    ),
                };
            bytes = small(bytes + self.fields(def, Arguments::of_class(arguments), 0)?)?;
            next =
                workspace.parent_class(def).and_then(|it| Fields::of(workspace, it).last_declarer);
            // CoreCLR counts the inherited fields twice under stated offsets.
            if next.is_some() && has_explicit_layout(workspace, def) {
                return Err(Reason::VariableSize);
            }
        }
        self.require_all_fields(class).map(|()| bytes)
    }

    /// The size of a field or an element.
    fn value(&mut self, ty: TypeId, depth: u32) -> Result<u32, Reason> {
        let workspace = self.workspace;
        match (workspace.types().get(ty), workspace.is_value_type(ty)) {
            (Type::Primitive(primitive), _) => Ok(primitive_bytes(primitive)),
            (Type::ClassParameter(_) | Type::MethodParameter(_), _) => Err(Reason::VariableSize),
            (_, None) => Err(Reason::Unresolved),
            (Type::Named(def, arguments), Some(true)) => match workspace.enum_base(def) {
                Some(primitive) => Ok(primitive_bytes(primitive)),
                None if is_hardware_vector(workspace, def) => Err(Reason::VariableSize),
                None => {
                    self.require_all_fields(def)?;
                    let bytes = self.fields(def, Arguments::of_class(arguments), depth + 1)?;
                    small(bytes.max(WORD).saturating_mul(inline_length(workspace, def)?))
                }
            },
            _ => Ok(WORD),
        }
    }

    /// The size of the fields that one type declares, in whole words. A runtime may reorder them,
    /// but only to save room.
    fn fields(&mut self, ty: Def, arguments: Arguments, depth: u32) -> Result<u32, Reason> {
        let (workspace, metadata) = (self.workspace, self.workspace.metadata(ty));
        if depth > MOST_NESTING {
            return Err(Reason::TooLarge);
        }
        let mut end = 0u32;
        for field in instance_fields(workspace, ty) {
            self.fields_left = self.fields_left.checked_sub(1).ok_or(Reason::TooLarge)?;
            let field_type = workspace.types().substitute(workspace.field_type(field), arguments);
            let bytes = self.value(field_type, depth)?;
            let stated = metadata.rows_of::<rows::FieldLayout>(field.token).next();
            let start = match stated.filter(|_| has_explicit_layout(workspace, ty)) {
                Some(row) => row.field_offset(),
                None => end.next_multiple_of(bytes.clamp(1, WORD)),
            };
            end = small(end.max(start.saturating_add(bytes)))?;
        }
        let stated = metadata.rows_of::<rows::ClassLayout>(ty.token).map(|row| row.class_size());
        Ok(small(stated.fold(end, u32::max))?.next_multiple_of(WORD))
    }

    fn require_all_fields(&self, ty: Def) -> Result<(), Reason> {
        match self.workspace.identity(ty.module).is_reference_assembly {
            true => Err(Reason::ReferenceAssembly),
            false => Ok(()),
        }
    }
}

fn has_explicit_layout(workspace: &Workspace, ty: Def) -> bool {
    workspace.metadata(ty).row::<rows::TypeDef>(ty.token).flags().has_explicit_layout()
}

fn primitive_bytes(primitive: Primitive) -> u32 {
    use Primitive::*;
    match primitive {
        Boolean | SByte | Byte => 1,
        Char | Int16 | UInt16 => 2,
        Int32 | UInt32 | Single => 4,
        TypedReference => 3 * WORD,
        _ => WORD,
    }
}

/// Whether the processor decides its size, or aligns it to more than a word.
fn is_hardware_vector(workspace: &Workspace, ty: Def) -> bool {
    let (namespace, name) = workspace.metadata(ty).type_name(ty.token);
    namespace == "System.Runtime.Intrinsics"
        || (namespace == "System.Numerics" && name == "Vector`1")
        || (namespace == "System" && (name == "Int128" || name == "UInt128"))
}

/// How many times `[InlineArray]` repeats a struct's one field.
fn inline_length(workspace: &Workspace, ty: Def) -> Result<u32, Reason> {
    let metadata = workspace.metadata(ty);
    let namespace = "System.Runtime.CompilerServices";
    let Some(attribute) = metadata.attribute(ty.token, namespace, "InlineArrayAttribute") else {
        return Ok(1);
    };
    match metadata.blob(attribute.value()).map(|blob| blob.rest()) {
        Ok(&[_, _, a, b, c, d, ..]) => Ok(u32::from_le_bytes([a, b, c, d]).max(1)),
        _ => Err(Reason::VariableSize),
    }
}
