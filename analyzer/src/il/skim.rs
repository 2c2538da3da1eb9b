//! Going over instructions for their opcodes and tokens alone.

use cilplan_model::Token;

use super::instruction::ONE_BYTE;
use super::{Body, Opcode};
use crate::Damage;

/// What the first byte of an instruction tells.
#[derive(Clone, Copy)]
struct Step {
    /// The instruction's length in bits, or 0 if it takes a full decoding.
    bits: u8,
    opcode: Opcode,
    /// All ones if its operand names a row.
    token_mask: u32,
}

static STEPS: [Step; 256] = {
    let mut steps = [Step { bits: 0, opcode: Opcode::Nop, token_mask: 0 }; 256];
    let mut first = 0;
    while first < 256 {
        if let Some((opcode, size @ ..=4)) = ONE_BYTE[first]
            && !matches!(opcode, Opcode::Switch)
        {
            let token_mask = if opcode.operand().names_row() { u32::MAX } else { 0 };
            steps[first] = Step { bits: 8 * (1 + size), opcode, token_mask };
        }
        first += 1;
    }
    steps
};

impl Body<'_> {
    /// Shows `visit` each instruction's opcode, the row that it names or nil, and its offset in
    /// `file`, which must be the one that holds this body. An error in dead code is passed over.
    ///
    /// The next opcode cannot be predicted, so this branches only on the rare ones. Eight bytes
    /// hold an instruction and the next opcode, which keeps one load out of the chain of lengths.
    #[doc(hidden)]
    #[inline]
    pub fn skim(
        &self,
        file: &[u8],
        mut visit: impl FnMut(Opcode, Token, usize) -> Result<(), Damage>,
    ) -> Result<(), Damage> {
        let (start, end) = (self.offset(), self.offset() + self.code().len());
        let byte_at = |at: usize| file.get(at).copied().unwrap_or(0);
        let (mut at, mut first, mut code) = (start, byte_at(start), self.instructions());
        while at < end {
            let step = STEPS[usize::from(first)];
            let next = at + usize::from(step.bits / 8);
            let next = if let Some(window) = file.get(at..).and_then(<[u8]>::first_chunk)
                && step.bits != 0
                && next <= end
            {
                let window = u64::from_le_bytes(*window);
                let token = Token::from_raw((window >> 8) as u32 & step.token_mask);
                let Err(damage) = visit(step.opcode, token, at) else {
                    (at, first) = (next, (window >> step.bits) as u8);
                    continue;
                };
                Err(damage)
            } else {
                code.decode_at(at - start).and_then(|it| {
                    let names_row = it.opcode.operand().names_row();
                    visit(it.opcode, if names_row { it.token() } else { Token::NIL }, at)?;
                    Ok(it.next as usize)
                })
            };
            at = start + next.or_else(|damage| code.pass_over(at - start, damage))?;
            first = byte_at(at);
        }
        Ok(())
    }
}
