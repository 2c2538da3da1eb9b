//! The evaluation stack and the blocks of a body that is being translated.

use std::ops::Range;

use cilplan_analyzer::Workspace;
use cilplan_analyzer::il::{BasicBlock, Body, Flow as Control, Handler, Opcode};
use cilplan_format::allocations::Reason;
use cilplan_model::{Def, Token, TypeId, limits};

use super::variables::{Usage, Variable};
use super::{FieldKey, Flow, Op, Purpose, Var};
use crate::allocation::budget::Budget;
use crate::allocation::operands::{Kind, Operands, Typed};
use crate::allocation::tags::Screened;

/// What is known of a scalar.
#[derive(Clone, Copy, Debug)]
pub(super) enum Known {
    Nothing,
    Length(u32),
    Function(Token),
    /// What `ldvirtftn` found for this receiver.
    VirtualFunction(Token, Var),
    /// It only passes for a scalar: it came from this instruction, whose operand is unresolved.
    ResultOf(Opcode, Token),
}

/// A value on the stack. Its `var` may be that of a variable, until the variable is set again.
#[derive(Clone, Copy, Debug)]
pub(super) struct Value {
    pub(super) var: Var,
    pub(super) kind: Kind,
    pub(super) ty: TypeId,
    pub(super) known: Known,
}

impl Value {
    pub(super) const SCALAR: Self = Self::new(Var::OUTSIDE, Typed::unnamed(Kind::Scalar));
    pub(super) const OUTSIDE: Self = Self::new(Var::OUTSIDE, Typed::unnamed(Kind::Value));

    pub(super) const fn new(var: Var, Typed { kind, ty }: Typed) -> Self {
        let var = if matches!(kind, Kind::Scalar) { Var::OUTSIDE } else { var };
        Self { var, kind, ty, known: Known::Nothing }
    }
}

/// Buffers that serve one translation after another.
#[derive(Default)]
pub(in crate::allocation) struct Scratch {
    pub(super) usage: Usage,
    pub(super) stack: Vec<Value>,
    pub(super) variables: Vec<Variable>,
    /// The variables that are set more than once.
    pub(super) reused: Vec<Var>,
    /// For each block, where its stack on entry lies in `entry_values`, once that is settled.
    entries: Vec<Option<Range<usize>>>,
    entry_values: Vec<Value>,
}

pub(super) struct Machine<'a, 'w> {
    pub(super) operands: Operands<'w>,
    pub(super) flow: &'a mut Flow,
    pub(super) purpose: Purpose,
    pub(super) returns: Option<Typed>,
    /// What the first tier has found of the sites. Empty if it has not looked.
    pub(super) screened: &'a [Screened],
    pub(super) argument_count: usize,
    pub(super) scratch: &'a mut Scratch,
    offset: u32,
    max_stack: usize,
    budget: Budget,
    /// Whether lifetimes will matter, so that every use of a value must leave a trace.
    notes_uses: bool,
}

