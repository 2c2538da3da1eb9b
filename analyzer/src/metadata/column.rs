//! The kinds of column, and what their cells decode to. Coded indexes live only here (II.24.2.6).

use cilplan_model::{BlobOffset, Table, Token};

use super::layout::TableLayout;
use super::{
    FieldFlags, GenericParamFlags, Metadata, MethodFlags, MethodImplFlags, Text, TypeFlags,
};

/// What a bad coded index reads as. Nil would say that there is nothing, such as no base class.
const NO_ROW: Token = Token::new(Table::TypeRef, Token::MAX_ROW);

#[derive(Clone, Copy, Debug)]
pub(super) enum Column {
    U16,
    U32,
    Str,
    Guid,
    Blob,
    /// A row of one table.
    Index(Table),
    /// The start of a run of rows, which ends where the next row's run starts.
    List(Table),
    /// A row of one of several tables, chosen by the low bits.
    Coded(&'static Coding),
}

/// The table that each tag of a coded index stands for.
#[derive(Debug)]
pub(super) struct Coding(pub(super) &'static [Option<Table>]);

impl Coding {
    #[inline]
    pub(super) const fn tag_bits(&self) -> u32 {
        self.0.len().next_power_of_two().ilog2()
    }

    /// `None` for a tag that stands for no table, or a row that no token can name.
    #[inline]
    pub(super) fn decode(&self, raw: u32) -> Option<Token> {
        let (tag, row) = (raw & ((1 << self.tag_bits()) - 1), raw >> self.tag_bits());
        let table = (*self.0.get(tag as usize)?)?;
        (row <= Token::MAX_ROW).then(|| Token::new(table, row))
    }

    /// `None` for a token of a table that has no tag.
    #[inline]
    pub(super) fn encode(&self, token: Token) -> Option<u32> {
        let tag = self.0.iter().position(|table| table.is_some_and(|table| token.is(table)))?;
        Some(token.row() << self.tag_bits() | tag as u32)
    }
}

macro_rules! codings {
    (@tag _) => { None };
    (@tag $table:ident) => { Some(Table::$table) };
    ($($name:ident = [$($tag:tt)*];)*) => {
        $(pub(super) const $name: &Coding = &Coding(&[$(codings!(@tag $tag)),*]);)*
    };
}

codings! {
    TYPE_DEF_OR_REF = [TypeDef TypeRef TypeSpec];
    HAS_CONSTANT = [Field Param Property];
    HAS_ATTRIBUTE = [
        MethodDef Field TypeRef TypeDef Param InterfaceImpl MemberRef Module DeclSecurity Property
        Event StandAloneSig ModuleRef TypeSpec Assembly AssemblyRef File ExportedType
        ManifestResource GenericParam GenericParamConstraint MethodSpec
    ];
    HAS_FIELD_MARSHAL = [Field Param];
    HAS_DECL_SECURITY = [TypeDef MethodDef Assembly];
    MEMBER_REF_PARENT = [TypeDef TypeRef ModuleRef MethodDef TypeSpec];
    HAS_SEMANTICS = [Event Property];
    METHOD_DEF_OR_REF = [MethodDef MemberRef];
    MEMBER_FORWARDED = [Field MethodDef];
    IMPLEMENTATION = [File AssemblyRef ExportedType];
    ATTRIBUTE_TYPE = [_ _ MethodDef MemberRef _];
    RESOLUTION_SCOPE = [Module ModuleRef AssemblyRef TypeRef];
    TYPE_OR_METHOD_DEF = [TypeDef MethodDef];
    HAS_DEBUG_INFORMATION = [
        MethodDef Field TypeRef TypeDef Param InterfaceImpl MemberRef Module DeclSecurity Property
        Event StandAloneSig ModuleRef TypeSpec Assembly AssemblyRef File ExportedType
        ManifestResource GenericParam GenericParamConstraint MethodSpec Document LocalScope
        LocalVariable LocalConstant ImportScope
    ];
}

/// The type that a signature names by a `TypeDefOrRefOrSpecEncoded` number (II.23.2.8).
#[inline]
pub(crate) fn type_token(encoded: u32) -> Option<Token> {
    TYPE_DEF_OR_REF.decode(encoded)
}

/// The bytes of one row.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    metadata: &'a Metadata,
    layout: &'a TableLayout,
    bytes: &'a [u8],
    pub(super) token: Token,
}

impl<'a> Cells<'a> {
    #[inline]
    pub(super) fn new(metadata: &'a Metadata, table: Table, token: Token) -> Self {
        let layout = &metadata.layout.tables[table as usize];
        let exists = token.is(table) && token.row().wrapping_sub(1) < layout.rows;
        let bytes = exists.then(|| metadata.file.get(layout.row_offset(token.row())..)).flatten();
        Self { metadata, layout, bytes: bytes.unwrap_or_default(), token }
    }

    pub(super) fn offset(&self) -> usize {
        self.layout.row_offset(self.token.row().max(1))
    }

    #[inline]
    pub(super) fn raw(&self, column: usize) -> u32 {
        self.layout.cells[column].read(self.bytes)
    }

    #[inline]
    pub(super) fn get<C: Cell<'a>>(&self, index: usize, column: Column) -> C {
        C::decode(self.metadata, column, self.raw(index))
    }
}

/// What a cell can be read as.
pub(super) trait Cell<'a> {
    fn decode(metadata: &'a Metadata, column: Column, raw: u32) -> Self;
}

macro_rules! cells {
    ($($cell:ty = |$metadata:pat_param, $column:pat_param, $raw:ident| $value:expr;)*) => {$(
        impl<'a> Cell<'a> for $cell {
            #[inline]
            fn decode($metadata: &'a Metadata, $column: Column, $raw: u32) -> Self {
                $value
            }
        }
    )*};
}

cells! {
    u16 = |_, _, raw| raw as u16;
    u32 = |_, _, raw| raw;
    TypeFlags = |_, _, raw| Self(raw);
    MethodFlags = |_, _, raw| Self(raw);
    MethodImplFlags = |_, _, raw| Self(raw);
    FieldFlags = |_, _, raw| Self(raw);
    GenericParamFlags = |_, _, raw| Self(raw);
    BlobOffset = |_, _, raw| Self(raw);
    Text<'a> = |metadata, _, raw| metadata.string(raw);
    [u8; 16] = |metadata, _, raw| metadata.guid(raw);
    Token = |metadata, column, raw| match column {
        Column::Coded(coding) => coding.decode(raw).unwrap_or(if raw == 0 { Token::NIL } else { NO_ROW }),
        Column::Index(table) => metadata.indexed(table, raw),
        _ => Token::from_raw(raw),
    };
}
