//! `cilplan scan`: an inventory, with a row for each assembly.

use std::io::{self, Write};
use std::path::Path;

use cilplan_analyzer::input::Source;
use cilplan_analyzer::{Cause, Damage, Description, Identity, Image, Inventory};
use cilplan_model::{Mvid, Version};
use serde::Serialize;

use crate::inputs::Inputs;
use crate::listing;
use crate::output::csv;
use crate::output::jsonl::Text;
use crate::output::parquet::{Column, Shape, record};
use crate::output::rows::{Row, Sink, Unread};
use crate::status::Status;
use crate::terminal::{self, FAINT, HEADING, counted, escape, number};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    inputs: Inputs,

    /// How to print the rows
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Accepted as by the other commands; a scan resolves no references
    #[arg(short, long, value_name = "PATH", hide = true)]
    reference: Vec<std::path::PathBuf>,

    #[arg(long, hide = true)]
    no_default_references: bool,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Format {
    /// A table for people
    #[default]
    Text,
    /// One JSON object a line
    Jsonl,
    /// Comma-separated values, with a header
    Csv,
}

record! {
    /// One managed file.
    pub(crate) struct Assembly {
        path: String,
        name: String,
        mvid: Text<Mvid>,
        types: u64,
        methods: u64,
        generic_types: u64,
        generic_methods: u64,
        type_specs: u64,
        method_specs: u64,
        pinvokes: u64,
        decl_security: u64,
        decl_security_xml: u64,
        il_bodies: u64,
        il_instructions: u64,
        newobj: u64,
        generic_sites: u64,
        version: Option<Text<Version>>,
        target_framework: Option<String>,
        public_key_token: Option<String>,
        culture: Option<String>,
        kind: &'static str,
        entry_point: bool,
        architecture: &'static str,
        package_id: Option<String>,
        package_version: Option<String>,
        undecoded_bodies: u64,
    }
}

/// Columns of CSV never move, so `skipped` and `error` stand before this field.
const FIRST_AFTER_ERROR: &str = "version";

const TEXT_COLUMNS: [&str; 6] = ["types", "methods", "generic", "IL", "P/Invoke", "security"];

impl Assembly {
    pub(crate) fn of(source: &Source, image: &Image, identity: &Identity) -> Result<Self, Damage> {
        let (counts, description) = (Inventory::of(image)?, Description::of(image, identity));
        let package = source.nuget();
        Ok(Self {
            path: source.path().to_string_lossy().into_owned(),
            name: counts.name,
            mvid: Text(counts.mvid),
            types: counts.types,
            methods: counts.methods,
            generic_types: counts.generic_types,
            generic_methods: counts.generic_methods,
            type_specs: counts.type_specs,
            method_specs: counts.method_specs,
            pinvokes: counts.pinvokes,
            decl_security: counts.decl_security,
            decl_security_xml: counts.decl_security_xml,
            il_bodies: counts.il_bodies,
            il_instructions: counts.il_instructions,
            newobj: counts.newobj,
            generic_sites: counts.generic_sites,
            version: description.version.map(Text),
            target_framework: description.target_framework,
            public_key_token: description.public_key_token,
            culture: description.culture,
            kind: description.kind,
            entry_point: image.entry_point().is_some(),
            architecture: description.architecture,
            package_id: package.map(|it| it.id.clone()),
            package_version: package.map(|it| it.version.clone()),
            undecoded_bodies: counts.undecoded_bodies,
        })
    }

    fn read(source: &Source) -> Result<Self, Cause> {
        let image = source.open()?;
        Ok(Self::of(source, &image, &Identity::of(&image))?)
    }

    fn text_counts(&self) -> [u64; TEXT_COLUMNS.len()] {
        let generic = self.generic_types + self.generic_methods;
        [self.types, self.methods, generic, self.il_instructions, self.pinvokes, self.decl_security]
    }
}

/// Columns have a fixed width and the name comes last, so rows can be printed as they come.
impl Row for Assembly {
    fn fields(&self) -> impl Serialize {
        self
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let version = self.version.map(|it| it.0.to_string());
        let framework = self.target_framework.as_ref().map(|it| it.replace(",Version=v", " "));
        let remarks = version.into_iter().chain([self.kind.to_owned()]).chain(framework);
        let (counts, remarks) = (columns(self.text_counts().map(number)), Vec::from_iter(remarks));
        let (name, path) = (escape(&self.name), escape(&self.path));
        writeln!(out, "{counts}  {name} ({})  {FAINT}{path}{FAINT:#}", escape(&remarks.join(", ")))
    }
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    match args.format {
        Format::Text => list(&args.inputs, listing::Format::Text),
        Format::Jsonl => list(&args.inputs, listing::Format::Jsonl),
        Format::Csv => write_csv(&args.inputs),
    }
}

fn list(inputs: &Inputs, format: listing::Format) -> anyhow::Result<Status> {
    let mut out = Sink::stdout(format);
    out.heading(&format!("{}  assembly", columns(TEXT_COLUMNS)));
    let (mut totals, mut assemblies) = ([0; TEXT_COLUMNS.len()], 0);
    let status = inputs.stream(Assembly::read, |path: &Path, assembly| match assembly {
        Ok(it) => {
            totals.iter_mut().zip(it.text_counts()).for_each(|(total, count)| *total += count);
            assemblies += 1;
            if it.undecoded_bodies > 0 {
                let methods = counted(it.undecoded_bodies, "method", "methods");
                terminal::warning(format_args!(
                    "{}: the code of {methods} cannot be decoded",
                    it.path
                ));
            }
            out.row(&it)
        }
        Err(cause) if format == listing::Format::Jsonl => out.row(&Unread::new(path, cause)),
        Err(cause) => {
            if matches!(cause, Cause::Native) {
                terminal::note(format_args!("{}: skipped, as it is native", path.display()));
            }
            Ok(())
        }
    })?;
    if assemblies > 1 {
        let (totals, all) = (columns(totals.map(number)), counted(assemblies, "", "assemblies"));
        out.text(|out| writeln!(out, "{HEADING}{totals}  in {all}{HEADING:#}"))?;
    }
    out.flush()?;
    Ok(status)
}

fn write_csv(inputs: &Inputs) -> anyhow::Result<Status> {
    let Shape::Record(fields) = Assembly::shape() else { anyhow::bail!("a row has no fields") };
    let names = fields.into_iter().flat_map(|(name, _)| match name {
        FIRST_AFTER_ERROR => vec!["skipped", "error", name],
        _ => vec![name],
    });
    let mut out = csv::Writer::new(terminal::plain_stdout(), names.collect())?;
    let status = inputs.stream(Assembly::read, |path, assembly| match assembly {
        Ok(it) => out.row(&it),
        Err(cause) => out.row(&Unread::new(path, cause)),
    })?;
    out.flush()?;
    Ok(status)
}

fn columns(cells: [impl ToString; TEXT_COLUMNS.len()]) -> String {
    cells.map(|cell| format!("{:>10}", cell.to_string())).join(" ")
}
