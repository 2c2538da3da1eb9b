//! `cilplan show PLAN security`.

use std::io::{self, Write};

use cilplan_format::security::{
    Check, ClassSecurity, MethodSecurity, PInvoke, Row as Declared, SetId,
};
use cilplan_format::{Plan, Result};
use cilplan_model::notation::Notation;
use cilplan_model::permission::{Action, PermissionSet};
use cilplan_model::{Def, ModuleId, Table, Token};
use cilplan_planner::security::Counts;
use serde::Serialize;

use super::{Listing, ModuleFields};
use crate::output::jsonl::{Canonical, Text};
use crate::output::rows::{Row, Sink};
use crate::terminal::{FAINT, counted, escape, number};

/// This part's line in the summary that `plan` prints, if it has one.
pub(crate) fn summary(counts: &Counts) -> Option<String> {
    let mut line = format!(
        "{}, {} ({} with a check on each call)",
        counted(counts.sets, "permission set", "permission sets"),
        counted(counts.methods, "guarded method", "guarded methods"),
        number(counts.methods_with_code),
    );
    if counts.unknown_blobs > 0 {
        line += &format!(", {}", counted(counts.unknown_blobs, "unknown blob", "unknown blobs"));
    }
    Some(line)
}

/// What the plan says of an assembly, class or method.
struct Entry<'a> {
    token: Token,
    /// Each action with its sets, of which there are several only in a choice.
    guards: Vec<(Action, Vec<(SetId, &'a PermissionSet)>)>,
    method: Option<MethodSecurity>,
}

pub(super) fn list(listing: &Listing<'_>, out: &mut Sink) -> anyhow::Result<()> {
    let plan = listing.plan;
    for (planned, manifest) in listing.modules.iter().filter(|(module, _)| module.is_input) {
        out.heading(&manifest.name);
        let module = ModuleFields::new(planned, manifest);
        for entry in entries(plan, planned.id)? {
            let row = Guarded { plan, module, member: Def::new(planned.id, entry.token), entry };
            let notations = [Notation::csharp(plan), Notation::exact(plan)];
            if listing.filter.admits(|| notations.map(|notation| row.name(notation))) {
                out.row(&row)?;
            }
        }
    }
    Ok(())
}

fn entries(plan: &Plan, module: ModuleId) -> Result<Vec<Entry<'_>>> {
    let entry = |token, guards: Vec<(Action, Vec<SetId>)>, method| {
        let with_sets = |(action, ids): (_, Vec<_>)| {
            let sets = ids.into_iter().map(|id| Ok((id, plan.permission_set(id)?)));
            Ok((action, sets.collect::<Result<_>>()?))
        };
        Ok(Entry {
            token,
            guards: guards.into_iter().map(with_sets).collect::<Result<_>>()?,
            method,
        })
    };
    let declared = |rows: &[Declared]| rows.iter().map(|row| (row.action, vec![row.set])).collect();

    let assembly = plan.module_security(module)?.filter(|it| !it.assembly_rows.is_empty());
    let assembly =
        assembly.map(|it| entry(Token::new(Table::Assembly, 1), declared(&it.assembly_rows), None));
    let classes = plan.read_records::<ClassSecurity>(module)?.into_iter();
    let methods = plan.read_records::<MethodSecurity>(module)?.into_iter();
    (assembly.into_iter())
        .chain(classes.map(|it| entry(it.class, declared(&it.rows), None)))
        .chain(methods.map(|it| entry(it.method, guards(&it), Some(it))))
        .collect()
}

fn guards(method: &MethodSecurity) -> Vec<(Action, Vec<SetId>)> {
    use Action::*;
    let mut guards = Vec::new();
    let implied = method.pinvoke.as_ref().and_then(|it| it.demand);
    guards.extend(implied.map(|set| (Demand, vec![set])));
    for (checks, [code_access, non_cas, choice]) in [
        (&method.demands, [Demand, NonCasDemand, DemandChoice]),
        (&method.link_demands, [LinkDemand, NonCasLinkDemand, LinkDemandChoice]),
        (
            &method.inheritance_demands,
            [InheritanceDemand, NonCasInheritance, InheritanceDemandChoice],
        ),
    ] {
        guards.extend(checks.iter().map(|check| match check {
            Check::CodeAccess(set) => (code_access, vec![*set]),
            Check::NonCas(set) => (non_cas, vec![*set]),
            Check::Choice(sets) => (choice, sets.clone()),
        }));
    }
    let modifiers =
        [(Assert, method.assert), (Deny, method.deny), (PermitOnly, method.permit_only)];
    guards.extend(modifiers.into_iter().filter_map(|(action, set)| Some((action, vec![set?]))));
    guards
}

