//! The hash that a PDB keeps of each source file.

use sha1::Sha1;
use sha2::{Digest, Sha256, Sha384, Sha512};

/// What a compiler read. It tells a source file from others of the same name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceChecksum(Box<[u8]>);

impl SourceChecksum {
    /// Each algorithm that compilers offer has a length of its own.
    pub(super) fn new(hash: &[u8]) -> Option<Self> {
        matches!(hash.len(), 20 | 32 | 48 | 64).then(|| Self(hash.into()))
    }

    /// Whether these are the bytes, with either kind of line ending: git changes them on checkout.
    pub fn matches(&self, bytes: &[u8]) -> bool {
        let lines = || {
            bytes.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line))
        };
        let with_ending = |ending: &[u8]| lines().collect::<Vec<_>>().join(ending);
        self.is_of(bytes) || self.is_of(&with_ending(b"\n")) || self.is_of(&with_ending(b"\r\n"))
    }

    fn is_of(&self, bytes: &[u8]) -> bool {
        match self.0.len() {
            20 => Sha1::digest(bytes)[..] == *self.0,
            32 => Sha256::digest(bytes)[..] == *self.0,
            48 => Sha384::digest(bytes)[..] == *self.0,
            _ => Sha512::digest(bytes)[..] == *self.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::SourceChecksum;

    #[test]
    fn the_examples_of_the_hash_standard_match() {
        for hash in [
            "a9993e364706816aba3e25717850c26c9cd0d89d",
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
        ] {
            let checksum = SourceChecksum::new(&hex::decode(hash).unwrap()).unwrap();
            assert!(checksum.matches(b"abc") && !checksum.matches(b"abc\n"));
        }
    }
}
