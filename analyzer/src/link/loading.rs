//! Whether a type can be loaded.

use cilplan_model::{Def, ModuleId, Table, Token, TypeId};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::access::User;
use super::mentions::{Mention, Role, Sort};
use super::references::Link;
use super::{Access, Fault, Kind, Misuse};
use crate::metadata::rows;
use crate::{RowCache, Workspace};

/// What loading one type takes, leaving aside what the types that it needs take in turn.
#[derive(Default)]
pub(super) struct Loading {
    pub(super) faults: Vec<Fault>,
    /// The types that are loaded with it.
    pub(super) needs: Vec<Def>,
}

/// A framework and a reference assembly have none: their types are taken to load.
struct Loadings(Option<RowCache<Loading>>);

/// The types that cannot be loaded, each with a fault and the type that has it.
pub(super) type Unloadable = FxHashMap<Def, (Fault, Def)>;

impl Workspace {
    /// Those among the types that a module defines or names that cannot be loaded.
    pub(super) fn unloadable_types(&self, module: ModuleId) -> Unloadable {
        let metadata = self.module(module).metadata();
        let named = metadata.tokens(Table::TypeDef).chain(metadata.tokens(Table::TypeRef));
        let mut types: IndexSet<Def, FxBuildHasher> =
            named.filter_map(|it| self.link_type(Def::new(module, it)).found()).collect();
        let (mut failing, mut needed_by) = (Vec::new(), Vec::new());
        let mut next = 0;
        while let Some(&ty) = types.get_index(next) {
            let loading = self.loading(ty);
            let fault = loading.faults.iter().find(|it| it.stops_loading());
            failing.extend(fault.map(|&fault| (next, (fault, ty))));
            needed_by.extend(loading.needs.iter().map(|&it| (types.insert_full(it).0, next)));
            next += 1;
        }
        needed_by.sort_unstable();

        // Breadth first, so that each type gets the nearest fault.
        let mut unloadable: Unloadable =
            failing.iter().map(|&(ty, cause)| (types[ty], cause)).collect();
        let mut next = 0;
        while let Some(&(ty, cause)) = failing.get(next) {
            let users = &needed_by[needed_by.partition_point(|it| it.0 < ty)..];
            for &(_, user) in users.iter().take_while(|it| it.0 == ty) {
                unloadable.entry(types[user]).or_insert_with(|| {
                    failing.push((user, cause));
                    cause
                });
            }
            next += 1;
        }
        unloadable
    }

    pub(super) fn loading(&self, ty: Def) -> &Loading {
        static TRUSTED: Loading = Loading { faults: Vec::new(), needs: Vec::new() };
        let module = self.module(ty.module);
        let loadings = module.facts(|| {
            let is_framework =
                self.is_platform(ty.module) && !self.is_input(self.original(ty.module));
            let is_checked = !is_framework && !self.identity(ty.module).is_reference_assembly;
            Loadings(is_checked.then(|| RowCache::new(module.metadata().count(Table::TypeDef))))
        });
        let Some(loadings) = &loadings.0 else { return &TRUSTED };
        loadings.get_or_insert_with(ty.token, || {
            let mut loader = Loader { workspace: self, ty, loading: Loading::default() };
            loader.load();
            loader.loading
        })
    }
}

struct Loader<'w> {
    workspace: &'w Workspace,
    ty: Def,
    loading: Loading,
}

