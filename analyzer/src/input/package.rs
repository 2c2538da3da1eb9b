//! Files that hold other files, which are unpacked into memory one at a time.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use cilplan_model::limits;

use super::entry::{Entries, Entry};
use super::kind::Kind;
use super::source::Origin;
use super::{NuGetIdentity, Source, android, archive, bundle, foreign};
use crate::{Bytes, Cause};

/// How many packages a thread keeps open.
const KEPT_OPEN: usize = 4;

thread_local! {
    /// Entries are read package by package. Keeping each thread's last few open parses a directory
    /// about once, while a batch of any size holds no more than those.
    static LAST_OPENED: RefCell<VecDeque<Arc<Contents>>> = const { RefCell::new(VecDeque::new()) };
}

/// A zip archive, a single-file bundle or an Android assembly store, on disk or in another package.
#[derive(Debug)]
pub struct Package {
    file: Source,
    format: Format,
    /// Threads that have it open at the same time share one copy.
    contents: Mutex<Weak<Contents>>,
    nuget: OnceLock<Option<NuGetIdentity>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Zip,
    /// A native program, which only its last bytes can show to be a bundle.
    Bundle,
    AndroidStore,
}

/// A package that is open.
#[derive(Debug)]
pub(super) struct Contents {
    pub(super) bytes: Bytes,
    /// Sorted by name. A name has `/` between its parts, and no part that is empty, `.` or `..`.
    pub(super) entries: Entries,
}

impl Package {
    pub(super) fn new(file: Source, format: Format) -> Arc<Self> {
        Arc::new(Self { file, format, contents: Mutex::default(), nuget: OnceLock::new() })
    }

    /// The package at a path on disk, if the file starts like one.
    pub(crate) fn at(path: &Path) -> Option<Arc<Self>> {
        let file = Source::on_disk(path.to_owned(), Origin::Named).ok()?;
        match Kind::of(&file) {
            Ok(Kind::Package(format)) => Some(Self::new(file, format)),
            _ => None,
        }
    }

    /// The package's own path.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// The package as a file.
    pub fn file(&self) -> &Source {
        &self.file
    }

    /// Every file in the package, assembly or not.
    pub fn sources(self: &Arc<Self>) -> Result<Vec<Source>, Cause> {
        let source = |(name, entry): &(String, Entry)| Source::packed(self, name, *entry);
        Ok(self.contents()?.entries.iter().map(source).collect())
    }

    /// The id and version in its `.nuspec`, if it is a NuGet package.
    pub fn nuget(self: &Arc<Self>) -> Option<&NuGetIdentity> {
        self.nuget.get_or_init(|| NuGetIdentity::of(self)).as_ref()
    }

    pub(super) fn is_bundle(&self) -> bool {
        self.format == Format::Bundle
    }

    pub(super) fn contents(&self) -> Result<Arc<Contents>, Cause> {
        let mut shared = self.contents.lock().unwrap_or_else(PoisonError::into_inner);
        let contents = shared.upgrade().map_or_else(|| self.open().map(Arc::new), Ok)?;
        *shared = Arc::downgrade(&contents);
        LAST_OPENED.with_borrow_mut(|open| {
            open.retain(|it| !Arc::ptr_eq(it, &contents));
            open.truncate(KEPT_OPEN - 1);
            open.push_front(Arc::clone(&contents));
        });
        Ok(contents)
    }

    fn open(&self) -> Result<Contents, Cause> {
        let bytes = self.file.read_package()?;
        let mut entries = match self.format {
            Format::Zip => archive::entries(&bytes)
                .map_err(|error| foreign::describe(self.path(), &bytes).unwrap_or(error.into()))?,
            Format::Bundle => bundle::entries(&bytes)?,
            Format::AndroidStore => android::entries(&self.file, &bytes)?,
        };
        // Entries that share their bytes would multiply the work that a small file can cause.
        let packed = entries.iter().map(|(_, it)| it.packed_length).fold(0, u64::saturating_add);
        if packed > bytes.len() as u64 {
            return Err(io::Error::other("its entries overlap, or run past its end").into());
        }
        for (name, _) in &mut entries {
            let parts = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "." | ".."));
            let (parts, limit) = (Vec::from_iter(parts), limits::ENTRY_FOLDERS);
            if parts.len() > limit + 1 {
                let what = format!("nesting of its folders is past the limit of {limit}");
                return Err(Cause::TooLarge(what));
            }
            *name = parts.join("/");
        }
        entries.retain(|(name, _)| !name.is_empty());
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(Contents { bytes, entries })
    }
}

impl Contents {
    /// The entries whose names start with `prefix`.
    pub(super) fn starting_with(&self, prefix: &str) -> &[(String, Entry)] {
        let rest = &self.entries[self.entries.partition_point(|it| it.0.as_str() < prefix)..];
        &rest[..rest.partition_point(|it| it.0.starts_with(prefix))]
    }
}
