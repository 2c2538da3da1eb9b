//! The forward pass that fills a [`DataFlow`]. It takes linear time, and has no fixed point: a
//! variable that is read after a join may hold anything that is assigned to it before, or in a loop.

use cilplan_model::{Arguments, Def, Type, TypeId};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{DataFlow, Join, Source, Value};
use crate::Workspace;
use crate::il::{BasicBlock, Body, ControlFlowGraph, Flow, Instruction, Opcode, Prefixed};

/// How many values are carried across a jump. The limit keeps the pass linear.
const MOST_CARRIED: usize = 16;

impl Workspace {
    /// What reaches each operand in `body`, which is that of `method`.
    #[doc(hidden)]
    pub fn data_flow<'a>(&self, method: Def, body: &Body<'a>) -> DataFlow<'a> {
        let mut interpreter = Interpreter::new(self, method, body);
        let mut graph = ControlFlowGraph::default();
        let mut previous = Opcode::Nop;
        graph.rebuild(body, |instruction| {
            interpreter.survey(instruction, std::mem::replace(&mut previous, instruction.opcode));
        });
        interpreter.flow.loops = graph.loops();

        let mut carried = FxHashMap::<usize, Vec<Value>>::default();
        for (index, block) in graph.blocks().iter().enumerate() {
            interpreter.enter(block, carried.remove(&index));
            body.block(block).for_each(|instruction| interpreter.run(instruction));
            // The whole stack stays for a block that only this one leads to.
            let has_other_ways = |&to: &usize| to > index && graph.blocks()[to].is_target;
            for to in graph.successors(index).filter(has_other_ways) {
                let stack = interpreter.carry(carried.remove(&to));
                carried.insert(to, stack);
            }
            if !block.exit.falls_through() {
                interpreter.stack.clear();
            }
        }
        interpreter.flow
    }
}

/// An argument or a local.
struct Variable {
    declared: TypeId,
    /// The offset of the last instruction that assigns it.
    last_assigned: u32,
    /// The offset of the first instruction that takes its address.
    first_addressed: u32,
    /// The value of [`Interpreter::joins_passed`] at its latest assignment.
    assigned_after: u32,
}

struct Interpreter<'w, 'a> {
    workspace: &'w Workspace,
    method: Def,
    flow: DataFlow<'a>,
    /// The top of the stack. Whatever lies below it is unknown.
    stack: Vec<Value>,
    /// The arguments, the locals, and the locals that a state machine keeps in its fields.
    variables: Vec<Variable>,
    argument_count: usize,
    /// The place in `variables` of each such field.
    hoisted: FxHashMap<Def, usize>,
    joins_passed: u32,
}

impl<'w, 'a> Interpreter<'w, 'a> {
    fn new(workspace: &'w Workspace, method: Def, body: &Body<'_>) -> Self {
        let mut declared = Vec::new();
        if let Some(signature) = workspace.signature(method) {
            declared
                .extend(signature.has_this().then(|| workspace.own_type(workspace.owner(method))));
            declared.extend(workspace.types().items(signature.parameters));
        }
        let argument_count = declared.len();
        let passed = |(&ty, number)| smallvec![Value { ty, source: Source::Argument(number) }];
        let mut assignments: Vec<_> = declared.iter().zip(0..=u16::MAX).map(passed).collect();
        let locals = workspace.locals(method.module, body.locals()).unwrap_or_default();
        declared.extend(locals.iter().map(|local| local.ty));
        let hoisted: FxHashMap<_, _> =
            workspace.hoisted_locals(method).zip(declared.len()..).collect();
        declared.extend(workspace.hoisted_locals(method).map(|it| workspace.field_type(it)));
        assignments.resize(declared.len(), SmallVec::new());
        let variable = |declared| Variable {
            declared,
            last_assigned: 0,
            first_addressed: u32::MAX,
            assigned_after: 0,
        };
        Self {
            workspace,
            method,
            flow: DataFlow { assignments, ..DataFlow::default() },
            stack: Vec::new(),
            variables: declared.into_iter().map(variable).collect(),
            argument_count,
            hoisted,
            joins_passed: 0,
        }
    }

    /// The long form of an instruction on a variable, and the place of that in `variables`.
    fn variable(&self, instruction: &Instruction<'_>) -> Option<(Opcode, usize)> {
        let Some((opcode, number)) = instruction.variable() else {
            let opcode = match instruction.opcode {
                _ if self.hoisted.is_empty() => return None,
                Opcode::Ldfld => Opcode::Ldloc,
                Opcode::Ldflda => Opcode::Ldloca,
                Opcode::Stfld => Opcode::Stloc,
                _ => return None,
            };
            let field = self.workspace.resolve_field(self.method.module, instruction.token())?;
            return Some((opcode, *self.hoisted.get(&field.def)?));
        };
        let (number, end) = match opcode {
            Opcode::Ldarg | Opcode::Ldarga | Opcode::Starg => (number.into(), self.argument_count),
            _ => (self.argument_count + usize::from(number), self.variables.len()),
        };
        (number < end).then_some((opcode, number))
    }

