//! All that running one method depends on: what its instructions name, and what they do not.

use cilplan_model::{Def, Table, TypeId};

use super::reflection::{Api, ReflectedTarget};
use super::{Callee, Use};
use crate::il::{Body, Opcode};
use crate::{Opaque, Workspace};

/// Why one thing depends on another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// An instruction calls a method or constructor.
    Call,
    /// An instruction takes a method's address, for a delegate or a function pointer.
    Address,
    /// An instruction loads a token, for `typeof` or an expression tree.
    Token,
    /// Any other instruction names a type or a field.
    Operand,
    /// A call of the reflection API names it.
    Reflection,
    /// It is the target of an `[UnsafeAccessor]`.
    UnsafeAccessor,
    /// A static constructor is triggered.
    StaticConstructor,
    /// The initializer of a module runs when the module is first used.
    ModuleInitializer,
    /// The collector finalizes an object.
    Finalizer,
    /// The runtime or its core library makes an object with no instruction that says so.
    Runtime,
    /// A virtual call is dispatched to it.
    Dispatch,
    /// Code that is not followed may call it on an object.
    Callback,
    /// It is a type argument, which generic code may box or construct.
    TypeArgument,
    /// A declaration makes the runtime load it.
    Declaration,
}

/// One thing that a method needs, in terms of its own generic parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dependency {
    /// What is needed. A call whose target cannot be named is one of [`Callee::Pointer`].
    pub what: Use,
    /// Why.
    pub reason: Reason,
    /// The IL offset of the instruction that needs it, unless the runtime does.
    pub offset: Option<u32>,
    /// The type of that instruction's `constrained.` prefix.
    pub constraint: Option<TypeId>,
}

/// The label of an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cause {
    /// Why the dependency holds.
    pub reason: Reason,
    /// The IL offset of the instruction that has it, if the edge leaves a method by one.
    pub offset: Option<u32>,
}

impl From<Reason> for Cause {
    fn from(reason: Reason) -> Self {
        Self { reason, offset: None }
    }
}

impl Dependency {
    /// Why and where it is needed.
    pub fn cause(&self) -> Cause {
        Cause { reason: self.reason, offset: self.offset }
    }

    pub(super) fn implicit(what: Use, reason: Reason) -> Self {
        Self { what, reason, offset: None, constraint: None }
    }
}

#[doc(hidden)]
impl Workspace {
    /// The IL that a runtime may run for a method. That includes an intrinsic's, which proves
    /// nothing, but which unoptimized code does call.
    pub fn runnable_body(&self, method: Def) -> Option<Body<'_>> {
        match self.evidence(method) {
            Err(Opaque::Intrinsic) => self.module(method.module).image().body(method.token).ok()?,
            body => body.ok(),
        }
    }

    /// Shows `visit` what the instructions of a resolved method name, in order, then what they reach
    /// by reflection, then what the runtime adds.
    pub fn dependencies(&self, method: Def, mut visit: impl FnMut(Dependency)) {
        let Some(body) = self.runnable_body(method) else {
            if let Some(accessor) = self.unsafe_accessor(method) {
                let what = accessor.target.unwrap_or(Use::Call(Callee::Pointer));
                visit(Dependency::implicit(what, Reason::UnsafeAccessor));
            }
            return self.implicit_dependencies(method).for_each(visit);
        };
        let is_core = self.core_library(method.module) == Some(method.module);
        let mut reflects = false;
        for (instruction, constraint) in self.operations(method.module, body) {
            let Some(what) = self.use_of(method.module, instruction, constraint) else { continue };
            let reason = match instruction.opcode {
                Opcode::Call | Opcode::Callvirt | Opcode::Newobj | Opcode::Calli | Opcode::Jmp => {
                    Reason::Call
                }
                Opcode::Ldftn | Opcode::Ldvirtftn => Reason::Address,
                Opcode::Ldtoken => Reason::Token,
                _ => Reason::Operand,
            };
            // Only a core library has the reflection API among its own methods.
            if let Use::Call(Callee::Exact(callee) | Callee::Virtual(callee)) = what
                && (is_core || !instruction.token().is(Table::MethodDef))
            {
                reflects = reflects || Api::of(self, callee.def).is_some_and(Api::reaches);
            }
            visit(Dependency { what, reason, offset: Some(instruction.offset), constraint });
        }
        for reflected in if reflects { self.reflected(method) } else { Vec::new() } {
            let what = match reflected.target {
                ReflectedTarget::Found(what) => what,
                _ => Use::Call(Callee::Pointer),
            };
            let offset = Some(reflected.offset);
            visit(Dependency { what, reason: Reason::Reflection, offset, constraint: None });
        }
        self.implicit_dependencies(method).for_each(visit);
    }
}
