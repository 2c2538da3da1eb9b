//! What the reflection API does with constant types and names.

use std::sync::Arc;

use cilplan_model::notation::Notation;
use cilplan_model::{Def, Field, Method, ModuleId, Table, Type, TypeId, TypeList};
use rustc_hash::FxHashSet;

use super::{Constant, Use};
use crate::Workspace;
use crate::attribute::TypeName;

/// How many classes are searched for a member. Past them, it counts as missing.
const MOST_ANCESTORS: usize = 64;

/// Something that one call of the reflection API looks up, makes or runs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reflected {
    /// The IL offset of the call.
    pub offset: u32,
    /// What it reaches.
    pub target: ReflectedTarget,
}

/// What a reflective call reaches.
#[derive(Clone, Debug, PartialEq)]
pub enum ReflectedTarget {
    /// As much as an instruction with this use.
    Found(Use),
    /// A member that is named by constants, but is not in the files at hand.
    Missing {
        /// The full name of its type.
        class: Arc<str>,
        /// Its name: `.ctor` for a constructor, and that of an accessor for a property.
        name: Arc<str>,
    },
    /// Any method: the target is computed.
    Unknown,
}

/// A method of the reflection API, or several that do the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Api {
    /// Gives another view of its first argument, such as the type for a handle.
    Convert,
    EmptyArray,
    ExecutingAssembly,
    LoadAssembly,
    AssemblyOfType,
    GetType,
    GetNestedType,
    MakeArrayType,
    MakeGenericType,
    MakeGenericMethod,
    GetMethod,
    GetConstructor,
    GetProperty,
    GetField,
    /// Picks the accessor of a property whose name has this prefix.
    GetAccessor(&'static str),
    /// Runs that accessor.
    InvokeAccessor(&'static str),
    UseField,
    Invoke,
    InvokeMember,
    CreateDelegate,
    CreateInstance,
    CreateUninitialized,
    RunClassConstructor,
}

impl Api {
    /// Goes by names alone, so that the framework need not be at hand.
    pub(super) fn of(workspace: &Workspace, method: Def) -> Option<Self> {
        let metadata = workspace.metadata(method);
        let types = &["Type", "TypeInfo", "TypeExtensions", "RuntimeReflectionExtensions"][..];
        let (methods, properties) = (&["MethodInfo"][..], &["PropertyInfo"][..]);
        let (api, classes): (_, &[&str]) = match metadata.member_name(method.token).as_bytes() {
            b"GetTypeFromHandle" | b"get_TypeHandle" | b"AsType" => (Self::Convert, types),
            b"GetTypeInfo" => (Self::Convert, &["IntrospectionExtensions"]),
            b"GetMethodFromHandle" => (Self::Convert, &["MethodBase"]),
            b"GetGenericMethodDefinition" => (Self::Convert, methods),
            b"Empty" => (Self::EmptyArray, &["Array"]),
            b"GetExecutingAssembly" => (Self::ExecutingAssembly, &["Assembly"]),
            b"Load" => (Self::LoadAssembly, &["Assembly"]),
            b"get_Assembly" => (Self::AssemblyOfType, types),
            b"GetType" => (Self::GetType, &["Type", "Assembly"]),
            b"GetNestedType" => (Self::GetNestedType, types),
            b"MakeArrayType" => (Self::MakeArrayType, types),
            b"MakeGenericType" => (Self::MakeGenericType, types),
            b"MakeGenericMethod" => (Self::MakeGenericMethod, methods),
            b"GetMethod" | b"GetDeclaredMethod" | b"GetRuntimeMethod" => (Self::GetMethod, types),
            b"GetConstructor" => (Self::GetConstructor, types),
            b"GetProperty" | b"GetDeclaredProperty" | b"GetRuntimeProperty" => {
                (Self::GetProperty, types)
            }
            b"GetField" | b"GetDeclaredField" | b"GetRuntimeField" => (Self::GetField, types),
            b"GetGetMethod" | b"get_GetMethod" => (Self::GetAccessor("get_"), properties),
            b"GetSetMethod" | b"get_SetMethod" => (Self::GetAccessor("set_"), properties),
            b"GetValue" => (Self::InvokeAccessor("get_"), &["PropertyInfo", "FieldInfo"]),
            b"SetValue" => (Self::InvokeAccessor("set_"), &["PropertyInfo", "FieldInfo"]),
            b"Invoke" => (Self::Invoke, &["MethodBase", "MethodInfo", "ConstructorInfo"]),
            b"InvokeMember" => (Self::InvokeMember, types),
            b"CreateDelegate" => (Self::CreateDelegate, &["Delegate", "MethodInfo"]),
            b"CreateInstance" => (Self::CreateInstance, &["Activator", "Assembly"]),
            b"GetUninitializedObject" => {
                (Self::CreateUninitialized, &["RuntimeHelpers", "FormatterServices"])
            }
            b"RunClassConstructor" => (Self::RunClassConstructor, &["RuntimeHelpers"]),
            _ => return None,
        };
        let (namespace, class) = metadata.type_name(metadata.member_parent(method.token));
        let is_system = namespace == "System" || namespace.as_bytes().starts_with(b"System.");
        (is_system && classes.iter().any(|it| class == *it)).then_some(if class == "FieldInfo" {
            Self::UseField
        } else {
            api
        })
    }

    /// Whether it throws if its first argument is `null`.
    pub(super) fn needs_receiver(self) -> bool {
        self != Self::CreateInstance
    }

    /// Whether a call of it can make code reachable.
    pub(super) fn reaches(self) -> bool {
        !matches!(
            self,
            Self::Convert
                | Self::EmptyArray
                | Self::ExecutingAssembly
                | Self::LoadAssembly
                | Self::AssemblyOfType
                | Self::GetType
                | Self::GetNestedType
                | Self::MakeArrayType
                | Self::GetField
        )
    }
}

/// One call of the reflection API.
pub(super) struct Call<'a> {
    pub(super) workspace: &'a Workspace,
    /// The module that makes it.
    pub(super) module: ModuleId,
    pub(super) callee: Method,
    /// Its receiver, if it has one, then its parameters.
    pub(super) arguments: &'a [Constant],
}

