//! `cilplan show PLAN instances`.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use cilplan_format::instances::Origin;
use cilplan_format::{Plan, PlannedModule};
use cilplan_model::notation::Notation;
use cilplan_model::{Method, Token};
use cilplan_planner::instances::{Counts, Recall};
use serde::Serialize;

use super::{Listing, ModuleFields};
use crate::output::jsonl::Text;
use crate::output::rows::{Row, Sink};
use crate::terminal::{self, FAINT, HEADING, counted, escape, number};

/// This part's line in the summary that `plan` prints, if it has one.
pub(crate) fn summary(counts: &Counts) -> Option<String> {
    if counts.programs == 0 {
        return counts.is_planned.then(|| "none: no input has an entry point".to_owned());
    }
    let programs = counted(counts.programs, "program", "programs");
    let mut line = format!("{} in {programs}", number(counts.instances));
    if counts.preloads > 0 {
        line += &format!("; {} to compile early", counted(counts.preloads, "method", "methods"));
    }
    if counts.truncated > 0 {
        line += &format!("; {} cut at the budget", counted(counts.truncated, "list", "lists"));
    }
    if counts.too_deep > 0 {
        line += &format!("; {} cut at the depth limit", counted(counts.too_deep, "list", "lists"));
    }
    Some(line)
}

/// The summary's line on the recording.
pub(crate) fn recall(recall: &Recall) -> String {
    if !recall.is_applied {
        return format!(
            "not used: it is of {}, which is not a program among the inputs",
            recall.program
        );
    }
    let matched = recall.found + recall.missed;
    let recorded = counted(matched, "recorded instance", "recorded instances");
    let mut line = format!("the static list had {} of {recorded}", number(recall.found));
    if matched > 0 {
        line += &format!(" ({:.1}%)", 100.0 * recall.found as f64 / matched as f64);
    }
    if recall.plain > 0 {
        line += &format!("; {} not generic", counted(recall.plain, "method is", "methods are"));
    }
    if recall.unmatched > 0 {
        line += &format!("; {} more matched nothing in this build", number(recall.unmatched));
    }
    line
}

pub(super) fn list(listing: &Listing<'_>, out: &mut Sink) -> anyhow::Result<()> {
    let programs: HashSet<_> = listing.plan.programs()?.into_iter().map(|it| it.0).collect();
    if programs.is_empty() {
        terminal::note("the plan has no instances; plan a program with --entry-point");
    }
    for (module, manifest) in listing.modules.iter().filter(|it| programs.contains(&it.0.id)) {
        list_program(listing, module, &manifest.name, out)?;
    }
    Ok(())
}

fn list_program(
    listing: &Listing<'_>,
    program: &PlannedModule,
    name: &str,
    out: &mut Sink,
) -> anyhow::Result<()> {
    let plan = listing.plan;
    let (exact, csharp) = (Notation::exact(plan), Notation::csharp(plan));
    let modules =
        listing.modules.iter().map(|(it, manifest)| (it.id, ModuleFields::new(it, manifest)));
    let modules: HashMap<_, _> = modules.collect();
    let early: HashSet<_> = plan.preloads(program.id)?.iter().map(|it| it.method).collect();
    let mut instances = plan.instances(program.id)?;
    instances
        .retain(|it| listing.filter.admits(|| [exact.method(it.method), csharp.method(it.method)]));

    let count = counted(instances.len() as u64, "instance", "instances");
    out.text(|out| writeln!(out, "{HEADING}{}{HEADING:#}  {FAINT}{count}{FAINT:#}", escape(name)))?;
    for instance in instances {
        let Some(&module) = modules.get(&instance.method.def.module) else { continue };
        let origin = match instance.origin {
            Origin::Recorded => "recorded",
            Origin::Both => "both",
            _ => "static",
        };
        let early = early.contains(&instance.method);
        let standing = Standing { program: name, rank: instance.rank, origin, early };
        out.row(&Instance { plan, module, method: instance.method, standing })?;
    }
    Ok(())
}

struct Instance<'a> {
    plan: &'a Plan,
    module: ModuleFields<'a>,
    method: Method,
    standing: Standing<'a>,
}

/// The place of an instance in a program's list.
#[derive(Clone, Copy, Serialize)]
struct Standing<'a> {
    program: &'a str,
    rank: u32,
    origin: &'static str,
    early: bool,
}

#[derive(Serialize)]
struct Fields<'a> {
    #[serde(flatten)]
    module: ModuleFields<'a>,
    method: String,
    token: Text<Token>,
    member_id: Option<String>,
    #[serde(flatten)]
    standing: Standing<'a>,
}

impl Row for Instance<'_> {
    fn fields(&self) -> impl Serialize {
        Fields {
            module: self.module,
            method: Notation::exact(self.plan).method(self.method),
            token: Text(self.method.def.token),
            member_id: Notation::member_id(self.plan, self.method.def),
            standing: self.standing,
        }
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let Standing { rank, origin, early, .. } = self.standing;
        let early = if early { "early" } else { "" };
        let method = Notation::csharp(self.plan).method(self.method);
        writeln!(out, "{FAINT}{rank:>8}  {origin:<8}  {early:<5}{FAINT:#}  {}", escape(&method))
    }
}
