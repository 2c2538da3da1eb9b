//! Instructions with their prefixes folded in (ECMA-335 III.2).

use std::ops::Deref;

use cilplan_model::Token;

use super::{Body, Flow, Instruction, Instructions, Opcode};
use crate::Damage;

/// An instruction that is no prefix, with what the prefixes before it say.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Prefixed<'a> {
    /// The instruction. Its offset is that of its own opcode.
    pub instruction: Instruction<'a>,
    /// The offset of its first prefix, or else its own. Only this one can be jumped to.
    pub start: u32,
    /// The type token of its `constrained.` prefix.
    pub constrained: Option<Token>,
    /// Whether it has a `tail.` prefix.
    pub is_tail: bool,
}

impl<'a> Prefixed<'a> {
    #[inline]
    fn plain(instruction: Instruction<'a>) -> Self {
        Self { instruction, start: instruction.offset, constrained: None, is_tail: false }
    }
}

impl<'a> Deref for Prefixed<'a> {
    type Target = Instruction<'a>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.instruction
    }
}

/// The instructions of a body or a block, with their prefixes. After an error there are no more.
#[derive(Clone, Debug)]
pub struct PrefixedInstructions<'a>(pub(super) Instructions<'a>);

impl<'a> Body<'a> {
    /// The instructions, each with its prefixes.
    #[inline]
    pub fn prefixed(&self) -> PrefixedInstructions<'a> {
        PrefixedInstructions(self.instructions())
    }
}

impl<'a> PrefixedInstructions<'a> {
    #[cold]
    fn fold(&mut self, mut folded: Prefixed<'a>) -> Result<Prefixed<'a>, Damage> {
        while folded.opcode.flow() == Flow::Prefix {
            let end = folded.next;
            match folded.opcode {
                Opcode::Constrained => folded.constrained = Some(folded.token()),
                Opcode::Tail => folded.is_tail = true,
                _ => {}
            }
            let next = self.0.next();
            let at = folded.offset as usize;
            folded.instruction =
                next.ok_or_else(|| self.0.damage("IL prefix without an instruction", at))??;
            if folded.offset != end {
                // The prefix was dead code, and junk followed it.
                folded = Prefixed::plain(folded.instruction);
            }
        }
        Ok(folded)
    }
}

impl<'a> Iterator for PrefixedInstructions<'a> {
    type Item = Result<Prefixed<'a>, Damage>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        Some(self.0.next()?.and_then(|instruction| {
            let plain = Prefixed::plain(instruction);
            if instruction.opcode.flow() == Flow::Prefix { self.fold(plain) } else { Ok(plain) }
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fold(code: &[u8]) -> Vec<Result<Prefixed<'_>, Damage>> {
        Body::of_code(code, 0x200).prefixed().collect()
    }

    #[test]
    fn prefixes_belong_to_the_next_instruction_alone() {
        // constrained. 0x1B000001; tail.; callvirt 0x0A000002; ret
        let code = [0xFE, 0x16, 1, 0, 0, 0x1B, 0xFE, 0x14, 0x6F, 2, 0, 0, 0x0A, 0x2A];
        let describe =
            |it: Prefixed<'_>| (it.opcode, it.start, it.offset, it.constrained, it.is_tail);
        assert_eq!(
            fold(&code).into_iter().map(|it| describe(it.unwrap())).collect::<Vec<_>>(),
            [
                (Opcode::Callvirt, 0, 8, Some(Token::from_raw(0x1B00_0001)), true),
                (Opcode::Ret, 13, 13, None, false)
            ]
        );
    }

    #[test]
    fn a_prefix_at_the_end_is_damage() {
        assert_eq!(fold(&[0x00, 0xFE, 0x13])[1].as_ref().unwrap_err().offset(), 0x201);
    }
}
