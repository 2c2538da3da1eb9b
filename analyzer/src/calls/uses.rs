//! What the instructions of one body ask for.

use cilplan_model::{Def, Method, ModuleId, Type, TypeId};

use crate::il::{Body, Instruction, Opcode, OperandKind, Prefixed};
use crate::metadata::rows;
use crate::{Opaque, Operand, WarningKind, Workspace};

/// What a call names, in terms of the caller's generic parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// This method, whatever the receiver. It may be unresolved.
    Exact(Method),
    /// What the receiver, or the type argument of a static abstract call, has for this method.
    Virtual(Method),
    /// Whatever a function pointer holds.
    Pointer,
}

impl Callee {
    /// The method, unless the call goes through a pointer.
    pub fn method(self) -> Option<Method> {
        match self {
            Self::Exact(method) | Self::Virtual(method) => Some(method),
            Self::Pointer => None,
        }
    }
}

/// An instruction that calls a method or takes its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallSite {
    /// Its IL offset.
    pub offset: u32,
    /// `call`, `callvirt`, `calli`, `newobj`, `jmp`, `ldftn` or `ldvirtftn`.
    pub opcode: Opcode,
    /// What it calls.
    pub callee: Callee,
}

/// What an instruction needs of a method or type, in terms of its own method's generic parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Use {
    /// It calls a method, or takes its address.
    Call(Callee),
    /// It allocates an object and calls this constructor.
    New(Method),
    /// It boxes a value of this type, or allocates a vector of this type.
    Box(TypeId),
    /// It uses a static field of this type.
    Statics(TypeId),
    /// It names this type in some other way, such as a cast or `typeof`.
    Mention(TypeId),
    /// It has the runtime make an object or a value of this type, with its default constructor.
    Construct(TypeId),
    /// It has the core library make the helper that this type picks, such as a default comparer.
    DefaultHelper(TypeId),
}

impl Workspace {
    /// The calls in the body of a method, in order.
    pub fn call_sites(&self, method: Def) -> Result<impl Iterator<Item = CallSite>, Opaque> {
        let instructions = self.operations(method.module, self.evidence(method)?);
        Ok(instructions.filter_map(move |(instruction, constraint)| {
            let callee = self.callee(method.module, instruction, constraint)?;
            Some(CallSite { offset: instruction.offset, opcode: instruction.opcode, callee })
        }))
    }

    /// All that the body of a method needs of methods and types, each with its IL offset.
    pub fn uses(&self, method: Def) -> Result<impl Iterator<Item = (u32, Use)>, Opaque> {
        let instructions = self.operations(method.module, self.evidence(method)?);
        Ok(instructions.filter_map(move |(instruction, constraint)| {
            Some((instruction.offset, self.use_of(method.module, instruction, constraint)?))
        }))
    }

    /// The instructions that have a token, each with the type of its `constrained.` prefix.
    pub(super) fn operations<'a>(
        &'a self,
        module: ModuleId,
        body: Body<'a>,
    ) -> impl Iterator<Item = (Instruction<'a>, Option<TypeId>)> {
        body.prefixed().filter_map(move |prefixed| {
            let warn = |damage: crate::Damage| {
                self.warn(module, WarningKind::Damaged, damage.to_string());
            };
            let Prefixed { instruction, constrained, .. } = prefixed.map_err(warn).ok()?;
            let has_token =
                instruction.opcode.operand().names_row() || instruction.opcode == Opcode::Calli;
            has_token.then(|| (instruction, constrained.map(|it| self.resolve_type(module, it))))
        })
    }

    /// What one instruction of `module` needs. `constraint` is the type of its `constrained.` prefix.
    pub fn use_of(
        &self,
        module: ModuleId,
        instruction: Instruction<'_>,
        constraint: Option<TypeId>,
    ) -> Option<Use> {
        let token = instruction.token();
        Some(match instruction.opcode {
            Opcode::Newobj => Use::New(self.resolve_method(module, token)?),
            Opcode::Box => Use::Box(self.resolve_type(module, token)),
            Opcode::Newarr => {
                Use::Box(self.types().intern(Type::Vector(self.resolve_type(module, token))))
            }
            Opcode::Ldsfld | Opcode::Ldsflda | Opcode::Stsfld => {
                Use::Statics(self.resolve_field(module, token)?.owner)
            }
            opcode if opcode == Opcode::Calli || opcode.operand() == OperandKind::Method => {
                Use::Call(self.callee(module, instruction, constraint)?)
            }
            _ => Use::Mention(match self.resolve(module, token)? {
                Operand::Type(ty) => ty,
                Operand::Field(field) => field.owner,
                // An expression tree names the methods that it calls with `ldtoken`.
                Operand::Method(method) => return Some(Use::Call(self.dispatched(method))),
            }),
        })
    }

    /// The type of the objects that allocating `ty` makes possible: itself, or the elements of an
    /// array of values, which the runtime boxes for any code that reads them through `System.Array`.
    pub fn allocated_type(&self, ty: TypeId) -> TypeId {
        match self.types().get(ty) {
            Type::Vector(element) | Type::Array(element, ..)
                if self.is_value_type(element) == Some(true) =>
            {
                element
            }
            _ => ty,
        }
    }

    fn callee(
        &self,
        module: ModuleId,
        instruction: Instruction<'_>,
        constraint: Option<TypeId>,
    ) -> Option<Callee> {
        if instruction.opcode.operand() != OperandKind::Method {
            return (instruction.opcode == Opcode::Calli).then_some(Callee::Pointer);
        }
        let method = self.resolve_method(module, instruction.token())?;
        let has_receiver = matches!(instruction.opcode, Opcode::Callvirt | Opcode::Ldvirtftn);
        let Some(constraint) = constraint else {
            return Some(if has_receiver {
                self.dispatched(method)
            } else {
                Callee::Exact(method)
            });
        };
        // A variable of a class type may hold a subclass; a static call has no variable.
        let is_exact = self.is_value_type(constraint) == Some(true)
            || (!has_receiver && matches!(self.types().get(constraint), Type::Named(..)));
        let exact = is_exact.then(|| self.dispatch(constraint, method).method()).flatten();
        Some(exact.map_or_else(|| self.dispatched(method), Callee::Exact))
    }

    /// A call that is dispatched, unless nothing can override its method.
    pub(super) fn dispatched(&self, method: Method) -> Callee {
        if !method.def.is_resolved() {
            return Callee::Exact(method);
        }
        let metadata = self.metadata(method.def);
        let flags = metadata.row::<rows::MethodDef>(method.def.token).flags();
        let class = || metadata.row::<rows::TypeDef>(metadata.owner_of(method.def.token)).flags();
        match flags.is_virtual() && !flags.is_final() && !class().is_sealed() {
            true => Callee::Virtual(method),
            false => Callee::Exact(method),
        }
    }
}
