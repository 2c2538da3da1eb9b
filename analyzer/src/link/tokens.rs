//! What goes wrong when the compiler meets a token or a signature of one module.

use cilplan_model::{Def, ModuleId, Table, Token, TypeId};

use super::access::User;
use super::loading::Unloadable;
use super::mentions::{Mention, Role};
use super::references::Link;
use super::{Access, Fault, Kind, Misuse};
use crate::il::Opcode;
use crate::metadata::{Metadata, rows};
use crate::{Operand, Workspace};

/// A fault, and how its user comes to meet it.
#[derive(Clone, Copy)]
pub(super) struct Cause {
    pub(super) fault: Fault,
    /// The type that cannot load because of it, if the user only needs that type.
    pub(super) through: Option<Def>,
}

impl From<Fault> for Cause {
    fn from(fault: Fault) -> Self {
        Self { fault, through: None }
    }
}

/// What is known of a `TypeDef` or `TypeRef`.
#[derive(Clone, Copy, Default)]
struct Named {
    found: Option<(Def, Kind)>,
    cause: Option<Cause>,
    /// Whether it has constraints, or is a `ref struct` and so may break one.
    bears_on_constraints: bool,
}

/// What is known of an operand, whichever instruction has it.
#[derive(Default)]
pub(super) struct Verdict {
    pub(super) causes: Vec<Cause>,
    /// What it names, if only some classes may use that.
    restricted: Option<Operand>,
    /// What it names, if the constraints in that depend on the user's own.
    constrained: Option<Operand>,
    /// A use that it does not allow.
    misuse: Option<(Def, Misuse)>,
}

impl Verdict {
    pub(super) fn is_fine(&self) -> bool {
        self.causes.is_empty()
            && self.restricted.or(self.constrained).is_none()
            && self.misuse.is_none()
    }
}

/// The tokens of one module.
pub(super) struct Tokens<'w> {
    workspace: &'w Workspace,
    module: ModuleId,
    metadata: &'w Metadata,
    type_defs: Vec<Named>,
    type_refs: Vec<Named>,
    has_unloadable: bool,
}

impl<'w> Tokens<'w> {
    pub(super) fn new(workspace: &'w Workspace, module: ModuleId, unloadable: &Unloadable) -> Self {
        let metadata = workspace.module(module).metadata();
        let named = |token| match workspace.link_type(Def::new(module, token)) {
            Link::Found(def) => Named {
                found: workspace.kind(def).map(|kind| (def, kind)),
                cause: unloadable.get(&def).map(|&(fault, ty)| Cause { fault, through: Some(ty) }),
                bears_on_constraints: workspace.is_constrained(def) || workspace.is_ref_struct(def),
            },
            Link::Broken(fault) => Named { cause: Some(fault.into()), ..Named::default() },
            Link::Unknown => Named::default(),
        };
        let [type_defs, type_refs] = [Table::TypeDef, Table::TypeRef]
            .map(|table| metadata.tokens(table).map(named).collect());
        Self {
            workspace,
            module,
            metadata,
            type_defs,
            type_refs,
            has_unloadable: !unloadable.is_empty(),
        }
    }

    /// Adds the causes in those mentions of a signature that `is_loaded` takes, and tells whether
    /// any of them bears on constraints.
    pub(super) fn load(
        &self,
        mentions: &[Mention],
        is_loaded: impl Fn(&Mention) -> bool,
        causes: &mut Vec<Cause>,
    ) -> bool {
        let mut bears_on_constraints = false;
        for mention in mentions.iter().filter(|it| it.role != Role::Modifier && is_loaded(it)) {
            let named = self.named(mention.token);
            let changed = named.found.and_then(|(def, kind)| mention.role.misfit(def, kind));
            causes.extend(changed.map(Cause::from).or(named.cause));
            bears_on_constraints |= named.bears_on_constraints;
        }
        bears_on_constraints
    }

    /// Adds the causes in a type token, and tells whether it bears on constraints.
    pub(super) fn load_type(&self, token: Token, causes: &mut Vec<Cause>) -> bool {
        if token.is(Table::TypeSpec) {
            return self.load(&self.metadata.mentions(token), |_| true, causes);
        }
        causes.extend(self.named(token).cause);
        false
    }

