//! Proving once what a batch has twice.
//!
//! Files that differ can have the same metadata and IL: one is signed or precompiled, say. If that
//! goes for two modules and all that they reference, their verdicts are the same.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cilplan_analyzer::Workspace;
use cilplan_format::allocations::{MethodAllocations, Verdict};
use cilplan_model::{ModuleId, Mvid, Token};
use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::operands::Operands;
use super::site::Allocation;

/// How many verdicts are remembered, in 20 bytes each. The oldest go first.
const MOST_SITES: usize = 1 << 19;

/// A module with fewer sites is proved faster than it is compared.
const FEWEST_SITES: usize = 64;

/// The verdicts of a module, without the type ids, which do not outlast a wave.
struct Proved {
    module: ModuleId,
    mvid: Mvid,
    /// Each site, by its method and offset.
    sites: Box<[(Token, u32, Verdict)]>,
    relies_on: FxHashMap<Token, Vec<ModuleId>>,
}

#[derive(Default)]
struct Remembered {
    modules: VecDeque<Arc<Proved>>,
    sites: usize,
}

/// The verdicts of earlier modules.
#[derive(Default)]
pub(super) struct EarlierVerdicts {
    remembered: Mutex<Remembered>,
    /// Whether two files with one MVID have the same code.
    compared: DashMap<(ModuleId, ModuleId), bool, FxBuildHasher>,
}

impl EarlierVerdicts {
    /// The verdicts of a module: those of an earlier one with the same code, or else from `prove`.
    pub(super) fn get_or_prove(
        &self,
        workspace: &Workspace,
        module: ModuleId,
        prove: impl FnOnce() -> Vec<MethodAllocations>,
    ) -> Vec<MethodAllocations> {
        let mvid = workspace.identity(module).mvid;
        let candidates: Vec<_> =
            self.remembered().modules.iter().filter(|it| it.mvid == mvid).cloned().collect();
        let reused = candidates.iter().find_map(|earlier| {
            earlier.transfer(workspace, &self.correspondence(workspace, earlier.module, module)?)
        });
        reused.unwrap_or_else(|| {
            let methods = prove();
            self.remember(Proved::new(module, mvid, &methods));
            methods
        })
    }

    fn remember(&self, proved: Proved) {
        if proved.sites.len() < FEWEST_SITES {
            return;
        }
        let remembered = &mut *self.remembered();
        remembered.sites += proved.sites.len();
        remembered.modules.push_back(Arc::new(proved));
        while remembered.sites > MOST_SITES
            && let Some(oldest) = remembered.modules.pop_front()
        {
            remembered.sites -= oldest.sites.len();
        }
    }

    fn remembered(&self) -> MutexGuard<'_, Remembered> {
        self.remembered.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The counterpart of each module in the closure of `earlier`, if all have one with their code.
    fn correspondence(
        &self,
        workspace: &Workspace,
        earlier: ModuleId,
        later: ModuleId,
    ) -> Option<FxHashMap<ModuleId, ModuleId>> {
        let closures = [earlier, later].map(|module| workspace.closure([module]));
        let pairs = || closures[0].iter().copied().zip(closures[1].iter().copied());
        let counterparts: FxHashMap<_, _> = pairs().collect();
        let binds_alike = |(a, b)| {
            let bound = |module| workspace.references(module).iter().map(|it| it.found());
            bound(a).map(|it| counterparts.get(&it?).copied()).eq(bound(b))
        };
        let is_alike = closures[0].len() == closures[1].len()
            && pairs().all(|(a, b)| workspace.identity(a).mvid == workspace.identity(b).mvid)
            && pairs().all(binds_alike)
            && pairs().all(|(a, b)| self.have_same_code(workspace, a, b));
        is_alike.then_some(counterparts)
    }

    fn have_same_code(&self, workspace: &Workspace, a: ModuleId, b: ModuleId) -> bool {
        let image = |module| workspace.module(module).image();
        let compare = || image(a).has_same_code(image(b));
        workspace.fingerprint(a) == workspace.fingerprint(b)
            || *self.compared.entry((a, b)).or_insert_with(compare)
    }
}

impl Proved {
    fn new(module: ModuleId, mvid: Mvid, methods: &[MethodAllocations]) -> Self {
        let sites = methods
            .iter()
            .flat_map(|it| it.sites.iter().map(|site| (it.method, site.offset, site.verdict)));
        let relying = methods.iter().filter(|it| !it.relies_on.is_empty());
        let relies_on = relying.map(|it| (it.method, it.relies_on.clone())).collect();
        Self { module, mvid, sites: sites.collect(), relies_on }
    }

    /// The same verdicts, for the counterpart of its module.
    fn transfer(
        &self,
        workspace: &Workspace,
        counterparts: &FxHashMap<ModuleId, ModuleId>,
    ) -> Option<Vec<MethodAllocations>> {
        let module = *counterparts.get(&self.module)?;
        let (image, operands) = (workspace.module(module).image(), Operands::of(workspace, module));
        let transfer = |sites: &[(Token, u32, Verdict)]| {
            let method = sites[0].0;
            let body = image.body(method).ok()??;
            let sites = sites.iter().map(|&(_, offset, verdict)| {
                Some(
                    Allocation::at(operands, &body.instruction_at(offset)?)?
                        .site(workspace, verdict),
                )
            });
            let relies_on = self.relies_on.get(&method).into_iter().flatten();
            let mut relies_on: Vec<_> =
                relies_on.map(|it| counterparts.get(it).copied()).collect::<Option<_>>()?;
            relies_on.sort_by_cached_key(|&module| workspace.key(module));
            Some(MethodAllocations::new(method, sites.collect::<Option<_>>()?, relies_on))
        };
        self.sites.chunk_by(|a, b| a.0 == b.0).map(transfer).collect()
    }
}
