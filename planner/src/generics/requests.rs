//! Which slots the instructions of shared code ask for.
//!
//! Code is shared among reference-type arguments only, so the size and layout of everything are
//! known when it is compiled. What it lacks is identity: which class, which statics, which method.

use cilplan_analyzer::il::{Body, Handler, Instruction, Opcode, Prefixed};
use cilplan_analyzer::metadata::rows;
use cilplan_analyzer::{Damage, Operand, Workspace};
use cilplan_format::templates::Slot;
use cilplan_model::{Def, Field, Method, ModuleId, Table, Token, Type, TypeId};

/// Calls `request` with each slot that a body of `module` needs, and the offset that needs it.
pub(super) fn scan(
    workspace: &Workspace,
    module: ModuleId,
    body: Body<'_>,
    request: &mut dyn FnMut(u32, Slot),
) -> Result<(), Damage> {
    let mut scan = Scan { workspace, module, offset: 0, request };
    let mut instructions = body.prefixed();
    while let Some(instruction) = instructions.next() {
        let instruction = instruction?;
        if let Some(constraint) = instruction.constrained {
            scan.constraint(constraint, &instruction);
        }
        if instruction.opcode.operand().names_row() && may_be_open(instruction.token()) {
            scan.offset = instruction.offset;
            scan.instruction(*instruction, || Some(*instructions.clone().next()?.ok()?));
        }
    }
    for clause in body.clauses()? {
        if let Handler::Catch(token) = clause.kind
            && let Some(Operand::Type(ty)) = scan.open_operand(token)
        {
            scan.offset = clause.handler.start;
            scan.need(Slot::Type(ty));
        }
    }
    Ok(())
}

/// Whether a method takes a context of its own although it need not be generic: `this` does not
/// say which of its instances of the interface is meant.
pub(super) fn is_default_interface_method(workspace: &Workspace, method: Def) -> bool {
    let flags = workspace.metadata(method).row::<rows::MethodDef>(method.token).flags();
    !flags.is_static() && !flags.is_abstract() && workspace.is_interface(workspace.owner(method))
}

#[inline]
fn may_be_open(token: Token) -> bool {
    token.is(Table::MemberRef) || token.is(Table::TypeSpec) || token.is(Table::MethodSpec)
}

struct Scan<'a> {
    workspace: &'a Workspace,
    module: ModuleId,
    offset: u32,
    request: &'a mut dyn FnMut(u32, Slot),
}

