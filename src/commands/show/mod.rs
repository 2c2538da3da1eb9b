//! `cilplan show`: print what a plan holds.

pub(crate) mod allocations;
pub(crate) mod instances;
mod overview;
pub(crate) mod security;
mod stubs;
pub(crate) mod templates;

use std::path::PathBuf;

use cilplan_format::inventory::Manifest;
use cilplan_format::{Plan, PlannedModule};
use cilplan_model::ModuleKey;
use serde::Serialize;

use crate::listing::{Format, NameFilter};
use crate::output::jsonl::Text;
use crate::output::rows::Sink;
use crate::status::Status;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The plan to read
    plan: PathBuf,

    /// What to list [default: the modules]
    part: Option<Part>,

    #[command(flatten)]
    filter: NameFilter,

    /// How to print the rows
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Part {
    /// What guards each method
    Security,
    /// The slots of each generic context
    Templates,
    /// Where the address of shared static code is taken
    Stubs,
    /// The verdict on each allocation
    Allocations,
    /// The generic instances that a start needs
    Instances,
}

/// What a part of the plan is listed from.
struct Listing<'a> {
    plan: &'a Plan,
    /// Every module with its manifest: inputs first, then by name.
    modules: Vec<(PlannedModule, &'a Manifest)>,
    filter: &'a NameFilter,
}

/// The fields of a row that say which module it is of.
#[derive(Clone, Copy, Serialize)]
struct ModuleFields<'a> {
    module: &'a str,
    module_id: Text<ModuleKey>,
}

impl<'a> ModuleFields<'a> {
    fn new(module: &PlannedModule, manifest: &'a Manifest) -> Self {
        Self { module: &manifest.name, module_id: Text(module.key) }
    }
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let plan = Plan::open(&args.plan)?;
    // A listing of half a plan would look like a whole one.
    plan.verify_checksums()?;
    let mut modules = (plan.modules())
        .map(|module| module.and_then(|module| Ok((module, plan.manifest(module.id)?))))
        .collect::<Result<Vec<_>, _>>()?;
    modules.sort_by_key(|&(module, manifest)| (!module.is_input, &manifest.name, manifest.version));

    let listing = Listing { plan: &plan, modules, filter: &args.filter };
    let mut out = Sink::stdout(args.format);
    match args.part {
        None => overview::list(&listing, &mut out),
        Some(Part::Security) => security::list(&listing, &mut out),
        Some(Part::Templates) => templates::list(&listing, &mut out),
        Some(Part::Stubs) => stubs::list(&listing, &mut out),
        Some(Part::Allocations) => allocations::list(&listing, &mut out),
        Some(Part::Instances) => instances::list(&listing, &mut out),
    }?;
    out.flush()?;
    Ok(Status::FINE)
}
