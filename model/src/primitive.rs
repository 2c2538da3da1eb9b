//! The types that signatures name by a code of their own.

use serde::{Deserialize, Serialize};

macro_rules! primitives {
    ($($name:ident = $code:literal, $keyword:literal, $exact:literal;)*) => {
        /// A type with an element code of its own (ECMA-335 II.23.1.16), named as in `System`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Primitive {
            $(#[doc = concat!("`System.", stringify!($name), "`.")] $name,)*
        }

        impl Primitive {
            pub(crate) const ALL: &[Self] = &[$(Self::$name),*];

            /// The primitive with this element code.
            #[inline]
            pub const fn from_code(code: u8) -> Option<Self> {
                match code {
                    $($code => Some(Self::$name),)*
                    _ => None,
                }
            }

            /// The element code.
            pub const fn code(self) -> u8 {
                match self { $(Self::$name => $code,)* }
            }

            /// The name of its definition in the namespace `System`.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$name => stringify!($name),)* }
            }

            pub(crate) const fn keyword(self) -> &'static str {
                match self { $(Self::$name => $keyword,)* }
            }

            pub(crate) const fn exact_name(self) -> &'static str {
                match self { $(Self::$name => $exact,)* }
            }
        }
    };
}

primitives! {
    Void = 0x01, "void", "void";
    Boolean = 0x02, "bool", "bool";
    Char = 0x03, "char", "char";
    SByte = 0x04, "sbyte", "int8";
    Byte = 0x05, "byte", "uint8";
    Int16 = 0x06, "short", "int16";
    UInt16 = 0x07, "ushort", "uint16";
    Int32 = 0x08, "int", "int32";
    UInt32 = 0x09, "uint", "uint32";
    Int64 = 0x0A, "long", "int64";
    UInt64 = 0x0B, "ulong", "uint64";
    Single = 0x0C, "float", "float32";
    Double = 0x0D, "double", "float64";
    String = 0x0E, "string", "string";
    TypedReference = 0x16, "TypedReference", "typedref";
    IntPtr = 0x18, "nint", "nint";
    UIntPtr = 0x19, "nuint", "nuint";
    Object = 0x1C, "object", "object";
}

impl Primitive {
    /// The primitive that the core library defines as `System.{name}`.
    pub fn from_name(name: &[u8]) -> Option<Self> {
        Self::ALL.iter().copied().find(|primitive| primitive.name().as_bytes() == name)
    }

    /// The primitive that C# calls by a keyword, such as `int`.
    #[doc(hidden)]
    pub fn from_keyword(keyword: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|primitive| primitive.keyword() == keyword)
    }

    /// Whether it is a value type: every primitive but `string` and `object`.
    pub const fn is_value_type(self) -> bool {
        !matches!(self, Self::String | Self::Object)
    }
}
