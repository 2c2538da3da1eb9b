//! Running the steps of one method until nothing changes.
//!
//! An evaluation stops where it needs a summary that is not there yet, and goes on from that step
//! later. How often it stops has no bearing on its result.

use std::sync::Arc;

use cilplan_analyzer::Workspace;
use cilplan_analyzer::il::Body;
use cilplan_format::allocations::Reason;
use cilplan_model::Def;
use rustc_hash::FxHashMap;

use super::class::Fields;
use super::flow::{Exact, Flow, Op, Purpose, Scratch, Var};
use super::graph::{Escape, Graph, Node, NodeId, Nodes, OpIndex};
use super::summary::{Context, Leak, Place, Root, Store, Summary};
use super::tags::Screened;

/// The first sweep follows no call: what escapes all the same needs no summary.
const LOCAL_SWEEP: u32 = 1;

/// Why an evaluation has not come to its end.
pub(super) enum Halt {
    Needs(Context),
    Fails(Reason),
}

/// What becomes of a cell that holds nothing local when its address is passed to a call.
///
/// Such a cell mostly has nothing to do with what is watched, but can be passed on through a whole
/// program. To let it escape is sound, and matters only if something is then stored in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IdleCells {
    /// It will escape. None has yet.
    Unmet,
    /// Some have escaped. If a store now lets something watched escape, the evaluation starts over.
    Dropped,
    /// It is followed like any object.
    Followed,
}

/// Gives a summary if it is there.
pub(super) type Lookup<'a> = dyn FnMut(&Context) -> Option<Arc<Summary>> + 'a;

/// The objects that a variable may hold.
#[derive(Clone, Default)]
struct Contents {
    nodes: Nodes,
    read_in: u32,
}

pub(super) struct Evaluation<'w> {
    pub(super) workspace: &'w Workspace,
    pub(super) context: Context,
    pub(super) flow: Flow,
    pub(super) graph: Graph<'w>,
    /// The node of each site of the flow.
    pub(super) sites: Vec<NodeId>,
    /// The modules that it has relied on, and in the end all its effects.
    pub(super) summary: Summary,
    /// The step that is running, and its position among those of the watched components.
    pub(super) op: OpIndex,
    position: usize,
    purpose: Purpose,
    pub(super) cells: IdleCells,
    variables: Vec<Contents>,
    returned: Nodes,
    /// What the callees of each step allocate.
    fresh: FxHashMap<(OpIndex, Option<Exact>), NodeId>,
}

impl<'w> Evaluation<'w> {
    pub(super) fn new(workspace: &'w Workspace, method: Def) -> Self {
        Self {
            workspace,
            context: Context::of_verdicts(method, false),
            flow: Flow::default(),
            graph: Graph::default(),
            sites: Vec::new(),
            summary: Summary::default(),
            op: 0,
            position: 0,
            purpose: Purpose::Verdicts,
            cells: IdleCells::Followed,
            variables: Vec::new(),
            returned: Nodes::new(),
            fresh: FxHashMap::default(),
        }
    }

    /// Starts on another method. A context that follows no argument asks for its verdicts.
    pub(super) fn start(
        &mut self,
        context: Context,
        (body, screened): (&Body<'_>, &[Screened]),
        scratch: &mut Scratch,
    ) -> Result<(), Reason> {
        self.context = context;
        self.purpose = match context.followed {
            0 => Purpose::Verdicts,
            followed => Purpose::Summary(followed),
        };
        self.flow.translate(
            self.workspace,
            (context.method, body),
            (self.purpose, screened),
            scratch,
        )?;
        self.begin(if context.explains { IdleCells::Followed } else { IdleCells::Unmet });
        Ok(())
    }

    fn begin(&mut self, cells: IdleCells) {
        self.cells = cells;
        self.graph.reset(&self.flow.components.watched, self.flow.budget);
        self.variables.clear();
        self.variables.resize(self.flow.variables().len(), Contents::default());
        self.variables[Var::OUTSIDE.index()].nodes.push(NodeId::OUTSIDE);
        self.sites.clear();
        self.sites.resize(self.flow.sites.len(), NodeId::OUTSIDE);
        self.returned.clear();
        self.fresh.clear();
        self.summary = Summary::default();
        self.position = 0;
    }

    pub(super) fn run(&mut self, lookup: &mut Lookup<'_>) -> Result<(), Halt> {
        loop {
            while let Some(&(op, component)) = self.flow.components.steps.get(self.position) {
                if self.graph.is_watching(component) {
                    self.op = op;
                    self.step(component, lookup)?;
                }
                self.position += 1;
                if self.cells == IdleCells::Dropped && self.graph.has_lost_by_store {
                    self.begin(IdleCells::Followed);
                }
            }
            if self.graph.sweep != LOCAL_SWEEP && !self.graph.is_stale {
                return Ok(());
            }
            (self.position, self.graph.is_stale) = (0, false);
            self.graph.sweep += 1;
        }
    }

    #[inline]
    fn step(&mut self, component: u32, lookup: &mut Lookup<'_>) -> Result<(), Halt> {
        let op = self.flow.ops[self.op as usize];
        if self.graph.sweep == LOCAL_SWEEP {
            self.create(op, component);
            self.lose_if_unknown(op);
        } else if matches!(op, Op::Call { .. } | Op::Invoke { .. }) {
            let budget = self.graph.budget;
            self.call(op, lookup).inspect_err(|_| self.graph.budget = budget)?;
        }
        self.transfer(op);
        self.graph.budget.spend(1).map_err(Halt::Fails)
    }

    fn create(&mut self, op: Op, component: u32) {
        let (to, id) = match op {
            Op::Receive { to, argument } => {
                let mut node = Node::new(Place::at(Root::Argument(argument)));
                (node.exact, node.watched_in) = (self.context.exact(argument), Some(component));
                (to, self.graph.add(node))
            }
            Op::MakeCell { to } => {
                let mut node = self.object(None);
                node.is_cell = true;
                (to, self.graph.add(node))
            }
            Op::Allocate { to, site: index } => {
                let site = self.flow.sites[index as usize];
                let mut node = self.object(site.exact);
                node.watched_in = Some(component).filter(|_| self.purpose == Purpose::Verdicts);
                let id = self.graph.add(node);
                self.sites[index as usize] = id;
                if let Some(reason) = site.inherent_escape {
                    self.graph.escape(id, Escape::at(self.op, reason));
                }
                (to, id)
            }
            _ => return,
        };
        self.assign(to, &[id]);
    }

    #[inline]
    fn transfer(&mut self, op: Op) {
        match op {
            Op::Copy { to, from } => {
                let nodes = self.read(from);
                self.assign(to, &nodes);
            }
            Op::Load { to, from, field } => {
                let holders = self.read(from);
                let nodes = self.graph.load(&holders, field);
                self.assign(to, &nodes);
            }
            Op::Store { into, field, from } => {
                let (into, from) = (self.read(into), self.read(from));
                self.graph.store(&into, field, &from, self.op);
            }
            Op::Return { from } => {
                self.read(from)
                    .iter()
                    .for_each(|&id| _ = self.graph.include(&mut self.returned, id));
            }
            Op::Escape { from, reason } => {
                self.read(from)
                    .iter()
                    .for_each(|&id| self.graph.escape(id, Escape::at(self.op, reason)));
            }
            _ => {}
        }
    }

    fn object(&self, exact: Option<Exact>) -> Node<'w> {
        let mut node = Node::new(Place::at(Root::Fresh(exact)));
        node.exact = exact;
        node.fields = Some(match exact {
            Some(Exact::Class(class)) => &Fields::of(self.workspace, class).keys,
            _ => &[],
        });
        node
    }

