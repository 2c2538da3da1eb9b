//! The rows of `weave`: the checks that it leaves alone.

use std::borrow::Cow;
use std::io::{self, Write};

use cilplan_analyzer::Workspace;
use cilplan_model::notation::Notation;
use cilplan_model::permission::{Action, Permission};
use cilplan_model::{Def, ModuleId, Table, Token};
use cilplan_planner::security::weaving::{Obstacle, Unwoven};
use serde::Serialize;

use crate::output::jsonl::Text;
use crate::output::rows::Row;
use crate::terminal::{FAINT, WARNING, escape};

pub(super) struct Left<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) module: ModuleId,
    pub(super) check: &'a Unwoven,
}

#[derive(Serialize)]
struct Fields<'a> {
    path: Cow<'a, str>,
    assembly: &'a str,
    name: String,
    token: Text<Token>,
    member_id: Option<String>,
    offset: Option<u32>,
    action: Text<Action>,
    permission: Text<&'a Permission>,
    reason: Text<Obstacle>,
}

impl Left<'_> {
    fn place(&self) -> Def {
        Def::new(self.module, self.check.place)
    }

    fn name(&self, of_member: impl FnOnce(Def) -> String) -> String {
        if self.check.place.is(Table::Assembly) {
            return self.workspace.identity(self.module).name.clone();
        }
        of_member(self.place())
    }
}

impl Row for Left<'_> {
    fn fields(&self) -> impl Serialize {
        let Self { workspace, module, check } = *self;
        Fields {
            path: workspace.source(module).path().to_string_lossy(),
            assembly: &workspace.identity(module).name,
            name: self.name(|it| Notation::exact(workspace).definition(it)),
            token: Text(check.place),
            member_id: workspace.member_id(self.place()),
            offset: check.offset,
            action: Text(check.action),
            permission: Text(&check.permission),
            reason: Text(check.obstacle),
        }
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let Unwoven { action, permission, obstacle, .. } = self.check;
        let name = self.name(|it| self.workspace.user_name(it));
        let check = format!("{name}: {action} of {permission}");
        let check = escape(&check);
        writeln!(out, "  {WARNING}not woven{WARNING:#}  {check}{FAINT}: {obstacle}{FAINT:#}")
    }
}
