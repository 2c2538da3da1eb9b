//! Records of the instance pass, and recordings of real runs. Section kinds 64 to 79.
//!
//! A program's records belong to the module that holds its entry point. In all but its roots, a
//! generic argument that is a reference type is [`TypeId::CANON`], at any depth.

mod recording;
#[doc(hidden)]
pub mod roots;

use cilplan_model::{Def, Method, ModuleId, Token, TypeId, TypeList};
use serde::{Deserialize, Serialize};

pub use self::recording::{RecordedMethod, RecordedType, Recording, RecordingError};
use crate::container::Kind;
use crate::{Plan, Record, Renumber, Result};

pub(crate) const KINDS: &[Kind] = &[
    Kind::of::<Program>(),
    Kind::of::<Instance>(),
    Kind::of::<Preload>(),
    Kind::of::<Signature>(),
    Kind::of::<LoadEarly>(),
    Kind::of::<roots::RootCounts>(),
    Kind::of::<roots::Root>(),
    Kind::of::<roots::ExactSignature>(),
    Kind::of::<roots::ValueType>(),
    Kind::of::<roots::StrongName>(),
];

/// Marks a module as a program whose instances were planned.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Program {
    /// Whether a budget cut the search short, so that the least likely instances are missing.
    pub is_truncated: bool,
}

impl Record for Program {
    const KIND: u32 = 64;

    fn key(&self) -> u32 {
        0
    }

    fn renumber(&mut self, _: &mut dyn Renumber) {}
}

/// How an instance came into a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Origin {
    /// The entry point can reach it.
    Static,
    /// A recorded run compiled it, and the static search had not found it.
    Recorded,
    /// A recorded run compiled it, and the static search found it too.
    Both,
}

/// A closed generic method, or a method of a closed generic type, that a program can need.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Instance {
    /// Its place in the program's list, from 0. A start is likeliest to need the first.
    pub rank: u32,
    /// The method.
    pub method: Method,
    /// How it came into the plan.
    pub origin: Origin,
}

impl Instance {
    /// The instance at place `rank` of its list.
    pub fn new(rank: u32, method: Method, origin: Origin) -> Self {
        Self { rank, method, origin }
    }
}

impl Record for Instance {
    const KIND: u32 = 65;
    const PER_SECTION: usize = 1024;

    fn key(&self) -> u32 {
        self.rank
    }

    fn renumber(&mut self, ids: &mut dyn Renumber) {
        ids.method(&mut self.method);
    }
}

/// A method or instance that is worth compiling before the program asks for it, and safe to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Preload {
    /// Its turn, from 0.
    pub turn: u32,
    /// The method.
    pub method: Method,
    /// Whether no recording says that a start needs it. A busy machine skips such instances.
    pub is_guess: bool,
    /// Whether the method is virtual. .NET compiles such a one only once it has an entry point.
    pub is_virtual: bool,
    /// The modules that compiling it can load. It waits until the program has loaded them all.
    pub needs: Vec<ModuleId>,
}

impl Preload {
    /// An instance to compile in its `turn`, once the modules that it `needs` are loaded.
    pub fn new(turn: u32, method: Method, needs: Vec<ModuleId>) -> Self {
        Self { turn, method, is_guess: false, is_virtual: false, needs }
    }
}

impl Record for Preload {
    const KIND: u32 = 66;
    const PER_SECTION: usize = 1024;

    fn key(&self) -> u32 {
        self.turn
    }

    fn renumber(&mut self, ids: &mut dyn Renumber) {
        ids.method(&mut self.method);
        self.needs.iter_mut().for_each(|module| ids.module(module));
    }
}

/// Lets the startup hook load what a program's preloads need, rather than wait for it.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LoadEarly {
    /// The hook goes by the record alone. The field keeps it from having no bytes.
    pub is_on: bool,
}

impl Record for LoadEarly {
    const KIND: u32 = 68;

    fn key(&self) -> u32 {
        0
    }

    fn renumber(&mut self, _: &mut dyn Renumber) {}
}

/// The declared signature of a method that has instances. It belongs to the method's own module.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Signature {
    /// The method.
    pub token: Token,
    /// The return type.
    pub returns: TypeId,
    /// The types of the parameters, without `this`.
    pub parameters: TypeList,
}

impl Signature {
    /// The signature of the method `token`.
    pub fn new(token: Token, returns: TypeId, parameters: TypeList) -> Self {
        Self { token, returns, parameters }
    }
}

impl Record for Signature {
    const KIND: u32 = 67;
    const PER_SECTION: usize = 1024;

    fn key(&self) -> u32 {
        self.token.raw()
    }

    fn renumber(&mut self, ids: &mut dyn Renumber) {
        ids.ty(&mut self.returns);
        ids.list(&mut self.parameters);
    }
}

impl Plan {
    /// The modules whose instances were planned, in the order of [`Plan::modules`].
    pub fn programs(&self) -> Result<Vec<(ModuleId, &Program)>> {
        let program = |id| Ok(self.record(id, 0)?.map(|program| (id, program)));
        self.modules()
            .filter_map(|module| module.and_then(|it| program(it.id)).transpose())
            .collect()
    }

    /// The instances of a program, likeliest first.
    pub fn instances(&self, program: ModuleId) -> Result<Vec<Instance>> {
        self.read_records(program)
    }

    /// What the startup hook compiles for a program, in turn.
    pub fn preloads(&self, program: ModuleId) -> Result<Vec<Preload>> {
        self.read_records(program)
    }

    /// The signature of a method that has instances in this plan.
    pub fn signature(&self, method: Def) -> Result<Option<&Signature>> {
        self.record(method.module, method.token.raw())
    }
}
