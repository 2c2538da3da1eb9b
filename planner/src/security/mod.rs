//! Permission sets, and what guards each method.
//!
//! [`Guards`] is the decision for one method. The pass writes it for every method that has any.

mod entries;
mod guards;
#[doc(hidden)]
pub mod weaving;

use std::io;

use cilplan_format::Scope;
use cilplan_format::security::SetBucket;
use cilplan_model::permission::PermissionSet;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::entries::Entries;
pub use self::guards::{Guards, Requirement};
use crate::output::Output;
use crate::pipeline::{Batch, Pass};
use crate::{PlanOptions, Summary};

/// What the pass put in a plan.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Counts {
    /// Distinct permission sets.
    pub sets: u64,
    /// Methods with an entry.
    pub methods: u64,
    /// Methods among them that check something on each call.
    pub methods_with_code: u64,
    /// Blobs whose permissions are unknown.
    pub unknown_blobs: u64,
}

pub(crate) fn pass(_: &PlanOptions) -> io::Result<Box<dyn Pass>> {
    Ok(Box::<SecurityPass>::default())
}

#[derive(Default)]
struct SecurityPass {
    sets: FxHashSet<PermissionSet>,
    counts: Counts,
}

impl Pass for SecurityPass {
    fn plan(&mut self, batch: Batch<'_>, output: Output<'_>) -> io::Result<()> {
        let plan_module = |&module| {
            let Entries { sets, blobs, module: whole, classes, methods } =
                Entries::of(output.workspace, module);
            let counts = Counts {
                sets: 0,
                methods: methods.len() as u64,
                methods_with_code: methods.iter().filter(|it| it.needs_code()).count() as u64,
                unknown_blobs: blobs.iter().filter(|it| it.problem.is_some()).count() as u64,
            };
            output.add(module, blobs)?;
            output.add(module, vec![whole])?;
            output.add(module, classes)?;
            output.add(module, methods)?;
            Ok((sets, counts))
        };
        let planned: io::Result<Vec<_>> = batch.inputs.par_iter().map(plan_module).collect();
        for (sets, counts) in planned? {
            self.sets.extend(sets.into_keys());
            self.counts.methods += counts.methods;
            self.counts.methods_with_code += counts.methods_with_code;
            self.counts.unknown_blobs += counts.unknown_blobs;
        }
        Ok(())
    }

    fn finish(self: Box<Self>, output: Output<'_>, summary: &mut Summary) -> io::Result<()> {
        summary.security = Counts { sets: self.sets.len() as u64, ..self.counts };
        output.add(Scope::Plan, self.sets.into_iter().map(SetBucket::new).collect())
    }
}
