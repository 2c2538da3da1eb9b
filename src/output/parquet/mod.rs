//! Parquet files of typed rows. [`record!`] defines a row for JSON and Parquet at once.

mod column;

use std::fs::File;
use std::sync::Arc;

use parquet::basic::{Compression, ConvertedType, Repetition, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::errors::Result;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

pub(crate) use self::column::{Column, Json, Leaf, Levels, Shape, columns, record};

/// Rows wait in memory until there are this many, and are then written as a row group.
const ROWS_IN_GROUP: usize = 1 << 16;

/// Rows of one type, column by column.
#[derive(Default)]
pub(crate) struct Batch {
    leaves: Vec<Leaf>,
    rows: usize,
}

impl Batch {
    pub(crate) fn push<R: Column>(&mut self, row: &R) {
        self.leaves.resize_with(R::LEAVES, Leaf::default);
        row.append(&mut self.leaves, Levels::default());
        self.rows += 1;
    }
}

/// Writes one file.
pub(crate) struct Writer {
    file: SerializedFileWriter<File>,
    waiting: Vec<Batch>,
    rows: usize,
}

impl Writer {
    /// `notes` become the file's key-value metadata.
    pub(crate) fn new(file: File, row: &Shape, notes: &[(&str, &str)]) -> Result<Self> {
        let notes = notes.iter().map(|&(key, value)| KeyValue::new(key.into(), value.to_owned()));
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_key_value_metadata(Some(notes.collect()));
        let schema = schema("row", row, Repetition::REQUIRED)?;
        let file = SerializedFileWriter::new(file, schema, Arc::new(properties.build()))?;
        Ok(Self { file, waiting: Vec::new(), rows: 0 })
    }

    /// Adds rows of the type that it was made for.
    pub(crate) fn add(&mut self, batch: Batch) -> Result<()> {
        self.rows += batch.rows;
        self.waiting.extend((batch.rows > 0).then_some(batch));
        if self.rows >= ROWS_IN_GROUP { self.write_group() } else { Ok(()) }
    }

    /// Ends the file, and waits until it is on the disk.
    pub(crate) fn finish(mut self) -> Result<()> {
        if self.rows > 0 {
            self.write_group()?;
        }
        Ok(self.file.into_inner()?.sync_data()?)
    }

    fn write_group(&mut self) -> Result<()> {
        let (mut group, mut index) = (self.file.next_row_group()?, 0);
        while let Some(mut column) = group.next_column()? {
            for leaf in self.waiting.iter().filter_map(|batch| batch.leaves.get(index)) {
                let (defined, repeated) = (Some(&*leaf.definitions), Some(&*leaf.repetitions));
                match column.untyped() {
                    ColumnWriter::BoolColumnWriter(it) => {
                        it.write_batch(&leaf.booleans, defined, repeated)
                    }
                    ColumnWriter::Int64ColumnWriter(it) => {
                        it.write_batch(&leaf.integers, defined, repeated)
                    }
                    ColumnWriter::ByteArrayColumnWriter(it) => {
                        it.write_batch(&leaf.texts, defined, repeated)
                    }
                    _ => Ok(0),
                }?;
            }
            column.close()?;
            index += 1;
        }
        (self.waiting, self.rows) = Default::default();
        group.close().map(drop)
    }
}

fn schema(name: &str, shape: &Shape, repetition: Repetition) -> Result<Arc<Type>> {
    let plain = |physical, meaning| {
        let builder = Type::primitive_type_builder(name, physical);
        builder.with_repetition(repetition).with_converted_type(meaning).build()
    };
    let group = |name, repetition, fields| {
        Type::group_type_builder(name).with_repetition(repetition).with_fields(fields)
    };
    let built = match shape {
        Shape::Boolean => plain(Physical::BOOLEAN, ConvertedType::NONE),
        Shape::Integer => plain(Physical::INT64, ConvertedType::NONE),
        Shape::Text => plain(Physical::BYTE_ARRAY, ConvertedType::UTF8),
        Shape::Json => plain(Physical::BYTE_ARRAY, ConvertedType::JSON),
        Shape::Optional(inner) => return schema(name, inner, Repetition::OPTIONAL),
        Shape::List(item) => {
            let item = schema("element", item, Repetition::REQUIRED)?;
            let items = Arc::new(group("list", Repetition::REPEATED, vec![item]).build()?);
            group(name, repetition, vec![items]).with_converted_type(ConvertedType::LIST).build()
        }
        Shape::Record(fields) => {
            let fields = fields.iter().map(|(name, it)| schema(name, it, Repetition::REQUIRED));
            group(name, repetition, fields.collect::<Result<_>>()?).build()
        }
    };
    built.map(Arc::new)
}
