//! The one walker of signature blobs (ECMA-335 II.23.2).

use std::hash::BuildHasher;

use cilplan_model::{BlobOffset, Primitive, Table, Token, limits};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::metadata::{Metadata, rows, type_token};
use crate::{Damage, Reader};

const WHAT: &str = "signature";

pub(crate) const POINTER: u8 = 0x0F;
pub(crate) const BY_REF: u8 = 0x10;
pub(crate) const VALUE_TYPE: u8 = 0x11;
pub(crate) const CLASS: u8 = 0x12;
const CLASS_PARAMETER: u8 = 0x13;
pub(crate) const ARRAY: u8 = 0x14;
pub(crate) const GENERIC_INSTANCE: u8 = 0x15;
const FUNCTION_POINTER: u8 = 0x1B;
pub(crate) const VECTOR: u8 = 0x1D;
const METHOD_PARAMETER: u8 = 0x1E;
const REQUIRED_MODIFIER: u8 = 0x1F;
const OPTIONAL_MODIFIER: u8 = 0x20;
const SENTINEL: u8 = 0x41;
const PINNED: u8 = 0x45;

/// The first byte of a signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Header(u8);

impl Header {
    pub(crate) fn is_field(self) -> bool {
        self.0 & 0x0F == 0x06
    }

    pub(crate) fn is_locals(self) -> bool {
        self.0 & 0x0F == 0x07
    }

    pub(crate) fn is_vararg(self) -> bool {
        self.0 & 0x0F == 0x05
    }

    fn is_instantiation(self) -> bool {
        self.0 & 0x0F == 0x0A
    }

    fn is_generic(self) -> bool {
        self.0 & 0x10 != 0
    }

    /// Whether a `this` is passed that is not among the parameters.
    pub(crate) fn has_implicit_this(self) -> bool {
        self.0 & 0x60 == 0x20
    }

    pub(crate) fn of(metadata: &Metadata, blob: BlobOffset) -> Option<Self> {
        metadata.blob(blob).ok()?.rest().first().copied().map(Self)
    }
}

/// One level of a type, whose parts have been built.
pub(crate) enum Node<'a, T> {
    Primitive(Primitive),
    Named(Token, &'a [T]),
    ClassParameter(u32),
    MethodParameter(u32),
    Vector(T),
    Array(T, u32),
    Pointer(T),
    ByRef(T),
    FunctionPointer(&'a [T]),
}

/// What a signature says of a type that its [`Node`] leaves out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mark {
    /// `modreq` or `modopt`.
    Modifier { token: Token, is_required: bool },
    /// The calling convention of a function pointer.
    Convention(Header),
    /// A hash of the sizes and lower bounds of an array, unless it is a plain `T[,]`.
    Bounds(u64),
    /// Whether the compiler took the type of this token for a value type.
    Kind { token: Token, is_value_type: bool },
    /// The variable arguments of a call start here.
    Sentinel,
}

/// What a walk makes of the types that it meets.
pub(crate) trait Builder {
    type Term: Copy;

    /// Whether a `TypeSpec` that is named inside a signature is walked in its place.
    const ENTERS_SPECS: bool;

    fn build(&mut self, node: Node<'_, Self::Term>) -> Self::Term;

    /// A type starts, inside `depth` others.
    fn begin(&mut self, _depth: u32) {}

    /// Something is said of the type that started last.
    fn mark(&mut self, _mark: Mark) {}

    /// Told of each token in the blob, and where in the file it lies.
    fn token(&mut self, _token: Token, _place: std::ops::Range<usize>) {}
}

pub(crate) type Terms<T> = SmallVec<[T; 8]>;

/// A whole signature of any kind.
pub(crate) struct Walked<T> {
    pub(crate) header: Header,
    pub(crate) generic_arity: u32,
    /// A method's return type and then its parameters; otherwise the field, locals or arguments.
    pub(crate) terms: Terms<T>,
    /// The positions in `terms` of pinned locals.
    pub(crate) pinned: SmallVec<[usize; 2]>,
}

pub(crate) struct Walker<'a, B> {
    metadata: &'a Metadata,
    pub(crate) builder: B,
    /// The parts that the current type may still have.
    budget: u32,
}

impl<'a, B: Builder> Walker<'a, B> {
    pub(crate) fn new(metadata: &'a Metadata, builder: B) -> Self {
        Self { metadata, builder, budget: 0 }
    }

    /// Walks the blob of a `TypeSpec`.
    pub(crate) fn type_spec(&mut self, spec: Token) -> Result<B::Term, Damage> {
        self.budget = limits::TYPE_SIZE;
        self.ty(&mut spec_blob(self.metadata, spec)?, 0)
    }

