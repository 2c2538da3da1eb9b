//! `[UnsafeAccessor]` methods, which have no body: the runtime binds each to a member by its name.

use std::sync::OnceLock;

use cilplan_model::{Def, Method, Table, Token, Type, TypeId, TypeList};

use super::{Callee, Constant, Use};
use crate::Workspace;
use crate::attribute::{Value, named_arguments};
use crate::metadata::rows;

const NAMESPACE: &str = "System.Runtime.CompilerServices";
const ATTRIBUTE: &str = "UnsafeAccessorAttribute";

/// The values of `UnsafeAccessorKind`.
const CONSTRUCTOR: i32 = 0;
const METHOD: i32 = 1;
const STATIC_METHOD: i32 = 2;
const FIELD: i32 = 3;
const STATIC_FIELD: i32 = 4;

/// What an `[UnsafeAccessor]` method stands for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Accessor {
    /// The type that declares the member: a [`Constant::Type`] or a [`Constant::MissingType`].
    pub class: Constant,
    /// The member's name.
    pub name: String,
    /// Whether the member is a field.
    pub is_field: bool,
    /// What a call of the accessor does, if the member was found.
    pub target: Option<Use>,
}

/// The accessors of one module.
#[derive(Default)]
struct Accessors(OnceLock<Vec<Token>>);

#[doc(hidden)]
impl Workspace {
    /// What a method stands for, if it is an `[UnsafeAccessor]`.
    pub fn unsafe_accessor(&self, method: Def) -> Option<Accessor> {
        let (module, metadata) = (self.module(method.module), self.metadata(method));
        let all = &module.facts(Accessors::default).0;
        let all = all.get_or_init(|| metadata.attribute_owners(Some(NAMESPACE), ATTRIBUTE));
        all.binary_search(&method.token).ok()?;

        // Read by hand, since the enum of its argument may be in a framework that is missing.
        let attribute = metadata.attribute(method.token, NAMESPACE, ATTRIBUTE)?;
        let mut blob = metadata.blob(attribute.value()).ok()?.after(2, ATTRIBUTE).ok()?;
        let (kind, count): (i32, u16) = (blob.read(ATTRIBUTE).ok()?, blob.read(ATTRIBUTE).ok()?);
        let named = named_arguments(&mut blob, count.into(), &mut |_| None).ok()?;
        let name = match named.into_iter().find(|it| it.name == "Name").map(|it| it.value) {
            _ if kind == CONSTRUCTOR => ".ctor".into(),
            Some(Value::String(name)) => name,
            _ => metadata.member_name(method.token).to_string(),
        };

        let signature = self.signature(method)?;
        let declared = [signature.returns].into_iter();
        let declared = declared.chain(self.types().items(signature.parameters).iter().copied());
        let mut types =
            (0..).zip(declared).map(|(place, ty)| self.accessed_type(method, place, ty));
        let returns = types.next()?;
        let class = if kind == CONSTRUCTOR { returns } else { types.next()? };
        let parameters: Vec<_> = types.collect();
        let target = match class {
            Constant::Type(owner) => self.accessed(method, kind, owner, &name, &parameters),
            _ => None,
        };
        Some(Accessor { class, name, is_field: matches!(kind, FIELD | STATIC_FIELD), target })
    }

    /// The type that an accessor's result or parameter stands for. An attribute can name one that
    /// the accessor's source could not.
    fn accessed_type(&self, method: Def, place: u16, declared: TypeId) -> Constant {
        let metadata = self.metadata(method);
        let mut rows = metadata.params_of(method.token);
        let named = (rows.find(|&it| metadata.row::<rows::Param>(it).sequence() == place))
            .and_then(|it| metadata.attribute(it, NAMESPACE, "UnsafeAccessorTypeAttribute"))
            .and_then(|it| metadata.attribute_string(it));
        match (named, self.types().get(declared)) {
            (Some(name), _) => self.type_named(method.module, &name),
            (None, Type::ByRef(target)) => Constant::Type(target),
            (None, _) => Constant::Type(declared),
        }
    }

    fn accessed(
        &self,
        accessor: Def,
        kind: i32,
        owner: TypeId,
        name: &str,
        parameters: &[Constant],
    ) -> Option<Use> {
        let class = self.definition_of(owner, accessor.module)?;
        let mut members = self.members_named(class, name.into());
        if matches!(kind, FIELD | STATIC_FIELD) {
            members.find(|it| it.token.is(Table::Field))?;
            return Some(if kind == FIELD { Use::Mention(owner) } else { Use::Statics(owner) });
        }
        let arguments = match kind {
            CONSTRUCTOR => TypeList::EMPTY,
            _ => self.own_method(accessor).arguments,
        };
        let fits = |def: &Def| {
            self.signature(*def).filter(|_| def.token.is(Table::MethodDef)).is_some_and(|it| {
                it.has_this() == (kind != STATIC_METHOD)
                    && it.generic_arity as usize == self.types().items(arguments).len()
            })
        };
        let candidates = members.filter(fits).map(|def| Method { def, owner, arguments });
        let method = *self.overloads_taking(candidates.collect(), parameters).first()?;
        match kind {
            CONSTRUCTOR => Some(Use::New(method)),
            METHOD => Some(Use::Call(self.dispatched(method))),
            STATIC_METHOD => Some(Use::Call(Callee::Exact(method))),
            _ => None,
        }
    }
}
