//! Computing summaries on demand, on a stack of our own, with a fixed point for recursion.
//!
//! An evaluation waits for the first summary that it lacks. Evaluations that wait for each other
//! form a strongly connected component (SCC), whose members start from empty summaries and are
//! evaluated again, in the order of their contents, until none grows. Which components there are,
//! and how far their members have got, does not depend on where the work began. So threads can race
//! for a summary, and each gets the same one.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cilplan_analyzer::Workspace;
use cilplan_analyzer::il::Body;
use cilplan_format::allocations::Reason;
use cilplan_model::Def;
use dashmap::DashMap;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::evaluation::{Evaluation, Halt};
use super::evidence::callee_body;
use super::flow::{Exact, Scratch, Target};
use super::summary::{Context, Summary};
use super::tags::Screened;

/// The finished summaries of one module's methods.
#[derive(Default)]
struct SummaryCache(DashMap<Context, Arc<Summary>, FxBuildHasher>);

/// Held while the summaries of a component are published, so that none is taken for missing meanwhile.
fn publishing() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

fn cache<'w>(workspace: &'w Workspace, context: &Context) -> &'w SummaryCache {
    workspace.module(context.method.module).facts(SummaryCache::default)
}

fn finished(workspace: &Workspace, context: &Context) -> Option<Arc<Summary>> {
    cache(workspace, context).0.get(context).map(|summary| summary.clone())
}

/// A summary that is being computed.
struct Member<'w> {
    summary: Arc<Summary>,
    rank: u64,
    /// The members that have used the summary as it is now.
    readers: FxHashSet<usize>,
    waiting: Option<Box<Evaluation<'w>>>,
}

/// The members from `first` up to the next component. Most components are one method that calls no other.
struct Scc {
    first: usize,
    /// The ranks and positions of those that must be evaluated.
    unsettled: BTreeSet<(u64, usize)>,
}

pub(super) struct Solver<'w> {
    workspace: &'w Workspace,
    members: IndexMap<Context, Member<'w>, FxBuildHasher>,
    sccs: Vec<Scc>,
    #[expect(clippy::vec_box, reason = "they move in and out of members")]
    spare: Vec<Box<Evaluation<'w>>>,
    scratch: Scratch,
    empty: Arc<Summary>,
}

impl<'w> Solver<'w> {
    pub(super) fn new(workspace: &'w Workspace) -> Self {
        let (members, sccs, spare, scratch, empty) = Default::default();
        Self { workspace, members, sccs, spare, scratch, empty }
    }

