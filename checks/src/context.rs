//! What a rule is given.

use std::any::Any;

use cilplan_analyzer::calls::CallGraph;
use cilplan_analyzer::metadata::Metadata;
use cilplan_analyzer::{Facts, Group, Workspace};
use cilplan_model::notation::Notation;
use cilplan_model::{Def, ModuleId, Table, Token};

use crate::draft::Site;
use crate::{Config, Target};

/// One group of inputs.
#[derive(Clone, Copy)]
pub(crate) struct GroupContext<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) group: &'a Group,
    pub(crate) config: &'a Config,
    /// Its calls. Their roots say whether only what an entry point reaches counts.
    pub(crate) calls: &'a CallGraph<'a>,
    pub(crate) facts: &'a Facts,
}

impl<'a> GroupContext<'a> {
    /// The one `T` of this group, for rules that draw on the same analysis.
    pub(crate) fn shared<T: Any + Send + Sync>(&self, create: impl Fn() -> T) -> &'a T {
        self.facts.get_or_init(create)
    }
}

/// One input.
#[derive(Clone, Copy)]
pub(crate) struct ModuleContext<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) module: ModuleId,
    pub(crate) metadata: &'a Metadata,
    pub(crate) target: Target,
    /// The second argument of [`Workspace::link_view`].
    pub(crate) retarget: bool,
}

impl ModuleContext<'_> {
    /// A row of this module.
    pub(crate) fn def(&self, token: Token) -> Def {
        Def::new(self.module, token)
    }

    /// A row of this module, as the place of a finding.
    pub(crate) fn site(&self, token: Token) -> Site {
        Site::of(self.def(token))
    }

    /// A type or member of this module in C# notation, for messages. Any other row is the assembly.
    pub(crate) fn name(&self, token: Token) -> String {
        user_name(self.workspace, self.def(token))
    }
}

/// Whether a row is a type or member, and so has a name of its own.
pub(crate) fn is_member(token: Token) -> bool {
    use Table::{Field, MemberRef, MethodDef, TypeDef, TypeRef};
    matches!(token.table(), Some(TypeDef | TypeRef | MethodDef | Field | MemberRef))
}

/// Whether a field or method, or its class, is marked as the work of a compiler.
pub(crate) fn is_generated(workspace: &Workspace, member: Def) -> bool {
    let metadata = workspace.metadata(member);
    let is_marked = |token: Token| {
        metadata
            .attribute(token, "System.Runtime.CompilerServices", "CompilerGeneratedAttribute")
            .is_some()
    };
    is_marked(member.token) || is_marked(metadata.owner_of(member.token))
}

/// The name of a type, member or assembly for people, who know a lambda by the method around it.
pub(crate) fn user_name(workspace: &Workspace, def: Def) -> String {
    match is_member(def.token) {
        true => workspace.user_name(def),
        false => workspace.identity(def.module).name.clone(),
    }
}

/// The name of a type or member, or else of its assembly.
pub(crate) fn name_in(notation: Notation<'_>, workspace: &Workspace, def: Def) -> String {
    if is_member(def.token) {
        notation.definition(def)
    } else {
        workspace.identity(def.module).name.clone()
    }
}
