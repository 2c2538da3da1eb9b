//! Assemblies that no compiler writes, built from rows. Nothing here is shared with the reader.

mod image;
pub(crate) mod junk;
pub(crate) mod packing;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use self::Cell::{Coded, Index, Long, Short};

pub(crate) const TYPE_REF: u8 = 0x01;
pub(crate) const TYPE_DEF: u8 = 0x02;
const FIELD: u8 = 0x04;
const METHOD_PTR: u8 = 0x05;
const METHOD_DEF: u8 = 0x06;
const PARAM: u8 = 0x08;
pub(crate) const TYPE_SPEC: u8 = 0x1B;
const ASSEMBLY_REF: u8 = 0x23;
const EXPORTED_TYPE: u8 = 0x27;

const TYPE_DEF_OR_REF: &[u8] = &[TYPE_DEF, TYPE_REF, TYPE_SPEC];
const RESOLUTION_SCOPE: &[u8] = &[0x00, 0x1A, ASSEMBLY_REF, TYPE_REF];
const IMPLEMENTATION: &[u8] = &[0x26, ASSEMBLY_REF, EXPORTED_TYPE];
const MEMBER_REF_PARENT: &[u8] = &[TYPE_DEF, TYPE_REF, 0x1A, METHOD_DEF, TYPE_SPEC];
const TYPE_OR_METHOD_DEF: &[u8] = &[TYPE_DEF, METHOD_DEF];

/// A table's number, and a row of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row(pub(crate) u8, pub(crate) u32);

pub(crate) const NO_BASE: Row = Row(TYPE_DEF, 0);

impl Row {
    pub(crate) fn token(self) -> [u8; 4] {
        (u32::from(self.0) << 24 | self.1).to_le_bytes()
    }

    /// `class` and this type, as a signature has them.
    pub(crate) fn as_class(self) -> Vec<u8> {
        [vec![0x12], compressed(self.coded(TYPE_DEF_OR_REF) as usize)].concat()
    }

    /// This generic class with one argument, as a signature has it.
    pub(crate) fn of(self, argument: &[u8]) -> Vec<u8> {
        [&[0x15], &self.as_class()[..], &[1], argument].concat()
    }

    fn coded(self, tables: &[u8]) -> u32 {
        self.1 << tag_bits(tables) | tables.iter().position(|&it| it == self.0).unwrap() as u32
    }
}

/// Heap indexes are always four bytes wide, so they are `Long`.
enum Cell {
    Short(u16),
    Long(u32),
    Index(u8, u32),
    Coded(&'static [u8], Row),
}

/// An assembly that is being built. A method belongs to the class that was added last.
pub(crate) struct Assembly {
    name: String,
    tables: BTreeMap<u8, Vec<Vec<Cell>>>,
    strings: Vec<u8>,
    blobs: Vec<u8>,
    code: Vec<u8>,
}

impl Assembly {
    pub(crate) fn new(name: &str) -> Self {
        Self::with_version(name, 1)
    }

    pub(crate) fn with_version(name: &str, major: u16) -> Self {
        let mut it = Self {
            name: name.to_owned(),
            tables: BTreeMap::new(),
            strings: vec![0],
            blobs: vec![0],
            code: Vec::new(),
        };
        let module = vec![Short(0), it.string(format!("{name}.dll")), Long(1), Long(0), Long(0)];
        it.add(0x00, module);
        let version = [Long(0x8004), Short(major), Short(0), Long(0)];
        let identity = [Long(0), Long(0), it.string(name), Long(0)];
        it.add(0x20, version.into_iter().chain(identity).collect());
        it.class("<Module>", NO_BASE);
        it
    }

    pub(crate) fn reference(&mut self, name: &str, major: u16) -> Row {
        let name = self.string(name);
        let version = [Short(major), Short(0), Long(0)];
        let identity = [Long(0), Long(0), name, Long(0), Long(0)];
        self.add(ASSEMBLY_REF, version.into_iter().chain(identity).collect())
    }

    pub(crate) fn strong_reference(&mut self, name: &str, major: u16, token: [u8; 8]) {
        let (row, token) = (self.reference(name, major), self.blob(&token));
        self.tables.get_mut(&ASSEMBLY_REF).unwrap()[row.1 as usize - 1][4] = token;
    }

    pub(crate) fn type_ref(&mut self, scope: Row, name: &str) -> Row {
        let cells = vec![Coded(RESOLUTION_SCOPE, scope), self.string(name), Long(0)];
        self.add(TYPE_REF, cells)
    }

    pub(crate) fn type_spec(&mut self, signature: &[u8]) -> Row {
        let cells = vec![self.blob(signature)];
        self.add(TYPE_SPEC, cells)
    }

    pub(crate) fn forward(&mut self, name: &str, to: Row) {
        let (flags, name) = (Long(0x20_0000), self.string(name));
        self.add(EXPORTED_TYPE, vec![flags, Long(0), name, Long(0), Coded(IMPLEMENTATION, to)]);
    }

    pub(crate) fn class(&mut self, name: impl AsRef<[u8]>, base: Row) -> Row {
        let (name, base) = (self.string(name), Coded(TYPE_DEF_OR_REF, base));
        let (fields, methods) = (Index(FIELD, 1), Index(METHOD_DEF, self.count(METHOD_DEF) + 1));
        self.add(TYPE_DEF, vec![Long(1), name, Long(0), base, fields, methods])
    }

