//! Appending the format's numbers to bytes.

pub(crate) trait Buffer {
    fn put_u16(&mut self, value: u16);

    fn put_u32(&mut self, value: u32);

    /// A compressed unsigned integer (ECMA-335 II.23.2).
    fn put_compressed(&mut self, value: u32);

    /// Adds zeros up to a multiple of `alignment`.
    fn align(&mut self, alignment: usize);
}

impl Buffer for Vec<u8> {
    fn put_u16(&mut self, value: u16) {
        self.extend(value.to_le_bytes());
    }

    fn put_u32(&mut self, value: u32) {
        self.extend(value.to_le_bytes());
    }

    fn put_compressed(&mut self, value: u32) {
        match value {
            ..0x80 => self.push(value as u8),
            0x80..0x4000 => self.extend((value as u16 | 0x8000).to_be_bytes()),
            _ => self.extend((value | 0xC000_0000).to_be_bytes()),
        }
    }

    fn align(&mut self, alignment: usize) {
        self.resize(self.len().next_multiple_of(alignment), 0);
    }
}

#[cfg(test)]
mod tests {
    use super::Buffer;

    #[test]
    fn compressed_integers_follow_the_examples_of_the_standard() {
        let mut bytes = Vec::new();
        [0x7F, 0x80, 0x3FFF, 0x4000].into_iter().for_each(|it| bytes.put_compressed(it));
        assert_eq!(bytes, [0x7F, 0x80, 0x80, 0xBF, 0xFF, 0xC0, 0x00, 0x40, 0x00]);
    }
}
