//! A portable PDB whose IL offsets follow the prologues that were put into its assembly.

use std::collections::BTreeMap;

use cilplan_analyzer::metadata::raw::RowCounts;
use cilplan_analyzer::metadata::{Metadata, rows};
use cilplan_analyzer::{Damage, Reader};
use cilplan_model::{Table, Token};
use sha2::{Digest, Sha256};

use crate::Result;
use crate::buffer::Buffer;
use crate::module::guid_of;
use crate::tables::Cell::{Blob, Number};
use crate::tables::{self, Column, Tables};

const SEQUENCE_POINTS: Column = Column::named(Table::MethodDebugInformation, "sequence_points");
const SCOPE_START: Column = Column::named(Table::LocalScope, "start_offset");
const SCOPE_LENGTH: Column = Column::named(Table::LocalScope, "length");
const CUSTOM_VALUE: Column = Column::named(Table::CustomDebugInformation, "value");

// The kinds of custom debug information that hold IL offsets.
const HOISTED_LOCAL_SCOPES: [u8; 16] =
    *b"\x1E\xA6\xA9\x6D\xC7\xF8\x74\x48\xBE\x62\x68\xBC\x56\x30\xDF\x71";
const ASYNC_STEPPING: [u8; 16] =
    *b"\xC5\x2A\xFD\x54\x25\xE9\x1A\x40\x9C\x2A\xF9\x4F\x17\x10\x72\xF8";

const ID_BYTES: usize = 20;
const ENTRY_POINT_BYTES: usize = 4;

/// For each method that has a prologue, that prologue's length.
pub(crate) type Shifts = BTreeMap<Token, u32>;

pub(crate) struct ShiftedPdb {
    pub(crate) bytes: Vec<u8>,
    /// Its id, which is a GUID and a time stamp.
    pub(crate) id: ([u8; 16], u32),
    /// Its SHA-256, with zeros for the id.
    pub(crate) checksum: [u8; 32],
}

impl ShiftedPdb {
    /// `assembly` has the numbers of rows in the rewritten assembly.
    pub(crate) fn new(old: &Metadata, shifts: &Shifts, assembly: RowCounts) -> Result<Self> {
        let mut tables = Tables::copy(old);
        for (&method, &shift) in shifts {
            shift_method(old, &mut tables, method, shift)?;
        }
        // This table is either empty or as long as that of the methods.
        let methods = assembly[Table::MethodDef as usize];
        while (1..methods).contains(&tables.count(Table::MethodDebugInformation)) {
            tables.add(Table::MethodDebugInformation, &[Number(0), Number(0)]);
        }

        let mut stream = vec![0; ID_BYTES];
        stream.extend(old.streams().pdb.iter().skip(ID_BYTES).take(ENTRY_POINT_BYTES));
        stream.extend(tables::present(&assembly).to_le_bytes());
        tables::put_counts(&mut stream, &assembly);
        let checksum: [u8; 32] = Sha256::digest(tables.write_pdb(&stream, assembly)?).into();
        let stamp = u32::from_le_bytes(std::array::from_fn(|it| checksum[16 + it])) | 1 << 31;
        let guid = guid_of(&checksum);
        stream.splice(..ID_BYTES, guid.into_iter().chain(stamp.to_le_bytes()));
        Ok(Self { bytes: tables.write_pdb(&stream, assembly)?, id: (guid, stamp), checksum })
    }
}

fn shift_method(old: &Metadata, new: &mut Tables, method: Token, shift: u32) -> Result<()> {
    let token = Token::new(Table::MethodDebugInformation, method.row());
    let row = old.row::<rows::MethodDebugInformation>(token);
    let points = old.blob(row.sequence_points())?;
    if !points.is_empty() {
        let points = sequence_points(points, row.document().is_nil(), shift)?;
        new.set(token, SEQUENCE_POINTS, Blob(&points));
    }
    for scope in old.rows_of::<rows::LocalScope>(method) {
        let [start, length] = shifted_scope(scope.start_offset(), scope.length(), shift);
        new.set(scope.token(), SCOPE_START, Number(start));
        new.set(scope.token(), SCOPE_LENGTH, Number(length));
    }
    for custom in old.rows_of::<rows::CustomDebugInformation>(method) {
        let value = match custom.kind() {
            HOISTED_LOCAL_SCOPES => hoisted_scopes(old.blob(custom.value())?, shift)?,
            ASYNC_STEPPING => async_stepping(old.blob(custom.value())?, shift)?,
            _ => continue,
        };
        new.set(custom.token(), CUSTOM_VALUE, Blob(&value));
    }
    Ok(())
}

/// A scope that starts with the method takes the prologue in, and an empty one stays empty.
fn shifted_scope(start: u32, length: u32, shift: u32) -> [u32; 2] {
    match (start, length) {
        (0, 0) => [0, 0],
        (0, _) => [0, length.saturating_add(shift)],
        _ => [start.saturating_add(shift), length],
    }
}

/// Each point is stored as its distance from the last, so only the first one changes. The prologue
/// gets a copy of it, which gives a line to what the prologue throws.
fn sequence_points(
    mut old: Reader<'_>,
    names_document: bool,
    shift: u32,
) -> std::result::Result<Vec<u8>, Damage> {
    const WHAT: &str = "sequence points";
    let mut new = Vec::new();
    for _locals_then_document in 0..=u8::from(names_document) {
        new.put_compressed(old.compressed(WHAT)?);
    }
    if old.is_empty() {
        return Ok(new);
    }
    let offset = old.compressed(WHAT)?;
    let first = old.rest();
    let is_hidden = [old.compressed(WHAT)?, old.compressed(WHAT)?] == [0, 0];
    let extent = &first[..first.len() - old.rest().len()];
    // A visible point goes on with its line and column, which the second has as distances.
    let same_start: &[u8] = if is_hidden { &[] } else { &[0, 0] };
    for _ in same_start {
        old.compressed(WHAT)?;
    }
    new.put_compressed(0);
    new.extend(&first[..first.len() - old.rest().len()]);
    new.put_compressed(offset + shift);
    new.extend([extent, same_start, old.rest()].concat());
    Ok(new)
}

fn hoisted_scopes(mut old: Reader<'_>, shift: u32) -> std::result::Result<Vec<u8>, Damage> {
    const WHAT: &str = "scopes of hoisted locals";
    let mut new = Vec::new();
    while !old.is_empty() {
        let scope = shifted_scope(old.read(WHAT)?, old.read(WHAT)?, shift);
        scope.into_iter().for_each(|it| new.put_u32(it));
    }
    Ok(new)
}

fn async_stepping(mut old: Reader<'_>, shift: u32) -> std::result::Result<Vec<u8>, Damage> {
    const WHAT: &str = "async stepping information";
    let mut new = Vec::new();
    // The offset of the catch handler plus one, or zero if there is none.
    let handler: u32 = old.read(WHAT)?;
    new.put_u32(if handler == 0 { 0 } else { handler.saturating_add(shift) });
    while !old.is_empty() {
        for _yield_then_resume in 0..2 {
            new.put_u32(old.read::<u32>(WHAT)?.saturating_add(shift));
        }
        new.put_compressed(old.compressed(WHAT)?);
    }
    Ok(new)
}