    /// Walks a method, field, property, locals or instantiation signature.
    pub(crate) fn signature(&mut self, blob: BlobOffset) -> Result<Walked<B::Term>, Damage> {
        let mut reader = self.metadata.blob(blob)?;
        let (header, generic_arity, count) = prologue(&mut reader)?;
        let mut walked =
            Walked { header, generic_arity, terms: Terms::new(), pinned: SmallVec::new() };
        for _ in 0..count {
            if header.is_locals() {
                self.modifiers(&mut reader)?;
                if reader.skip_if(PINNED) {
                    walked.pinned.push(walked.terms.len());
                }
            }
            self.budget = limits::TYPE_SIZE;
            walked.terms.push(self.ty(&mut reader, 0)?);
        }
        Ok(walked)
    }

    fn modifiers(&mut self, reader: &mut Reader<'a>) -> Result<(), Damage> {
        loop {
            let is_required = reader.skip_if(REQUIRED_MODIFIER);
            if is_required || reader.skip_if(OPTIONAL_MODIFIER) {
                let token = self.token(reader)?;
                self.builder.mark(Mark::Modifier { token, is_required });
            } else if reader.skip_if(SENTINEL) {
                self.builder.mark(Mark::Sentinel);
            } else {
                return Ok(());
            }
        }
    }

    fn ty(&mut self, reader: &mut Reader<'a>, depth: u32) -> Result<B::Term, Damage> {
        if depth > limits::TYPE_NESTING {
            return Err(Damage::past_limit("type nesting", limits::TYPE_NESTING, reader.offset()));
        }
        self.budget = (self.budget.checked_sub(1))
            .ok_or_else(|| Damage::past_limit("type size", limits::TYPE_SIZE, reader.offset()))?;
        self.builder.begin(depth);
        self.modifiers(reader)?;

        let (start, depth) = (*reader, depth + 1);
        let parts;
        let node = match reader.byte(WHAT)? {
            kind @ (VALUE_TYPE | CLASS) => match self.named(kind, reader)? {
                spec if B::ENTERS_SPECS && spec.is(Table::TypeSpec) => {
                    return self.ty(&mut spec_blob(self.metadata, spec)?, depth);
                }
                token => Node::Named(token, &[]),
            },
            GENERIC_INSTANCE => {
                let kind = reader.byte(WHAT)?;
                let (token, count) = (self.named(kind, reader)?, reader.compressed(WHAT)?);
                parts = self.types(reader, count, depth)?;
                Node::Named(token, &parts)
            }
            CLASS_PARAMETER => Node::ClassParameter(reader.compressed(WHAT)?),
            METHOD_PARAMETER => Node::MethodParameter(reader.compressed(WHAT)?),
            VECTOR => Node::Vector(self.ty(reader, depth)?),
            POINTER => Node::Pointer(self.ty(reader, depth)?),
            BY_REF => Node::ByRef(self.ty(reader, depth)?),
            PINNED => return self.ty(reader, depth),
            ARRAY => {
                let (element, rank) = (self.ty(reader, depth)?, reader.compressed(WHAT)?);
                let bounds = array_bounds(reader)?;
                if !matches!(bounds, [0, _, lower @ ..] if lower.iter().all(|&it| it == 0)) {
                    self.builder.begin(depth);
                    self.builder.mark(Mark::Bounds(FxBuildHasher.hash_one(bounds)));
                }
                Node::Array(element, rank)
            }
            FUNCTION_POINTER => {
                let (convention, _, count) = prologue(reader)?;
                self.builder.mark(Mark::Convention(convention));
                parts = self.types(reader, count, depth)?;
                Node::FunctionPointer(&parts)
            }
            code => Node::Primitive(
                Primitive::from_code(code)
                    .ok_or_else(|| start.damage("unknown element type in a signature"))?,
            ),
        };
        Ok(self.builder.build(node))
    }

    fn types(
        &mut self,
        reader: &mut Reader<'a>,
        count: u32,
        depth: u32,
    ) -> Result<Terms<B::Term>, Damage> {
        let mut terms = Terms::new();
        for _ in 0..count {
            terms.push(self.ty(reader, depth)?);
        }
        Ok(terms)
    }

    fn named(&mut self, kind: u8, reader: &mut Reader<'a>) -> Result<Token, Damage> {
        let token = self.token(reader)?;
        self.builder.mark(Mark::Kind { token, is_value_type: kind == VALUE_TYPE });
        Ok(token)
    }

    fn token(&mut self, reader: &mut Reader<'a>) -> Result<Token, Damage> {
        let start = *reader;
        type_token(reader.compressed(WHAT)?)
            .filter(|&token| self.metadata.contains(token))
            .inspect(|&token| self.builder.token(token, start.offset()..reader.offset()))
            .ok_or_else(|| start.damage("missing type in a signature"))
    }
}

