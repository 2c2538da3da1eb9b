//! The calls of a body that is being scanned. They are noted during the pass, and followed after
//! it, for those arguments alone that have not escaped all the same.

use std::ops::Range;

use cilplan_analyzer::il::{Opcode, Prefixed};
use cilplan_format::allocations::Reason;
use cilplan_model::{Def, Token, TypeId};
use smallvec::SmallVec;

use super::frame::{Operand, Value};
use super::locations::{Flow, Kind, Location};
use super::scan::{Buffers, Scan};
use super::{Parameter, Sink, Tag, Untagged};
use crate::allocation::class::{implementation, sealed_implementation};
use crate::allocation::flow::{Exact, Target};
use crate::allocation::operands::Route;
use crate::allocation::site::Allocation;

#[derive(Clone)]
pub(super) struct Call {
    callee: Callee,
    arguments: Range<usize>,
    result: Option<Location>,
}

#[derive(Clone, Copy)]
enum Callee {
    /// What this token names, with no dispatch.
    Named(Token),
    Found(Def),
}

impl Scan<'_, '_> {
    #[inline]
    pub(super) fn call(&mut self, instruction: &Prefixed<'_>) -> Option<()> {
        let (pops, pushes) = match instruction.opcode {
            Opcode::Calli => self.operands.pointer_call_shape(instruction.token()).ok()?,
            _ => self.operands.call_shape(instruction.token()).ok()?,
        };
        let (is_followed, mut value) = self.survey(pops);
        if is_followed {
            let stack = &self.buffers.frame.stack;
            let receiver = stack.len().checked_sub(pops).and_then(|first| stack[first].producer);
            let arguments = self.take_arguments(None, pops);
            if let Some(callee) = self.dispatch(instruction, arguments.clone(), receiver) {
                let result = pushes.then(|| self.add_result(arguments.clone()));
                self.buffers.calls.push(Call { callee, arguments, result });
                value = result.map_or(value, Value::Is);
            } else {
                let inputs = &self.buffers.arguments[arguments];
                let is_open = inputs.iter().any(|&input| self.local(input).is_some());
                value = if is_open { Value::Unknown } else { Value::Outside };
            }
        } else {
            self.buffers.frame.discard(pops);
        }
        if pushes {
            self.buffers.frame.stack.push(Operand { value, producer: Some(instruction.offset) });
        }
        Some(())
    }

    pub(super) fn construct(&mut self, instruction: &Prefixed<'_>) -> Option<Value> {
        let pops = self.operands.call_shape(instruction.token()).ok()?.0.checked_sub(1)?;
        let (is_followed, result) = self.survey(pops);
        let allocation = Allocation::at(self.operands, instruction);
        let location = match allocation {
            Some(allocation) => self.allocate(allocation, false),
            None if is_followed => self.buffers.frame.locations.add(Kind::Cell, false),
            None => {
                self.buffers.frame.discard(pops);
                return Some(result);
            }
        };
        let arguments = self.take_arguments(Some(location), pops);
        match (allocation, &self.buffers.arguments[arguments.clone()]) {
            (Some(it), &[delegate, target, _]) if it.is_delegate => self.store(target, delegate),
            (Some(it), _) if it.inherent_escape == Some(Reason::Runtime) => {
                self.lose(arguments, Reason::Runtime);
            }
            _ => {
                let callee = Callee::Named(instruction.token());
                self.buffers.calls.push(Call { callee, arguments, result: None });
            }
        }
        Some(Value::Is(location))
    }

