//! Decoding instructions in place.

use std::ops::Range;

use cilplan_model::Token;

use super::live::LiveCode;
use super::opcode::decoding_table;
use super::{Body, Opcode, OperandKind};
use crate::Damage;

const TWO_BYTE_PREFIX: u8 = 0xFE;

pub(super) static ONE_BYTE: [Option<(Opcode, u8)>; 256] = decoding_table(0);
static TWO_BYTE: [Option<(Opcode, u8)>; 256] = decoding_table(TWO_BYTE_PREFIX);

/// One instruction. A prefix is an instruction of its own.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Instruction<'a> {
    /// Its offset in the body's code.
    pub offset: u32,
    /// The offset of the next instruction.
    pub next: u32,
    /// What it does.
    pub opcode: Opcode,
    /// The bytes of its operand. For a switch, those after the count.
    operand: &'a [u8],
}

impl<'a> Instruction<'a> {
    /// The operand as a token. It has a meaning only if the opcode takes one.
    #[inline]
    pub fn token(&self) -> Token {
        Token::from_raw(self.operand.first_chunk().map_or(0, |bytes| u32::from_le_bytes(*bytes)))
    }

    /// The integer that any form of `ldc.i4` or `ldc.i8` loads.
    #[inline]
    pub fn integer(&self) -> Option<i64> {
        const MINUS_ONE: u8 = Opcode::LdcI4M1 as u8;
        const EIGHT: u8 = Opcode::LdcI4_8 as u8;
        match self.opcode {
            Opcode::LdcI4S | Opcode::LdcI4 | Opcode::LdcI8 => Some(signed(self.operand)),
            short => (MINUS_ONE..=EIGHT)
                .contains(&(short as u8))
                .then(|| i64::from(short as u8) - i64::from(MINUS_ONE) - 1),
        }
    }

    /// The long form of any instruction on an argument or local, and that variable's number:
    /// `ldloc.2` gives `(Ldloc, 2)`.
    #[inline(always)]
    pub fn variable(&self) -> Option<(Opcode, u16)> {
        use Opcode::*;
        let numbered = |first: Opcode| u16::from(self.opcode as u8 - first as u8);
        let long = match self.opcode {
            Ldarg0 | Ldarg1 | Ldarg2 | Ldarg3 => return Some((Ldarg, numbered(Ldarg0))),
            Ldloc0 | Ldloc1 | Ldloc2 | Ldloc3 => return Some((Ldloc, numbered(Ldloc0))),
            Stloc0 | Stloc1 | Stloc2 | Stloc3 => return Some((Stloc, numbered(Stloc0))),
            LdargS | Ldarg => Ldarg,
            LdargaS | Ldarga => Ldarga,
            StargS | Starg => Starg,
            LdlocS | Ldloc => Ldloc,
            LdlocaS | Ldloca => Ldloca,
            StlocS | Stloc => Stloc,
            _ => return None,
        };
        match *self.operand {
            [number] => Some((long, number.into())),
            [low, high] => Some((long, u16::from_le_bytes([low, high]))),
            _ => None,
        }
    }

    /// The offsets that it can jump to. In invalid IL they need not start an instruction.
    #[inline]
    pub fn targets(&self) -> impl ExactSizeIterator<Item = u32> + use<'a> {
        let (jumps, width) = match self.opcode.operand() {
            OperandKind::ShortBranch => (self.operand, 1),
            OperandKind::Branch | OperandKind::Switch => (self.operand, 4),
            _ => (&[][..], 1),
        };
        let next = self.next;
        jumps.chunks_exact(width).map(move |jump| next.wrapping_add_signed(signed(jump) as i32))
    }
}

#[inline]
fn signed(bytes: &[u8]) -> i64 {
    match *bytes {
        [a] => a.cast_signed().into(),
        [a, b, c, d] => i32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.first_chunk().map_or(0, |bytes| i64::from_le_bytes(*bytes)),
    }
}

/// The instructions of a body, in order. Bytes that are no instruction are passed over if control
/// never reaches them, and are an error otherwise. After an error there are no more.
#[derive(Clone, Debug)]
pub struct Instructions<'a> {
    body: Body<'a>,
    at: usize,
    end: usize,
    live: LiveCode,
}

impl<'a> Instructions<'a> {
    #[inline]
    pub(super) fn new(body: Body<'a>) -> Self {
        Self { body, at: 0, end: body.code().len(), live: LiveCode::default() }
    }

