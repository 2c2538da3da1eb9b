//! `cilplan demands`: the permissions that each method needs, through all its callees.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use cilplan_analyzer::{Group, Workspace};
use cilplan_checks::demands::{Demands, Gap, Hop, Need};
use cilplan_model::notation::Notation;
use cilplan_model::{Def, Table, Token};
use rayon::prelude::*;
use serde::Serialize;

use crate::analysis::AnalysisArgs;
use crate::listing::{Format, NameFilter};
use crate::output::jsonl::Text;
use crate::output::rows::{Page, Row, Sink};
use crate::status::Status;
use crate::terminal::{self, FAINT, HEADING, counted, escape, number};

/// How many methods are worked out side by side before they are printed.
const METHODS_AT_ONCE: usize = 1024;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    analysis: AnalysisArgs,

    #[command(flatten)]
    filter: NameFilter,

    /// How to print the rows
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

struct Needy<'a> {
    workspace: &'a Workspace,
    method: Def,
    needs: Vec<Need>,
    link_needs: Vec<Need>,
    gaps: BTreeMap<Gap, u32>,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let mut out = Sink::stdout(args.format);
    let (mut asked, mut listed) = (0, 0);
    let status = args.analysis.open()?.for_each_wave(|workspace, wave, progress| {
        for group in &wave.groups {
            let methods = select(workspace, group, &args.filter);
            let demands = Demands::new(workspace, group, &methods);
            asked += methods.len() as u64;
            for methods in methods.chunks(METHODS_AT_ONCE) {
                let rows = rows(workspace, &demands, methods, args.filter.is_given());
                let render = |row| {
                    let mut page = Page::new(args.format);
                    page.row(row).map(|()| page)
                };
                let pages: Vec<_> = rows.par_iter().map(render).collect::<io::Result<_>>()?;
                listed += pages.len() as u64;
                progress.suspend(|| pages.iter().try_for_each(|page| out.append(page)))?;
            }
        }
        Ok(())
    })?;
    if args.filter.is_given() && asked == 0 {
        terminal::warning("no method matches --name");
    } else if !args.filter.is_given() {
        let (listed, all) = (number(listed), counted(asked, "method", "methods"));
        out.text(|out| {
            writeln!(out, "Found a need in {listed} of {all}; --name shows any of the others")
        })?;
    }
    out.flush()?;
    Ok(status)
}

fn select(workspace: &Workspace, group: &Group, filter: &NameFilter) -> Vec<Def> {
    let methods = group.modules.iter().flat_map(|&module| {
        let tokens = workspace.module(module).metadata().tokens(Table::MethodDef);
        tokens.map(move |token| Def::new(module, token))
    });
    let notations = [Notation::csharp(workspace), Notation::exact(workspace)];
    methods.filter(|&method| filter.admits(|| notations.map(|it| it.definition(method)))).collect()
}

/// A method that needs nothing has a row only if it was asked for by name.
fn rows<'a>(
    workspace: &'a Workspace,
    demands: &Demands<'_>,
    methods: &[Def],
    are_named: bool,
) -> Vec<Needy<'a>> {
    let row = |&method| {
        let (needs, link_needs) = (demands.abridged_needs(method), demands.link_needs(method));
        let is_listed = are_named || !needs.is_empty() || !link_needs.is_empty();
        is_listed.then(|| Needy { workspace, method, needs, link_needs, gaps: BTreeMap::new() })
    };
    let mut rows: Vec<_> = methods.par_iter().filter_map(row).collect();
    let gaps = demands.gaps(&Vec::from_iter(rows.iter().map(|row| row.method)));
    rows.iter_mut().zip(gaps).for_each(|(row, gaps)| row.gaps = gaps);
    rows
}

#[derive(Serialize)]
struct Fields<'a, Set> {
    path: Cow<'a, str>,
    module: &'a str,
    method: String,
    member_id: Option<String>,
    token: Text<Token>,
    needs: Vec<NeedFields<Set>>,
    link_needs: Vec<NeedFields<Set>>,
    unfollowed: u32,
    unfollowed_by_cause: BTreeMap<String, u32>,
}

#[derive(Serialize)]
struct NeedFields<Set> {
    permission: String,
    sets: Vec<Set>,
    steps: Vec<StepFields>,
    steps_omitted: usize,
}

#[derive(Serialize)]
struct StepFields {
    method: String,
    offset: Option<u32>,
}

impl Row for Needy<'_> {
    fn fields(&self) -> impl Serialize {
        let (workspace, method) = (self.workspace, self.method);
        let need = |need| need_fields(workspace, need);
        Fields {
            path: workspace.source(method.module).path().to_string_lossy(),
            module: &workspace.identity(method.module).name,
            method: Notation::exact(workspace).definition(method),
            member_id: workspace.member_id(method),
            token: Text(method.token),
            needs: self.needs.iter().map(need).collect(),
            link_needs: self.link_needs.iter().map(need).collect(),
            unfollowed: self.gaps.values().sum(),
            unfollowed_by_cause: self
                .gaps
                .iter()
                .map(|(gap, &count)| (gap.to_string(), count))
                .collect(),
        }
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let name = |def| escape(&self.workspace.user_name(def)).into_owned();
        let module = escape(&self.workspace.identity(self.method.module).name);
        writeln!(
            out,
            "{HEADING}{}{HEADING:#} {FAINT}{} in {module}{FAINT:#}",
            name(self.method),
            self.method.token
        )?;
        for (needs, remark) in [(&self.needs, ""), (&self.link_needs, ", as a link demand")] {
            for need in needs {
                writeln!(out, "  {}{remark}", escape(&permission(need)))?;
                let mut path: Vec<_> =
                    need.path.iter().skip(1).map(|hop| name(hop.method)).collect();
                if need.omitted > 0 {
                    path.insert(path.len() - 1, format!("({} more)", number(need.omitted as u64)));
                }
                if !path.is_empty() {
                    writeln!(out, "    {FAINT}through {}{FAINT:#}", path.join(" -> "))?;
                }
            }
        }
        if self.needs.is_empty() && self.link_needs.is_empty() {
            writeln!(out, "  nothing that is known")?;
        }
        if !self.gaps.is_empty() {
            let gaps =
                self.gaps.iter().map(|(gap, &count)| format!("{} {gap}", number(count.into())));
            writeln!(out, "  calls not followed: {}", Vec::from_iter(gaps).join(", "))?;
        }
        writeln!(out)
    }
}

fn need_fields<'a>(workspace: &Workspace, need: &'a Need) -> NeedFields<impl Serialize + use<'a>> {
    let name = |def| Notation::exact(workspace).definition(def);
    let step = |hop: &Hop| StepFields { method: name(hop.method), offset: hop.offset };
    NeedFields {
        permission: permission(need),
        sets: need.alternatives.iter().map(|set| set.to_json()).collect(),
        steps: need.path.iter().map(step).collect(),
        steps_omitted: need.omitted,
    }
}

fn permission(need: &Need) -> String {
    Vec::from_iter(need.alternatives.iter().map(ToString::to_string)).join(" or ")
}
