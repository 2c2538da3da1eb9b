//! Where a program's virtual calls meet the classes that it allocates, in whichever order they
//! are found.

use cilplan_model::{Def, Method};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::entries::{Entries, base_class, entries, flags};
use super::{NodeId, Reason};
use crate::Workspace;

/// Who makes a virtual call.
#[derive(Clone, Copy)]
pub(super) enum Caller {
    /// The program, by this node.
    Call(NodeId),
    /// The runtime, or code that is not followed.
    Unseen(Reason),
}

/// A method that is called, and by whom.
type Call = (Def, Caller);

/// A method that has been found to run on an allocated class.
pub(super) struct Dispatched {
    pub(super) caller: Caller,
    pub(super) class: Def,
    pub(super) allocation: NodeId,
    pub(super) method: Method,
}

/// An allocated class, one of its ancestors, or one of their interfaces.
#[derive(Default)]
struct Class {
    allocation: Option<NodeId>,
    /// The classes so far that derive directly from it, or list it as an interface.
    subtypes: Vec<Def>,
    /// What it has for each method that is called on it, with the first caller.
    table: IndexMap<Def, (Caller, Entries), FxBuildHasher>,
}

pub(super) struct Receivers<'w> {
    workspace: &'w Workspace,
    classes: FxHashMap<Def, Class>,
    /// The classes that are linked to their supertypes.
    linked: FxHashSet<Def>,
    /// The methods that are called, by the type that declares them.
    called: FxHashMap<Def, Vec<Call>>,
    /// What is new since these were last taken away.
    pub(super) dispatched: Vec<Dispatched>,
}

impl<'w> Receivers<'w> {
    pub(super) fn new(workspace: &'w Workspace) -> Self {
        Self {
            workspace,
            classes: FxHashMap::default(),
            linked: FxHashSet::default(),
            called: FxHashMap::default(),
            dispatched: Vec::new(),
        }
    }

    /// Notes a virtual call of a method that has not been noted yet.
    pub(super) fn call(&mut self, method: Def, node: NodeId) {
        let owner = self.workspace.owner(method);
        self.called.entry(owner).or_default().push((method, Caller::Call(node)));
        self.call_on(owner, method, Caller::Call(node));
    }

    /// Notes a virtual call on one type and its subtypes.
    pub(super) fn call_on(&mut self, root: Def, method: Def, caller: Caller) {
        let mut pending = vec![root];
        while let Some(def) = pending.pop() {
            // An interface that is never passed as an argument only leads to its classes.
            if !self.linked.contains(&def) || self.fill(def, (method, caller)) {
                pending.extend(self.classes.get(&def).into_iter().flat_map(|it| &it.subtypes));
            }
        }
    }

    /// Notes the first allocation of a class, and returns the class and its ancestors as far as they are new.
    pub(super) fn allocate(&mut self, def: Def, node: NodeId) -> Vec<Def> {
        let chain = std::iter::successors(Some(def), |&it| base_class(self.workspace, it));
        let new: Vec<Def> = chain.take_while(|it| !self.linked.contains(it)).collect();
        new.iter().rev().for_each(|&it| self.link(it));

        let class = self.classes.entry(def).or_default();
        class.allocation = Some(node);
        for &(caller, ref entries) in class.table.values() {
            self.dispatched.extend(running(self.workspace, entries, caller, (def, node)));
        }
        new
    }

    fn link(&mut self, def: Def) {
        let workspace = self.workspace;
        self.linked.insert(def);
        let mut calls = self.called.get(&def).cloned().unwrap_or_default();
        if let Some(base) = base_class(workspace, def) {
            let base = self.classes.entry(base).or_default();
            base.subtypes.push(def);
            calls.extend(base.table.iter().map(|(&method, it)| (method, it.0)));
        }
        let interfaces = workspace.declared_interfaces(def).types.iter();
        for interface in interfaces.filter_map(|&it| workspace.definition_of(it, def.module)) {
            self.classes.entry(interface).or_default().subtypes.push(def);
            calls.extend(self.called.get(&interface).into_iter().flatten());
        }
        for call in calls {
            self.fill(def, call);
        }
    }

    /// Enters a call in the table of a class, and says whether it is new there.
    fn fill(&mut self, def: Def, (method, caller): Call) -> bool {
        let entries_of = |def| Some(&self.classes.get(&def)?.table.get(&method)?.1);
        if entries_of(def).is_some() {
            return false;
        }
        let of_base = base_class(self.workspace, def).and_then(entries_of);
        let entries = entries(self.workspace, def, method, of_base);
        let class = self.classes.entry(def).or_default();
        if let Some(node) = class.allocation {
            self.dispatched.extend(running(self.workspace, &entries, caller, (def, node)));
        }
        class.table.insert(method, (caller, entries));
        true
    }
}

fn running(
    workspace: &Workspace,
    entries: &Entries,
    caller: Caller,
    (class, allocation): (Def, NodeId),
) -> impl Iterator<Item = Dispatched> {
    let methods = entries.iter().filter_map(|entry| entry.dispatch.method());
    (methods.filter(|it| !flags(workspace, it.def).is_abstract())).map(move |method| Dispatched {
        caller,
        class,
        allocation,
        method,
    })
}