impl Flow {
    /// Replaces the steps with those of `method`.
    pub(in crate::allocation) fn translate(
        &mut self,
        workspace: &Workspace,
        (method, body): (Def, &Body<'_>),
        (purpose, screened): (Purpose, &[Screened]),
        scratch: &mut Scratch,
    ) -> Result<(), Reason> {
        self.clear();
        self.budget = Budget::for_code(body.code().len());
        if body.code().len() > limits::PROVED_CODE_BYTES {
            return Err(Reason::PastLimit);
        }
        scratch.stack.clear();
        scratch.variables.clear();
        scratch.reused.clear();
        scratch.entries.clear();
        scratch.entry_values.clear();
        let mut machine = Machine {
            operands: Operands::of(workspace, method.module),
            budget: self.budget,
            flow: self,
            purpose,
            returns: None,
            screened,
            argument_count: 0,
            scratch,
            offset: 0,
            max_stack: body.max_stack().into(),
            notes_uses: false,
        };
        machine.declare(method, body)?;
        machine.run(body)?;
        self.find_components(purpose);
        scratch.reused.retain(|&var| self.components.is_watched(var));
        if !scratch.reused.is_empty() {
            self.split_into_webs(&scratch.reused)?;
            self.find_components(purpose);
        }
        Ok(())
    }
}

impl Machine<'_, '_> {
    /// Sets up the arguments and locals, in a block of their own that no jump can lead back to.
    fn declare(&mut self, method: Def, body: &Body<'_>) -> Result<(), Reason> {
        let own = self.operands.callee(method.token)?;
        let locals = self.operands.locals(body.locals())?;
        self.argument_count = usize::from(own.this.is_some()) + own.parameters.len();
        self.returns = own.returns;
        self.budget.spend(self.argument_count + locals.len())?;
        self.survey(body, locals.len())?;
        self.notes_uses = self.flow.may_loop() && self.purpose == Purpose::Verdicts;
        self.flow.first_ops.push(0);

        let this = own.this.map(|kind| Typed { kind, ty: own.method.owner });
        let parameters = own.parameters.iter().copied();
        for (argument, typed) in (0..=u16::MAX).zip(this.into_iter().chain(parameters)) {
            let received = self.receive(argument, typed.kind);
            self.add_variable(typed, received, false);
        }
        locals.iter().for_each(|local| self.add_variable(local.typed, Var::NULL, local.is_pinned));

        let (graph, Scratch { entries, entry_values, .. }) = (&self.flow.graph, &mut *self.scratch);
        entries.resize(graph.blocks().len(), None);
        entry_values.push(Value::OUTSIDE);
        for clause in graph.clauses() {
            let has_exception = !matches!(clause.kind, Handler::Finally | Handler::Fault);
            for block in clause.entries().filter_map(|entry| graph.block_at(entry)) {
                entries[block] = Some(0..has_exception.into());
            }
        }
        Ok(())
    }

    /// Builds the control-flow graph, and learns how the variables are used.
    fn survey(&mut self, body: &Body<'_>, locals: usize) -> Result<(), Reason> {
        let (graph, usage) = (&mut self.flow.graph, &mut self.scratch.usage);
        usage.reset(self.argument_count, locals);
        graph.rebuild(body, |instruction| usage.note(instruction));
        if graph.clauses().len() > limits::PROVED_CLAUSES {
            return Err(Reason::PastLimit);
        }
        for filter in graph.clauses().iter().filter_map(|clause| clause.filter()) {
            self.budget.spend(filter.len())?;
            let blocks = graph.blocks().get(graph.blocks_in(&filter)).unwrap_or_default();
            blocks.iter().flat_map(|it| body.block(it)).for_each(|it| usage.note_in_filter(&it));
        }
        (graph.is_valid() && usage.is_valid()).then_some(()).ok_or(Reason::InvalidIl)
    }

    fn run(&mut self, body: &Body<'_>) -> Result<(), Reason> {
        let mut previous = Control::Next;
        for index in 0..self.flow.graph.blocks().len() {
            let block = self.flow.graph.blocks()[index].clone();
            self.start_block(index, &block, previous.falls_through())?;
            // After a throw expression mcs leaves a dead branch, whose stack is not its target's.
            let is_dead = previous == Control::Throw && !block.is_target;
            for instruction in body.block(&block) {
                self.offset = instruction.offset;
                let is_first = instruction.start == block.start;
                if !(is_dead && is_first && instruction.opcode.flow() == Control::Branch) {
                    self.step(&instruction)?;
                }
                match self.scratch.stack.len() {
                    depth if depth > self.max_stack => return Err(Reason::InvalidIl),
                    depth if depth > limits::PROVED_STACK_DEPTH => return Err(Reason::PastLimit),
                    _ => {}
                }
            }
            previous = block.exit;
        }
        Ok(())
    }

    fn start_block(
        &mut self,
        index: usize,
        block: &BasicBlock,
        is_fallen_into: bool,
    ) -> Result<(), Reason> {
        self.offset = block.start;
        if is_fallen_into && block.is_target {
            self.hand_over(index)?;
        }
        if !is_fallen_into || block.is_target {
            self.clear_stack();
        }
        self.flow.first_ops.push(self.flow.ops.len() as u32);
        if block.is_target {
            // A copy ends the life of what the jumps set, so that a later jump may set it again.
            for position in self.scratch.entries[index].get_or_insert(0..0).clone() {
                let mut value = self.scratch.entry_values[position];
                if !value.var.is_constant() {
                    value.var = self.define(|to| Op::Copy { to, from: value.var });
                }
                self.push(value);
            }
        }
        Ok(())
    }

    pub(super) fn jump(&mut self, target: u32) -> Result<(), Reason> {
        self.hand_over(self.flow.graph.block_at(target).ok_or(Reason::InvalidIl)?)
    }