impl Entry<'_> {
    fn kind(&self) -> &'static str {
        match self.token.table() {
            Some(Table::Assembly) => "assembly",
            Some(Table::TypeDef) => "class",
            _ => "method",
        }
    }

    fn is(&self, test: fn(&MethodSecurity) -> bool) -> bool {
        self.method.as_ref().is_some_and(test)
    }

    fn pinvoke(&self) -> Option<&PInvoke> {
        self.method.as_ref()?.pinvoke.as_ref()
    }
}

struct Guarded<'a> {
    plan: &'a Plan,
    module: ModuleFields<'a>,
    member: Def,
    entry: Entry<'a>,
}

impl Guarded<'_> {
    fn name(&self, notation: Notation<'_>) -> String {
        match self.member.token.is(Table::Assembly) {
            true => self.module.module.to_owned(),
            false => notation.definition(self.member),
        }
    }
}

#[derive(Serialize)]
struct Fields<'a> {
    #[serde(flatten)]
    module: ModuleFields<'a>,
    kind: &'static str,
    member: String,
    token: Text<Token>,
    member_id: Option<String>,
    guards: Vec<GuardFields<'a>>,
    needs_code: bool,
    modifies_stack: bool,
    pinvoke: Option<PInvokeFields<'a>>,
}

#[derive(Serialize)]
struct GuardFields<'a> {
    action: Text<Action>,
    sets: Vec<SetFields<'a>>,
}

#[derive(Serialize)]
struct SetFields<'a> {
    id: Text<SetId>,
    text: Text<&'a PermissionSet>,
    set: Canonical<'a>,
}

#[derive(Serialize)]
struct PInvokeFields<'a> {
    library: &'a str,
    entry_point: &'a str,
    suppressed: bool,
}

impl Row for Guarded<'_> {
    fn fields(&self) -> impl Serialize {
        let entry = &self.entry;
        let set = |&(id, set): &(SetId, _)| SetFields {
            id: Text(id),
            text: Text(set),
            set: Canonical(set),
        };
        let guards = entry.guards.iter().map(|(action, sets)| GuardFields {
            action: Text(*action),
            sets: sets.iter().map(set).collect(),
        });
        Fields {
            module: self.module,
            kind: entry.kind(),
            member: self.name(Notation::exact(self.plan)),
            token: Text(entry.token),
            member_id: Notation::member_id(self.plan, self.member),
            guards: guards.collect(),
            needs_code: entry.is(MethodSecurity::needs_code),
            modifies_stack: entry.is(MethodSecurity::modifies_stack),
            pinvoke: entry.pinvoke().map(|it| PInvokeFields {
                library: &it.library,
                entry_point: &it.entry_point,
                suppressed: it.demand.is_none(),
            }),
        }
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let (entry, name) = (&self.entry, &self.name(Notation::csharp(self.plan)));
        let remarks = [
            Some(entry.token.to_string()),
            entry.is(MethodSecurity::needs_code).then(|| "checked on each call".to_owned()),
            entry.is(MethodSecurity::modifies_stack).then(|| "keeps its frame".to_owned()),
        ];
        let remarks = remarks.into_iter().flatten().collect::<Vec<_>>().join(", ");
        writeln!(out, "  {} {} {FAINT}{remarks}{FAINT:#}", entry.kind(), escape(name))?;
        if let Some(PInvoke { library, entry_point, demand, .. }) = entry.pinvoke() {
            let remark = if demand.is_none() { ", with its demand suppressed" } else { "" };
            let (function, library) = (escape(entry_point), escape(library));
            writeln!(out, "    {:<17}  {function} in {library}{remark}", "P/Invoke")?;
        }
        for (action, sets) in &entry.guards {
            let sets: Vec<_> = sets.iter().map(|(_, set)| set.to_string()).collect();
            writeln!(out, "    {action:<17}  {}", escape(&sets.join(" or ")))?;
        }
        Ok(())
    }
}
