//! The first tier: escape tags, after those of Go's compiler.
//!
//! Nearly every object escapes, and mostly in a plain way. One forward pass over a body finds such
//! ways, and at a call it consults the [`Tag`] of the callee's parameter, which the same pass
//! computes once. Only a method with a site left over goes on to the solver.
//!
//! This tier finds some of the ways out, where the solver must find all. It never proves anything,
//! so it needs no valid IL, and a mistake in it can cost a proof but cannot make one unsound.

mod calls;
mod frame;
mod locations;
mod scan;

use cilplan_analyzer::Workspace;
use cilplan_analyzer::il::Body;
use cilplan_format::allocations::Reason;
use cilplan_model::Def;
use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use self::locations::Flow;
use self::scan::{Buffers, Scan};
use super::evidence::callee_body;
use super::site::Allocation;

/// The most calls through which a parameter is followed.
const DEEPEST: usize = 24;

/// A site, with a way in which it escapes if one was found.
#[derive(Clone, Copy)]
pub(super) struct Screened {
    pub(super) allocation: Allocation,
    pub(super) escape: Option<Reason>,
    /// Whether it has no slot even if it stays local.
    has_variable_size: bool,
    /// Whether its class may settle a virtual call that another object is passed to.
    pub(super) settles_calls: bool,
}

impl Screened {
    /// Why it can have no proof, if that is clear.
    pub(super) fn reason(&self) -> Option<Reason> {
        self.escape.or(self.has_variable_size.then_some(Reason::VariableSize))
    }
}

/// A parameter of a method. `this` is the first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Parameter {
    method: Def,
    position: u16,
    /// Whether the caller may know the exact type of what it passes.
    may_be_exact: bool,
}

/// Some of what a method does with one parameter.
#[derive(Clone, Copy, Default)]
struct Tag {
    escape: Option<Reason>,
    /// How it gets into the result.
    result: Option<Flow>,
    /// Other arguments with which it escapes.
    sinks: [Option<Sink>; 2],
    /// The longest chain of calls that was followed to learn this.
    height: u8,
}

/// An argument that a parameter is stored in, or that decides a virtual call to which it is passed.
#[derive(Clone, Copy)]
struct Sink {
    position: u16,
    /// Whether that is something which the argument holds, rather than the argument itself.
    is_inside: bool,
    /// Why the parameter escapes if the argument has done so already.
    reason: Reason,
}

/// Why a parameter has no tag. Neither depends on where the search began, so threads agree.
#[derive(Clone, Copy)]
enum Untagged {
    /// It leads into a recursion, or through too many calls.
    Complex,
    /// The search is too deep, which says nothing of the parameters on the way.
    TooDeep,
}

/// The tags of one module's methods. `None` stands for [`Untagged::Complex`].
#[derive(Default)]
struct TagCache(DashMap<Parameter, Option<Tag>, FxBuildHasher>);

pub(super) struct Tagger<'w> {
    workspace: &'w Workspace,
    /// The parameters whose tags are being computed, outermost first.
    path: Vec<Parameter>,
    #[expect(clippy::vec_box, reason = "they move in and out of scans")]
    spare: Vec<Box<Buffers>>,
}

impl<'w> Tagger<'w> {
    pub(super) fn new(workspace: &'w Workspace) -> Self {
        Self { workspace, path: Vec::new(), spare: Vec::new() }
    }

    /// Replaces `sites` with those of a method, unless its code does not decode.
    pub(super) fn screen(
        &mut self,
        method: Def,
        body: &Body<'_>,
        sites: &mut Vec<Screened>,
    ) -> Option<()> {
        let mut buffers = self.spare.pop().unwrap_or_default();
        let outcome =
            Scan::run(self.workspace, (method, body), None, &mut buffers).map(|mut scan| {
                // A call that cannot be followed is left to the solver.
                _ = scan.follow_calls(|parameter| Ok(self.tag(parameter).unwrap_or_default()));
                sites.clear();
                sites.extend(scan.sites());
            });
        self.spare.push(buffers);
        outcome
    }

    fn tag(&mut self, parameter: Parameter) -> Result<Tag, Untagged> {
        let cache = &self.workspace.module(parameter.method.module).facts(TagCache::default).0;
        if let Some(known) = cache.get(&parameter) {
            return known.ok_or(Untagged::Complex);
        }
        if self.path.contains(&parameter) {
            return Err(Untagged::Complex);
        }
        if self.path.len() > DEEPEST {
            return Err(Untagged::TooDeep);
        }
        self.path.push(parameter);
        let tag = self.compute(parameter);
        self.path.pop();
        if !matches!(tag, Err(Untagged::TooDeep)) || self.path.is_empty() {
            cache.insert(parameter, tag.ok());
        }
        tag
    }

    fn compute(&mut self, parameter: Parameter) -> Result<Tag, Untagged> {
        let body = match callee_body(self.workspace, parameter.method) {
            Ok(body) => body,
            Err(reason) => return Ok(Tag { escape: Some(reason), ..Tag::default() }),
        };
        let (mut buffers, mut height) = (self.spare.pop().unwrap_or_default(), 0);
        let scan =
            Scan::run(self.workspace, (parameter.method, &body), Some(parameter), &mut buffers);
        let tag = scan.map_or(Ok(Tag::default()), |mut scan| {
            scan.follow_calls(|callee| match callee == parameter {
                true => Ok(Tag::default()),
                false => self.tag(callee).inspect(|tag| height = height.max(tag.height + 1)),
            })?;
            Ok(scan.tag())
        });
        self.spare.push(buffers);
        let is_shallow = usize::from(height) <= DEEPEST;
        tag.and_then(|tag| is_shallow.then_some(Tag { height, ..tag }).ok_or(Untagged::Complex))
    }
}
