//! Rust types as Parquet columns, with the definition and repetition levels of nested ones.

use std::borrow::Cow;
use std::fmt::Display;

use cilplan_checks::capabilities::{Capability, Trigger};
use parquet::data_type::ByteArray;

use crate::output::jsonl::Text;

/// The type of a column.
#[derive(Debug)]
pub(crate) enum Shape {
    Boolean,
    Integer,
    Text,
    Json,
    Optional(Box<Shape>),
    List(Box<Shape>),
    Record(Vec<(&'static str, Shape)>),
}

/// The values of one plain column. Only the list of its own type is used.
#[derive(Default)]
pub(crate) struct Leaf {
    pub(super) booleans: Vec<bool>,
    pub(super) integers: Vec<i64>,
    pub(super) texts: Vec<ByteArray>,
    pub(super) definitions: Vec<i16>,
    pub(super) repetitions: Vec<i16>,
}

/// Where in a row a value stands.
#[derive(Clone, Copy, Default)]
pub(crate) struct Levels {
    /// How many of the options and lists around it are filled.
    definition: i16,
    /// The depth of the list in which it is a further item, or 0 if it starts a row.
    repetition: i16,
    lists: i16,
}

impl Leaf {
    fn mark(&mut self, levels: Levels) -> &mut Self {
        self.definitions.push(levels.definition);
        self.repetitions.push(levels.repetition);
        self
    }

    fn push_text(&mut self, levels: Levels, text: &str) {
        // Neighbouring rows mostly share their path and assembly, and a clone allocates nothing.
        let same = self.texts.last().filter(|last| last.data() == text.as_bytes()).cloned();
        self.mark(levels).texts.push(same.unwrap_or_else(|| text.into()));
    }
}

/// What a field of a row can be.
pub(crate) trait Column {
    /// How many plain columns it is stored in.
    const LEAVES: usize = 1;

    fn shape() -> Shape;

    /// Appends it to its plain columns, which `leaves` starts with.
    fn append(&self, leaves: &mut [Leaf], levels: Levels);
}

/// Defines a row, whose fields are the same in JSON and in Parquet.
macro_rules! record {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident $(<$life:lifetime>)? {
        $($(#[$field_meta:meta])* $field:ident: $ty:ty,)*
    }) => {
        $(#[$meta])*
        #[derive(serde::Serialize)]
        $visibility struct $name $(<$life>)? { $($(#[$field_meta])* $field: $ty,)* }

        $crate::output::parquet::columns!($name $(<$life>)? { $($field: $ty,)* });
    };
}
pub(crate) use record;

/// Makes the fields of a struct that exists already into columns.
macro_rules! columns {
    ($name:ident $(<$life:lifetime>)? { $($field:ident: $ty:ty,)* }) => {
        const _: () = {
            use $crate::output::parquet::{Column, Leaf, Levels, Shape};

            impl $(<$life>)? Column for $name $(<$life>)? {
                const LEAVES: usize = 0 $(+ <$ty>::LEAVES)*;

                fn shape() -> Shape {
                    Shape::Record(vec![$((stringify!($field).trim_start_matches("r#"), <$ty>::shape())),*])
                }

                fn append(&self, mut leaves: &mut [Leaf], levels: Levels) {
                    $(
                        self.$field.append(leaves, levels);
                        leaves = &mut leaves[<$ty>::LEAVES..];
                    )*
                    _ = leaves;
                }
            }
        };
    };
}
pub(crate) use columns;

macro_rules! plain_columns {
    ($($shape:ident: $($ty:ty),+ => |$value:ident, $leaf:ident, $levels:ident| $push:expr;)*) => {
        $(plain_columns!(@each $shape, $value, $leaf, $levels, $push, $($ty),+);)*
    };
    (@each $shape:ident, $value:ident, $leaf:ident, $levels:ident, $push:expr, $($ty:ty),+) => {$(
        impl Column for $ty {
            fn shape() -> Shape {
                Shape::$shape
            }

            fn append(&self, leaves: &mut [Leaf], $levels: Levels) {
                let ($value, $leaf) = (self, &mut leaves[0]);
                $push
            }
        }
    )+};
}

plain_columns! {
    Boolean: bool => |it, leaf, levels| leaf.mark(levels).booleans.push(*it);
    Integer: u16, u32, u64 => |it, leaf, levels| leaf.mark(levels).integers.push(*it as i64);
    Text: Capability, Trigger => |it, leaf, levels| leaf.push_text(levels, it.name());
    Text: &str, String, Cow<'_, str> => |it, leaf, levels| leaf.push_text(levels, it);
}

impl<T: Display> Column for Text<T> {
    fn shape() -> Shape {
        Shape::Text
    }

    fn append(&self, leaves: &mut [Leaf], levels: Levels) {
        leaves[0].push_text(levels, &self.0.to_string());
    }
}

/// A field with no fixed shape, which Parquet holds as JSON text.
#[derive(serde::Serialize)]
#[serde(transparent)]
pub(crate) struct Json<T>(pub(crate) T);

impl<T: serde::Serialize> Column for Json<T> {
    fn shape() -> Shape {
        Shape::Json
    }

    fn append(&self, leaves: &mut [Leaf], levels: Levels) {
        let text = serde_json::to_string(&self.0);
        leaves[0].push_text(levels, text.as_deref().unwrap_or("null"));
    }
}

fn append_nothing<T: Column>(leaves: &mut [Leaf], levels: Levels) {
    leaves[..T::LEAVES].iter_mut().for_each(|leaf| _ = leaf.mark(levels));
}

impl<T: Column> Column for Option<T> {
    const LEAVES: usize = T::LEAVES;

    fn shape() -> Shape {
        Shape::Optional(Box::new(T::shape()))
    }

    fn append(&self, leaves: &mut [Leaf], levels: Levels) {
        match self {
            Some(it) => it.append(leaves, Levels { definition: levels.definition + 1, ..levels }),
            None => append_nothing::<T>(leaves, levels),
        }
    }
}

impl<T: Column> Column for Vec<T> {
    const LEAVES: usize = T::LEAVES;

    fn shape() -> Shape {
        Shape::List(Box::new(T::shape()))
    }

    fn append(&self, leaves: &mut [Leaf], levels: Levels) {
        if self.is_empty() {
            append_nothing::<T>(leaves, levels);
        }
        let (definition, lists) = (levels.definition + 1, levels.lists + 1);
        for (position, item) in self.iter().enumerate() {
            let repetition = if position == 0 { levels.repetition } else { lists };
            item.append(leaves, Levels { definition, repetition, lists });
        }
    }
}
