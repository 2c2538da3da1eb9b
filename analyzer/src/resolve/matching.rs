//! When two members have the same signature, as the runtime compares them.
//!
//! Interned types leave out custom modifiers, the calling conventions of function pointers and the
//! bounds of arrays. The few signatures that have such marks are read again to compare them.

use std::cmp::Ordering;

use cilplan_model::{Arguments, Def, Table, Token, Type, TypeId, TypeList};
use smallvec::SmallVec;

use crate::Workspace;
use crate::metadata::Text;
use crate::signature::{Builder, Mark, Node, Walker};

/// The name and signature of a `MethodDef`, `Field` or `MemberRef`. It can be looked for in another
/// workspace than its own, where types are the same if their names are.
#[derive(Clone, Copy)]
pub struct Declaration<'w> {
    workspace: &'w Workspace,
    member: Def,
    /// What stands for the parameters of its class.
    arguments: TypeList,
}

/// The member that has a name and signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Match {
    /// This one.
    Certain(Def),
    /// Perhaps one of these: they tie, or a type argument hides what would tell them apart.
    Doubtful(Vec<Def>),
}

impl Match {
    /// The member, unless it is in doubt.
    pub fn certain(&self) -> Option<Def> {
        match *self {
            Self::Certain(member) => Some(member),
            Self::Doubtful(_) => None,
        }
    }

    pub(super) fn into_candidates(self) -> Vec<Def> {
        match self {
            Self::Certain(member) => vec![member],
            Self::Doubtful(members) => members,
        }
    }
}

/// How alike two signatures are. A greater one is a better match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    /// One has marks where the other has a type argument, whose own marks are not known.
    Doubtful,
    /// Their types have the same names, but are unresolved or come from different files.
    ByName,
    /// They have the same types.
    Same,
}

impl Workspace {
    /// A member as it is declared, in terms of the parameters of its class.
    #[doc(hidden)]
    pub fn declaration(&self, member: Def) -> Declaration<'_> {
        Declaration { workspace: self, member, arguments: TypeList::EMPTY }
    }

    /// The member of `class` that best fits `wanted`, among those that `admits` takes.
    pub(crate) fn matching_member(
        &self,
        (class, arguments): (Def, TypeList),
        wanted: Declaration<'_>,
        admits: impl Fn(Token) -> bool,
    ) -> Option<Match> {
        let table = if wanted.is_field() { Table::Field } else { Table::MethodDef };
        let (mut best, mut tied) = (Likeness::Doubtful, SmallVec::<[Def; 2]>::new());
        for member in self.members_named(class, wanted.name()) {
            if member.token.is(table)
                && admits(member.token)
                && let Some(likeness) = wanted.likeness(self.declaration(member).under(arguments))
            {
                match likeness.cmp(&best) {
                    Ordering::Greater => (best, tied) = (likeness, [member].into_iter().collect()),
                    Ordering::Equal => tied.push(member),
                    Ordering::Less => {}
                }
            }
        }
        match tied[..] {
            [] => None,
            [only] if best > Likeness::Doubtful => Some(Match::Certain(only)),
            _ => Some(Match::Doubtful(tied.into_vec())),
        }
    }
}

impl<'w> Declaration<'w> {
    /// The same member of an instance of its class.
    #[must_use]
    pub fn under(self, arguments: TypeList) -> Self {
        Self { arguments, ..self }
    }

