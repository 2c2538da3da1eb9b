//! The forward pass over one body. It settles all but the calls, and resolves next to nothing.

use cilplan_analyzer::Workspace;
use cilplan_analyzer::il::{Body, Flow as Control, Instruction, Opcode, Prefixed};
use cilplan_format::allocations::Reason;
use cilplan_model::{Def, TypeId};

use super::calls::Call;
use super::frame::{Frame, Operand, Value};
use super::locations::{Flow, Kind, Location};
use super::{Parameter, Screened, Sink, Tag};
use crate::allocation::operands::Operands;
use crate::allocation::site::{Allocation, Form, last_possible_site};

/// The memory of a scan, which serves one after another.
#[derive(Default)]
pub(super) struct Buffers {
    pub(super) frame: Frame,
    pub(super) sites: Vec<(Screened, Location)>,
    /// The calls that are given something which is followed, and their arguments.
    pub(super) calls: Vec<Call>,
    pub(super) arguments: Vec<Value>,
}

/// The parameter that a scan is to tag.
#[derive(Clone, Copy)]
pub(super) struct Subject {
    pub(super) location: Location,
    pub(super) may_be_exact: bool,
    result: Location,
}

pub(super) struct Scan<'a, 'w> {
    pub(super) operands: Operands<'w>,
    pub(super) method: Def,
    pub(super) body: &'a Body<'a>,
    pub(super) buffers: &'a mut Buffers,
    /// Without one, the scan is about the method's own sites, and its arguments are outside.
    pub(super) subject: Option<Subject>,
    argument_count: u32,
    returns_value: bool,
}

impl<'a, 'w> Scan<'a, 'w> {
    /// Scans a body for one parameter, or else for its sites. `None` if it does not decode.
    pub(super) fn run(
        workspace: &'w Workspace,
        (method, body): (Def, &'a Body<'a>),
        parameter: Option<Parameter>,
        buffers: &'a mut Buffers,
    ) -> Option<Self> {
        let operands = Operands::of(workspace, method.module);
        let (argument_count, returns_value) = operands.call_shape(method.token).ok()?;
        let argument_count = u16::try_from(argument_count).ok()?;
        let Buffers { frame, sites, calls, arguments } = buffers;
        frame.clear();
        sites.clear();
        calls.clear();
        arguments.clear();

        let subject = parameter.map(|parameter| Subject {
            location: frame.locations.add(Kind::Parameter, true),
            may_be_exact: parameter.may_be_exact,
            result: frame.locations.add(Kind::Temporary, false),
        });
        for position in (0..argument_count).rev() {
            let value = match parameter.zip(subject) {
                Some((it, subject)) if it.position == position => Value::Is(subject.location),
                Some(_) => Value::Within(frame.locations.add_argument(position)),
                None => Value::Outside,
            };
            frame.receive(position.into(), value);
        }
        let argument_count = argument_count.into();
        let mut scan =
            Self { operands, method, body, buffers, subject, argument_count, returns_value };
        scan.pass().map(|()| scan)
    }

    pub(super) fn sites(&self) -> impl Iterator<Item = Screened> {
        let locations = &self.buffers.frame.locations;
        let sites = self.buffers.sites.iter();
        sites.map(|&(site, location)| Screened { escape: locations.escape_of(location), ..site })
    }

    pub(super) fn tag(&mut self) -> Tag {
        let (locations, mut tag) = (&mut self.buffers.frame.locations, Tag::default());
        let Some(Subject { location, result, .. }) = self.subject else { return tag };
        // What it flowed into before it escaped may give the caller an earlier reason.
        tag.escape = locations.take_escape(location);
        tag.result = locations.escape_with(location, (result, Reason::Returned)).map(|reason| {
            if reason == Reason::Returned { Flow::Copied } else { Flow::Because(reason) }
        });
        let mut sinks = locations.all().filter_map(|other| {
            let Kind::Argument { position, is_inside } = locations.kind(other) else { return None };
            let reason = locations.escape_with(location, (other, Reason::Stored))?;
            Some(Sink { position, is_inside, reason })
        });
        Tag { sinks: [sinks.next(), sinks.next()], ..tag }
    }

