//! The instances that Mono's AOT compiler would miss, with all that it takes to name them in IL.

use cilplan_model::{Def, Method, Token, TypeList};
use serde::{Deserialize, Serialize};

use crate::{Record, Renumber};

/// Marks a program whose roots were planned, and says why its other instances need none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RootCounts {
    /// Instances over reference types alone.
    pub shared: u64,
    /// Instances that Mono's compiler finds by itself.
    pub found_by_mono: u64,
    /// Instances with a type that is unresolved, or of which only `Canon` is known.
    pub unknown: u64,
    /// Whether a budget cut the search short.
    pub is_truncated: bool,
}

impl Record for RootCounts {
    const KIND: u32 = 72;

    fn key(&self) -> u32 {
        0
    }

    fn renumber(&mut self, _: &mut dyn Renumber) {}
}

/// An instance with its exact arguments. It belongs to the program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Root {
    /// Its place in the program's list, from 0.
    pub rank: u32,
    pub method: Method,
    /// What a call of it takes off the stack, with `Canon` for an object and `nint` for an address.
    pub operands: TypeList,
}

impl Record for Root {
    const KIND: u32 = 73;
    const PER_SECTION: usize = 1024;

    fn key(&self) -> u32 {
        self.rank
    }

    fn renumber(&mut self, ids: &mut dyn Renumber) {
        ids.method(&mut self.method);
        ids.list(&mut self.operands);
    }
}

/// The signature blob of a root's method, custom modifiers and all. It belongs to its module.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExactSignature {
    pub token: Token,
    /// For each token in the blob, the bytes since the last one and the type that it names.
    pub runs: Vec<(Vec<u8>, Def)>,
    /// The bytes after the last token.
    pub rest: Vec<u8>,
}

impl Record for ExactSignature {
    const KIND: u32 = 74;
    const PER_SECTION: usize = 1024;

    fn key(&self) -> u32 {
        self.token.raw()
    }

    fn renumber(&mut self, ids: &mut dyn Renumber) {
        self.runs.iter_mut().for_each(|(_, ty)| ids.def(ty));
    }
}

/// Says that a type which a [`Root`] mentions is a value type. It belongs to the type's module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ValueType(pub Token);

impl Record for ValueType {
    const KIND: u32 = 75;
    const PER_SECTION: usize = 1024;

    fn key(&self) -> u32 {
        self.0.raw()
    }

    fn renumber(&mut self, _: &mut dyn Renumber) {}
}

/// The public key token of a module that a root mentions, if it has a strong name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StrongName(pub [u8; 8]);

impl Record for StrongName {
    const KIND: u32 = 76;

    fn key(&self) -> u32 {
        0
    }

    fn renumber(&mut self, _: &mut dyn Renumber) {}
}
