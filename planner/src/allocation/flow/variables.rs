//! The arguments and locals of a body that is being translated.

use cilplan_analyzer::il::{Instruction, Opcode};
use cilplan_format::allocations::Reason;

use super::machine::{Known, Machine, Value};
use super::{FieldKey, Op, Purpose, Var};
use crate::allocation::operands::{Kind, Typed};

#[derive(Clone, Copy, Default)]
struct Accesses {
    stores: u32,
    /// Whether it can change in the middle of a call: through its address, or by a filter, after
    /// which the callee may yet return.
    is_shared: bool,
}

/// How a body uses its variables.
#[derive(Default)]
pub(super) struct Usage {
    /// The arguments, and then the locals.
    accesses: Vec<Accesses>,
    arguments: usize,
    names_missing_variable: bool,
}

impl Usage {
    pub(super) fn reset(&mut self, arguments: usize, locals: usize) {
        self.accesses.clear();
        self.accesses.resize(arguments + locals, Accesses::default());
        (self.arguments, self.names_missing_variable) = (arguments, false);
    }

    pub(super) fn is_valid(&self) -> bool {
        !self.names_missing_variable
    }

    #[inline]
    pub(super) fn note(&mut self, instruction: &Instruction<'_>) {
        if let Some((opcode, accesses)) = self.find(instruction) {
            accesses.stores += u32::from(matches!(opcode, Opcode::Stloc | Opcode::Starg));
            accesses.is_shared |= matches!(opcode, Opcode::Ldloca | Opcode::Ldarga);
        }
    }

    pub(super) fn note_in_filter(&mut self, instruction: &Instruction<'_>) {
        if let Some((Opcode::Stloc | Opcode::Starg, accesses)) = self.find(instruction) {
            accesses.is_shared = true;
        }
    }

    #[inline]
    fn find(&mut self, instruction: &Instruction<'_>) -> Option<(Opcode, &mut Accesses)> {
        let (opcode, number) = instruction.variable()?;
        let (arguments, locals) = self.accesses.split_at_mut(self.arguments);
        let is_argument = matches!(opcode, Opcode::Ldarg | Opcode::Ldarga | Opcode::Starg);
        let found = if is_argument { arguments } else { locals }.get_mut(usize::from(number));
        self.names_missing_variable |= found.is_none();
        Some((opcode, found?))
    }
}

/// An argument or a local.
#[derive(Clone, Copy)]
pub(super) struct Variable {
    /// What it holds, or with `is_cell` the cell that holds it.
    value: Value,
    is_cell: bool,
    is_pinned: bool,
    is_set_once: bool,
}

impl Machine<'_, '_> {
    pub(super) fn receive(&mut self, argument: u16, kind: Kind) -> Var {
        let Purpose::Summary(followed) = self.purpose else { return Var::OUTSIDE };
        if followed.unbounded_shr(argument.into()) & 1 == 0 {
            return Var::OUTSIDE;
        }
        let to = self.define(|to| Op::Receive { to, argument });
        if kind == Kind::Scalar {
            self.escape(to, Reason::Pointer);
        }
        to
    }

    pub(super) fn add_variable(&mut self, typed: Typed, first: Var, is_pinned: bool) {
        let usage = self.scratch.usage.accesses[self.scratch.variables.len()];
        let definitions = usage.stores + u32::from(first != Var::NULL);
        let is_cell = usage.is_shared && typed.kind != Kind::Scalar;
        let var = if is_cell {
            let cell = self.define(|to| Op::MakeCell { to });
            self.store(cell, FieldKey::ANY, first);
            cell
        } else if usage.stores == 0 || typed.kind == Kind::Scalar {
            first
        } else {
            let to = self.flow.fresh();
            self.copy(to, first);
            self.scratch.reused.extend((definitions > 1).then_some(to));
            to
        };
        let is_set_once = definitions == 1 && !usage.is_shared;
        let value = Value::new(var, typed);
        self.scratch.variables.push(Variable { value, is_cell, is_pinned, is_set_once });
    }

    fn variable(&self, index: usize) -> Result<Variable, Reason> {
        self.scratch.variables.get(index).copied().ok_or(Reason::InvalidIl)
    }

    pub(super) fn load_variable(&mut self, index: usize) -> Result<(), Reason> {
        let Variable { mut value, is_cell, .. } = self.variable(index)?;
        if is_cell {
            value.var = self.load(value.var, FieldKey::ANY);
        }
        self.push(value);
        Ok(())
    }

    pub(super) fn address_variable(&mut self, index: usize) -> Result<(), Reason> {
        let Value { var, kind, .. } = self.variable(index)?.value;
        self.push(Value::new(var, Typed::unnamed(kind.address())));
        Ok(())
    }

    pub(super) fn store_variable(&mut self, index: usize) -> Result<(), Reason> {
        let Variable { value: Value { var, kind, .. }, is_cell, is_pinned, is_set_once } =
            self.variable(index)?;
        let stored = self.pop()?;
        let from = self.coerce(stored, kind)?;
        if is_pinned {
            self.escape(from, Reason::Pointer);
        }
        if is_cell {
            self.store(var, FieldKey::ANY, from);
        } else if kind != Kind::Scalar {
            self.detach_from_stack(var);
            self.emit(Op::Copy { to: var, from });
        }
        // A load that runs before the one store sees zero, which is no longer and no more alive.
        let value = &mut self.scratch.variables[index].value;
        match stored.known {
            Known::Length(_) if is_set_once => value.known = stored.known,
            _ if is_set_once && from.is_constant() => value.var = from,
            _ => {}
        }
        Ok(())
    }

    /// Keeps the old value of a variable that is about to be set, where the stack still has it.
    fn detach_from_stack(&mut self, from: Var) {
        if self.scratch.stack.iter().any(|value| value.var == from) {
            let copy = self.define(|to| Op::Copy { to, from });
            let aliases = self.scratch.stack.iter_mut().filter(|value| value.var == from);
            aliases.for_each(|value| value.var = copy);
        }
    }
}
