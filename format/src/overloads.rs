//! What tells the methods that a plan names from the others of their name.

use std::collections::BTreeMap;

use cilplan_model::{Def, Token};
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::{Plan, Record, Renumber};

/// A record holds the methods whose tokens agree in all but this many bits.
const BLOCK_BITS: u32 = 10;

/// The ends of the member ids of neighbouring methods, which share most of their parameter types.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Overloads {
    block: u32,
    pieces: Vec<String>,
    /// In token order, each with the pieces that spell it.
    methods: Vec<(Token, Vec<u32>)>,
}

impl Overloads {
    pub(crate) fn records(mut methods: Vec<(Token, String)>) -> Vec<Self> {
        methods.sort_unstable();
        methods.chunk_by(|a, b| block(a.0) == block(b.0)).map(Self::new).collect()
    }

    fn new(methods: &[(Token, String)]) -> Self {
        let mut pieces = IndexSet::with_hasher(rustc_hash::FxBuildHasher);
        let spelled = methods.iter().map(|(token, text)| {
            let parts = text.split_inclusive(['(', '{', ',']);
            (*token, parts.map(|piece| pieces.insert_full(piece).0 as u32).collect())
        });
        let methods: Vec<_> = spelled.collect();
        let block = methods.first().map_or(0, |&(token, _)| block(token));
        Self { block, pieces: pieces.into_iter().map(str::to_owned).collect(), methods }
    }

    fn spell(&self, pieces: &[u32]) -> String {
        pieces.iter().filter_map(|&it| self.pieces.get(it as usize)).map(String::as_str).collect()
    }

    fn spellings(&self) -> impl Iterator<Item = (Token, String)> {
        self.methods.iter().map(|(token, pieces)| (*token, self.spell(pieces)))
    }
}

fn block(token: Token) -> u32 {
    token.raw() >> BLOCK_BITS
}

impl Record for Overloads {
    const KIND: u32 = 8;
    const PER_SECTION: usize = 1;

    fn key(&self) -> u32 {
        self.block
    }

    fn renumber(&mut self, _: &mut dyn Renumber) {}

    fn merge(&mut self, other: Self) {
        let all: BTreeMap<_, _> = self.spellings().chain(other.spellings()).collect();
        *self = Self::new(&Vec::from_iter(all));
    }
}

impl Plan {
    pub(crate) fn method_overload(&self, method: Def) -> Option<String> {
        let record: &Overloads = self.record(method.module, block(method.token)).ok()??;
        let at = record.methods.binary_search_by_key(&method.token, |it| it.0).ok()?;
        Some(record.spell(&record.methods[at].1))
    }
}
