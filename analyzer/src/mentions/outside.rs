//! The types and members of other assemblies that one file names.

use cilplan_model::{Table, Token};

use crate::metadata::{Metadata, rows};

/// A `TypeRef` or `MemberRef` that leads out of its assembly.
#[derive(Clone, Copy, Debug)]
pub struct OutsideName {
    /// The row itself.
    pub token: Token,
    /// The `TypeRef` that it is, or is a member of.
    pub ty: Token,
    /// The `AssemblyRef` that it is expected in.
    pub assembly: Token,
}

impl OutsideName {
    /// All of a file, types first. A member of a generic type has a row for each instance.
    pub fn all(metadata: &Metadata) -> impl Iterator<Item = Self> {
        let types = metadata.tokens(Table::TypeRef).map(|ty| (ty, ty));
        let members = metadata.tokens(Table::MemberRef).map(|it| (it, metadata.member_parent(it)));
        types.chain(members).filter_map(|(token, ty)| {
            let assembly = metadata.row::<rows::TypeRef>(metadata.nesting(ty).last()?).scope();
            let is_outside = assembly.is(Table::AssemblyRef) && metadata.contains(assembly);
            is_outside.then_some(Self { token, ty, assembly })
        })
    }
}
