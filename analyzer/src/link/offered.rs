//! What a library offers to other assemblies, and where another release of it has the same.

use cilplan_model::{Def, Method, ModuleId, Table, Token, TypeId};
use rustc_hash::FxHashSet;

use crate::metadata::{Visibility, rows};
use crate::{Match, Workspace};

/// The types of a module that another assembly can derive from, directly or through a subclass.
struct Inheritable(FxHashSet<Def>);

impl Workspace {
    /// What a reference to a method or field finds through another release of its module.
    #[doc(hidden)]
    pub fn successor(&self, member: Def, new: &Self, module: ModuleId) -> Option<Def> {
        let class = self.namesake(self.owner(member), new, module)?;
        class.token.is(Table::TypeDef).then(|| new.counterpart(class, self, member))?
    }

    /// The types that other assemblies can name through a module: its own, and those it forwards.
    pub(super) fn offered_types(&self, module: ModuleId) -> impl Iterator<Item = Def> {
        let metadata = self.module(module).metadata();
        let forwarders = metadata.rows::<rows::ExportedType>();
        let outermost = forwarders.filter(|it| !it.implementation().is(Table::ExportedType));
        let tokens = metadata.tokens(Table::TypeDef).chain(outermost.map(|it| it.token()));
        tokens.map(move |it| Def::new(module, it)).filter(|&it| self.is_offered(it))
    }

    /// What is protected in a class with no heirs is out of everyone's reach.
    pub(super) fn is_offered(&self, def: Def) -> bool {
        def.token.is(Table::ExportedType)
            || self.outside_visibility(def).is_some()
                && (self.visibility(def) == Visibility::Public
                    || self.is_inheritable(self.owner(def)))
    }

    pub(super) fn is_inheritable(&self, ty: Def) -> bool {
        let module = self.module(ty.module);
        let inheritable = module.facts(|| {
            let types = module.metadata().tokens(Table::TypeDef).map(|it| Def::new(ty.module, it));
            let mut all = FxHashSet::default();
            for open in
                types.filter(|&it| self.outside_visibility(it).is_some() && self.is_extensible(it))
            {
                let mut ancestors = std::iter::successors(Some(open), |&it| self.parent_class(it));
                ancestors.all(|it| all.insert(it));
            }
            Inheritable(all)
        });
        inheritable.0.contains(&ty)
    }

    pub(super) fn enclosing_type(&self, ty: Def) -> Option<Def> {
        (ty.token.is(Table::TypeDef) && self.type_flags(ty).is_nested()).then(|| self.owner(ty))
    }

    /// The type that a reference to `ty` finds through a module of `other`, or else the forwarder
    /// that leads to an assembly which is not at hand.
    pub(super) fn namesake(&self, ty: Def, other: &Self, module: ModuleId) -> Option<Def> {
        let metadata = self.metadata(ty);
        let levels = Vec::from_iter(metadata.nesting(ty.token).map(|it| metadata.type_name(it)));
        let (&(namespace, name), nested) = levels.split_last()?;
        let Some(outermost) = other.find_type(module, namespace, name) else {
            let forwarder = other.find_row(module, Token::NIL, namespace, name)?;
            let row = other.module(module).metadata().row::<rows::ExportedType>(forwarder);
            let is_at_hand = other.bind(module, row.implementation()).is_some();
            return (!is_at_hand).then(|| Def::new(module, forwarder));
        };
        nested
            .iter()
            .rev()
            .try_fold(outermost, |ty, &(namespace, name)| other.find_nested(ty, namespace, name))
    }

    pub(super) fn members(&self, ty: Def) -> impl Iterator<Item = Def> {
        let metadata = self.metadata(ty);
        let tokens = metadata.fields_of(ty.token).chain(metadata.methods_of(ty.token));
        // No code names the field that holds an enum's value.
        let named = tokens.filter(|&it| metadata.member_name(it) != "value__");
        named.map(move |it| Def::new(ty.module, it))
    }

    /// The member of `class` that a reference to a member of `other` finds.
    pub(super) fn counterpart(&self, class: Def, other: &Self, member: Def) -> Option<Def> {
        let name = other.metadata(member).member_name(member.token);
        match other.constant(member) {
            Some(_) => self.members_named(class, name).find(|it| it.token.is(Table::Field)),
            None => match self.find_member(class, other.declaration(member))?.0 {
                Match::Certain(found) => Some(found),
                Match::Doubtful(tied) => tied.first().copied(),
            },
        }
    }

    /// The type and bytes of a constant, which a compiler copies into its users.
    pub(super) fn constant(&self, field: Def) -> Option<(u16, &[u8])> {
        let metadata = self.metadata(field);
        metadata.row::<rows::Field>(field.token).flags().is_literal().then_some(())?;
        let row = metadata.rows_of::<rows::Constant>(field.token).next()?;
        Some((row.element_type(), metadata.blob(row.value()).ok()?.rest()))
    }

    /// Whether another assembly can derive from a class, or implement an interface.
    pub(super) fn is_extensible(&self, ty: Def) -> bool {
        let mut constructors = self.members_named(ty, ".ctor".into());
        self.is_interface(ty)
            || !self.type_flags(ty).is_sealed()
                && constructors.any(|it| self.visibility(it).leaves_assembly())
    }

    pub(super) fn supertypes(&self, ty: Def) -> impl Iterator<Item = TypeId> {
        let ancestors = self.ancestors(self.own_type(ty), ty.module).skip(1).map(|it| it.ty);
        ancestors.chain(self.own_interfaces(ty).types.iter().copied())
    }

    /// The methods that whoever extends a type must implement.
    pub(super) fn obligations(&self, ty: Def) -> Vec<Method> {
        let mut methods = Vec::from_iter(self.abstract_methods(ty));
        if self.is_interface(ty) {
            let bases = &self.declared_interfaces(ty).types;
            let bases = || bases.iter().filter_map(|&it| Some((it, self.named_definition(it)?)));
            let overrides =
                bases().map(|it| it.1).chain([ty]).flat_map(|it| self.explicit_overrides(it));
            let defaulted = Vec::from_iter(overrides.map(|(declaration, _)| declaration.def));
            for (owner, base) in bases() {
                let open = self.abstract_methods(base).filter(|it| !defaulted.contains(&it.def));
                methods.extend(open.map(|it| Method { owner, ..it }));
            }
        }
        methods
    }
}
