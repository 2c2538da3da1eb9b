//! `cilplan show PLAN stubs`.

use std::io::{self, Write};

use cilplan_format::Plan;
use cilplan_format::templates::StubSites;
use cilplan_model::notation::Notation;
use cilplan_model::{Def, Method, Token};
use serde::Serialize;

use super::{Listing, ModuleFields};
use crate::output::jsonl::Text;
use crate::output::rows::{Row, Sink};
use crate::terminal::{FAINT, escape};

pub(super) fn list(listing: &Listing<'_>, out: &mut Sink) -> anyhow::Result<()> {
    let plan = listing.plan;
    let (csharp, exact) = (Notation::csharp(plan), Notation::exact(plan));
    for (module, manifest) in &listing.modules {
        out.heading(&manifest.name);
        for record in plan.read_records::<StubSites>(module.id)? {
            let method = Def::new(module.id, record.method);
            if !listing.filter.admits(|| [csharp.definition(method), exact.definition(method)]) {
                continue;
            }
            out.text(|out| writeln!(out, "  {}", escape(&csharp.definition(method))))?;
            let module = ModuleFields::new(module, manifest);
            for site in record.sites {
                out.row(&Stub { plan, module, method, offset: site.offset, target: site.target })?;
            }
        }
    }
    Ok(())
}

struct Stub<'a> {
    plan: &'a Plan,
    module: ModuleFields<'a>,
    method: Def,
    offset: u32,
    target: Method,
}

#[derive(Serialize)]
struct Fields<'a> {
    #[serde(flatten)]
    module: ModuleFields<'a>,
    method: String,
    token: Text<Token>,
    member_id: Option<String>,
    offset: u32,
    target: String,
}

impl Row for Stub<'_> {
    fn fields(&self) -> impl Serialize {
        let exact = Notation::exact(self.plan);
        Fields {
            module: self.module,
            method: exact.definition(self.method),
            token: Text(self.method.token),
            member_id: Notation::member_id(self.plan, self.method),
            offset: self.offset,
            target: exact.method(self.target),
        }
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let target = Notation::csharp(self.plan).within(self.method).method(self.target);
        writeln!(out, "    {FAINT}IL_{:04x}{FAINT:#}  {}", self.offset, escape(&target))
    }
}
