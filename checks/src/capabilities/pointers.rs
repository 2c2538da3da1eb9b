//! Telling code that uses pointers from what compilers emit for safe code.

use cilplan_analyzer::Workspace;
use cilplan_analyzer::il::Opcode;
use cilplan_analyzer::metadata::{Metadata, rows};
use cilplan_model::{BlobOffset, Def, ModuleId, Token, Type, TypeId};

/// The element codes of `T*` and of a function pointer.
const POINTER_CODES: [u8; 2] = [0x0F, 0x1B];

/// Watches the instructions of one body.
#[derive(Default)]
pub(super) struct PointerUse {
    /// The offset of the first sure sign.
    found: Option<u32>,
    /// The offset of a `localloc` that has yet to be wrapped in a span.
    unwrapped: Option<u32>,
    /// The two instructions before this one, the nearer first.
    previous: [Option<Opcode>; 2],
}

impl PointerUse {
    /// Takes note of an instruction. `makes_span` says whether it makes one from a pointer.
    #[inline]
    pub(super) fn see(&mut self, opcode: Opcode, offset: u32, makes_span: bool) {
        use Opcode::*;
        let [last, before_last] = self.previous;
        let is_sign = match opcode {
            Localloc => self.unwrapped.replace(offset).is_some(),
            // `stackalloc`, and `"text"u8` with its address and length, are safe as spans.
            _ if makes_span => self.unwrapped.take().is_none() && before_last != Some(Ldsflda),
            Cpblk | Initblk => self.unwrapped.is_none(),
            ConvU | ConvI => {
                matches!(
                    last,
                    Some(Ldloca | LdlocaS | Ldarga | LdargaS | Ldflda | Ldsflda | Ldelema)
                )
            }
            LdindI | LdindI1 | LdindI2 | LdindI4 | LdindI8 | LdindU1 | LdindU2 | LdindU4
            | LdindR4 | LdindR8 | LdindRef | Ldobj => matches!(last, Some(ConvU | ConvI)),
            _ => false,
        };
        if is_sign {
            self.found.get_or_insert(offset);
        }
        self.previous = [Some(opcode), last];
    }

    /// The offset at which the body uses a pointer, if it does.
    pub(super) fn offset(&self) -> Option<u32> {
        self.found.or(self.unwrapped)
    }
}

/// Whether a pointer is among the parameters or the result of a method, which has this signature.
pub(super) fn passes_pointer(workspace: &Workspace, method: Def, signature: BlobOffset) -> bool {
    may_have_pointer(workspace.metadata(method), signature)
        && workspace.signature(method).is_some_and(|it| {
            let parameters = workspace.types().items(it.parameters);
            parameters.iter().chain([&it.returns]).any(|&ty| is_pointer(workspace, ty))
        })
}

/// Whether a pointer is among the locals that a body declares.
pub(super) fn declares_pointer(workspace: &Workspace, module: ModuleId, locals: Token) -> bool {
    let metadata = workspace.module(module).metadata();
    !locals.is_nil()
        && may_have_pointer(metadata, metadata.row::<rows::StandAloneSig>(locals).signature())
        && (workspace.locals(module, locals).into_iter().flatten())
            .any(|local| is_pointer(workspace, local.ty))
}

/// Whether a method is one of those through which C# reaches into an inline array, for `params`
/// spans and collection expressions.
pub(super) fn is_compiler_helper(metadata: &Metadata, method: Token) -> bool {
    metadata.member_name(method).as_bytes().starts_with(b"InlineArray")
        && metadata.type_name(metadata.owner_of(method)).1 == "<PrivateImplementationDetails>"
}

/// Spares decoding nearly all signatures.
fn may_have_pointer(metadata: &Metadata, signature: BlobOffset) -> bool {
    metadata.blob(signature).is_ok_and(|it| it.rest().iter().any(|it| POINTER_CODES.contains(it)))
}

fn is_pointer(workspace: &Workspace, ty: TypeId) -> bool {
    match workspace.types().get(ty) {
        Type::Pointer(_) | Type::FunctionPointer(_) => true,
        Type::ByRef(inner) | Type::Vector(inner) => is_pointer(workspace, inner),
        _ => false,
    }
}
