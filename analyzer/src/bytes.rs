//! The bytes of a file, mapped or loaded.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use cilplan_model::limits;
use memmap2::Mmap;

use crate::Cause;

/// Below this size, copying a file costs less than mapping and unmapping it.
const SMALLEST_MAPPED: u64 = 96 << 10;

/// The end and the path of each mapped file, by its address.
type Maps = BTreeMap<usize, (usize, PathBuf)>;

/// The bytes of a whole file.
#[derive(Debug)]
pub struct Bytes(Storage);

#[derive(Debug)]
enum Storage {
    Mapped(Mmap),
    Loaded(Vec<u8>),
}

impl Bytes {
    /// Maps or loads a regular file, which must not be changed in place while it is in use.
    pub fn open(path: &Path) -> Result<Self, Cause> {
        Self::open_regular(path, regular_length(path)?)
    }

    /// Opens a file that is already known to be a regular one, of this length.
    pub(crate) fn open_regular(path: &Path, length: u64) -> Result<Self, Cause> {
        check_length(length)?;
        Ok(Self::open_unbounded(path, length)?)
    }

    /// The same, for a file that may be larger than an assembly can be.
    #[allow(unsafe_code)]
    pub(crate) fn open_unbounded(path: &Path, length: u64) -> io::Result<Self> {
        let cut_short = || io::Error::other("it was cut short during the run");
        let mut file = File::open(path)?;
        if length < SMALLEST_MAPPED {
            let mut bytes = vec![0; length as usize];
            return match file.read_exact(&mut bytes) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(cut_short()),
                read => read.map(|()| bytes.into()),
            };
        }
        // SAFETY: the map is only read, with every access checked against its length. A change to
        // the file in place is ruled out by the contract of `open`.
        let map = unsafe { Mmap::map(&file) }?;
        if (map.len() as u64) < length {
            return Err(cut_short());
        }
        let start = map.as_ptr().addr();
        maps().insert(start, (start + map.len(), path.to_owned()));
        Ok(Self(Storage::Mapped(map)))
    }

    /// The file that is mapped at an address, for naming the one that a fault has come from.
    ///
    /// The lock that this takes is never held while a map is read.
    #[doc(hidden)]
    pub fn file_mapped_at(address: usize) -> Option<PathBuf> {
        let maps = maps();
        let (_, (end, path)) = maps.range(..=address).next_back()?;
        (address < *end).then(|| path.clone())
    }

    pub(crate) fn is_mapped(&self) -> bool {
        matches!(self.0, Storage::Mapped(_))
    }
}

impl Drop for Bytes {
    fn drop(&mut self) {
        if let Storage::Mapped(map) = &self.0 {
            maps().remove(&map.as_ptr().addr());
        }
    }
}

fn maps() -> MutexGuard<'static, Maps> {
    static MAPS: Mutex<Maps> = Mutex::new(Maps::new());
    MAPS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The length of a regular file. Anything else is refused unopened: a pipe would wait for a writer.
pub(crate) fn regular_length(path: &Path) -> io::Result<u64> {
    let metadata = path.metadata()?;
    if metadata.is_file() {
        Ok(metadata.len())
    } else {
        Err(io::Error::other("not a regular file"))
    }
}

pub(crate) fn check_length(length: u64) -> Result<(), Cause> {
    if length > limits::FILE_BYTES {
        let limit = limits::FILE_BYTES >> 30;
        return Err(Cause::TooLarge(format!("{length} bytes is past the limit of {limit} GiB")));
    }
    Ok(())
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Storage::Loaded(bytes))
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.0 {
            Storage::Mapped(map) => map,
            Storage::Loaded(bytes) => bytes,
        }
    }
}