    /// Applies the tags of the callees, in the order of the calls.
    pub(super) fn follow_calls(
        &mut self,
        mut tag_of: impl FnMut(Parameter) -> Result<Tag, Untagged>,
    ) -> Result<(), Untagged> {
        for index in 0..self.buffers.calls.len() {
            if self.buffers.frame.locations.is_settled() {
                break;
            }
            let Call { callee, arguments, result } = self.buffers.calls[index].clone();
            let passed = (0..=u16::MAX).zip(&self.buffers.arguments[arguments.clone()]);
            let pending: SmallVec<[(u16, Location); 4]> = passed
                .filter_map(|(position, &value)| Some((position, self.local(value)?)))
                .filter(|&(_, location)| self.buffers.frame.locations.is_pending(location))
                .collect();
            if pending.is_empty() {
                continue;
            }
            let method = match callee {
                Callee::Found(method) => method,
                Callee::Named(token) => match self.operands.likely_route(token, false) {
                    Route::Method(Target::Fixed(method)) => method,
                    Route::OutOfSight(reason) => {
                        self.lose(arguments, reason);
                        continue;
                    }
                    _ => continue,
                },
            };
            let mut escapes = SmallVec::<[(Location, Reason); 4]>::new();
            for (position, location) in pending {
                let may_be_exact = self.may_be_exact(location);
                let tag = tag_of(Parameter { method, position, may_be_exact })?;
                escapes.extend(tag.escape.map(|reason| (location, reason)));
                for sink in tag.sinks.into_iter().flatten() {
                    self.drain(location, sink, arguments.clone());
                }
                if let Some((flow, result)) = tag.result.zip(result) {
                    self.buffers.frame.locations.connect(location, result, flow);
                }
            }
            for (location, reason) in escapes {
                self.buffers.frame.locations.escape(location, reason);
            }
        }
        Ok(())
    }

    /// The location of a value, unless it has none or has escaped.
    #[inline]
    fn local(&self, value: Value) -> Option<Location> {
        let Value::Is(location) = value else { return None };
        self.buffers.frame.locations.is_local(location).then_some(location)
    }

    /// Whether any of the top values is followed, and if none is, what a call on them gives.
    #[inline]
    fn survey(&mut self, count: usize) -> (bool, Value) {
        let (height, mut result) = (self.buffers.frame.stack.len(), Value::Outside);
        for position in height.saturating_sub(count)..height {
            let input = match self.buffers.frame.stack[position].value {
                Value::Outside | Value::Null => continue,
                value if self.local(value).is_some() => return (true, Value::Unknown),
                Value::Is(_) => continue,
                value => self.buffers.frame.inside(value),
            };
            result = match (result, input) {
                (Value::Outside, it) | (it, Value::Outside) => it,
                _ if result == input => result,
                _ => Value::Unknown,
            };
        }
        (false, result)
    }

    /// Moves values off the stack, as the arguments of a call.
    fn take_arguments(&mut self, this: Option<Location>, count: usize) -> Range<usize> {
        let Buffers { frame, arguments, .. } = &mut *self.buffers;
        let start = arguments.len();
        if let Some(first) = frame.stack.len().checked_sub(count) {
            arguments.extend(this.map(Value::Is));
            arguments.extend(frame.stack[first..].iter().map(|operand| operand.value));
        }
        frame.discard(count);
        start..arguments.len()
    }

    /// A location for what a call gives. With one input, it is outside as soon as that is.
    fn add_result(&mut self, arguments: Range<usize>) -> Location {
        let Buffers { frame, arguments: all, .. } = &mut *self.buffers;
        let result = frame.locations.add(Kind::Temporary, false);
        let mut inputs =
            all[arguments].iter().filter(|it| !matches!(it, Value::Outside | Value::Null));
        if let (Some(&Value::Is(only)), None) = (inputs.next(), inputs.next()) {
            frame.locations.connect(result, only, Flow::Because(Reason::Stored));
        }
        result
    }

    /// What a call runs, if it can be followed. Otherwise this settles what it can.
    fn dispatch(
        &mut self,
        instruction: &Prefixed<'_>,
        arguments: Range<usize>,
        producer: Option<u32>,
    ) -> Option<Callee> {
        let (workspace, token) = (self.operands.workspace, instruction.token());
        let is_open = |ty| {
            workspace.is_value_type(workspace.resolve_type(self.operands.module, ty)).is_none()
        };
        let route = match (instruction.opcode, instruction.constrained) {
            (Opcode::Calli, _) => Route::OutOfSight(Reason::IndirectCall),
            _ if instruction.is_tail => Route::OutOfSight(Reason::TailCall),
            (_, Some(ty)) if is_open(ty) => Route::OutOfSight(Reason::VirtualCall),
            (_, Some(_)) => return None,
            (Opcode::Callvirt, None) => self.operands.likely_route(token, true),
            _ => return Some(Callee::Named(token)),
        };
        let receiver = *self.buffers.arguments[arguments.clone()].first()?;
        match route {
            Route::Method(Target::Fixed(method)) => return Some(Callee::Found(method)),
            Route::Method(Target::Virtual(method)) => {
                if let Some(Allocation { exact: Some(Exact::Class(class)), .. }) =
                    self.site(receiver)
                {
                    return implementation(workspace, class, method).map(Callee::Found);
                }
                let declared =
                    producer.map_or(Some(TypeId::UNKNOWN), |at| self.declared_type(at))?;
                if let Some(found) = sealed_implementation(self.operands, declared, method) {
                    return Some(Callee::Found(found));
                }
                self.lose_unless_exact(receiver, arguments, Reason::VirtualCall);
            }
            Route::Delegate if self.site(receiver).is_some() => {}
            Route::Delegate => self.lose_unless_exact(receiver, arguments, Reason::IndirectCall),
            Route::OutOfSight(reason) => self.lose(arguments, reason),
            Route::Nowhere => {}
        }
        None
    }

