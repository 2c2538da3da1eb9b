//! What goes wrong when the compiler meets a token or a signature of one module.

use std::cell::RefCell;
use std::collections::hash_map::Entry;

use cilplan_model::{BlobOffset, Def, Method, ModuleId, Table, Token, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::access::User;
use super::loading::Unloadable;
use super::mentions::{Mention, Mentions, Role};
use super::references::Link;
use super::{Access, Fault, Kind, Misuse};
use crate::il::Opcode;
use crate::metadata::{Metadata, Text, rows};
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
    /// Whether it matters how it is used: it has constraints, is a `ref struct`, or is hidden.
    is_delicate: bool,
    /// Whether the module defines it and all of its members.
    is_self_contained: bool,
}

impl Named {
    /// What goes wrong when a signature that takes it for `role` loads it.
    fn cause_as(&self, role: Role) -> Option<Cause> {
        self.found.and_then(|(def, kind)| role.misfit(def, kind)).map(Cause::from).or(self.cause)
    }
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
    /// Whether any of those is missing or cannot load.
    pub(super) has_causes: bool,
    /// The blobs with no mention of note, each with whether it is a `TypeSpec`'s.
    plain_blobs: RefCell<FxHashSet<(BlobOffset, bool)>>,
    /// The `MemberRef` that stands for each generic type, name and signature.
    representatives: RefCell<FxHashMap<(Token, Text<'w>, BlobOffset), Token>>,
    /// The broken constraint of each type, under the row that declares its parameters.
    constraints: RefCell<FxHashMap<(TypeId, Token), Option<Fault>>>,
}

impl<'w> Tokens<'w> {
    pub(super) fn new(workspace: &'w Workspace, module: ModuleId, unloadable: &Unloadable) -> Self {
        let metadata = workspace.module(module).metadata();
        let named = |token| match workspace.link_type(Def::new(module, token)) {
            Link::Found(def) => Named {
                found: workspace.kind(def).map(|kind| (def, kind)),
                cause: unloadable.get(&def).map(|&(fault, ty)| Cause { fault, through: Some(ty) }),
                is_delicate: workspace.is_constrained(def)
                    || workspace.is_ref_struct(def)
                    || workspace
                        .hidden_in(workspace.own_type(def), User { module, class: None })
                        .is_some(),
                is_self_contained: def.module == module
                    && workspace.parent_class(def).is_none_or(|it| workspace.is_root(it)),
            },
            Link::Broken(fault) => Named { cause: Some(fault.into()), ..Named::default() },
            Link::Unknown => Named::default(),
        };
        let [type_defs, type_refs]: [Vec<Named>; 2] = [Table::TypeDef, Table::TypeRef]
            .map(|table| metadata.tokens(table).map(named).collect());
        let has_causes = type_defs.iter().chain(&type_refs).any(|it| it.cause.is_some());
        Self {
            workspace,
            module,
            metadata,
            type_defs,
            type_refs,
            has_causes,
            plain_blobs: RefCell::default(),
            representatives: RefCell::default(),
            constraints: RefCell::default(),
        }
    }

    /// The mentions of a row that have a cause or are delicate. Most blobs have none, and serve
    /// many rows.
    pub(super) fn notable_mentions(&self, row: Token) -> Mentions {
        let blob = (self.metadata.signature_blob(row), row.is(Table::TypeSpec));
        if self.plain_blobs.borrow().contains(&blob) {
            return Mentions::new();
        }
        let mut mentions = self.metadata.mentions(row);
        mentions.retain(|it| {
            let named = self.named(it.token);
            it.role != Role::Modifier && (named.is_delicate || named.cause_as(it.role).is_some())
        });
        if mentions.is_empty() {
            self.plain_blobs.borrow_mut().insert(blob);
        }
        mentions
    }

    /// Adds the causes in those notable mentions that `is_loaded` takes, and tells whether
    /// any of them is delicate.
    pub(super) fn load(
        &self,
        mentions: &[Mention],
        is_loaded: impl Fn(&Mention) -> bool,
        causes: &mut Vec<Cause>,
    ) -> bool {
        let mut is_delicate = false;
        for mention in mentions.iter().filter(|it| is_loaded(it)) {
            let named = self.named(mention.token);
            causes.extend(named.cause_as(mention.role));
            is_delicate |= named.is_delicate;
        }
        is_delicate
    }

    /// Adds the causes in a type token, and tells whether it is delicate.
    pub(super) fn load_type(&self, token: Token, causes: &mut Vec<Cause>) -> bool {
        if token.is(Table::TypeSpec) {
            return self.load(&self.notable_mentions(token), |_| true, causes);
        }
        causes.extend(self.named(token).cause);
        self.named(token).is_delicate
    }

    /// The cause in a type around a nested one. Checking access to its members, which compiling one
    /// of them does too, loads those types.
    pub(super) fn enclosure(&self, ty: Token) -> Option<Cause> {
        let mut enclosing = self.metadata.nesting(ty).skip(1);
        enclosing.find_map(|it| self.named(it).cause.filter(|it| it.through.is_some()))
    }

