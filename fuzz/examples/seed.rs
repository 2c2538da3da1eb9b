//! Fills `corpus/` from the project's fixtures.

#[path = "../../tests/cli/craft/packing.rs"]
mod packing;

use std::error::Error;
use std::fs;
use std::path::Path;

use cilplan_analyzer::input::{Links, discover};
use cilplan_analyzer::metadata::rows;

use crate::packing::{elf, store, wasm, webcil, xalz, zip};

fn main() -> Result<(), Box<dyn Error>> {
    let fuzz = Path::new(env!("CARGO_MANIFEST_DIR"));
    let fixtures = fuzz.join("../fixtures");
    let add = |target: &str, bytes: &[u8]| {
        let corpus = fuzz.join("corpus").join(target);
        fs::create_dir_all(&corpus)?;
        fs::write(corpus.join(format!("seed-{:08x}", crc32fast::hash(bytes))), bytes)
    };

    for source in discover(std::slice::from_ref(&fixtures), Links::Skip).sources {
        let Ok(image) = source.open() else { continue };
        let metadata = image.metadata();
        add("assembly", metadata.file())?;
        add("analysis", metadata.file())?;
        if let Ok(pdb) = fs::read(source.path().with_extension("pdb")) {
            add("pdb", &pdb)?;
        }
        for row in metadata.rows::<rows::DeclSecurity>() {
            match metadata.blob(row.permission_set())?.rest() {
                [b'.', rest @ ..] => add("security_binary", rest)?,
                xml => add("security_xml", &Vec::from_iter(xml.iter().copied().step_by(2)))?,
            }
        }
    }
    let pe = fs::read(fixtures.join("inputs/folder/Relay.dll"))?;
    let (packed, nuspec) = (xalz(&pe), b"<package><metadata><id>A</id></metadata></package>");
    let package = zip(&[("A.nuspec", nuspec), ("lib/A.dll", &pe)]);
    let stores = [1, 2].map(|version| store(version, &[("A.dll", &packed)]));
    let others = [zip(&[("A.nupkg", &package)]), elf(&stores[1]), elf(&packed), package, packed];
    stores.iter().chain(&others).try_for_each(|it| add("container", it))?;
    for bundle in fs::read_dir(fixtures.join("inputs/bundles"))? {
        add("container", &fs::read(bundle?.path().join("Till"))?)?;
    }
    add("assembly", &webcil(&pe, 1))?;
    add("assembly", &wasm(&webcil(&pe, 0)))?;
    for frozen in fs::read_dir(fixtures.join("frozen"))? {
        let path = frozen?.path();
        if path.extension().is_some_and(|it| it == "plan") {
            add("plan", &fs::read(path)?)?;
        }
    }
    Ok(())
}
