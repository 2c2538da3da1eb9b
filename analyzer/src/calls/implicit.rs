//! What a runtime and its core library make or call with no instruction that says so.

use cilplan_model::{Def, Method, ModuleId, Primitive, Table, Token, Type, TypeId, TypeList};
use smallvec::SmallVec;

use super::{Callee, Dependency, Reason, Use};
use crate::Workspace;
use crate::metadata::rows;

const COLLECTIONS: &str = "System.Collections.Generic";

/// The interfaces that the runtime gives to every `T[]`.
const VECTOR_INTERFACES: [&str; 5] =
    ["IEnumerable`1", "ICollection`1", "IList`1", "IReadOnlyCollection`1", "IReadOnlyList`1"];

/// The classes that pick a helper for their first argument through reflection, each with the
/// interface that decides which.
const HELPED: [(&str, &str); 4] = [
    ("EqualityComparer`1", "IEquatable`1"),
    ("Comparer`1", "IComparable`1"),
    ("ArraySortHelper`1", "IComparable`1"),
    ("ArraySortHelper`2", "IComparable`1"),
];

/// The methods in which they do so: on .NET the first, and on Mono the others.
const HELPER_FACTORIES: [&str; 3] = [".cctor", "CreateComparer", "CreateArraySortHelper"];

#[doc(hidden)]
impl Workspace {
    /// What the runtime does for any program: it makes strings, the array of arguments and the
    /// objects that stand for types, and it finalizes whatever is allocated.
    pub fn startup_dependencies(&self, program: ModuleId) -> impl Iterator<Item = Dependency> {
        let arguments = self.types().intern(Type::Vector(TypeId::STRING));
        let runtime_type = self.core_type(program, "System", "RuntimeType");
        let made =
            [TypeId::STRING, arguments].into_iter().chain(runtime_type.map(|it| self.own_type(it)));
        let finalize = self.finalize_method(program).map(|it| Callee::Virtual(self.own_method(it)));
        (made.map(|ty| Dependency::implicit(Use::Box(ty), Reason::Runtime)))
            .chain(finalize.map(|it| Dependency::implicit(Use::Call(it), Reason::Finalizer)))
    }

    /// The method that runs before anything else in a module: the static constructor of its first type.
    pub fn module_initializer(&self, module: ModuleId) -> Option<Def> {
        self.static_constructor(Def::new(module, Token::new(Table::TypeDef, 1)))
    }

    /// `Object.Finalize`, which the collector calls.
    pub(super) fn finalize_method(&self, seen_from: ModuleId) -> Option<Def> {
        let object = self.definition_of(TypeId::OBJECT, seen_from)?;
        self.members_named(object, "Finalize".into()).find(|it| it.token.is(Table::MethodDef))
    }

    /// What running a method brings about, whatever its body.
    pub(super) fn implicit_dependencies(&self, method: Def) -> impl Iterator<Item = Dependency> {
        let (metadata, class) = (self.metadata(method), self.owner(method));
        let row = metadata.row::<rows::MethodDef>(method.token);
        let name = row.name();
        // ECMA-335 I.8.9.5. An object of a class has been through a constructor, but a value need not.
        let triggers = !metadata.row::<rows::TypeDef>(class.token).flags().is_before_field_init()
            && name != ".cctor"
            && (row.flags().is_static()
                || name == ".ctor"
                || self.is_value_type(self.own_type(class)) == Some(true))
            && self.static_constructor(class).is_some();
        let picks_helper =
            HELPER_FACTORIES.iter().any(|it| name == *it) && self.helped(class).is_some();
        let on_class = |what: fn(TypeId) -> Use, reason| {
            Dependency::implicit(what(self.own_type(class)), reason)
        };
        (triggers.then(|| on_class(Use::Statics, Reason::StaticConstructor)).into_iter())
            .chain(picks_helper.then(|| on_class(Use::DefaultHelper, Reason::Runtime)))
    }

    /// The helpers that a class such as `EqualityComparer<T>` may pick for its argument.
    pub fn default_helpers(&self, helped: TypeId) -> SmallVec<[TypeId; 2]> {
        self.pick_helpers(helped).unwrap_or_default()
    }

