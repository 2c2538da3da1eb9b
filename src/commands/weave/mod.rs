//! `cilplan weave`: copies in which the role checks that modern .NET ignores hold again.

mod mirror;
mod rows;

use std::path::{Path, PathBuf};

use cilplan_analyzer::pdb::Pdb;
use cilplan_analyzer::{Group, Workspace};
use cilplan_hosts::weave::weave;
use cilplan_model::permission::RoleCheck;
use cilplan_model::{Def, ModuleId, Token};
use cilplan_planner::security::weaving::{guarded_methods, missing_checks, unwoven};
use cilplan_rewriter::{Precompiled, Rewritten};

use self::mirror::Mirror;
use self::rows::Left;
use crate::analysis::AnalysisArgs;
use crate::listing::Format;
use crate::output::rows::{Page, Sink};
use crate::status::Status;
use crate::terminal::{self, FAINT, GOOD, counted, escape};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    analysis: AnalysisArgs,

    /// The directory to write the copies to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,

    /// How to print what was not woven
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

struct Weaver {
    mirror: Mirror,
    out: Sink,
    format: Format,
    status: Status,
    counts: Counts,
}

#[derive(Default)]
struct Counts {
    read: u64,
    assemblies: u64,
    methods: u64,
    unwoven: u64,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let mut analysis = args.analysis.open()?;
    // A role check is read from its own file alone.
    analysis.warns_of_missing_references = false;
    let mut weaver = Weaver {
        mirror: Mirror::new(analysis.workspace.input_paths(), &args.output)?,
        out: Sink::stdout(args.format),
        format: args.format,
        status: Status::FINE,
        counts: Counts::default(),
    };
    let status = analysis.for_each_wave(|workspace, wave, progress| {
        // A copy of what could not be read might be taken for a woven one.
        wave.errors.iter().for_each(|it| _ = weaver.mirror.claim(&it.path));
        for group in &wave.groups {
            for &module in &group.modules {
                progress.suspend(|| weaver.take(workspace, group, module))?;
            }
        }
        Ok(())
    })?;
    Ok(status.max(weaver.finish(&args.output)?))
}

impl Weaver {
    fn take(
        &mut self,
        workspace: &Workspace,
        group: &Group,
        module: ModuleId,
    ) -> anyhow::Result<()> {
        let path = workspace.source(module).path();
        if self.mirror.is_earlier_copy(path) {
            return Ok(());
        }
        self.counts.read += 1;
        let mut page = Page::new(self.format);
        page.heading(&path.to_string_lossy());
        let methods: Vec<_> = (guarded_methods(workspace, module).into_iter())
            .map(|method| (method, missing_checks(workspace, Def::new(module, method))))
            .filter(|(_, checks)| !checks.is_empty())
            .collect();
        if !methods.is_empty() || may_bypass_checks(workspace, group, module) {
            match self.rewrite(workspace, module, &methods) {
                Ok(copy) => self.describe(&mut page, &copy, methods.len() as u64)?,
                Err(error) => self.fail(&error.context(format!("{}: not woven", path.display()))),
            }
        }
        for check in &unwoven(workspace, module) {
            self.counts.unwoven += 1;
            page.row(&Left { workspace, module, check })?;
        }
        self.out.append(&page)?;
        Ok(self.out.flush()?)
    }

    fn rewrite(
        &mut self,
        workspace: &Workspace,
        module: ModuleId,
        methods: &[(Token, Vec<RoleCheck>)],
    ) -> anyhow::Result<Rewritten> {
        let (source, image) = (workspace.source(module), workspace.module(module).image());
        let targets = self.mirror.claim(source.path())?;
        let warn = |trouble: &dyn std::fmt::Display| {
            let path = source.path().display();
            terminal::warning(format_args!("{path}: its PDB was not updated, since it {trouble}"));
        };
        let pdb = Pdb::of(source, image).inspect_err(|it| warn(it)).ok().flatten();
        let copy = weave(image, methods, pdb.as_ref()).or_else(|error| {
            weave(image, methods, None).inspect(|_| warn(&format_args!("is {error}")))
        })?;
        for target in targets {
            if let Some(symbols) = &copy.symbols {
                let named = symbols.name.as_ref().map(|it| target.with_file_name(it));
                let named = named.filter(|it| it.extension().is_some_and(|it| it == "pdb"));
                let path = named.unwrap_or_else(|| target.with_extension("pdb"));
                self.mirror.write(&path, &symbols.bytes)?;
            }
            self.mirror.write(&target, &copy.assembly)?;
            if let Ok(original) = source.path().metadata() {
                std::fs::set_permissions(&target, original.permissions())?;
            } else {
                let target = target.display();
                terminal::warning(format_args!("{target} must be packed into its container again"));
            }
        }
        Ok(copy)
    }

    fn describe(&mut self, page: &mut Page, copy: &Rewritten, methods: u64) -> std::io::Result<()> {
        self.counts.assemblies += u64::from(methods > 0);
        self.counts.methods += methods;
        let losses = [
            (copy.lost_native_code, "ReadyToRun code, which could bypass a check"),
            (copy.lost_strong_name, "the strong-name signature; the public key stays"),
            (copy.lost_authenticode, "the Authenticode signature"),
        ];
        page.text(|out| {
            if methods > 0 {
                let methods = counted(methods, "method", "methods");
                writeln!(out, "  {GOOD}woven{GOOD:#}      {methods}")?;
            }
            let mut lost = losses.into_iter().filter(|it| it.0);
            lost.try_for_each(|(_, what)| writeln!(out, "  {FAINT}dropped{FAINT:#}    {what}"))
        })
    }

    fn fail(&mut self, error: &anyhow::Error) {
        terminal::error(format_args!("{error:#}"));
        self.status = Status::BAD_INPUT;
    }

    fn finish(mut self, output: &Path) -> anyhow::Result<Status> {
        let Counts { read, assemblies, methods, unwoven } = self.counts;
        if read == 0 {
            return Ok(self.status);
        }
        let errors: Vec<_> = self.mirror.copy_the_rest().filter_map(Result::err).collect();
        errors.iter().for_each(|error| self.fail(error));

        let methods = counted(methods, "method", "methods");
        let read = counted(read, "assembly", "assemblies");
        let unwoven = counted(unwoven, "check is", "checks are");
        let output = output.to_string_lossy();
        self.out.text(|out| {
            write!(out, "{GOOD}Wove{GOOD:#} {methods} in {assemblies} of {read}, ")?;
            writeln!(out, "into {}; {unwoven} not woven", escape(&output))
        })?;
        self.out.flush()?;
        Ok(self.status)
    }
}

/// Whether a module's precompiled code may hold a copy of a guarded method. The compiler can inline
/// across assemblies, and the file need not say that it did.
fn may_bypass_checks(workspace: &Workspace, group: &Group, module: ModuleId) -> bool {
    let precompiled = |it| Precompiled::of(workspace.module(it).image());
    let Some(kind) = precompiled(module) else { return false };
    // .NET stops a program in which one part of a composite image has changed.
    let is_composite = |&&it: &&ModuleId| precompiled(it) == Some(Precompiled::Composite);
    let parts =
        group.modules.iter().filter(|it| kind == Precompiled::Composite && is_composite(it));
    let reach = workspace.closure(parts.copied().chain([module]));
    reach.into_iter().any(|it| workspace.is_input(it) && !guarded_methods(workspace, it).is_empty())
}
