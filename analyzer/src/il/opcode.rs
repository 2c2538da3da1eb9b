//! What is known of each opcode.

use super::Opcode;

/// What follows an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandKind {
    /// Nothing.
    None,
    /// A one-byte integer.
    Int8,
    /// A four-byte integer.
    Int32,
    /// An eight-byte integer.
    Int64,
    /// A `float`.
    Float32,
    /// A `double`.
    Float64,
    /// The one-byte number of an argument or local.
    ShortVariable,
    /// The two-byte number of an argument or local.
    Variable,
    /// A one-byte jump.
    ShortBranch,
    /// A four-byte jump.
    Branch,
    /// A count, and that many four-byte jumps.
    Switch,
    /// The token of a string literal.
    String,
    /// The token of a call-site signature.
    Signature,
    /// The token of a type.
    Type,
    /// The token of a method.
    Method,
    /// The token of a field.
    Field,
    /// The token of a type, method or field.
    Token,
}

impl OperandKind {
    /// Whether it is the token of a type, method or field.
    #[inline]
    pub const fn names_row(self) -> bool {
        matches!(self, Self::Type | Self::Method | Self::Field | Self::Token)
    }

    /// Its size in bytes. For a switch, that of the count.
    pub(super) const fn size(self) -> u8 {
        match self {
            Self::None => 0,
            Self::Int8 | Self::ShortVariable | Self::ShortBranch => 1,
            Self::Variable => 2,
            Self::Int64 | Self::Float64 => 8,
            _ => 4,
        }
    }
}

/// Where control goes after an instruction, exceptions aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// To the next instruction.
    Next,
    /// To the next instruction, which this one modifies.
    Prefix,
    /// To its target.
    Branch,
    /// To one of its targets, or to the next instruction.
    Conditional,
    /// To its target, with an empty stack, through any `finally` on the way.
    Leave,
    /// Out of the method.
    Return,
    /// To a handler.
    Throw,
    /// Out of a `finally`, `fault` or filter.
    EndHandler,
}

impl Flow {
    /// Whether the next instruction can be the next to run.
    #[inline]
    pub const fn falls_through(self) -> bool {
        matches!(self, Self::Next | Self::Prefix | Self::Conditional)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Facts {
    pub(super) encoding: u16,
    pub(super) mnemonic: &'static str,
    pub(super) operand: OperandKind,
    pub(super) pops: Option<u8>,
    pub(super) pushes: Option<u8>,
    pub(super) flow: Flow,
}

macro_rules! opcodes {
    (@count _) => { None };
    (@count $count:literal) => { Some($count) };
    ($($name:ident = $encoding:literal, $mnemonic:literal, $operand:ident, $pops:tt, $pushes:tt,
        $flow:ident;)*) => {
        /// An IL opcode.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Opcode {
            $(#[doc = concat!("`", $mnemonic, "`.")] $name,)*
        }

        impl Opcode {
            pub(super) const ALL: &[Self] = &[$(Self::$name),*];
            pub(super) const FACTS: &[Facts] = &[$(Facts {
                encoding: $encoding,
                mnemonic: $mnemonic,
                operand: OperandKind::$operand,
                pops: opcodes!(@count $pops),
                pushes: opcodes!(@count $pushes),
                flow: Flow::$flow,
            }),*];
        }
    };
}
pub(super) use opcodes;

impl Opcode {
    /// The name that IL source has for it.
    pub const fn mnemonic(self) -> &'static str {
        Self::FACTS[self as usize].mnemonic
    }

    /// Its byte, after `0xFE` in the high one if it has two.
    #[doc(hidden)]
    pub const fn encoding(self) -> u16 {
        Self::FACTS[self as usize].encoding
    }

    /// What follows it.
    #[inline]
    pub const fn operand(self) -> OperandKind {
        Self::FACTS[self as usize].operand
    }

    /// How many values it takes off the stack, unless a signature decides that.
    #[inline]
    pub const fn pops(self) -> Option<u8> {
        Self::FACTS[self as usize].pops
    }

    /// How many values it puts on the stack, unless a signature decides that.
    #[inline]
    pub const fn pushes(self) -> Option<u8> {
        Self::FACTS[self as usize].pushes
    }

    /// Where control goes after it.
    #[inline]
    pub const fn flow(self) -> Flow {
        Self::FACTS[self as usize].flow
    }
}

/// For each byte after `prefix` (0 for none), its opcode and the size of its operand.
pub(super) const fn decoding_table(prefix: u8) -> [Option<(Opcode, u8)>; 256] {
    let mut table = [None; 256];
    let mut index = 0;
    while index < Opcode::ALL.len() {
        let facts = &Opcode::FACTS[index];
        let [first, last] = facts.encoding.to_be_bytes();
        if first == prefix {
            table[last as usize] = Some((Opcode::ALL[index], facts.operand.size()));
        }
        index += 1;
    }
    table
}
