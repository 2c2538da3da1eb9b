//! `cilplan show PLAN templates`.

use std::io::{self, Write};

use cilplan_format::Plan;
use cilplan_format::templates::{Laziness, Partial, PlannedSlot, Template};
use cilplan_model::notation::Notation;
use cilplan_model::{Def, Token};
use cilplan_planner::generics::Counts;
use serde::Serialize;

use super::{Listing, ModuleFields};
use crate::output::jsonl::Text;
use crate::output::rows::{Row, Sink};
use crate::terminal::{FAINT, GOOD, HEADING, WARNING, counted, escape, number};

/// This part's line in the summary that `plan` prints, if it has one.
pub(crate) fn summary(counts: &Counts) -> Option<String> {
    let mut line = counted(counts.templates, "template", "templates");
    if counts.partial > 0 {
        line += &format!(" ({} partial)", number(counts.partial));
    }
    let (eager, lazy) = (number(counts.eager_slots), number(counts.lazy_slots));
    let stubs = counted(counts.stub_sites, "stub site", "stub sites");
    Some(format!("{line}, {eager} eager and {lazy} lazy slots, {stubs}"))
}

pub(super) fn list(listing: &Listing<'_>, out: &mut Sink) -> anyhow::Result<()> {
    let plan = listing.plan;
    for (module, manifest) in &listing.modules {
        let mut heading = Some(&manifest.name);
        for template in &plan.read_records::<Template>(module.id)? {
            let owner = Def::new(module.id, template.owner);
            let spellings = || {
                let (csharp, exact) = (Notation::csharp(plan), Notation::exact(plan));
                [
                    csharp.definition(owner),
                    exact.definition(owner),
                    exact_name(plan, owner, template),
                ]
            };
            if !listing.filter.admits(spellings) {
                continue;
            }
            if let Some(name) = heading.take().map(|name| escape(name)) {
                let role = if module.is_input { "" } else { "  reference" };
                out.text(|out| {
                    writeln!(out, "{HEADING}{name}{HEADING:#}{FAINT}{role}{FAINT:#}\n")
                })?;
            }
            let (module, slots) = (ModuleFields::new(module, manifest), plan.slots(template)?);
            out.row(&Context { plan, module, owner, template, slots })?;
        }
    }
    Ok(())
}

/// The template of one generic context, with the slots that it inherits.
struct Context<'a> {
    plan: &'a Plan,
    module: ModuleFields<'a>,
    owner: Def,
    template: &'a Template,
    slots: Vec<PlannedSlot>,
}

#[derive(Serialize)]
struct Fields<'a> {
    #[serde(flatten)]
    module: ModuleFields<'a>,
    owner: String,
    token: Text<Token>,
    member_id: Option<String>,
    parent: Option<String>,
    partial: bool,
    partial_reason: Option<&'static str>,
    slots: Vec<SlotFields>,
}

#[derive(Serialize)]
struct SlotFields {
    index: u32,
    kind: &'static str,
    datum: String,
    eager: bool,
    lazy_reason: Option<&'static str>,
    inherited: bool,
}

impl Row for Context<'_> {
    fn fields(&self) -> impl Serialize {
        let &Self { plan, module, owner, template, .. } = self;
        let notation = Notation::exact(plan);
        let slots = (0..).zip(&self.slots).map(|(index, planned)| SlotFields {
            index,
            kind: planned.slot.kind().name(),
            datum: planned.slot.datum().name(notation),
            eager: planned.is_eager(),
            lazy_reason: planned.lazy.map(Laziness::name),
            inherited: index < template.inherited,
        });
        Fields {
            module,
            owner: exact_name(plan, owner, template),
            token: Text(owner.token),
            member_id: Notation::member_id(plan, owner),
            parent: template.parent.map(|parent| notation.ty(parent)),
            partial: template.partial.is_some(),
            partial_reason: template.partial.map(Partial::name),
            slots: slots.collect(),
        }
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let &Self { plan, owner, template, .. } = self;
        let notation = Notation::csharp(plan).within(owner);
        write!(out, "  {HEADING}{}{HEADING:#}", escape(&notation.definition(owner)))?;
        if let Some(parent) = template.parent {
            write!(out, " : {}", escape(&notation.ty(parent)))?;
        }
        write!(out, "  {FAINT}{}{FAINT:#}", owner.token)?;
        if let Some(partial) = template.partial {
            write!(out, "  {WARNING}partial{WARNING:#} ({})", in_words(partial.name()))?;
        }
        writeln!(out)?;
        for (index, PlannedSlot { slot, lazy, .. }) in (0..).zip(&self.slots) {
            let (style, timing) = if lazy.is_none() { (GOOD, "eager") } else { (WARNING, "lazy") };
            let (kind, datum) = (in_words(slot.kind().name()), slot.datum().name(notation));
            write!(
                out,
                "  {index:>4}  {style}{timing:<5}{style:#}  {kind:<15}  {}",
                escape(&datum)
            )?;
            let inherited = (index < template.inherited).then(|| "inherited".to_owned());
            let reason = lazy.map(|reason| format!("lazy: {}", in_words(reason.name())));
            let notes: Vec<String> = inherited.into_iter().chain(reason).collect();
            if !notes.is_empty() {
                write!(out, "  {FAINT}({}){FAINT:#}", notes.join("; "))?;
            }
            writeln!(out)?;
        }
        writeln!(out)
    }
}

/// ``Ns.List`1``, or ``Ns.List`1::ConvertAll<!!0>``.
fn exact_name(plan: &Plan, owner: Def, template: &Template) -> String {
    let name = Notation::exact(plan).definition(owner);
    // Metadata numbers parameters in 16 bits, and a damaged count must not fill memory.
    let count = template.method_parameters.min(u16::MAX.into());
    let parameters: Vec<String> = (0..count).map(|position| format!("!!{position}")).collect();
    if parameters.is_empty() { name } else { format!("{name}<{}>", parameters.join(",")) }
}

fn in_words(name: &str) -> String {
    name.replace('_', " ")
}
