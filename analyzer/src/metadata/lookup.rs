//! Getting from a row to the rows that it owns, and back.

use std::sync::OnceLock;

use cilplan_model::{Table, Token};

use super::column::{Cells, Column};
use super::layout::{TABLE_SLOTS, pointer_table};
use super::{Metadata, OwnedRow, Text, rows};

/// Indexes that are built when they are first needed.
#[derive(Debug)]
pub(super) struct Indexes {
    /// The rows of a table in the order of their owners, or `None` if they already are.
    by_owner: [OnceLock<Option<Box<[u32]>>>; TABLE_SLOTS],
    /// Where each owner's run of a table's rows starts, or `None` if its column is right as it is.
    run_starts: [OnceLock<Option<Box<[u32]>>>; TABLE_SLOTS],
    method_owners: OnceLock<Box<[Token]>>,
    field_owners: OnceLock<Box<[Token]>>,
}

impl Default for Indexes {
    fn default() -> Self {
        Self {
            by_owner: [const { OnceLock::new() }; TABLE_SLOTS],
            run_starts: [const { OnceLock::new() }; TABLE_SLOTS],
            method_owners: OnceLock::new(),
            field_owners: OnceLock::new(),
        }
    }
}

impl Metadata {
    /// The rows that belong to `owner`, such as its attributes, whether or not they are sorted.
    pub fn rows_of<'a, R: OwnedRow<'a>>(
        &'a self,
        owner: Token,
    ) -> impl Iterator<Item = R> + use<'a, R> {
        let order = self.order_by_owner(R::TABLE, R::OWNER_COLUMN);
        let token = move |index: u32| {
            Token::new(R::TABLE, order.map_or(index, |order| order[index as usize]) + 1)
        };
        let owner_at = move |index| Cells::new(self, R::TABLE, token(index)).raw(R::OWNER_COLUMN);
        let wanted = match rows::columns(R::TABLE)[R::OWNER_COLUMN].1 {
            Column::Coded(coding) => coding.encode(owner),
            Column::Index(table) if owner.is(table) => Some(owner.row()),
            _ => None,
        };

