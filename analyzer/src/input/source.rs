//! One file, wherever it lies.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cilplan_model::ContentHash;

use super::entry::Entry;
use super::{Folder, NuGetIdentity, Package, android, foreign, is_assembly_name};
use crate::bytes::regular_length;
use crate::{Bytes, Cause, Image};

/// A file that may be an assembly: on disk, or in a package.
#[derive(Clone, Debug)]
pub struct Source {
    path: PathBuf,
    length: u64,
    origin: Origin,
}

#[derive(Clone, Debug)]
pub(super) enum Origin {
    /// Given by its own path.
    Named,
    /// Found in a directory.
    Listed { is_link: bool },
    /// This entry of a package.
    Packed(Arc<Package>, Entry),
}

impl Source {
    pub(super) fn on_disk(path: PathBuf, origin: Origin) -> io::Result<Self> {
        Ok(Self { length: regular_length(&path)?, path, origin })
    }

    pub(crate) fn listed(path: PathBuf, is_link: bool) -> io::Result<Self> {
        Self::on_disk(path, Origin::Listed { is_link })
    }

    pub(super) fn packed(package: &Arc<Package>, name: &str, entry: Entry) -> Self {
        let mut path = package.path().as_os_str().to_owned();
        path.push(format!("!/{name}"));
        let origin = Origin::Packed(Arc::clone(package), entry);
        Self { path: path.into(), length: entry.length, origin }
    }

    /// The path that it was named or found by. In a package, that is `a.nupkg!/lib/net8.0/A.dll`.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its length in bytes, unpacked.
    pub fn length(&self) -> u64 {
        self.length
    }

    /// The package that holds it, if any. That package may lie in another.
    pub fn package(&self) -> Option<&Arc<Package>> {
        match &self.origin {
            Origin::Packed(package, _) => Some(package),
            _ => None,
        }
    }

    /// The file on disk that it is, or that holds it at any depth.
    pub fn outermost(&self) -> &Self {
        self.package().map_or(self, |package| package.file().outermost())
    }

    /// The id and version of the nearest NuGet package around it.
    pub fn nuget(&self) -> Option<&NuGetIdentity> {
        let package = self.package()?;
        package.nuget().or_else(|| package.file().nuget())
    }

    /// Its bytes.
    pub fn read(&self) -> Result<Bytes, Cause> {
        match &self.origin {
            Origin::Packed(package, entry) => entry.unpack(&package.contents()?.bytes),
            _ => Bytes::open_regular(&self.path, self.length),
        }
    }

    /// Reads it as an assembly: a managed PE file or Webcil, which Android may have wrapped.
    pub fn open(&self) -> Result<Image, Cause> {
        let image = self.parse()?;
        image.metadata().check_limits()?;
        Ok(image)
    }

    /// The same, without the limits that only inputs are held to.
    pub(crate) fn parse(&self) -> Result<Image, Cause> {
        let bytes = self.read_image()?;
        match foreign::describe(&self.path, &bytes) {
            Some(cause) => Err(cause),
            None => Image::parse(bytes),
        }
    }

    /// The folder that it lies in.
    #[doc(hidden)]
    pub fn folder(&self) -> Folder {
        Folder::at(self.path.parent().unwrap_or(Path::new("")), self.package())
    }

    /// The regular file `name` in the same directory, on disk or in the package. `name` may go
    /// down, as `runtimes/win-x64/native/a.dll` does, but not up.
    pub fn beside(&self, name: &str) -> Option<Source> {
        self.folder().file(name)
    }

    /// The bytes that a runtime would load.
    pub(crate) fn read_image(&self) -> Result<Bytes, Cause> {
        android::unwrap_assembly(self, self.read()?)
    }

    /// Its bytes as those of a package, which on disk may be larger than an assembly can be.
    pub(super) fn read_package(&self) -> Result<Bytes, Cause> {
        match self.origin {
            Origin::Packed(..) => self.read(),
            _ => Ok(Bytes::open_unbounded(&self.path, self.length)?),
        }
    }

    /// Its first bytes, up to `length` of them.
    pub(super) fn head(&self, length: u64) -> Result<Vec<u8>, Cause> {
        let length = length.min(self.length);
        let mut head = Vec::with_capacity(length as usize);
        match &self.origin {
            Origin::Packed(package, entry) => {
                entry.reader(&package.contents()?.bytes)?.take(length).read_to_end(&mut head)?
            }
            _ => File::open(&self.path)?.take(length).read_to_end(&mut head)?,
        };
        Ok(head)
    }

    /// The room that it takes in its package, or on disk.
    pub(super) fn packed_length(&self) -> u64 {
        match &self.origin {
            Origin::Packed(_, entry) => entry.packed_length,
            _ => self.length,
        }
    }

    /// Whether a user gave its own path.
    pub(super) fn is_given(&self) -> bool {
        matches!(self.origin, Origin::Named)
    }

    /// Whether its file name need not be its assembly's.
    pub(crate) fn is_named(&self) -> bool {
        self.is_given() || !is_assembly_name(&self.path)
    }

    /// Whether its last component is, or may be, a symbolic link.
    pub(crate) fn may_be_link(&self) -> bool {
        matches!(self.origin, Origin::Named | Origin::Listed { is_link: true })
    }

    /// Its path, absolute and without links.
    pub(crate) fn real_path(&self) -> PathBuf {
        match self.origin {
            Origin::Packed(..) => {
                self.folder().real_path().join(self.path.file_name().unwrap_or_default())
            }
            _ => super::folder::real_path(&self.path),
        }
    }

    /// Hashes its bytes. A mapped file is read again instead, so that the native code in it, which
    /// is most of a precompiled file and which nothing else reads, never becomes resident.
    pub(crate) fn hash(&self, bytes: &Bytes) -> ContentHash {
        let streamed = || {
            let mut hasher = blake3::Hasher::new();
            hasher.update_reader(File::open(&self.path).ok()?).ok()?;
            (hasher.count() == bytes.len() as u64).then(|| ContentHash(hasher.finalize().into()))
        };
        bytes.is_mapped().then(streamed).flatten().unwrap_or_else(|| ContentHash::of(bytes))
    }
}
