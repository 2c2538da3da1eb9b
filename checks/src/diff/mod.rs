//! What changed between two releases: capabilities, guards, imports, references and API.
//!
//! Each [`Release`] takes the waves of a workspace of its own. [`changes`] then pairs their
//! assemblies, framework by framework, and compares each pair.

mod api;
mod capabilities;
mod change;
mod framework;
mod guards;
mod manifest;
mod pairing;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cilplan_analyzer::{Wave, Workspace};
use cilplan_model::ModuleId;
use rayon::prelude::*;

pub use self::change::{Change, Concern, Direction, Kind};
use self::pairing::Pair;
use crate::capabilities::{Roots, Row};

/// The assemblies of one file, folder or package.
#[derive(Debug)]
pub struct Release {
    root: PathBuf,
    modules: Vec<ModuleId>,
    capabilities: BTreeMap<String, Vec<Row>>,
}

impl Release {
    /// A release whose files lie in or below `root`.
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), modules: Vec::new(), capabilities: BTreeMap::new() }
    }

    /// Takes in the inputs of its workspace's current wave.
    pub fn add(&mut self, workspace: &Workspace, wave: &Wave) {
        self.modules.extend(wave.modules());
        let groups = wave.groups.par_iter().with_max_len(1);
        let rows =
            groups.flat_map(|it| crate::capabilities::rows(workspace, it, Roots::Everything));
        for row in rows.collect::<Vec<_>>() {
            self.capabilities.entry(row.path.clone()).or_default().push(row);
        }
    }

    /// Whether it has no assembly that could be read.
    pub fn is_empty(&self) -> bool {
        self.modules.is_empty()
    }

    fn assemblies<'a>(&'a self, workspace: &'a Workspace) -> Vec<Assembly<'a>> {
        let root = self.root.to_string_lossy();
        let assembly = |&module: &ModuleId| {
            let path = workspace.source(module).path().to_string_lossy();
            let within = path.strip_prefix(&*root).unwrap_or(&path).replace('\\', "/");
            let folder =
                within.trim_start_matches(['!', '/']).rsplit_once('/').unwrap_or_default().0;
            let capabilities = self.capabilities.get(&*path).map_or(&[][..], Vec::as_slice);
            Assembly { workspace, module, folder: folder.to_owned(), capabilities }
        };
        self.modules.iter().map(assembly).collect()
    }
}

/// One assembly of a release.
struct Assembly<'a> {
    workspace: &'a Workspace,
    module: ModuleId,
    /// Its folder within the release, such as `lib/net8.0`.
    folder: String,
    capabilities: &'a [Row],
}

impl<'a> Assembly<'a> {
    fn identity(&self) -> &'a cilplan_analyzer::Identity {
        self.workspace.identity(self.module)
    }

    fn metadata(&self) -> &'a cilplan_analyzer::metadata::Metadata {
        self.workspace.module(self.module).metadata()
    }
}

/// All differences, the gravest first. One that several frameworks share is given once.
pub fn changes(old: (&Workspace, &Release), new: (&Workspace, &Release)) -> Vec<Change> {
    let (old, new) = (old.1.assemblies(old.0), new.1.assemblies(new.0));
    let pairs = pairing::pairs(&old, &new);
    let mut all: Vec<_> = pairs.par_iter().with_max_len(1).flat_map_iter(compare).collect();
    all.sort_by(|a, b| a.order().cmp(&b.order()));
    all.dedup_by(|later, earlier| {
        let is_same = later.order() == earlier.order();
        if is_same {
            earlier.folders.append(&mut later.folders);
        }
        is_same
    });
    all
}

fn compare(pair: &Pair<'_>) -> Vec<Change> {
    let mut changes = Vec::from_iter(pair.presence());
    if let Some(new) = pair.new {
        capabilities::compare(pair.old, new, &mut changes);
        manifest::compare_imports(pair.old, new, &mut changes);
        if let Some(old) = pair.old {
            manifest::compare(old, new, &mut changes);
            guards::compare(old, new, &mut changes);
            api::compare(old, new, &mut changes);
        }
    }
    if let Some(assembly) = pair.subject() {
        for change in &mut changes {
            change.assembly.clone_from(&assembly.identity().name);
            change.folders.extend(Some(&assembly.folder).filter(|it| !it.is_empty()).cloned());
        }
    }
    changes
}
