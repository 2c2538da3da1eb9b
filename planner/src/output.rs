//! Where passes put their records.

use std::borrow::Cow;
use std::io;

use cilplan_analyzer::{Reference, Workspace};
use cilplan_format::inventory::Manifest;
use cilplan_format::{PlanWriter, Record, Scope, TermSource};
use cilplan_model::notation::{Names, Overload, RowName};
use cilplan_model::{Def, ModuleId, ModuleKey, Types};

/// The plan that is being written, with the workspace that gives meaning to its records.
#[derive(Clone, Copy)]
pub(crate) struct Output<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) writer: &'a PlanWriter,
}

impl Output<'_> {
    /// Adds records, from any thread. They may belong to, and mention, any module in the closure
    /// of the inputs so far.
    pub(crate) fn add<R: Record>(self, scope: impl Into<Scope>, records: Vec<R>) -> io::Result<()> {
        self.writer.add(&self, scope, records)
    }

    pub(crate) fn add_names(self, module: ModuleId) -> io::Result<()> {
        self.writer.add_names(&self, module)
    }

    pub(crate) fn declare(self, module: ModuleId, is_input: bool) {
        self.writer.declare(self.key(module), self.workspace.fingerprint(module), is_input);
    }

    pub(crate) fn add_manifest(self, module: ModuleId) -> io::Result<()> {
        let (identity, references) =
            (self.workspace.identity(module), self.workspace.references(module));
        let mut manifest = Manifest::default();
        manifest.name.clone_from(&identity.name);
        manifest.version = identity.version;
        manifest.is_reference_assembly = identity.is_reference_assembly;
        manifest.references = references.iter().filter_map(Reference::found).collect();
        manifest.missing_references =
            references.iter().filter_map(Reference::missing).map(str::to_owned).collect();
        self.add(module, vec![manifest])
    }
}

impl TermSource for Output<'_> {
    fn types(&self) -> &Types {
        self.workspace.types()
    }

    fn key(&self, module: ModuleId) -> ModuleKey {
        self.workspace.key(module)
    }
}

impl Names for Output<'_> {
    fn types(&self) -> &Types {
        self.workspace.types()
    }

    fn row_name(&self, def: Def) -> Option<RowName<'_>> {
        self.workspace.row_name(def)
    }

    fn parameter_names(&self, def: Def) -> Vec<Cow<'_, str>> {
        self.workspace.parameter_names(def)
    }

    fn overload(&self, member: Def) -> Option<Overload> {
        self.workspace.overload(member)
    }
}
