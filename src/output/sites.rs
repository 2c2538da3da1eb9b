//! Allocation sites and their verdicts, as `show allocations` and `escapes` print them.

use std::io::{self, Write};

use cilplan_analyzer::pdb::SourceLocation;
use cilplan_format::allocations::{Reason, Site, Slot, Verdict};
use cilplan_model::notation::{Names, Notation};
use cilplan_model::{Def, Token};
use serde::Serialize;

use super::jsonl::Text;
use crate::terminal::{FAINT, GOOD, WARNING, escape};

/// The JSON fields of a site.
#[derive(Serialize)]
pub(crate) struct SiteRow<'a> {
    module: &'a str,
    method: &'a str,
    token: Text<Token>,
    member_id: Option<String>,
    offset: u32,
    r#type: String,
    verdict: Text<Verdict>,
    reason: &'static str,
    slot: Option<Slot>,
}

impl<'a> SiteRow<'a> {
    pub(crate) fn new(
        names: &dyn Names,
        module: &'a str,
        (method, name): (Def, &'a str),
        site: &Site,
    ) -> Self {
        Self {
            module,
            method: name,
            token: Text(method.token),
            member_id: Notation::member_id(names, method),
            offset: site.offset,
            r#type: Notation::exact(names).ty(site.ty),
            verdict: Text(site.verdict),
            reason: site.verdict.reason().map_or("proved", Reason::code),
            slot: site.verdict.slot(),
        }
    }
}

/// The names by which `--name` knows a method.
pub(crate) fn spellings(names: &dyn Names, method: Def) -> [String; 2] {
    [Notation::csharp(names), Notation::exact(names)].map(|notation| notation.definition(method))
}

pub(crate) fn write_method(
    out: &mut dyn Write,
    names: &dyn Names,
    method: Def,
    frame_bytes: u32,
) -> io::Result<()> {
    write_named(out, &Notation::csharp(names).definition(method), method, frame_bytes)
}

pub(crate) fn write_named(
    out: &mut dyn Write,
    name: &str,
    method: Def,
    frame_bytes: u32,
) -> io::Result<()> {
    let frame =
        if frame_bytes > 0 { format!(", frame of {frame_bytes} bytes") } else { String::new() };
    writeln!(out, "  {} {FAINT}{}{frame}{FAINT:#}", escape(name), method.token)
}

pub(crate) fn write_site(
    out: &mut dyn Write,
    names: &dyn Names,
    method: Def,
    &Site { offset, ty, verdict, .. }: &Site,
    source: Option<SourceLocation>,
) -> io::Result<()> {
    let (style, remark) = match verdict {
        Verdict::Stack(slot) => (GOOD, format!("stays in {} bytes of the frame", slot.bytes)),
        Verdict::Guarded(reason) => (WARNING, reason.to_string()),
        Verdict::Heap(reason) => (anstyle::Style::new(), reason.to_string()),
    };
    let ty = Notation::csharp(names).within(method).ty(ty);
    write!(
        out,
        "    {FAINT}IL_{offset:04x}{FAINT:#} {style}{verdict:<7}{style:#} {} {remark}",
        escape(&ty)
    )?;
    end_line(out, source.map(|it| it.to_string()))
}

/// Ends a line with the place that it speaks of, if that is known.
pub(crate) fn end_line(out: &mut dyn Write, place: Option<String>) -> io::Result<()> {
    match place {
        Some(place) => writeln!(out, " {FAINT}({}){FAINT:#}", escape(&place)),
        None => writeln!(out),
    }
}
