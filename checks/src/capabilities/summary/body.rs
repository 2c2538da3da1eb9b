//! Summarizing the instructions of one method.

use cilplan_analyzer::calls::Reason;
use cilplan_analyzer::il::{Body, Opcode};
use cilplan_analyzer::metadata::rows;
use cilplan_model::{Def, Table, Token};

use super::Summarizer;
use crate::capabilities::Capability;
use crate::capabilities::arguments::{Arguments, without_arguments};
use crate::capabilities::operands::Home;
use crate::capabilities::pointers::{self, PointerUse};
use crate::capabilities::site::{Deed, Target};
use crate::capabilities::surface::{Action, Effect};

/// The calling conventions of managed code: the default one, and that with variable arguments.
const MANAGED_CONVENTIONS: [u8; 2] = [0, 5];

/// An instruction that names a classified member of the framework.
#[derive(Clone, Copy)]
pub(super) struct SurfaceCall {
    pub(super) offset: u32,
    pub(super) callee: Def,
    pub(super) effects: &'static [Effect],
}

/// What is kept while the instructions of a body go by.
#[derive(Default)]
struct Seen {
    calls: Vec<SurfaceCall>,
    pointers: PointerUse,
    /// The first call that is unsafe. One site for each method is enough.
    unsafe_call: Option<(u32, Def)>,
}

impl Summarizer<'_> {
    /// Reads the body even of a reference assembly or an intrinsic, as any file can claim to be one.
    pub(super) fn body(&mut self, row: rows::MethodDef<'_>) {
        let (workspace, method) = (self.workspace, self.current);
        let image = workspace.module(method.module).image();
        let Ok(body) = image.body(method.token) else { return self.unreadable() };
        let Some(body) = body else { return };
        if self.is_reference_assembly {
            let deed = Deed::Other("is only declared here, in a reference assembly");
            self.site(None, Capability::Unknown, Target::Any, deed);
        }
        let mut seen = Seen::default();
        let skimmed = body.skim(self.metadata.file(), |opcode, token, at| {
            let offset = (at - body.offset()) as u32;
            let makes_span = (!token.is_nil() || opcode == Opcode::Calli)
                && self.instruction(&body, opcode, token, offset, &mut seen);
            seen.pointers.see(opcode, offset, makes_span);
            Ok(())
        });
        if skimmed.is_err() {
            self.unreadable();
        }
        if !seen.calls.is_empty() {
            self.surface_calls(&seen.calls);
        }

        let has_pointers = seen.pointers.offset().is_some()
            || pointers::passes_pointer(workspace, method, row.signature())
            || pointers::declares_pointer(workspace, method.module, body.locals());
        if let Some((offset, callee)) = seen.unsafe_call {
            if !pointers::is_compiler_helper(self.metadata, method.token) {
                self.site(Some(offset), Capability::Unsafe, Target::Any, Deed::Calls(callee));
            }
        } else if has_pointers {
            let deed = Deed::Other("uses a pointer");
            self.site(seen.pointers.offset(), Capability::Unsafe, Target::Any, deed);
        }
    }

    fn unreadable(&mut self) {
        let name = Target::Named(self.metadata.name().to_string());
        self.site(None, Capability::Unknown, name, Deed::Other("has a body that cannot be read"));
    }

    /// Says whether the instruction makes a span from a pointer.
    fn instruction(
        &mut self,
        body: &Body<'_>,
        opcode: Opcode,
        token: Token,
        offset: u32,
        seen: &mut Seen,
    ) -> bool {
        use Opcode::*;
        match opcode {
            Call | Callvirt | Jmp => return self.call(token, Reason::Call, offset, seen),
            Ldftn | Ldvirtftn => return self.call(token, Reason::Address, offset, seen),
            // An expression tree names the methods that it calls so.
            Ldtoken => return self.call(token, Reason::Token, offset, seen),
            Newobj => {
                if let Some(constructor) = self.operands.callee(token).followed {
                    self.link(self.workspace.owner(constructor), Reason::Call, Some(offset));
                }
                return self.call(token, Reason::Call, offset, seen);
            }
            Box | Constrained | Newarr => _ = self.make(token, Reason::Operand, Some(offset)),
            Ldsfld | Ldsflda | Stsfld => {
                if let Home::Package(class) = self.operands.home(self.metadata.member_parent(token))
                {
                    self.initialize(class, Some(offset));
                }
            }
            Calli => self.indirect_call(body, offset),
            _ => {}
        }
        false
    }

    fn call(&mut self, mut token: Token, reason: Reason, offset: u32, seen: &mut Seen) -> bool {
        let metadata = self.metadata;
        if token.is(Table::MethodSpec) {
            self.pass(token, Some(offset));
            token = metadata.row::<rows::MethodSpec>(token).method();
        }
        let (callee, named) = (self.operands.callee(token), Def::new(self.current.module, token));
        if let Some(instance) = callee.instance {
            self.pass(instance, Some(offset));
        }
        if let Some(method) = callee.followed {
            self.link(method, reason, Some(offset));
        }
        if callee.is_unknown {
            let assembly = self.operands.assembly_name(metadata.member_parent(token));
            self.site(
                Some(offset),
                Capability::Unknown,
                Target::Named(assembly),
                Deed::Calls(named),
            );
        }
        let is_unsafe = |it: &Effect| it.action == Action::Use(Capability::Unsafe);
        if callee.passes_pointer || callee.effects.iter().any(is_unsafe) {
            seen.unsafe_call.get_or_insert((offset, named));
        } else if !callee.effects.is_empty() {
            seen.calls.push(SurfaceCall { offset, callee: named, effects: callee.effects });
        }
        callee.makes_span
    }

    fn indirect_call(&mut self, body: &Body<'_>, offset: u32) {
        let operand = body.code().get(offset as usize + 1..).and_then(<[u8]>::first_chunk);
        let token = Token::from_raw(operand.copied().map_or(0, u32::from_le_bytes));
        let signature =
            self.metadata.blob(self.metadata.row::<rows::StandAloneSig>(token).signature());
        let header = signature.ok().and_then(|it| it.rest().first().copied());
        let (capability, deed) = match header {
            Some(header) if MANAGED_CONVENTIONS.contains(&(header & 0x0F)) => {
                (Capability::Unsafe, "calls through a function pointer")
            }
            _ => (Capability::Native, "calls through an unmanaged function pointer"),
        };
        self.site(Some(offset), capability, Target::Any, Deed::Other(deed));
    }

    fn surface_calls(&mut self, calls: &[SurfaceCall]) {
        let (workspace, method) = (self.workspace, self.current);
        let reads_arguments = calls.iter().flat_map(|it| it.effects).any(Effect::reads_arguments);
        let constants = &reads_arguments.then(|| workspace.constants(method)).flatten();
        let named = constants.as_ref().map(|it| self.reflection(it, calls)).unwrap_or_default();
        for &SurfaceCall { offset, callee, effects } in calls {
            let is_open = |it: &&Effect| it.action != Action::Invoke || !named.contains(&offset);
            for &effect in effects.iter().filter(is_open) {
                let uses = match constants {
                    Some(constants) => {
                        Arguments { workspace, method, constants }.uses(effect, callee, offset)
                    }
                    None => without_arguments(effect),
                };
                for (capability, target) in uses {
                    self.site(Some(offset), capability, target, Deed::Calls(callee));
                }
            }
        }
    }
}
