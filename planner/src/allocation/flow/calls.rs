//! Translating calls and `newobj`.

use cilplan_analyzer::il::{Instruction, Opcode, Prefixed};
use cilplan_format::allocations::Reason;
use cilplan_model::{Def, Token, TypeId};
use smallvec::{SmallVec, smallvec};

use super::machine::{Known, Machine, Value};
use super::{Arguments, Exact, FieldKey, Op, Target, Var};
use crate::allocation::class::{implementation, is_remotable, sealed_implementation};
use crate::allocation::operands::{Binding, Callee, Kind, Route, Typed};
use crate::allocation::site::Allocation;

type Passed = SmallVec<[Var; 8]>;

impl Machine<'_, '_> {
    pub(super) fn call(&mut self, instruction: &Prefixed<'_>) -> Result<(), Reason> {
        let callee = self.operands.callee(instruction.token())?;
        let is_virtual = instruction.opcode == Opcode::Callvirt;
        let constraint = instruction.constrained.map(|ty| self.operands.ty(ty)).transpose()?;
        let mut passed = self.pop_arguments(callee)?;
        let mut route = callee.route(is_virtual);
        match (callee.this, constraint) {
            (None, _) if is_virtual => return Err(Reason::InvalidIl),
            (None, None) => {}
            (None, Some(constraint)) => {
                let found = self.implementation(constraint.ty, callee).map(Target::Fixed);
                route = found.map_or(Route::OutOfSight(Reason::VirtualCall), Route::Method);
            }
            // Nothing tells whether the receiver of a missing method is an object or an address.
            (Some(_), _) if matches!(route, Route::OutOfSight(_)) => passed[0] = self.pop()?.var,
            (Some(_), Some(constraint)) => {
                (passed[0], route) = self.constrain(constraint, callee)?
            }
            (Some(this), None) => {
                let receiver = self.pop()?;
                passed[0] = self.coerce(receiver, if is_virtual { Kind::Value } else { this })?;
                if matches!(route, Route::Method(Target::Virtual(_))) {
                    route = self.narrow(route, self.resolved(receiver)?.ty);
                }
            }
        }
        if instruction.is_tail {
            route = Route::OutOfSight(Reason::TailCall);
        }
        let result = self.pass(route, &passed);
        if let Some(typed) = callee.returns {
            self.push(Value::new(result, typed));
        }
        Ok(())
    }

    pub(super) fn call_pointer(&mut self, token: Token) -> Result<(), Reason> {
        self.pop_escaping(self.operands.pointer_call_shape(token)?.0, Reason::IndirectCall)?;
        let signature = self.operands.signature(token)?;
        if let Some(typed) = self.operands.returned(signature.returns, Default::default()) {
            self.push(Value::new(Var::OUTSIDE, typed));
        }
        Ok(())
    }

    pub(super) fn construct(&mut self, instruction: &Instruction<'_>) -> Result<(), Reason> {
        let (offset, constructor) =
            (instruction.offset, self.operands.callee(instruction.token())?);
        let (this, ty) = (constructor.this.ok_or(Reason::InvalidIl)?, constructor.method.owner);
        if constructor.binding == Binding::DelegateConstructor && constructor.parameters.len() == 2
        {
            return self.construct_delegate(offset, constructor);
        }
        let mut passed = self.pop_arguments(constructor)?;
        if this.is_address() {
            passed[0] = self.define(|to| Op::MakeCell { to });
            self.pass(constructor.route(false), &passed);
            let kind = if this == Kind::Address { Kind::Value } else { Kind::Scalar };
            self.push_loaded(passed[0], FieldKey::ANY, Typed { kind, ty });
        } else {
            let allocation = Allocation::of_object(self.operands, offset, constructor.method);
            passed[0] = self.allocate(allocation);
            let route = match allocation.inherent_escape {
                Some(Reason::Runtime) => Route::OutOfSight(Reason::Runtime),
                _ => constructor.route(false),
            };
            self.pass(route, &passed);
            self.push(Value::new(passed[0], Typed { kind: Kind::Value, ty }));
        }
        Ok(())
    }

