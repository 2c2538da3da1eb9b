//! Calls of an interface on an object whose class no longer has it.
//!
//! Converting to an interface leaves no trace in IL, so only the call fails. That is certain where
//! the method itself makes the object, or names its struct.

use cilplan_model::{Def, Table, Token};
use smallvec::SmallVec;

use super::{Fault, Kind, Lack};
use crate::Workspace;
use crate::dataflow::{Source, Value};
use crate::il::{Body, Opcode};

/// Tells from the tokens of a body whether it is worth following its values.
#[derive(Default)]
pub(super) struct Suspicion {
    /// The types of other libraries that the body has made so far.
    made: SmallVec<[Def; 4]>,
    /// The one that a prefix has named as the receiver of the next call.
    named: Option<Def>,
    pub(super) is_raised: bool,
}

impl Suspicion {
    #[inline]
    pub(super) fn see(&mut self, workspace: &Workspace, opcode: Opcode, operand: Def) {
        match opcode {
            Opcode::Constrained => self.named = workspace.library_type(operand),
            Opcode::Newobj => {
                let ty = workspace.library_type(operand).filter(|it| !self.made.contains(it));
                self.made.extend(ty);
            }
            Opcode::Callvirt if !self.is_raised => {
                let mut receivers = self.named.take().into_iter().chain(self.made.iter().copied());
                self.is_raised = receivers.any(|ty| workspace.lacked_method(ty, operand).is_some());
            }
            _ => {}
        }
    }
}

impl Workspace {
    /// The faults of the interface calls in a body, each with its offset.
    pub(super) fn receiver_faults(&self, method: Def, body: &Body<'_>) -> Vec<(u32, Fault)> {
        let flow = self.data_flow(method, body);
        let def = |token: Token| Def::new(method.module, token);
        let casts = flow.steps().filter(|it| {
            matches!(it.instruction.opcode, Opcode::Castclass | Opcode::Isinst | Opcode::UnboxAny)
        });
        let tested: Vec<Source> = casts
            .flat_map(|it| it.operands)
            .flat_map(|&it| flow.alternatives(it))
            .map(|it| it.source)
            .collect();
        let made = |value: Value| {
            let producer =
                flow.producer(value).filter(|_| !tested.contains(&value.source))?.instruction;
            (producer.opcode == Opcode::Newobj).then(|| self.library_type(def(producer.token())))?
        };
        let calls = flow.steps().filter(|it| it.instruction.opcode == Opcode::Callvirt);
        let faults = calls.filter_map(|call| {
            let ty = match call.instruction.constrained {
                Some(ty) => self
                    .library_type(def(ty))
                    .filter(|&it| self.kind(it) == Some(Kind::ValueType))?,
                None => {
                    let mut receivers = flow.alternatives(*call.operands.first()?);
                    receivers.retain(|it| it.source != Source::Null);
                    let [only] = receivers[..] else { return None };
                    made(only)?
                }
            };
            let lacked = self.lacked_method(ty, def(call.instruction.token()))?;
            let mut ancestors = std::iter::successors(Some(ty), |&it| self.parent_class(it));
            (ancestors.all(|it| self.is_sure_to_meet(method.module, it.module))
                && !self.casts_dynamically(ty))
            .then_some((call.instruction.offset, Fault::Unimplemented(lacked, Lack::Dropped(ty))))
        });
        faults.collect()
    }

    /// The type that a token names or constructs, if another assembly than a framework's has it.
    fn library_type(&self, operand: Def) -> Option<Def> {
        let metadata = self.metadata(operand);
        let ty = match operand.token.table()? {
            Table::MemberRef => metadata.member_parent(operand.token),
            Table::TypeSpec => crate::signature::generic_head(metadata, operand.token)?,
            _ => operand.token,
        };
        let found =
            ty.is(Table::TypeRef).then(|| self.link_type(Def::new(operand.module, ty)))?.found()?;
        (!self.is_platform(found.module)).then_some(found)
    }

    /// The interface method that a token names, if `ty` has no instance of its interface.
    fn lacked_method(&self, ty: Def, callee: Def) -> Option<Def> {
        let method = self.resolve_method(callee.module, callee.token)?.def;
        let interface =
            method.is_resolved().then(|| self.owner(method)).filter(|&it| self.is_interface(it))?;
        (self.method_flags(method).is_virtual() && !self.may_inherit(ty, interface))
            .then_some(method)
    }

    /// Whether objects of a class decide at run time which interfaces they have.
    fn casts_dynamically(&self, class: Def) -> bool {
        let mut interfaces =
            self.own_interfaces(class).types.iter().filter_map(|&it| self.named_definition(it));
        std::iter::successors(Some(class), |&it| self.parent_class(it))
            .any(|it| self.type_flags(it).is_import())
            || interfaces.any(|it| {
                self.is_named(it, "System.Runtime.InteropServices", "IDynamicInterfaceCastable")
            })
    }
}
