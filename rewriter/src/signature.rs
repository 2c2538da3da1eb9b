//! Writing signature blobs (ECMA-335 II.23.2).

use cilplan_analyzer::metadata::raw::{self, element};
use cilplan_model::{Primitive, Token};

use crate::buffer::Buffer;

const HAS_THIS: u8 = 0x20;
const LOCALS: u8 = 0x07;
const INSTANTIATION: u8 = 0x0A;

/// A signature, written from left to right: a type's constructor comes before its parts.
///
/// The default one has no header, which is what a `TypeSpec` needs.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Signature(pub(crate) Vec<u8>);

impl Signature {
    /// That of a static method. The return type follows, and then the parameters.
    pub fn static_method(parameters: usize) -> Self {
        Self(vec![0]).number(parameters)
    }

    /// That of an instance method. The return type follows, and then the parameters.
    pub fn instance_method(parameters: usize) -> Self {
        Self(vec![HAS_THIS]).number(parameters)
    }

    /// That of the locals of a body, whose types follow.
    pub fn locals(count: usize) -> Self {
        Self(vec![LOCALS]).number(count)
    }

    /// That of a generic method's arguments, which follow.
    pub fn instantiation(count: usize) -> Self {
        Self(vec![INSTANTIATION]).number(count)
    }

    /// A primitive.
    pub fn primitive(self, primitive: Primitive) -> Self {
        self.bytes(&[primitive.code()])
    }

    /// A class or interface.
    pub fn class(self, ty: Token) -> Self {
        self.named(ty, false, 0)
    }

    /// Any type with a name. Its generic arguments follow.
    pub fn named(self, ty: Token, is_value_type: bool, arguments: usize) -> Self {
        let kind = if is_value_type { element::VALUE_TYPE } else { element::CLASS };
        match arguments {
            0 => self.bytes(&[kind]).token(ty),
            _ => self.bytes(&[element::GENERIC_INSTANCE, kind]).token(ty).number(arguments),
        }
    }

    /// `T[]`, whose element type follows.
    pub fn vector(self) -> Self {
        self.bytes(&[element::VECTOR])
    }

    /// `T*`, whose target follows.
    pub fn pointer(self) -> Self {
        self.bytes(&[element::POINTER])
    }

    /// An array of `element` that is not a vector, such as `T[,]`.
    pub fn array(self, element: &Self, rank: u32) -> Self {
        self.bytes(&[element::ARRAY]).bytes(&element.0).number(rank as usize).bytes(&[0, 0])
    }

    /// Bytes of another signature that hold no token.
    pub fn bytes(mut self, bytes: &[u8]) -> Self {
        self.0.extend(bytes);
        self
    }

    /// The token of a type by itself.
    pub fn token(self, ty: Token) -> Self {
        self.number(raw::encode_type(ty).unwrap_or_default() as usize)
    }

    fn number(mut self, number: usize) -> Self {
        self.0.put_compressed(number as u32);
        self
    }
}