    /// A delegate is an object that holds its target.
    fn construct_delegate(&mut self, offset: u32, constructor: &Callee) -> Result<(), Reason> {
        let (function, receiver) = (self.pop()?, self.pop_as(Kind::Value)?);
        self.coerce(function, Kind::Scalar)?;
        let route = match function.known {
            Known::Function(token) => {
                let callee = self.operands.callee(token)?;
                let workspace = self.operands.workspace;
                let may_be_remote = callee.binding == Binding::Overridable
                    && is_remotable(workspace, workspace.owner(callee.method.def));
                (!may_be_remote).then(|| callee.route(false))
            }
            Known::VirtualFunction(token, of) if of == receiver => {
                Some(self.operands.callee(token)?.route(true))
            }
            _ => None,
        };
        let mut allocation = Allocation::of_object(self.operands, offset, constructor.method);
        allocation.exact = match route {
            Some(Route::Method(target)) => Some(Exact::Delegate(target)),
            _ => None,
        };
        let delegate = self.allocate(allocation);
        self.store(delegate, FieldKey::ANY, receiver);
        self.push(Value::new(delegate, Typed { kind: Kind::Value, ty: allocation.ty }));
        Ok(())
    }

    /// Pops the parameters, and leaves room for a receiver before them.
    fn pop_arguments(&mut self, callee: &Callee) -> Result<Passed, Reason> {
        let first = usize::from(callee.this.is_some());
        let mut passed: Passed = smallvec![Var::NULL; first + callee.parameters.len()];
        for (var, &Typed { kind, .. }) in passed[first..].iter_mut().zip(&callee.parameters).rev() {
            *var = self.pop_as(kind)?;
        }
        Ok(passed)
    }

    /// Pops the address that a `constrained.` call takes, and gives the receiver that it leads to.
    fn constrain(&mut self, constraint: Typed, callee: &Callee) -> Result<(Var, Route), Reason> {
        let (workspace, module) = (self.operands.workspace, self.operands.module);
        let address = self.pop_as(constraint.kind.address())?;
        let unknown = Route::OutOfSight(Reason::VirtualCall);
        Ok(match workspace.is_value_type(constraint.ty) {
            None => (address, unknown),
            Some(false) => {
                let route = self.narrow(callee.route(true), constraint.ty);
                (self.load(address, FieldKey::ANY), route)
            }
            Some(true) => {
                let definition = workspace.definition_of(constraint.ty, module);
                match self.implementation(constraint.ty, callee) {
                    Some(own) if Some(workspace.owner(own)) == definition => {
                        (address, Route::Method(Target::Fixed(own)))
                    }
                    // An inherited method gets a boxed copy.
                    Some(_) if constraint.kind == Kind::Scalar => (Var::OUTSIDE, unknown),
                    Some(_) => (self.load(address, FieldKey::ANY), unknown),
                    None => (address, unknown),
                }
            }
        })
    }

    /// Settles a virtual call whose receiver is declared with a sealed class.
    fn narrow(&self, route: Route, receiver: TypeId) -> Route {
        let Route::Method(Target::Virtual(method)) = route else { return route };
        let found = sealed_implementation(self.operands, receiver, method);
        found.map_or(route, |found| Route::Method(Target::Fixed(found)))
    }

    fn implementation(&self, receiver: TypeId, callee: &Callee) -> Option<Def> {
        let class = self.operands.workspace.definition_of(receiver, self.operands.module)?;
        implementation(self.operands.workspace, class, callee.method.def)
    }

    /// Emits a call, unless it gets nothing that is followed, and gives its result.
    fn pass(&mut self, route: Route, passed: &[Var]) -> Var {
        if passed.iter().all(|var| var.is_constant()) {
            return Var::OUTSIDE;
        }
        let mut keep = || {
            let start = self.flow.arguments.len() as u32;
            self.flow.arguments.extend_from_slice(passed);
            Arguments { start, end: self.flow.arguments.len() as u32 }
        };
        match route {
            Route::Method(target) => {
                let arguments = keep();
                self.define(|to| Op::Call { to, target, arguments })
            }
            Route::Delegate => {
                let arguments = keep();
                self.define(|to| Op::Invoke { to, arguments })
            }
            Route::Nowhere => Var::OUTSIDE,
            Route::OutOfSight(reason) => {
                passed.iter().for_each(|&var| self.escape(var, reason));
                Var::OUTSIDE
            }
        }
    }
}