    fn pick_helpers(&self, helped: TypeId) -> Option<SmallVec<[TypeId; 2]>> {
        let types = self.types();
        let Type::Named(class, arguments) = types.get(helped) else { return None };
        let (name, interface) = self.helped(class)?;
        let (core, subject) = (class.module, *types.items(arguments).first()?);
        let helper = |kind: &str, arguments| {
            self.core_instance(core, (COLLECTIONS, &format!("{kind}{name}")), arguments)
        };
        let implements = |ty: TypeId| {
            let wanted = self.core_instance(core, ("System", interface), types.list(&[ty]));
            wanted.is_some_and(|it| self.interfaces(ty, core).types.contains(&it))
        };
        let special = match types.get(subject) {
            Type::Canon => {
                let either = ["Generic", "Object"].map(|kind| helper(kind, arguments));
                return Some(either.into_iter().flatten().collect());
            }
            Type::ClassParameter(_) | Type::MethodParameter(_) => {
                let nullable = helper("Nullable", types.list(&[TypeId::UNKNOWN]));
                let others = ["Generic", "Enum", "Object"].map(|kind| helper(kind, arguments));
                return Some(others.into_iter().chain([nullable]).flatten().collect());
            }
            // Before .NET 7, the helper's own constraint asks for the interface.
            Type::Named(it, inner) if self.is_named(it, "System", "Nullable`1") => {
                helper("Nullable", inner).filter(|&helper| {
                    !self.is_constrained_to(helper, interface)
                        || types.items(inner).first().is_some_and(|&it| implements(it))
                })
            }
            Type::Named(it, _) if let Some(base) = self.enum_base(it) => {
                let of_width = match base {
                    Primitive::SByte => helper("SByteEnum", arguments),
                    Primitive::Int16 => helper("ShortEnum", arguments),
                    Primitive::Int64 | Primitive::UInt64 => helper("LongEnum", arguments),
                    _ => None,
                };
                of_width.or_else(|| helper("Enum", arguments))
            }
            _ => implements(subject).then(|| helper("Generic", arguments)).flatten(),
        };
        Some(special.or_else(|| helper("Object", arguments)).into_iter().collect())
    }

    /// The generic interfaces of an array of `element`.
    pub fn vector_interfaces(
        &self,
        element: TypeId,
        seen_from: ModuleId,
    ) -> impl Iterator<Item = TypeId> {
        let arguments = self.types().list(&[element]);
        let interface = move |name| self.core_instance(seen_from, (COLLECTIONS, name), arguments);
        VECTOR_INTERFACES.into_iter().filter_map(interface)
    }

    /// What runs when a method of one of those interfaces is called on an array of `element`.
    pub fn vector_method(&self, element: TypeId, called: Method) -> Option<Method> {
        let (metadata, core) = (self.metadata(called.def), called.def.module);
        let name = metadata.member_name(called.def.token);
        let def = match self.core_type(core, "System", "SZArrayHelper") {
            Some(helper) => self.members_named(helper, name).next(),
            // Mono has them on `Array`, with the interface in the name unless that is `IList`.
            None => {
                let array = self.core_type(core, "System", "Array")?;
                let interface = metadata.type_name(metadata.owner_of(called.def.token)).1.to_str();
                let name = match interface.trim_end_matches("`1") {
                    "IList" => format!("InternalArray__{name}"),
                    interface => format!("InternalArray__{interface}_{name}"),
                };
                self.members_named(array, name.as_str().into()).next()
            }
        }?;
        let is_generic = self.metadata(def).generic_arity(def.token) > 0;
        let arguments = if is_generic { self.types().list(&[element]) } else { TypeList::EMPTY };
        Some(Method { def, owner: self.own_type(self.owner(def)), arguments })
    }

    /// What Mono calls to box a value of this type and to unbox it again, if that is a nullable.
    pub fn boxing_helpers(&self, owner: TypeId) -> impl Iterator<Item = Method> {
        let nullable = match self.types().get(owner) {
            Type::Named(class, _) if self.is_named(class, "System", "Nullable`1") => Some(class),
            _ => None,
        };
        let named =
            |class| ["Box", "Unbox", "UnboxExact"].map(|it| self.members_named(class, it.into()));
        (nullable.into_iter().flat_map(named).flatten()).map(move |def| Method {
            def,
            owner,
            arguments: TypeList::EMPTY,
        })
    }

    /// The constructor that `new T()` runs for a type.
    pub fn default_constructor_of(&self, ty: TypeId) -> Option<Method> {
        let Type::Named(class, _) = self.types().get(ty) else { return None };
        Some(Method {
            def: self.default_constructor(class)?,
            owner: ty,
            arguments: TypeList::EMPTY,
        })
    }

    fn helped(&self, class: Def) -> Option<(&'static str, &'static str)> {
        let helped = HELPED.into_iter().find(|it| self.is_named(class, COLLECTIONS, it.0));
        helped.filter(|_| self.core_library(class.module) == Some(class.module))
    }

    fn is_constrained_to(&self, generic: TypeId, interface: &str) -> bool {
        let Type::Named(class, _) = self.types().get(generic) else { return false };
        let metadata = self.metadata(class);
        (metadata.rows_of::<rows::GenericParam>(class.token))
            .flat_map(|it| metadata.rows_of::<rows::GenericParamConstraint>(it.token()))
            .map(|it| self.types().get(self.resolve_type(class.module, it.constraint())))
            .any(|it| matches!(it, Type::Named(def, _) if self.is_named(def, "System", interface)))
    }

    fn core_instance(
        &self,
        seen_from: ModuleId,
        (namespace, name): (&str, &str),
        arguments: TypeList,
    ) -> Option<TypeId> {
        let def = self.core_type(seen_from, namespace, name)?;
        Some(self.types().intern(Type::Named(def, arguments)))
    }
}
