//! Choosing the summaries of a call, and applying them to the caller's objects.

use std::sync::Arc;

use cilplan_format::allocations::Reason;
use cilplan_model::{Def, limits};
use smallvec::{SmallVec, smallvec};

use super::class::implementation;
use super::evaluation::{Evaluation, Halt, IdleCells, Lookup};
use super::flow::{Arguments, Exact, FieldKey, Op, Target, Var};
use super::graph::{Cause, Escape, NodeId, Nodes};
use super::summary::{Context, FOLLOWED_ARGUMENTS, Leak, Place, Root, Summary};

/// With more local arguments than this all are followed, so that a method has few contexts.
const CHOSEN_ARGUMENTS: u32 = 3;

/// The objects that each argument may be.
type Actuals = SmallVec<[Nodes; 4]>;

/// One of the things that a call can turn out to be.
struct Case {
    actuals: Actuals,
    callee: Result<(Def, Arc<Summary>), Reason>,
}

type Cases = SmallVec<[Case; 1]>;

impl Evaluation<'_> {
    /// Every summary is found before any is applied, so a halt leaves the step as good as unbegun.
    pub(super) fn call(&mut self, op: Op, lookup: &mut Lookup<'_>) -> Result<(), Halt> {
        let (Op::Call { to, arguments, .. } | Op::Invoke { to, arguments }) = op else {
            return Ok(());
        };
        let actuals = self.actuals(arguments);
        if self.cells != IdleCells::Followed {
            self.drop_idle_cells(&actuals);
        }
        let mut cases = Cases::new();
        match op {
            _ if !actuals.iter().any(|nodes| self.may_be_local(nodes)) => {
                self.assign(to, &[NodeId::OUTSIDE]);
            }
            Op::Call { target, .. } => self.dispatch(target, actuals, lookup, &mut cases)?,
            _ => self.invoke(&actuals, lookup, &mut cases)?,
        }
        for Case { actuals, callee } in &cases {
            match callee {
                Ok((method, summary)) => self.apply(*method, summary, actuals, to),
                Err(reason) => self.lose(actuals, *reason, to),
            }
        }
        Ok(())
    }

    /// Settles a call that needs the exact type of a receiver, if nothing that it may be has one.
    pub(super) fn lose_if_unknown(&mut self, op: Op) {
        let (to, arguments, reason) = match op {
            Op::Call { to, target: Target::Virtual(_), arguments } => {
                (to, arguments, Reason::VirtualCall)
            }
            Op::Invoke { to, arguments } => (to, arguments, Reason::IndirectCall),
            _ => return,
        };
        let Some(&receiver) = self.flow.arguments[arguments.range()].first() else { return };
        let receivers = self.contents(receiver);
        if !receivers.is_empty() && receivers.iter().all(|&id| self.graph.node(id).exact.is_none())
        {
            let actuals = self.actuals(arguments);
            self.lose(&actuals, reason, to);
        }
    }

    /// Lets the idle cells among the arguments escape. A struct's method that is given something
    /// else is likely to store it, so its receiver is kept.
    fn drop_idle_cells(&mut self, actuals: &Actuals) {
        let is_busy = |&id: &NodeId| self.graph.is_local(id) && !self.graph.is_idle_cell(id);
        let keeps_receiver = actuals.iter().flatten().any(is_busy);
        let dropped = actuals.iter().skip(keeps_receiver.into()).flatten().copied();
        let dropped: Nodes = dropped.filter(|&id| self.graph.is_idle_cell(id)).collect();
        for id in dropped {
            self.graph.escape(id, Escape::at(self.op, Reason::Stored));
            (self.cells, self.graph.has_lost_by_store) = (IdleCells::Dropped, false);
        }
    }

    fn actuals(&mut self, arguments: Arguments) -> Actuals {
        let mut actuals = Actuals::new();
        for position in arguments.range() {
            let var = self.flow.arguments[position];
            actuals.push(self.read(if var.is_constant() { Var::OUTSIDE } else { var }));
        }
        actuals
    }

    fn has_local(&self, nodes: &[NodeId]) -> bool {
        nodes.iter().any(|&id| self.graph.is_local(id))
    }

    /// An argument that holds nothing yet may come to hold a local object.
    fn may_be_local(&self, nodes: &[NodeId]) -> bool {
        nodes.is_empty() || self.has_local(nodes)
    }

    fn dispatch(
        &mut self,
        target: Target,
        actuals: Actuals,
        lookup: &mut Lookup<'_>,
        cases: &mut Cases,
    ) -> Result<(), Halt> {
        let method = match target {
            Target::Fixed(method) => return self.add_case(method, actuals, lookup, cases),
            Target::Virtual(method) => method,
        };
        for &receiver in actuals.first().into_iter().flatten() {
            let found = match self.graph.node(receiver).exact {
                Some(Exact::Class(class)) => implementation(self.workspace, class, method),
                _ => None,
            };
            let actuals = self.with_first(&actuals, smallvec![receiver])?;
            match found {
                Some(found) => self.add_case(found, actuals, lookup, cases)?,
                None => cases.push(Case { actuals, callee: Err(Reason::VirtualCall) }),
            }
        }
        Ok(())
    }

    fn invoke(
        &mut self,
        actuals: &Actuals,
        lookup: &mut Lookup<'_>,
        cases: &mut Cases,
    ) -> Result<(), Halt> {
        for &delegate in actuals.first().into_iter().flatten() {
            if let Some(Exact::Delegate(target)) = self.graph.node(delegate).exact
                && let Target::Fixed(method) | Target::Virtual(method) = target
                && let Some(signature) = self.workspace.signature(method)
            {
                let parameters = self.workspace.types().items(signature.parameters).len();
                if parameters + usize::from(signature.has_this()) == actuals.len() {
                    let bound = self.graph.load(&[delegate], FieldKey::ANY);
                    let actuals = self.with_first(actuals, bound)?;
                    self.dispatch(target, actuals, lookup, cases)?;
                    continue;
                }
                if !signature.has_this() && parameters + 1 == actuals.len() {
                    self.dispatch(target, actuals[1..].into(), lookup, cases)?;
                    continue;
                }
            }
            let actuals = self.with_first(actuals, smallvec![delegate])?;
            cases.push(Case { actuals, callee: Err(Reason::IndirectCall) });
        }
        Ok(())
    }

    fn with_first(&mut self, actuals: &Actuals, first: Nodes) -> Result<Actuals, Halt> {
        let rest = &actuals[1..];
        let size = rest.iter().map(|nodes| 1 + nodes.len()).sum();
        self.graph.budget.spend(size).map_err(Halt::Fails)?;
        Ok([first].into_iter().chain(rest.iter().cloned()).collect())
    }

    /// Finds the summary of `method` for these arguments. It says which exact types would help.
    fn add_case(
        &self,
        method: Def,
        actuals: Actuals,
        lookup: &mut Lookup<'_>,
        cases: &mut Cases,
    ) -> Result<(), Halt> {
        let (near, far) = actuals.split_at(actuals.len().min(FOLLOWED_ARGUMENTS));
        if far.iter().any(|nodes| self.has_local(nodes)) {
            cases.push(Case { actuals, callee: Err(Reason::PastLimit) });
            return Ok(());
        }

        let mut followed =
            near.iter().rfold(0u32, |bits, it| bits << 1 | u32::from(self.may_be_local(it)));
        if followed == 0 {
            cases.push(Case { actuals, callee: Err(Reason::Stored) });
            return Ok(());
        }
        if followed.count_ones() > CHOSEN_ARGUMENTS {
            followed = u32::MAX >> (FOLLOWED_ARGUMENTS - near.len());
        }
        let mut context = Context { method, followed, exact: [None; 2], ..self.context };
        loop {
            let summary = lookup(&context).ok_or(Halt::Needs(context))?;
            let hint = summary.leaks.iter().find_map(|leak| self.hint(&context, leak, &actuals));
            match (hint, context.exact.iter_mut().find(|known| known.is_none())) {
                (Some(hint), Some(room)) => *room = Some(hint),
                _ => {
                    cases.push(Case { actuals, callee: Ok((method, summary)) });
                    return Ok(());
                }
            }
        }
    }

    /// The exact type of an argument that leaks for want of it.
    fn hint(&self, context: &Context, leak: &Leak, actuals: &Actuals) -> Option<(u16, Exact)> {
        let Root::Argument(argument) = leak.place.root else { return None };
        if !leak.is_receiver || !leak.place.is_root() || context.exact(argument).is_some() {
            return None;
        }
        let mut kinds =
            actuals.get(usize::from(argument))?.iter().map(|&id| self.graph.node(id).exact);
        let exact = kinds.next()??;
        if let Exact::Class(class) = exact
            && self.workspace.ancestry(class).depth > limits::SPECIALIZED_DEPTH
        {
            return None;
        }
        kinds.all(|other| other == Some(exact)).then_some((argument, exact))
    }

    /// A call whose target is unknown.
    fn lose(&mut self, actuals: &Actuals, reason: Reason, to: Var) {
        for (position, nodes) in actuals.iter().enumerate() {
            let escape = Escape { is_receiver: position == 0, ..Escape::at(self.op, reason) };
            nodes.iter().for_each(|&id| self.graph.escape(id, escape.clone()));
        }
        self.assign(to, &[NodeId::OUTSIDE]);
    }

    fn apply(&mut self, method: Def, summary: &Summary, actuals: &Actuals, to: Var) {
        self.summary.add_modules(&summary.modules);
        for store in &summary.stores {
            let (into, from) = (self.find(store.into, actuals), self.find(store.from, actuals));
            self.graph.store(&into, store.field, &from, self.op);
        }
        for &Leak { place, reason, is_receiver, ref chain } in &summary.leaks {
            for id in self.find(place, actuals) {
                if self.graph.is_local(id) {
                    let cause = Cause::Callee {
                        method,
                        is_argument: place.is_root(),
                        chain: chain.clone(),
                    };
                    self.graph.escape(id, Escape { reason, op: self.op, cause, is_receiver });
                }
            }
        }
        for &place in &summary.returns {
            let nodes = self.find(place, actuals);
            self.assign(to, &nodes);
        }
    }

    /// The caller's nodes for a place of a callee.
    fn find(&mut self, place: Place, actuals: &Actuals) -> Nodes {
        let mut nodes = match place.root {
            Root::Outside => smallvec![NodeId::OUTSIDE],
            Root::Fresh(exact) => smallvec![self.fresh(exact)],
            Root::Argument(argument) => match actuals.get(usize::from(argument)) {
                Some(nodes) => Nodes::from_slice(nodes),
                None => smallvec![NodeId::OUTSIDE],
            },
        };
        self.graph.budget.charge(nodes.len());
        for &field in place.path() {
            nodes = self.graph.load(&nodes, field);
        }
        if place.is_beyond { self.graph.reach(&nodes) } else { nodes }
    }
}
