//! What each instruction does with references.

use cilplan_analyzer::il::{Flow as Control, Instruction, Opcode, Prefixed};
use cilplan_format::allocations::Reason;
use cilplan_model::{Def, Token, Type, TypeId};

use super::machine::{Known, Machine, Value};
use super::{FieldKey, Op, Purpose, Var};
use crate::allocation::operands::{Home, Kind, Member, Typed};
use crate::allocation::site::{Allocation, Form};

const SCALAR: Typed = Typed::unnamed(Kind::Scalar);
const REFERENCE: Typed = Typed::unnamed(Kind::Value);

impl Machine<'_, '_> {
    #[inline]
    pub(super) fn step(&mut self, instruction: &Prefixed<'_>) -> Result<(), Reason> {
        use Opcode::*;
        if let Some((opcode, number)) = instruction.variable() {
            let (argument, local) = (number.into(), self.argument_count + usize::from(number));
            return match opcode {
                Ldarg => self.load_variable(argument),
                Ldloc => self.load_variable(local),
                Ldarga => self.address_variable(argument),
                Ldloca => self.address_variable(local),
                Starg => self.store_variable(argument),
                _ => self.store_variable(local),
            };
        }
        if self.defer(instruction)? {
            return Ok(());
        }
        let (operands, token) = (self.operands, instruction.token());
        match instruction.opcode {
            Ldnull => self.push(Value::new(Var::NULL, REFERENCE)),
            Ldstr => self.push(Value { ty: TypeId::STRING, ..Value::OUTSIDE }),
            Ldtoken | Arglist => self.push(Value::OUTSIDE),
            Dup => {
                let value = self.pop()?;
                self.push(value);
                self.push(value);
            }
            ConvI | ConvU | ConvI8 | ConvU8 | ConvOvfI | ConvOvfIUn => {
                let value = self.pop()?;
                self.coerce(value, Kind::Scalar)?;
                self.push(Value { known: value.known, ..Value::SCALAR });
            }
            Castclass | Isinst => {
                let Typed { ty, .. } = operands.ty(token)?;
                let var = self.pop_as(Kind::Value)?;
                self.push(Value::new(
                    if ty == TypeId::STRING { Var::OUTSIDE } else { var },
                    Typed { kind: Kind::Value, ty },
                ));
            }

            Ldfld => self.load_field(operands.field(token)?)?,
            Ldflda => self.address_field(operands.field(token)?)?,
            Stfld => self.store_field(operands.field(token)?)?,

            Stsfld => self.pop_escaping(1, Reason::StaticField)?,

            LdindI1 | LdindU1 | LdindI2 | LdindU2 | LdindI4 | LdindU4 | LdindI8 | LdindI
            | LdindR4 | LdindR8 => self.load_indirect(SCALAR)?,
            LdindRef => self.load_indirect(REFERENCE)?,
            Ldobj => self.load_indirect(operands.ty(token)?)?,
            StindI1 | StindI2 | StindI4 | StindI8 | StindI | StindR4 | StindR8 => {
                self.store_indirect(SCALAR)?;
            }
            StindRef => self.store_indirect(REFERENCE)?,
            Stobj => self.store_indirect(operands.ty(token)?)?,
            Cpobj => {
                self.load_indirect(operands.ty(token)?)?;
                self.store_indirect(operands.ty(token)?)?;
            }

            LdelemI1 | LdelemU1 | LdelemI2 | LdelemU2 | LdelemI4 | LdelemU4 | LdelemI8
            | LdelemI | LdelemR4 | LdelemR8 => self.load_element(SCALAR)?,
            LdelemRef => self.load_element(REFERENCE)?,
            Ldelem => self.load_element(operands.ty(token)?)?,
            Ldelema => {
                let array = self.pop_array()?;
                self.push_address(array.var, operands.ty(token)?);
            }
            StelemI1 | StelemI2 | StelemI4 | StelemI8 | StelemI | StelemR4 | StelemR8 => {
                self.store_element(SCALAR)?;
            }
            StelemRef => self.store_element(REFERENCE)?,
            Stelem => self.store_element(operands.ty(token)?)?,

            Newobj => self.construct(instruction)?,
            Newarr => self.new_vector(instruction.offset, operands.ty(token)?)?,
            Box => self.box_value(instruction.offset, operands.ty(token)?)?,
            Unbox => {
                let boxed = self.pop_as(Kind::Value)?;
                self.push_address(boxed, operands.ty(token)?);
            }
            UnboxAny => self.unbox(operands.ty(token)?)?,

            Call | Callvirt => self.call(instruction)?,
            Calli => self.call_pointer(token)?,
            Ldftn if instruction.constrained.is_none() => self.push_known(Known::Function(token)),
            Ldvirtftn => {
                let receiver = self.pop_as(Kind::Value)?;
                self.push_known(Known::VirtualFunction(token, receiver));
            }
            Jmp => self.jump_to_method(token)?,
            Ret => self.return_value()?,
            Throw => self.pop_escaping(1, Reason::Thrown)?,

            Mkrefany | Refanytype => {
                self.pop_escaping(1, Reason::Pointer)?;
                self.push(Value::OUTSIDE);
            }
            Refanyval => {
                self.pop_escaping(1, Reason::Pointer)?;
                self.push_address(Var::OUTSIDE, operands.ty(token)?);
            }
            Pop | Initobj | Ldlen | Ceq | Cgt | CgtUn | Clt | CltUn => self.look(instruction)?,
            opcode => match (opcode.flow(), instruction.integer()) {
                (Control::Branch | Control::Conditional, _) => self.look(instruction)?,
                (Control::Leave, _) => {
                    self.clear_stack();
                    instruction.targets().try_for_each(|target| self.jump(target))?;
                }
                (_, Some(integer)) => {
                    self.push_known(integer.try_into().map_or(Known::Nothing, Known::Length));
                }
                // Arithmetic, conversions and block copies: all that they touch is a number.
                _ => {
                    self.pop_escaping(opcode.pops().unwrap_or(0).into(), Reason::Pointer)?;
                    (0..opcode.pushes().unwrap_or(0)).for_each(|_| self.push(Value::SCALAR));
                }
            },
        }
        Ok(())
    }

