//! Signatures as interned types.

use cilplan_model::{BlobOffset, Def, ModuleId, Table, Token, Type, TypeId, TypeList};

use crate::metadata::rows;
use crate::signature::{Builder, Header, Mark, Node, Walked, Walker};
use crate::{Damage, WarningKind, Workspace};

/// The signature of a method or call site, in terms of its declaring type's parameters and its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signature {
    /// What it returns, which may be [`TypeId::VOID`].
    pub returns: TypeId,
    /// Its parameters, without `this`. At a call site they include the variable arguments.
    pub parameters: TypeList,
    /// How many generic parameters it has.
    pub generic_arity: u32,
    pub(super) header: Header,
    /// How many of the parameters come before the variable arguments.
    pub(super) fixed: u32,
    /// Whether it has modifiers, calling conventions or bounds, by which overloads can differ.
    pub(crate) has_marks: bool,
}

impl Signature {
    /// Whether a `this` comes before the parameters.
    #[inline]
    pub fn has_this(&self) -> bool {
        self.header.has_implicit_this()
    }

    /// Whether it takes variable arguments.
    pub fn is_vararg(&self) -> bool {
        self.header.is_vararg()
    }
}

/// A local variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Local {
    /// Its type.
    pub ty: TypeId,
    /// Whether what it refers to is pinned, so that a pointer to it may be taken.
    pub is_pinned: bool,
}

struct Interning<'w> {
    workspace: &'w Workspace,
    module: ModuleId,
    /// How many types have started that are no part of another.
    outermost: u32,
    /// That number at the sentinel.
    sentinel: Option<u32>,
    has_marks: bool,
}

impl Builder for Interning<'_> {
    type Term = TypeId;
    const ENTERS_SPECS: bool = true;

    fn build(&mut self, node: Node<'_, TypeId>) -> TypeId {
        let types = self.workspace.types();
        types.intern(match node {
            Node::Primitive(primitive) => return TypeId::primitive(primitive),
            Node::Named(token, _) if token.is(Table::TypeSpec) => return TypeId::UNKNOWN,
            Node::Named(token, []) => return self.workspace.resolve_type(self.module, token),
            Node::Named(token, arguments) => {
                match types.get(self.workspace.resolve_type(self.module, token)) {
                    Type::Named(def, _) => Type::Named(def, types.list(arguments)),
                    _ => return TypeId::UNKNOWN,
                }
            }
            Node::ClassParameter(index) => Type::ClassParameter(index),
            Node::MethodParameter(index) => Type::MethodParameter(index),
            Node::Vector(element) => Type::Vector(element),
            Node::Array(element, rank) => Type::Array(element, rank),
            Node::Pointer(target) => Type::Pointer(target),
            Node::ByRef(target) => Type::ByRef(target),
            Node::FunctionPointer(parts) => Type::FunctionPointer(types.list(parts)),
        })
    }

    fn begin(&mut self, depth: u32) {
        self.outermost += u32::from(depth == 0);
    }

    fn mark(&mut self, mark: Mark) {
        match mark {
            Mark::Kind { .. } => {}
            Mark::Sentinel => self.sentinel = self.sentinel.or(Some(self.outermost)),
            _ => self.has_marks = true,
        }
    }
}

impl Workspace {
    /// The signature of a `MethodDef`, `MemberRef`, `MethodSpec` or `StandAloneSig` row, as it is
    /// written: nothing is substituted. `None` if the row is no method, or its blob is damaged.
    #[inline]
    pub fn signature(&self, def: Def) -> Option<Signature> {
        let module = self.module(def.module);
        let (metadata, token) = (module.metadata(), def.token);
        let decode = |blob| self.method_signature(def.module, blob);
        match token.table().filter(|_| metadata.contains(token))? {
            Table::MethodDef => *module.caches.method_signatures.get_or_insert_with(token, || {
                decode(metadata.row::<rows::MethodDef>(token).signature())
            }),
            Table::MemberRef => {
                *module.caches.member_ref_signatures.get_or_insert_with(token, || {
                    decode(metadata.row::<rows::MemberRef>(token).signature())
                })
            }
            Table::MethodSpec => self
                .signature(Def::new(def.module, metadata.row::<rows::MethodSpec>(token).method())),
            Table::StandAloneSig => decode(metadata.row::<rows::StandAloneSig>(token).signature()),
            _ => None,
        }
    }

