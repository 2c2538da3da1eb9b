//! The rows that code can name and that cannot be decoded.

use std::ops::Range;

use cilplan_model::{BlobOffset, Token};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::{Metadata, rows};
use crate::Damage;
use crate::signature::{Builder, Node, Walker};

/// The rows that have a bad cell or signature, or that are built on one that has. Usually none.
pub(crate) struct BrokenRows<'a> {
    metadata: &'a Metadata,
    broken: FxHashMap<Token, Damage>,
    /// The offsets of the signatures that were found whole. Rows share them.
    whole: FixedBitSet,
}

impl<'a> BrokenRows<'a> {
    pub(crate) fn of(metadata: &'a Metadata) -> Self {
        let whole = FixedBitSet::with_capacity(metadata.layout.blobs.len());
        let mut it = Self { metadata, broken: FxHashMap::default(), whole };
        // Each table is built on those before it.
        it.add(|_, _: rows::AssemblyRef<'_>| Ok(()));
        it.add(|it, row: rows::TypeRef<'_>| it.check_part(row.scope()));
        it.add(|it, row: rows::TypeSpec<'_>| it.walk(|walker| walker.type_spec(row.token())));
        it.add(|it, row: rows::TypeDef<'_>| it.check_part(row.extends()));
        it.add(|it, row: rows::Field<'_>| it.check_signature(row.signature()));
        it.add(|it, row: rows::MethodDef<'_>| it.check_signature(row.signature()));
        it.add(|it, row: rows::StandAloneSig<'_>| it.check_signature(row.signature()));
        it.add(|it, row: rows::MemberRef<'_>| {
            it.check_part(row.parent()).and_then(|()| it.check_signature(row.signature()))
        });
        it.add(|it, row: rows::MethodSpec<'_>| {
            it.check_part(row.method()).and_then(|()| it.check_signature(row.instantiation()))
        });
        it
    }

    /// Fails unless `token`, which was read at `offset` in the file, names a whole row.
    #[inline]
    pub(crate) fn check(&self, token: Token, offset: usize) -> Result<(), Damage> {
        if !self.metadata.contains(token) {
            return Err(Damage::new(format!("token {token} of a missing row"), offset));
        }
        self.check_part(token)
    }

    #[inline]
    fn check_part(&self, token: Token) -> Result<(), Damage> {
        self.broken.get(&token).cloned().map_or(Ok(()), Err)
    }

    fn add<R: rows::Row<'a>>(&mut self, check: impl Fn(&mut Self, R) -> Result<(), Damage>) {
        let (metadata, table) = (self.metadata, R::TABLE);
        self.broken.extend(metadata.bad_rows(table));
        for token in metadata.tokens(table) {
            if let Err(damage) = check(self, metadata.row(token)) {
                self.broken.entry(token).or_insert(damage);
            }
        }
    }

    fn check_signature(&mut self, blob: BlobOffset) -> Result<(), Damage> {
        if !self.whole.contains(blob.0 as usize) {
            self.walk(|walker| walker.signature(blob).map(drop))?;
            self.whole.grow_and_insert(blob.0 as usize);
        }
        Ok(())
    }

    fn walk(
        &self,
        walk: impl FnOnce(&mut Walker<'a, Parts<'_, 'a>>) -> Result<(), Damage>,
    ) -> Result<(), Damage> {
        let mut walker = Walker::new(self.metadata, Parts { rows: self, verdict: Ok(()) });
        walk(&mut walker).and(walker.builder.verdict)
    }
}

/// Looks for a broken row among those that a signature names.
struct Parts<'b, 'a> {
    rows: &'b BrokenRows<'a>,
    verdict: Result<(), Damage>,
}

impl Builder for Parts<'_, '_> {
    type Term = ();
    const ENTERS_SPECS: bool = false;

    fn build(&mut self, _: Node<'_, ()>) {}

    fn token(&mut self, token: Token, _: Range<usize>) {
        if self.verdict.is_ok() {
            self.verdict = self.rows.check_part(token);
        }
    }
}