    /// An instruction that keeps nothing of its operands.
    fn look(&mut self, instruction: &Instruction<'_>) -> Result<(), Reason> {
        (0..instruction.opcode.pops().unwrap_or(0)).try_for_each(|_| self.pop().map(drop))?;
        (0..instruction.opcode.pushes().unwrap_or(0)).for_each(|_| self.push(Value::SCALAR));
        instruction.targets().try_for_each(|target| self.jump(target))
    }

    pub(super) fn pop_escaping(&mut self, count: usize, reason: Reason) -> Result<(), Reason> {
        (0..count).try_for_each(|_| self.pop().map(|value| self.escape(value.var, reason)))
    }

    fn push_known(&mut self, known: Known) {
        self.push(Value { known, ..Value::SCALAR });
    }

    fn push_address(&mut self, into: Var, target: Typed) {
        self.push(Value::new(into, Typed::unnamed(target.kind.address())));
    }

    pub(super) fn push_loaded(&mut self, from: Var, field: FieldKey, typed: Typed) {
        let var = if typed.kind == Kind::Scalar { Var::OUTSIDE } else { self.load(from, field) };
        self.push(Value::new(var, typed));
    }

    /// Pushes what may be `from` itself or what it holds.
    fn push_either(&mut self, from: Var, typed: Typed) {
        let var = self.load(from, FieldKey::ANY);
        if !var.is_constant() {
            self.copy(var, from);
        }
        self.push(Value::new(var, typed));
    }

    fn store_typed(&mut self, into: Var, field: FieldKey, from: Var, typed: Typed) {
        if typed.may_be_object() {
            self.store(into, field, from);
        }
    }

    /// The objects in which a field of `holder` lies, and the key that it has there.
    fn locate(&mut self, holder: Value, home: Home) -> Result<(Var, FieldKey), Reason> {
        Ok(match home {
            Home::Class(field) => (self.coerce(holder, Kind::Value)?, field),
            Home::Struct(_) => (self.coerce(holder, Kind::Address)?, FieldKey::ANY),
            Home::Static => (Var::OUTSIDE, FieldKey::ANY),
            Home::Unresolved => {
                self.escape(holder.var, Reason::Unresolved);
                (Var::OUTSIDE, FieldKey::ANY)
            }
        })
    }

    fn load_field(&mut self, Member { home, typed }: Member) -> Result<(), Reason> {
        let holder = self.pop()?;
        match home {
            Home::Struct(owner) if holder.kind == Kind::Value => {
                if typed.kind == Kind::Scalar || self.definition(holder.ty) == Some(owner) {
                    self.push(Value::new(holder.var, typed));
                } else {
                    self.push_either(holder.var, typed);
                }
            }
            _ => {
                let (from, field) = self.locate(holder, home)?;
                self.push_loaded(from, field, typed);
            }
        }
        Ok(())
    }

    fn address_field(&mut self, Member { home, typed }: Member) -> Result<(), Reason> {
        let holder = self.pop()?;
        let (into, _) = self.locate(holder, home)?;
        self.push_address(into, typed);
        Ok(())
    }

    fn store_field(&mut self, Member { home, typed }: Member) -> Result<(), Reason> {
        let (from, holder) = (self.pop_as(typed.kind)?, self.pop()?);
        let (into, field) = self.locate(holder, home)?;
        self.store_typed(into, field, from, typed);
        Ok(())
    }

