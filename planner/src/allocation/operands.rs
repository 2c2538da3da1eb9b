//! What the operands of instructions mean for references. Each token is worked out once.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use cilplan_analyzer::il::{Body, Instruction, Opcode};
use cilplan_analyzer::metadata::{Metadata, rows};
use cilplan_analyzer::{RowCache, Signature, Workspace};
use cilplan_format::allocations::Reason;
use cilplan_model::{Arguments, Def, Method, ModuleId, Primitive, Table, Token, Type, TypeId};
use smallvec::SmallVec;

use super::class::is_remotable;
use super::flow::{FieldKey, Target};

/// What a value can have to do with objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A number, an enum, an unmanaged pointer or a string: never local, and never a holder.
    Scalar,
    /// A reference, or a struct.
    Value,
    /// A byref to a scalar.
    ScalarAddress,
    /// A byref to anything else.
    Address,
}

impl Kind {
    pub(super) fn address(self) -> Self {
        if self == Self::Scalar { Self::ScalarAddress } else { Self::Address }
    }

    pub(super) fn is_address(self) -> bool {
        matches!(self, Self::Address | Self::ScalarAddress)
    }
}

/// A declared type. Only its outermost definition counts: its arguments may be another method's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Typed {
    pub(super) kind: Kind,
    pub(super) ty: TypeId,
}

impl Typed {
    /// Whether code that knows less of it can take it for an object.
    pub(super) fn may_be_object(self) -> bool {
        self.kind != Kind::Scalar || self.ty == TypeId::STRING
    }

    pub(super) const fn unnamed(kind: Kind) -> Self {
        Self { kind, ty: TypeId::UNKNOWN }
    }
}

/// How a method is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Binding {
    Fixed,
    Overridable,
    /// It is not virtual, but its receiver may be a remoting proxy, which sees even such calls.
    Remotable,
    Invoke,
    ObjectConstructor,
    DelegateConstructor,
    Opaque(Reason),
}

/// Where the arguments of a call go.
#[derive(Clone, Copy)]
pub(super) enum Route {
    Method(Target),
    Delegate,
    Nowhere,
    OutOfSight(Reason),
}

impl Binding {
    fn route(self, method: Def, is_virtual: bool) -> Route {
        match self {
            Self::Overridable if is_virtual => Route::Method(Target::Virtual(method)),
            Self::Remotable => Route::Method(Target::Virtual(method)),
            Self::Invoke => Route::Delegate,
            Self::ObjectConstructor => Route::Nowhere,
            Self::Opaque(reason) => Route::OutOfSight(reason),
            _ => Route::Method(Target::Fixed(method)),
        }
    }
}

pub(super) struct Callee {
    pub(super) method: Method,
    pub(super) binding: Binding,
    /// What its body takes as `this`.
    pub(super) this: Option<Kind>,
    pub(super) parameters: SmallVec<[Typed; 2]>,
    pub(super) returns: Option<Typed>,
}

impl Callee {
    pub(super) fn route(&self, is_virtual: bool) -> Route {
        self.binding.route(self.method.def, is_virtual)
    }
}

/// Where a field lies.
#[derive(Clone, Copy)]
pub(super) enum Home {
    Class(FieldKey),
    Struct(Def),
    Static,
    Unresolved,
}

#[derive(Clone, Copy)]
pub(super) struct Member {
    pub(super) home: Home,
    pub(super) typed: Typed,
}

#[derive(Clone, Copy)]
pub(super) struct Local {
    pub(super) typed: Typed,
    pub(super) is_pinned: bool,
}

struct Caches {
    /// For each `MethodDef`, `MemberRef` and `MethodSpec`, its call shape in a byte, or 0.
    call_shapes: [Box<[AtomicU8]>; 3],
    likely_callees: RowCache<Option<(Def, Binding)>>,
    enums: RowCache<bool>,
    method_defs: RowCache<Option<Box<Callee>>>,
    method_refs: RowCache<Option<Box<Callee>>>,
    method_specs: RowCache<Option<Box<Callee>>>,
    field_defs: RowCache<Option<Member>>,
    field_refs: RowCache<Option<Member>>,
    locals: RowCache<Option<Box<[Local]>>>,
}

/// The operands of one module. A token of the wrong table, or past its end, is invalid IL.
#[derive(Clone, Copy)]
pub(super) struct Operands<'w> {
    pub(super) workspace: &'w Workspace,
    pub(super) module: ModuleId,
    metadata: &'w Metadata,
    caches: &'w Caches,
}

