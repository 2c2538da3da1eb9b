//! Which bytes of a body can run.
//!
//! Obfuscators put bytes that are no instruction where control never goes, and runtimes accept
//! that. So damage counts only in live code. This is worked out only once there is any.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::Body;

/// The offsets that control can reach from the entry or a handler, found when first needed.
#[derive(Clone, Debug, Default)]
pub(super) struct LiveCode(Option<Arc<FixedBitSet>>);

impl LiveCode {
    /// The first live offset after a dead one, or the end of the code. `None` if `offset` is live.
    #[cold]
    pub(super) fn after_dead(&mut self, body: Body<'_>, offset: usize) -> Option<usize> {
        let live = self.0.get_or_insert_with(|| Arc::new(reachable(body)));
        let next = (offset..live.len()).find(|&it| live.contains(it)).unwrap_or(live.len());
        (next != offset).then_some(next)
    }
}

fn reachable(body: Body<'_>) -> FixedBitSet {
    let mut live = FixedBitSet::with_capacity(body.code().len());
    let Ok(clauses) = body.clauses() else {
        live.insert_range(..);
        return live;
    };
    let mut pending: Vec<u32> = clauses.iter().flat_map(|it| it.entries()).chain([0]).collect();
    let code = body.instructions();
    while let Some(offset) = pending.pop().map(|it| it as usize) {
        if offset < live.len()
            && !live.put(offset)
            && let Some(instruction) = code.decode(offset)
        {
            pending.extend(instruction.targets());
            pending.extend(instruction.opcode.flow().falls_through().then_some(instruction.next));
        }
    }
    live
}
