//! Writing the header and exception clauses of a method body (ECMA-335 II.25.4).

use cilplan_analyzer::Image;
use cilplan_analyzer::il::{Clause, Handler};
use cilplan_analyzer::metadata::rows;
use cilplan_model::Token;

use crate::buffer::Buffer;
use crate::code::TINY_STACK;
use crate::{Code, Error, Result};

const TINY: u8 = 0x02;
const TINY_CODE_BYTES: usize = 63;

/// A fat header, which says that it is three words long.
const FAT: u16 = 0x3003;
const HAS_SECTIONS: u16 = 0x08;
const ZEROES_LOCALS: u16 = 0x10;

const FAT_CLAUSES: u32 = 0x41;
const FAT_CLAUSE_BYTES: usize = 24;

pub(crate) struct Body {
    code: Code,
    locals: Token,
    zeroes_locals: bool,
    clauses: Vec<Clause>,
}

impl Body {
    pub(crate) fn new(code: &Code, locals: Token) -> Self {
        Self { code: code.clone(), locals, zeroes_locals: !locals.is_nil(), clauses: Vec::new() }
    }

    /// The body of a method, behind a prologue. Jumps are relative and the clauses move along, so
    /// no jump leads into the prologue and no handler covers it.
    pub(crate) fn behind(prologue: &Code, image: &Image, method: Token) -> Result<Self> {
        let old = image.body(method)?.ok_or(Error::NoBody(method))?;
        let address = image.metadata().row::<rows::MethodDef>(method).rva();
        let flags = u16::from(image.at(address)?.read::<u8>("method body")?);

        let moved = |offset: &mut u32| *offset = offset.saturating_add(prologue.bytes.len() as u32);
        let mut clauses = old.clauses()?;
        for Clause { protected, handler, kind, .. } in &mut clauses {
            [&mut protected.start, &mut protected.end, &mut handler.start, &mut handler.end]
                .into_iter()
                .for_each(moved);
            if let Handler::Filter(start) = kind {
                moved(start);
            }
        }
        let bytes = [&prologue.bytes, old.code()].concat();
        Ok(Self {
            code: Code { bytes, max_stack: old.max_stack().max(prologue.max_stack) },
            locals: old.locals(),
            zeroes_locals: flags & 3 == FAT & 3 && flags & ZEROES_LOCALS != 0,
            clauses,
        })
    }

    /// Appends it to bytes that start on a word, and gives its offset in them.
    pub(crate) fn write(&self, out: &mut Vec<u8>) -> usize {
        let Code { bytes: code, max_stack } = &self.code;
        let is_plain = self.locals.is_nil() && !self.zeroes_locals && self.clauses.is_empty();
        if is_plain && code.len() <= TINY_CODE_BYTES && *max_stack <= TINY_STACK {
            out.push((code.len() as u8) << 2 | TINY);
            out.extend(code);
            return out.len() - code.len() - 1;
        }
        out.align(4);
        let start = out.len();
        let flag = |flag, is_set: bool| if is_set { flag } else { 0 };
        let has_sections = flag(HAS_SECTIONS, !self.clauses.is_empty());
        out.put_u16(FAT | has_sections | flag(ZEROES_LOCALS, self.zeroes_locals));
        out.put_u16(*max_stack);
        out.put_u32(code.len() as u32);
        out.put_u32(self.locals.raw());
        out.extend(code);
        if !self.clauses.is_empty() {
            out.align(4);
            out.put_u32(((4 + self.clauses.len() * FAT_CLAUSE_BYTES) as u32) << 8 | FAT_CLAUSES);
            self.clauses.iter().flat_map(fat_clause).for_each(|word| out.put_u32(word));
        }
        start
    }
}

fn fat_clause(Clause { protected, handler, kind, .. }: &Clause) -> [u32; 6] {
    let (flags, extra) = match *kind {
        Handler::Catch(ty) => (0, ty.raw()),
        Handler::Filter(start) => (1, start),
        Handler::Finally => (2, 0),
        Handler::Fault => (4, 0),
    };
    [flags, protected.start, protected.len() as u32, handler.start, handler.len() as u32, extra]
}