    pub(super) fn name(self) -> Text<'w> {
        self.workspace.metadata(self.member).member_name(self.member.token)
    }

    pub(super) fn is_field(self) -> bool {
        self.workspace.metadata(self.member).names_field(self.member.token)
    }

    /// Compares its signature with that of a definition of the same sort.
    pub(crate) fn likeness(self, other: Declaration<'_>) -> Option<Likeness> {
        let compare = |a, b| {
            let a = self.workspace.types().substitute(a, Arguments::of_class(self.arguments));
            let b = other.workspace.types().substitute(b, Arguments::of_class(other.arguments));
            self.workspace.type_likeness(a, other.workspace, b)
        };
        if other.member.token.is(Table::Field) {
            let type_of = |it: Declaration<'_>| it.workspace.field_type(it.member);
            let of_types = compare(type_of(self), type_of(other))?;
            return Some(of_types.min(self.likeness_of_marks(other)?));
        }
        let (a, b) =
            (self.workspace.signature(self.member)?, other.workspace.signature(other.member)?);
        if (a.header, a.generic_arity, a.fixed) != (b.header, b.generic_arity, b.fixed) {
            return None;
        }
        let parameters = self.workspace.types().items(a.parameters).iter();
        let pairs = parameters.zip(other.workspace.types().items(b.parameters));
        let mut likeness = Likeness::Same;
        for (&a, &b) in pairs.chain([(&a.returns, &b.returns)]) {
            likeness = likeness.min(compare(a, b)?);
        }
        if a.has_marks || b.has_marks {
            likeness = likeness.min(self.likeness_of_marks(other)?);
        }
        Some(likeness)
    }

    /// The types that are its required modifiers, each with its position: 0 for what it returns or
    /// holds, and 1 for its first parameter.
    pub fn required_modifiers(self) -> impl Iterator<Item = (usize, Def)> {
        self.marks().marks.into_iter().filter_map(move |(place, mark)| match mark {
            Mark::Modifier { token, is_required: true } => {
                Some((*place.first()? as usize, Def::new(self.member.module, token)))
            }
            _ => None,
        })
    }

    fn likeness_of_marks(self, other: Declaration<'_>) -> Option<Likeness> {
        let (mut ours, mut theirs) = (self.marks(), other.marks());
        let mut likeness = Likeness::Same;
        if ours.drop_within(other.arguments, &theirs) | theirs.drop_within(self.arguments, &ours) {
            likeness = Likeness::Doubtful;
        }
        if ours.marks.len() != theirs.marks.len() {
            return None;
        }
        for (our, their) in ours.marks.into_iter().zip(theirs.marks) {
            match (our.1, their.1) {
                _ if our.0 != their.0 => return None,
                (
                    Mark::Modifier { token: a, is_required },
                    Mark::Modifier { token: b, is_required: is_too },
                ) if is_required == is_too => {
                    let a = self.workspace.resolve_type(self.member.module, a);
                    let b = other.workspace.resolve_type(other.member.module, b);
                    likeness = likeness.min(self.workspace.type_likeness(a, other.workspace, b)?);
                }
                (a, b) if a != b => return None,
                _ => {}
            }
        }
        Some(likeness)
    }

    fn marks(self) -> Marks {
        let metadata = self.workspace.metadata(self.member);
        let mut walker = Walker::new(metadata, Marks::default());
        // The damage was reported when the types were read.
        let _ = walker.signature(metadata.signature_blob(self.member.token));
        walker.builder
    }
}

impl Workspace {
    /// Compares a type of this workspace with one of `other`.
    pub(crate) fn type_likeness(&self, a: TypeId, other: &Self, b: TypeId) -> Option<Likeness> {
        if a == b && std::ptr::eq(self, other) {
            return Some(Likeness::Same);
        }
        let (ours, theirs) = (self.types(), other.types());
        let has_same_head = match (ours.get(a), theirs.get(b)) {
            (Type::Named(a, _), Type::Named(b, _)) => self.name_path(a).eq(other.name_path(b)),
            (Type::Array(_, a), Type::Array(_, b)) => a == b,
            (Type::Vector(_), Type::Vector(_))
            | (Type::Pointer(_), Type::Pointer(_))
            | (Type::ByRef(_), Type::ByRef(_))
            | (Type::FunctionPointer(_), Type::FunctionPointer(_)) => true,
            (a, b) => a == b,
        };
        let is_alike = |(a, b)| self.type_likeness(a, other, b).is_some();
        (has_same_head
            && ours.parts(a).count() == theirs.parts(b).count()
            && ours.parts(a).zip(theirs.parts(b)).all(is_alike))
        .then_some(Likeness::ByName)
    }
}

/// Where a type stands in a signature: its position among its like, at each level.
type Place = SmallVec<[u32; 4]>;

/// The marks of a signature, up to its variable arguments.
#[derive(Default)]
struct Marks {
    place: Place,
    is_past_sentinel: bool,
    marks: Vec<(Place, Mark)>,
    /// Where the parameters of the class occur, in order.
    parameters: Vec<Place>,
}

impl Marks {
    /// Drops the marks that could come from the `arguments` of `other`, and tells if there were any.
    fn drop_within(&mut self, arguments: TypeList, other: &Marks) -> bool {
        let before = self.marks.len();
        let is_within = |place: &Place| {
            let earlier = &other.parameters[..other.parameters.partition_point(|it| it <= place)];
            // Marks on the parameter itself are there to be compared.
            earlier.last().is_some_and(|it| place.starts_with(it))
                && other.marks.binary_search_by(|it| it.0.cmp(place)).is_err()
        };
        self.marks.retain(|(place, _)| arguments.is_empty() || !is_within(place));
        self.marks.len() < before
    }
}

impl Builder for Marks {
    type Term = ();
    const ENTERS_SPECS: bool = false;

    fn build(&mut self, node: Node<'_, ()>) {
        if let Node::ClassParameter(_) = node {
            self.parameters.push(self.place.clone());
        }
    }

    fn begin(&mut self, depth: u32) {
        let position = self.place.get(depth as usize).map_or(0, |previous| previous + 1);
        self.place.truncate(depth as usize);
        self.place.push(position);
    }

    fn mark(&mut self, mark: Mark) {
        self.is_past_sentinel |= mark == Mark::Sentinel;
        if !self.is_past_sentinel && !matches!(mark, Mark::Kind { .. }) {
            self.marks.push((self.place.clone(), mark));
        }
    }
}
