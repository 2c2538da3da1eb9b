//! The one way in which variable-length structures are read.

use scroll::ctx::TryFromCtx;
use scroll::{Endian, LE, Pread};

use crate::Damage;

/// A copyable cursor over borrowed bytes, which knows where in the file they are.
///
/// Each read takes the name of the structure that it is part of, for the error.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reader<'a> {
    rest: &'a [u8],
    /// The offset in the file of the end of `rest`, which reading does not change.
    end: usize,
}

impl<'a> Reader<'a> {
    /// A cursor over `bytes`, which start at `offset` in their file.
    #[inline]
    pub fn new(bytes: &'a [u8], offset: usize) -> Self {
        Self { rest: bytes, end: offset + bytes.len() }
    }

    /// The bytes that are left.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// The offset in the file of the next byte.
    #[inline]
    pub fn offset(&self) -> usize {
        self.end - self.rest.len()
    }

    /// Whether nothing is left.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// An error at the next byte.
    #[cold]
    pub(crate) fn damage(&self, what: &'static str) -> Damage {
        Damage::new(what, self.offset())
    }

    #[cold]
    fn truncated(&self, structure: &str) -> Damage {
        Damage::new(format!("truncated {structure}"), self.offset())
    }

    /// The next `length` bytes, as a cursor of their own.
    #[inline]
    pub(crate) fn take(&mut self, length: usize, structure: &str) -> Result<Self, Damage> {
        let offset = self.offset();
        let (taken, rest) =
            self.rest.split_at_checked(length).ok_or_else(|| self.truncated(structure))?;
        self.rest = rest;
        Ok(Self::new(taken, offset))
    }

    /// What is left after `length` bytes.
    #[inline]
    pub(crate) fn after(mut self, length: usize, structure: &str) -> Result<Self, Damage> {
        self.take(length, structure).map(|_| self)
    }

    /// A little-endian number.
    #[inline]
    #[doc(hidden)]
    pub fn read<N>(&mut self, structure: &str) -> Result<N, Damage>
    where
        N: TryFromCtx<'a, Endian, Error = scroll::Error>,
    {
        let field = self.take(size_of::<N>(), structure)?;
        field.rest.pread_with(0, LE).map_err(|_| field.truncated(structure))
    }

    /// One byte.
    #[inline]
    pub(crate) fn byte(&mut self, structure: &str) -> Result<u8, Damage> {
        let (&byte, rest) = self.rest.split_first().ok_or_else(|| self.truncated(structure))?;
        self.rest = rest;
        Ok(byte)
    }

    /// Moves past the next byte if it is `byte`.
    #[inline]
    pub(crate) fn skip_if(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    /// A compressed unsigned integer (II.23.2).
    #[inline]
    #[doc(hidden)]
    pub fn compressed(&mut self, structure: &str) -> Result<u32, Damage> {
        let (value, rest) = match *self.rest {
            [a @ 0..0x80, ref rest @ ..] => (u32::from(a), rest),
            [a @ 0x80..0xC0, b, ref rest @ ..] => (u32::from_be_bytes([0, 0, a & 0x3F, b]), rest),
            [a @ 0xC0..0xE0, b, c, d, ref rest @ ..] => {
                (u32::from_be_bytes([a & 0x1F, b, c, d]), rest)
            }
            _ => return Err(self.truncated(structure)),
        };
        self.rest = rest;
        Ok(value)
    }

    /// A compressed length, and that many bytes.
    #[inline]
    pub(crate) fn counted(&mut self, structure: &str) -> Result<Self, Damage> {
        let length = self.compressed(structure)?;
        self.take(length as usize, structure)
    }
}

#[cfg(test)]
mod tests {
    use super::Reader;

    #[test]
    fn compressed_integers_follow_the_examples_of_the_standard() {
        let examples: [(&[u8], u32); 6] = [
            (&[0x03], 0x03),
            (&[0x7F], 0x7F),
            (&[0x80, 0x80], 0x80),
            (&[0xAE, 0x57], 0x2E57),
            (&[0xC0, 0x00, 0x40, 0x00], 0x4000),
            (&[0xDF, 0xFF, 0xFF, 0xFF], 0x1FFF_FFFF),
        ];
        for (bytes, value) in examples {
            assert_eq!(Reader::new(bytes, 0).compressed("integer"), Ok(value));
        }
    }

    #[test]
    fn an_error_names_the_structure_and_its_offset_in_the_file() {
        let mut reader = Reader::new(&[1, 2, 3], 0x100);
        assert_eq!(reader.read::<u16>("header"), Ok(0x0201));
        let error = reader.read::<u16>("header").unwrap_err();
        assert_eq!(error.to_string(), "truncated header at offset 0x102");
    }
}
