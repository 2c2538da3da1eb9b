//! Which objects may hold which during one call of a method, and which of them escape.
//!
//! The graph only grows. An escaped node stands for no more than [`NodeId::OUTSIDE`] does: whatever
//! is stored in it escapes, and whatever is loaded from it is outside.

use std::sync::Arc;

use cilplan_format::allocations::Reason;
use cilplan_model::Def;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::budget::Budget;
use super::chain::Link;
use super::flow::{Exact, FieldKey};
use super::summary::{Place, Root};

/// Past this many, the caller's objects are told apart only by the root that they are reached from.
const DISTINCT_PLACES: usize = 12;

/// Past this many edges of a node, it no longer matters which field holds what is outside.
const DISTINCT_EDGES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct NodeId(u32);

impl NodeId {
    pub(super) const OUTSIDE: Self = Self(0);

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

pub(super) type Nodes = SmallVec<[NodeId; 4]>;

/// The index of a step of the method's flow.
pub(super) type OpIndex = u32;

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) field: FieldKey,
    pub(super) to: NodeId,
    op: OpIndex,
}

/// The first way in which a node was found to escape.
#[derive(Clone)]
pub(super) struct Escape {
    pub(super) reason: Reason,
    pub(super) op: OpIndex,
    pub(super) cause: Cause,
    /// Whether it was the receiver of a call that its exact type could settle.
    pub(super) is_receiver: bool,
}

impl Escape {
    pub(super) fn at(op: OpIndex, reason: Reason) -> Self {
        Self { reason, op, cause: Cause::Instruction, is_receiver: false }
    }
}

#[derive(Clone)]
pub(super) enum Cause {
    Instruction,
    /// It was stored in this node, which escapes.
    StoredIn(NodeId),
    /// A callee got it, as an argument or inside one, and did this with it.
    Callee {
        method: Def,
        is_argument: bool,
        chain: Option<Arc<[Link]>>,
    },
}

pub(super) struct Node<'w> {
    pub(super) place: Place,
    pub(super) exact: Option<Exact>,
    /// The fields that it is known to have. Any other is reached by a cast that is not to be
    /// trusted, and may be any of them.
    pub(super) fields: Option<&'w [FieldKey]>,
    pub(super) edges: SmallVec<[Edge; 2]>,
    pub(super) escape: Option<Escape>,
    pub(super) is_cell: bool,
    /// Whether the caller can reach it, so that a store through an alias can change it.
    pub(super) is_exposed: bool,
    /// Its component, if its fate is what the analysis is for.
    pub(super) watched_in: Option<u32>,
    read_in: u32,
}

impl Node<'_> {
    pub(super) fn new(place: Place) -> Self {
        Self {
            place,
            exact: None,
            fields: None,
            edges: SmallVec::new(),
            escape: None,
            is_cell: false,
            is_exposed: !matches!(place.root, Root::Fresh(_)) || !place.is_root(),
            watched_in: None,
            read_in: 0,
        }
    }

    fn key(&self, field: FieldKey) -> FieldKey {
        if self.fields.is_none_or(|known| known.contains(&field)) { field } else { FieldKey::ANY }
    }
}

#[derive(Default)]
pub(super) struct Graph<'w> {
    pub(super) nodes: Vec<Node<'w>>,
    /// The number of this pass over the method, from 1.
    pub(super) sweep: u32,
    /// Whether something has changed since this sweep read it.
    pub(super) is_stale: bool,
    /// Set when a store lets something escape that is watched, or that the caller can reach.
    pub(super) has_lost_by_store: bool,
    /// For each component, how many of its watched nodes have not escaped.
    watched: Vec<u32>,
    pub(super) budget: Budget,
    places: FxHashMap<Place, NodeId>,
    edges: FxHashSet<(NodeId, FieldKey, NodeId)>,
    pending: Vec<NodeId>,
}

impl<'w> Graph<'w> {
    pub(super) fn reset(&mut self, watched: &[u32], budget: Budget) {
        watched.clone_into(&mut self.watched);
        self.nodes.clear();
        self.places.clear();
        self.edges.clear();
        (self.sweep, self.is_stale, self.budget) = (1, false, budget);
        let escape = Some(Escape::at(0, Reason::Stored));
        self.add(Node { escape, ..Node::new(Place::at(Root::Outside)) });
    }

    pub(super) fn add(&mut self, node: Node<'w>) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() as u32 - 1)
    }

    pub(super) fn node(&self, id: NodeId) -> &Node<'w> {
        &self.nodes[id.index()]
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    pub(super) fn is_watching(&self, component: u32) -> bool {
        self.watched[component as usize] > 0
    }

    pub(super) fn is_local(&self, id: NodeId) -> bool {
        self.node(id).escape.is_none()
    }

    /// Whether a node is a local cell that holds nothing local, and that no caller can reach.
    pub(super) fn is_idle_cell(&self, id: NodeId) -> bool {
        let node = self.node(id);
        node.is_cell
            && self.is_local(id)
            && !node.is_exposed
            && node.edges.iter().all(|edge| !self.is_local(edge.to))
    }

    /// Adds a node to a set, and tells whether it is new there.
    #[inline]
    pub(super) fn include(&mut self, set: &mut Nodes, id: NodeId) -> bool {
        self.budget.charge(1 + set.len() / 8);
        let is_new = !set.contains(&id);
        if is_new {
            set.push(id);
        }
        is_new
    }