    /// The node for the objects of one kind that the current call allocates.
    pub(super) fn fresh(&mut self, exact: Option<Exact>) -> NodeId {
        if let Some(&id) = self.fresh.get(&(self.op, exact)) {
            return id;
        }
        let id = self.graph.add(self.object(exact));
        self.fresh.insert((self.op, exact), id);
        id
    }

    pub(super) fn contents(&self, var: Var) -> &[NodeId] {
        &self.variables[var.index()].nodes
    }

    #[inline]
    pub(super) fn read(&mut self, var: Var) -> Nodes {
        let contents = &mut self.variables[var.index()];
        contents.read_in = self.graph.sweep;
        Nodes::from_slice(&contents.nodes)
    }

    #[inline]
    pub(super) fn assign(&mut self, to: Var, nodes: &[NodeId]) {
        let contents = &mut self.variables[to.index()];
        for &id in nodes {
            if self.graph.include(&mut contents.nodes, id) {
                self.graph.is_stale |= contents.read_in == self.graph.sweep;
            }
        }
    }

    /// What a caller needs to know of an evaluation that has come to its end.
    pub(super) fn summarize(&mut self) -> Result<Summary, Reason> {
        let arguments = || self.graph.ids().filter(|&id| self.graph.node(id).watched_in.is_some());
        if !arguments().any(|id| self.graph.is_local(id)) {
            return Ok(Summary::total(arguments().filter_map(|id| self.leak(id)).collect()));
        }
        if !self.flow.components.returned.iter().all(|&component| self.graph.is_watching(component))
        {
            self.returned.push(NodeId::OUTSIDE);
        }
        self.returned.iter().for_each(|&id| self.graph.expose(id));
        let mut summary = std::mem::take(&mut self.summary);
        summary.add_modules(&[self.context.method.module]);
        let graph = &self.graph;
        let name = |id| graph.node(if graph.is_local(id) { id } else { NodeId::OUTSIDE }).place;
        for id in graph.ids().skip(1) {
            let node = graph.node(id);
            // An object that escapes from the method that made it was never the caller's.
            let is_own = node.place.is_root() && matches!(node.place.root, Root::Fresh(_));
            if !is_own && !summary.has_leak(Place::at(node.place.root)) {
                summary.leaks.extend(self.leak(id));
            }
            for edge in node.edges.iter().take_while(|_| node.is_exposed) {
                summary.add_store(Store {
                    into: node.place,
                    field: edge.field,
                    from: name(edge.to),
                });
                summary.check_size()?;
            }
            summary.check_size()?;
        }
        for &id in &self.returned {
            summary.add_return(name(id));
            summary.check_size()?;
        }
        Ok(summary)
    }

    fn leak(&self, id: NodeId) -> Option<Leak> {
        let node = self.graph.node(id);
        let &Escape { reason, is_receiver, .. } = node.escape.as_ref()?;
        Some(Leak {
            place: node.place,
            reason,
            is_receiver,
            chain: self.context.explains.then(|| self.chain(id).as_slice().into()),
        })
    }
}
