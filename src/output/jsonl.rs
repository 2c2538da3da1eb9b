//! JSON lines.

use std::fmt::Display;
use std::io::{self, Write};

use cilplan_model::permission::PermissionSet;
use serde::{Serialize, Serializer};

/// Writes one row.
pub(crate) fn write(out: &mut (impl Write + ?Sized), row: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, row)?;
    out.write_all(b"\n")
}

/// A value that is written as the string that it displays as, such as a token or a module's key.
#[derive(Clone, Copy)]
pub(crate) struct Text<T>(pub(crate) T);

impl<T: Display> Serialize for Text<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

/// A permission set, in its canonical JSON form.
pub(crate) struct Canonical<'a>(pub(crate) &'a PermissionSet);

impl Serialize for Canonical<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.to_json().serialize(serializer)
    }
}