    /// The cause in a type around a nested one. Checking access to its members, which compiling one
    /// of them does too, loads those types.
    pub(super) fn enclosure(&self, ty: Token) -> Option<Cause> {
        let mut enclosing = self.metadata.nesting(ty).skip(1);
        self.has_unloadable.then(|| {
            enclosing.find_map(|it| self.named(it).cause.filter(|it| it.through.is_some()))
        })?
    }

    /// Judges the token of an instruction or of an attribute's constructor.
    pub(super) fn judge(&self, token: Token) -> Verdict {
        let mut verdict = Verdict::default();
        let bears_on_constraints = self.load_operand(token, &mut verdict.causes);
        if !matches!(token.table(), Some(Table::TypeDef | Table::TypeRef | Table::TypeSpec)) {
            verdict.causes.extend(self.enclosure(self.metadata.member_parent(token)));
        }
        let is_own =
            matches!(token.table(), Some(Table::TypeDef | Table::MethodDef | Table::Field));
        if is_own || !verdict.causes.is_empty() {
            return verdict;
        }
        let Some(operand) = self.workspace.resolve(self.module, token) else { return verdict };
        let anyone = User { module: self.module, class: None };
        verdict.restricted = self.inaccessible(operand, anyone).and(Some(operand));
        verdict.misuse = self.possible_misuse(operand);
        let is_generic = matches!(operand, Operand::Method(it) if !it.arguments.is_empty());
        if bears_on_constraints || is_generic {
            let types = self.workspace.types();
            let shape = match operand {
                Operand::Type(ty) => types.shape(ty),
                Operand::Field(field) => types.shape(field.owner),
                Operand::Method(method) => types.method_shape(method),
            };
            if shape.is_open() {
                verdict.constrained = Some(operand);
            } else {
                verdict
                    .causes
                    .extend(self.broken_constraint(operand, self.def(Token::NIL)).map(Cause::from));
            }
        }
        verdict
    }

    /// The fault that an operand has only in this instruction of this method.
    pub(super) fn fault_at(&self, verdict: &Verdict, method: Def, opcode: Opcode) -> Option<Fault> {
        use Opcode::*;
        let misused = || {
            let (def, misuse) = verdict.misuse?;
            let is_misused = match misuse {
                Misuse::AbstractClass => opcode == Newobj,
                Misuse::AbstractMethod => opcode == Call,
                Misuse::InstanceField => matches!(opcode, Ldsfld | Ldsflda | Stsfld),
                _ => matches!(opcode, Box | Newarr),
            };
            let misuse = if opcode == Newarr { Misuse::StoredRefStruct } else { misuse };
            is_misused.then_some(Fault::Misused(def, misuse))
        };
        // The JIT checks access, and then sees the method's own parameters, for these alone.
        let is_checked = |operand: &Operand| match operand {
            Operand::Type(_) => {
                matches!(opcode, Box | Castclass | Isinst | Newarr | Unbox | UnboxAny | Mkrefany)
            }
            _ => opcode != Ldtoken,
        };
        let broken = || self.broken_constraint(verdict.constrained.filter(is_checked)?, method);
        let inaccessible = || {
            self.inaccessible(
                verdict.restricted.filter(is_checked)?,
                User::of(self.workspace.owner(method)),
            )
        };
        let is_sure = |fault: &Fault| match *fault {
            Fault::Inaccessible(def, _) | Fault::Misused(def, _) => {
                self.workspace.is_sure_to_meet(self.module, def.module)
            }
            _ => true,
        };
        misused().or_else(broken).or_else(inaccessible).filter(is_sure)
    }

    fn load_operand(&self, token: Token, causes: &mut Vec<Cause>) -> bool {
        match token.table() {
            Some(Table::MethodSpec) => {
                let method = self.metadata.row::<rows::MethodSpec>(token).method();
                self.load(&self.metadata.mentions(token), |_| true, causes)
                    | self.load_operand(method, causes)
            }
            Some(Table::MemberRef) => self.load_reference(token, causes),
            Some(Table::MethodDef | Table::Field) => {
                self.load_type(self.metadata.owner_of(token), causes);
                self.load(&self.metadata.mentions(token), Mention::is_loaded_by_user, causes);
                false
            }
            _ => self.load_type(token, causes),
        }
    }