    fn survey(&mut self, instruction: &Instruction<'_>, previous: Opcode) {
        let Some((opcode, number)) = self.variable(instruction) else { return };
        let variable = &mut self.variables[number];
        match opcode {
            _ if instruction.opcode == Opcode::Stfld && previous == Opcode::Ldnull => {}
            Opcode::Starg | Opcode::Stloc => variable.last_assigned = instruction.offset,
            Opcode::Ldarga | Opcode::Ldloca => {
                variable.first_addressed = variable.first_addressed.min(instruction.offset);
            }
            _ => {}
        }
    }

    fn enter(&mut self, block: &BasicBlock, carried: Option<Vec<Value>>) {
        if block.is_target {
            self.joins_passed += 1;
            self.stack = carried.unwrap_or_default();
        }
        if block.is_loop_head {
            for value in &mut self.stack {
                *value = merge(&mut self.flow, *value, Value::UNKNOWN);
            }
        }
    }

    /// The stack for a block that this one leads to, given what other ways to it have left.
    fn carry(&mut self, others: Option<Vec<Value>>) -> Vec<Value> {
        let top = &self.stack[self.stack.len().saturating_sub(MOST_CARRIED)..];
        let Some(mut others) = others else { return top.to_vec() };
        others.drain(..others.len().saturating_sub(top.len()));
        for (other, &own) in others.iter_mut().rev().zip(top.iter().rev()) {
            *other = merge(&mut self.flow, *other, own);
        }
        others
    }

    fn run(&mut self, instruction: Prefixed<'a>) {
        // An instruction whose effect is unknown takes all that is known of the stack.
        let (pops, pushes) = self.stack_effect(&instruction).unwrap_or((self.stack.len(), 0));
        let (first, operands) = (self.flow.operands.len(), &mut self.flow.operands);
        let missing = pops.saturating_sub(self.stack.len()).min(MOST_CARRIED);
        operands.extend(std::iter::repeat_n(Value::UNKNOWN, missing));
        operands.extend(self.stack.drain(self.stack.len().saturating_sub(pops)..));
        self.flow.steps.push((instruction, first as u32..operands.len() as u32));

        let operands = SmallVec::<[Value; 4]>::from_slice(&operands[first..]);
        let result = match self.variable(&instruction) {
            Some((opcode, number)) => self.access(opcode, number, instruction.offset, &operands),
            None => self.result(&instruction, &operands),
        };
        self.stack.extend(std::iter::repeat_n(result, pushes));
        if instruction.opcode.flow() == Flow::Leave {
            self.stack.clear();
        }
    }

    fn stack_effect(&self, instruction: &Instruction<'_>) -> Option<(usize, usize)> {
        let (opcode, token) = (instruction.opcode, instruction.token());
        let call_shape = |token| self.workspace.metadata(self.method).call_shape(token);
        Some(match opcode {
            Opcode::Call | Opcode::Callvirt => call_shape(token).map(|it| (it.0, it.1.into()))?,
            Opcode::Newobj => (call_shape(token)?.0.checked_sub(1)?, 1),
            Opcode::Ret => (call_shape(self.method.token)?.1.into(), 0),
            Opcode::Calli => {
                let signature = self.workspace.signature(Def::new(self.method.module, token))?;
                let parameters = self.workspace.types().items(signature.parameters).len();
                let pops = usize::from(signature.has_this()) + parameters + 1;
                (pops, (signature.returns != TypeId::VOID).into())
            }
            _ => (opcode.pops()?.into(), opcode.pushes()?.into()),
        })
    }

    fn access(&mut self, opcode: Opcode, number: usize, offset: u32, operands: &[Value]) -> Value {
        let variable = &mut self.variables[number];
        let declared = variable.declared;
        match (opcode, operands) {
            (Opcode::Ldarg | Opcode::Ldloc, _) => self.load(number, offset),
            // A state machine clears its fields where their scopes end.
            (Opcode::Stloc, [_, Value { source: Source::Null, .. }]) => Value::UNKNOWN,
            (Opcode::Starg | Opcode::Stloc, &[.., mut stored]) => {
                if stored.ty == TypeId::UNKNOWN {
                    stored.ty = declared;
                }
                variable.assigned_after = self.joins_passed;
                self.flow.assignments[number].push(stored);
                Value::UNKNOWN
            }
            _ => Value {
                ty: self.workspace.types().intern(Type::ByRef(declared)),
                source: Source::Instruction(offset),
            },
        }
    }

