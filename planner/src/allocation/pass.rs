//! The pass that writes verdicts into a plan.

use std::io;
use std::sync::{Mutex, PoisonError};

use cilplan_analyzer::Workspace;
use cilplan_analyzer::calls::{CallGraph, Roots};
use cilplan_format::allocations::{MethodAllocations, Verdict};
use cilplan_model::{Def, ModuleId, ModuleKey, Table, Token};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Prover;
use super::reuse::EarlierVerdicts;
use crate::output::Output;
use crate::pipeline::{Batch, Pass};
use crate::{PlanOptions, Summary};

/// Fewer methods than this are not worth a prover of their own.
const METHODS_PER_JOB: usize = 256;

/// How many sites have each verdict.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Counts {
    /// Those that are proved.
    pub stack: u64,
    /// Those that were asked for, and are not proved.
    pub guarded: u64,
    /// The rest.
    pub heap: u64,
}

impl Counts {
    /// Counts one more site.
    pub fn add(&mut self, verdict: Verdict) {
        match verdict {
            Verdict::Stack(_) => self.stack += 1,
            Verdict::Guarded(_) => self.guarded += 1,
            Verdict::Heap(_) => self.heap += 1,
        }
    }

    /// All sites.
    pub fn total(&self) -> u64 {
        self.stack + self.guarded + self.heap
    }
}

/// The verdicts of the methods of a module that `is_wanted` picks, in order. Works in parallel.
pub fn module_verdicts(
    workspace: &Workspace,
    module: ModuleId,
    is_wanted: impl Fn(Def) -> bool + Sync,
) -> Vec<MethodAllocations> {
    let rows = 1..workspace.module(module).metadata().count(Table::MethodDef) + 1;
    (rows.into_par_iter().with_min_len(METHODS_PER_JOB).with_max_len(8 * METHODS_PER_JOB))
        .map(|row| Def::new(module, Token::new(Table::MethodDef, row)))
        .filter(|&method| is_wanted(method))
        .map_init(|| Prover::new(workspace), Prover::verdicts)
        .flatten_iter()
        .collect()
}

pub(crate) fn pass(options: &PlanOptions) -> io::Result<Box<dyn Pass>> {
    let reached = options.entry_point.then(FxHashSet::default);
    Ok(Box::new(AllocationPass {
        counts: Counts::default(),
        earlier: EarlierVerdicts::default(),
        reached,
    }))
}

struct AllocationPass {
    counts: Counts,
    earlier: EarlierVerdicts,
    /// With `--entry-point`, the methods so far: each program reaches others of a shared library.
    reached: Option<FxHashSet<(ModuleKey, Token)>>,
}

impl Pass for AllocationPass {
    fn plan(&mut self, batch: Batch<'_>, output: Output<'_>) -> io::Result<()> {
        let workspace = output.workspace;
        let Some(reached) = &mut self.reached else {
            let prove = |module| module_verdicts(workspace, module, |_| true);
            let verdicts = |module| self.earlier.get_or_prove(workspace, module, || prove(module));
            return plan_modules(batch.inputs, verdicts, output, &mut self.counts);
        };
        for group in batch.groups {
            let calls = CallGraph::new(workspace, &group.modules, Roots::EntryPoints);
            let inputs: FxHashSet<ModuleId> = group.modules.iter().copied().collect();
            let new: FxHashSet<Def> = (calls.reached())
                .filter(|def| inputs.contains(&def.module))
                .filter(|def| reached.insert((workspace.key(def.module), def.token)))
                .collect();
            let verdicts = |module| module_verdicts(workspace, module, |def| new.contains(&def));
            plan_modules(&group.modules, verdicts, output, &mut self.counts)?;
        }
        Ok(())
    }

    fn finish(self: Box<Self>, _: Output<'_>, summary: &mut Summary) -> io::Result<()> {
        summary.allocation = self.counts;
        Ok(())
    }
}

fn plan_modules(
    modules: &[ModuleId],
    verdicts: impl Fn(ModuleId) -> Vec<MethodAllocations> + Sync,
    output: Output<'_>,
    counts: &mut Counts,
) -> io::Result<()> {
    let counts = Mutex::new(counts);
    modules.par_iter().with_max_len(1).try_for_each(|&module| {
        let methods = verdicts(module);
        let mut counts = counts.lock().unwrap_or_else(PoisonError::into_inner);
        methods.iter().flat_map(|method| &method.sites).for_each(|site| counts.add(site.verdict));
        drop(counts);
        output.add(module, methods)
    })
}
