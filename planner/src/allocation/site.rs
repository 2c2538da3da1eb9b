//! The instructions that allocate.

use cilplan_analyzer::Workspace;
use cilplan_analyzer::il::{Body, Instruction, Opcode};
use cilplan_format::allocations::{Reason, Site, Verdict};
use cilplan_model::{Def, Method, ModuleId, Type, TypeId};

use super::class::Class;
use super::flow::Exact;
use super::operands::Operands;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Object,
    /// With its length, if that is a constant.
    Vector(Option<u32>),
    Box,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Allocation {
    pub(super) offset: u32,
    /// The class, the type of the elements, or the boxed type.
    pub(super) ty: TypeId,
    pub(super) form: Form,
    pub(super) exact: Option<Exact>,
    /// Why the object escapes as soon as it exists.
    pub(super) inherent_escape: Option<Reason>,
    pub(super) is_delegate: bool,
}

impl Allocation {
    pub(super) fn new(offset: u32, ty: TypeId, form: Form) -> Self {
        Self { offset, ty, form, exact: None, inherent_escape: None, is_delegate: false }
    }

    pub(super) fn of_object(operands: Operands<'_>, offset: u32, constructor: Method) -> Self {
        let workspace = operands.workspace;
        let class = constructor.def.is_resolved().then(|| workspace.owner(constructor.def));
        let class = class.map(|def| (def, Class::of(workspace, def)));
        Self::of_class(workspace, offset, constructor.owner, class)
    }

    fn of_class(
        workspace: &Workspace,
        offset: u32,
        ty: TypeId,
        class: Option<(Def, &Class)>,
    ) -> Self {
        let inherent_escape = match (workspace.types().get(ty), class) {
            (Type::Array(..) | Type::Vector(_), _) => Some(Reason::Runtime),
            _ if ty == TypeId::STRING => Some(Reason::Runtime),
            _ if ty == TypeId::OBJECT => None,
            (_, Some((_, class))) => class.inherent_escape,
            (_, None) => Some(Reason::Unresolved),
        };
        // What the runtime makes may be a proxy, and not of this class.
        let exact = class.filter(|_| inherent_escape != Some(Reason::Runtime));
        Self {
            exact: exact.map(|(def, _)| Exact::Class(def)),
            inherent_escape,
            is_delegate: class.is_some_and(|(_, class)| class.is_delegate),
            ..Self::new(offset, ty, Form::Object)
        }
    }

    pub(super) fn of_box(operands: Operands<'_>, offset: u32, ty: TypeId) -> Self {
        let (workspace, module) = (operands.workspace, operands.module);
        // The box of a `Nullable<T>` is one of `T`.
        let class = (workspace.definition_of(ty, module))
            .filter(|_| workspace.is_value_type(ty) == Some(true))
            .filter(|&class| !workspace.is_named(class, "System", "Nullable`1"));
        Self {
            exact: class.map(Exact::Class),
            inherent_escape: class.and_then(|class| Class::of(workspace, class).inherent_escape),
            ..Self::new(offset, ty, Form::Box)
        }
    }

    /// What an instruction allocates, as far as its token tells without looking for a member.
    #[inline]
    pub(super) fn at(operands: Operands<'_>, instruction: &Instruction<'_>) -> Option<Self> {
        let (workspace, offset, token) =
            (operands.workspace, instruction.offset, instruction.token());
        let named = || workspace.resolve_type(operands.module, token);
        match instruction.opcode {
            Opcode::Newarr => Some(Self::new(offset, named(), Form::Vector(None))),
            Opcode::Box => Some(Self::of_box(operands, offset, named())),
            Opcode::Newobj => {
                let ty = operands.parent_type(token);
                let class = workspace.definition_of(ty, operands.module);
                match class.map(|def| (def, Class::of(workspace, def))) {
                    Some((_, class)) if class.is_struct => None,
                    None if workspace.is_value_type(ty) == Some(true) => None,
                    class => Some(Self::of_class(workspace, offset, ty, class)),
                }
            }
            _ => None,
        }
    }

    /// The site as a plan has it.
    pub(super) fn site(&self, workspace: &Workspace, verdict: Verdict) -> Site {
        Site::new(self.offset, self.allocated_type(workspace), verdict)
    }

    /// The type of its objects, unless it may make none: the `box` of a type parameter mostly
    /// only tests for `null`.
    pub(super) fn certain_type(&self, workspace: &Workspace) -> Option<TypeId> {
        let is_certain = self.form != Form::Box || workspace.is_value_type(self.ty) == Some(true);
        is_certain.then(|| self.allocated_type(workspace))
    }

    fn allocated_type(&self, workspace: &Workspace) -> TypeId {
        match self.form {
            Form::Vector(_) => workspace.types().intern(Type::Vector(self.ty)),
            Form::Object | Form::Box => self.ty,
        }
    }
}

/// The offset of the last byte that can be a `newobj`, `box` or `newarr`. Nothing is decoded.
pub(super) fn last_possible_site(body: &Body<'_>) -> Option<u32> {
    memchr::memrchr3(0x73, 0x8C, 0x8D, body.code()).map(|offset| offset as u32)
}

/// The allocations of a body that cannot be translated, as far as it can be decoded.
pub(super) fn allocations_in(
    workspace: &Workspace,
    module: ModuleId,
    body: &Body<'_>,
) -> impl Iterator<Item = Allocation> {
    let operands = Operands::of(workspace, module);
    body.instructions().flatten().filter_map(move |it| Allocation::at(operands, &it))
}