impl Call<'_> {
    /// What it returns.
    pub(super) fn result(&self, api: Api) -> Constant {
        self.known_result(api).unwrap_or(Constant::Unknown)
    }

    fn known_result(&self, api: Api) -> Option<Constant> {
        let (workspace, types) = (self.workspace, self.workspace.types());
        Some(match (api, self.arguments) {
            (Api::Convert, [first, ..]) => first.clone(),
            (Api::EmptyArray, []) => Constant::Array(Arc::default()),
            (Api::ExecutingAssembly, []) => Constant::Assembly(self.module),
            (Api::LoadAssembly, [Constant::String(name)]) => Constant::Assembly(
                workspace.assembly_named(self.module, TypeName::parse(name).name)?,
            ),
            (Api::AssemblyOfType, [Constant::Type(ty)]) => {
                Constant::Assembly(workspace.definition_of(*ty, self.module)?.module)
            }
            // Given resolvers of its own, it can return anything.
            (Api::GetType, [Constant::String(name), ..]) if !self.takes_resolver() => {
                workspace.type_named(self.module, name)
            }
            (Api::GetType, [Constant::Assembly(home), Constant::String(name), ..]) => {
                workspace.type_named(*home, name)
            }
            (Api::GetNestedType, [Constant::Type(ty), Constant::String(name), ..]) => {
                let outer = workspace.definition_of(*ty, self.module)?;
                let nested = workspace.find_nested(outer, "".into(), (&**name).into())?;
                Constant::Type(workspace.resolve_type(nested.module, nested.token))
            }
            (Api::MakeArrayType, [Constant::Type(ty)]) => {
                Constant::Type(types.intern(Type::Vector(*ty)))
            }
            (Api::MakeGenericType, [Constant::Type(ty), given]) => {
                let Type::Named(class, _) = types.get(*ty) else { return None };
                let arguments = workspace.type_arguments(class, given);
                Constant::Type(types.intern(Type::Named(class, arguments)))
            }
            (Api::MakeGenericMethod, [Constant::Methods(methods), given]) => {
                let instance = |it: &Method| {
                    let arguments = workspace.type_arguments(it.def, given);
                    (!arguments.is_empty()).then_some(Method { arguments, ..*it })
                };
                Constant::Methods(methods.iter().filter_map(instance).collect())
            }
            (Api::MakeGenericType | Api::MakeGenericMethod, [missing, _]) => missing.clone(),
            (Api::GetMethod, [class, Constant::String(name), rest @ ..]) => {
                self.methods(class, name, type_array(rest))
            }
            (Api::GetConstructor, [class, rest @ ..]) => {
                self.methods(class, ".ctor", type_array(rest))
            }
            (Api::GetProperty, [class, Constant::String(name), ..]) => {
                Constant::Property(Arc::new(class.clone()), name.clone())
            }
            (Api::GetAccessor(prefix), [property, ..]) => self.accessor(property, prefix),
            (Api::GetField, [Constant::Type(ty), Constant::String(name), ..]) => workspace
                .ancestors(workspace.closed(*ty), self.module)
                .take(MOST_ANCESTORS)
                .find_map(|class| {
                    let mut members = workspace.members_named(class.def?, (&**name).into());
                    let def = members.find(|it| it.token.is(Table::Field))?;
                    Some(Constant::Field(Field { def, owner: class.ty }))
                })?,
            _ => return None,
        })
    }

    /// What it reaches. Looking a method up counts, as taking its address does.
    fn targets(&self, api: Api) -> Vec<ReflectedTarget> {
        use ReflectedTarget::{Found, Unknown};
        let looked_up = |found: Constant| match found {
            Constant::Unknown => Vec::new(),
            found => self.calls(&found),
        };
        let on_type = |what: fn(TypeId) -> Use, class: &Constant| match class {
            Constant::Type(ty) => vec![Found(what(self.workspace.closed(*ty)))],
            _ => Vec::new(),
        };
        match (api, self.arguments) {
            (Api::MakeGenericType, _) => on_type(Use::Mention, &self.result(api)),
            (
                Api::MakeGenericMethod | Api::GetMethod | Api::GetConstructor | Api::GetAccessor(_),
                _,
            ) => looked_up(self.result(api)),
            (Api::GetProperty, _) => {
                let property = self.result(api);
                let accessors = ["get_", "set_"].map(|prefix| self.accessor(&property, prefix));
                let found = accessors.into_iter().filter(|it| matches!(it, Constant::Methods(_)));
                found.flat_map(looked_up).collect()
            }
            (Api::InvokeAccessor(prefix), [property, ..]) => {
                self.calls(&self.accessor(property, prefix))
            }
            (Api::UseField, [Constant::Field(field), ..]) => vec![Found(Use::Statics(field.owner))],
            (Api::Invoke, [method, ..]) => self.calls(method),
            (Api::InvokeMember, [class, Constant::String(name), ..]) => {
                let names = ["", "get_", "set_"].map(|prefix| format!("{prefix}{name}"));
                let found = names.map(|name| self.methods(class, &name, None));
                let methods = found.iter().filter(|it| matches!(it, Constant::Methods(_)));
                let targets: Vec<_> = methods.flat_map(|it| self.calls(it)).collect();
                if targets.is_empty() { self.calls(&found[0]) } else { targets }
            }
            (
                Api::CreateDelegate,
                [
                    _,
                    class @ (Constant::Type(_) | Constant::MissingType(_)),
                    Constant::String(name),
                    ..,
                ],
            ) => self.calls(&self.methods(class, name, None)),
            (Api::CreateDelegate, arguments) => {
                let is_method = |it: &&Constant| {
                    matches!(it, Constant::Methods(_) | Constant::MissingMember { .. })
                };
                self.calls(arguments.iter().find(is_method).unwrap_or(&Constant::Unknown))
            }
            (Api::CreateInstance, _) => self.constructions(),
            (Api::CreateUninitialized, [class]) => {
                on_type(Use::Box, class).into_iter().chain(on_type(Use::Statics, class)).collect()
            }
            (Api::RunClassConstructor, [class]) => on_type(Use::Statics, class),
            (Api::InvokeMember, _) => vec![Unknown],
            _ => Vec::new(),
        }
    }

    fn constructions(&self) -> Vec<ReflectedTarget> {
        let (workspace, types) = (self.workspace, self.workspace.types());
        let (class, rest) = match (types.items(self.callee.arguments), self.arguments) {
            (&[ty], []) => (Constant::Type(ty), &[][..]),
            (_, [Constant::Assembly(home), Constant::String(name), rest @ ..]) => {
                (workspace.type_named(*home, name), rest)
            }
            (_, [Constant::String(home), Constant::String(name), rest @ ..]) => {
                (workspace.type_named(self.module, &format!("{name}, {home}")), rest)
            }
            (_, [class, rest @ ..]) => (class.clone(), rest),
            _ => (Constant::Unknown, &[][..]),
        };
        // Only the array after any flags and binder holds the constructor's arguments.
        let parameters = workspace.signature(self.callee.def).map(|it| types.items(it.parameters));
        let parameters = parameters.unwrap_or_default();
        let after = &parameters[parameters.len().saturating_sub(rest.len())..];
        let given = after.iter().position(|&it| matches!(types.get(it), Type::Vector(_)));
        let values = match given.map(|place| &rest[place]) {
            None | Some(Constant::Null) => Some(Vec::new()),
            Some(Constant::Array(values)) => Some(vec![Constant::Unknown; values.len()]),
            Some(_) => None,
        };
        match class {
            Constant::Type(ty)
                if values.as_ref().is_some_and(Vec::is_empty)
                    && !matches!(types.get(ty), Type::Named(def, _) if !def.is_resolved()) =>
            {
                // Unless it is given the type as a generic argument, it returns a value in a box.
                let ty = workspace.closed(ty);
                let boxed = self.callee.arguments.is_empty().then_some(Use::Box(ty));
                [Use::Construct(ty)].into_iter().chain(boxed).map(ReflectedTarget::Found).collect()
            }
            _ => self.calls(&self.methods(&class, ".ctor", values.as_deref())),
        }
    }

    fn takes_resolver(&self) -> bool {
        let types = self.workspace.types();
        let parameters = self.workspace.signature(self.callee.def).map(|it| it.parameters);
        let mut parameters = types.items(parameters.unwrap_or_default()).iter();
        parameters.any(|&it| matches!(types.get(it), Type::Named(..)))
    }

    /// What running a looked-up method reaches.
    fn calls(&self, found: &Constant) -> Vec<ReflectedTarget> {
        let workspace = self.workspace;
        let call = |&method: &Method| {
            let is_constructor =
                workspace.metadata(method.def).member_name(method.def.token) == ".ctor";
            ReflectedTarget::Found(match is_constructor {
                true => Use::New(method),
                false => Use::Call(workspace.dispatched(method)),
            })
        };
        match found {
            Constant::Methods(methods) => methods.iter().map(call).collect(),
            Constant::MissingMember { class, name } => {
                vec![ReflectedTarget::Missing { class: class.clone(), name: name.clone() }]
            }
            _ => vec![ReflectedTarget::Unknown],
        }
    }

    fn accessor(&self, property: &Constant, prefix: &str) -> Constant {
        match property {
            Constant::Property(class, name) => {
                self.methods(class, &format!("{prefix}{name}"), None)
            }
            _ => Constant::Unknown,
        }
    }

    /// The methods of a name that a class has or inherits.
    fn methods(&self, class: &Constant, name: &str, parameters: Option<&[Constant]>) -> Constant {
        let workspace = self.workspace;
        let missing = |class: Arc<str>| Constant::MissingMember { class, name: name.into() };
        let ty = match class {
            Constant::Type(ty) if workspace.types().parts(*ty).next().is_some() => *ty,
            Constant::Type(ty) if !workspace.types().shape(*ty).is_open() => workspace.closed(*ty),
            Constant::MissingType(class) => return missing(class.clone()),
            _ => return Constant::Unknown,
        };
        let reach = if name == ".ctor" { 1 } else { MOST_ANCESTORS };
        let ancestors = || workspace.ancestors(ty, self.module).take(reach);
        let mut methods = Vec::new();
        for (class, owner) in ancestors().filter_map(|it| Some((it.def?, it.ty))) {
            let members = workspace.members_named(class, name.into());
            methods.extend(members.filter(|it| it.token.is(Table::MethodDef)).map(|def| Method {
                def,
                owner,
                arguments: workspace.type_arguments(def, &Constant::Unknown),
            }));
        }
        if let Some(parameters) = parameters {
            methods = workspace.overloads_taking(methods, parameters);
        }
        // What a class overrides or hides is found in that class.
        let mut signatures = FxHashSet::default();
        methods.retain(|it| {
            signatures.insert(
                workspace.signature(it.def).map(|it| (it.parameters, it.generic_arity, it.returns)),
            )
        });
        let has_it_in_another_case = |class: Def| {
            let metadata = workspace.metadata(class);
            let mut names = metadata.methods_of(class.token).map(|it| metadata.member_name(it));
            names.any(|it| it != name && it.as_bytes().eq_ignore_ascii_case(name.as_bytes()))
        };
        if !methods.is_empty() {
            Constant::Methods(methods.into())
        } else if ancestors().filter_map(|it| it.def).any(has_it_in_another_case) {
            Constant::Unknown
        } else {
            let names = Notation::exact(workspace);
            missing(match workspace.types().get(ty) {
                Type::Named(def, _) => names.definition(def).into(),
                _ => names.ty(ty).into(),
            })
        }
    }
}

