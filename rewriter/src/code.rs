//! Assembling instructions.

use cilplan_analyzer::il::{Opcode, OperandKind};
use cilplan_model::Token;

use crate::buffer::Buffer;

/// The stack that a body with a tiny header is given.
pub(crate) const TINY_STACK: u16 = 8;

/// The instructions of a method or of a prologue.
#[derive(Clone, Debug)]
pub struct Code {
    pub(crate) bytes: Vec<u8>,
    pub(crate) max_stack: u16,
}

/// A place further down in some [`Code`], and the jumps that wait for it.
#[derive(Debug, Default)]
pub struct Label {
    /// Where each jump ends.
    jumps: Vec<usize>,
}

impl Default for Code {
    fn default() -> Self {
        Self::new()
    }
}

impl Code {
    /// No instructions yet, with room for eight values on the stack.
    pub fn new() -> Self {
        Self::with_stack(TINY_STACK)
    }

    /// No instructions yet, with room for this many values on the stack.
    pub fn with_stack(max_stack: u16) -> Self {
        Self { bytes: Vec::new(), max_stack }
    }

    /// Adds an instruction that has no operand.
    pub fn op(&mut self, opcode: Opcode) -> &mut Self {
        debug_assert_eq!(opcode.operand(), OperandKind::None);
        self.opcode(opcode);
        self
    }

    /// Adds an instruction on a row or a string literal.
    pub fn token(&mut self, opcode: Opcode, token: Token) -> &mut Self {
        self.opcode(opcode).put_u32(token.raw());
        self
    }

    /// Adds the long form of an instruction on an argument or local.
    pub fn variable(&mut self, opcode: Opcode, number: u16) -> &mut Self {
        debug_assert_eq!(opcode.operand(), OperandKind::Variable);
        self.opcode(opcode).put_u16(number);
        self
    }

    /// Adds the long form of a jump to a label that is not yet placed.
    pub fn jump(&mut self, opcode: Opcode, to: &mut Label) -> &mut Self {
        debug_assert_eq!(opcode.operand(), OperandKind::Branch);
        self.opcode(opcode).put_u32(0);
        to.jumps.push(self.bytes.len());
        self
    }

    /// Makes the jumps to a label lead to the next instruction.
    pub fn place(&mut self, label: Label) -> &mut Self {
        for end in label.jumps {
            let distance = (self.bytes.len() - end) as u32;
            self.bytes[end - 4..end].copy_from_slice(&distance.to_le_bytes());
        }
        self
    }

    fn opcode(&mut self, opcode: Opcode) -> &mut Vec<u8> {
        let [prefix, last] = opcode.encoding().to_be_bytes();
        self.bytes.extend((prefix != 0).then_some(prefix).into_iter().chain([last]));
        &mut self.bytes
    }
}
