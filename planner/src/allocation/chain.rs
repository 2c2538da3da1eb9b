//! The chain of events by which an object escapes.

use cilplan_format::allocations::Reason;
use cilplan_model::Def;
use smallvec::SmallVec;

use super::evaluation::Evaluation;
use super::graph::{Cause, NodeId};

/// A longer chain has its middle left out.
const MOST_LINKS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Event {
    /// It is stored in another object, which the rest of the chain is about.
    Stored,
    /// It is an argument of this method, or inside one.
    Passed {
        callee: Def,
        is_argument: bool,
    },
    LeftOut,
    Ends(Reason),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub(super) method: Def,
    /// The instruction. Without one, the event is a fact about the whole method.
    pub(super) offset: Option<u32>,
    pub(super) event: Event,
}

pub(super) type Chain = SmallVec<[Link; 4]>;

impl Evaluation<'_> {
    /// How a node escapes, if it does. Each holder escaped before what it holds, so this ends.
    pub(super) fn chain(&self, mut id: NodeId) -> Chain {
        let mut chain = Chain::new();
        while let Some(escape) = &self.graph.node(id).escape {
            let offset = self.flow.offsets.get(escape.op as usize).copied();
            let link = |event| Link { method: self.context.method, offset, event };
            match &escape.cause {
                &Cause::StoredIn(holder) => {
                    chain.extend((chain.len() <= MOST_LINKS).then(|| link(Event::Stored)));
                    id = holder;
                    continue;
                }
                Cause::Instruction => chain.push(link(Event::Ends(escape.reason))),
                &Cause::Callee { method, is_argument, chain: ref inside } => {
                    chain.push(link(Event::Passed { callee: method, is_argument }));
                    chain.extend_from_slice(inside.as_deref().unwrap_or_default());
                }
            }
            break;
        }
        if chain.len() > MOST_LINKS {
            chain.drain(MOST_LINKS - 1..chain.len() - 1);
            chain[MOST_LINKS - 2].event = Event::LeftOut;
        }
        chain
    }
}