    /// Evaluates a method for the fate of its own allocations, and hands the result to `judge`.
    pub(super) fn with_evaluation<T>(
        &mut self,
        context: Context,
        code: (&Body<'_>, &[Screened]),
        judge: impl FnOnce(&mut Evaluation<'w>) -> T,
    ) -> Result<T, Reason> {
        let workspace = self.workspace;
        let mut evaluation = self.start(context, code)?;
        let result = loop {
            match evaluation.run(&mut |context| finished(workspace, context)) {
                Ok(()) => break Ok(judge(&mut evaluation)),
                Err(Halt::Fails(reason)) => break Err(reason),
                Err(Halt::Needs(context)) => self.solve(context),
            }
        };
        self.spare.push(evaluation);
        result
    }

    fn start(
        &mut self,
        context: Context,
        code: (&Body<'_>, &[Screened]),
    ) -> Result<Box<Evaluation<'w>>, Reason> {
        let new = || Box::new(Evaluation::new(self.workspace, context.method));
        let mut evaluation = self.spare.pop().unwrap_or_else(new);
        evaluation.start(context, code, &mut self.scratch).map(|()| evaluation)
    }

    fn solve(&mut self, context: Context) {
        self.require(context);
        while let Some(scc) = self.sccs.last() {
            match scc.unsettled.first() {
                Some(&(_, position)) => self.advance(position, scc.first),
                None => self.publish(),
            }
        }
    }

    /// Makes a summary that the last component lacks the next thing to work on.
    fn require(&mut self, context: Context) {
        let _lock = publishing();
        if finished(self.workspace, &context).is_some() {
            return;
        }
        let Some(position) = self.members.get_index_of(&context) else {
            let (first, rank) = (self.members.len(), self.rank(&context));
            let (summary, readers) = (self.empty.clone(), FxHashSet::default());
            self.members.insert(context, Member { summary, rank, readers, waiting: None });
            return self.sccs.push(Scc { first, unsettled: [(rank, first)].into() });
        };
        let circle = self.sccs.partition_point(|scc| scc.first <= position) - 1;
        // A component that another thread has finished waits for nothing, so there is no circle.
        let is_finished = |scc: &Scc| {
            self.members
                .get_index(scc.first)
                .is_some_and(|it| finished(self.workspace, it.0).is_some())
        };
        if let Some(done) = self.sccs[circle..].iter().position(is_finished) {
            self.members.truncate(self.sccs[circle + done].first);
            return self.sccs.truncate(circle + done);
        }
        for mut later in self.sccs.split_off(circle + 1) {
            let unsettled = &mut self.sccs[circle].unsettled;
            if later.unsettled.len() > unsettled.len() {
                std::mem::swap(unsettled, &mut later.unsettled);
            }
            unsettled.extend(later.unsettled);
        }
    }

    /// Works on one member of the last component, which starts at `first`, until it ends or must wait.
    fn advance(&mut self, position: usize, first: usize) {
        let Some((&context, member)) = self.members.get_index_mut(position) else { return };
        let (workspace, waiting) = (self.workspace, member.waiting.take());
        let begin = || self.start(context, (&callee_body(workspace, context.method)?, &[]));
        let mut evaluation = match waiting.map_or_else(begin, Ok) {
            Ok(evaluation) => evaluation,
            Err(reason) => return self.settle(position, Summary::opaque(&context, reason)),
        };
        let outcome = evaluation.run(&mut |wanted| match self.members.get_full_mut(wanted) {
            Some((found, _, member)) if found >= first => {
                member.readers.insert(position);
                Some(member.summary.clone())
            }
            _ => finished(workspace, wanted),
        });
        let summary = match outcome {
            Ok(()) => evaluation.summarize(),
            Err(Halt::Fails(reason)) => Err(reason),
            Err(Halt::Needs(wanted)) => {
                self.members[position].waiting = Some(evaluation);
                return self.require(wanted);
            }
        };
        self.spare.push(evaluation);
        self.settle(position, summary.unwrap_or_else(|reason| Summary::opaque(&context, reason)));
    }

    /// Takes in the result of a member. If that is news, those who used it start again.
    fn settle(&mut self, position: usize, result: Summary) {
        let (Some(scc), Some((context, member))) =
            (self.sccs.last_mut(), self.members.get_index_mut(position))
        else {
            return;
        };
        scc.unsettled.remove(&(member.rank, position));
        let Some(widened) = member.summary.widened(result, context) else { return };
        member.summary = Arc::new(widened);
        for reader in std::mem::take(&mut member.readers) {
            self.spare.extend(self.members[reader].waiting.take());
            scc.unsettled.insert((self.members[reader].rank, reader));
        }
    }

    fn publish(&mut self) {
        let Some(scc) = self.sccs.pop() else { return };
        let _lock = publishing();
        for (context, member) in self.members.drain(scc.first..) {
            cache(self.workspace, &context).0.entry(context).or_insert(member.summary);
        }
    }

    /// An order of contexts that, unlike their module ids, is the same in every run.
    fn rank(&self, context: &Context) -> u64 {
        let content = |def: Def| (self.workspace.identity(def.module).mvid, def.token);
        let exact = context.exact.map(|known| {
            known.map(|(argument, exact)| match exact {
                Exact::Class(def) | Exact::Delegate(Target::Fixed(def)) => {
                    (argument, content(def), false)
                }
                Exact::Delegate(Target::Virtual(def)) => (argument, content(def), true),
            })
        });
        FxBuildHasher.hash_one((content(context.method), context.followed, exact))
    }
}
