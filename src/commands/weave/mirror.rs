//! Where each file of the inputs goes in the output directory.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, bail, ensure};
use cilplan_analyzer::input::{Links, discover};
use cilplan_format::replace_file;
use walkdir::WalkDir;

use crate::terminal;

/// The copy of the inputs that is being made.
pub(super) struct Mirror {
    /// The real path of the output directory, if it was there before.
    earlier: Option<PathBuf>,
    /// For each input file, by its real path, where its copies go.
    targets: BTreeMap<PathBuf, Vec<PathBuf>>,
    /// The targets that must not get a plain copy, since they were written or refused.
    settled: BTreeSet<PathBuf>,
}

impl Mirror {
    /// Lists the files, and refuses a layout that would write over an input or twice to one place.
    pub(super) fn new(inputs: &[PathBuf], output: &Path) -> anyhow::Result<Self> {
        let name = output.display();
        ensure!(!output.exists() || output.is_dir(), "{name}: the output must be a directory");
        let (earlier, mut sources) = (fs::canonicalize(output).ok(), BTreeMap::new());
        for (path, relative) in inputs.iter().flat_map(|input| files_of(input, earlier.as_deref()))
        {
            // What cannot be read is reported with the inputs.
            let Ok(real) = fs::canonicalize(&path) else { continue };
            let target = output.join(relative);
            let (first, known) =
                sources.entry(target.clone()).or_insert((path.clone(), real.clone()));
            if *known != real {
                let [a, b, target] = [(&*first).min(&path), (&*first).max(&path), &target];
                let [a, b, target] = [a, b, target].map(|it| it.display());
                bail!("{a} and {b} would both be written to {target}; weave them apart");
            }
        }
        let mut mirror = Self { earlier, targets: BTreeMap::new(), settled: BTreeSet::new() };
        for (target, (_, real)) in sources {
            mirror.targets.entry(real).or_default().push(target);
        }
        mirror.targets.values().flatten().try_for_each(|it| mirror.spare_inputs(it))?;
        Ok(mirror)
    }

    /// Whether a file was only found because the output directory lies inside an input.
    pub(super) fn is_earlier_copy(&self, file: &Path) -> bool {
        let (Some(output), Ok(real)) = (&self.earlier, fs::canonicalize(file)) else {
            return false;
        };
        real.starts_with(output) && !self.targets.contains_key(&real)
    }

    /// Where the changed copies of an assembly go. Neither it nor its container is copied as it is.
    pub(super) fn claim(&mut self, assembly: &Path) -> anyhow::Result<Vec<PathBuf>> {
        if let Some(targets) = self.settle(assembly) {
            return Ok(targets);
        }
        for folder in assembly.ancestors() {
            let container = folder.to_str().and_then(|it| it.strip_suffix('!'));
            let Some(targets) = container.and_then(|it| self.settle(it.as_ref())) else { continue };
            let inside = assembly.strip_prefix(folder)?;
            let goes_down = inside.components().all(|it| matches!(it, Component::Normal(_)));
            ensure!(goes_down, "its name leads out of the output directory");
            let unpacked = |mut target: PathBuf| {
                target.as_mut_os_string().push("!");
                target.join(inside)
            };
            return Ok(targets.into_iter().map(unpacked).collect());
        }
        bail!("name its file, or the whole container that holds it")
    }

    /// Keeps a file from being copied as it is, and gives the places that it would have gone to.
    fn settle(&mut self, file: &Path) -> Option<Vec<PathBuf>> {
        let targets = self.targets.get(&fs::canonicalize(file).ok()?)?;
        self.settled.extend(targets.iter().cloned());
        Some(targets.clone())
    }

    pub(super) fn write(&mut self, target: &Path, bytes: &[u8]) -> anyhow::Result<()> {
        self.spare_inputs(target)?;
        self.settled.insert(target.to_owned());
        replace_file(target, |out| out.write_all(bytes))
            .with_context(|| format!("cannot write {}", target.display()))
    }

    /// Copies each file that has not been settled, with a result for each.
    pub(super) fn copy_the_rest(&self) -> impl Iterator<Item = anyhow::Result<()>> {
        let all = self.targets.iter().flat_map(|(from, to)| to.iter().map(move |to| (from, to)));
        all.filter(|(_, to)| !self.settled.contains(*to)).map(|(from, to)| {
            copy(from, to)
                .with_context(|| format!("{}: cannot copy it to {}", from.display(), to.display()))
        })
    }

    fn spare_inputs(&self, target: &Path) -> anyhow::Result<()> {
        let is_input = fs::canonicalize(target).is_ok_and(|real| self.targets.contains_key(&real));
        ensure!(!is_input, "{}: the output would replace an input", target.display());
        Ok(())
    }
}

/// The files that an input stands for, each with its path below the output directory.
fn files_of(input: &Path, earlier: Option<&Path>) -> Vec<(PathBuf, PathBuf)> {
    if !input.is_dir() {
        // A manifest brings its modules.
        let sources = discover(&[input.to_owned()], Links::Follow).sources;
        let modules = sources.iter().map(|it| it.path().to_owned());
        let files = modules.chain([input.to_owned()]).flat_map(|it| [it.with_extension("pdb"), it]);
        let named = |path: PathBuf| Some((path.clone(), path.file_name()?.into()));
        return files.filter(|it| it.is_file()).filter_map(named).collect();
    }
    let is_output = |it: &walkdir::DirEntry| {
        it.file_type().is_dir() && fs::canonicalize(it.path()).is_ok_and(|it| Some(&*it) == earlier)
    };
    let entries = WalkDir::new(input).min_depth(1).into_iter().filter_entry(|it| !is_output(it));
    let mut files = Vec::new();
    for entry in entries.flatten().filter(|it| !it.file_type().is_dir()) {
        match entry.path().strip_prefix(input) {
            Ok(below) if entry.path().is_file() => files.push((entry.path().into(), below.into())),
            _ => terminal::warning(format_args!(
                "{}: not copied, since it is not a file",
                entry.path().display()
            )),
        }
    }
    files
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let mut file = File::open(from)?;
    replace_file(to, |out: &mut dyn Write| io::copy(&mut file, out).map(drop))?;
    // A program's launcher must stay executable.
    fs::set_permissions(to, file.metadata()?.permissions())
}
