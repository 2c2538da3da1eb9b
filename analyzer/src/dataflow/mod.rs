//! The typed stack: what reaches each operand of each instruction of a body.
//!
//! One forward pass gives every operand a [`Value`], which is a static type and a [`Source`]. Values
//! keep their source through `dup`, casts, boxing, locals and arguments, but not through calls, nor
//! through fields other than the locals of a state machine. Where paths bring different values,
//! [`DataFlow::alternatives`] lists them.
//!
//! ```no_run
//! # use cilplan_analyzer::{Workspace, dataflow::Source, il::Opcode};
//! # fn list(workspace: &Workspace, method: cilplan_model::Def) -> Option<()> {
//! let flow = workspace.data_flow(method, &workspace.evidence(method).ok()?);
//! for step in flow.steps().filter(|step| step.instruction.opcode == Opcode::Call) {
//!     for value in step.operands.iter().flat_map(|&it| flow.alternatives(it)) {
//!         if let Source::String(literal) = value.source {
//!             println!("{:?}", workspace.metadata(method).user_string(literal).ok()?);
//!         }
//!     }
//! }
//! # None }
//! ```

mod interpreter;

use std::ops::Range;

use cilplan_model::{Token, TypeId};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::il::{Opcode, Prefixed};

/// How many values are looked at to list the alternatives of one. The rest count as unknown.
const MOST_ALTERNATIVES: usize = 64;

/// The longest array whose elements are told.
const MOST_ELEMENTS: i64 = 64;

/// An operand of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Value {
    /// Its static type in terms of the method's generic parameters, or [`TypeId::UNKNOWN`]. A box
    /// has the type of its contents, and `this` that of its class or struct.
    pub ty: TypeId,
    /// Where it comes from.
    pub source: Source,
}

impl Value {
    /// A value of which nothing is known.
    pub const UNKNOWN: Self = Self { ty: TypeId::UNKNOWN, source: Source::Unknown };
}

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Source {
    /// Anywhere.
    Unknown,
    /// `ldnull`.
    Null,
    /// A constant integer, character, Boolean or enum.
    Integer(i64),
    /// The string literal of this token.
    String(Token),
    /// `typeof` this type, or the handle that it is made from.
    Type(TypeId),
    /// The caller passed it as this argument. `this` is the first.
    Argument(u16),
    /// The instruction at this offset made or loaded it. [`DataFlow::producer`] gives its operands.
    Instruction(u32),
    /// It depends on the path. [`DataFlow::alternatives`] lists what it can be.
    Join(u32),
}

/// An instruction with what it takes from the stack.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Step<'f, 'a> {
    /// The instruction.
    pub instruction: Prefixed<'a>,
    /// What it pops, deepest first. A call has its receiver and then its arguments, and `newobj`
    /// only its arguments.
    pub operands: &'f [Value],
}

/// The values that meet in a [`Source::Join`].
#[derive(Clone, Copy, Debug)]
enum Join {
    /// Two paths leave these in one place on the stack.
    Stack(Value, Value),
    /// Any of the first so many assignments to a variable. Arguments are numbered before locals.
    Variable { number: usize, assignments: usize },
}

/// What reaches the operands of one body's instructions.
#[derive(Debug, Default)]
pub struct DataFlow<'a> {
    /// The instructions, each with the place of its operands in `operands`.
    steps: Vec<(Prefixed<'a>, Range<u32>)>,
    operands: Vec<Value>,
    joins: Vec<Join>,
    /// What each variable is assigned, in the order of the code.
    assignments: Vec<SmallVec<[Value; 1]>>,
    /// For the offset of a `newarr`, the index and the value of each store into that array.
    elements: FxHashMap<u32, Vec<(Source, Value)>>,
    loops: Range<u32>,
}

impl<'a> DataFlow<'a> {
    /// All instructions, in order, as far as the body decodes.
    pub fn steps(&self) -> impl Iterator<Item = Step<'_, 'a>> {
        (0..self.steps.len()).map(|index| self.step(index))
    }

    /// The instruction whose opcode is at an offset.
    pub fn step_at(&self, offset: u32) -> Option<Step<'_, 'a>> {
        let index = self.steps.binary_search_by_key(&offset, |step| step.0.offset);
        index.ok().map(|index| self.step(index))
    }

    /// The instruction that made a value. In a loop, going from a value to the alternatives of its
    /// producer's operands can lead back to it, so such a walk needs a limit.
    pub fn producer(&self, value: Value) -> Option<Step<'_, 'a>> {
        if let Source::Instruction(offset) = value.source { self.step_at(offset) } else { None }
    }

    /// Offsets that cover every instruction which can run twice in one call.
    pub fn loops(&self) -> Range<u32> {
        self.loops.clone()
    }

    /// All that a value can be, each once, and none of them a [`Source::Join`].
    pub fn alternatives(&self, value: Value) -> SmallVec<[Value; 2]> {
        let (mut seen, mut next): (SmallVec<[Value; 2]>, _) = (smallvec![value], 0);
        while let Some(&Value { source, .. }) = seen.get(next) {
            next += 1;
            let Source::Join(join) = source else { continue };
            let joined: &[Value] = match self.joins[join as usize] {
                Join::Stack(first, second) => &[first, second],
                Join::Variable { number, assignments } => {
                    &self.assignments[number][..assignments.min(self.assignments[number].len())]
                }
            };
            let room = MOST_ALTERNATIVES.saturating_sub(seen.len());
            let rest = (joined.len() > room || joined.is_empty()).then_some(&Value::UNKNOWN);
            for value in joined.iter().take(room).chain(rest) {
                if !seen.contains(value) {
                    seen.push(*value);
                }
            }
        }
        seen.retain(|value| !matches!(value.source, Source::Join(_)));
        seen
    }

    /// What the body stores in an array of constant length that it makes itself, as it does for
    /// `params`. An element that it does not assign exactly once is unknown.
    pub fn elements(&self, array: Value) -> Option<Vec<Value>> {
        let made = self.producer(array).filter(|it| it.instruction.opcode == Opcode::Newarr)?;
        let Source::Integer(length @ 0..=MOST_ELEMENTS) = made.operands.first()?.source else {
            return None;
        };
        let mut elements = vec![None; length as usize];
        for &(index, value) in self.elements.get(&made.instruction.offset).into_iter().flatten() {
            let Source::Integer(index) = index else { return None };
            let element = elements.get_mut(usize::try_from(index).ok()?)?;
            *element = Some(element.map_or(value, |_| Value::UNKNOWN));
        }
        Some(elements.into_iter().map(|it| it.unwrap_or(Value::UNKNOWN)).collect())
    }

    fn step(&self, index: usize) -> Step<'_, 'a> {
        let (instruction, Range { start, end }) = self.steps[index];
        Step { instruction, operands: &self.operands[start as usize..end as usize] }
    }

    fn join(&mut self, join: Join) -> Source {
        self.joins.push(join);
        Source::Join(self.joins.len() as u32 - 1)
    }
}