fn type_array(arguments: &[Constant]) -> Option<&[Constant]> {
    arguments
        .iter()
        .find_map(|it| if let Constant::Array(items) = it { Some(&**items) } else { None })
}

impl Workspace {
    /// What each call of the reflection API in a method reaches, in the order of the calls.
    #[doc(hidden)]
    pub fn reflected(&self, method: Def) -> Vec<Reflected> {
        let Some(constants) = self.constants(method) else { return Vec::new() };
        let mut found = Vec::new();
        for step in constants.flow().steps() {
            let (offset, first) = (step.instruction.offset, found.len());
            let targets = constants.each_call(step, 0, |call, api| call.targets(api));
            for target in targets.into_iter().flatten().flatten() {
                let reflected = Reflected { offset, target };
                if !found[first..].contains(&reflected) {
                    found.push(reflected);
                }
            }
        }
        found
    }

    /// The overloads with as many parameters as are given: those with just these types, if any.
    pub(super) fn overloads_taking(
        &self,
        mut overloads: Vec<Method>,
        given: &[Constant],
    ) -> Vec<Method> {
        let types = self.types();
        let parameters = |it: &Method| self.signature(it.def).map(|it| types.items(it.parameters));
        overloads.retain(|it| parameters(it).is_some_and(|it| it.len() == given.len()));
        let is_exact = |method: &Method| {
            parameters(method).into_iter().flatten().zip(given).all(|(&declared, given)| {
                let declared = match types.get(declared) {
                    Type::ByRef(target) => target,
                    _ => declared,
                };
                let closed = types.substitute(declared, types.arguments_within(*method));
                !matches!(*given, Constant::Type(given) if given != declared && given != closed)
            })
        };
        if overloads.iter().any(is_exact) {
            overloads.retain(is_exact);
        }
        overloads
    }

    /// The arguments of a generic type or method, unknown where `given` does not name them.
    fn type_arguments(&self, generic: Def, given: &Constant) -> TypeList {
        let given = if let Constant::Array(items) = given { &**items } else { &[] };
        let arity = match generic.is_resolved() {
            true => self.metadata(generic).generic_arity(generic.token) as usize,
            false => given.len(),
        };
        let argument = |place| match given.get(place) {
            Some(&Constant::Type(ty)) => self.closed(ty),
            _ => TypeId::UNKNOWN,
        };
        self.types().list(&(0..arity).map(argument).collect::<Vec<_>>())
    }

    /// A type, with unknown arguments if it is an unbound one such as `typeof(List<>)`.
    fn closed(&self, ty: TypeId) -> TypeId {
        match self.types().get(ty) {
            Type::Named(class, TypeList::EMPTY) => self
                .types()
                .intern(Type::Named(class, self.type_arguments(class, &Constant::Unknown))),
            _ => ty,
        }
    }
}