    fn pass(&mut self) -> Option<()> {
        let (mut falls_through, mut next_target) = (true, u32::MAX);
        let last_site = self.subject.is_none().then(|| last_possible_site(self.body)).flatten();
        for instruction in self.body.prefixed() {
            let instruction = instruction.ok()?;
            if instruction.start >= next_target {
                self.buffers.frame.arrive(instruction.start, falls_through);
                next_target = self.buffers.frame.next_target();
            }
            self.step(&instruction)?;
            falls_through = true;
            let control = instruction.opcode.flow();
            if control != Control::Next {
                if self.buffers.frame.locations.is_settled() && Some(instruction.offset) > last_site
                {
                    break;
                }
                let frame = &mut self.buffers.frame;
                for target in instruction.targets().filter(|&it| it > instruction.offset) {
                    frame.jump(target);
                    next_target = next_target.min(target);
                }
                falls_through = control.falls_through();
                if !falls_through {
                    frame.stack.clear();
                }
            }
        }
        Some(())
    }

    #[inline(always)]
    fn step(&mut self, instruction: &Prefixed<'_>) -> Option<()> {
        use Opcode::*;
        let frame = &mut self.buffers.frame;
        let number = || instruction.variable().map_or(0, |it| u32::from(it.1));
        let local = || self.argument_count + number();
        let value = match instruction.opcode {
            Ldarg0 => frame.load(0),
            Ldarg1 | Ldarg2 | Ldarg3 | LdargS | Ldarg => frame.load(number()),
            Ldloc0 | Ldloc1 | Ldloc2 | Ldloc3 | LdlocS | Ldloc => frame.load(local()),
            LdargaS | Ldarga => frame.address(number()),
            LdlocaS | Ldloca => frame.address(local()),
            opcode @ (StargS | Starg | Stloc0 | Stloc1 | Stloc2 | Stloc3 | StlocS | Stloc) => {
                let value = frame.pop().value;
                frame.store(
                    if matches!(opcode, StargS | Starg) { number() } else { local() },
                    value,
                );
                return Some(());
            }
            Ldnull => Value::Null,
            Dup => {
                let top = frame.pop();
                frame.stack.extend([top, top]);
                return Some(());
            }
            Ldflda | Unbox => frame.pop().value,
            Ldelema => {
                frame.discard(1);
                let array = frame.pop().value;
                if let Value::Is(location) = array
                    && self.is_pinning(instruction.next)
                {
                    self.buffers.frame.locations.escape(location, Reason::Pointer);
                }
                array
            }
            Ldfld | LdindRef | Ldobj => {
                let container = frame.pop().value;
                frame.inside(container)
            }
            LdelemRef | Ldelem => {
                frame.discard(1);
                let array = frame.pop().value;
                frame.inside(array)
            }
            Castclass | Isinst | UnboxAny => self.cast(instruction),
            Stfld | StindRef | Stobj | StelemRef | Stelem => {
                let stored = frame.pop().value;
                frame.discard(matches!(instruction.opcode, StelemRef | Stelem).into());
                let container = frame.pop().value;
                self.store(stored, container);
                return Some(());
            }
            Call | Callvirt | Calli => return self.call(instruction),
            Newobj => self.construct(instruction)?,
            Newarr | Box => self.wrap(instruction)?,
            opcode => {
                self.consume(opcode);
                if opcode.pushes() != Some(1) {
                    return Some(());
                }
                Value::Outside
            }
        };
        self.buffers.frame.stack.push(Operand { value, producer: Some(instruction.offset) });
        Some(())
    }

