//! From the evaluation of a method to its verdicts.

use cilplan_analyzer::Workspace;
use cilplan_analyzer::il::Body;
use cilplan_format::allocations::{MethodAllocations, Reason, Site, Slot, Verdict};
use cilplan_model::{Def, ModuleId, limits};
use smallvec::SmallVec;

use super::chain::{Event, Link};
use super::evaluation::Evaluation;
use super::evidence::own_body;
use super::implicit::constrained_boxes;
use super::requests::is_requested;
use super::site::{Allocation, allocations_in, last_possible_site};
use super::size::slot_bytes;
use super::solver::Solver;
use super::steps::{Step, describe};
use super::summary::Context;
use super::tags::{Screened, Tagger};

/// The verdict on a site, and how its object escapes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// The site, as a plan has it.
    pub site: Site,
    /// The way out of the frame. There is none if it is proved, or fails on its size or on a loop.
    pub steps: Vec<Step>,
}

/// Judges allocations, one method after another. What it learns of callees stays with the
/// workspace, so each thread can have a prover of its own.
pub struct Prover<'w> {
    workspace: &'w Workspace,
    tagger: Tagger<'w>,
    solver: Solver<'w>,
    screened: Vec<Screened>,
}

impl<'w> Prover<'w> {
    /// A prover for the methods of a workspace.
    pub fn new(workspace: &'w Workspace) -> Self {
        let (tagger, solver) = (Tagger::new(workspace), Solver::new(workspace));
        Self { workspace, tagger, solver, screened: Vec::new() }
    }

    /// The verdicts of a method, unless it allocates nothing.
    pub fn verdicts(&mut self, method: Def) -> Option<MethodAllocations> {
        let (workspace, body) = (self.workspace, allocating_body(self.workspace, method)?);
        let (sites, mut relies_on) = self.prove(method, &body).unwrap_or_else(|reason| {
            (rejected(workspace, method, &body, reason).collect(), Vec::new())
        });
        relies_on.retain(|&module| module != method.module);
        relies_on.sort_by_cached_key(|&module| workspace.key(module));
        (!sites.is_empty()).then(|| MethodAllocations::new(method.token, sites, relies_on))
    }

    /// The same verdicts, each with its steps, and among them the boxes of `constrained.` calls.
    /// Of several ways in which an object escapes, it may name another.
    pub fn explain(&mut self, method: Def) -> Vec<Explanation> {
        let mut all = self.explain_sites(method);
        if let Some(body) = self.workspace.runnable_body(method) {
            all.extend(constrained_boxes(self.workspace, method, &body));
            all.sort_by_key(|it| it.site.offset);
        }
        all
    }

    fn explain_sites(&mut self, method: Def) -> Vec<Explanation> {
        let workspace = self.workspace;
        let Some(body) = allocating_body(workspace, method) else { return Vec::new() };
        let explain = |evaluation: &mut Evaluation<'_>| {
            let sites = judge(evaluation, &[]).into_iter().zip(&evaluation.sites);
            let steps = |node| describe(workspace, &evaluation.chain(node));
            sites.map(|(site, &node)| Explanation { site, steps: steps(node) }).collect()
        };
        let context = Context::of_verdicts(method, true);
        (own_body(workspace, method))
            .and_then(|_| self.solver.with_evaluation(context, (&body, &[]), explain))
            .unwrap_or_else(|reason| {
                let link = Link { method, offset: None, event: Event::Ends(reason) };
                let explain = |site| Explanation { site, steps: describe(workspace, &[link]) };
                rejected(workspace, method, &body, reason).map(explain).collect()
            })
    }

    /// The sites of a method, and the modules that their proofs need.
    fn prove(
        &mut self,
        method: Def,
        body: &Body<'_>,
    ) -> Result<(Vec<Site>, Vec<ModuleId>), Reason> {
        let (workspace, screened) = (self.workspace, &mut self.screened);
        own_body(workspace, method)?;
        screened.clear();
        if !is_requested(workspace, method) && self.tagger.screen(method, body, screened).is_some()
        {
            let site =
                |it: &Screened| Some(it.allocation.site(workspace, Verdict::Heap(it.reason()?)));
            if screened.iter().all(|site| site.reason().is_some()) {
                return Ok((screened.iter().filter_map(site).collect(), Vec::new()));
            }
        }
        let context = Context::of_verdicts(method, false);
        self.solver.with_evaluation(context, (body, screened), |evaluation| {
            let sites = judge(evaluation, screened);
            let has_proof = sites.iter().any(|site| site.verdict.slot().is_some());
            (sites, if has_proof { evaluation.summary.modules.to_vec() } else { Vec::new() })
        })
    }
}

/// The sites of a method that cannot be analyzed.
fn rejected(
    workspace: &Workspace,
    method: Def,
    body: &Body<'_>,
    reason: Reason,
) -> impl Iterator<Item = Site> {
    let allocations = allocations_in(workspace, method.module, body);
    allocations.map(move |allocation| allocation.site(workspace, Verdict::Heap(reason)))
}

fn allocating_body(workspace: &Workspace, method: Def) -> Option<Body<'_>> {
    let body = workspace.module(method.module).image().body(method.token).ok()??;
    last_possible_site(&body).map(|_| body)
}

fn judge(evaluation: &mut Evaluation<'_>, screened: &[Screened]) -> Vec<Site> {
    let (workspace, method) = (evaluation.workspace, evaluation.context.method);
    let size = |(index, (site, &node)): (usize, (&Allocation, _))| {
        let found = evaluation.graph.node(node).escape.as_ref().map(|escape| escape.reason);
        let ruled_out = screened.get(index).filter(|it| !it.settles_calls).and_then(|it| it.escape);
        found.map_or_else(|| slot_bytes(workspace, site), |reason| Err(ruled_out.unwrap_or(reason)))
    };
    let sizes: SmallVec<[_; 8]> =
        evaluation.flow.sites.iter().zip(&evaluation.sites).enumerate().map(size).collect();
    let mut reasons: SmallVec<[_; 8]> = sizes.iter().map(|size| size.err()).collect();
    evaluation.reject_overlaps(&mut reasons);

    let is_requested = is_requested(workspace, method);
    let mut frame_bytes = 0;
    let verdict = |((site, size), reason): ((&Allocation, Result<u32, Reason>), Option<Reason>)| {
        let fits = |bytes| match frame_bytes + bytes <= limits::STACK_FRAME_BYTES {
            true => Ok(Slot { offset: frame_bytes, bytes }),
            false => Err(Reason::TooLarge),
        };
        let verdict = match reason.map_or(size, Err).and_then(fits) {
            Ok(slot) => {
                frame_bytes += slot.bytes;
                Verdict::Stack(slot)
            }
            Err(reason) if is_requested && site.inherent_escape.is_none() => {
                Verdict::Guarded(reason)
            }
            Err(reason) => Verdict::Heap(reason),
        };
        site.site(workspace, verdict)
    };
    evaluation.flow.sites.iter().zip(sizes).zip(reasons).map(verdict).collect()
}
