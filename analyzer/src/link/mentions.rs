//! The type tokens in a signature, without resolving them.

use cilplan_model::{Def, Table, Token};
use smallvec::SmallVec;

use super::{Access, Fault, Kind};
use crate::metadata::Metadata;
use crate::signature::{Builder, Mark, Node, Walker};

/// A `TypeDef` or `TypeRef` in a signature.
#[derive(Clone, Copy)]
pub(super) struct Mention {
    pub(super) token: Token,
    pub(super) role: Role,
    /// Which of the signature's types it is part of: 0 for a result, and 1 for the first parameter.
    pub(super) position: u32,
    /// The sort of that type.
    pub(super) within: Sort,
}

/// What a signature takes a type for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Reference,
    Value,
    Modifier,
}

/// What a result, parameter, local or field holds, which decides when its type is loaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    Value,
    Reference,
    /// A `ref`, a pointer or a function pointer.
    Address,
}

impl Mention {
    /// Whether code that calls the method or uses the field loads it: the JIT needs the size of
    /// each value, and the class of what it gets.
    pub(super) fn is_loaded_by_user(&self) -> bool {
        self.within == Sort::Value || self.within == Sort::Reference && self.position == 0
    }
}

impl Role {
    /// The fault of a type that is not of the kind that the signature takes it for.
    pub(super) fn misfit(self, ty: Def, kind: Kind) -> Option<Fault> {
        match (self, kind) {
            (Self::Value, Kind::Class | Kind::Interface) => {
                Some(Fault::ChangedKind(ty, Kind::ValueType, Access::Loader))
            }
            (Self::Reference, Kind::ValueType) => {
                Some(Fault::ChangedKind(ty, Kind::Class, Access::Loader))
            }
            _ => None,
        }
    }
}

pub(super) type Mentions = SmallVec<[Mention; 8]>;

impl Metadata {
    /// The mentions of a `TypeSpec`, or of a row with a signature. A damaged one has none.
    pub(super) fn mentions(&self, row: Token) -> Mentions {
        let mut walker = Walker::new(self, Collector::default());
        let addresses = match row.is(Table::TypeSpec) {
            true => walker.type_spec(row).map(|it| [it].into_iter().collect()),
            false => walker.signature(self.signature_blob(row)).map(|it| it.terms),
        };
        let Ok(addresses) = addresses else { return Mentions::new() };
        let Collector { mut mentions, values, .. } = walker.builder;
        for mention in &mut mentions {
            mention.within = match addresses.get(mention.position as usize) {
                Some(true) => Sort::Address,
                _ if values.binary_search(&mention.position).is_ok() => Sort::Value,
                _ => Sort::Reference,
            };
        }
        mentions
    }
}

#[derive(Default)]
struct Collector {
    mentions: Mentions,
    /// How many types have started that are no part of another.
    outermost: u32,
    depth: u32,
    /// The positions of those that are value types.
    values: SmallVec<[u32; 8]>,
}

impl Builder for Collector {
    /// Whether it is an address.
    type Term = bool;
    const ENTERS_SPECS: bool = false;

    fn build(&mut self, node: Node<'_, bool>) -> bool {
        matches!(node, Node::ByRef(_) | Node::Pointer(_) | Node::FunctionPointer(_))
    }

    fn begin(&mut self, depth: u32) {
        self.outermost += u32::from(depth == 0);
        self.depth = depth;
    }

    fn mark(&mut self, mark: Mark) {
        let (token, role) = match mark {
            Mark::Kind { token, is_value_type: true } => (token, Role::Value),
            Mark::Kind { token, .. } => (token, Role::Reference),
            Mark::Modifier { token, .. } => (token, Role::Modifier),
            _ => return,
        };
        let position = self.outermost.saturating_sub(1);
        if role == Role::Value && self.depth == 0 {
            self.values.push(position);
        }
        self.mentions.push(Mention { token, role, position, within: Sort::Reference });
    }
}
