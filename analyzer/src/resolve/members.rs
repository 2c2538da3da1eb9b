//! From member tokens to definitions.

use cilplan_model::{
    Arguments, Def, Field, Method, ModuleId, Table, Token, Type, TypeId, TypeList,
};

use super::{Declaration, Match, NameIndex};
use crate::Workspace;
use crate::metadata::{Text, rows};

/// What the token of an instruction names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A type.
    Type(TypeId),
    /// A method.
    Method(Method),
    /// A field.
    Field(Field),
}

impl Workspace {
    /// What any type, method or field token names. `None` for a token that names none.
    pub fn resolve(&self, module: ModuleId, token: Token) -> Option<Operand> {
        match token.table()? {
            Table::TypeDef | Table::TypeRef | Table::TypeSpec => {
                Some(Operand::Type(self.resolve_type(module, token)))
            }
            _ => (self.resolve_method(module, token).map(Operand::Method))
                .or_else(|| self.resolve_field(module, token).map(Operand::Field)),
        }
    }

    /// The method that a `MethodDef`, `MemberRef` or `MethodSpec` token names. One that is not
    /// found keeps its `MemberRef` as its `def`. `None` for a token that names no method.
    #[inline]
    pub fn resolve_method(&self, module: ModuleId, token: Token) -> Option<Method> {
        let it = self.module(module);
        match token.table().filter(|_| it.metadata().contains(token))? {
            Table::MethodDef => {
                let def = Def::new(module, token);
                Some(Method {
                    def,
                    owner: self.own_type(self.owner(def)),
                    arguments: TypeList::EMPTY,
                })
            }
            Table::MemberRef => *it
                .caches
                .method_refs
                .get_or_insert_with(token, || self.method_ref(Def::new(module, token))),
            Table::MethodSpec => *it.caches.method_specs.get_or_insert_with(token, || {
                let row = it.metadata().row::<rows::MethodSpec>(token);
                let arguments = self.instantiation(module, row.instantiation())?;
                Some(Method { arguments, ..self.resolve_method(module, row.method())? })
            }),
            _ => None,
        }
    }

    /// The field that a `Field` or `MemberRef` token names. One that is not found keeps its
    /// `MemberRef` as its `def`. `None` for a token that names no field.
    #[inline]
    pub fn resolve_field(&self, module: ModuleId, token: Token) -> Option<Field> {
        let it = self.module(module);
        let def = Def::new(module, token);
        match token.table().filter(|_| it.metadata().contains(token))? {
            Table::Field => Some(Field { def, owner: self.own_type(self.owner(def)) }),
            Table::MemberRef => {
                *it.caches.field_refs.get_or_insert_with(token, || self.field_ref(def))
            }
            _ => None,
        }
    }

    /// A method definition as its own body sees it: `List<!0>::ConvertAll<!!0>`.
    pub fn own_method(&self, def: Def) -> Method {
        let arity = self.metadata(def).generic_arity(def.token);
        let arguments = self.types().parameters(arity, Type::MethodParameter);
        Method { def, owner: self.own_type(self.owner(def)), arguments }
    }

    /// The type that declares a method or field, or that encloses a type. Its token may be nil.
    #[inline]
    pub fn owner(&self, member: Def) -> Def {
        Def::new(member.module, self.metadata(member).owner_of(member.token))
    }

    /// The fields and then the methods that a type itself declares under a name.
    pub fn members_named<'a>(&'a self, ty: Def, name: Text<'a>) -> impl Iterator<Item = Def> + 'a {
        let module = self.module(ty.module);
        let metadata = module.metadata();
        let index = (ty.token.is(Table::TypeDef) && metadata.contains(ty.token)).then(|| {
            module.caches.member_indexes.get_or_insert_with(ty.token, || {
                let members = metadata.fields_of(ty.token).chain(metadata.methods_of(ty.token));
                NameIndex::new(members.map(|member| (metadata.member_name(member), member)))
            })
        });
        (index.into_iter().flat_map(move |index| index.candidates(name)))
            .filter(move |&member| metadata.member_name(member) == name)
            .map(move |member| Def::new(ty.module, member))
    }

