//! Findings, in each format of `check`.

mod github;
mod jsonl;
mod line_hash;
mod msbuild;
mod sarif;
mod sources;
mod text;

use std::io::{self, Write};

use cilplan_checks::{Finding, Location, Step};

pub(crate) use self::sources::SourceRoot;
pub(crate) use self::text::Brevity;

/// How findings are printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// For people
    #[default]
    Text,
    /// One JSON object a line
    Jsonl,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations of GitHub Actions
    Github,
    /// Errors and warnings of MSBuild and Visual Studio
    Msbuild,
}

impl Format {
    /// Writes the findings. `is_complete` says whether every input could be read.
    pub(crate) fn write(
        self,
        out: &mut dyn Write,
        findings: &[Finding],
        is_complete: bool,
        brevity: Brevity,
    ) -> io::Result<()> {
        let (here, checkout) = (SourceRoot::working_directory(), SourceRoot::checkout());
        match self {
            Self::Text => text::write(out, findings, &here, brevity),
            Self::Jsonl => jsonl::write(out, findings),
            Self::Sarif => sarif::write(out, findings, &checkout, is_complete),
            Self::Github => github::write(out, findings, &checkout),
            Self::Msbuild => msbuild::write(out, findings, &here),
        }?;
        out.flush()
    }
}

/// The cure for one finding, as a phrase that starts in lower case like its message.
fn help(finding: &Finding) -> String {
    finding.help.clone().unwrap_or_else(|| {
        let mut cure = finding.rule.short_cure();
        if cure.as_bytes().get(1).is_some_and(u8::is_ascii_lowercase) {
            cure[..1].make_ascii_lowercase();
        }
        cure
    })
}

/// A step as a sentence that starts with its member.
fn sentence(step: &Step) -> String {
    let mark = if step.grows { " (grows)" } else { "" };
    format!("`{}` {}{mark}", step.location.name, step.message)
}

/// The steps and copies of a finding, as lines of plain text that are yet to be escaped.
fn details(finding: &Finding, place: impl Fn(&Location) -> String) -> impl Iterator<Item = String> {
    let steps = finding.steps.iter().zip(1..).map(move |(step, number)| {
        let has_place =
            step.location.source.is_some() || step.location.path != finding.location.path;
        let place = has_place.then(|| format!(", at {}", place(&step.location)));
        format!("{number}. {}{}", sentence(step), place.unwrap_or_default())
    });
    let paths = || [&finding.location.path].into_iter().chain(&finding.copies);
    let copies = (!finding.copies.is_empty()).then(paths).into_iter().flatten();
    steps.chain(copies.map(|path| format!("in {path}")))
}
