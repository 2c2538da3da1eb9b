//! `cilplan show PLAN`: the settings and modules of a plan.

use std::io::{self, Write};

use cilplan_format::PlannedModule;
use cilplan_format::inventory::Manifest;
use cilplan_model::{Mvid, Version};
use indicatif::HumanBytes;
use serde::Serialize;

use super::{Listing, ModuleFields};
use crate::output::jsonl::Text;
use crate::output::rows::{Row, Sink};
use crate::terminal::{FAINT, HEADING, WARNING, counted, escape};

pub(super) fn list(listing: &Listing<'_>, out: &mut Sink) -> anyhow::Result<()> {
    let modules = listing.modules.iter().filter(|(_, it)| listing.filter.admits(|| [&it.name]));
    let modules: Vec<_> = modules.collect();
    let settings = listing.plan.settings()?;
    let (size, depth) = (HumanBytes(listing.plan.as_bytes().len() as u64), settings.eager_depth);
    let scope = if settings.entry_point { "programs" } else { "libraries" };
    out.text(|out| writeln!(out, "A plan of {size}, for {scope}, with eager depth {depth}"))?;
    let width = modules.iter().map(|(_, it)| it.name.chars().count()).max().unwrap_or(0).min(60);
    for kind in modules.chunk_by(|a, b| a.0.is_input == b.0.is_input) {
        let (one, many) =
            if kind[0].0.is_input { ("input", "inputs") } else { ("reference", "references") };
        let title = counted(kind.len() as u64, one, many);
        out.text(|out| writeln!(out, "\n{HEADING}{title}{HEADING:#}"))?;
        for (module, manifest) in kind {
            out.row(&Module { module, manifest, width })?;
        }
    }
    Ok(())
}

struct Module<'a> {
    module: &'a PlannedModule,
    manifest: &'a Manifest,
    /// That of the column of names.
    width: usize,
}

#[derive(Serialize)]
struct Fields<'a> {
    #[serde(flatten)]
    module: ModuleFields<'a>,
    version: Text<Version>,
    mvid: Text<Mvid>,
    length: u64,
    hash: String,
    input: bool,
    reference_assembly: bool,
    missing_references: &'a [String],
}

impl Row for Module<'_> {
    fn fields(&self) -> impl Serialize {
        let Self { module, manifest, .. } = self;
        Fields {
            module: ModuleFields::new(module, manifest),
            version: Text(manifest.version),
            mvid: Text(module.fingerprint.mvid),
            length: module.fingerprint.length,
            hash: module.fingerprint.hash.to_string(),
            input: module.is_input,
            reference_assembly: manifest.is_reference_assembly,
            missing_references: &manifest.missing_references,
        }
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { module, manifest, width } = self;
        let (name, version) = (escape(&manifest.name), manifest.version.to_string());
        write!(out, "  {name:<width$}  {version:<16} {FAINT}{}{FAINT:#}", module.key)?;
        if module.is_input && !manifest.missing_references.is_empty() {
            let missing = manifest.missing_references.join(", ");
            write!(out, "  {WARNING}missing{WARNING:#} {}", escape(&missing))?;
        }
        writeln!(out)
    }
}