impl Metadata {
    /// The signature of a `MethodDef`, `Field`, `MemberRef`, `TypeSpec` or `StandAloneSig`, or the
    /// arguments of a `MethodSpec`.
    pub(crate) fn signature_blob(&self, token: Token) -> BlobOffset {
        match token.table() {
            Some(Table::MethodDef) => self.row::<rows::MethodDef>(token).signature(),
            Some(Table::Field) => self.row::<rows::Field>(token).signature(),
            Some(Table::MemberRef) => self.row::<rows::MemberRef>(token).signature(),
            Some(Table::TypeSpec) => self.row::<rows::TypeSpec>(token).signature(),
            Some(Table::MethodSpec) => self.row::<rows::MethodSpec>(token).instantiation(),
            _ => self.row::<rows::StandAloneSig>(token).signature(),
        }
    }

    /// Whether a token is a `Field`, or a `MemberRef` that names one.
    #[doc(hidden)]
    pub fn names_field(&self, member: Token) -> bool {
        let header = || Header::of(self, self.signature_blob(member));
        member.is(Table::Field)
            || member.is(Table::MemberRef) && header().is_some_and(Header::is_field)
    }

    /// How many values a call of a method token takes off the stack, and whether it leaves one.
    /// Nothing is resolved. `None` if the token names no method, or its signature is damaged.
    #[inline]
    pub fn call_shape(&self, mut method: Token) -> Option<(usize, bool)> {
        if method.is(Table::MethodSpec) {
            method = self.row::<rows::MethodSpec>(method).method();
        }
        let blob = match method.table()? {
            Table::MethodDef => self.row::<rows::MethodDef>(method).signature(),
            Table::MemberRef => self.row::<rows::MemberRef>(method).signature(),
            _ => return None,
        };
        let mut reader = self.blob(blob).ok()?;
        let (header, _, types) = prologue(&mut reader).ok().filter(|it| !it.0.is_field())?;
        while reader.skip_if(REQUIRED_MODIFIER) || reader.skip_if(OPTIONAL_MODIFIER) {
            reader.compressed(WHAT).ok()?;
        }
        let pops = types.checked_sub(1)? as usize + usize::from(header.has_implicit_this());
        Some((pops, reader.byte(WHAT).ok()? != Primitive::Void.code()))
    }
}

/// Reads a signature up to its types: the header, the generic arity, and how many types follow.
pub(crate) fn prologue(reader: &mut Reader<'_>) -> Result<(Header, u32, u32), Damage> {
    let header = Header(reader.byte(WHAT)?);
    if header.is_field() {
        return Ok((header, 0, 1));
    }
    let generic_arity = if header.is_generic() { reader.compressed(WHAT)? } else { 0 };
    let has_return_type = !header.is_locals() && !header.is_instantiation();
    Ok((header, generic_arity, reader.compressed(WHAT)? + u32::from(has_return_type)))
}

/// Reads what follows an array's rank.
fn array_bounds<'a>(reader: &mut Reader<'a>) -> Result<&'a [u8], Damage> {
    let bytes = reader.rest();
    for _sizes_then_lower_bounds in 0..2 {
        for _ in 0..reader.compressed(WHAT)? {
            reader.compressed(WHAT)?;
        }
    }
    Ok(&bytes[..bytes.len() - reader.rest().len()])
}

fn spec_blob(metadata: &Metadata, spec: Token) -> Result<Reader<'_>, Damage> {
    metadata.blob(metadata.row::<rows::TypeSpec>(spec).signature())
}

/// The generic type that a `TypeSpec` instantiates, if that is what it does.
pub(crate) fn generic_head(metadata: &Metadata, spec: Token) -> Option<Token> {
    let mut reader = spec_blob(metadata, spec).ok()?;
    reader.skip_if(GENERIC_INSTANCE).then_some(())?;
    type_token(reader.after(1, WHAT).ok()?.compressed(WHAT).ok()?)
        .filter(|&head| metadata.contains(head) && !head.is(Table::TypeSpec))
}

/// Builds whether a type's own blob mentions a generic parameter.
pub(crate) struct MentionsParameter;

impl Builder for MentionsParameter {
    type Term = bool;
    const ENTERS_SPECS: bool = false;

    fn build(&mut self, node: Node<'_, bool>) -> bool {
        match node {
            Node::Primitive(_) => false,
            Node::ClassParameter(_) | Node::MethodParameter(_) => true,
            Node::Named(_, parts) | Node::FunctionPointer(parts) => parts.contains(&true),
            Node::Vector(open) | Node::Array(open, _) | Node::Pointer(open) | Node::ByRef(open) => {
                open
            }
        }
    }
}
