//! The places that objects flow between in one body, and which of them have escaped.

use cilplan_format::allocations::Reason;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Location(u32);

/// What a location stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// The objects of the site with this index.
    Site(u32),
    /// The parameter that is being tagged.
    Parameter,
    /// Another argument, or what that holds.
    Argument { position: u16, is_inside: bool },
    /// A variable whose address is taken, or a struct.
    Cell,
    /// The result of a call, or values from different paths.
    Temporary,
}

/// How one location is in another, which decides why it escapes when that does.
#[derive(Clone, Copy)]
pub(super) enum Flow {
    /// It is copied there, and shares the other's reason.
    Copied,
    /// It has this reason of its own.
    Because(Reason),
}

impl Flow {
    pub(super) fn reason(self, of_container: Reason) -> Reason {
        if let Self::Because(reason) = self { reason } else { of_container }
    }
}

struct State {
    kind: Kind,
    escape: Option<Reason>,
    /// Whether the scan is about it.
    is_subject: bool,
    /// Whether it is or holds a subject.
    is_watched: bool,
    /// The latest of the edges into it.
    last_edge: Option<u32>,
}

#[derive(Clone, Copy)]
struct Edge {
    from: Location,
    flow: Flow,
    previous: Option<u32>,
}

#[derive(Default)]
pub(super) struct Locations {
    states: Vec<State>,
    edges: Vec<Edge>,
    /// What the latest escape took with it.
    escaped: Vec<Location>,
    /// How many subjects have not escaped.
    open: u32,
}

impl Locations {
    pub(super) fn clear(&mut self) {
        self.states.clear();
        self.edges.clear();
        self.open = 0;
    }

    pub(super) fn add(&mut self, kind: Kind, is_subject: bool) -> Location {
        let is_watched = is_subject;
        self.open += u32::from(is_subject);
        self.states.push(State { kind, escape: None, is_subject, is_watched, last_edge: None });
        Location(self.states.len() as u32 - 1)
    }

    /// Adds an argument, and after it what that holds.
    pub(super) fn add_argument(&mut self, position: u16) -> Location {
        let argument = self.add(Kind::Argument { position, is_inside: false }, false);
        self.add(Kind::Argument { position, is_inside: true }, false);
        argument
    }

    /// The location that stands for what is loaded from another.
    pub(super) fn inside(&self, location: Location) -> Location {
        let is_argument = matches!(self.kind(location), Kind::Argument { is_inside: false, .. });
        Location(location.0 + u32::from(is_argument))
    }

    pub(super) fn all(&self) -> impl Iterator<Item = Location> + use<> {
        (0..self.states.len() as u32).map(Location)
    }

    pub(super) fn kind(&self, location: Location) -> Kind {
        self.states[location.0 as usize].kind
    }

    pub(super) fn escape_of(&self, location: Location) -> Option<Reason> {
        self.states[location.0 as usize].escape
    }

    pub(super) fn take_escape(&mut self, location: Location) -> Option<Reason> {
        self.states[location.0 as usize].escape.take()
    }

    /// Whether all that the scan is about has escaped, so far.
    pub(super) fn is_settled(&self) -> bool {
        self.open == 0
    }

    pub(super) fn is_local(&self, location: Location) -> bool {
        self.escape_of(location).is_none()
    }

    /// Whether its fate is still open, and matters.
    pub(super) fn is_pending(&self, location: Location) -> bool {
        self.is_local(location) && self.states[location.0 as usize].is_watched
    }

    /// Notes that `from` escapes if `to` does.
    pub(super) fn connect(&mut self, from: Location, to: Location, flow: Flow) {
        if let Some(reason) = self.escape_of(to) {
            return self.escape(from, flow.reason(reason));
        }
        if self.is_local(from) {
            let is_watched = self.is_pending(from);
            let state = &mut self.states[to.0 as usize];
            state.is_watched |= is_watched;
            let previous = state.last_edge.replace(self.edges.len() as u32);
            self.edges.push(Edge { from, flow, previous });
        }
    }

    /// Notes that `from` is stored in `to`.
    pub(super) fn store(&mut self, from: Location, to: Location) {
        let flow = match self.kind(to) {
            Kind::Cell => Flow::Copied,
            Kind::Argument { .. } => Flow::Because(Reason::Stored),
            _ => Flow::Because(Reason::Held),
        };
        self.connect(from, to, flow);
    }

    /// Lets a location escape, with all that flows into it.
    pub(super) fn escape(&mut self, location: Location, reason: Reason) {
        self.escaped.clear();
        self.mark(location, reason);
        let mut next = 0;
        while let Some(&container) = self.escaped.get(next) {
            next += 1;
            let State { escape, mut last_edge, .. } = self.states[container.0 as usize];
            while let Some(edge) = last_edge.map(|edge| self.edges[edge as usize]) {
                self.mark(edge.from, edge.flow.reason(escape.unwrap_or(reason)));
                last_edge = edge.previous;
            }
        }
    }

    /// Why `watched` would escape, if `container` did for a reason.
    pub(super) fn escape_with(
        &mut self,
        watched: Location,
        (container, reason): (Location, Reason),
    ) -> Option<Reason> {
        self.states[container.0 as usize].last_edge?;
        self.escape(container, reason);
        let found = self.escape_of(watched);
        self.escaped.iter().for_each(|location| self.states[location.0 as usize].escape = None);
        found
    }

    fn mark(&mut self, location: Location, reason: Reason) {
        if self.is_local(location) {
            let state = &mut self.states[location.0 as usize];
            state.escape = Some(reason);
            self.open -= u32::from(std::mem::take(&mut state.is_subject));
            self.escaped.push(location);
        }
    }
}