        let count = if wanted.is_some() { self.count(R::TABLE) } else { 0 };
        let (mut start, mut end) = (0, count);
        while start < end {
            let middle = start.midpoint(end);
            if Some(owner_at(middle)) < wanted { start = middle + 1 } else { end = middle }
        }
        (start..count)
            .take_while(move |&index| Some(owner_at(index)) == wanted)
            .map(move |index| self.row(token(index)))
    }

    /// The `DeclSecurity` rows that are on something. A runtime never finds the others.
    pub(crate) fn security_rows(&self) -> impl Iterator<Item = rows::DeclSecurity<'_>> {
        self.rows::<rows::DeclSecurity>().filter(|row| self.contains(row.parent()))
    }

    /// The methods that a type declares.
    pub fn methods_of(&self, ty: Token) -> impl ExactSizeIterator<Item = Token> + use<'_> {
        self.run(Table::TypeDef, ty, Table::MethodDef, |owner| {
            self.row::<rows::TypeDef>(owner).method_list()
        })
    }

    /// The fields that a type declares.
    pub fn fields_of(&self, ty: Token) -> impl ExactSizeIterator<Item = Token> + use<'_> {
        self.run(Table::TypeDef, ty, Table::Field, |owner| {
            self.row::<rows::TypeDef>(owner).field_list()
        })
    }

    /// The `Param` rows of a method. A parameter need not have one.
    pub fn params_of(&self, method: Token) -> impl ExactSizeIterator<Item = Token> + use<'_> {
        self.run(Table::MethodDef, method, Table::Param, |owner| {
            self.row::<rows::MethodDef>(owner).param_list()
        })
    }

    /// The properties that a type declares.
    pub fn properties_of(&self, ty: Token) -> impl Iterator<Item = Token> + use<'_> {
        let start = |map| self.row::<rows::PropertyMap>(map).property_list();
        let maps = self.rows_of::<rows::PropertyMap>(ty);
        maps.flat_map(move |map| self.run(Table::PropertyMap, map.token(), Table::Property, start))
    }

    /// The type that declares a method or field, or that encloses a type. Nil if there is none.
    #[inline]
    pub fn owner_of(&self, token: Token) -> Token {
        let owners = match token.table() {
            Some(Table::MethodDef) => (self.indexes.method_owners)
                .get_or_init(|| self.owners(Table::MethodDef, |ty| self.methods_of(ty))),
            Some(Table::Field) => (self.indexes.field_owners)
                .get_or_init(|| self.owners(Table::Field, |ty| self.fields_of(ty))),
            _ => {
                let nesting = self.rows_of::<rows::NestedClass>(token).next();
                return nesting.map_or(Token::NIL, |row| row.enclosing());
            }
        };
        owners.get(token.row() as usize).copied().unwrap_or_default()
    }

    /// How many generic parameters a type or method has.
    pub fn generic_arity(&self, owner: Token) -> u32 {
        self.rows_of::<rows::GenericParam>(owner).count() as u32
    }

    /// The namespace and name of a `TypeDef`, `TypeRef` or `ExportedType`. Both are empty for others.
    pub fn type_name(&self, ty: Token) -> (Text<'_>, Text<'_>) {
        match ty.table() {
            Some(Table::TypeDef) => {
                let row = self.row::<rows::TypeDef>(ty);
                (row.namespace(), row.name())
            }
            Some(Table::ExportedType) => {
                let row = self.row::<rows::ExportedType>(ty);
                (row.namespace(), row.name())
            }
            _ => {
                let row = self.row::<rows::TypeRef>(ty);
                (row.namespace(), row.name())
            }
        }
    }

    /// The name of a `MethodDef`, `Field` or `MemberRef`.
    pub fn member_name(&self, member: Token) -> Text<'_> {
        match member.table() {
            Some(Table::MethodDef) => self.row::<rows::MethodDef>(member).name(),
            Some(Table::Field) => self.row::<rows::Field>(member).name(),
            _ => self.row::<rows::MemberRef>(member).name(),
        }
    }

    /// The token that a member's type is named by here, without resolving it. For a member of a
    /// generic instance, that is the generic type's `TypeDef` or `TypeRef`.
    pub fn member_parent(&self, mut member: Token) -> Token {
        if member.is(Table::MethodSpec) {
            member = self.row::<rows::MethodSpec>(member).method();
        }
        if !member.is(Table::MemberRef) {
            return self.owner_of(member);
        }
        let parent = self.row::<rows::MemberRef>(member).parent();
        match parent.table() {
            Some(Table::MethodDef) => self.owner_of(parent),
            Some(Table::TypeSpec) => {
                crate::signature::generic_head(self, parent).unwrap_or_default()
            }
            Some(Table::TypeDef | Table::TypeRef) => parent,
            _ => Token::NIL,
        }
    }

    /// The raw cells of one column, from the first row to the last.
    #[inline]
    pub(super) fn column(&self, table: Table, position: usize) -> impl Iterator<Item = u32> {
        let layout = &self.layout.tables[table as usize];
        let (cell, row_bytes) = (layout.cells[position], usize::from(layout.row_bytes).max(1));
        let bytes = self.file.get(layout.start..layout.start + layout.rows as usize * row_bytes);
        bytes.unwrap_or_default().chunks_exact(row_bytes).map(move |row| cell.read(row))
    }

    /// The table that a list column of `table` counts in: its pointer table, if the file has one.
    pub(super) fn listed_through(&self, table: Table) -> Table {
        let is_used = |&pointers: &Table| self.layout.is_uncompressed && self.count(pointers) > 0;
        pointer_table(table).filter(is_used).unwrap_or(table)
    }

    /// The row that a plain index names, or nil if there is none. A PDB also names its assembly's.
    #[inline]
    pub(super) fn indexed(&self, table: Table, row: u32) -> Token {
        let rows = if self.layout.pdb.is_empty() { self.count(table) } else { Token::MAX_ROW };
        Token::new(table, if row <= rows { row } else { 0 })
    }

    /// Tells for each start of a run of `table`, in turn, whether it is in range and in order.
    pub(super) fn run_order(&self, table: Table) -> impl FnMut(u32) -> bool + use<> {
        let (mut floor, end) = (1, self.count(self.listed_through(table)) + 1);
        move |start| {
            let is_in_order = (floor..=end).contains(&start);
            floor = if is_in_order { start } else { floor };
            is_in_order
        }
    }

    /// Runs that went backwards would overlap, so one that has a bad start is made empty.
    fn mended_starts(
        &self,
        table: Table,
        starts: impl Iterator<Item = u32> + Clone,
    ) -> Option<Box<[u32]>> {
        if starts.clone().all(self.run_order(table)) {
            return None;
        }
        let mut is_in_order = self.run_order(table);
        let mut starts: Box<[u32]> =
            starts.map(|it| if is_in_order(it) { it } else { 0 }).collect();
        let mut next = self.count(self.listed_through(table)) + 1;
        for start in starts.iter_mut().rev() {
            next = if *start == 0 { next } else { *start };
            *start = next;
        }
        Some(starts)
    }

    fn order_by_owner(&self, table: Table, position: usize) -> Option<&[u32]> {
        let order = self.indexes.by_owner[table as usize].get_or_init(|| {
            (!self.column(table, position).is_sorted()).then(|| {
                let mut rows: Vec<(u32, u32)> = self.column(table, position).zip(0..).collect();
                rows.sort_unstable();
                rows.into_iter().map(|(_, index)| index).collect()
            })
        });
        order.as_deref()
    }

    /// The rows of `table` from where `owner`'s run starts to where the next owner's does.
    fn run<F: Fn(Token) -> u32>(
        &self,
        owners: Table,
        owner: Token,
        table: Table,
        start_of: F,
    ) -> impl ExactSizeIterator<Item = Token> + use<'_, F> {
        let through = self.listed_through(table);
        let mended = self.indexes.run_starts[table as usize]
            .get_or_init(|| self.mended_starts(table, self.tokens(owners).map(&start_of)));
        let start = |row: u32| match mended {
            _ if row > self.count(owners) => self.count(through) + 1,
            Some(starts) => starts[row as usize - 1],
            None => start_of(Token::new(owners, row)),
        };
        let exists = owner.is(owners) && self.contains(owner);
        let rows = if exists { start(owner.row())..start(owner.row() + 1) } else { 0..0 };
        rows.map(move |row| {
            let pointer = || Cells::new(self, through, Token::new(through, row)).raw(0);
            if through == table { Token::new(table, row) } else { self.indexed(table, pointer()) }
        })
    }

    fn owners<I: Iterator<Item = Token>>(
        &self,
        table: Table,
        members_of: impl Fn(Token) -> I,
    ) -> Box<[Token]> {
        let mut owners = vec![Token::NIL; self.count(table) as usize + 1];
        for ty in self.tokens(Table::TypeDef) {
            for member in members_of(ty).filter(|&member| self.contains(member)) {
                owners[member.row() as usize] = ty;
            }
        }
        owners.into()
    }
}
