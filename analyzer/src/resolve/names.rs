//! The names of a workspace's rows.

use std::borrow::Cow;
use std::cell::LazyCell;

use cilplan_model::notation::{Names, Overload, RowName};
use cilplan_model::{Def, Table, Token, Types, limits};

use crate::Workspace;
use crate::metadata::{Metadata, Text, rows};

impl Names for Workspace {
    fn types(&self) -> &Types {
        Workspace::types(self)
    }

    fn row_name(&self, def: Def) -> Option<RowName<'_>> {
        row_name(self.metadata(def), def.token)
    }

    fn parameter_names(&self, def: Def) -> Vec<Cow<'_, str>> {
        parameter_names(self.metadata(def), def.token)
    }

    fn overload(&self, member: Def) -> Option<Overload> {
        self.metadata(member).overload(member.token)
    }
}

/// The names of the rows of one file, for which no workspace is needed.
pub struct FileNames<'a> {
    metadata: &'a Metadata,
    types: LazyCell<Types>,
}

impl<'a> FileNames<'a> {
    /// Names that take every [`Def`] to be a row of `metadata`, whatever its module.
    pub fn new(metadata: &'a Metadata) -> Self {
        Self { metadata, types: LazyCell::new(Types::new) }
    }
}

impl Names for FileNames<'_> {
    fn types(&self) -> &Types {
        &self.types
    }

    fn row_name(&self, def: Def) -> Option<RowName<'_>> {
        row_name(self.metadata, def.token)
    }

    fn parameter_names(&self, def: Def) -> Vec<Cow<'_, str>> {
        parameter_names(self.metadata, def.token)
    }

    fn overload(&self, member: Def) -> Option<Overload> {
        self.metadata.overload(member.token)
    }
}

fn row_name(metadata: &Metadata, token: Token) -> Option<RowName<'_>> {
    match token.table().filter(|_| metadata.contains(token))? {
        Table::TypeDef | Table::TypeRef => {
            let (namespace, name) = metadata.type_name(token);
            let parent = enclosing(metadata, token).unwrap_or_default();
            Some(RowName { namespace: namespace.to_str(), name: name.to_str(), parent })
        }
        Table::MethodDef | Table::Field | Table::MemberRef => Some(RowName {
            name: metadata.member_name(token).to_str(),
            parent: metadata.member_parent(token),
            ..RowName::default()
        }),
        _ => None,
    }
}

fn parameter_names(metadata: &Metadata, owner: Token) -> Vec<Cow<'_, str>> {
    let mut rows: Vec<rows::GenericParam<'_>> = metadata.rows_of(owner).collect();
    rows.sort_by_key(|row| row.number());
    rows.iter().map(|row| row.name().to_str()).collect()
}

impl Workspace {
    /// Whether two types, resolved or not, have the same full name.
    pub(crate) fn have_same_name(&self, a: Def, b: Def) -> bool {
        self.name_path(a).eq(self.name_path(b))
    }

    /// The namespace and name of a type, then of each type around it.
    pub(crate) fn name_path(&self, ty: Def) -> impl Iterator<Item = (Text<'_>, Text<'_>)> {
        let metadata = self.metadata(ty);
        metadata.nesting(ty.token).map(move |ty| metadata.type_name(ty))
    }
}

impl Metadata {
    /// A `TypeDef` or `TypeRef` and the types around it, from the inside out.
    #[doc(hidden)]
    pub fn nesting(&self, ty: Token) -> impl Iterator<Item = Token> {
        std::iter::successors(Some(ty), |&ty| enclosing(self, ty))
            .take(limits::ENCLOSING_TYPES as usize)
    }
}

fn enclosing(metadata: &Metadata, ty: Token) -> Option<Token> {
    let enclosing = match ty.is(Table::TypeRef) {
        true => Some(metadata.row::<rows::TypeRef>(ty).scope()).filter(|it| it.is(Table::TypeRef)),
        false => Some(metadata.owner_of(ty)),
    };
    enclosing.filter(|it| !it.is_nil())
}
