//! Strings from the `#Strings` heap.

use std::borrow::Cow;
use std::fmt;

/// A name from metadata. It should be UTF-8, but is compared as the bytes that it is.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text<'a>(&'a [u8]);

impl<'a> Text<'a> {
    /// What a string that lies outside its heap reads as.
    pub(crate) const UNKNOWN: Self = Self("\u{FFFD}".as_bytes());

    pub(crate) const fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The bytes.
    #[inline]
    pub const fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    /// Whether it has no bytes.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// The name as text, with U+FFFD in place of what is not UTF-8.
    #[inline]
    pub fn to_str(self) -> Cow<'a, str> {
        // The strict check is several times as fast, and nearly always enough.
        str::from_utf8(self.0).map_or_else(|_| String::from_utf8_lossy(self.0), Cow::from)
    }
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self(text.as_bytes())
    }
}

impl PartialEq<&str> for Text<'_> {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        self.0 == other.as_bytes()
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_str())
    }
}

impl fmt::Debug for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_str().fmt(f)
    }
}
