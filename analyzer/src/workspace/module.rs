//! A loaded module.

use std::any::Any;

use super::cache::Facts;
use crate::Image;
use crate::metadata::Metadata;
use crate::resolve::Caches;

/// A managed file with what has been worked out about it.
pub struct Module {
    image: Image,
    pub(crate) caches: Caches,
    facts: Facts,
}

impl Module {
    pub(super) fn new(image: Image) -> Self {
        Self { caches: Caches::new(image.metadata()), image, facts: Facts::default() }
    }

    /// The file: its bodies, entry point and debug directory.
    #[inline]
    pub fn image(&self) -> &Image {
        &self.image
    }

    /// The tables and heaps.
    #[inline]
    pub fn metadata(&self) -> &Metadata {
        self.image.metadata()
    }

    /// The one `T` that a pass keeps with this module, until the module is unloaded.
    ///
    /// It may hold ids of this workspace, and must depend only on the module and its references.
    /// No lock is held while `create` runs, so threads that race may each call it: make it cheap,
    /// such as an empty [`RowCache`](crate::RowCache).
    pub fn facts<T: Any + Send + Sync>(&self, create: impl Fn() -> T) -> &T {
        self.facts.get_or_init(create)
    }
}

impl Default for Module {
    fn default() -> Self {
        Self::new(Image::default())
    }
}
