//! From type tokens and names to definitions.

use std::iter::successors;

use cilplan_model::{Def, ModuleId, Primitive, Table, Token, Type, TypeId, TypeList, limits};
use smallvec::SmallVec;

use super::NameIndex;
use crate::metadata::{Metadata, Text, rows};
use crate::workspace::CORE_LIBRARIES;
use crate::{WarningKind, Workspace};

impl Workspace {
    /// The type that a `TypeDef`, `TypeRef` or `TypeSpec` token of `module` names.
    #[inline]
    pub fn resolve_type(&self, module: ModuleId, token: Token) -> TypeId {
        let it = self.module(module);
        match token.table().filter(|_| it.metadata().contains(token)) {
            Some(Table::TypeDef) => self.forms_of(Def::new(module, token)).0,
            Some(Table::TypeRef) => {
                *it.caches.type_refs.get_or_insert_with(token, || self.type_ref(module, token))
            }
            Some(Table::TypeSpec) => {
                *it.caches.type_specs.get_or_insert_with(token, || self.type_spec(module, token))
            }
            _ => TypeId::UNKNOWN,
        }
    }

    /// A type definition as its own code sees it: `List<!0>`, or the primitive that it defines.
    #[inline]
    pub fn own_type(&self, def: Def) -> TypeId {
        let exists = def.token.is(Table::TypeDef) && self.metadata(def).contains(def.token);
        if exists { self.forms_of(def).1 } else { self.resolve_type(def.module, def.token) }
    }

    /// The definition behind a type, if it is resolved. Primitives and arrays, whose definition is
    /// `System.Array`, are looked up in the core library of `seen_from`.
    pub fn definition_of(&self, ty: TypeId, seen_from: ModuleId) -> Option<Def> {
        match self.types().get(ty) {
            Type::Named(def, _) => Some(def).filter(|def| def.is_resolved()),
            Type::Primitive(primitive) => self.core_type(seen_from, "System", primitive.name()),
            Type::Vector(_) | Type::Array(..) => self.core_type(seen_from, "System", "Array"),
            _ => None,
        }
    }

    /// Whether a type, resolved or not, has this namespace and name.
    pub fn is_named(&self, ty: Def, namespace: &str, name: &str) -> bool {
        self.metadata(ty).type_name(ty.token) == (namespace.into(), name.into())
    }

    /// The tables that hold the row of `def`.
    #[inline]
    pub fn metadata(&self, def: Def) -> &Metadata {
        self.module(def.module).metadata()
    }

    /// The module that defines `System.Object` for `module`.
    pub fn core_library(&self, module: ModuleId) -> Option<ModuleId> {
        *self.module(module).caches.core_library.get_or_init(|| {
            let object_in = |home| self.find_type(home, "System".into(), "Object".into());
            let metadata = self.module(module).metadata();
            let is_core =
                |row: &rows::AssemblyRef<'_>| CORE_LIBRARIES.iter().any(|it| row.name() == it.0);
            // A core library may have any name, but the usual ones spare opening other references.
            let (usual, others): (Vec<_>, Vec<_>) = metadata.rows().partition(is_core);
            let candidates = if usual.is_empty() { others } else { usual };
            let referenced = candidates.iter().filter_map(|row| self.bind(module, row.token()));
            let is_root =
                |def: &Def| self.metadata(*def).row::<rows::TypeDef>(def.token).extends().is_nil();
            let mut homes = std::iter::once(module).chain(referenced);
            homes.find_map(|home| object_in(home).filter(is_root)).map(|def| def.module)
        })
    }

    /// A type in the core library of `module`.
    pub fn core_type(&self, module: ModuleId, namespace: &str, name: &str) -> Option<Def> {
        self.find_type(self.core_library(module)?, namespace.into(), name.into())
    }

    /// A type that is not nested, which `module` defines or forwards.
    pub fn find_type(&self, module: ModuleId, namespace: Text<'_>, name: Text<'_>) -> Option<Def> {
        let mut visited = SmallVec::<[ModuleId; 4]>::new();
        let mut home = module;
        while !visited.contains(&home) && visited.len() <= limits::FORWARDERS as usize {
            visited.push(home);
            let token = self.find_row(home, Token::NIL, namespace, name)?;
            if token.is(Table::TypeDef) {
                return Some(Def::new(home, token));
            }
            let export = self.module(home).metadata().row::<rows::ExportedType>(token);
            home = self.bind(home, export.implementation())?;
        }
        let message = format!("a cycle of type forwarders leaves {namespace}.{name} unknown");
        let first = visited.iter().copied().min_by_key(|&id| self.source(id).path());
        self.warn(first.unwrap_or(module), WarningKind::Cycle, message);
        None
    }

