//! What one input reaches in itself and in other packages, and how.
//!
//! Every input has searches of its own, since what an object does for it depends on the calls that
//! it makes. So they mark bits over the summaries in place, where the dependency engine would
//! first copy each edge into its graph.

use cilplan_analyzer::Workspace;
use cilplan_analyzer::calls::Reason;
use cilplan_model::{Def, ModuleId, Table};
use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::roots::is_public;
use super::site::Site;
use super::summary::{Link, Slot, Summary};
use super::{Capability, Roots, Trigger};

/// A method or class that was reached.
#[derive(Clone, Copy)]
struct Visit {
    link: Link,
    /// The place of the visit that led to it. A root has its own.
    from: u32,
    /// The place of its module in [`Search::modules`].
    module: u32,
}

/// A breadth-first search. A virtual method runs once its object is made and its slot is called.
struct Search<'a> {
    workspace: &'a Workspace,
    roots: Roots<'a>,
    /// The modules so far, each with what is marked in it. The first is the input.
    modules: Vec<(&'a Summary, FixedBitSet)>,
    places: FxHashMap<ModuleId, u32>,
    visits: Vec<Visit>,
    called: FxHashSet<Slot>,
    /// The methods of the objects so far, by the slots that have yet to be called.
    waiting: FxHashMap<Slot, SmallVec<[Visit; 1]>>,
    /// The sites so far, each with the place of its visit.
    sites: Vec<(&'a Site, u32)>,
}

impl<'a> Search<'a> {
    fn new(workspace: &'a Workspace, module: ModuleId, roots: Roots<'a>) -> Self {
        let mut search = Self {
            workspace,
            roots,
            modules: Vec::new(),
            places: FxHashMap::default(),
            visits: Vec::new(),
            called: FxHashSet::default(),
            waiting: FxHashMap::default(),
            sites: Vec::new(),
        };
        search.add_module(module, Summary::of_input(workspace, module));
        search
    }

    fn add_module(&mut self, module: ModuleId, summary: &'a Summary) -> u32 {
        let place = self.modules.len() as u32;
        self.modules.push((summary, FixedBitSet::with_capacity(summary.len())));
        self.places.insert(module, place);
        place
    }

    /// Finds all that some more methods and classes of the input reach.
    fn extend(&mut self, starts: impl IntoIterator<Item = Def>) {
        let mut next = self.visits.len();
        for def in starts {
            let link = Link::new(def, Reason::Runtime, None);
            self.mark(Visit { link, from: self.visits.len() as u32, module: 0 });
        }
        while let Some(&visit) = self.visits.get(next) {
            self.follow(visit, next as u32);
            next += 1;
        }
    }

    fn follow(&mut self, Visit { link: Link { to: def, .. }, module, .. }: Visit, from: u32) {
        let summary = self.modules[module as usize].0;
        let (links, sites) = summary.get(def.token);
        sites.iter().for_each(|site| self.sites.push((site, from)));
        if let Some(slot) = summary.slot(def.token).filter(|&it| self.called.insert(it)) {
            self.waiting.remove(&slot).into_iter().flatten().for_each(|visit| self.mark(visit));
        }
        for &link in links {
            let module = if link.to.module == def.module { module } else { self.enter(link, from) };
            let visit = Visit { link, from, module };
            let slot = (link.reason == Reason::Dispatch).then(|| summary.slot(link.to.token));
            match slot.flatten().filter(|it| !self.called.contains(it)) {
                Some(slot) => self.waiting.entry(slot).or_default().push(visit),
                None => self.mark(visit),
            }
        }
    }

    /// The place of the module that a link leads into. The first one runs its initializer.
    fn enter(&mut self, link: Link, from: u32) -> u32 {
        self.places.get(&link.to.module).copied().unwrap_or_else(|| {
            let summary = Summary::of_dependency(self.workspace, link.to.module);
            let module = self.add_module(link.to.module, summary);
            if let Some(initializer) = self.workspace.module_initializer(link.to.module) {
                let link = Link::new(initializer, Reason::ModuleInitializer, link.offset());
                self.mark(Visit { link, from, module });
            }
            module
        })
    }

    #[inline]
    fn mark(&mut self, visit: Visit) {
        let (summary, marks) = &mut self.modules[visit.module as usize];
        let place = summary.place(visit.link.to.token);
        if place < marks.len() && !marks.put(place) && self.roots.admits(visit.link.to) {
            self.visits.push(visit);
        }
    }
}

/// What one input reaches.
pub(crate) struct Reach<'a> {
    pub(crate) module: ModuleId,
    search: Search<'a>,
    /// How many of the visits its module initializer accounts for.
    on_load: u32,
}

