//! Documentation-comment ids (ECMA-334, annex D): `M:Ns.Outer.Inner.Add(System.Int32)`.

use super::{Names, is_type, path};
use crate::{Def, Table};

pub(super) fn member_id(names: &dyn Names, def: Def) -> Option<String> {
    names.row_name(def)?;
    let path = path(names, def);
    let (kind, overload) = match def.token.table()? {
        Table::TypeDef | Table::TypeRef => ("T:", None),
        Table::Field => ("F:", None),
        _ => match names.overload(def)? {
            Overload::Field => ("F:", None),
            Overload::Method(overload) => ("M:", Some(overload)),
        },
    };
    let mut id = String::from(kind);
    for (level, row) in path.iter().enumerate() {
        if level > 0 {
            id.push('.');
        } else if !row.namespace.is_empty() {
            id.extend([&row.namespace, "."]);
        }
        if level + 1 == path.len() && !is_type(def) {
            id.extend(row.name.chars().map(|c| match c {
                '.' => '#',
                '<' => '{',
                '>' => '}',
                other => other,
            }));
        } else {
            id.push_str(&row.name);
        }
    }
    id.extend(overload);
    Some(id)
}

/// What tells a member from the others of its name.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Overload {
    /// A field has its name to itself.
    Field,
    /// What follows a method's name in its id, such as ``` ``1(``0,System.Int32) ```.
    Method(String),
}