    /// Hands the stack to a block. The first jump there settles its shape.
    fn hand_over(&mut self, block: usize) -> Result<(), Reason> {
        for position in 0..self.scratch.stack.len() {
            self.scratch.stack[position] = self.resolved(self.scratch.stack[position])?;
        }
        let Scratch { stack, entries, entry_values, .. } = &mut *self.scratch;
        let settle = || {
            entry_values.extend(stack.iter().map(|value| {
                let kind = if value.ty == TypeId::STRING { Kind::Value } else { value.kind };
                Value::new(self.flow.fresh(), Typed::unnamed(kind))
            }));
            entry_values.len() - stack.len()..entry_values.len()
        };
        let entry = entries[block].get_or_insert_with(settle).clone();
        if entry.len() != stack.len() {
            return Err(Reason::InvalidIl);
        }
        self.budget.spend(entry.len())?;
        for (position, merged) in entry.enumerate() {
            let merged = self.scratch.entry_values[merged];
            let from = self.coerce(self.scratch.stack[position], merged.kind)?;
            match merged.kind {
                Kind::Scalar => {}
                _ if merged.var.is_constant() => return Err(Reason::InvalidIl),
                _ => self.emit(Op::Copy { to: merged.var, from }),
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn push(&mut self, value: Value) {
        self.scratch.stack.push(value);
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Result<Value, Reason> {
        let value = self.scratch.stack.pop().ok_or(Reason::InvalidIl)?;
        if self.notes_uses && !value.var.is_constant() {
            self.emit(Op::Use { from: value.var });
        }
        Ok(value)
    }

    #[inline]
    pub(super) fn pop_as(&mut self, kind: Kind) -> Result<Var, Reason> {
        let value = self.pop()?;
        self.coerce(value, kind)
    }

    /// Pops some values, but only if none of them is followed.
    #[inline]
    pub(super) fn drop_constants(&mut self, count: usize) -> bool {
        let stack = &mut self.scratch.stack;
        let rest = stack.len().checked_sub(count);
        let rest = rest.filter(|&rest| stack[rest..].iter().all(|value| value.var.is_constant()));
        rest.inspect(|&rest| stack.truncate(rest)).is_some()
    }

    pub(super) fn clear_stack(&mut self) {
        self.scratch.stack.clear();
    }

    pub(super) fn is_stack_empty(&self) -> bool {
        self.scratch.stack.is_empty()
    }

    /// Takes a value as one of another kind. What is turned into a number is lost from sight.
    #[inline]
    pub(super) fn coerce(&mut self, value: Value, kind: Kind) -> Result<Var, Reason> {
        match (value.kind, kind) {
            _ if value.kind == kind || value.var == Var::NULL => Ok(value.var),
            (Kind::Scalar, _) | (Kind::ScalarAddress, Kind::Address) => Ok(value.var),
            (_, Kind::Scalar) | (Kind::Address, Kind::ScalarAddress) => {
                self.escape(value.var, Reason::Pointer);
                Ok(Var::OUTSIDE)
            }
            _ => Err(Reason::InvalidIl),
        }
    }

    #[inline]
    pub(super) fn emit(&mut self, op: Op) {
        self.flow.ops.push(op);
        self.flow.offsets.push(self.offset);
    }

    /// Emits a step that sets a new variable.
    #[inline]
    pub(super) fn define(&mut self, op: impl FnOnce(Var) -> Op) -> Var {
        let to = self.flow.fresh();
        self.emit(op(to));
        to
    }

    pub(super) fn copy(&mut self, to: Var, from: Var) {
        if from != Var::NULL {
            self.emit(Op::Copy { to, from });
        }
    }

    pub(super) fn load(&mut self, from: Var, field: FieldKey) -> Var {
        if from.is_constant() {
            Var::OUTSIDE
        } else {
            self.define(|to| Op::Load { to, from, field })
        }
    }

    pub(super) fn store(&mut self, into: Var, field: FieldKey, from: Var) {
        if into.is_constant() {
            self.escape(from, Reason::Stored);
        } else if from != Var::NULL {
            self.emit(Op::Store { into, field, from });
        }
    }

    pub(super) fn escape(&mut self, from: Var, reason: Reason) {
        if !from.is_constant() {
            self.emit(Op::Escape { from, reason });
        }
    }
}
