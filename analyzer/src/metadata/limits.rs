//! The limits that one file can be held to by itself. Every scan pays for these checks.

use cilplan_model::{BlobOffset, Table, Token, limits};
use rustc_hash::FxHashSet;

use super::raw::position;
use super::{Metadata, rows};
use crate::Damage;
use crate::signature::{MentionsParameter, Walker};

const SIGNATURE_COLUMNS: [(Table, &str); 6] = [
    (Table::TypeSpec, "signature"),
    (Table::MethodDef, "signature"),
    (Table::Field, "signature"),
    (Table::MemberRef, "signature"),
    (Table::MethodSpec, "instantiation"),
    (Table::StandAloneSig, "signature"),
];

/// The first byte of a blob is at least this if the blob is longer than the limit on nesting.
const LONG_BLOB: u8 = 0x80 | (limits::TYPE_NESTING >> 8) as u8;

impl Metadata {
    /// Refuses a file whose signatures or classes nest past a limit.
    pub(crate) fn check_limits(&self) -> Result<(), Damage> {
        self.check_signatures()?;
        self.endless_nestings().find(|&(_, is_cycle)| !is_cycle).map_or(Ok(()), |(class, _)| {
            let offset = self.row::<rows::TypeDef>(class).offset();
            Err(Damage::past_limit("nesting of classes", limits::ENCLOSING_TYPES, offset))
        })
    }

    /// Whether some class is nested in itself.
    pub(crate) fn has_nesting_cycle(&self) -> bool {
        self.endless_nestings().any(|(_, is_cycle)| is_cycle)
    }

    /// The classes with more classes around them than the limit, and whether a cycle is why.
    fn endless_nestings(&self) -> impl Iterator<Item = (Token, bool)> {
        const TOO_MANY: usize = limits::ENCLOSING_TYPES as usize + 1;
        let mut enclosing = vec![None; self.count(Table::TypeDef) as usize + 1];
        for row in self.rows::<rows::NestedClass>() {
            enclosing[row.nested().row() as usize].get_or_insert(row.enclosing());
        }
        self.tokens(Table::TypeDef).filter_map(move |class| {
            let around = |it: &Token| enclosing[it.row() as usize].filter(|it| !it.is_nil());
            let chain = || std::iter::successors(around(&class), around).take(TOO_MANY);
            let is_cycle = || chain().collect::<FxHashSet<_>>().len() < TOO_MANY;
            (chain().count() == TOO_MANY).then(|| (class, is_cycle()))
        })
    }

    /// A damaged signature only makes its own row unknown; one that is past a limit refuses the file.
    fn check_signatures(&self) -> Result<(), Damage> {
        // Each level of a type takes a byte, so a short blob cannot be past a limit.
        let heap = self.stream(&self.layout.blobs).rest();
        let is_long = |blob: u32| heap.get(blob as usize).is_some_and(|&first| first >= LONG_BLOB);
        let (mut walker, mut seen) = (Walker::new(self, MentionsParameter), FxHashSet::default());
        for (table, name) in SIGNATURE_COLUMNS {
            let blobs = self.column(table, position(table, name)).zip(1..);
            for (blob, row) in blobs.filter(|&(blob, _)| is_long(blob) && seen.insert(blob)) {
                let damage = match table {
                    Table::TypeSpec => walker.type_spec(Token::new(table, row)).err(),
                    _ => walker.signature(BlobOffset(blob)).err(),
                };
                damage.filter(Damage::is_past_limit).map_or(Ok(()), Err)?;
            }
        }
        Ok(())
    }
}
