//! Instructions that touch nothing which is followed.
//!
//! They are most of any body, and resolving their operands would be most of the work. What they
//! push is outside whatever its type, so that is looked up only if it comes to matter.

use cilplan_analyzer::il::{Instruction, Opcode};
use cilplan_format::allocations::Reason;

use super::Var;
use super::machine::{Known, Machine, Value};

impl Machine<'_, '_> {
    /// Passes over an instruction without resolving its operand, if it can.
    #[inline]
    pub(super) fn defer(&mut self, instruction: &Instruction<'_>) -> Result<bool, Reason> {
        use Opcode::*;
        let (opcode, token) = (instruction.opcode, instruction.token());
        let (pops, pushes) = match opcode {
            Ldsfld | Ldsflda => (0, true),
            Ldfld | Ldflda | Castclass | Isinst => (1, true),
            Stfld => (2, false),
            Call | Callvirt => self.operands.call_shape(token)?,
            Newobj => return self.defer_construction(instruction),
            _ => return Ok(false),
        };
        if !self.drop_constants(pops) {
            return Ok(false);
        }
        self.operands.table(token)?;
        if pushes {
            self.push(Value { known: Known::ResultOf(opcode, token), ..Value::SCALAR });
        }
        Ok(true)
    }

    fn defer_construction(&mut self, instruction: &Instruction<'_>) -> Result<bool, Reason> {
        let site = self.ruled_out().filter(|site| site.offset == instruction.offset);
        let Some(site) = site else { return Ok(false) };
        let pops = self.operands.call_shape(instruction.token())?.0.checked_sub(1);
        let is_deferred = self.drop_constants(pops.ok_or(Reason::InvalidIl)?);
        if is_deferred {
            self.allocate(site);
            self.push(Value { ty: site.ty, ..Value::OUTSIDE });
        }
        Ok(is_deferred)
    }

    /// A value with its true kind and type.
    pub(super) fn resolved(&self, value: Value) -> Result<Value, Reason> {
        let Known::ResultOf(opcode, token) = value.known else { return Ok(value) };
        Ok(Value::new(Var::OUTSIDE, self.operands.result_of(opcode, token)?))
    }
}
