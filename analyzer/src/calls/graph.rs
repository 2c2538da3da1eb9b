//! The calls of one group.

use std::sync::OnceLock;

use cilplan_model::{Def, Method, ModuleId, Table, Type, TypeId};
use dashmap::DashMap;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::entries::{Entries, base_class, entries, flags};
use super::overlap::{self, may_overlap};
use super::subtypes::descendants;
use super::{Callee, Implementation, Node, Reachability, Targets, Unfollowed};
use crate::metadata::rows;
use crate::{Dispatch, Workspace};

/// A receiver with more subtypes than this narrows no call. Otherwise each class of a deep hierarchy
/// could have a list as long as the hierarchy.
const MOST_SUBTYPES: usize = 64;

/// Where execution can begin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Roots {
    /// At any method, as in a library. Any class can be a receiver.
    #[default]
    Everything,
    /// At the inputs' entry points. Only a class that they allocate can be a receiver.
    EntryPoints,
}

impl Roots {
    /// The roots that an `--entry-point` flag asks for.
    pub fn entry_points_if(flag: bool) -> Self {
        if flag { Self::EntryPoints } else { Self::Everything }
    }
}

/// The calls among some inputs and all that they reference. Threads may share it.
pub struct CallGraph<'w> {
    workspace: &'w Workspace,
    inputs: Vec<ModuleId>,
    closure: OnceLock<Vec<ModuleId>>,
    reachable: Option<Reachability>,
    /// Whether each receiver so far has few enough subtypes.
    narrow: DashMap<Def, bool, FxBuildHasher>,
    /// Where in `answers` each question so far is answered.
    places: DashMap<Question, usize, FxBuildHasher>,
    answers: boxcar::Vec<Answer>,
}

/// About a virtual method and its receiver's class.
type Question = (Def, Def, Instances);

/// The instances of the method's type that a question is about.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Instances {
    /// All that any class has.
    All,
    /// Those that a call on this one can meet.
    Fitting(TypeId),
    /// These. Calls that meet the same ones share an answer, which can be as long as they are many.
    Among(Vec<TypeId>),
}

#[derive(Default)]
struct Answer {
    implementations: Vec<Implementation>,
    /// The instances that they are for, each once and with its head.
    instances: IndexMap<TypeId, Option<u64>, FxBuildHasher>,
    is_partial: bool,
}

impl<'w> CallGraph<'w> {
    /// With [`Roots::EntryPoints`] this walks the whole program. Otherwise it costs nothing yet.
    pub fn new(workspace: &'w Workspace, inputs: &[ModuleId], roots: Roots) -> Self {
        let of_program = || {
            let entry_point =
                |&it: &ModuleId| Some(Def::new(it, workspace.module(it).image().entry_point()?));
            let entry_points: Vec<_> = inputs.iter().filter_map(entry_point).collect();
            Reachability::new(workspace, &entry_points)
        };
        Self {
            workspace,
            inputs: inputs.to_vec(),
            closure: OnceLock::new(),
            reachable: (roots == Roots::EntryPoints).then(of_program),
            narrow: DashMap::default(),
            places: DashMap::default(),
            answers: boxcar::Vec::new(),
        }
    }

    /// Where execution can begin.
    pub fn roots(&self) -> Roots {
        Roots::entry_points_if(self.reachable.is_some())
    }

    /// Whether anything can run at all. With [`Roots::EntryPoints`], some input must have one.
    pub fn has_roots(&self) -> bool {
        self.reachable.as_ref().is_none_or(|it| it.graph().nodes().len() > 0)
    }

    /// Whether a method can run, or a type or its field can be used. True of any other row.
    pub fn reaches(&self, def: Def) -> bool {
        self.reachable.as_ref().is_none_or(|it| match def.token.table() {
            Some(Table::MethodDef | Table::TypeDef) => {
                it.graph().id(Node::of_member(def)).is_some()
            }
            Some(Table::Field) => it.graph().id(Node::Type(self.workspace.owner(def))).is_some(),
            _ => true,
        })
    }

    /// The methods and types that the entry points reach, references included, the nearest first.
    /// Empty with [`Roots::Everything`].
    pub fn reached(&self) -> impl Iterator<Item = Def> {
        self.reachable.iter().flat_map(|it| it.graph().nodes()).filter_map(|it| it.1.member())
    }

    /// The method or type that led to `def`, the one that led to that, and so on back to an entry
    /// point. Empty with [`Roots::Everything`].
    pub fn path_to(&self, def: Def) -> impl Iterator<Item = Def> {
        self.reachable.iter().map(Reachability::graph).flat_map(move |graph| {
            let causes = graph.id(Node::of_member(def)).into_iter().flat_map(|it| graph.causes(it));
            causes.filter_map(|it| graph.node(it).member())
        })
    }

    /// The methods that the program's virtual calls run for a receiver of this class, in terms of
    /// the class's parameters. Empty with [`Roots::Everything`].
    pub fn dispatched_on(&self, class: Def) -> &[Method] {
        self.reachable.as_ref().and_then(|it| it.dispatched_on(class)).unwrap_or_default()
    }