    fn load_reference(&self, token: Token, causes: &mut Vec<Cause>) -> bool {
        let (workspace, before) = (self.workspace, causes.len());
        let parent = self.metadata.row::<rows::MemberRef>(token).parent();
        let bears_on_constraints = self.load_operand(parent, causes);
        let class = self.metadata.member_parent(token);
        if causes.len() > before {
            return bears_on_constraints;
        }
        if self.named(class).found.is_some()
            && let Some(fault) = workspace.missing_member(self.def(token))
        {
            causes.push(fault.into());
            return bears_on_constraints;
        }
        // Comparing the signatures of two modules resolves all of their types, but loads none.
        let is_foreign = class.is(Table::TypeRef);
        let is_compared = |it: &Mention| {
            is_foreign && self.named(it.token).cause.is_none_or(|it| it.through.is_none())
        };
        self.load(
            &self.metadata.mentions(token),
            |it| it.is_loaded_by_user() || is_compared(it),
            causes,
        );
        for cause in &mut causes[before..] {
            if let (Fault::ChangedKind(.., access), None, true) =
                (&mut cause.fault, cause.through, is_foreign)
            {
                *access =
                    if self.metadata.names_field(token) { Access::Field } else { Access::Method };
            }
        }
        bears_on_constraints
    }

    fn inaccessible(&self, operand: Operand, user: User) -> Option<Fault> {
        let workspace = self.workspace;
        let in_member = |member: Def, owner: TypeId| {
            let is_hidden = member.is_resolved() && !workspace.may_use(member, user);
            workspace.hidden_in(owner, user).or(is_hidden.then_some(member))
        };
        Some(match operand {
            Operand::Type(ty) => Fault::Inaccessible(workspace.hidden_in(ty, user)?, Access::Type),
            Operand::Field(field) => {
                Fault::Inaccessible(in_member(field.def, field.owner)?, Access::Field)
            }
            Operand::Method(method) => {
                let mut arguments = workspace.types().items(method.arguments).iter();
                let in_arguments = || arguments.find_map(|&it| workspace.hidden_in(it, user));
                Fault::Inaccessible(
                    in_member(method.def, method.owner).or_else(in_arguments)?,
                    Access::Method,
                )
            }
        })
    }

    fn possible_misuse(&self, operand: Operand) -> Option<(Def, Misuse)> {
        let workspace = self.workspace;
        match operand {
            Operand::Type(ty) => {
                let def = workspace.named_definition(ty)?;
                workspace.is_ref_struct(def).then_some((def, Misuse::BoxedRefStruct))
            }
            Operand::Field(field) if field.def.is_resolved() => {
                let flags =
                    workspace.metadata(field.def).row::<rows::Field>(field.def.token).flags();
                (!flags.is_static()).then_some((field.def, Misuse::InstanceField))
            }
            Operand::Method(method) if method.def.is_resolved() => {
                let (class, flags) =
                    (workspace.owner(method.def), workspace.method_flags(method.def));
                if flags.is_abstract() && !flags.is_static() {
                    return Some((method.def, Misuse::AbstractMethod));
                }
                let is_constructor = flags.is_special_name() && !flags.is_static();
                (is_constructor && workspace.type_flags(class).is_abstract())
                    .then_some((class, Misuse::AbstractClass))
            }
            _ => None,
        }
    }

    fn broken_constraint(&self, operand: Operand, scope: Def) -> Option<Fault> {
        let workspace = self.workspace;
        match operand {
            Operand::Type(ty) => workspace.broken_constraint(ty, scope),
            Operand::Field(field) => workspace.broken_constraint(field.owner, scope),
            Operand::Method(method) => (workspace.broken_constraint(method.owner, scope))
                .or_else(|| workspace.broken_method_constraint(method, scope)),
        }
    }

    fn named(&self, token: Token) -> Named {
        let table: &[Named] = match token.table() {
            Some(Table::TypeDef) => &self.type_defs,
            Some(Table::TypeRef) => &self.type_refs,
            _ => &[],
        };
        table.get((token.row() as usize).wrapping_sub(1)).copied().unwrap_or_default()
    }

    fn def(&self, token: Token) -> Def {
        Def::new(self.module, token)
    }
}
