//! One file of a package: where its bytes lie, and unpacking them within the limits.

use std::io::{self, Read};

use cilplan_model::limits;
use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;

use crate::bytes::check_length;
use crate::{Bytes, Cause};

/// The files of a package, as its directory names them.
pub(super) type Entries = Vec<(String, Entry)>;

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub(super) offset: u64,
    pub(super) packed_length: u64,
    /// What the package claims that it unpacks to.
    pub(super) length: u64,
    pub(super) packing: Packing,
    pub(super) checksum: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Packing {
    Stored,
    Deflated,
    /// It cannot be unpacked, for this reason.
    Unsupported(&'static str),
}

impl Entry {
    pub(super) fn stored(offset: u64, length: u64) -> Self {
        Self { offset, packed_length: length, length, packing: Packing::Stored, checksum: None }
    }

    /// Its unpacked bytes, out of those of its package.
    pub(super) fn reader<'a>(&self, package: &'a [u8]) -> Result<Box<dyn Read + 'a>, Cause> {
        let within = || {
            let rest = package.get(usize::try_from(self.offset).ok()?..)?;
            rest.get(..usize::try_from(self.packed_length).ok()?)
        };
        let packed = within().ok_or_else(|| io::Error::other("it lies outside its package"))?;
        match self.packing {
            Packing::Stored => Ok(Box::new(packed)),
            Packing::Deflated => Ok(Box::new(DeflateDecoder::new(packed))),
            Packing::Unsupported(reason) => Err(io::Error::other(reason).into()),
        }
    }

    pub(super) fn unpack(&self, package: &[u8]) -> Result<Bytes, Cause> {
        check_expansion(self.packed_length, self.length)?;
        // The stated length is only a claim: it neither sizes a large buffer nor is exceeded.
        let mut bytes =
            Vec::with_capacity(self.length.min(limits::PACKAGE_ENTRY_ALLOWANCE) as usize);
        let mut reader = CrcReader::new(self.reader(package)?.take(self.length + 1));
        if reader.read_to_end(&mut bytes)? as u64 != self.length {
            return Err(io::Error::other("the entry is not of its stated length").into());
        }
        if self.checksum.is_some_and(|checksum| checksum != reader.crc().sum()) {
            return Err(io::Error::other("the entry does not match its checksum").into());
        }
        Ok(bytes.into())
    }
}

/// Refuses `packed` bytes that claim to unpack to `length`, if that is past a limit.
pub(super) fn check_expansion(packed: u64, length: u64) -> Result<(), Cause> {
    check_length(length)?;
    if length > limits::unpacked_bytes(packed) {
        return Err(Cause::TooLarge(format!(
            "{packed} bytes unpack to {length}, past the expansion limit of {} times",
            limits::PACKAGE_EXPANSION
        )));
    }
    Ok(())
}
