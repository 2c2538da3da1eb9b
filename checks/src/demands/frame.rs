//! What one method demands and asserts by itself.

use cilplan_analyzer::Workspace;
use cilplan_analyzer::metadata::rows;
use cilplan_analyzer::security::Operation;
use cilplan_model::Def;
use cilplan_model::permission::{Action, Permission, PermissionSet, SecurityFlags};
use cilplan_planner::security::{Guards, Requirement};
use indexmap::IndexMap;

use super::{Hop, Need};

/// What an Assert removes whole or not at all: one permission, or the alternatives of a choice.
pub(super) type Atom = Vec<PermissionSet>;

/// The part that a method plays in stack walks.
#[derive(Default)]
pub(super) struct Frame {
    /// What it demands, with the IL offset if it does so imperatively.
    pub(super) demands: Vec<(Atom, Option<u32>)>,
    declared_assert: Option<PermissionSet>,
    /// What it asserts imperatively from each offset on, with the body taken in order.
    asserts: Vec<(u32, PermissionSet)>,
}

impl Frame {
    pub(super) fn of(workspace: &Workspace, method: Def) -> Self {
        let guards = Guards::of(workspace, method);
        let declared = guards.demands.iter().flat_map(atoms);
        let implied =
            guards.demands_unmanaged_code.then(|| vec![SecurityFlags::UnmanagedCode.into()]);
        let mut frame = Self {
            demands: declared.chain(implied).map(|atom| (atom, None)).collect(),
            declared_assert: guards.assert,
            asserts: Vec::new(),
        };
        for call in workspace.security_calls(method.module).by(method.token) {
            match call.operation {
                Operation::Apply(Action::Demand) => {
                    frame
                        .demands
                        .extend(singles(&call.set).into_iter().map(|it| (it, Some(call.offset))));
                }
                Operation::Apply(Action::Assert) => {
                    frame.asserts.push((call.offset, call.set.clone()))
                }
                Operation::Revert(None | Some(Action::Assert)) => {
                    frame.asserts.push((call.offset, PermissionSet::EMPTY));
                }
                _ => {}
            }
        }
        frame
    }

    /// Whether a demand that comes up through the call at `offset` certainly ends here.
    pub(super) fn stops(&self, atom: &Atom, offset: u32) -> bool {
        let earlier = &self.asserts[..self.asserts.partition_point(|(from, _)| *from < offset)];
        let mut asserted = self.declared_assert.iter().chain(earlier.last().map(|(_, set)| set));
        asserted.any(|asserted| {
            let is_covered = |it: &Permission| it.is_code_access() && asserted.covers(it).is_yes();
            atom.iter().any(|set| set.permissions().iter().all(is_covered))
        })
    }
}

pub(super) fn link_needs(workspace: &Workspace, method: Def) -> Vec<Need> {
    let own = (vec![Hop { method, offset: None }], method);
    let called = workspace.call_sites(method).into_iter().flatten().filter_map(|call| {
        let callee = call.callee.method()?.def;
        let path =
            vec![Hop { method, offset: Some(call.offset) }, Hop { method: callee, offset: None }];
        callee.is_resolved().then_some((path, callee))
    });
    let mut needs = IndexMap::new();
    for (path, callee) in [own].into_iter().chain(called) {
        let is_pinvoke =
            workspace.metadata(callee).row::<rows::MethodDef>(callee.token).flags().is_pinvoke();
        for atom in Guards::of(workspace, callee).link_demands.iter().flat_map(atoms) {
            // The one that a P/Invoke implies would repeat what declaring it already takes.
            let is_implied = is_pinvoke && atom == [SecurityFlags::UnmanagedCode.into()];
            if !is_implied {
                needs.entry(atom).or_insert_with(|| path.clone());
            }
        }
    }
    needs.into_iter().map(|(alternatives, path)| Need { alternatives, path, omitted: 0 }).collect()
}

fn atoms(requirement: &Requirement) -> Vec<Atom> {
    match requirement {
        Requirement::CodeAccess(set) | Requirement::NonCas(set) => singles(set),
        Requirement::Choice(sets) => vec![sets.clone()],
    }
}

fn singles(set: &PermissionSet) -> Vec<Atom> {
    let granted =
        set.permissions().iter().filter(|it| !matches!(it, Permission::HostProtection(_)));
    granted.map(|permission| vec![permission.clone().into()]).collect()
}
