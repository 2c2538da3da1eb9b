//! The interfaces that a type implements.

use cilplan_model::{Arguments, Def, ModuleId, Table, Type, TypeId, limits};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::Workspace;
use crate::metadata::rows;

/// Some interfaces, each once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Interfaces {
    /// The interfaces with their arguments, nearest first.
    pub types: Vec<TypeId>,
    /// Whether there may be more, because one is unresolved or the limit was reached.
    pub is_partial: bool,
}

type Found = IndexSet<TypeId, FxBuildHasher>;

static UNKNOWN: Interfaces = Interfaces { types: Vec::new(), is_partial: true };

impl Workspace {
    /// The interfaces that a definition lists, and those that they extend, in terms of its own
    /// parameters. Those of its base types are left out.
    pub fn declared_interfaces(&self, def: Def) -> &Interfaces {
        let module = self.module(def.module);
        if !def.token.is(Table::TypeDef) || !module.metadata().contains(def.token) {
            return &UNKNOWN;
        }
        module.caches.interfaces.get_or_insert_with(def.token, || {
            let types = self.types();
            let mut found: Found = self.listed_interfaces(def).collect();
            let (mut next, mut is_partial) = (0, false);
            while let Some(&interface) = found.get_index(next) {
                next += 1;
                match types.get(interface) {
                    Type::Named(def, arguments)
                        if def.is_resolved() && found.len() <= limits::INTERFACES =>
                    {
                        let inherit = |ty| types.substitute(ty, Arguments::of_class(arguments));
                        found.extend(self.listed_interfaces(def).map(inherit));
                    }
                    _ => is_partial = true,
                }
            }
            Interfaces { types: found.into_iter().collect(), is_partial }
        })
    }

    /// All interfaces of a type, with the arguments that it gives them. The generic ones that the
    /// runtime adds to arrays are left out.
    pub fn interfaces(&self, ty: TypeId, seen_from: ModuleId) -> Interfaces {
        let types = self.types();
        let own = match self.definition_of(ty, seen_from) {
            _ if ty == TypeId::OBJECT => return Interfaces::default(),
            Some(def) => self.own_interfaces(def),
            None => &UNKNOWN,
        };
        let arguments = Arguments::of_class(types.arguments_of(ty));
        let found: Found = own.types.iter().map(|&it| types.substitute(it, arguments)).collect();
        let is_partial = own.is_partial || matches!(types.get(ty), Type::Vector(_));
        Interfaces { types: found.into_iter().collect(), is_partial }
    }

    /// All interfaces of a definition, in terms of its own parameters. Each class starts from the
    /// answer of its base, so that a deep hierarchy costs no more than its size.
    pub(crate) fn own_interfaces(&self, def: Def) -> &Interfaces {
        let cache = |def: Def| &self.module(def.module).caches.all_interfaces;
        let base_of = |def: Def| self.base_type(def).filter(|&base| base != TypeId::OBJECT);
        let parent = |&def: &Def| self.definition_of(base_of(def)?, def.module);
        let is_new = |&def: &Def| cache(def).get(def.token).is_none();
        let new: Vec<Def> = std::iter::successors(Some(def), parent).take_while(is_new).collect();
        for class in new.into_iter().rev() {
            let declared = self.declared_interfaces(class);
            let inherited =
                base_of(class).map(|it| self.interfaces(it, class.module)).unwrap_or_default();
            let found: Found = declared.types.iter().chain(&inherited.types).copied().collect();
            let is_partial =
                declared.is_partial || inherited.is_partial || found.len() > limits::INTERFACES;
            let types = found.into_iter().take(limits::INTERFACES).collect();
            cache(class).insert(class.token, Interfaces { types, is_partial });
        }
        cache(def).get(def.token).unwrap_or(&UNKNOWN)
    }

    pub(crate) fn listed_interfaces(&self, def: Def) -> impl Iterator<Item = TypeId> {
        let rows = self.metadata(def).rows_of::<rows::InterfaceImpl>(def.token);
        rows.map(move |row| self.resolve_type(def.module, row.interface()))
    }
}