    /// The static constructor of a type.
    pub fn static_constructor(&self, ty: Def) -> Option<Def> {
        self.members_named(ty, ".cctor".into()).find(|member| member.token.is(Table::MethodDef))
    }

    /// The constructor of a type that takes no arguments.
    pub fn default_constructor(&self, ty: Def) -> Option<Def> {
        let takes_nothing = |it| self.signature(it).is_some_and(|it| it.parameters.is_empty());
        self.members_named(ty, ".ctor".into()).find(|&member| takes_nothing(member))
    }

    /// The method or field that the runtime finds in `class` for the name and signature of
    /// `wanted`, and its declaring type in terms of the parameters of `class`.
    ///
    /// Methods are inherited, but constructors and fields are not, and a value type inherits only
    /// virtual methods. A constant is no field to the runtime.
    #[doc(hidden)]
    pub fn find_member(&self, class: Def, wanted: Declaration<'_>) -> Option<(Match, TypeId)> {
        let own = self.own_type(class);
        let reach = if wanted.is_field() || wanted.name() == ".ctor" { 1 } else { usize::MAX };
        self.ancestors(own, class.module).take(reach).find_map(|ancestor| {
            let (def, arguments) = (ancestor.def?, self.types().arguments_of(ancestor.ty));
            let metadata = self.metadata(def);
            let is_visible = |member: Token| match member.is(Table::Field) {
                true => !metadata.row::<rows::Field>(member).flags().is_literal(),
                false => {
                    def == class
                        || metadata.row::<rows::MethodDef>(member).flags().is_virtual()
                        || self.is_value_type(own) != Some(true)
                }
            };
            let arguments = if def == class { TypeList::EMPTY } else { arguments };
            Some((self.matching_member((def, arguments), wanted, is_visible)?, ancestor.ty))
        })
    }

    /// The type in which the member that a `MemberRef` names is looked for.
    pub(crate) fn reference_parent(&self, reference: Def) -> TypeId {
        let module = reference.module;
        match self.metadata(reference).row::<rows::MemberRef>(reference.token).parent() {
            // A global member of another module belongs to that module's first type.
            other if other.is(Table::ModuleRef) => (self.bind(module, other))
                .map_or(TypeId::UNKNOWN, |it| self.resolve_type(it, Token::new(Table::TypeDef, 1))),
            parent => self.resolve_type(module, parent),
        }
    }

    /// The definition of that type. The runtime provides an array's methods, and they have none.
    pub(crate) fn reference_class(&self, reference: Def) -> Option<Def> {
        let parent = self.reference_parent(reference);
        let is_array = matches!(self.types().get(parent), Type::Vector(_) | Type::Array(..));
        self.definition_of(parent, reference.module).filter(|_| !is_array)
    }

    fn method_ref(&self, reference: Def) -> Option<Method> {
        let metadata = self.metadata(reference);
        let parent = metadata.row::<rows::MemberRef>(reference.token).parent();
        if metadata.names_field(reference.token) {
            None
        } else if parent.is(Table::MethodDef) {
            self.resolve_method(reference.module, parent)
        } else {
            let (def, owner) = self.referenced_member(reference);
            Some(Method { def, owner, arguments: TypeList::EMPTY })
        }
    }

    fn field_ref(&self, reference: Def) -> Option<Field> {
        self.metadata(reference).names_field(reference.token).then(|| {
            let (def, owner) = self.referenced_member(reference);
            Field { def, owner }
        })
    }

    /// The member that a `MemberRef` names and its declaring type, or else itself and its parent.
    fn referenced_member(&self, reference: Def) -> (Def, TypeId) {
        let (types, parent) = (self.types(), self.reference_parent(reference));
        let search = || {
            let class = self.reference_class(reference)?;
            let (found, owner) = self.find_member(class, self.declaration(reference))?;
            let arguments = Arguments::of_class(types.arguments_of(parent));
            Some((found.certain()?, types.substitute(owner, arguments)))
        };
        search().unwrap_or((reference, parent))
    }
}
