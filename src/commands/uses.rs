//! `cilplan uses`: who names a type or member.

use std::cell::LazyCell;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cilplan_analyzer::input::Source;
use cilplan_analyzer::mentions::{Mention, Mentions, Pattern, Place};
use cilplan_analyzer::metadata::Metadata;
use cilplan_analyzer::pdb::{Pdb, SourceLocation};
use cilplan_analyzer::{Cause, FileNames};
use cilplan_model::notation::Notation;
use cilplan_model::{Def, ModuleId, Table, Token};
use globset::GlobMatcher;
use serde::Serialize;

use crate::inputs::Inputs;
use crate::listing::Format;
use crate::output::jsonl::Text;
use crate::output::rows::{Line, Page, Row, Sink};
use crate::status::Status;
use crate::terminal::{self, FAINT, counted, escape};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    inputs: Inputs,

    /// The type or member, exactly (`System.IO.File::Read*`) or as in C# (`File.Delete`). A type
    /// stands for its members too
    #[arg(long, value_name = "GLOB", value_parser = cilplan_checks::name_glob)]
    name: GlobMatcher,

    /// Search these too, besides code (comma-separated)
    #[arg(long, value_name = "PLACES", value_enum, value_delimiter = ',')]
    also: Vec<Also>,

    /// How to print the rows
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Accepted as by the other commands; a search resolves no references
    #[arg(short, long, value_name = "PATH", hide = true)]
    reference: Vec<PathBuf>,

    #[arg(long, hide = true)]
    no_default_references: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Also {
    /// Base classes and interfaces
    Bases,
    /// The types of parameters, results, fields and locals; constraints; type arguments in code
    Signatures,
    /// The classes of custom attributes
    Attributes,
    /// All of these
    All,
}

/// What one file adds to the output.
struct Found {
    page: Page,
    uses: u64,
    warnings: Vec<String>,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let pattern = Pattern::new(args.name.clone())?;
    let places = [
        (Also::Bases, Place::Base),
        (Also::Signatures, Place::Signature),
        (Also::Attributes, Place::Attribute),
    ];
    let is_wanted = |also| args.also.iter().any(|&it| it == also || it == Also::All);
    let places =
        Vec::from_iter(places.into_iter().filter_map(|(also, it)| is_wanted(also).then_some(it)));

    let mut out = Sink::stdout(args.format);
    let (mut uses, mut users, mut assemblies) = (0, 0, 0);
    let emit = |path: &Path, found: Result<Found, &Cause>| {
        let Ok(found) = found else { return Ok(()) };
        for warning in found.warnings {
            terminal::warning(format_args!("{}: {warning}", path.display()));
        }
        uses += found.uses;
        users += u64::from(found.uses > 0);
        assemblies += 1;
        out.append(&found.page)
    };
    let status =
        args.inputs.stream(|source| search(source, &pattern, &places, args.format), emit)?;
    let (all, total) =
        (counted(assemblies, "assembly", "assemblies"), counted(uses, "use", "uses"));
    out.text(|out| writeln!(out, "{total} in {} of {all}", terminal::number(users)))?;
    out.flush()?;
    if uses == 0 && !args.name.glob().glob().contains('*') && args.format == Format::Text {
        terminal::note("--name matches whole names; to match a part of a name, use *Part*");
    }
    Ok(status)
}

fn search(
    source: &Source,
    pattern: &Pattern,
    also: &[Place],
    format: Format,
) -> Result<Found, Cause> {
    let image = source.open()?;
    let Mentions { found, unread } = Mentions::of(&image, pattern, also);
    let (metadata, path) = (image.metadata(), &*source.path().to_string_lossy());
    let names = &FileNames::new(metadata);
    let pdb = LazyCell::new(|| Pdb::of(source, &image));

    let mut page = Page::new(format);
    page.heading(path);
    for mentions in found.chunk_by(|a, b| a.user == b.user) {
        let user = mentions[0].user;
        page.text(|out| {
            let name = name_of(metadata, Notation::csharp(names), user);
            writeln!(out, "  {} {FAINT}{user}{FAINT:#}", escape(&name))
        })?;
        for mention in mentions {
            let locate = |pdb: &Pdb| Some(pdb.location(metadata, user, mention.offset).ok()??.0);
            let line = pdb.as_ref().ok().and_then(|pdb| locate(pdb.as_ref()?));
            page.row(&Use { path, metadata, names, mention, line })?;
        }
    }

    let unread = unread.iter().map(|(method, damage)| {
        let name = name_of(metadata, Notation::csharp(names), *method);
        format!("what {name} uses is unknown: {damage}")
    });
    let trouble = LazyCell::get(&pdb).and_then(|pdb| pdb.as_ref().err());
    let trouble = trouble.map(|it| format!("source lines are unknown, since its PDB {it}"));
    Ok(Found { page, uses: found.len() as u64, warnings: unread.chain(trouble).collect() })
}

fn name_of(metadata: &Metadata, notation: Notation<'_>, token: Token) -> String {
    match token.is(Table::Assembly) {
        true => metadata.name().to_string(),
        false => notation.definition(Def::new(ModuleId::from_index(0), token)),
    }
}

struct Use<'a> {
    path: &'a str,
    metadata: &'a Metadata,
    names: &'a FileNames<'a>,
    mention: &'a Mention,
    line: Option<SourceLocation>,
}

#[derive(Serialize)]
struct Fields<'a> {
    path: &'a str,
    assembly: Text<cilplan_analyzer::metadata::Text<'a>>,
    method: String,
    token: Text<Token>,
    member_id: Option<String>,
    offset: Option<u32>,
    place: Place,
    target: String,
    target_id: Option<String>,
    #[serde(flatten)]
    line: Line,
}

impl Row for Use<'_> {
    fn fields(&self) -> impl Serialize {
        let (metadata, &Mention { user, offset, place, target }) = (self.metadata, self.mention);
        let exact = Notation::exact(self.names);
        Fields {
            path: self.path,
            assembly: Text(metadata.name()),
            method: name_of(metadata, exact, user),
            token: Text(user),
            member_id: metadata.member_id(user),
            offset,
            place,
            target: name_of(metadata, exact, target),
            target_id: metadata.member_id(target),
            line: self.line.clone().into(),
        }
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let place = match (self.mention.offset, self.mention.place) {
            (Some(offset), _) => format!("IL_{offset:04x}"),
            (None, Place::Base) => "base".to_owned(),
            (None, Place::Attribute) => "attribute".to_owned(),
            (None, _) => "signature".to_owned(),
        };
        let target = name_of(self.metadata, Notation::csharp(self.names), self.mention.target);
        write!(out, "    {FAINT}{place:<9}{FAINT:#} {}", escape(&target))?;
        match &self.line {
            Some(line) => writeln!(out, " {FAINT}({}){FAINT:#}", escape(&line.to_string())),
            None => writeln!(out),
        }
    }
}