/// A site that an input reaches.
#[derive(Clone, Copy)]
pub(crate) struct Reached<'a> {
    pub(crate) site: &'a Site,
    /// Whether it lies in the input itself.
    pub(crate) is_direct: bool,
    /// Whether the input's module initializer reaches it.
    pub(crate) is_on_load: bool,
    visit: u32,
}

/// One method on the way to a site.
pub(super) struct Hop {
    pub(super) method: Def,
    pub(super) link: Link,
    /// The method that it leads to, which the link may do by way of an object.
    pub(super) next: Def,
}

impl<'a> Reach<'a> {
    pub(crate) fn new(workspace: &'a Workspace, module: ModuleId, roots: Roots<'a>) -> Self {
        let methods = roots.methods(workspace, module);
        let mut search = Search::new(workspace, module, roots);
        search.extend(workspace.module_initializer(module).filter(|_| !methods.is_empty()));
        let on_load = search.visits.len() as u32;
        // A path best starts where the user comes in: at a program's entry, or a library's API.
        match workspace.module(module).image().entry_point() {
            _ if matches!(roots, Roots::Named(_)) => {}
            Some(entry_point) => search.extend([Def::new(module, entry_point)]),
            None => search.extend(methods.iter().copied().filter(|&it| is_public(workspace, it))),
        }
        search.extend(methods);
        Self { module, search, on_load }
    }

    /// The sites of each capability that the input has. Those that run on load come first, then its
    /// own, and among equals the nearest.
    pub(crate) fn by_capability(&self) -> Vec<(Capability, Vec<Reached<'a>>)> {
        let mut all: Vec<_> = Capability::ALL.iter().map(|&it| (it, Vec::new())).collect();
        for &(site, visit) in &self.search.sites {
            let (is_direct, is_on_load) = (site.method.module == self.module, visit < self.on_load);
            all[site.capability as usize].1.push(Reached { site, is_direct, is_on_load, visit });
        }
        all.retain(|(_, sites)| sites.iter().any(|it| it.site.is_use()));
        for (_, sites) in &mut all {
            sites.sort_by_key(|it| (!it.site.is_use(), !it.is_on_load, !it.is_direct));
        }
        all
    }

    /// The capabilities that a trigger reaches.
    pub(super) fn triggered_by(&self, trigger: Trigger) -> FxHashSet<Capability> {
        let Search { workspace, roots, .. } = self.search;
        let mut search = Search::new(workspace, self.module, roots);
        search.extend(trigger.roots(workspace, self.module));
        search.sites.iter().filter(|it| it.0.is_use()).map(|it| it.0.capability).collect()
    }

    /// A shortest way to the method that holds a site.
    pub(super) fn path_to(&self, reached: Reached<'_>) -> Vec<Hop> {
        let visits = &self.search.visits;
        let (mut hops, mut place, mut next) = (Vec::new(), reached.visit, reached.site.method);
        while let Visit { link, from, .. } = visits[place as usize]
            && from != place
        {
            let method = visits[from as usize].link.to;
            if method.token.is(Table::MethodDef) {
                hops.push(Hop { method, link, next });
                next = method;
            }
            place = from;
        }
        hops.reverse();
        hops
    }
}
