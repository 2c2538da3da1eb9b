//! The header and exception clauses of a method body (ECMA-335 II.25.4).

use std::ops::Range;

use cilplan_model::Token;

use super::{Instruction, Instructions};
use crate::{Damage, Reader};

const FORMAT_MASK: u8 = 3;
const TINY: u8 = 2;
const FAT: u8 = 3;
const HAS_SECTIONS: u16 = 0x08;

const CLAUSE_SECTION: u8 = 0x01;
const FAT_SECTION: u8 = 0x40;
const MORE_SECTIONS: u8 = 0x80;

/// The IL body of a method.
#[derive(Clone, Copy, Debug)]
pub struct Body<'a> {
    code: Reader<'a>,
    max_stack: u16,
    locals: Token,
    sections: Option<Reader<'a>>,
}

/// An exception clause. Its ranges are offsets in the code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Clause {
    /// The `try` block.
    pub protected: Range<u32>,
    /// When the handler runs.
    pub kind: Handler,
    /// The handler's block.
    pub handler: Range<u32>,
}

impl Clause {
    /// The code of its filter, if it has one.
    pub fn filter(&self) -> Option<Range<u32>> {
        if let Handler::Filter(start) = self.kind { Some(start..self.handler.start) } else { None }
    }

    /// The offsets at which the runtime enters its filter, if any, and its handler.
    pub fn entries(&self) -> impl Iterator<Item = u32> + use<> {
        self.filter().map(|filter| filter.start).into_iter().chain([self.handler.start])
    }
}

/// When the handler of a clause runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handler {
    /// On an exception of this type.
    Catch(Token),
    /// On an exception that the filter, which starts at this offset, accepts.
    Filter(u32),
    /// Whenever the `try` block is left.
    Finally,
    /// On any exception, which then goes on.
    Fault,
}

impl<'a> Body<'a> {
    #[inline]
    pub(crate) fn parse(start: Reader<'a>, address: u32) -> Result<Self, Damage> {
        let (what, mut reader) = ("method body", start);
        let first = reader.byte(what)?;
        match first & FORMAT_MASK {
            TINY => {
                let code = reader.take(usize::from(first >> 2), what)?;
                Ok(Self { code, max_stack: 8, locals: Token::NIL, sections: None })
            }
            FAT => Self::parse_fat(start, address),
            _ => Err(start.damage("bad header of a method body")),
        }
    }

    fn parse_fat(start: Reader<'a>, address: u32) -> Result<Self, Damage> {
        let (what, mut header) = ("method body", start);
        let flags: u16 = header.read(what)?;
        let (max_stack, code_size): (u16, u32) = (header.read(what)?, header.read(what)?);
        let locals = Token::from_raw(header.read(what)?);
        let header_size = usize::from(flags >> 12) * 4;
        if header_size < 12 {
            return Err(start.damage("bad header of a method body"));
        }
        let mut rest = start.after(header_size, what)?;
        let code = rest.take(code_size as usize, what)?;
        let padding = address.wrapping_add(code_size).wrapping_neg() % 4;
        let sections = (flags & HAS_SECTIONS != 0).then(|| rest.after(padding as usize, what));
        Ok(Self { code, max_stack, locals, sections: sections.transpose()? })
    }

    /// A body with this code and nothing else, at this offset of its file.
    #[cfg(test)]
    pub(super) fn of_code(code: &'a [u8], offset: usize) -> Self {
        Self { code: Reader::new(code, offset), max_stack: 8, locals: Token::NIL, sections: None }
    }

    /// The bytes of the instructions.
    #[inline]
    pub fn code(&self) -> &'a [u8] {
        self.code.rest()
    }

    /// Where the code starts in the file.
    pub fn offset(&self) -> usize {
        self.code.offset()
    }

    /// The instructions.
    #[inline]
    pub fn instructions(&self) -> Instructions<'a> {
        Instructions::new(*self)
    }

    /// The instruction that starts at an offset, unless that does not decode.
    #[inline]
    pub fn instruction_at(&self, offset: u32) -> Option<Instruction<'a>> {
        self.instructions().decode(offset as usize)
    }

    /// The most values that the body claims to have on its stack.
    pub fn max_stack(&self) -> u16 {
        self.max_stack
    }

    /// The signature of its locals, or nil if it has none.
    pub fn locals(&self) -> Token {
        self.locals
    }

    /// The exception clauses, innermost first. In invalid IL their ranges need not fit the code.
    pub fn clauses(&self) -> Result<Vec<Clause>, Damage> {
        let what = "exception clauses";
        let (mut clauses, mut next) = (Vec::new(), self.sections);
        while let Some(mut reader) = next {
            let header: u32 = reader.read(what)?;
            let (kind, is_fat) = (header as u8, header as u8 & FAT_SECTION != 0);
            let size = (if is_fat { header >> 8 } else { header >> 8 & 0xFF }) as usize;
            let mut length = size.saturating_sub(4);
            if kind & CLAUSE_SECTION != 0 {
                // Old compilers left the header out of the size, which dividing forgives.
                let clause_size = if is_fat { 24 } else { 12 };
                length = size / clause_size * clause_size;
                let mut section = { reader }.take(length, what)?;
                while !section.is_empty() {
                    clauses.push(read_clause(&mut section, is_fat)?);
                }
            }
            let rest = || reader.after(length.next_multiple_of(4), what);
            next = (kind & MORE_SECTIONS != 0).then(rest).transpose()?;
        }
        Ok(clauses)
    }
}

fn read_clause(reader: &mut Reader<'_>, is_fat: bool) -> Result<Clause, Damage> {
    let (what, start) = ("exception clause", *reader);
    let flags: u32 = if is_fat { reader.read(what)? } else { reader.read::<u16>(what)?.into() };
    let mut range = || -> Result<Range<u32>, Damage> {
        let (offset, length): (u32, u32) = match is_fat {
            true => (reader.read(what)?, reader.read(what)?),
            false => (reader.read::<u16>(what)?.into(), reader.byte(what)?.into()),
        };
        Ok(offset..offset.saturating_add(length))
    };
    let (protected, handler) = (range()?, range()?);
    let extra: u32 = reader.read(what)?;
    let kind = match flags & 7 {
        0 => Handler::Catch(Token::from_raw(extra)),
        1 => Handler::Filter(extra),
        2 => Handler::Finally,
        4 => Handler::Fault,
        _ => return Err(start.damage("unknown kind of exception clause")),
    };
    Ok(Clause { protected, kind, handler })
}
