//! Where one file names the types and members that match a pattern. Nothing is resolved.

mod outside;
mod pattern;

use cilplan_model::{BlobOffset, Table, Token};
use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::outside::OutsideName;
pub use self::pattern::Pattern;
use crate::il::{Body, Handler};
use crate::metadata::{Metadata, rows};
use crate::signature::{Builder, Node, Walker};
use crate::{Damage, Image};

/// Where a name can stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    /// The operand of an instruction, or the type that a handler catches.
    Code,
    /// A base class or an interface.
    Base,
    /// The type of a parameter, result, field or local, a constraint, or a type argument in code.
    Signature,
    /// The class of a custom attribute.
    Attribute,
}

/// One place that names a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mention {
    /// The method, field, type or assembly that has it.
    pub user: Token,
    /// The IL offset, in a body.
    pub offset: Option<u32>,
    /// What kind of place it is.
    pub place: Place,
    /// The definition, or the reference to it: never an instance.
    pub target: Token,
}

/// What a search of one file found.
#[derive(Debug, Default)]
pub struct Mentions {
    /// In the order of their users and offsets.
    pub found: Vec<Mention>,
    /// The methods that may name a match in code that cannot be decoded.
    pub unread: Vec<(Token, Damage)>,
}

impl Mentions {
    /// Searches the code of a file, and the other places in `also`. A file whose tables have no
    /// match is done with before any body is read.
    pub fn of(image: &Image, pattern: &Pattern, also: &[Place]) -> Self {
        let metadata = image.metadata();
        let matches = pattern.matches(metadata);
        let mut search = Search { metadata, matches: &matches, mentions: Self::default() };
        if !matches.is_empty() {
            search.code(image, also.contains(&Place::Signature));
            also.iter().for_each(|&place| search.declarations(place));
        }
        search.mentions.found.sort_unstable();
        search.mentions.found.dedup();
        search.mentions
    }
}

struct Search<'a> {
    metadata: &'a Metadata,
    matches: &'a FxHashSet<Token>,
    mentions: Mentions,
}

/// For each token that names a match: how, and which.
type Operands = FxHashMap<Token, Vec<(Place, Token)>>;

