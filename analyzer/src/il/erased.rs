//! The types of a body's values, read from signature blobs no deeper than their kind.

use cilplan_model::{Def, Primitive, Table, Token, Type, TypeId};
use smallvec::SmallVec;

use crate::Workspace;
use crate::metadata::rows;
use crate::signature::{Builder, Node, Walker};

/// A signature whose types have lost their generic arguments. A pointer is `nint`, and an array of
/// arrays or of several dimensions is `object`.
#[derive(Debug)]
#[non_exhaustive]
pub struct ErasedSignature {
    /// A method's return type and then its parameters; otherwise the field or the locals.
    pub types: SmallVec<[TypeId; 8]>,
    /// The positions of pinned locals.
    pub pinned: SmallVec<[usize; 2]>,
    /// Whether a `this` comes before the parameters.
    pub has_this: bool,
    /// Whether it takes variable arguments.
    pub is_vararg: bool,
}

#[derive(Clone, Copy)]
enum Head {
    Named(Token),
    Plain(Type),
}

#[derive(Clone, Copy)]
struct Erased {
    head: Head,
    is_vector: bool,
    is_by_ref: bool,
}

struct Eraser;

impl Builder for Eraser {
    type Term = Erased;
    const ENTERS_SPECS: bool = true;

    fn build(&mut self, node: Node<'_, Erased>) -> Erased {
        let of = |head| Erased { head, is_vector: false, is_by_ref: false };
        let primitive = |primitive| of(Head::Plain(Type::Primitive(primitive)));
        match node {
            Node::Primitive(it) => primitive(it),
            Node::Named(token, _) => of(Head::Named(token)),
            Node::ClassParameter(index) => of(Head::Plain(Type::ClassParameter(index))),
            Node::MethodParameter(index) => of(Head::Plain(Type::MethodParameter(index))),
            Node::Pointer(_) | Node::FunctionPointer(_) => primitive(Primitive::IntPtr),
            Node::Vector(it) if !it.is_vector && !it.is_by_ref => Erased { is_vector: true, ..it },
            Node::ByRef(it) if !it.is_by_ref => Erased { is_by_ref: true, ..it },
            Node::ByRef(_) => Erased { is_by_ref: true, ..primitive(Primitive::Object) },
            Node::Vector(_) | Node::Array(..) => primitive(Primitive::Object),
        }
    }
}

impl Workspace {
    /// The signature of a row, which costs far less than the whole one and is not kept. `None` if it
    /// is damaged, or is not of the kind that `of` has: `MethodDef`, `Field`, or `StandAloneSig`
    /// for locals.
    #[doc(hidden)]
    pub fn erased_signature(&self, def: Def, of: Table) -> Option<ErasedSignature> {
        let (metadata, types, token) = (self.metadata(def), self.types(), def.token);
        let blob = match token.table()? {
            Table::MethodDef => metadata.row::<rows::MethodDef>(token).signature(),
            Table::MemberRef => metadata.row::<rows::MemberRef>(token).signature(),
            Table::Field => metadata.row::<rows::Field>(token).signature(),
            _ => metadata.row::<rows::StandAloneSig>(token).signature(),
        };
        let walked = Walker::new(metadata, Eraser).signature(blob).ok()?;
        let intern = |&Erased { head, is_vector, is_by_ref }: &Erased| {
            let ty = match head {
                Head::Named(token) => self.resolve_type(def.module, token),
                Head::Plain(Type::Primitive(primitive)) => TypeId::primitive(primitive),
                Head::Plain(parameter) => types.intern(parameter),
            };
            let ty = if is_vector { types.intern(Type::Vector(ty)) } else { ty };
            if is_by_ref { types.intern(Type::ByRef(ty)) } else { ty }
        };
        let header = walked.header;
        let is_expected = header.is_field() == (of == Table::Field)
            && header.is_locals() == (of == Table::StandAloneSig);
        is_expected.then(|| ErasedSignature {
            types: walked.terms.iter().map(intern).collect(),
            pinned: walked.pinned,
            has_this: header.has_implicit_this(),
            is_vararg: header.is_vararg(),
        })
    }
}