    /// Only the instructions that start within some offsets.
    #[inline]
    pub(super) fn within(self, offsets: Range<u32>) -> Self {
        Self { at: offsets.start as usize, end: offsets.end as usize, ..self }
    }

    /// Where to go on after damage at an offset: at the next live code, if the damage is dead.
    #[cold]
    pub(super) fn pass_over(&mut self, at: usize, damage: Damage) -> Result<usize, Damage> {
        self.live.after_dead(self.body, at).ok_or(damage)
    }

    #[cold]
    pub(super) fn damage(&self, what: &'static str, at: usize) -> Damage {
        Damage::new(what, self.body.offset() + at)
    }

    #[inline(always)]
    pub(super) fn decode_at(&self, at: usize) -> Result<Instruction<'a>, Damage> {
        self.decode(at).ok_or_else(|| self.damage("unknown or truncated IL instruction", at))
    }

    #[inline(always)]
    pub(super) fn decode(&self, at: usize) -> Option<Instruction<'a>> {
        let code = self.body.code();
        let (first, mut start) = (*code.get(at)?, at + 1);
        let (opcode, size) = match ONE_BYTE[usize::from(first)] {
            Some(known) => known,
            None if first == TWO_BYTE_PREFIX => {
                start += 1;
                TWO_BYTE[usize::from(*code.get(at + 1)?)]?
            }
            None => return None,
        };
        let mut end = start + usize::from(size);
        if opcode == Opcode::Switch {
            let count = u32::from_le_bytes(*code.get(start..)?.first_chunk()?);
            (start, end) = (end, end.checked_add((count as usize).checked_mul(4)?)?);
        }
        let operand = code.get(start..end)?;
        Some(Instruction { offset: at as u32, next: end as u32, opcode, operand })
    }
}

impl<'a> Iterator for Instructions<'a> {
    type Item = Result<Instruction<'a>, Damage>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        while self.at < self.end {
            let at = std::mem::replace(&mut self.at, usize::MAX);
            match self.decode_at(at) {
                Ok(instruction) => {
                    self.at = instruction.next as usize;
                    return Some(Ok(instruction));
                }
                Err(damage) => match self.pass_over(at, damage) {
                    Ok(next) => self.at = next,
                    Err(damage) => return Some(Err(damage)),
                },
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(code: &[u8]) -> Vec<Result<Instruction<'_>, Damage>> {
        Body::of_code(code, 0x200).instructions().collect()
    }

    #[test]
    fn short_forms_give_their_numbers() {
        // ldc.i4.m1; ldc.i4.8; ldc.i4.s -2; stloc.3; ldarga 258
        let code = decode(&[0x15, 0x1E, 0x1F, 0xFE, 0x0D, 0xFE, 0x0A, 0x02, 0x01]);
        let code: Vec<_> = code.into_iter().map(Result::unwrap).collect();
        let integers: Vec<_> = code.iter().filter_map(Instruction::integer).collect();
        assert_eq!(integers, [-1, 8, -2]);
        let variables: Vec<_> = code.iter().filter_map(Instruction::variable).collect();
        assert_eq!(variables, [(Opcode::Stloc, 3), (Opcode::Ldarga, 258)]);
    }

    #[test]
    fn jumps_count_from_the_next_instruction() {
        // switch (+2, -13); br.s -2
        let code = decode(&[0x45, 2, 0, 0, 0, 2, 0, 0, 0, 0xF3, 0xFF, 0xFF, 0xFF, 0x2B, 0xFE]);
        let targets: Vec<Vec<u32>> =
            code.iter().map(|it| it.as_ref().unwrap().targets().collect()).collect();
        assert_eq!(targets, [vec![15, 0], vec![13]]);
    }

    #[test]
    fn junk_that_is_jumped_over_is_no_error() {
        // br.s +2; two bytes of junk; ret; a truncated call
        let code = decode(&[0x2B, 2, 0x24, 0x20, 0x2A, 0x28]);
        assert_eq!(Vec::from_iter(code.into_iter().map(|it| it.unwrap().offset)), [0, 4]);
    }

    #[test]
    fn decoding_ends_at_the_first_error() {
        for bad in [&[0x00, 0x24, 0x00][..], &[0x00, 0x28, 0x01], &[0x00, 0x45, 255, 255, 255, 255]]
        {
            let code = decode(bad);
            assert_eq!(code.len(), 2);
            assert_eq!(code[1].as_ref().unwrap_err().offset(), 0x201);
        }
    }
}
