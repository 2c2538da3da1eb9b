//! The static types of receivers.

use cilplan_model::{Def, TypeId};
use rustc_hash::FxHashMap;

use crate::Workspace;
use crate::dataflow::Step;
use crate::il::Opcode;

impl Workspace {
    /// The declared type of the receiver of each virtual or constrained call in a body, by IL
    /// offset. It can be narrower than the type that the call names, and it can be unknown.
    pub fn receiver_types(&self, method: Def) -> FxHashMap<u32, TypeId> {
        let Ok(body) = self.evidence(method) else { return FxHashMap::default() };
        let receiver = |Step { instruction, operands, .. }: Step<'_, '_>| {
            let ty = match (instruction.constrained, instruction.opcode) {
                (Some(constraint), _) => self.resolve_type(method.module, constraint),
                (None, Opcode::Callvirt | Opcode::Ldvirtftn) => operands.first()?.ty,
                _ => return None,
            };
            Some((instruction.offset, ty))
        };
        self.data_flow(method, &body).steps().filter_map(receiver).collect()
    }
}
