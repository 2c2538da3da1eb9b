//! The tables of an index, and the rows that an assembly gives to each.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;

use cilplan_analyzer::Workspace;
use cilplan_analyzer::binding::{Binding, Origin};
use cilplan_analyzer::mentions::OutsideName;
use cilplan_analyzer::metadata::{self, Metadata, rows};
use cilplan_checks::capabilities::{Capability, Row as CapabilityRow, Step, Trigger};
use cilplan_model::notation::Notation;
use cilplan_model::{Def, ModuleId, Table as MetadataTable, Token, Version};

use crate::commands::scan::Assembly;
use crate::commands::security;
use crate::output::jsonl::Text;
use crate::output::parquet::{Batch, Column, Shape, columns, record};

/// Columns may be added within a version. It rises when one changes its meaning or type.
pub(super) const SCHEMA_VERSION: u32 = 1;

pub(super) struct Table {
    pub(super) name: &'static str,
    pub(super) shape: fn() -> Shape,
}

macro_rules! tables {
    ($($name:ident: $row:ty,)*) => {
        pub(super) const TABLES: &[Table] = &[$(Table { name: stringify!($name), shape: <$row>::shape }),*];

        /// Some rows of each table.
        #[derive(Default)]
        pub(super) struct Rows {
            $(pub(super) $name: Batch,)*
        }

        impl Rows {
            /// In the order of [`TABLES`].
            pub(super) fn into_batches(self) -> impl Iterator<Item = Batch> {
                [$(self.$name),*].into_iter()
            }
        }
    };
}

tables! {
    assemblies: Assembly,
    references: Reference<'_>,
    member_refs: MemberRef<'_>,
    pinvokes: PInvoke<'_>,
    security: security::Fields<'_>,
    capabilities: CapabilityRow,
    errors: Error<'_>,
}

record! {
    struct Reference<'a> {
        path: &'a str,
        assembly: &'a str,
        name: Text<metadata::Text<'a>>,
        wanted_version: Text<Version>,
        redirected_version: Option<Text<Version>>,
        public_key_token: Option<String>,
        found_version: Option<Text<Version>>,
        found_path: Option<Cow<'a, str>>,
        found_in: Option<&'static str>,
    }
}

record! {
    struct MemberRef<'a> {
        path: &'a str,
        assembly: &'a str,
        reference: Cow<'a, str>,
        kind: &'static str,
        r#type: &'a str,
        member: Option<Cow<'a, str>>,
        member_id: Option<&'a str>,
    }
}

record! {
    struct PInvoke<'a> {
        path: &'a str,
        assembly: &'a str,
        method: String,
        token: Text<Token>,
        member_id: Option<String>,
        library: Cow<'a, str>,
        entry_point: Cow<'a, str>,
    }
}

columns! {
    CapabilityRow {
        path: String,
        assembly: String,
        capability: Capability,
        direct: bool,
        on_load: bool,
        triggers: Vec<Trigger>,
        through: Vec<String>,
        details: Vec<String>,
        bounded: bool,
        steps: Vec<Step>,
    }
}

columns! {
    Step {
        assembly: String,
        method: String,
        name: String,
        member_id: Option<String>,
        token: String,
        offset: Option<u32>,
        file: Option<String>,
        line: Option<u32>,
        message: String,
    }
}

record! {
    struct Error<'a> {
        path: Cow<'a, str>,
        error: &'a str,
    }
}

/// One input.
#[derive(Clone, Copy)]
struct Input<'a> {
    workspace: &'a Workspace,
    module: ModuleId,
    metadata: &'a Metadata,
    path: &'a str,
    assembly: &'a str,
}

impl Rows {
    pub(super) fn add_error(&mut self, path: &Path, error: &str) {
        self.errors.push(&Error { path: path.to_string_lossy(), error });
    }

    /// The rows that one file gives by itself, unless it is too damaged to be counted.
    pub(super) fn of(
        workspace: &Workspace,
        module: ModuleId,
    ) -> Result<Self, cilplan_analyzer::Damage> {
        let (source, identity) = (workspace.source(module), workspace.identity(module));
        let image = workspace.module(module).image();
        let (path, metadata) = (&*source.path().to_string_lossy(), image.metadata());
        let input = Input { workspace, module, metadata, path, assembly: &identity.name };

        let mut rows = Self::default();
        rows.assemblies.push(&Assembly::of(source, image, identity)?);
        rows.add_references(input);
        rows.add_member_refs(input);
        rows.add_pinvokes(input);
        for row in workspace.declarations(module).rows() {
            rows.security.push(&security::Fields::new(path, metadata, row));
        }
        Ok(rows)
    }

    fn add_references(&mut self, Input { workspace, module, metadata, path, assembly }: Input<'_>) {
        for row in metadata.rows::<rows::AssemblyRef>() {
            let Binding { wanted, redirected, found, origin, .. } =
                workspace.binding(module, row.token());
            let token = metadata.public_key_token(row.token());
            self.references.push(&Reference {
                path,
                assembly,
                name: Text(row.name()),
                wanted_version: Text(wanted),
                redirected_version: redirected.map(Text),
                public_key_token: token.map(|it| format!("{:016x}", u64::from_be_bytes(it))),
                found_version: found.map(|it| Text(workspace.identity(it).version)),
                found_path: found.map(|it| workspace.source(it).path().to_string_lossy()),
                found_in: origin.map(Origin::name),
            });
        }
    }

    fn add_member_refs(
        &mut self,
        Input { workspace, module, metadata, path, assembly }: Input<'_>,
    ) {
        let name = |ty| Notation::exact(workspace).definition(Def::new(module, ty));
        let types = Vec::from_iter(metadata.tokens(MetadataTable::TypeRef).map(name));
        let mut seen = HashSet::new();
        for OutsideName { token, ty, assembly: reference } in OutsideName::all(metadata) {
            // The instances of one generic type differ in their parent alone.
            let row = metadata.row::<rows::MemberRef>(token);
            if !seen.insert((ty, row.name(), row.signature())) {
                continue;
            }
            let member_id = workspace.member_id(Def::new(module, token));
            self.member_refs.push(&MemberRef {
                path,
                assembly,
                reference: metadata.row::<rows::AssemblyRef>(reference).name().to_str(),
                kind: match &member_id {
                    _ if token == ty => "type",
                    Some(id) if id.starts_with('F') => "field",
                    _ => "method",
                },
                r#type: types.get((ty.row() as usize).wrapping_sub(1)).map_or("", |it| it),
                member: (token != ty).then(|| row.name().to_str()),
                member_id: member_id.as_deref(),
            });
        }
    }

    fn add_pinvokes(&mut self, Input { workspace, module, metadata, path, assembly }: Input<'_>) {
        for row in metadata.rows::<rows::ImplMap>() {
            let method = Def::new(module, row.member());
            let entry_point = Some(row.import_name()).filter(|it| !it.is_empty());
            self.pinvokes.push(&PInvoke {
                path,
                assembly,
                method: Notation::exact(workspace).definition(method),
                token: Text(method.token),
                member_id: workspace.member_id(method),
                library: metadata.row::<rows::ModuleRef>(row.import_scope()).name().to_str(),
                entry_point: entry_point.unwrap_or(metadata.member_name(method.token)).to_str(),
            });
        }
    }
}
