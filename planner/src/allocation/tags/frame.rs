//! The stack and the variables of a body that is being scanned.
//!
//! Each place has one of the values that can be there. A forward jump carries the stack and the
//! first few variables that hold something which is followed. The others keep their last value.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::locations::{Flow, Kind, Location, Locations};

/// How many variables are carried across jumps.
const CARRIED_VARIABLES: usize = 12;

/// How many values of the stack are.
const CARRIED_VALUES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Value {
    /// Something that has escaped, or that is no object.
    Outside,
    /// `null`, or what a variable holds before it is assigned.
    Null,
    /// Nothing can be concluded from it.
    Unknown,
    /// The objects of a location, or an address in them.
    Is(Location),
    /// Something that has escaped once a location has.
    Within(Location),
    /// The address of a variable that holds nothing which is followed.
    AddressOf(u32),
}

/// A value on the stack.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub(super) value: Value,
    /// The offset of the instruction that gives it its declared type, if one does.
    pub(super) producer: Option<u32>,
}

impl Operand {
    pub(super) const fn untyped(value: Value) -> Self {
        Self { value, producer: None }
    }
}

#[derive(Clone, Copy)]
struct Variable {
    /// What it holds, unless its place among the carried ones says more.
    value: Value,
    place: Option<u8>,
    cell: Option<Location>,
}

/// What a forward jump carries: a run of `saved`, with the variables before the stack.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Jump {
    target: u32,
    start: u32,
    variables: u8,
    values: u8,
}

#[derive(Default)]
pub(super) struct Frame {
    pub(super) locations: Locations,
    /// The top of the stack. What lies below, such as a caught exception, is outside.
    pub(super) stack: Vec<Operand>,
    variables: Vec<Variable>,
    carried: Vec<Value>,
    jumps: BinaryHeap<Reverse<Jump>>,
    saved: Vec<Operand>,
}

impl Frame {
    pub(super) fn clear(&mut self) {
        self.locations.clear();
        self.stack.clear();
        self.variables.clear();
        self.carried.clear();
        self.jumps.clear();
        self.saved.clear();
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Operand {
        self.stack.pop().unwrap_or(Operand::untyped(Value::Outside))
    }

    #[inline]
    pub(super) fn discard(&mut self, count: usize) {
        self.stack.truncate(self.stack.len().saturating_sub(count));
    }

    /// The variable with a number. Arguments come before locals.
    #[inline]
    fn variable(&mut self, number: u32) -> &mut Variable {
        if number as usize >= self.variables.len() {
            let unset = Variable { value: Value::Null, place: None, cell: None };
            self.variables.resize(number as usize + 1, unset);
        }
        &mut self.variables[number as usize]
    }

    /// Gives an argument its first value.
    pub(super) fn receive(&mut self, number: u32, value: Value) {
        self.variable(number).value = value;
    }

    #[inline]
    pub(super) fn load(&mut self, number: u32) -> Value {
        let Variable { value, place, cell } = *self.variable(number);
        match (cell, place.map(|place| self.carried[usize::from(place)])) {
            (Some(cell), _) => Value::Is(cell),
            // In a loop, it may be assigned later in the code.
            (None, None | Some(Value::Null)) if value == Value::Null => Value::Unknown,
            (None, None | Some(Value::Null)) => value,
            (None, Some(carried)) => carried,
        }
    }

    #[inline]
    pub(super) fn store(&mut self, number: u32, value: Value) {
        let next = self.carried.len();
        let variable = self.variable(number);
        match (value, variable.cell, variable.place) {
            (Value::Is(stored), Some(cell), _) => self.locations.store(stored, cell),
            (Value::Is(_), None, Some(place)) => self.carried[usize::from(place)] = value,
            (Value::Is(_), None, None) if next < CARRIED_VARIABLES => {
                variable.place = Some(next as u8);
                self.carried.push(value);
            }
            (_, _, place) => {
                variable.value = value;
                if let Some(place) = place {
                    self.carried[usize::from(place)] = Value::Null;
                }
            }
        }
    }

    pub(super) fn address(&mut self, number: u32) -> Value {
        match self.load(number) {
            Value::Is(held) if self.locations.is_local(held) => Value::Is(self.cell(number)),
            _ => Value::AddressOf(number),
        }
    }

    /// The cell of a variable whose address is taken. It is made when something gets into it.
    pub(super) fn cell(&mut self, number: u32) -> Location {
        self.variable(number).cell.unwrap_or_else(|| {
            let cell = self.locations.add(Kind::Cell, false);
            if let Value::Is(held) = self.load(number) {
                self.locations.store(held, cell);
            }
            *self.variable(number).cell.insert(cell)
        })
    }

    /// What is loaded from an object or through an address.
    #[inline]
    pub(super) fn inside(&mut self, value: Value) -> Value {
        match value {
            Value::Is(location) | Value::Within(location) => {
                Value::Within(self.locations.inside(location))
            }
            Value::AddressOf(number) => match *self.variable(number) {
                Variable { value: Value::Outside, .. } => Value::Outside,
                Variable { value: Value::Within(it), .. } => {
                    Value::Within(self.locations.inside(it))
                }
                Variable { cell, .. } => cell.map_or(Value::Unknown, Value::Within),
            },
            _ => value,
        }
    }

    /// Hands the stack and the variables to later code.
    pub(super) fn jump(&mut self, target: u32) {
        let top = &self.stack[self.stack.len().saturating_sub(CARRIED_VALUES)..];
        let (start, variables) = (self.saved.len() as u32, self.carried.len() as u8);
        self.jumps.push(Reverse(Jump { target, start, variables, values: top.len() as u8 }));
        self.saved.extend(self.carried.iter().map(|&value| Operand::untyped(value)));
        self.saved.extend_from_slice(top);
    }

    /// The nearest offset that a jump has been made to.
    #[inline]
    pub(super) fn next_target(&self) -> u32 {
        self.jumps.peek().map_or(u32::MAX, |jump| jump.0.target)
    }

    /// Takes in what the jumps to an offset carry.
    pub(super) fn arrive(&mut self, offset: u32, is_fallen_into: bool) {
        if !is_fallen_into {
            self.carried.fill(Value::Null);
        }
        while self.next_target() <= offset
            && let Some(Reverse(Jump { start, variables, values, .. })) = self.jumps.pop()
        {
            let saved = &self.saved[start as usize..][..usize::from(variables + values)];
            let (variables, values) = saved.split_at(variables.into());
            for (own, other) in self.carried.iter_mut().zip(variables) {
                *own = merge(&mut self.locations, *own, other.value);
            }
            if self.stack.len() < values.len() {
                self.stack.resize(values.len(), Operand::untyped(Value::Null));
            }
            for (own, other) in self.stack.iter_mut().rev().zip(values.iter().rev()) {
                *own = Operand::untyped(merge(&mut self.locations, own.value, other.value));
            }
        }
    }
}

/// The more telling of two values, or a location for both.
#[inline]
fn merge(locations: &mut Locations, first: Value, second: Value) -> Value {
    use Value::*;
    match (first, second) {
        _ if first == second => first,
        (Is(a), Is(b)) if locations.is_local(a) && locations.is_local(b) => {
            let both = locations.add(Kind::Temporary, false);
            [a, b].into_iter().for_each(|it| locations.connect(it, both, Flow::Copied));
            Is(both)
        }
        (Is(local), _) | (_, Is(local)) if locations.is_local(local) => Is(local),
        (Outside, _) | (_, Outside) => Outside,
        (Null, other) | (other, Null) | (Unknown, other) | (other, _) => other,
    }
}
