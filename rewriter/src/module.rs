//! Adding references, classes and methods to a module.

use cilplan_analyzer::metadata::{Metadata, rows};
use cilplan_model::{ContentHash, Table, Token, Version};
use object::pe::ImageCor20Header;
use object::{LittleEndian as LE, pod};

use crate::body::Body;
use crate::buffer::Buffer;
use crate::pe::{self, Pe};
use crate::tables::Cell::{Blob, Guid, Number, Row, Text};
use crate::tables::{Column, Tables};
use crate::{Code, Result, Signature};

/// `abstract sealed`, and not public.
const STATIC_CLASS: u32 = 0x180;
/// `assembly static hidebysig`.
const STATIC_METHOD: u32 = 0x93;
/// `private static`.
const STATIC_FIELD: u32 = 0x11;
const INT32_FIELD: &[u8] = &[0x06, 0x08];
const NO_OPTIMIZATION: u32 = 0x40;
const SHA_1: u32 = 0x8004;
const STRING_LITERAL: u32 = 0x7000_0000;

/// A table of 65,535 rows has narrow indexes, in which no run can start after its last row.
const PAST_NARROW_INDEXES: u32 = 1 << 16;

const MVID: Column = Column::named(Table::Module, "mvid");
const METHOD_ADDRESS: Column = Column::named(Table::MethodDef, "rva");
const IMPL_FLAGS: Column = Column::named(Table::MethodDef, "impl_flags");

/// The name by which an assembly is referred to.
#[derive(Clone, Copy, Debug)]
pub struct AssemblyName<'a> {
    /// Its simple name.
    pub name: &'a str,
    /// Its version.
    pub version: Version,
    /// Its public key token, which is empty without a strong name.
    pub key: &'a [u8],
}

impl AssemblyName<'static> {
    /// The core library of .NET Framework 4 and Mono, which .NET has as a facade.
    pub const MSCORLIB: Self = Self {
        name: "mscorlib",
        version: Version([4, 0, 0, 0]),
        key: b"\xB7\x7A\x5C\x56\x19\x34\xE0\x89",
    };
}

/// A module that is being written. References that it has already are not added again.
pub struct Module<'a> {
    /// What it is a copy of.
    original: Option<&'a Metadata>,
    pub(crate) tables: Tables,
    pub(crate) pe: Pe<'a>,
    /// The section that is added to the file, so far with the CLI header and the new bodies.
    pub(crate) section: Vec<u8>,
}

impl<'a> Module<'a> {
    /// An empty library for any processor.
    pub fn library(name: &str) -> Self {
        let mut tables = Tables::empty();
        let (file, none) = (format!("{name}.dll"), Number(0));
        tables.add(Table::Module, &[none, Text(&file), none, none, none]);
        tables.add(Table::TypeDef, &[none, Text("<Module>"), none, none, Number(1), Number(1)]);
        let assembly = [Number(SHA_1), none, none, none, none, none, none, Text(name), none];
        tables.add(Table::Assembly, &assembly);
        Self::over(None, tables, Pe::library())
    }

    pub(crate) fn over(original: Option<&'a Metadata>, tables: Tables, pe: Pe<'a>) -> Self {
        Self { original, tables, pe, section: vec![0; size_of::<ImageCor20Header>()] }
    }

    /// A reference to an assembly. One of the original's will do if it has the same simple name.
    pub fn assembly_ref(&mut self, AssemblyName { name, version, key }: AssemblyName<'_>) -> Token {
        let known = self.original_rows::<rows::AssemblyRef>().find(|it| it.name() == name);
        known.map(|it| it.token()).unwrap_or_else(|| {
            let [major, minor, build, revision] = version.0.map(|it| Number(it.into()));
            let none = Number(0);
            let row = [major, minor, build, revision, none, Blob(key), Text(name), none, none];
            self.tables.intern(Table::AssemblyRef, &row)
        })
    }

    /// A reference to a type of an assembly, or to one that is nested in another.
    pub fn type_ref(&mut self, scope: Token, namespace: &str, name: &str) -> Token {
        let known = (self.original_rows::<rows::TypeRef>())
            .find(|it| it.scope() == scope && it.name() == name && it.namespace() == namespace);
        known.map(|it| it.token()).unwrap_or_else(|| {
            self.tables.intern(Table::TypeRef, &[Row(scope), Text(name), Text(namespace)])
        })
    }

