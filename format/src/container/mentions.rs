//! The rows of a module whose names the plan has to carry.

use cilplan_model::notation::{Names, Overload};
use cilplan_model::{Def, ModuleId, Table, Token};
use fixedbitset::FixedBitSet;

use crate::inventory::Name;
use crate::overloads::Overloads;

const NAMED_TABLES: [Table; 5] =
    [Table::TypeRef, Table::TypeDef, Table::Field, Table::MethodDef, Table::MemberRef];

/// A bit for each row, so that a whole batch's mentions stay small.
#[derive(Debug, Default)]
pub(super) struct Mentions([FixedBitSet; NAMED_TABLES.len()]);

impl Mentions {
    /// Adds a row, and says whether it is new.
    pub(super) fn insert(&mut self, token: Token) -> bool {
        let table = NAMED_TABLES.iter().position(|&table| token.is(table));
        let Some(table) = table.filter(|_| !token.is_nil()) else { return false };
        let (rows, row) = (&mut self.0[table], token.row() as usize);
        if row >= rows.len() {
            rows.grow((row + 1).next_power_of_two());
        }
        !rows.put(row)
    }

    fn tokens(&self) -> impl Iterator<Item = Token> {
        (NAMED_TABLES.iter().zip(&self.0))
            .flat_map(|(&table, rows)| rows.ones().map(move |row| Token::new(table, row as u32)))
    }

    pub(super) fn overloads(&self, module: ModuleId, source: &dyn Names) -> Vec<Overloads> {
        let spell = |token| match source.overload(Def::new(module, token))? {
            Overload::Method(text) => Some((token, text)),
            Overload::Field => None,
        };
        Overloads::records(self.tokens().filter_map(spell).collect())
    }

    /// The names of the rows, and of the types around them.
    pub(super) fn into_names(mut self, module: ModuleId, source: &dyn Names) -> Vec<Name> {
        let mut tokens: Vec<Token> = self.tokens().collect();
        let mut names = Vec::with_capacity(tokens.len());
        let mut next = 0;
        while let Some(&token) = tokens.get(next) {
            next += 1;
            let def = Def::new(module, token);
            let Some(row) = source.row_name(def) else { continue };
            if self.insert(row.parent) {
                tokens.push(row.parent);
            }
            names.push(Name::new(token, row, source.parameter_names(def)));
        }
        names
    }
}
