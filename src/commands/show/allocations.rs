//! `cilplan show PLAN allocations`.

use std::io::{self, Write};

use cilplan_format::Plan;
use cilplan_format::allocations::{MethodAllocations, Site};
use cilplan_model::notation::Notation;
use cilplan_model::{Def, ModuleKey};
use cilplan_planner::allocation::Counts;
use serde::Serialize;

use super::{Listing, ModuleFields};
use crate::output::jsonl::Text;
use crate::output::rows::{Row, Sink};
use crate::output::sites::{self, SiteRow};
use crate::terminal::{self, counted, number};

/// This part's line in the summary that `plan` prints, if it has one.
pub(crate) fn summary(counts: &Counts) -> Option<String> {
    (counts.total() > 0).then(|| {
        format!(
            "{}: {} on the stack ({:.1}%), {} guarded",
            counted(counts.total(), "site", "sites"),
            number(counts.stack),
            100.0 * counts.stack as f64 / counts.total() as f64,
            number(counts.guarded),
        )
    })
}

pub(super) fn list(listing: &Listing<'_>, out: &mut Sink) -> anyhow::Result<()> {
    let plan = listing.plan;
    if !plan.settings()?.has_allocations {
        terminal::note("this plan was made with --no-allocations");
    }
    for (module, manifest) in listing.modules.iter().filter(|(module, _)| module.is_input) {
        out.heading(&manifest.name);
        for entry in plan.read_records::<MethodAllocations>(module.id)? {
            let (method, frame_bytes) = (Def::new(module.id, entry.method), entry.frame_bytes);
            if !listing.filter.admits(|| sites::spellings(plan, method)) {
                continue;
            }
            out.text(|out| sites::write_method(out, plan, method, frame_bytes))?;
            let relies_on = entry.relies_on.iter().map(|&it| Ok(plan.manifest(it)?.name.as_str()));
            let relies_on = &relies_on.collect::<cilplan_format::Result<Vec<_>>>()?;
            let name = &Notation::exact(plan).definition(method);
            let module = ModuleFields::new(module, manifest);
            for site in &entry.sites {
                out.row(&Allocation { plan, module, method, name, site, frame_bytes, relies_on })?;
            }
        }
    }
    Ok(())
}

struct Allocation<'a> {
    plan: &'a Plan,
    module: ModuleFields<'a>,
    method: Def,
    name: &'a str,
    site: &'a Site,
    frame_bytes: u32,
    relies_on: &'a [&'a str],
}

#[derive(Serialize)]
struct Fields<'a> {
    #[serde(flatten)]
    site: SiteRow<'a>,
    module_id: Text<ModuleKey>,
    frame_bytes: u32,
    relies_on: &'a [&'a str],
}

impl Row for Allocation<'_> {
    fn fields(&self) -> impl Serialize {
        Fields {
            site: SiteRow::new(self.plan, self.module.module, (self.method, self.name), self.site),
            module_id: self.module.module_id,
            frame_bytes: self.frame_bytes,
            relies_on: if self.site.verdict.slot().is_some() { self.relies_on } else { &[] },
        }
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        sites::write_site(out, self.plan, self.method, self.site, None)
    }
}