impl Scan<'_> {
    fn instruction<'i>(&mut self, it: Instruction<'_>, next: impl Fn() -> Option<Instruction<'i>>) {
        use Opcode::*;
        if matches!(it.opcode, Ldfld | Ldflda | Stfld | Ldelem | Stelem | Ldobj | Stobj | Initobj) {
            return;
        }
        let Some(operand) = self.open_operand(it.token()) else { return };
        match (it.opcode, operand) {
            (Castclass | Isinst | Unbox | UnboxAny | Mkrefany | Refanyval, Operand::Type(ty)) => {
                self.need(Slot::Type(ty));
            }
            (Newarr | Ldelema, Operand::Type(element)) => {
                self.need(Slot::Vtable(self.workspace.types().intern(Type::Vector(element))));
            }
            (Box, Operand::Type(ty)) if self.may_be_struct(ty) => self.need(Slot::Vtable(ty)),
            (Ldtoken, Operand::Type(ty)) if next().is_some_and(|it| self.completes_typeof(it)) => {
                self.need(Slot::ReflectionType(ty));
            }
            (Ldtoken, Operand::Type(ty)) => self.need(Slot::Type(ty)),
            (Ldtoken, Operand::Field(field)) => self.need(Slot::Field(field)),
            (Ldsfld | Ldsflda | Stsfld, Operand::Field(field)) => self.static_field(field),
            (Ldtoken | Ldftn | Ldvirtftn, Operand::Method(it)) => self.need(Slot::Method(it)),
            (Newobj, Operand::Method(constructor)) => self.allocation(constructor),
            (Call | Callvirt | Jmp, Operand::Method(method)) => self.call(method, it),
            _ => {}
        }
    }

    /// The prefix has a slot of its own, at its own offset.
    fn constraint(&mut self, constraint: Token, instruction: &Prefixed<'_>) {
        let Some(Operand::Type(ty)) = self.open_operand(constraint) else { return };
        self.offset = instruction.start;
        if self.may_be_struct(ty) {
            self.need(Slot::Vtable(ty));
        } else if instruction.opcode != Opcode::Callvirt {
            // A static virtual method has no receiver to be dispatched on.
            self.need(Slot::Type(ty));
        }
    }

    fn static_field(&mut self, field: Field) {
        let metadata = self.workspace.metadata(field.def);
        let per_thread = metadata.attribute(field.def.token, "System", "ThreadStaticAttribute");
        self.need(per_thread.map_or(Slot::StaticData(field.owner), |_| Slot::Field(field)));
        if self.has_static_constructor(field.owner) {
            self.need(Slot::Vtable(field.owner));
        }
    }

    fn allocation(&mut self, constructor: Method) {
        self.need(Slot::Vtable(constructor.owner));
        if self.is_array(constructor.owner) {
            self.need(Slot::Method(constructor));
        } else if self.has_value_argument(constructor) && self.has_il(constructor.def) {
            self.need(Slot::MethodCode(constructor));
        }
    }

    fn call(&mut self, method: Method, instruction: Instruction<'_>) {
        let workspace = self.workspace;
        let is_generic = !method.arguments.is_empty();
        if !method.def.is_resolved() {
            return self.call_without_definition(method, instruction);
        }
        let class = workspace.owner(method.def);
        let metadata = workspace.metadata(class);
        let flags = metadata.row::<rows::MethodDef>(method.def.token).flags();
        let is_dispatched = flags.is_virtual()
            && !flags.is_final()
            && (instruction.opcode == Opcode::Callvirt || flags.is_static());

        if is_dispatched {
            if is_generic || workspace.is_interface(class) {
                self.need(Slot::Method(method));
            }
            if is_generic {
                self.need(Slot::MethodContext(method));
            }
        } else if self.has_value_argument(method) && self.has_il(method.def) {
            self.need(Slot::MethodCode(method));
        } else if is_generic || is_default_interface_method(workspace, method.def) {
            self.need(Slot::MethodContext(method));
        } else if flags.is_static()
            || workspace.is_value_type(method.owner) == Some(true)
            || self.has_static_constructor(method.owner)
        {
            self.need(Slot::Vtable(method.owner));
        }
    }

    /// The callee is an accessor of an array, or was not found.
    fn call_without_definition(&mut self, method: Method, instruction: Instruction<'_>) {
        let signature = self.workspace.signature(Def::new(self.module, instruction.token()));
        if self.is_array(method.owner) {
            if self.workspace.metadata(method.def).member_name(method.def.token) == "Address" {
                self.need(Slot::Vtable(method.owner));
            }
        } else if !method.arguments.is_empty() {
            self.need(Slot::MethodContext(method));
        } else if signature.is_some_and(|signature| !signature.has_this()) {
            self.need(Slot::Vtable(method.owner));
        } else {
            self.need(Slot::Method(method));
        }
    }

    /// A generic method may be open while its class is not, and a closed class needs no slot.
    fn need(&mut self, slot: Slot) {
        if slot.shape(self.workspace.types()).is_open() {
            (self.request)(self.offset, slot);
        }
    }

    /// What a token names, unless that is plainly the same for all instantiations.
    fn open_operand(&self, token: Token) -> Option<Operand> {
        let (workspace, module) = (self.workspace, self.module);
        let is_open = |ty: Token| {
            ty.is(Table::TypeSpec)
                && workspace.types().shape(workspace.resolve_type(module, ty)).is_open()
        };
        // Finding a member costs far more than looking at its parent.
        let parent = || workspace.module(module).metadata().row::<rows::MemberRef>(token).parent();
        let is_worth_resolving = match token.table()? {
            Table::MemberRef => is_open(parent()),
            Table::MethodSpec => true,
            _ => is_open(token),
        };
        is_worth_resolving.then(|| workspace.resolve(module, token))?
    }

    fn completes_typeof(&self, next: Instruction<'_>) -> bool {
        let metadata = self.workspace.module(self.module).metadata();
        next.opcode == Opcode::Call && metadata.member_name(next.token()) == "GetTypeFromHandle"
    }

    fn has_value_argument(&self, method: Method) -> bool {
        let types = self.workspace.types();
        ([types.arguments_of(method.owner), method.arguments].iter())
            .flat_map(|&list| types.items(list))
            .any(|&argument| self.workspace.is_value_type(argument) == Some(true))
    }

    /// The runtime's own methods, such as a delegate's, are not compiled for each instantiation.
    fn has_il(&self, method: Def) -> bool {
        let row = self.workspace.metadata(method).row::<rows::MethodDef>(method.token);
        method.is_resolved() && row.impl_flags().is_il()
    }

    fn has_static_constructor(&self, class: TypeId) -> bool {
        matches!(self.workspace.types().get(class),
            Type::Named(class, _) if self.workspace.static_constructor(class).is_some())
    }

    fn is_array(&self, ty: TypeId) -> bool {
        matches!(self.workspace.types().get(ty), Type::Vector(_) | Type::Array(..))
    }

    fn may_be_struct(&self, ty: TypeId) -> bool {
        self.workspace.is_value_type(ty) == Some(true)
            || matches!(self.workspace.types().get(ty), Type::Named(class, _) if !class.is_resolved())
    }
}