    fn load(&mut self, number: usize, offset: u32) -> Value {
        let (variable, assigned) = (&self.variables[number], &self.flow.assignments[number]);
        // In a loop, what comes later in the code may have run already.
        let horizon = if self.flow.loops.contains(&offset) { self.flow.loops.end } else { offset };
        let is_assigned_later = horizon > offset && variable.last_assigned > offset;
        let ty = variable.declared;
        match assigned[..] {
            _ if variable.first_addressed < horizon => Value { ty, source: Source::Unknown },
            [.., latest] if variable.assigned_after == self.joins_passed => latest,
            [only] if !is_assigned_later => only,
            _ => {
                let assignments = if is_assigned_later { usize::MAX } else { assigned.len() };
                Value { ty, source: self.flow.join(Join::Variable { number, assignments }) }
            }
        }
    }

    /// What an instruction that is not on a variable pushes.
    fn result(&mut self, instruction: &Instruction<'_>, operands: &[Value]) -> Value {
        use Opcode::*;
        let (workspace, module, token) = (self.workspace, self.method.module, instruction.token());
        let (types, named) = (workspace.types(), || workspace.resolve_type(module, token));
        let made = |ty| Value { ty, source: Source::Instruction(instruction.offset) };
        let constant = |source| Value { ty: TypeId::UNKNOWN, source };
        match (instruction.opcode, operands) {
            (Ldnull, _) => constant(Source::Null),
            (Ldstr, _) => Value { ty: TypeId::STRING, source: Source::String(token) },
            (Ldtoken, _) => match workspace.resolve(module, token) {
                Some(crate::Operand::Type(ty)) => constant(Source::Type(ty)),
                _ => made(TypeId::UNKNOWN),
            },
            (Dup, &[value]) => value,
            (ConvI | ConvI8, &[Value { source: it @ Source::Integer(_), .. }])
            | (ConvU | ConvU8, &[Value { source: it @ Source::Integer(0..), .. }]) => constant(it),
            (Castclass | Isinst | Box | UnboxAny, &[value]) => Value { ty: named(), ..value },
            (Ldelem | Ldobj, _) => made(named()),
            (Newarr, _) => made(types.intern(Type::Vector(named()))),
            (LdelemRef | LdindRef, [from, ..]) => match types.get(from.ty) {
                Type::Vector(part) | Type::ByRef(part) => made(part),
                _ => made(TypeId::UNKNOWN),
            },
            (Ldfld | Ldsfld, _) => {
                made(workspace.resolve_field(module, token).map_or(TypeId::UNKNOWN, |field| {
                    let arguments = Arguments::of_class(types.arguments_of(field.owner));
                    types.substitute(workspace.field_type(field.def), arguments)
                }))
            }
            (Call | Callvirt | Newobj, _) => {
                self.call(instruction, operands).unwrap_or(made(TypeId::UNKNOWN))
            }
            (_, &[Value { source: Source::Instruction(array), .. }, index, value]) => {
                self.flow.elements.entry(array).or_default().push((index.source, value));
                Value::UNKNOWN
            }
            _ => match instruction.integer() {
                Some(integer) => constant(Source::Integer(integer)),
                None => made(TypeId::UNKNOWN),
            },
        }
    }

    fn call(&self, instruction: &Instruction<'_>, operands: &[Value]) -> Option<Value> {
        let (workspace, types) = (self.workspace, self.workspace.types());
        let callee = workspace.resolve_method(self.method.module, instruction.token())?;
        let ty = match instruction.opcode {
            Opcode::Newobj => callee.owner,
            _ => {
                let returns = workspace.signature(callee.def)?.returns;
                types.substitute(returns, types.arguments_within(callee))
            }
        };
        let is_typeof = || {
            workspace.metadata(callee.def).member_name(callee.def.token) == "GetTypeFromHandle"
                && matches!(types.get(callee.owner), Type::Named(class, _)
                    if workspace.is_named(class, "System", "Type"))
        };
        let source = match operands {
            &[Value { source: handle @ Source::Type(_), .. }] if is_typeof() => handle,
            _ => Source::Instruction(instruction.offset),
        };
        Some(Value { ty, source })
    }
}

/// The value in a place of the stack where two paths leave these. `null` fits any type.
fn merge(flow: &mut DataFlow<'_>, first: Value, second: Value) -> Value {
    let ty = match (first.source, second.source) {
        (Source::Null, _) => second.ty,
        (_, Source::Null) => first.ty,
        _ if first.ty == second.ty => first.ty,
        _ => TypeId::UNKNOWN,
    };
    let is_same = first.source == second.source;
    Value { ty, source: if is_same { first.source } else { flow.join(Join::Stack(first, second)) } }
}