    /// What a field of some nodes may hold.
    pub(super) fn load(&mut self, from: &[NodeId], field: FieldKey) -> Nodes {
        let mut found = Nodes::new();
        from.iter().for_each(|&id| self.read(id, field, |place, key| place.then(key), &mut found));
        found
    }

    /// All that can be reached from some nodes, in one step or more.
    pub(super) fn reach(&mut self, from: &[NodeId]) -> Nodes {
        let mut found = Nodes::new();
        from.iter().for_each(|&id| self.read(id, FieldKey::ANY, |it, _| it.beyond(), &mut found));
        let mut next = 0;
        while let Some(&id) = found.get(next) {
            self.read(id, FieldKey::ANY, |it, _| it.beyond(), &mut found);
            next += 1;
        }
        found
    }

    /// Adds what one node holds. `name` gives the place of what the caller may have put there.
    fn read(
        &mut self,
        id: NodeId,
        field: FieldKey,
        name: impl Fn(Place, FieldKey) -> Place,
        found: &mut Nodes,
    ) {
        let node = &mut self.nodes[id.index()];
        if node.escape.is_some() || self.budget.spend(node.edges.len() / 4).is_err() {
            self.include(found, NodeId::OUTSIDE);
            return;
        }
        node.read_in = self.sweep;
        let (key, place, is_exposed) = (node.key(field), node.place, node.is_exposed);
        for index in 0..node.edges.len() {
            let edge = self.node(id).edges[index];
            if edge.field.may_be(key) {
                self.include(found, edge.to);
            }
        }
        if is_exposed {
            let unseen = self.at_place(name(place, key));
            self.include(found, unseen);
        }
    }

    fn at_place(&mut self, mut place: Place) -> NodeId {
        if self.places.len() >= DISTINCT_PLACES && !self.places.contains_key(&place) {
            place = Place::at(place.root).beyond();
        }
        let next = NodeId(self.nodes.len() as u32);
        let id = *self.places.entry(place).or_insert(next);
        if id == next { self.add(Node::new(place)) } else { id }
    }

    pub(super) fn store(&mut self, into: &[NodeId], field: FieldKey, from: &[NodeId], op: OpIndex) {
        let most_added = into.len().saturating_mul(from.len());
        self.budget.keep(self.edges.len().saturating_add(most_added));
        if self.budget.spend(most_added).is_err() {
            return;
        }
        for &holder in into {
            from.iter().for_each(|&held| self.connect(holder, field, held, op));
        }
    }

    fn connect(&mut self, holder: NodeId, field: FieldKey, held: NodeId, op: OpIndex) {
        if !self.is_local(holder) {
            if self.is_local(held) {
                self.escape(held, self.escape_with(holder, op));
            }
            return;
        }
        let to = if self.is_local(held) { held } else { NodeId::OUTSIDE };
        let node = &mut self.nodes[holder.index()];
        let is_crowded = to == NodeId::OUTSIDE && node.edges.len() >= DISTINCT_EDGES;
        let field = if is_crowded { FieldKey::ANY } else { node.key(field) };
        if self.edges.insert((holder, field, to)) {
            node.edges.push(Edge { field, to, op });
            self.is_stale |= node.read_in == self.sweep;
            if node.is_exposed {
                self.expose(to);
            }
        }
    }

    /// How what `op` stored in `holder` escapes.
    fn escape_with(&self, holder: NodeId, op: OpIndex) -> Escape {
        let node = self.node(holder);
        let reason = match &node.escape {
            _ if holder == NodeId::OUTSIDE => return Escape::at(op, Reason::Stored),
            Some(escape) if node.is_cell => escape.reason,
            _ => Reason::Held,
        };
        Escape { cause: Cause::StoredIn(holder), ..Escape::at(op, reason) }
    }

    /// Lets a node escape, with all that it holds.
    pub(super) fn escape(&mut self, id: NodeId, escape: Escape) {
        self.budget.charge(1);
        if !self.is_local(id) {
            return;
        }
        self.mark_escaped(id, escape);
        while let Some(holder) = self.pending.pop() {
            for edge in std::mem::take(&mut self.nodes[holder.index()].edges) {
                if self.is_local(edge.to) {
                    self.mark_escaped(edge.to, self.escape_with(holder, edge.op));
                }
            }
        }
    }

    fn mark_escaped(&mut self, id: NodeId, escape: Escape) {
        let node = &mut self.nodes[id.index()];
        self.has_lost_by_store |= matches!(escape.reason, Reason::Stored | Reason::Held)
            && (node.watched_in.is_some() || node.is_exposed);
        node.escape = Some(escape);
        if let Some(component) = node.watched_in {
            self.watched[component as usize] -= 1;
        }
        self.is_stale |= node.read_in == self.sweep;
        self.pending.push(id);
    }

    /// Lets the caller reach a node, and all that it holds.
    pub(super) fn expose(&mut self, id: NodeId) {
        self.pending.push(id);
        while let Some(id) = self.pending.pop() {
            let node = &mut self.nodes[id.index()];
            if !std::mem::replace(&mut node.is_exposed, true) {
                self.is_stale |= node.read_in == self.sweep;
                self.pending.extend(node.edges.iter().map(|edge| edge.to));
            }
        }
    }
}
