//! Branches on generic arguments, which each instance takes in only one direction.

use cilplan_analyzer::Workspace;
use cilplan_analyzer::il::{Instruction, Opcode};
use cilplan_model::{Arguments, ModuleId, Type, TypeId};

use super::canonical;

/// The condition of a branch.
#[derive(Clone, Copy)]
pub(super) struct TypeTest {
    question: Question,
    /// The answer on which the branch jumps.
    jumps_on: bool,
}

#[derive(Clone, Copy)]
enum Question {
    /// `typeof(A) == typeof(B)`.
    AreSame(TypeId, TypeId),
    /// `typeof(T).IsValueType`.
    IsValueType(TypeId),
    /// `value != null`.
    HasValue(TypeId),
}

impl TypeTest {
    /// The test that a block's instructions end in, if they do.
    pub(super) fn ending(
        workspace: &Workspace,
        module: ModuleId,
        block: &[Instruction<'_>],
    ) -> Option<Self> {
        let (branch, before) = block.split_last()?;
        let mut jumps_on = match branch.opcode {
            Opcode::Brtrue | Opcode::BrtrueS => true,
            Opcode::Brfalse | Opcode::BrfalseS => false,
            _ => return None,
        };
        let ty = |it: &Instruction<'_>| workspace.resolve_type(module, it.token());
        let is_typeof = |load: &Instruction<'_>, convert: &Instruction<'_>| {
            load.opcode == Opcode::Ldtoken && convert.opcode == Opcode::Call
        };
        let calls = |it: &Instruction<'_>, name: &str| {
            matches!(it.opcode, Opcode::Call | Opcode::Callvirt)
                && workspace.module(module).metadata().member_name(it.token()) == name
        };
        let question = match before {
            [.., boxing] if boxing.opcode == Opcode::Box => Question::HasValue(ty(boxing)),
            [.., a, of_a, ask] if is_typeof(a, of_a) && calls(ask, "get_IsValueType") => {
                Question::IsValueType(ty(a))
            }
            [.., a, of_a, b, of_b, compare] if is_typeof(a, of_a) && is_typeof(b, of_b) => {
                if calls(compare, "op_Inequality") {
                    jumps_on = !jumps_on;
                } else if !calls(compare, "op_Equality") {
                    return None;
                }
                Question::AreSame(ty(a), ty(b))
            }
            _ => return None,
        };
        Some(Self { question, jumps_on })
    }

    /// Whether the branch jumps in the instance with these arguments. `None` if only a run tells.
    pub(super) fn jumps(self, workspace: &Workspace, arguments: Arguments) -> Option<bool> {
        let types = workspace.types();
        let closed = |ty| types.substitute(ty, arguments);
        let answer = match self.question {
            Question::IsValueType(ty) => workspace.is_value_type(closed(ty))?,
            Question::HasValue(ty) => {
                let is_nullable = matches!(types.get(closed(ty)),
                    Type::Named(def, _) if workspace.is_named(def, "System", "Nullable`1"));
                (workspace.is_value_type(closed(ty))? && !is_nullable).then_some(true)?
            }
            Question::AreSame(a, b) => {
                let (a, b) = (closed(a), closed(b));
                let canonical = |ty| match workspace.is_value_type(ty)? {
                    true => canonical::of_type(workspace, ty),
                    false => Some(TypeId::CANON),
                };
                if canonical(a)? != canonical(b)? {
                    false
                } else {
                    // A canonical form may stand for either of two different types.
                    (a == b && a != TypeId::CANON && types.parts(a).next().is_none())
                        .then_some(true)?
                }
            }
        };
        Some(answer == self.jumps_on)
    }
}
