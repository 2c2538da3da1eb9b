//! What a type is to the loader.

use cilplan_model::{Def, Table, Type, TypeId};

use crate::Workspace;
use crate::binding::Runtime;
use crate::metadata::{TypeFlags, Visibility, rows};

/// The flags of a type with sequential or explicit layout.
pub(super) const LAYOUT: u32 = 0x18;

/// The kinds of type that cannot stand in for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A class or delegate.
    Class,
    /// A struct or enum.
    ValueType,
    /// An interface.
    Interface,
}

impl Workspace {
    /// The kind of a type definition, unless its base type is damaged.
    #[doc(hidden)]
    pub fn kind(&self, ty: Def) -> Option<Kind> {
        Some(match self.is_value_type(self.own_type(ty))? {
            true => Kind::ValueType,
            false if self.is_interface(ty) => Kind::Interface,
            false => Kind::Class,
        })
    }

    /// Whether a type definition is a `ref struct`. .NET Framework knows of no such thing.
    #[doc(hidden)]
    pub fn is_ref_struct(&self, ty: Def) -> bool {
        let namespace = "System.Runtime.CompilerServices";
        let is_one = || {
            self.kind(ty) == Some(Kind::ValueType)
                && self
                    .metadata(ty)
                    .attribute(ty.token, namespace, "IsByRefLikeAttribute")
                    .is_some()
                && self.host(ty.module).runtime != Runtime::Framework
        };
        ty.token.is(Table::TypeDef)
            && *self.module(ty.module).caches.ref_structs.get_or_insert_with(ty.token, is_one)
    }

    /// Whether a class meets the `new()` constraint.
    #[doc(hidden)]
    pub fn is_constructible(&self, class: Def) -> bool {
        let is_public = |it| self.method_flags(it).visibility() == Visibility::Public;
        !self.type_flags(class).is_abstract()
            && self.default_constructor(class).is_some_and(is_public)
    }

    /// Whether a class with a stated layout has a base with fields and none, which .NET refuses.
    pub(super) fn breaks_layout(&self, class: Def, base: Def) -> bool {
        self.type_flags(class).0 & LAYOUT != 0
            && self.has_unplaced_fields(base)
            && self.host(class.module).runtime == Runtime::Net
    }

    /// Whether a class has instance fields and no stated layout.
    pub(super) fn has_unplaced_fields(&self, class: Def) -> bool {
        let metadata = self.metadata(class);
        let is_instance = |it| !metadata.row::<rows::Field>(it).flags().is_static();
        self.type_flags(class).0 & LAYOUT == 0 && metadata.fields_of(class.token).any(is_instance)
    }

    pub(super) fn type_flags(&self, ty: Def) -> TypeFlags {
        self.metadata(ty).row::<rows::TypeDef>(ty.token).flags()
    }

    /// The definition of a class, struct or interface. Primitives and arrays have none here.
    pub(super) fn named_definition(&self, ty: TypeId) -> Option<Def> {
        match self.types().get(ty) {
            Type::Named(def, _) if def.is_resolved() => Some(def),
            _ => None,
        }
    }
}