    /// A reference to a method or field.
    pub fn member_ref(&mut self, parent: Token, name: &str, signature: &Signature) -> Token {
        let has_signature = |row: &rows::MemberRef<'_>| {
            let blob = self.original.and_then(|it| it.blob(row.signature()).ok());
            blob.is_some_and(|it| it.rest() == signature.0)
        };
        let known = (self.original_rows::<rows::MemberRef>())
            .find(|it| it.parent() == parent && it.name() == name && has_signature(it));
        known.map(|it| it.token()).unwrap_or_else(|| {
            self.tables.intern(Table::MemberRef, &[Row(parent), Text(name), Blob(&signature.0)])
        })
    }

    /// A token for a constructed type.
    pub fn type_spec(&mut self, ty: &Signature) -> Token {
        self.tables.intern(Table::TypeSpec, &[Blob(&ty.0)])
    }

    /// A token for an instance of a generic method.
    pub fn method_spec(&mut self, method: Token, instantiation: &Signature) -> Token {
        self.tables.intern(Table::MethodSpec, &[Row(method), Blob(&instantiation.0)])
    }

    /// The operand of an `ldstr`.
    pub fn string(&mut self, text: &str) -> Token {
        Token::from_raw(STRING_LITERAL | self.tables.heaps.user_string(text))
    }

    /// Adds an internal static class, which gets the methods that are added after it. `object`
    /// names `System.Object`.
    pub fn add_class(&mut self, name: &str, object: Token) -> Token {
        let [fields, methods] =
            [Table::Field, Table::MethodDef].map(|it| self.tables.next_listed(it));
        if fields == PAST_NARROW_INDEXES {
            let padding = [Number(STATIC_FIELD), Text("padding"), Blob(INT32_FIELD)];
            self.tables.add(Table::Field, &padding);
        }
        let (flags, lists) = (Number(STATIC_CLASS), [fields, methods].map(Number));
        let row = [flags, Text(name), Text(""), Row(object), lists[0], lists[1]];
        self.tables.add(Table::TypeDef, &row)
    }

    /// Adds an internal static method to the class that was added last.
    pub fn add_method(
        &mut self,
        name: &str,
        signature: &Signature,
        locals: Option<&Signature>,
        code: &Code,
    ) -> Token {
        let locals = locals.map(|it| self.tables.intern(Table::StandAloneSig, &[Blob(&it.0)]));
        let address = self.add_body(&Body::new(code, locals.unwrap_or_default()));
        let (parameters, none) = (self.tables.next_listed(Table::Param), Number(0));
        if parameters == PAST_NARROW_INDEXES {
            // A row for the return value, which says nothing of it.
            self.tables.add(Table::Param, &[none, none, none]);
        }
        let (flags, signature) = (Number(STATIC_METHOD), Blob(&signature.0));
        let row = [Number(address), none, flags, Text(name), signature, Number(parameters)];
        self.tables.add(Table::MethodDef, &row)
    }

    /// Tells runtimes not to optimize an added method, so that they inline nothing into it.
    pub fn keep_unoptimized(&mut self, method: Token) {
        self.tables.set(method, IMPL_FLAGS, Number(NO_OPTIMIZATION));
    }

    /// Gives it a module version id that follows from all that it holds by now.
    pub fn renew_mvid(&mut self) -> Result<()> {
        let content = [self.tables.write()?, self.section.clone()].concat();
        let mvid = Guid(guid_of(&ContentHash::of(&content).0));
        self.tables.set(Token::new(Table::Module, 1), MVID, mvid);
        Ok(())
    }

    /// The file.
    pub fn finish(mut self) -> Result<Vec<u8>> {
        self.section.align(4);
        let (address, metadata) = (self.address(), self.tables.write()?);
        self.section.extend(&metadata);
        self.pe.cli.meta_data = pe::directory(address, metadata.len());
        self.pe.cli.cb.set(LE, size_of::<ImageCor20Header>() as u32);
        let header = pod::bytes_of(&self.pe.cli);
        self.section[..header.len()].copy_from_slice(header);
        self.pe.write(self.section)
    }

    /// Where the next byte of the new section will be loaded.
    pub(crate) fn address(&self) -> u32 {
        self.pe.next_address().wrapping_add(self.section.len() as u32)
    }

    /// Adds a body, and gives its address.
    pub(crate) fn add_body(&mut self, body: &Body) -> u32 {
        self.pe.next_address().wrapping_add(body.write(&mut self.section) as u32)
    }

    pub(crate) fn set_body(&mut self, method: Token, address: u32) {
        self.tables.set(method, METHOD_ADDRESS, Number(address));
    }

    fn original_rows<R: rows::Row<'a>>(&self) -> impl Iterator<Item = R> + use<'a, R> {
        self.original.into_iter().flat_map(Metadata::rows)
    }
}

/// A well-formed GUID from a hash, as compilers make them for deterministic builds.
pub(crate) fn guid_of(hash: &[u8; 32]) -> [u8; 16] {
    let mut guid: [u8; 16] = std::array::from_fn(|it| hash[it]);
    guid[7] = guid[7] & 0x0F | 0x40;
    guid[8] = guid[8] & 0x3F | 0x80;
    guid
}

#[cfg(test)]
mod tests {
    use cilplan_analyzer::Image;
    use cilplan_analyzer::il::Opcode;
    use cilplan_model::Primitive;

    use super::*;

    #[test]
    fn runs_can_start_behind_the_last_rows_that_narrow_indexes_reach() {
        let (mut module, none) = (Module::library("Full"), Number(0));
        let signature = Signature::static_method(0).primitive(Primitive::Void);
        let first = module.add_method("First", &signature, None, Code::new().op(Opcode::Ret));
        for _ in 0..u16::MAX {
            module.tables.add(Table::Field, &[none, none, none]);
            module.tables.add(Table::Param, &[none, none, none]);
        }
        module.add_class("Added", Token::new(Table::TypeDef, 0));
        module.add_method("Second", &signature, None, Code::new().op(Opcode::Ret));

        let image = Image::parse(module.finish().unwrap().into()).unwrap();
        assert_eq!(image.metadata().fields_of(Token::new(Table::TypeDef, 1)).len(), 65_535);
        assert_eq!(image.metadata().params_of(first).len(), 65_535);
    }
}