impl<'w> Operands<'w> {
    pub(super) fn of(workspace: &'w Workspace, module: ModuleId) -> Self {
        let loaded = workspace.module(module);
        let metadata = loaded.metadata();
        let bytes = |table| (0..=metadata.count(table)).map(|_| AtomicU8::new(0)).collect();
        let caches = loaded.facts(|| Caches {
            call_shapes: [Table::MethodDef, Table::MemberRef, Table::MethodSpec].map(bytes),
            likely_callees: RowCache::new(metadata.count(Table::MemberRef)),
            enums: RowCache::new(metadata.count(Table::TypeDef)),
            method_defs: RowCache::new(metadata.count(Table::MethodDef)),
            method_refs: RowCache::new(metadata.count(Table::MemberRef)),
            method_specs: RowCache::new(metadata.count(Table::MethodSpec)),
            field_defs: RowCache::new(metadata.count(Table::Field)),
            field_refs: RowCache::new(metadata.count(Table::MemberRef)),
            locals: RowCache::new(metadata.count(Table::StandAloneSig)),
        });
        Self { workspace, module, metadata, caches }
    }

    pub(super) fn ty(self, token: Token) -> Result<Typed, Reason> {
        match self.workspace.resolve_type(self.module, token) {
            TypeId::UNKNOWN => Err(Reason::InvalidIl),
            ty => Ok(self.typed(ty, Arguments::default())),
        }
    }

