//! Whether two files have the same code.

use cilplan_model::{Table, Token};

use super::Body;
use crate::Image;
use crate::metadata::{Metadata, raw};

impl Image {
    /// Whether two files have the same tables, heaps and IL, wherever in the file those lie. A
    /// signed or precompiled copy has.
    #[doc(hidden)]
    pub fn has_same_code(&self, other: &Self) -> bool {
        let (own, others) = (self.metadata(), other.metadata());
        let mut tables =
            (0..=u8::MAX).filter_map(|it| Token::from_raw(u32::from(it) << 24).table());
        let has_same_body = |method| match (self.body(method), other.body(method)) {
            (Ok(Some(a)), Ok(Some(b))) => a.is_same(&b),
            (a, b) => matches!((a, b), (Ok(None), Ok(None))),
        };
        heaps(own) == heaps(others)
            && tables
                .all(|table| cells_but_addresses(own, table) == cells_but_addresses(others, table))
            && own.tokens(Table::MethodDef).all(has_same_body)
    }
}

impl Body<'_> {
    fn is_same(&self, other: &Body<'_>) -> bool {
        (self.code(), self.max_stack(), self.locals())
            == (other.code(), other.max_stack(), other.locals())
            && self.clauses().ok() == other.clauses().ok()
    }
}

fn heaps(metadata: &Metadata) -> [&[u8]; 3] {
    let streams = metadata.streams();
    [streams.strings, streams.blobs, streams.user_strings]
}

fn cells_but_addresses(metadata: &Metadata, table: Table) -> Vec<u32> {
    let mut cells = metadata.cells(table);
    if matches!(table, Table::MethodDef | Table::FieldRva) {
        let addresses = cells.iter_mut().skip(raw::position(table, "rva"));
        addresses.step_by(raw::column_count(table)).for_each(|address| *address = 0);
    }
    cells
}
