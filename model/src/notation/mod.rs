//! Writing terms by name: as C# does for people, and exactly for programs.

mod csharp;
mod exact;
mod member_id;

use std::borrow::Cow;

pub use self::member_id::Overload;
use crate::{Def, Field, Method, Table, Token, TypeId, Types, limits};

/// The name of one row, as metadata has it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RowName<'a> {
    /// The namespace of a type that is not nested.
    pub namespace: Cow<'a, str>,
    /// The name, such as ``List`1`` or `Add`.
    pub name: Cow<'a, str>,
    /// The type in the same module that declares or encloses it, or nil.
    pub parent: Token,
}

/// A source of names for the rows that terms mention: a workspace, or a plan.
pub trait Names {
    /// The interner that the terms belong to.
    fn types(&self) -> &Types;

    /// The name of a type, method or field, if it is known.
    fn row_name(&self, def: Def) -> Option<RowName<'_>>;

    /// The names of a type's or method's generic parameters, in order.
    fn parameter_names(&self, def: Def) -> Vec<Cow<'_, str>>;

    /// What tells a `MethodDef` or `MemberRef` from the other members of its name, if it is known.
    #[doc(hidden)]
    fn overload(&self, _member: Def) -> Option<Overload> {
        None
    }
}

#[derive(Clone, Copy)]
enum Style {
    CSharp,
    Exact,
}

/// Writes terms by name. The text is whatever the assembly holds: escape it for its destination.
#[derive(Clone, Copy)]
pub struct Notation<'a> {
    names: &'a dyn Names,
    style: Style,
    scope: Option<Def>,
}

impl<'a> Notation<'a> {
    /// The notation for people: `Dictionary<TKey, TValue>.Add`.
    pub fn csharp(names: &'a dyn Names) -> Self {
        Self { names, style: Style::CSharp, scope: None }
    }

    /// The notation for programs: ``System.Collections.Generic.List`1<!0>::Add``.
    pub fn exact(names: &'a dyn Names) -> Self {
        Self { names, style: Style::Exact, scope: None }
    }

    /// Gives `!n` and `!!n` the names that they have inside a type or method, in C# notation.
    #[must_use]
    pub fn within(self, scope: Def) -> Self {
        Self { scope: Some(scope), ..self }
    }

    /// A type.
    pub fn ty(self, ty: TypeId) -> String {
        self.write(|out| out.ty(ty), |out| out.ty(ty))
    }

    /// A method, with its owner's arguments and its own.
    pub fn method(self, method: Method) -> String {
        self.write(|out| out.method(method), |out| out.method(method))
    }

    /// A field, with its owner's arguments.
    pub fn field(self, field: Field) -> String {
        self.method(Method { def: field.def, owner: field.owner, arguments: Default::default() })
    }

    /// A type, method or field as it is declared: `List<T>.ConvertAll<TOutput>` in C# notation,
    /// and ``Ns.List`1::ConvertAll`` exactly.
    pub fn definition(self, def: Def) -> String {
        self.write(|out| out.definition(def), |out| out.definition(def))
    }

    /// The documentation-comment id of a type, method or field: `M:Ns.Cart.Add(System.Int32)`.
    /// It tells overloads apart, and outlives a rebuild.
    pub fn member_id(names: &dyn Names, def: Def) -> Option<String> {
        member_id::member_id(names, def)
    }

    /// The name of the namespace that holds a type or member, or nothing.
    pub fn namespace(self, def: Def) -> String {
        path(self.names, def).swap_remove(0).namespace.into_owned()
    }

    fn write(
        self,
        csharp: impl FnOnce(&mut csharp::Writer<'_>),
        exact: impl FnOnce(&mut exact::Writer<'_>),
    ) -> String {
        let (names, mut text) = (self.names, String::new());
        match self.style {
            Style::CSharp => {
                csharp(&mut csharp::Writer { names, scope: self.scope, text: &mut text });
            }
            Style::Exact => exact(&mut exact::Writer { names, text: &mut text }),
        }
        text
    }
}

fn is_type(def: Def) -> bool {
    def.token.is(Table::TypeDef) || def.token.is(Table::TypeRef)
}

/// A row's name, or its token where the name is not known.
fn name_of(names: &dyn Names, def: Def) -> RowName<'_> {
    names
        .row_name(def)
        .unwrap_or_else(|| RowName { name: def.token.to_string().into(), ..RowName::default() })
}

/// The names from the outermost enclosing type down to `def`. Never empty.
fn path(names: &dyn Names, def: Def) -> Vec<RowName<'_>> {
    let mut path = Vec::new();
    let mut seen = Vec::new();
    let mut token = def.token;
    loop {
        let name = name_of(names, Def::new(def.module, token));
        seen.push(token);
        token = name.parent;
        path.push(name);
        if token.is_nil() || seen.contains(&token) || path.len() > limits::ENCLOSING_TYPES as usize
        {
            path.reverse();
            return path;
        }
    }
}

/// What stands between the brackets of an array that is not a vector.
fn rank_marks(rank: u32) -> Cow<'static, str> {
    // No runtime loads more than 32 dimensions, and a damaged rank must not fill memory.
    match rank {
        0 | 1 => "*".into(),
        2..=32 => ",".repeat(rank as usize - 1).into(),
        _ => format!("rank {rank}").into(),
    }
}
