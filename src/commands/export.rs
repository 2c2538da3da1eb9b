//! `cilplan export`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use cilplan_analyzer::{Bytes, Image};
use cilplan_format::{Plan, is_stream, replace_file};
use cilplan_hosts::aotprofile::Profile;
use cilplan_hosts::coreclr;
use cilplan_hosts::roots::Roots;

use crate::status::Status;
use crate::terminal::{self, GOOD, counted, escape};

const SHARED: &str = "need no entry: Mono shares their code";

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A plan made with --entry-point or --profile
    plan: PathBuf,

    /// What to write
    #[arg(long)]
    format: Format,

    /// Where to write it
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    /// A file for `mono --aot=profile=FILE`
    Aotprofile,
    /// A directory with the plan, and a hook to name in DOTNET_STARTUP_HOOKS
    StartupHook,
    /// An assembly that names the instances which `mono --aot=full` would miss
    Roots,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let plan = Plan::open(&args.plan)?;
    plan.verify()?;
    ensure!(
        !plan.programs()?.is_empty(),
        "{}: the plan has no instances; plan a program with --entry-point or --profile",
        args.plan.display()
    );
    match args.format {
        Format::Aotprofile => aot_profile(&plan, args)?,
        Format::StartupHook => startup_hook(&plan, &args.output)?,
        Format::Roots => roots(&plan, args)?,
    }
    Ok(Status::FINE)
}

fn aot_profile(plan: &Plan, args: &Args) -> anyhow::Result<()> {
    let path = &args.output;
    crate::output::check_destination(path, "profile")?;
    let profile = Profile::of(plan)?;
    ensure!(
        profile.foreign == 0
            || profile.listed + profile.shared + profile.mixed + profile.unnamed > 0,
        "{}: the plan is of a program for .NET, and only Mono reads an AOT profile; \
         use --format startup-hook",
        args.plan.display()
    );
    replace_file(path, |out| out.write_all(&profile.bytes))
        .with_context(|| format!("{}: cannot write the profile", path.display()))?;

    let mut out = terminal::summary_of(path);
    let instances = counted(profile.listed, "instance", "instances");
    writeln!(out, "{GOOD}Exported{GOOD:#} a profile of {instances}")?;
    let fates = [
        (profile.shared, SHARED),
        (profile.mixed, "left out: they mix value types and reference types"),
        (profile.unnamed, "left out: the format cannot name one of their types"),
        (profile.foreign, "left out: their program is for .NET, not Mono"),
    ];
    write_fates(&mut out, &fates)?;
    writeln!(out, "To use it, run")?;
    writeln!(out, "  mono --aot=profile={} ASSEMBLY...", escape(&path.to_string_lossy()))?;
    Ok(out.flush()?)
}

fn roots(plan: &Plan, args: &Args) -> anyhow::Result<()> {
    let (path, source) = (&args.output, args.plan.display());
    let earlier = Bytes::open(path).and_then(Image::parse);
    if !earlier.is_ok_and(|it| Roots::wrote(it.metadata())) {
        crate::output::check_destination(path, "roots")?;
    }
    // Mono finds an assembly by the name of its file.
    let name = path.file_stem().filter(|_| !is_stream(path)).unwrap_or("Roots".as_ref());
    let name = name.to_string_lossy();
    let roots = Roots::of(plan, &name)?.with_context(|| {
        format!(
            "{source}: the plan has no roots, since its program is for .NET and not for Mono, \
             or since an earlier cilplan made it and it must be made again"
        )
    })?;
    replace_file(path, |out| out.write_all(&roots.bytes))
        .with_context(|| format!("{}: cannot write the roots", path.display()))?;
    if roots.left_out.is_truncated {
        terminal::warning(format_args!(
            "{source}: a budget cut the search short, so roots may be missing"
        ));
    }
    if roots.other_programs > 0 {
        let programs = counted(roots.other_programs, "program", "programs");
        terminal::note(format_args!("left out {programs} for .NET"));
    }

    let mut out = terminal::summary_of(path);
    let instances = counted(roots.listed, "instance", "instances");
    writeln!(out, "{GOOD}Exported{GOOD:#} an assembly that calls {instances}")?;
    let fates = [
        (roots.left_out.shared, SHARED),
        (roots.left_out.found_by_mono, "need no entry: Mono finds them by itself"),
        (roots.left_out.unknown, "left out: one of their types is not known"),
    ];
    write_fates(&mut out, &fates)?;
    writeln!(
        out,
        "To use it, have the program call Assembly.Load(\"{}\") first, and run",
        escape(&name)
    )?;
    writeln!(out, "  mono --aot=full {}", escape(&path.to_string_lossy()))?;
    Ok(out.flush()?)
}

fn write_fates(out: &mut dyn Write, fates: &[(u64, &str)]) -> std::io::Result<()> {
    let mut fates = fates.iter().filter(|(count, _)| *count > 0);
    fates.try_for_each(|&(count, fate)| writeln!(out, "  {} {fate}", terminal::number(count)))
}

fn startup_hook(plan: &Plan, directory: &Path) -> anyhow::Result<()> {
    let mut preloads = 0;
    for (program, _) in plan.programs()? {
        preloads += plan.preloads(program)?.len() as u64;
    }
    let hook = coreclr::export(plan, directory)?;
    if preloads == 0 {
        terminal::warning(
            "the hook has nothing to compile: the program is for .NET Framework or Mono, its \
             references are missing, or none of its instances is likely enough; try --profile",
        );
    }

    let mut out = terminal::styled_stdout();
    let instances = counted(preloads, "instance", "instances");
    writeln!(out, "{GOOD}Exported{GOOD:#} a hook that compiles {instances} early. To use it, set")?;
    writeln!(out, "  DOTNET_STARTUP_HOOKS={}", escape(&hook.to_string_lossy()))?;
    Ok(out.flush()?)
}