    /// The modules that a runtime opens to resolve a `TypeRef`: any facades, then its definition's.
    pub fn route(&self, module: ModuleId, type_ref: Token) -> impl Iterator<Item = ModuleId> {
        let row = move |token| self.module(module).metadata().row::<rows::TypeRef>(token);
        let enclosing =
            |it: &rows::TypeRef<'_>| it.scope().is(Table::TypeRef).then(|| row(it.scope()));
        let path = successors(Some(row(type_ref)), enclosing);
        let outermost = path.take(limits::ENCLOSING_TYPES as usize).last().unwrap_or(row(type_ref));
        let forwarded = move |&home: &ModuleId| {
            let token = self.find_row(home, Token::NIL, outermost.namespace(), outermost.name())?;
            let export = self.module(home).metadata().row::<rows::ExportedType>(token);
            token.is(Table::ExportedType).then(|| self.bind(home, export.implementation()))?
        };
        successors(self.bind(module, outermost.scope()), forwarded)
            .take(limits::FORWARDERS as usize)
    }

    /// A type that is declared directly inside `enclosing`.
    pub fn find_nested(&self, enclosing: Def, namespace: Text<'_>, name: Text<'_>) -> Option<Def> {
        let token = self.find_row(enclosing.module, enclosing.token, namespace, name)?;
        Some(Def::new(enclosing.module, token))
    }

    pub(crate) fn find_row(
        &self,
        id: ModuleId,
        within: Token,
        namespace: Text<'_>,
        name: Text<'_>,
    ) -> Option<Token> {
        let module = self.module(id);
        let metadata = module.metadata();
        let key = |token: Token| {
            let is_nested = metadata.row::<rows::TypeDef>(token).flags().is_nested();
            (
                if is_nested { metadata.owner_of(token) } else { Token::NIL },
                metadata.type_name(token),
            )
        };
        let index = module.caches.type_index.get_or_init(|| {
            // A nested export is found through the definition of the type around it.
            let exports = (metadata.rows::<rows::ExportedType>())
                .filter(|row| !row.implementation().is(Table::ExportedType))
                .map(|row| row.token());
            NameIndex::new(metadata.tokens(Table::TypeDef).chain(exports).map(|it| (key(it), it)))
        });
        let wanted = (within, (namespace, name));
        index.candidates(wanted).find(|&token| key(token) == wanted)
    }

    #[inline]
    fn forms_of(&self, def: Def) -> (TypeId, TypeId) {
        let module = self.module(def.module);
        *module.caches.type_defs.get_or_insert_with(def.token, || {
            let is_core = || self.core_library(def.module) == Some(def.module);
            if let Some(primitive) =
                primitive_named(module.metadata(), def.token).filter(|_| is_core())
            {
                return (primitive, primitive);
            }
            let types = self.types();
            let bare = types.intern(Type::Named(def, TypeList::EMPTY));
            match module.metadata().generic_arity(def.token) {
                0 => (bare, bare),
                arity => {
                    let parameters = types.parameters(arity, Type::ClassParameter);
                    (bare, types.intern(Type::Named(def, parameters)))
                }
            }
        })
    }

    fn type_ref(&self, module: ModuleId, token: Token) -> TypeId {
        let metadata = self.module(module).metadata();
        let mut path = SmallVec::<[rows::TypeRef<'_>; 4]>::new();
        let mut scope = token;
        while scope.is(Table::TypeRef) && !scope.is_nil() {
            if path.len() > limits::ENCLOSING_TYPES as usize {
                self.warn(
                    module,
                    WarningKind::Cycle,
                    "a cycle of TypeRefs leaves their types unknown",
                );
                return TypeId::UNKNOWN;
            }
            let row = metadata.row::<rows::TypeRef>(scope);
            scope = row.scope();
            path.push(row);
        }
        let mut find = || {
            let is_here = scope.is_nil() || scope.is(Table::Module);
            let home = if is_here { module } else { self.bind(module, scope)? };
            let outermost = path.pop()?;
            let outermost = self.find_type(home, outermost.namespace(), outermost.name())?;
            path.iter()
                .try_rfold(outermost, |ty, row| self.find_nested(ty, row.namespace(), row.name()))
        };
        match find() {
            Some(def) => self.forms_of(def).0,
            // A primitive is the same in every core library, so it is known without one.
            None => primitive_named(metadata, token).unwrap_or_else(|| {
                self.types().intern(Type::Named(Def::new(module, token), TypeList::EMPTY))
            }),
        }
    }
}

fn primitive_named(metadata: &Metadata, token: Token) -> Option<TypeId> {
    let (namespace, name) = metadata.type_name(token);
    (namespace == "System").then(|| Primitive::from_name(name.as_bytes()))?.map(TypeId::primitive)
}
