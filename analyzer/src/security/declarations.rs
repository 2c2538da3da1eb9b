//! The declarative security of one module.

use std::sync::Arc;

use cilplan_model::notation::Notation;
use cilplan_model::permission::{Action, PermissionSet};
use cilplan_model::{BlobOffset, Def, ModuleId, Table, Token};
use rustc_hash::{FxHashMap, FxHashSet};

use super::type_facts::SeenFrom;
use super::{Blob, TypeFacts};
use crate::metadata::{Metadata, rows};
use crate::{FileNames, WarningKind, Workspace};

/// A `DeclSecurity` row.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Declaration {
    /// The row.
    pub token: Token,
    /// The assembly, type or method that it is on.
    pub parent: Token,
    /// What it does.
    pub action: Action,
    /// Where its blob is.
    pub offset: BlobOffset,
    /// Its blob, which is decoded once for all rows that share it.
    pub blob: Arc<Blob>,
}

impl Declaration {
    /// Decodes the rows of a file, in table order.
    pub fn read_all(metadata: &Metadata, types: &dyn TypeFacts) -> Vec<Self> {
        let mut blobs = FxHashMap::default();
        let declaration = |row: rows::DeclSecurity<'_>| {
            let offset = row.permission_set();
            let blob = blobs.entry(offset).or_insert_with(|| {
                let decode = |content| Blob::decode(content, types);
                Arc::new(metadata.blob(offset).map_or_else(Blob::missing, decode))
            });
            let (token, parent, action) = (row.token(), row.parent(), row.action().into());
            Self { token, parent, action, offset, blob: Arc::clone(blob) }
        };
        metadata.security_rows().map(declaration).collect()
    }

    /// A line for each blob among the rows of a file that is unknown or looks miswritten.
    pub fn warnings(rows: &[Self], metadata: &Metadata) -> Vec<String> {
        let (names, mut seen) = (FileNames::new(metadata), FxHashSet::default());
        let warning = |row: &Self| {
            let place = || {
                let parent = row.parent_name(metadata, Notation::csharp(&names));
                format!("the {} on {parent}", row.action)
            };
            match &row.blob.error {
                Some(error) => Some(format!("the permissions of {} are unknown: {error}", place())),
                None => row.blob.has_nul_in_string().then(|| {
                    format!("a string in {} holds NUL characters, as UTF-16 would", place())
                }),
            }
        };
        rows.iter().filter(|row| seen.insert(row.offset)).filter_map(warning).collect()
    }

    /// The name of what it is on, given the file that it is in and [`FileNames`] for that.
    pub fn parent_name(&self, metadata: &Metadata, notation: Notation<'_>) -> String {
        if self.parent.is(Table::Assembly) {
            return metadata.name().to_string();
        }
        notation.definition(Def::new(ModuleId::from_index(0), self.parent))
    }

    /// Its permissions.
    pub fn set(&self) -> &PermissionSet {
        &self.blob.set
    }
}

/// The `DeclSecurity` rows of a module, and its uses of `SuppressUnmanagedCodeSecurity`.
#[derive(Debug, Default)]
pub struct Declarations {
    rows: Vec<Declaration>,
    suppressors: Vec<Token>,
}

impl Declarations {
    /// All rows, in the order of their parents' tokens.
    pub fn rows(&self) -> &[Declaration] {
        &self.rows
    }

    /// The rows of each parent that has any.
    pub fn by_parent(&self) -> impl Iterator<Item = (Token, &[Declaration])> {
        self.rows.chunk_by(|a, b| a.parent == b.parent).map(|rows| (rows[0].parent, rows))
    }

    /// The rows on an assembly, type or method itself.
    pub fn on(&self, parent: Token) -> &[Declaration] {
        let rows = &self.rows[self.rows.partition_point(|row| row.parent < parent)..];
        &rows[..rows.partition_point(|row| row.parent == parent)]
    }

    /// The types and methods that carry `SuppressUnmanagedCodeSecurity`, sorted.
    pub fn suppressors(&self) -> &[Token] {
        &self.suppressors
    }
}

impl Workspace {
    /// The declarative security of a module. A blob that cannot be decoded gives a warning.
    pub fn declarations(&self, module: ModuleId) -> &Declarations {
        self.module(module).facts(|| {
            let metadata = self.module(module).metadata();
            let mut rows = Declaration::read_all(metadata, &SeenFrom { workspace: self, module });
            for warning in Declaration::warnings(&rows, metadata) {
                self.warn(module, WarningKind::Damaged, warning);
            }
            rows.sort_by_key(|row| row.parent);
            let mut suppressors = metadata.attribute_owners(
                Some("System.Security"),
                "SuppressUnmanagedCodeSecurityAttribute",
            );
            suppressors.retain(|owner| owner.is(Table::TypeDef) || owner.is(Table::MethodDef));
            Declarations { rows, suppressors }
        })
    }

    /// Whether a method or its class is marked `SuppressUnmanagedCodeSecurity`.
    pub fn suppresses_unmanaged_check(&self, method: Def) -> bool {
        let suppressors = self.declarations(method.module).suppressors();
        let is_marked = |def: Def| suppressors.binary_search(&def.token).is_ok();
        is_marked(method) || is_marked(self.owner(method))
    }
}