    #[inline(always)]
    fn consume(&mut self, opcode: Opcode) {
        use Opcode::*;
        match (opcode, self.subject) {
            (Ret, Some(subject)) if self.returns_value => {
                if let Value::Is(returned) = self.buffers.frame.pop().value {
                    self.buffers.frame.locations.connect(returned, subject.result, Flow::Copied);
                }
            }
            (Ret, _) if self.returns_value => self.pop_escaping(Reason::Returned),
            (Throw, _) => self.pop_escaping(Reason::Thrown),
            (Stsfld, _) => self.pop_escaping(Reason::StaticField),
            (ConvI | ConvU | Mkrefany, _) => self.pop_escaping(Reason::Pointer),
            _ => self.buffers.frame.discard(opcode.pops().unwrap_or(0).into()),
        }
    }

    /// Whether the instruction at an offset stores in a pinned local.
    fn is_pinning(&self, offset: u32) -> bool {
        let stored = self.body.instruction_at(offset).and_then(|it| it.variable());
        let Some((Opcode::Stloc, number)) = stored else { return false };
        let locals = self.operands.locals(self.body.locals()).unwrap_or_default();
        locals.get(usize::from(number)).is_some_and(|local| local.is_pinned)
    }

    fn pop_escaping(&mut self, reason: Reason) {
        if let Value::Is(location) = self.buffers.frame.pop().value {
            self.buffers.frame.locations.escape(location, reason);
        }
    }

    fn cast(&mut self, instruction: &Prefixed<'_>) -> Value {
        let value = self.buffers.frame.pop().value;
        let Value::Is(location) = value else { return value };
        let workspace = self.operands.workspace;
        match workspace.resolve_type(self.operands.module, instruction.token()) {
            TypeId::STRING => Value::Outside,
            ty if instruction.opcode == Opcode::UnboxAny
                && workspace.is_value_type(ty) == Some(true) =>
            {
                Value::Within(location)
            }
            _ => value,
        }
    }

    pub(super) fn store(&mut self, stored: Value, container: Value) {
        let (Value::Is(stored), frame) = (stored, &mut self.buffers.frame) else { return };
        match container {
            _ if !frame.locations.is_local(stored) => {}
            Value::Outside => frame.locations.escape(stored, Reason::Stored),
            Value::Is(container) | Value::Within(container) => {
                frame.locations.store(stored, container);
            }
            Value::AddressOf(variable) => {
                let cell = frame.cell(variable);
                frame.locations.store(stored, cell);
            }
            Value::Null | Value::Unknown => {}
        }
    }

    pub(super) fn allocate(&mut self, allocation: Allocation, has_variable_size: bool) -> Location {
        let Buffers { frame, sites, .. } = &mut *self.buffers;
        let location = frame.locations.add(Kind::Site(sites.len() as u32), self.subject.is_none());
        sites.push((
            Screened { allocation, escape: None, has_variable_size, settles_calls: false },
            location,
        ));
        if let Some(reason) = allocation.inherent_escape {
            frame.locations.escape(location, reason);
        }
        location
    }

    /// `newarr` or `box`.
    fn wrap(&mut self, instruction: &Prefixed<'_>) -> Option<Value> {
        let Operand { value: operand, producer } = self.buffers.frame.pop();
        let allocation = Allocation::at(self.operands, instruction)?;
        let has_variable_size = match allocation.form {
            Form::Box => self.operands.is_parameter(allocation.ty),
            _ => producer.and_then(|it| self.body.instruction_at(it)).is_some_and(is_computed),
        };
        let location = self.allocate(allocation, has_variable_size);
        if let (Form::Box, Value::Is(boxed)) = (allocation.form, operand) {
            self.buffers.frame.locations.store(boxed, location);
        }
        Some(Value::Is(location))
    }
}

/// Whether an instruction gives a number that is surely no constant.
fn is_computed(instruction: Instruction<'_>) -> bool {
    use Opcode::*;
    matches!(instruction.opcode, ConvI4 | Add | Sub | Mul | Ldfld | Ldsfld | Call | Callvirt)
        || matches!(instruction.variable(), Some((Ldarg, _)))
}
