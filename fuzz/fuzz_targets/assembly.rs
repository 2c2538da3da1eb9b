//! One assembly by itself, as PE or Webcil: headers, tables, signatures and bodies.
#![no_main]

use cilplan_analyzer::security::{Declaration, NoReferences};
use cilplan_analyzer::{Identity, Image, Inventory};
use cilplan_model::Table;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(image) = Image::parse(bytes.to_vec().into()) else { return };
    let metadata = image.metadata();
    _ = (metadata.validate(), image.debug_entries(), Inventory::of(&image), Identity::of(&image));
    image.gaps();
    Declaration::read_all(metadata, &NoReferences);
    for method in metadata.tokens(Table::MethodDef) {
        _ = (metadata.owner_of(method), metadata.generic_arity(method));
        if let Ok(Some(body)) = image.body(method) {
            _ = body.clauses();
            body.instructions().flatten().flat_map(|it| it.targets()).for_each(drop);
        }
    }
});
