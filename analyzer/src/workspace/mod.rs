//! The inputs of one run, and everything that they reference.

mod admission;
pub mod binding;
mod cache;
mod catalog;
mod closure;
mod identity;
mod module;
mod warning;
mod waves;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use cilplan_model::{Fingerprint, ModuleId, Types};

use self::binding::Binder;
pub use self::cache::{Facts, RowCache};
use self::catalog::Catalog;
pub use self::closure::Reference;
pub(crate) use self::identity::CORE_LIBRARIES;
pub use self::identity::{Family, Identity};
pub use self::module::Module;
use self::warning::Warnings;
pub use self::warning::{Warning, WarningKind};
use self::waves::Schedule;
pub use self::waves::{Group, Wave};
use crate::input::{Exclusions, Links, Source, discover, discover_except};

/// Where a workspace looks for references.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WorkspaceOptions {
    /// Files, directories and packages to search after a referrer's own directory.
    pub references: Vec<PathBuf>,
    /// Whether to leave out the installed .NET, Mono and .NET Framework.
    pub no_default_references: bool,
    /// The files that are no inputs. They can still be found as references.
    pub exclusions: Exclusions,
    /// The runtime identifier, such as `win-x64`, whose assets apply. By default, this machine's.
    pub rid: Option<String>,
    /// Whether an input can be a reference only of its own deployment and its own container, so
    /// that no result depends on what else is in the batch.
    pub isolate_inputs: bool,
}

/// A set of inputs and their references, with one interner for all their types.
///
/// Files are opened when they are first needed. Threads may share a workspace between two calls of
/// [`next_wave`](Self::next_wave), and no answer depends on the order of the questions.
pub struct Workspace {
    types: Types,
    catalog: Catalog,
    paths: Vec<PathBuf>,
    inputs: Vec<ModuleId>,
    binder: Binder,
    schedule: Schedule,
    warnings: Warnings,
    lasting_facts: Facts,
    /// Stands in for a file that was readable, was unloaded, and can no longer be read.
    vanished: OnceLock<Module>,
}

impl Workspace {
    /// Lists the inputs. Paths that cannot be read are reported with the first wave.
    pub fn new(paths: &[PathBuf], options: &WorkspaceOptions) -> Self {
        let mut found = discover_except(paths, Links::Follow, &options.exclusions);
        let mut references = discover(&options.references, Links::Follow);
        found.errors.append(&mut references.errors);

        let mut catalog = Catalog::default();
        let inputs = catalog.register(found.sources);
        let references = catalog.register(references.sources);
        Self {
            types: Types::new(),
            binder: Binder::new(&catalog, &references, &inputs, options),
            schedule: Schedule::new(&catalog, &inputs, found.errors),
            catalog,
            paths: paths.to_vec(),
            inputs,
            warnings: Warnings::default(),
            lasting_facts: Facts::default(),
            vanished: OnceLock::new(),
        }
    }

    /// The interner of all types that this workspace hands out.
    #[inline]
    pub fn types(&self) -> &Types {
        &self.types
    }

    /// What passes keep from wave to wave. It may hold no type ids, and must bound its own size.
    #[doc(hidden)]
    pub fn lasting_facts(&self) -> &Facts {
        &self.lasting_facts
    }

    /// The files, directories and packages that it was given as inputs.
    pub fn input_paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// Whether a module is among the inputs, of this wave or another.
    pub fn is_input(&self, id: ModuleId) -> bool {
        // They were the first to be given ids.
        id.index() < self.inputs.len()
    }

    /// The files among the inputs, each once, whether or not they turn out to be assemblies.
    pub fn input_sources(&self) -> impl ExactSizeIterator<Item = &Source> {
        self.inputs.iter().map(|&id| self.source(id))
    }

    /// The input that was named or found by this path.
    pub(crate) fn input_at(&self, path: &Path) -> Option<ModuleId> {
        self.inputs.iter().copied().find(|&id| self.source(id).path() == path)
    }

    /// A module that this workspace has named, which is loaded if need be.
    #[inline]
    pub fn module(&self, id: ModuleId) -> &Module {
        self.catalog.load(id).unwrap_or_else(|cause| {
            self.warn(id, WarningKind::Lost, format!("can no longer be read: {cause}"));
            self.vanished.get_or_init(Module::default)
        })
    }

    /// The file that a module is read from.
    pub fn source(&self, id: ModuleId) -> &Source {
        &self.catalog.slot(id).source
    }

    /// What a module says of itself.
    pub fn identity(&self, id: ModuleId) -> &Identity {
        self.catalog.identity(id).unwrap_or(&identity::NAMELESS)
    }

    /// The MVID, length and content hash of a module's file.
    pub fn fingerprint(&self, id: ModuleId) -> Fingerprint {
        self.catalog.fingerprint(id)
    }
}