    /// The type of a `Field` or `MemberRef` row, in terms of its declaring type's parameters.
    #[inline]
    pub fn field_type(&self, def: Def) -> TypeId {
        let module = self.module(def.module);
        let (metadata, token) = (module.metadata(), def.token);
        let decode = |blob| match self.walk(def.module, blob) {
            Some((walked, _)) if walked.header.is_field() => walked.terms[0],
            _ => TypeId::UNKNOWN,
        };
        match token.table().filter(|_| metadata.contains(token)) {
            Some(Table::Field) => *module.caches.field_types.get_or_insert_with(token, || {
                decode(metadata.row::<rows::Field>(token).signature())
            }),
            Some(Table::MemberRef) => decode(metadata.row::<rows::MemberRef>(token).signature()),
            _ => TypeId::UNKNOWN,
        }
    }

    /// The locals that a body's `StandAloneSig` token declares. `None` if it is damaged.
    pub fn locals(&self, module: ModuleId, token: Token) -> Option<Vec<Local>> {
        if token.is_nil() {
            return Some(Vec::new());
        }
        let blob = self.module(module).metadata().row::<rows::StandAloneSig>(token).signature();
        let (walked, _) = self.walk(module, blob).filter(|(it, _)| it.header.is_locals())?;
        let mut locals: Vec<_> =
            walked.terms.iter().map(|&ty| Local { ty, is_pinned: false }).collect();
        walked.pinned.iter().for_each(|&position| locals[position].is_pinned = true);
        Some(locals)
    }

    pub(super) fn type_spec(&self, module: ModuleId, token: Token) -> TypeId {
        let walked = self.walker(module).type_spec(token);
        walked.map_err(|damage| self.warn_of_signature(module, &damage)).unwrap_or(TypeId::UNKNOWN)
    }

    pub(super) fn instantiation(&self, module: ModuleId, blob: BlobOffset) -> Option<TypeList> {
        self.walk(module, blob).map(|(walked, _)| self.types().list(&walked.terms))
    }

    fn method_signature(&self, module: ModuleId, blob: BlobOffset) -> Option<Signature> {
        let (Walked { header, generic_arity, terms, .. }, seen) = self.walk(module, blob)?;
        let (&returns, parameters) = terms.split_first()?;
        // The return type and the first variable argument had started by then.
        let fixed = seen.sentinel.map_or(parameters.len() as u32, |it| it.saturating_sub(2));
        let parameters = self.types().list(parameters);
        (!header.is_field() && !header.is_locals()).then_some(Signature {
            returns,
            parameters,
            generic_arity,
            header,
            fixed,
            has_marks: seen.has_marks,
        })
    }

    fn walk(&self, module: ModuleId, blob: BlobOffset) -> Option<(Walked<TypeId>, Interning<'_>)> {
        let mut walker = self.walker(module);
        let walked =
            walker.signature(blob).map_err(|damage| self.warn_of_signature(module, &damage));
        Some((walked.ok()?, walker.builder))
    }

    fn walker(&self, module: ModuleId) -> Walker<'_, Interning<'_>> {
        let builder =
            Interning { workspace: self, module, outermost: 0, sentinel: None, has_marks: false };
        Walker::new(self.module(module).metadata(), builder)
    }

    /// One warning for each module: a damaged heap can spoil any number of signatures.
    fn warn_of_signature(&self, module: ModuleId, damage: &Damage) {
        if damage.is_past_limit() {
            let message = "a cycle of TypeSpecs, or nesting past the limit, leaves types unknown";
            self.warn(module, WarningKind::Cycle, message);
        } else {
            self.warn(module, WarningKind::Damaged, "damaged signatures leave their types unknown");
        }
    }
}