    pub(super) fn callee(self, token: Token) -> Result<&'w Callee, Reason> {
        let cache = match self.table(token)? {
            Table::MethodDef => &self.caches.method_defs,
            Table::MemberRef => &self.caches.method_refs,
            Table::MethodSpec => &self.caches.method_specs,
            _ => return Err(Reason::InvalidIl),
        };
        let callee = cache.get_or_insert_with(token, || self.describe_callee(token).map(Box::new));
        callee.as_deref().ok_or(Reason::InvalidIl)
    }

    pub(super) fn field(self, token: Token) -> Result<Member, Reason> {
        let cache = match self.table(token)? {
            Table::Field => &self.caches.field_defs,
            Table::MemberRef => &self.caches.field_refs,
            _ => return Err(Reason::InvalidIl),
        };
        cache.get_or_insert_with(token, || self.describe_field(token)).ok_or(Reason::InvalidIl)
    }

    pub(super) fn locals(self, token: Token) -> Result<&'w [Local], Reason> {
        if token.is_nil() {
            return Ok(&[]);
        }
        if self.table(token)? != Table::StandAloneSig {
            return Err(Reason::InvalidIl);
        }
        let locals = self.caches.locals.get_or_insert_with(token, || {
            let declared = self
                .workspace
                .erased_signature(Def::new(self.module, token), Table::StandAloneSig)?;
            let local =
                |&ty| Local { typed: self.typed(ty, Arguments::default()), is_pinned: false };
            let mut locals: Box<[Local]> = declared.types.iter().map(local).collect();
            declared.pinned.iter().for_each(|&position| locals[position].is_pinned = true);
            Some(locals)
        });
        locals.as_deref().ok_or(Reason::InvalidIl)
    }

    pub(super) fn signature(self, token: Token) -> Result<Signature, Reason> {
        self.workspace.signature(Def::new(self.module, token)).ok_or(Reason::InvalidIl)
    }

    pub(super) fn returned(self, ty: TypeId, arguments: Arguments) -> Option<Typed> {
        (ty != TypeId::VOID).then(|| self.typed(ty, arguments))
    }

    /// How many values a call pops, and whether it pushes one.
    #[inline]
    pub(super) fn call_shape(self, token: Token) -> Result<(usize, bool), Reason> {
        let table =
            usize::from(token.is(Table::MemberRef)) + 2 * usize::from(token.is(Table::MethodSpec));
        let known = self.caches.call_shapes[table].get(token.row() as usize);
        let known =
            known.filter(|_| table > 0 || token.is(Table::MethodDef)).ok_or(Reason::InvalidIl)?;
        if let Some(packed) = known.load(Relaxed).checked_sub(1) {
            return Ok((usize::from(packed >> 1), packed & 1 != 0));
        }
        let (pops, pushes) = self.metadata.call_shape(token).ok_or(Reason::InvalidIl)?;
        known.store(u8::try_from(2 * pops + usize::from(pushes) + 1).unwrap_or(0), Relaxed);
        Ok((pops, pushes))
    }

    pub(super) fn is_parameter(self, ty: TypeId) -> bool {
        matches!(self.workspace.types().get(ty), Type::ClassParameter(_) | Type::MethodParameter(_))
    }

    /// How many values a `calli` pops, and whether it pushes one.
    pub(super) fn pointer_call_shape(self, token: Token) -> Result<(usize, bool), Reason> {
        let signature = self.signature(token)?;
        let parameters = self.workspace.types().items(signature.parameters).len();
        Ok((1 + parameters + usize::from(signature.has_this()), signature.returns != TypeId::VOID))
    }

    /// The type by which a token names a method.
    pub(super) fn parent_type(self, method: Token) -> TypeId {
        let workspace = self.workspace;
        match self.metadata.row::<rows::MemberRef>(method).parent() {
            parent if parent.is(Table::TypeRef) || parent.is(Table::TypeSpec) => {
                workspace.resolve_type(self.module, parent)
            }
            _ => {
                workspace.resolve_method(self.module, method).map_or(TypeId::UNKNOWN, |it| it.owner)
            }
        }
    }

    /// Where a call goes. It takes the one method that fits by name and number of arguments without
    /// comparing signatures, so no proof may rest on it.
    pub(super) fn likely_route(self, mut token: Token, is_virtual: bool) -> Route {
        if token.is(Table::MethodSpec) {
            token = self.metadata.row::<rows::MethodSpec>(token).method();
        }
        let found = match self.table(token) {
            Ok(Table::MethodDef) => {
                let method = Def::new(self.module, token);
                Some((method, self.binding_of_definition(method)))
            }
            Ok(Table::MemberRef) => {
                *self.caches.likely_callees.get_or_insert_with(token, || self.likely_callee(token))
            }
            _ => None,
        };
        found.map_or(Route::Nowhere, |(method, binding)| binding.route(method, is_virtual))
    }

    fn likely_callee(self, token: Token) -> Option<(Def, Binding)> {
        let (workspace, shape) = (self.workspace, self.call_shape(token).ok());
        let parent = workspace.resolve_type(self.module, self.metadata.member_parent(token));
        if let Some(class) = workspace.definition_of(parent, self.module) {
            let named = workspace.members_named(class, self.metadata.member_name(token));
            let mut fitting =
                named.filter(|it| workspace.metadata(*it).call_shape(it.token) == shape);
            if let (Some(only), None) = (fitting.next(), fitting.next()) {
                return Some((only, self.binding_of_definition(only)));
            }
        }
        let method = workspace.resolve_method(self.module, token)?;
        Some((method.def, self.binding(method)))
    }

    /// What an instruction with a token pushes.
    pub(super) fn result_of(self, opcode: Opcode, token: Token) -> Result<Typed, Reason> {
        use Opcode::*;
        Ok(match opcode {
            Ldfld | Ldsfld => self.field(token)?.typed,
            Ldflda | Ldsflda => Typed::unnamed(self.field(token)?.typed.kind.address()),
            Castclass | Isinst | UnboxAny | Ldelem | Ldobj => {
                Typed { kind: Kind::Value, ..self.ty(token)? }
            }
            _ => self.callee(token)?.returns.ok_or(Reason::InvalidIl)?,
        })
    }

    /// The declared type of what an instruction pushes. `None` if that depends on its operands.
    pub(super) fn pushed_type(
        self,
        (method, body): (Def, &Body<'_>),
        instruction: &Instruction<'_>,
    ) -> Option<TypeId> {
        use Opcode::*;
        let workspace = self.workspace;
        Some(match (instruction.opcode, instruction.variable()) {
            (_, Some((Ldloc, number))) => {
                self.locals(body.locals()).ok()?.get(usize::from(number))?.typed.ty
            }
            (_, Some((Ldarg, number))) => {
                let flags = self.metadata.row::<rows::MethodDef>(method.token).flags();
                match usize::from(number).checked_sub(usize::from(!flags.is_static())) {
                    Some(position) => self.callee(method.token).ok()?.parameters.get(position)?.ty,
                    None => workspace.own_type(workspace.owner(method)),
                }
            }
            (LdelemRef, _) => return None,
            (
                opcode @ (Ldfld | Ldsfld | Castclass | Isinst | UnboxAny | Ldelem | Ldobj | Call
                | Callvirt),
                _,
            ) => self.result_of(opcode, instruction.token()).ok()?.ty,
            (Ldstr, _) => TypeId::STRING,
            _ => TypeId::UNKNOWN,
        })
    }

    #[inline]
    pub(super) fn table(self, token: Token) -> Result<Table, Reason> {
        token.table().filter(|_| self.metadata.contains(token)).ok_or(Reason::InvalidIl)
    }

    /// Substitutes no deeper than the kind depends on, which spares interning.
    fn typed(self, ty: TypeId, arguments: Arguments) -> Typed {
        let types = self.workspace.types();
        let kind = match types.get(ty) {
            Type::ClassParameter(_) | Type::MethodParameter(_) => {
                match types.substitute(ty, arguments) {
                    same if same == ty => Kind::Value,
                    argument => return self.typed(argument, Arguments::default()),
                }
            }
            Type::ByRef(target) => self.typed(target, arguments).kind.address(),
            Type::Primitive(Primitive::Object | Primitive::TypedReference) => Kind::Value,
            Type::Primitive(_) | Type::Pointer(_) | Type::FunctionPointer(_) => Kind::Scalar,
            Type::Named(def, _) if def.is_resolved() && self.is_enum(def) => Kind::Scalar,
            _ => Kind::Value,
        };
        Typed { kind, ty }
    }

    fn is_enum(self, def: Def) -> bool {
        let home =
            if def.module == self.module { self } else { Self::of(self.workspace, def.module) };
        *home.caches.enums.get_or_insert_with(def.token, || {
            self.workspace.is_value_type(self.workspace.own_type(def)) == Some(true)
                && self.workspace.enum_base(def).is_some()
        })
    }

    fn describe_callee(self, token: Token) -> Option<Callee> {
        let (workspace, types) = (self.workspace, self.workspace.types());
        let method = workspace.resolve_method(self.module, token)?;
        let signature = match workspace.erased_signature(method.def, Table::MethodDef)? {
            declared if declared.is_vararg => {
                workspace.erased_signature(Def::new(self.module, token), Table::MethodDef)?
            }
            declared => declared,
        };
        let arguments = types.arguments_within(method);
        let (&returns, parameters) = signature.types.split_first()?;
        let this = || match workspace.is_value_type(method.owner) {
            Some(true) => self.typed(method.owner, Arguments::default()).kind.address(),
            _ => Kind::Value,
        };
        Some(Callee {
            method,
            binding: match self.binding(method) {
                opaque @ Binding::Opaque(_) => opaque,
                _ if signature.is_vararg => Binding::Opaque(Reason::Pointer),
                binding => binding,
            },
            this: signature.has_this.then(this),
            parameters: parameters.iter().map(|&ty| self.typed(ty, arguments)).collect(),
            returns: self.returned(returns, arguments),
        })
    }

    fn binding(self, method: Method) -> Binding {
        let metadata = self.workspace.metadata(method.def);
        match self.workspace.types().get(method.owner) {
            Type::Array(..) | Type::Vector(_) => Binding::Opaque(Reason::Runtime),
            _ if method.def.is_resolved() => self.binding_of_definition(method.def),
            _ if method.owner == TypeId::OBJECT && is_default_constructor(metadata, method.def) => {
                Binding::ObjectConstructor
            }
            _ => Binding::Opaque(Reason::Unresolved),
        }
    }

    fn binding_of_definition(self, method: Def) -> Binding {
        let (workspace, metadata) = (self.workspace, self.workspace.metadata(method));
        let name = || metadata.member_name(method.token);
        let (owner, row) = (workspace.owner(method), metadata.row::<rows::MethodDef>(method.token));
        if workspace.own_type(owner) == TypeId::OBJECT && is_default_constructor(metadata, method) {
            return Binding::ObjectConstructor;
        }
        if !row.impl_flags().is_il() && workspace.is_delegate(owner) {
            return match name().as_bytes() {
                b"Invoke" => Binding::Invoke,
                b".ctor" => Binding::DelegateConstructor,
                _ => Binding::Fixed,
            };
        }
        let is_sealed = || metadata.row::<rows::TypeDef>(owner.token).flags().is_sealed();
        let may_be_remote = !row.flags().is_static() && is_remotable(workspace, owner);
        match row.flags().is_virtual() {
            true if may_be_remote || !(row.flags().is_final() || is_sealed()) => {
                Binding::Overridable
            }
            false if may_be_remote && name() != ".ctor" => Binding::Remotable,
            _ => Binding::Fixed,
        }
    }

    fn describe_field(self, token: Token) -> Option<Member> {
        let workspace = self.workspace;
        let field = workspace.resolve_field(self.module, token)?;
        let arguments = Arguments::of_class(workspace.types().arguments_of(field.owner));
        let (metadata, owner) = (workspace.metadata(field.def), workspace.owner(field.def));
        let home = match workspace.is_value_type(field.owner).filter(|_| field.def.is_resolved()) {
            None => Home::Unresolved,
            _ if metadata.row::<rows::Field>(field.def.token).flags().is_static() => Home::Static,
            Some(true) => Home::Struct(owner),
            _ if metadata.row::<rows::TypeDef>(owner.token).flags().has_explicit_layout() => {
                Home::Class(FieldKey::ANY)
            }
            Some(false) => Home::Class(FieldKey::of(field.def)),
        };
        let declared = workspace.erased_signature(field.def, Table::Field);
        let ty = declared.and_then(|it| it.types.first().copied()).unwrap_or(TypeId::UNKNOWN);
        Some(Member { home, typed: self.typed(ty, arguments) })
    }
}

fn is_default_constructor(metadata: &Metadata, method: Def) -> bool {
    metadata.member_name(method.token) == ".ctor"
        && metadata.call_shape(method.token) == Some((1, false))
}
