//! The limits that one file can be held to by itself.

use cilplan_model::{BlobOffset, Table, Token, limits};
use rustc_hash::FxHashSet;

use super::{Metadata, rows};
use crate::Damage;
use crate::signature::{MentionsParameter, Walker};

impl Metadata {
    /// Refuses a file whose signatures or classes nest past a limit.
    pub(crate) fn check_limits(&self) -> Result<(), Damage> {
        self.check_signatures()?;
        self.endless_nestings().find(|&(_, is_cycle)| !is_cycle).map_or(Ok(()), |(row, _)| {
            Err(Damage::past_limit("nesting of classes", limits::ENCLOSING_TYPES, row.offset()))
        })
    }

    /// Whether some class is nested in itself.
    pub(crate) fn has_nesting_cycle(&self) -> bool {
        self.endless_nestings().any(|(_, is_cycle)| is_cycle)
    }

    /// The classes with more classes around them than the limit, and whether a cycle is why.
    fn endless_nestings(&self) -> impl Iterator<Item = (rows::NestedClass<'_>, bool)> {
        let enclosing = |ty: &Token| Some(self.owner_of(*ty)).filter(|it| !it.is_nil());
        let too_many = limits::ENCLOSING_TYPES as usize + 1;
        self.rows::<rows::NestedClass>().filter_map(move |row| {
            let chain = || std::iter::successors(Some(row.enclosing()), enclosing).take(too_many);
            let is_cycle = || chain().collect::<FxHashSet<_>>().len() < too_many;
            (chain().count() == too_many).then(|| (row, is_cycle()))
        })
    }

    /// A damaged signature only makes its own row unknown; one that is past a limit refuses the file.
    fn check_signatures(&self) -> Result<(), Damage> {
        // Each level of a type takes a byte, so a short blob cannot be past a limit.
        let mut seen = FxHashSet::default();
        let mut is_long = |blob: BlobOffset| {
            let length = self.blob(blob).map_or(0, |blob| blob.rest().len());
            length > limits::TYPE_NESTING as usize && seen.insert(blob)
        };
        let refuse =
            |walked: Option<Damage>| walked.filter(Damage::is_past_limit).map_or(Ok(()), Err);
        let mut walker = Walker::new(self, MentionsParameter);

        for spec in self.tokens(Table::TypeSpec) {
            if is_long(self.row::<rows::TypeSpec>(spec).signature()) {
                refuse(walker.type_spec(spec).err())?;
            }
        }
        (self.rows::<rows::MethodDef>().map(|row| row.signature()))
            .chain(self.rows::<rows::Field>().map(|row| row.signature()))
            .chain(self.rows::<rows::MemberRef>().map(|row| row.signature()))
            .chain(self.rows::<rows::MethodSpec>().map(|row| row.instantiation()))
            .chain(self.rows::<rows::StandAloneSig>().map(|row| row.signature()))
            .filter(|&blob| is_long(blob))
            .try_for_each(|blob| refuse(walker.signature(blob).err()))
    }
}
