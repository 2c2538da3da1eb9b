//! `cilplan escapes`: why an object is on the heap.

use std::io::{self, Write};

use cilplan_analyzer::Workspace;
use cilplan_analyzer::calls::{CallGraph, Roots};
use cilplan_model::notation::Notation;
use cilplan_model::{Def, ModuleId, Table, Token};
use cilplan_planner::allocation::{AllocatingCall, Explanation, Prover, Step, allocating_calls};
use rayon::prelude::*;
use serde::Serialize;

use crate::analysis::AnalysisArgs;
use crate::listing::{Format, NameFilter};
use crate::output::jsonl::Text;
use crate::output::rows::{Line, Page, Row, Sink};
use crate::output::sites::{self, SiteRow};
use crate::status::Status;
use crate::terminal::{self, FAINT, escape};

/// The methods that are explained side by side, and then printed.
const METHODS_AT_ONCE: usize = 4096;

const MEANING: [&str; 2] = [
    "`stack` means proved never to outlive its frame, so a runtime that follows a plan can keep it there.",
    "Stock .NET and Mono take no such verdicts: they use the heap, unless their own JIT decides otherwise.",
];

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    analysis: AnalysisArgs,

    #[command(flatten)]
    filter: NameFilter,

    /// List only what the entry points reach
    #[arg(long)]
    entry_point: bool,

    /// List every call that allocates, in JSON too, and even of methods with no site of their own
    #[arg(long)]
    calls: bool,

    /// How to print the rows
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let (mut out, mut has_listed) = (Sink::stdout(args.format), false);
    let status = args.analysis.open()?.for_each_wave(|workspace, wave, progress| {
        for group in &wave.groups {
            let roots = Roots::entry_points_if(args.entry_point);
            let calls = CallGraph::new(workspace, &group.modules, roots);
            let is_wanted = |&method: &Def| {
                // A method's name also stands for its lambdas and its `async` body.
                let spellings = |it| sites::spellings(workspace, it);
                let names = || [method, workspace.user_method(method)].map(spellings).concat();
                calls.reaches(method) && args.filter.admits(names)
            };
            for &module in &group.modules {
                out.heading(&workspace.identity(module).name);
                list_module(workspace, module, is_wanted, args, |pages| {
                    has_listed |= pages.iter().any(|page| !page.is_empty());
                    progress
                        .suspend(|| pages.iter().try_for_each(|it| out.append(it)).and(out.flush()))
                })?;
            }
        }
        Ok(())
    })?;
    match (has_listed, args.format) {
        (true, Format::Text) => {
            writeln!(terminal::styled_stdout(), "\n{FAINT}{}{FAINT:#}", MEANING.join("\n"))?
        }
        (true, Format::Jsonl) => terminal::note(MEANING.join(" ")),
        _ if status != Status::FINE => {}
        _ if args.filter.is_given() => terminal::note(
            "no method that allocates matches --name; to match a part of a name, use *Part*",
        ),
        _ => terminal::note("no method allocates"),
    }
    Ok(status)
}

fn list_module(
    workspace: &Workspace,
    module: ModuleId,
    is_wanted: impl Fn(&Def) -> bool + Send + Sync + Copy,
    args: &Args,
    mut print: impl FnMut(&[Page]) -> io::Result<()>,
) -> io::Result<()> {
    let tokens = workspace.module(module).metadata().tokens(Table::MethodDef);
    let methods: Vec<Def> = tokens.map(|token| Def::new(module, token)).collect();
    methods.chunks(METHODS_AT_ONCE).try_for_each(|methods| {
        let pages = (methods.par_iter().filter(|method| is_wanted(method)))
            .map_init(|| Prover::new(workspace), |prover, &it| render(workspace, prover, it, args));
        print(&pages.collect::<io::Result<Vec<_>>>()?)
    })
}

