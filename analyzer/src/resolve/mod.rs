//! What tokens mean: the types, members, hierarchies and overrides of a workspace.
//!
//! Everything here is a method of [`Workspace`](crate::Workspace). Answers are cached on the module
//! that was asked about.

mod bodies;
mod dispatch;
mod hierarchy;
mod implementations;
mod inherited;
mod interfaces;
mod matching;
mod members;
mod mono;
mod name_index;
mod names;
mod nearest;
mod overrides;
mod signatures;
mod types;

use std::sync::OnceLock;

use cilplan_model::{Def, Field, Method, ModuleId, Table, Token, TypeId};

pub use self::bodies::Opaque;
pub use self::dispatch::Dispatch;
pub use self::hierarchy::{Ancestor, Ancestry};
pub(crate) use self::implementations::{Provider, is_object_method};
pub use self::interfaces::Interfaces;
pub use self::matching::{Declaration, Match};
pub use self::members::Operand;
use self::name_index::NameIndex;
pub use self::names::FileNames;
pub(crate) use self::nearest::Sought;
use self::overrides::Overrides;
pub use self::signatures::{Local, Signature};
use crate::RowCache;
use crate::metadata::Metadata;

/// What has been resolved in one module.
pub(crate) struct Caches {
    pub(crate) assembly_refs: RowCache<Option<ModuleId>>,
    core_library: OnceLock<Option<ModuleId>>,
    type_index: OnceLock<NameIndex>,
    intrinsics: OnceLock<Vec<Token>>,

    type_refs: RowCache<TypeId>,
    type_specs: RowCache<TypeId>,
    /// Each `TypeDef` as a token names it, and with its own parameters as arguments.
    type_defs: RowCache<(TypeId, TypeId)>,
    ancestry: RowCache<Ancestry>,
    pub(crate) ref_structs: RowCache<bool>,
    interfaces: RowCache<Interfaces>,
    all_interfaces: RowCache<Interfaces>,
    member_indexes: RowCache<NameIndex>,
    overrides: RowCache<Overrides>,

    method_refs: RowCache<Option<Method>>,
    field_refs: RowCache<Option<Field>>,
    method_specs: RowCache<Option<Method>>,
    slots: RowCache<Def>,

    method_signatures: RowCache<Option<Signature>>,
    member_ref_signatures: RowCache<Option<Signature>>,
    field_types: RowCache<TypeId>,
}

impl Caches {
    pub(crate) fn new(metadata: &Metadata) -> Self {
        fn each<T>(metadata: &Metadata, table: Table) -> RowCache<T> {
            RowCache::new(metadata.count(table))
        }
        Self {
            assembly_refs: each(metadata, Table::AssemblyRef),
            core_library: OnceLock::new(),
            type_index: OnceLock::new(),
            intrinsics: OnceLock::new(),
            type_refs: each(metadata, Table::TypeRef),
            type_specs: each(metadata, Table::TypeSpec),
            type_defs: each(metadata, Table::TypeDef),
            ancestry: each(metadata, Table::TypeDef),
            ref_structs: each(metadata, Table::TypeDef),
            interfaces: each(metadata, Table::TypeDef),
            all_interfaces: each(metadata, Table::TypeDef),
            member_indexes: each(metadata, Table::TypeDef),
            overrides: each(metadata, Table::TypeDef),
            method_refs: each(metadata, Table::MemberRef),
            field_refs: each(metadata, Table::MemberRef),
            method_specs: each(metadata, Table::MethodSpec),
            slots: each(metadata, Table::MethodDef),
            method_signatures: each(metadata, Table::MethodDef),
            member_ref_signatures: each(metadata, Table::MemberRef),
            field_types: each(metadata, Table::Field),
        }
    }
}