    fn load_indirect(&mut self, typed: Typed) -> Result<(), Reason> {
        let from = self.pop_as(typed.kind.address())?;
        self.push_loaded(from, FieldKey::ANY, typed);
        Ok(())
    }

    fn store_indirect(&mut self, typed: Typed) -> Result<(), Reason> {
        let (from, into) = (self.pop_as(typed.kind)?, self.pop_as(typed.kind.address())?);
        self.store_typed(into, FieldKey::ANY, from, typed);
        Ok(())
    }

    /// Pops an index and the array under it.
    fn pop_array(&mut self) -> Result<Value, Reason> {
        self.pop_as(Kind::Scalar)?;
        let array = self.pop()?;
        Ok(Value { var: self.coerce(array, Kind::Value)?, ..array })
    }

    fn load_element(&mut self, mut typed: Typed) -> Result<(), Reason> {
        let array = self.pop_array()?;
        if typed.ty == TypeId::UNKNOWN
            && let Type::Vector(element) =
                self.operands.workspace.types().get(self.resolved(array)?.ty)
        {
            typed = Typed {
                kind: if element == TypeId::STRING { Kind::Scalar } else { typed.kind },
                ty: element,
            };
        }
        self.push_loaded(array.var, FieldKey::ANY, typed);
        Ok(())
    }

    fn store_element(&mut self, typed: Typed) -> Result<(), Reason> {
        let (from, array) = (self.pop_as(typed.kind)?, self.pop_array()?);
        self.store_typed(array.var, FieldKey::ANY, from, typed);
        Ok(())
    }

    /// The next site, if the first tier has found all that there is to know of it.
    pub(super) fn ruled_out(&self) -> Option<Allocation> {
        let site = self.screened.get(self.flow.sites.len())?;
        (site.escape.is_some() && !site.settles_calls).then_some(site.allocation)
    }

    pub(super) fn allocate(&mut self, allocation: Allocation) -> Var {
        let (site, is_ruled_out) = (self.flow.sites.len() as u32, self.ruled_out().is_some());
        self.flow.sites.push(allocation);
        if is_ruled_out {
            return Var::OUTSIDE;
        }
        self.define(|to| Op::Allocate { to, site })
    }

    fn new_vector(&mut self, offset: u32, element: Typed) -> Result<(), Reason> {
        let length = self.pop()?;
        self.coerce(length, Kind::Scalar)?;
        let length = if let Known::Length(length) = length.known { Some(length) } else { None };
        let array = self.allocate(Allocation::new(offset, element.ty, Form::Vector(length)));
        self.push(Value::new(array, REFERENCE));
        Ok(())
    }

    fn box_value(&mut self, offset: u32, typed: Typed) -> Result<(), Reason> {
        let (workspace, from) = (self.operands.workspace, self.pop_as(typed.kind)?);
        let boxed = self.allocate(Allocation::of_box(self.operands, offset, typed.ty));
        self.store_typed(boxed, FieldKey::ANY, from, typed);
        // Boxing a reference gives that same reference.
        let may_be_reference = || workspace.is_value_type(typed.ty) != Some(true);
        if !boxed.is_constant() && typed.kind != Kind::Scalar && may_be_reference() {
            self.copy(boxed, from);
        }
        self.push(Value::new(boxed, REFERENCE));
        Ok(())
    }

    fn unbox(&mut self, typed: Typed) -> Result<(), Reason> {
        let from = self.pop_as(Kind::Value)?;
        if typed.kind == Kind::Scalar
            || self.operands.workspace.is_value_type(typed.ty) == Some(true)
        {
            self.push_loaded(from, FieldKey::ANY, typed);
        } else {
            self.push_either(from, typed);
        }
        Ok(())
    }

    /// `jmp` is a tail call with the method's own arguments.
    fn jump_to_method(&mut self, token: Token) -> Result<(), Reason> {
        self.operands.callee(token)?;
        for argument in 0..self.argument_count {
            self.load_variable(argument)?;
            self.pop_escaping(1, Reason::TailCall)?;
        }
        self.emit(Op::Return { from: Var::OUTSIDE });
        Ok(())
    }

    fn return_value(&mut self) -> Result<(), Reason> {
        if let Some(typed) = self.returns {
            let from = self.pop_as(typed.kind)?;
            if self.purpose == Purpose::Verdicts {
                self.escape(from, Reason::Returned);
            } else if typed.may_be_object() {
                self.emit(Op::Return { from });
            }
        }
        self.is_stack_empty().then_some(()).ok_or(Reason::InvalidIl)
    }

    /// The definition of a declared type, if it is a class or struct that was found.
    fn definition(&self, ty: TypeId) -> Option<Def> {
        match self.operands.workspace.types().get(ty) {
            Type::Named(def, _) if def.is_resolved() => Some(def),
            _ => None,
        }
    }
}