impl Loader<'_> {
    fn load(&mut self) {
        let (workspace, ty) = (self.workspace, self.ty);
        let metadata = workspace.metadata(ty);
        let row = metadata.row::<rows::TypeDef>(ty.token);
        if !row.extends().is_nil() {
            self.inherit(row.extends(), Kind::Class);
        }
        for interface in metadata.rows_of::<rows::InterfaceImpl>(ty.token) {
            self.inherit(interface.interface(), Kind::Interface);
        }
        // What follows would only tell of the same change again.
        let has_supertypes = self.loading.faults.is_empty();
        metadata.fields_of(ty.token).for_each(|field| self.lay_out(self.def(field)));
        let owners =
            metadata.methods_of(ty.token).chain([ty.token]).map(|it| Def::new(ty.module, it));
        for parameter in owners.flat_map(|it| workspace.generic_parameters(it)) {
            for bound in metadata.rows_of::<rows::GenericParamConstraint>(parameter.token) {
                if self.need_token(bound.constraint()).is_some() {
                    self.loading
                        .faults
                        .extend(self.hidden(workspace.resolve_type(ty.module, bound.constraint())));
                }
            }
        }
        if !has_supertypes {
            return;
        }
        for row in metadata.rows_of::<rows::MethodImpl>(ty.token) {
            self.override_explicitly(self.def(row.declaration()));
        }
        let faults = &mut self.loading.faults;
        faults.extend(workspace.override_faults(ty));
        faults.extend(workspace.broken_variance(ty));
        if !row.flags().is_interface() && !row.flags().is_abstract() {
            workspace.implementation_faults(ty, faults);
        }
    }

    fn inherit(&mut self, token: Token, wanted: Kind) {
        let (workspace, ty) = (self.workspace, self.ty);
        let before = self.loading.faults.len();
        let supertype = workspace.resolve_type(ty.module, token);
        let (Some(def), true) = (self.need_token(token), self.loading.faults.len() == before)
        else {
            return;
        };
        let fault = if workspace.kind(def).is_some_and(|it| it != wanted) {
            Some(Fault::ChangedKind(def, wanted, Access::Loader))
        } else if wanted == Kind::Class && workspace.type_flags(def).is_sealed() {
            Some(Fault::SealedBase(def))
        } else if wanted == Kind::Class && workspace.breaks_layout(ty, def) {
            Some(Fault::Misused(def, Misuse::AutoLayoutBase))
        } else {
            self.hidden(supertype)
        };
        self.loading.faults.extend(fault.or_else(|| workspace.broken_constraint(supertype, ty)));
    }

    /// Only a field of a value type is looked into.
    fn lay_out(&mut self, field: Def) {
        let (workspace, ty) = (self.workspace, self.ty);
        let flags = workspace.metadata(field).row::<rows::Field>(field.token).flags();
        let mentions = workspace.metadata(field).mentions(field.token);
        let before = self.loading.faults.len();
        if flags.is_literal() || mentions.first().is_none_or(|it| it.within != Sort::Value) {
            return;
        }
        let (Some(held), true) = (self.need_all(&mentions), self.loading.faults.len() == before)
        else {
            return;
        };
        let is_on_heap = || flags.is_static() || !workspace.is_ref_struct(ty);
        let fault = match workspace.is_ref_struct(held) && is_on_heap() {
            true => Some(Fault::Misused(held, Misuse::StoredRefStruct)),
            false => self.hidden(workspace.field_type(field)),
        };
        self.loading
            .faults
            .extend(fault.or_else(|| workspace.broken_constraint(workspace.field_type(field), ty)));
    }

    fn override_explicitly(&mut self, declaration: Def) {
        let workspace = self.workspace;
        let resolved = workspace.resolve_method(declaration.module, declaration.token);
        if resolved.is_some_and(|it| !it.def.is_resolved()) {
            let before = self.loading.faults.len();
            let metadata = workspace.metadata(declaration);
            self.need_token(metadata.row::<rows::MemberRef>(declaration.token).parent());
            if self.loading.faults.len() == before {
                self.loading.faults.extend(workspace.missing_member(declaration));
            }
        }
    }

    fn hidden(&self, ty: TypeId) -> Option<Fault> {
        let hidden = self.workspace.hidden_in(ty, User::of(self.ty))?;
        self.workspace
            .is_sure_to_meet(self.ty.module, hidden.module)
            .then_some(Fault::Inaccessible(hidden, Access::Loader))
    }

    /// Loads what a type token names, and gives its definition, or that of its generic type.
    fn need_token(&mut self, token: Token) -> Option<Def> {
        match token.is(Table::TypeSpec) {
            true => self.need_all(&self.workspace.metadata(self.ty).mentions(token)),
            false => self.need(token),
        }
    }

    fn need_all(&mut self, mentions: &[Mention]) -> Option<Def> {
        let mut first = None;
        for mention in mentions.iter().filter(|it| it.role != Role::Modifier) {
            let found = self.need(mention.token);
            self.loading
                .faults
                .extend(found.and_then(|it| mention.role.misfit(it, self.workspace.kind(it)?)));
            first = first.or(Some(found));
        }
        first?
    }

    fn need(&mut self, token: Token) -> Option<Def> {
        let link = self.workspace.link_type(self.def(token));
        match link {
            Link::Found(def) => self.loading.needs.push(def),
            Link::Broken(fault) => self.loading.faults.push(fault),
            Link::Unknown => {}
        }
        link.found()
    }

    fn def(&self, token: Token) -> Def {
        Def::new(self.ty.module, token)
    }
}