    /// The site that the receiver of a call comes from.
    fn site(&mut self, receiver: Value) -> Option<Allocation> {
        let Value::Is(location) = receiver else { return None };
        let Kind::Site(site) = self.buffers.frame.locations.kind(location) else { return None };
        let site = &mut self.buffers.sites[site as usize].0;
        site.settles_calls = true;
        Some(site.allocation)
    }

    /// The type of what the instruction at an offset pushes. `None` if that takes more to tell.
    fn declared_type(&self, offset: u32) -> Option<TypeId> {
        let instruction = self.body.instruction_at(offset)?;
        self.operands.pushed_type((self.method, self.body), &instruction)
    }

    fn may_be_exact(&self, location: Location) -> bool {
        match self.buffers.frame.locations.kind(location) {
            Kind::Site(site) => {
                let allocation = self.buffers.sites[site as usize].0.allocation;
                allocation.exact.is_some()
            }
            Kind::Parameter => self.subject.is_some_and(|subject| subject.may_be_exact),
            _ => true,
        }
    }

    /// A call that is followed only if the exact type of its receiver is known.
    fn lose_unless_exact(&mut self, receiver: Value, arguments: Range<usize>, reason: Reason) {
        let locations = &self.buffers.frame.locations;
        match receiver {
            Value::Outside => self.lose(arguments, reason),
            Value::Is(location) if !self.may_be_exact(location) => self.lose(arguments, reason),
            Value::Within(source) => match locations.kind(source) {
                Kind::Parameter | Kind::Argument { is_inside: true, .. } => {
                    self.lose(arguments, reason);
                }
                _ => {
                    for position in arguments {
                        if let Value::Is(passed) = self.buffers.arguments[position] {
                            let locations = &mut self.buffers.frame.locations;
                            locations.connect(passed, source, Flow::Because(reason));
                        }
                    }
                }
            },
            _ => {}
        }
    }

    fn lose(&mut self, arguments: Range<usize>, reason: Reason) {
        for &value in &self.buffers.arguments[arguments] {
            if let Value::Is(location) = value {
                self.buffers.frame.locations.escape(location, reason);
            }
        }
    }

    /// Ties the fate of an argument to that of another, as the callee's tag says.
    fn drain(&mut self, from: Location, sink: Sink, arguments: Range<usize>) {
        let Some(&argument) = self.buffers.arguments[arguments].get(usize::from(sink.position))
        else {
            return;
        };
        let frame = &mut self.buffers.frame;
        let is_stored = matches!(sink.reason, Reason::Stored | Reason::Held);
        match if sink.is_inside { frame.inside(argument) } else { argument } {
            Value::Is(to) if is_stored && frame.locations.kind(to) == Kind::Cell => {
                frame.locations.store(from, to);
            }
            Value::Is(to) | Value::Within(to) if !frame.locations.is_local(to) => {
                frame.locations.escape(from, sink.reason);
            }
            Value::Outside => frame.locations.escape(from, sink.reason),
            Value::Within(to) if matches!(frame.locations.kind(to), Kind::Argument { .. }) => {
                frame.locations.connect(from, to, Flow::Because(sink.reason));
            }
            container if is_stored => self.store(Value::Is(from), container),
            _ => {}
        }
    }
}