    /// The first constraint that is broken within a type, as the method `scope` writes it.
    pub(super) fn broken_within(&self, ty: TypeId, scope: Def) -> Option<Fault> {
        let declarer = match self.workspace.types().shape(ty) {
            shape if shape.has_method_parameter() => scope.token,
            shape if shape.has_class_parameter() => self.metadata.owner_of(scope.token),
            _ => Token::NIL,
        };
        let check = || self.workspace.broken_constraint(ty, scope);
        *self.constraints.borrow_mut().entry((ty, declarer)).or_insert_with(check)
    }

    /// Judges the token of an instruction or of an attribute's constructor.
    pub(super) fn judge(&self, token: Token) -> Verdict {
        let mut verdict = Verdict::default();
        let is_delicate = self.load_operand(token, &mut verdict.causes);
        let member = match token.table() {
            Some(Table::MethodSpec) => self.metadata.row::<rows::MethodSpec>(token).method(),
            Some(Table::MethodDef | Table::Field | Table::MemberRef) => token,
            _ => Token::NIL,
        };
        if self.has_causes && !member.is_nil() {
            verdict.causes.extend(self.enclosure(self.metadata.member_parent(member)));
        }
        let is_own =
            matches!(token.table(), Some(Table::TypeDef | Table::MethodDef | Table::Field));
        if is_own || !verdict.causes.is_empty() {
            return verdict;
        }
        let member = if is_delicate { member } else { self.representative(member) };
        let has_constraints = |it: Method| self.workspace.is_constrained(it.def);
        let is_delicate = is_delicate
            || token.is(Table::MethodSpec)
                && self.workspace.resolve_method(self.module, member).is_some_and(has_constraints);
        // Most instances need no resolving: all that can be wrong with them is wrong with the member.
        let judged = match is_delicate {
            true => token,
            false if member.is(Table::MemberRef) && !self.is_self_contained(member) => member,
            false => return verdict,
        };
        let Some(operand) = self.workspace.resolve(self.module, judged) else { return verdict };
        let anyone = User { module: self.module, class: None };
        verdict.restricted = self.inaccessible(operand, anyone).and(Some(operand));
        verdict.misuse = self.possible_misuse(operand);
        if is_delicate {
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
                Misuse::AbstractMethod => matches!(opcode, Call | Ldftn),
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
                self.load(&self.notable_mentions(token), |_| true, causes)
                    | self.load_operand(method, causes)
            }
            Some(Table::MemberRef) => self.load_reference(token, causes),
            // Without a cause, their signatures can only be of the wrong kind, which they tell themselves.
            Some(Table::MethodDef | Table::Field) if !self.has_causes => false,
            Some(Table::MethodDef | Table::Field) => {
                self.load_type(self.metadata.owner_of(token), causes);
                self.load(&self.notable_mentions(token), Mention::is_loaded_by_user, causes);
                false
            }
            _ => self.load_type(token, causes),
        }
    }

    fn load_reference(&self, token: Token, causes: &mut Vec<Cause>) -> bool {
        let (workspace, before) = (self.workspace, causes.len());
        let parent = self.metadata.row::<rows::MemberRef>(token).parent();
        let is_delicate = self.load_operand(parent, causes);
        let class = self.metadata.member_parent(token);
        if causes.len() > before {
            return is_delicate;
        }
        let is_missing = |it| workspace.missing_member(self.def(it)).is_some();
        if self.named(class).found.is_some()
            && !self.named(class).is_self_contained
            && (is_delicate || is_missing(self.representative(token)))
            && let Some(fault) = workspace.missing_member(self.def(token))
        {
            causes.push(fault.into());
            return is_delicate;
        }
        // Comparing the signatures of two modules resolves all of their types, but loads none.
        let is_foreign = class.is(Table::TypeRef);
        let is_compared = |it: &Mention| {
            is_foreign && self.named(it.token).cause.is_none_or(|it| it.through.is_none())
        };
        self.load(
            &self.notable_mentions(token),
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
        is_delicate
    }

    /// The first reference to the same member of any instance of its type. Only for instances that
    /// are not delicate, since their arguments make no difference.
    fn representative(&self, member: Token) -> Token {
        let row = self.metadata.row::<rows::MemberRef>(member);
        if !member.is(Table::MemberRef) || !row.parent().is(Table::TypeSpec) {
            return member;
        }
        let key = (self.metadata.member_parent(member), row.name(), row.signature());
        match self.representatives.borrow_mut().entry(key) {
            Entry::Occupied(first) => *first.get(),
            Entry::Vacant(place) => {
                let has_class = self.workspace.reference_class(self.def(member)).is_some();
                if has_class && !key.0.is_nil() { *place.insert(member) } else { member }
            }
        }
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
            Operand::Type(ty) => self.broken_within(ty, scope),
            Operand::Field(field) => self.broken_within(field.owner, scope),
            Operand::Method(method) => (self.broken_within(method.owner, scope))
                .or_else(|| workspace.broken_method_constraint(method, scope)),
        }
    }

    fn is_self_contained(&self, member: Token) -> bool {
        self.named(self.metadata.member_parent(member)).is_self_contained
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