    /// What a call can run.
    pub fn targets(&self, callee: Callee) -> Targets<'_> {
        let unknown = |why| Targets { unfollowed: Some(why), ..Targets::default() };
        match callee {
            Callee::Pointer => unknown(Unfollowed::Pointer),
            Callee::Exact(method) | Callee::Virtual(method) if !method.def.is_resolved() => {
                // The runtime provides the methods of an array, and they call nothing.
                match self.workspace.types().get(method.owner) {
                    Type::Vector(_) | Type::Array(..) => Targets::default(),
                    _ => unknown(Unfollowed::Unresolved),
                }
            }
            Callee::Exact(method) | Callee::Virtual(method)
                if self.invokes_delegate(method.def) =>
            {
                unknown(Unfollowed::Delegate)
            }
            Callee::Exact(method) => Targets { exact: Some(method.def), ..Targets::default() },
            Callee::Virtual(method) => self.targets_on(self.workspace.owner(method.def), method),
        }
    }

    /// The class or interface to ask [`targets_on`](Self::targets_on) about, for a receiver that is
    /// declared as `class`: that one if it narrows the call, or else the method's own.
    pub fn receiver(&self, class: Def, method: Def) -> Def {
        let (workspace, owner) = (self.workspace, self.workspace.owner(method));
        let has_few_subtypes = || {
            let known = self.narrow.get(&class).map(|it| *it);
            known.unwrap_or_else(|| {
                let mut subtypes = descendants(workspace, self.modules(), class).skip(1);
                let is_narrow = subtypes.nth(MOST_SUBTYPES).is_none();
                *self.narrow.entry(class).or_insert(is_narrow)
            })
        };
        let narrows = class != owner
            && has_few_subtypes()
            && workspace.dispatch_all(class, method).iter().all(|it| it.method().is_some());
        if narrows { class } else { owner }
    }

    /// References come first, so that an input is named only for what it adds to them.
    fn modules(&self) -> &[ModuleId] {
        self.closure.get_or_init(|| {
            self.workspace.closure(self.inputs.iter().copied()).into_iter().rev().collect()
        })
    }

    fn invokes_delegate(&self, method: Def) -> bool {
        let row = self.workspace.metadata(method).row::<rows::MethodDef>(method.token);
        !row.impl_flags().is_il()
            && (row.name() == "Invoke" || row.name() == "BeginInvoke")
            && self.workspace.is_delegate(self.workspace.owner(method))
    }

    /// What a virtual call can run on a `receiver` or one of its subtypes.
    pub fn targets_on(&self, receiver: Def, method: Method) -> Targets<'_> {
        let question = |instances| (method.def, receiver, instances);
        let place = self.remember(question(Instances::Fitting(method.owner)), || {
            let find_all = || self.answers.push(self.dispatch_from(receiver, method.def));
            let all = &self.answers[self.remember(question(Instances::All), find_all)];
            let head = overlap::head(self.workspace, method.owner);
            let fitting: IndexSet<_, FxBuildHasher> = (all.instances.iter())
                .filter(|it| head.zip(*it.1).is_none_or(|(a, b)| a == b))
                .map(|it| *it.0)
                .filter(|&it| may_overlap(self.workspace, method.owner, it))
                .collect();
            self.remember(question(Instances::Among(fitting.iter().copied().collect())), || {
                let mut seen = FxHashSet::default();
                let implementations = (all.implementations.iter().copied())
                    .filter(|it| fitting.contains(&it.instance) && seen.insert(it.method))
                    .collect();
                self.answers.push(Answer {
                    implementations,
                    is_partial: all.is_partial,
                    ..Answer::default()
                })
            })
        });
        let answer = &self.answers[place];
        let unfollowed = match answer.is_partial {
            true => Some(Unfollowed::UnknownReceiver),
            false => answer.implementations.is_empty().then_some(Unfollowed::NoImplementation),
        };
        Targets { exact: None, implementations: &answer.implementations, unfollowed }
    }

    /// The place of an answer. Of threads that race for one, all get the same.
    fn remember(&self, question: Question, answer: impl FnOnce() -> usize) -> usize {
        let known = self.places.get(&question).map(|place| *place);
        known.unwrap_or_else(|| {
            let place = answer();
            *self.places.entry(question).or_insert(place)
        })
    }

    fn dispatch_from(&self, receiver: Def, method: Def) -> Answer {
        let (workspace, owner) = (self.workspace, self.workspace.owner(method));
        let (mut answer, mut seen) = (Answer::default(), FxHashSet::default());
        let mut tables = FxHashMap::<Def, Entries>::default();
        let mut add = |method: Def, class, instance| {
            if !flags(workspace, method).is_abstract() && seen.insert((method, instance)) {
                answer
                    .instances
                    .entry(instance)
                    .or_insert_with(|| overlap::head(workspace, instance));
                answer.implementations.push(Implementation { method, class, instance });
            }
        };
        if self.reachable.is_none() && receiver == owner {
            // In a library, a class that is not in sight may take an interface's default.
            add(method, owner, TypeId::UNKNOWN);
        }
        for class in descendants(workspace, self.modules(), receiver) {
            let of_base = base_class(workspace, class).and_then(|base| tables.get(&base));
            let entries = entries(workspace, class, method, of_base);
            if self.reachable.as_ref().is_none_or(|it| it.dispatched_on(class).is_some()) {
                for entry in &entries {
                    match entry.dispatch {
                        Dispatch::To(target) => add(target.def, class, entry.instance),
                        Dispatch::Unknown => answer.is_partial |= !workspace.is_interface(class),
                        Dispatch::NotImplemented => {}
                    }
                }
            }
            tables.insert(class, entries);
        }
        answer
    }
}
