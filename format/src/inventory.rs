//! Records that describe the plan itself: its settings, its modules, and the names that its
//! terms are shown by. Section kinds 1 to 15.

use std::borrow::Cow;

use cilplan_model::notation::{Names, Overload, RowName};
use cilplan_model::{Def, ModuleId, Token, Types, Version};
use serde::{Deserialize, Serialize};

use crate::container::Kind;
pub use crate::omissions::Omissions;
use crate::overloads::Overloads;
use crate::{Plan, Record, Renumber, Result, Scope};

pub(crate) const KINDS: &[Kind] = &[
    Kind::of::<Settings>(),
    Kind::of::<Manifest>(),
    Kind::of::<Name>(),
    Kind::of::<Overloads>(),
    Kind::of::<Omissions>(),
];

/// The options that the plan was made with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    /// The depth up to which slots may be eager.
    pub eager_depth: u32,
    /// Whether allocations and instances cover only what the entry points reach.
    pub entry_point: bool,
    /// Whether the allocation pass ran.
    pub has_allocations: bool,
}

impl Record for Settings {
    const KIND: u32 = 1;

    fn key(&self) -> u32 {
        0
    }

    fn renumber(&mut self, _: &mut dyn Renumber) {}
}

/// What a module is called, and what its references were resolved to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Manifest {
    /// The assembly's name, or the module's if it has no assembly manifest.
    pub name: String,
    /// The assembly's version.
    pub version: Version,
    /// Whether it is a reference assembly, whose bodies say nothing.
    pub is_reference_assembly: bool,
    /// The modules that its references were resolved to.
    pub references: Vec<ModuleId>,
    /// The names of the references that were not found.
    pub missing_references: Vec<String>,
}

impl Record for Manifest {
    const KIND: u32 = 2;

    fn key(&self) -> u32 {
        0
    }

    fn renumber(&mut self, ids: &mut dyn Renumber) {
        self.references.iter_mut().for_each(|module| ids.module(module));
    }
}

/// The name of a type, method or field that another record mentions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Name {
    token: Token,
    parent: Token,
    namespace: String,
    name: String,
    parameters: Vec<String>,
}

impl Name {
    pub(crate) fn new(token: Token, row: RowName<'_>, parameters: Vec<Cow<'_, str>>) -> Self {
        Self {
            token,
            parent: row.parent,
            namespace: row.namespace.into_owned(),
            name: row.name.into_owned(),
            parameters: parameters.into_iter().map(Cow::into_owned).collect(),
        }
    }
}

impl Record for Name {
    const KIND: u32 = 3;
    const PER_SECTION: usize = 1024;

    fn key(&self) -> u32 {
        self.token.raw()
    }

    fn renumber(&mut self, _: &mut dyn Renumber) {}
}

impl Plan {
    /// The options that the plan was made with.
    pub fn settings(&self) -> Result<&Settings> {
        self.record(Scope::Plan, 0)?.ok_or_else(|| self.inconsistent("the settings are missing"))
    }

    /// The name and references of a module.
    pub fn manifest(&self, module: ModuleId) -> Result<&Manifest> {
        self.record(module, 0)?.ok_or_else(|| self.inconsistent("a module has no manifest"))
    }

    /// Names are only for display, so a damaged section leaves a token unnamed.
    fn name(&self, def: Def) -> Option<&Name> {
        self.record(def.module, def.token.raw()).ok().flatten()
    }
}

impl Names for Plan {
    fn types(&self) -> &Types {
        Plan::types(self)
    }

    fn row_name(&self, def: Def) -> Option<RowName<'_>> {
        self.name(def).map(|name| RowName {
            namespace: Cow::from(&name.namespace),
            name: Cow::from(&name.name),
            parent: name.parent,
        })
    }

    fn parameter_names(&self, def: Def) -> Vec<Cow<'_, str>> {
        self.name(def).iter().flat_map(|name| &name.parameters).map(Cow::from).collect()
    }

    fn overload(&self, member: Def) -> Option<Overload> {
        self.method_overload(member).map(Overload::Method)
    }
}
