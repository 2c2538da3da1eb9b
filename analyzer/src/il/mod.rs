//! Method bodies: their headers, exception clauses, instructions and control flow.

mod body;
mod cfg;
mod comparison;
mod erased;
mod instruction;
mod live;
mod opcode;
mod prefixed;
mod skim;
mod table;

pub use body::{Body, Clause, Handler};
#[doc(hidden)]
pub use cfg::{BasicBlock, ControlFlowGraph, Edges};
#[doc(hidden)]
pub use erased::ErasedSignature;
pub use instruction::{Instruction, Instructions};
pub use opcode::{Flow, OperandKind};
#[doc(hidden)]
pub use prefixed::{Prefixed, PrefixedInstructions};
pub use table::Opcode;
