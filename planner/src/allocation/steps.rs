//! Putting a chain of events into words.

use cilplan_analyzer::Workspace;
use cilplan_analyzer::il::Opcode;
use cilplan_format::allocations::Reason;
use cilplan_model::notation::Notation;
use cilplan_model::{Def, Token};

use super::chain::{Event, Link};

/// One step of the way by which an object escapes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// The method in which it happens.
    pub method: Def,
    /// The IL offset of the instruction, unless the step is about the whole method.
    pub offset: Option<u32>,
    /// What the method does, as in "passes it to `List<T>.Add`".
    pub message: String,
}

pub(super) fn describe(workspace: &Workspace, chain: &[Link]) -> Vec<Step> {
    let mut it = "it";
    let step = |&Link { method, offset, event }: &Link| {
        let at = offset.and_then(|offset| Operation::at(workspace, method, offset));
        let message = match (event, at) {
            (Event::LeftOut, _) => "leads on, by steps that are left out".to_owned(),
            (Event::Passed { callee, is_argument }, _) => {
                let callee = Notation::csharp(workspace).definition(callee);
                match is_argument {
                    true => format!("passes {it} to `{callee}`"),
                    false => format!("passes {it}, inside an argument, to `{callee}`"),
                }
            }
            (Event::Stored, Some(at)) => at.stores(std::mem::replace(&mut it, "its holder")),
            (Event::Ends(reason), Some(at)) => at.ends(it, reason),
            (Event::Ends(reason), None) => opaque(reason).to_owned(),
            (Event::Stored, None) => format!("stores {it} in another object"),
        };
        Step { method, offset, message }
    };
    chain.iter().map(step).collect()
}

/// Why nothing is known of a method.
fn opaque(reason: Reason) -> &'static str {
    match reason {
        Reason::VirtualCall => "is abstract",
        Reason::Native => "is native code",
        Reason::Runtime => "is run by the runtime in a way that its IL does not show",
        Reason::ReferenceAssembly => "has only the placeholder body of a reference assembly",
        Reason::Intrinsic => "is an intrinsic, whose IL may not be what runs",
        Reason::InvalidIl => "has invalid or unverifiable IL",
        Reason::PastLimit => "is past the limits of the analysis",
        _ => "was not found",
    }
}

/// An instruction, with the name of the member that it mentions.
struct Operation {
    opcode: Opcode,
    member: String,
    makes_delegate: bool,
}

impl Operation {
    fn at(workspace: &Workspace, method: Def, offset: u32) -> Option<Self> {
        let body = workspace.module(method.module).image().body(method.token).ok()??;
        let instruction = body.instruction_at(offset)?;
        let token =
            if instruction.opcode.operand().names_row() { instruction.token() } else { Token::NIL };
        let member = (workspace.resolve_method(method.module, token).map(|it| it.def))
            .or_else(|| workspace.resolve_field(method.module, token).map(|it| it.def));
        Some(Self {
            opcode: instruction.opcode,
            member: member.map(|it| Notation::csharp(workspace).definition(it)).unwrap_or_default(),
            makes_delegate: instruction.opcode == Opcode::Newobj
                && member.is_some_and(|it| workspace.is_delegate(workspace.owner(it))),
        })
    }

    fn is_call(&self) -> bool {
        matches!(self.opcode, Opcode::Call | Opcode::Callvirt | Opcode::Newobj)
    }

    fn stores(&self, it: &str) -> String {
        let member = &self.member;
        match self.opcode {
            _ if self.makes_delegate => format!("makes {it} the target of a delegate"),
            _ if self.is_call() => {
                format!("passes {it} to `{member}`, which stores it in another object")
            }
            Opcode::Stfld => format!("stores {it} in the field `{member}`"),
            Opcode::Stelem | Opcode::StelemRef => format!("stores {it} in an array"),
            Opcode::StindRef | Opcode::Stobj | Opcode::Cpobj => {
                format!("stores {it} through a byref")
            }
            Opcode::Box => format!("boxes {it}"),
            _ => format!("keeps {it} in a variable whose address is taken"),
        }
    }

    fn ends(&self, it: &str, reason: Reason) -> String {
        let member = &self.member;
        let passes = |rest: &str| format!("passes {it} to `{member}`, {rest}");
        match reason {
            Reason::Returned => format!("returns {it}"),
            Reason::Thrown => format!("throws {it}"),
            Reason::StaticField => format!("stores {it} in the static field `{member}`"),
            Reason::Stored => format!("{}, which may outlive the frame", self.stores(it)),
            Reason::VirtualCall => passes("a virtual method whose target is unknown"),
            Reason::IndirectCall if self.is_call() => passes("whose target is unknown"),
            Reason::IndirectCall => format!("passes {it} through a function pointer"),
            Reason::TailCall => format!("passes {it} on in a tail call"),
            Reason::Pointer if self.is_call() => passes("as a pointer or among variable arguments"),
            Reason::Pointer => format!("pins {it}, or turns a reference to it into a pointer"),
            Reason::Unresolved if self.opcode == Opcode::Newobj => {
                format!("needs `{member}`, which was not found or whose base class was not")
            }
            Reason::Unresolved => format!("uses {it} with `{member}`, which was not found"),
            Reason::Runtime => format!("leaves {it} to the runtime, by `{member}`"),
            Reason::Finalizer => format!("registers {it} for finalization"),
            Reason::PastLimit => passes("among more arguments than the analysis follows"),
            _ => format!("allocates an object that {reason}"),
        }
    }
}
