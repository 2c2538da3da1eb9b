//! What is known of the permissions that one method has made, at one instruction.

use std::ops::Range;

use cilplan_model::Token;
use cilplan_model::permission::PermissionSet;
use rustc_hash::FxHashMap;

use super::constructors::Object;
use super::{Receiver, SecurityCall};
use crate::dataflow::{Source, Value};

/// A position in [`Frame::objects`].
pub(super) type ObjectId = usize;

#[derive(Default)]
pub(super) struct Frame {
    /// The static fields that it has assigned, if it is a static constructor.
    pub(super) statics: Option<FxHashMap<Token, Option<ObjectId>>>,
    pub(super) objects: Vec<Object>,
    /// The object that the instruction at each offset gives.
    pub(super) results: FxHashMap<u32, ObjectId>,
    /// The calls so far, each with what it was made on.
    pub(super) calls: Vec<(SecurityCall, Option<ObjectId>)>,
    /// The roles that went where they are not followed, and so perhaps into a set.
    pub(super) escaped_roles: Vec<PermissionSet>,
}

impl Frame {
    /// The object that a value is on every path.
    pub(super) fn find(&self, value: Value) -> Option<ObjectId> {
        let Source::Instruction(offset) = value.source else { return None };
        self.results.get(&offset).copied()
    }

    /// Makes a new object the result of the instruction at an offset.
    pub(super) fn allocate(&mut self, offset: u32, object: Object) {
        self.results.insert(offset, self.objects.len());
        self.objects.push(object);
    }

    pub(super) fn escape(&mut self, values: &[Value]) {
        for &value in values {
            let Some(object) = self.find(value).map(|id| &mut self.objects[id]) else { continue };
            if object.kind == Receiver::NonCas && !object.has_escaped {
                self.escaped_roles.push(object.set.filter(|it| it.is_principal()));
            }
            object.escape();
        }
    }

    /// The calls of the whole body. One in a loop also sees what later instructions add.
    pub(super) fn finish_calls(&mut self, loops: Range<u32>) -> Vec<SecurityCall> {
        let finish = |(mut call, this): (SecurityCall, Option<ObjectId>)| {
            if let Some(id) = this.filter(|_| loops.contains(&call.offset)) {
                call.set = call.set.union(&self.objects[id].set);
            }
            call
        };
        self.calls.drain(..).map(finish).collect()
    }
}