    pub(crate) fn nest(&mut self, inner: Row, outer: Row) {
        self.tables.get_mut(&TYPE_DEF).unwrap()[inner.1 as usize - 1][0] = Long(2);
        self.add(0x29, vec![Index(TYPE_DEF, inner.1), Index(TYPE_DEF, outer.1)]);
    }

    /// Gives a class or method the one parameter `T`.
    pub(crate) fn make_generic(&mut self, owner: Row) {
        self.parameter(owner, 0);
    }

    pub(crate) fn parameter(&mut self, owner: Row, number: u16) {
        let owner = Coded(TYPE_OR_METHOD_DEF, owner);
        let cells = vec![Short(number), Short(0), owner, self.string("T")];
        self.add(0x2A, cells);
    }

    /// A reference to `static void name()`.
    pub(crate) fn method_ref(&mut self, parent: Row, name: &str) -> Row {
        let parent = Coded(MEMBER_REF_PARENT, parent);
        let cells = vec![parent, self.string(name), self.blob(&[0, 0, 1])];
        self.add(0x0A, cells)
    }

    /// `static void name()`.
    pub(crate) fn method(&mut self, name: &str, code: &[u8]) -> Row {
        self.method_with_signature(name, &[0, 0, 1], code)
    }

    /// A static method with no locals.
    pub(crate) fn method_with_signature(
        &mut self,
        name: &str,
        signature: &[u8],
        code: &[u8],
    ) -> Row {
        let header = match code.len() {
            length @ ..64 => vec![(length as u8) << 2 | 2],
            length => {
                self.code.resize(self.code.len().next_multiple_of(4), 0);
                [[0x03, 0x30, 8, 0], (length as u32).to_le_bytes(), [0; 4]].concat()
            }
        };
        let address = image::CODE_ADDRESS + self.code.len() as u32;
        self.code.extend(header.iter().chain(code));
        let (name, signature) = (self.string(name), self.blob(signature));
        let cells = vec![Long(address), Short(0), Short(0x16), name, signature, Index(PARAM, 1)];
        self.add(METHOD_DEF, cells)
    }

    /// Makes the method of this row a native one, as C++/CLI does.
    pub(crate) fn make_native(&mut self, method: Row) {
        self.tables.get_mut(&METHOD_DEF).unwrap()[method.1 as usize - 1][1] = Short(0x85);
    }

    /// Lists the methods through a pointer table, which makes the table stream a `#-` one.
    pub(crate) fn reorder_methods(&mut self, order: &[Row]) {
        order.iter().for_each(|method| _ = self.add(METHOD_PTR, vec![Index(METHOD_DEF, method.1)]));
    }

    /// Writes `NAME.dll` into a directory, which is created if need be.
    pub(crate) fn save(&self, directory: impl AsRef<Path>) -> PathBuf {
        let path = directory.as_ref().join(format!("{}.dll", self.name));
        std::fs::create_dir_all(directory).unwrap();
        std::fs::write(&path, image::write(&self.code, &self.streams(), 0)).unwrap();
        path
    }

    fn streams(&self) -> junk::Streams {
        vec![
            (if self.count(METHOD_PTR) > 0 { "#-" } else { "#~" }, self.table_stream()),
            ("#Strings", self.strings.clone()),
            ("#GUID", vec![0x11; 16]),
            ("#Blob", self.blobs.clone()),
        ]
    }

    fn table_stream(&self) -> Vec<u8> {
        let present: u64 = self.tables.keys().map(|table| 1 << table).sum();
        let mut out = [[0, 0, 0, 0, 2, 0, 7, 1], present.to_le_bytes(), [0; 8]].concat();
        self.tables.keys().for_each(|&table| out.extend(self.count(table).to_le_bytes()));
        for cell in self.tables.values().flatten().flatten() {
            let (value, is_wide) = match *cell {
                Short(value) => (value.into(), false),
                Long(value) => (value, true),
                Index(table, row) => (row, self.count(table) >= 1 << 16),
                Coded(tables, row) => {
                    let most = tables.iter().map(|&it| self.count(it)).max().unwrap();
                    (row.coded(tables), most >= 1 << (16 - tag_bits(tables)))
                }
            };
            out.extend(&value.to_le_bytes()[..if is_wide { 4 } else { 2 }]);
        }
        out
    }

    fn count(&self, table: u8) -> u32 {
        self.tables.get(&table).map_or(0, |rows| rows.len() as u32)
    }

    fn add(&mut self, table: u8, cells: Vec<Cell>) -> Row {
        self.tables.entry(table).or_default().push(cells);
        Row(table, self.count(table))
    }

    fn string(&mut self, text: impl AsRef<[u8]>) -> Cell {
        let offset = self.strings.len() as u32;
        self.strings.extend(text.as_ref().iter().chain(&[0]));
        Long(offset)
    }

    fn blob(&mut self, bytes: &[u8]) -> Cell {
        let offset = self.blobs.len() as u32;
        self.blobs.extend(compressed(bytes.len()).iter().chain(bytes));
        Long(offset)
    }
}

/// `ldtoken` of a type; `pop`; `ret`.
pub(crate) fn mentioning(ty: Row) -> Vec<u8> {
    [&[0xD0], &ty.token()[..], &[0x26, 0x2A]].concat()
}

fn tag_bits(tables: &[u8]) -> u32 {
    tables.len().next_power_of_two().ilog2()
}

fn compressed(value: usize) -> Vec<u8> {
    match value {
        ..0x80 => vec![value as u8],
        0x80..0x4000 => (value as u16 | 0x8000).to_be_bytes().into(),
        _ => (value as u32 | 0xC000_0000).to_be_bytes().into(),
    }
}