fn render(
    workspace: &Workspace,
    prover: &mut Prover<'_>,
    method: Def,
    args: &Args,
) -> io::Result<Page> {
    let (explanations, mut page) = (prover.explain(method), Page::new(args.format));
    let is_of_interest = !explanations.is_empty() || args.filter.is_given();
    let lists_calls = args.calls || (args.format == Format::Text && is_of_interest);
    let calls = if lists_calls { allocating_calls(workspace, method) } else { Vec::new() };
    if explanations.is_empty() && calls.is_empty() {
        return Ok(page);
    }
    let frame_bytes =
        explanations.iter().filter_map(|it| Some(it.site.verdict.slot()?.bytes)).sum();
    page.text(|out| sites::write_named(out, &workspace.user_name(method), method, frame_bytes))?;
    let name = &Notation::exact(workspace).definition(method);
    for explanation in &explanations {
        page.row(&Explained { workspace, method, name, explanation })?;
    }
    calls.into_iter().try_for_each(|call| page.row(&Call { workspace, method, call }))?;
    Ok(page)
}

/// The fields that name an instruction.
#[derive(Serialize)]
struct Place<'a> {
    module: &'a str,
    method: String,
    token: Text<Token>,
    member_id: Option<String>,
    offset: Option<u32>,
    #[serde(flatten)]
    line: Line,
}

impl<'a> Place<'a> {
    fn new(workspace: &'a Workspace, method: Def, offset: Option<u32>) -> Self {
        Self {
            module: &workspace.identity(method.module).name,
            method: Notation::exact(workspace).definition(method),
            token: Text(method.token),
            member_id: workspace.member_id(method),
            offset,
            line: workspace.source_location(method, offset).into(),
        }
    }
}

struct Explained<'a> {
    workspace: &'a Workspace,
    method: Def,
    name: &'a str,
    explanation: &'a Explanation,
}

#[derive(Serialize)]
struct ExplainedFields<'a> {
    #[serde(flatten)]
    site: SiteRow<'a>,
    #[serde(flatten)]
    line: Line,
    steps: Vec<StepFields<'a>>,
}

#[derive(Serialize)]
struct StepFields<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    message: &'a str,
}

impl Row for Explained<'_> {
    fn fields(&self) -> impl Serialize {
        let Self { workspace, method, name, explanation: Explanation { site, steps, .. } } = *self;
        let steps = steps.iter().map(|step| StepFields {
            place: Place::new(workspace, step.method, step.offset),
            message: &step.message,
        });
        let module = &workspace.identity(method.module).name;
        ExplainedFields {
            site: SiteRow::new(workspace, module, (method, name), site),
            line: workspace.source_location(method, Some(site.offset)).into(),
            steps: steps.collect(),
        }
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { workspace, method, explanation: Explanation { site, steps, .. }, .. } = *self;
        let source = workspace.source_location(method, Some(site.offset));
        sites::write_site(out, workspace, method, site, source)?;
        for (number, Step { method, offset, message, .. }) in (1..).zip(steps) {
            let name = workspace.user_name(*method);
            write!(out, "      {number}. {} {}", escape(&name), escape(message))?;
            let line = workspace.source_location(*method, *offset).map(|it| it.to_string());
            sites::end_line(out, line.or(offset.map(|offset| format!("IL_{offset:04x}"))))?;
        }
        Ok(())
    }
}

struct Call<'a> {
    workspace: &'a Workspace,
    method: Def,
    call: AllocatingCall,
}

#[derive(Serialize)]
struct CallFields<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    callee: String,
    allocator: String,
    r#type: String,
}

impl Row for Call<'_> {
    fn fields(&self) -> impl Serialize {
        let (AllocatingCall { offset, callee, allocator, ty, .. }, workspace) =
            (self.call, self.workspace);
        CallFields {
            place: Place::new(workspace, self.method, Some(offset)),
            callee: Notation::exact(workspace).definition(callee),
            allocator: Notation::exact(workspace).definition(allocator),
            r#type: Notation::exact(workspace).ty(ty),
        }
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let (AllocatingCall { offset, callee, allocator, ty, .. }, workspace) =
            (self.call, self.workspace);
        let ty = Notation::csharp(workspace).within(allocator).ty(ty);
        let mut remark = format!("{} can allocate {ty}", workspace.user_name(callee));
        if allocator != callee {
            remark += &format!(", in {}", workspace.user_name(allocator));
        }
        write!(out, "    {FAINT}IL_{offset:04x}{FAINT:#} call    {}", escape(&remark))?;
        let source = workspace.source_location(self.method, Some(offset));
        sites::end_line(out, source.map(|it| it.to_string()))
    }
}
