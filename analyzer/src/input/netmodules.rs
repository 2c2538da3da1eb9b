//! The other files of a multi-file assembly.

use super::Source;
use crate::metadata::rows;

/// The flag of a `File` row that is a resource, not a module.
const NO_METADATA: u32 = 1;

/// The modules that the manifest in `file` lists, and that lie beside it.
pub(super) fn of(file: &Source) -> Vec<Source> {
    let Ok(image) = file.parse() else { return Vec::new() };
    let modules = image.metadata().rows::<rows::File>().filter(|it| it.flags() & NO_METADATA == 0);
    modules.filter_map(|row| file.beside(&row.name().to_str())).collect()
}
