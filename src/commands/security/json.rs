//! The fields of `security --format jsonl`.

use std::ops::Not;

use cilplan_analyzer::FileNames;
use cilplan_analyzer::attribute::{NamedArgument, TypeName, Value};
use cilplan_analyzer::metadata::Metadata;
use cilplan_analyzer::security::{BlobError, BlobFormat, Declaration, Entry};
use cilplan_model::Token;
use cilplan_model::notation::Notation;
use cilplan_model::permission::Action;
use serde::{Serialize, Serializer};

use crate::output::jsonl::{Canonical, Text};
use crate::output::parquet::{Json, record};

record! {
    pub(crate) struct Fields<'a> {
        path: &'a str,
        parent: Text<Token>,
        member: String,
        member_id: Option<String>,
        action: u16,
        action_name: Text<Action>,
        format: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        permissions: Option<Json<Vec<Written<'a>>>>,
        #[serde(skip_serializing_if = "Not::not")]
        unrestricted: bool,
        set: Json<Canonical<'a>>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        inferred_enums: Vec<&'a str>,
        /// Why there are no `permissions`.
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<Text<&'a BlobError>>,
        /// Why `permissions` that could be read give no `set`.
        #[serde(skip_serializing_if = "Option::is_none")]
        unknown: Option<Text<&'a BlobError>>,
    }
}

impl<'a> Fields<'a> {
    pub(crate) fn new(path: &'a str, metadata: &Metadata, row: &'a Declaration) -> Self {
        let blob = &row.blob;
        let cause = || blob.error.as_ref().map(Text);
        Self {
            path,
            parent: Text(row.parent),
            member: row.parent_name(metadata, Notation::exact(&FileNames::new(metadata))),
            member_id: metadata.member_id(row.parent),
            action: row.action.into(),
            action_name: Text(row.action),
            format: match blob.format {
                BlobFormat::Empty => "empty",
                BlobFormat::Xml => "xml",
                BlobFormat::Binary => "binary",
            },
            permissions: blob
                .entries
                .as_ref()
                .map(|all| Json(all.iter().map(Written::new).collect())),
            unrestricted: blob.is_unrestricted_xml,
            set: Json(Canonical(&blob.set)),
            inferred_enums: blob.inferred_enums().into_iter().collect(),
            error: cause().filter(|_| blob.entries.is_none()),
            unknown: cause().filter(|_| blob.entries.is_some()),
        }
    }
}

/// A permission as the blob has it.
#[derive(Serialize)]
struct Written<'a> {
    r#type: &'a str,
    #[serde(serialize_with = "by_name")]
    properties: &'a [NamedArgument],
}

impl<'a> Written<'a> {
    fn new(entry: &'a Entry) -> Self {
        Self { r#type: TypeName::parse(&entry.class).name, properties: &entry.properties }
    }
}

fn by_name<S: Serializer>(properties: &[NamedArgument], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(properties.iter().map(|it| (&it.name, Argument(&it.value))))
}

struct Argument<'a>(&'a Value);

impl Serialize for Argument<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Boolean(value) => value.serialize(serializer),
            Value::Char(unit) => String::from_utf16_lossy(&[*unit]).serialize(serializer),
            Value::Signed(number) => number.serialize(serializer),
            Value::Unsigned(number) => number.serialize(serializer),
            Value::Single(number) => number.serialize(serializer),
            Value::Double(number) => number.serialize(serializer),
            Value::String(text) | Value::Type(text) => text.serialize(serializer),
            Value::Array(items) => serializer.collect_seq(items.iter().map(Argument)),
            _ => serializer.serialize_none(),
        }
    }
}