impl Search<'_> {
    fn add(&mut self, user: Token, offset: Option<u32>, place: Place, target: Token) {
        self.mentions.found.push(Mention { user, offset, place, target });
    }

    fn code(&mut self, image: &Image, with_signatures: bool) {
        let operands = self.operands(with_signatures);
        // Testing a bit first spares a hash, and a branch that cannot be predicted.
        let rows: FixedBitSet = operands.keys().map(|it| it.row() as usize).collect();
        for method in self.metadata.tokens(Table::MethodDef) {
            let searched = image.body(method).and_then(|body| {
                body.map_or(Ok(()), |body| {
                    self.body(method, &body, (&operands, &rows), with_signatures)
                })
            });
            self.mentions.unread.extend(searched.err().map(|damage| (method, damage)));
        }
    }

    fn body(
        &mut self,
        method: Token,
        body: &Body<'_>,
        (operands, rows): (&Operands, &FixedBitSet),
        with_locals: bool,
    ) -> Result<(), Damage> {
        if with_locals && body.locals().is(Table::StandAloneSig) {
            self.signature(
                method,
                self.metadata.row::<rows::StandAloneSig>(body.locals()).signature(),
            );
        }
        let file = self.metadata.file();
        let mut visit = |token: Token, offset: u32| {
            for &(place, target) in operands.get(&token).into_iter().flatten() {
                self.add(method, Some(offset), place, target);
            }
        };
        body.skim(file, |_, token, at| {
            if rows.contains(token.row() as usize) {
                visit(token, (at - body.offset()) as u32);
            }
            Ok(())
        })?;
        for clause in body.clauses()? {
            if let Handler::Catch(ty) = clause.kind {
                visit(ty, clause.handler.start);
            }
        }
        Ok(())
    }

    fn operands(&self, with_arguments: bool) -> Operands {
        let metadata = self.metadata;
        let mut operands: Operands =
            self.matches.iter().map(|&it| (it, vec![(Place::Code, it)])).collect();
        let arguments = |types: Vec<Token>| {
            types.into_iter().filter(|_| with_arguments).map(|ty| (Place::Signature, ty))
        };
        let add = |operands: &mut Operands, token, named: Vec<_>| {
            if !named.is_empty() {
                operands.entry(token).or_default().extend(named);
            }
        };
        for spec in metadata.tokens(Table::TypeSpec) {
            let (head, rest) = self.in_type(spec);
            let named = head.map(|ty| (Place::Code, ty)).into_iter().chain(arguments(rest));
            add(&mut operands, spec, named.collect());
        }
        if with_arguments {
            for row in
                metadata.rows::<rows::MemberRef>().filter(|it| it.parent().is(Table::TypeSpec))
            {
                add(&mut operands, row.token(), arguments(self.in_type(row.parent()).1).collect());
            }
        }
        for row in metadata.rows::<rows::MethodSpec>() {
            let mut named = operands.get(&row.method()).cloned().unwrap_or_default();
            if with_arguments {
                named.extend(arguments(self.in_signature(row.instantiation())));
            }
            add(&mut operands, row.token(), named);
        }
        operands
    }

    fn declarations(&mut self, place: Place) {
        let metadata = self.metadata;
        match place {
            Place::Code => {}
            Place::Base => {
                let classes = metadata.rows::<rows::TypeDef>().map(|it| (it.token(), it.extends()));
                let interfaces =
                    metadata.rows::<rows::InterfaceImpl>().map(|it| (it.class(), it.interface()));
                classes.chain(interfaces).for_each(|(user, base)| self.ty(user, place, base));
            }
            Place::Signature => {
                metadata
                    .rows::<rows::MethodDef>()
                    .for_each(|it| self.signature(it.token(), it.signature()));
                metadata
                    .rows::<rows::Field>()
                    .for_each(|it| self.signature(it.token(), it.signature()));
                for row in metadata.rows::<rows::GenericParamConstraint>() {
                    let user = metadata.row::<rows::GenericParam>(row.owner()).owner();
                    self.ty(user, place, row.constraint());
                }
            }
            Place::Attribute => {
                let attributes = metadata.rows::<rows::CustomAttribute>();
                let mut parameters = None;
                for row in attributes.filter(|it| self.matches.contains(&it.constructor())) {
                    let user = bearer(metadata, row.parent(), &mut parameters);
                    self.add(user, None, place, row.constructor());
                }
            }
        }
    }

    fn ty(&mut self, user: Token, place: Place, ty: Token) {
        let (head, rest) = self.in_type(ty);
        head.into_iter().chain(rest).for_each(|target| self.add(user, None, place, target));
    }

    fn signature(&mut self, user: Token, blob: BlobOffset) {
        for target in self.in_signature(blob) {
            self.add(user, None, Place::Signature, target);
        }
    }

    /// The match that a type is an instance or array of, and those among its arguments.
    fn in_type(&self, ty: Token) -> (Option<Token>, Vec<Token>) {
        if !ty.is(Table::TypeSpec) {
            return (self.matches.get(&ty).copied(), Vec::new());
        }
        let mut walker =
            Walker::new(self.metadata, Collector { matches: self.matches, found: Vec::new() });
        let head = walker.type_spec(ty).ok().flatten();
        let mut rest = walker.builder.found;
        rest.retain(|&it| Some(it) != head);
        (head, rest)
    }

    fn in_signature(&self, blob: BlobOffset) -> Vec<Token> {
        let mut walker =
            Walker::new(self.metadata, Collector { matches: self.matches, found: Vec::new() });
        // A damaged signature names what stands before the damage.
        _ = walker.signature(blob);
        walker.builder.found
    }
}

/// The method, field, type or assembly that stands for whatever carries an attribute.
fn bearer(
    metadata: &Metadata,
    owner: Token,
    parameters: &mut Option<FxHashMap<Token, Token>>,
) -> Token {
    let with_parameters = |method| metadata.params_of(method).map(move |it| (it, method));
    let user = match owner.table() {
        Some(Table::TypeDef | Table::MethodDef | Table::Field) => Some(owner),
        Some(Table::GenericParam) => Some(metadata.row::<rows::GenericParam>(owner).owner()),
        Some(Table::InterfaceImpl) => Some(metadata.row::<rows::InterfaceImpl>(owner).class()),
        Some(Table::Property | Table::Event) => {
            metadata.rows_of::<rows::MethodSemantics>(owner).map(|it| it.method()).min()
        }
        Some(Table::Param) => {
            let all = || metadata.tokens(Table::MethodDef).flat_map(with_parameters).collect();
            parameters.get_or_insert_with(all).get(&owner).copied()
        }
        _ => None,
    };
    user.unwrap_or(Token::new(Table::Assembly, 1))
}

/// Gathers the matches in a signature. A type's term is the match at its head.
struct Collector<'a> {
    matches: &'a FxHashSet<Token>,
    found: Vec<Token>,
}

impl Builder for Collector<'_> {
    type Term = Option<Token>;
    const ENTERS_SPECS: bool = true;

    fn build(&mut self, node: Node<'_, Self::Term>) -> Self::Term {
        match node {
            Node::Named(ty, _) if self.matches.contains(&ty) => {
                self.found.push(ty);
                Some(ty)
            }
            Node::Vector(head) | Node::Array(head, _) | Node::Pointer(head) | Node::ByRef(head) => {
                head
            }
            _ => None,
        }
    }
}
