//! One row of the table of assemblies.

use cilplan_analyzer::metadata::rows;
use cilplan_analyzer::security::Operation;
use cilplan_analyzer::{Description, Family, Workspace};
use cilplan_checks::Level;
use cilplan_format::allocations::{MethodAllocations, Site, Verdict};
use cilplan_format::templates::{PlannedSlot, Template};
use cilplan_format::{Plan, Result};
use cilplan_model::notation::{Names, Notation};
use cilplan_model::{Def, ModuleId, ModuleKey, Table, Token};
use serde::{Serialize, Serializer};

use super::capabilities::CapabilityCell;
use super::listing::Listing;
use super::{MOST_ROWS, row_id};
use crate::terminal::escape_controls;

/// The slots of a template that are spelled out.
const LISTED_SLOTS: usize = 4;

macro_rules! figures {
    ($($group:literal: $($name:ident $heading:literal),*;)*) => {
        /// A column of numbers. It is written as its key.
        #[derive(Clone, Copy)]
        pub(super) enum Figure {
            $($($name,)*)*
        }

        impl Figure {
            pub(super) const ALL: &[Self] = &[$($(Self::$name,)*)*];

            pub(super) fn group(self) -> &'static str {
                match self {
                    $($(Self::$name)|* => $group,)*
                }
            }

            pub(super) fn heading(self) -> &'static str {
                match self {
                    $($(Self::$name => $heading,)*)*
                }
            }
        }
    };
}

figures! {
    "Code": Methods "Methods";
    "Findings": Errors "Errors", Warnings "Warnings", Notes "Notes";
    "Security surface": Declared "Declarative", Called "Imperative", PInvokes "P/Invokes";
    "Templates and slots": Templates "Templates", EagerSlots "Eager", LazySlots "Lazy";
    "Allocations": Stack "Stack", Guarded "Guarded", Heap "Heap";
}

impl Figure {
    /// What the address and the script call it.
    pub(super) fn key(self) -> String {
        self.heading().to_lowercase().replace('/', "")
    }
}

impl From<Level> for Figure {
    fn from(level: Level) -> Self {
        match level {
            Level::Error => Self::Errors,
            Level::Warning => Self::Warnings,
            Level::Note => Self::Notes,
        }
    }
}

impl Serialize for Figure {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.key())
    }
}

fn by_key<S: Serializer>(figures: &[u64], serializer: S) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_map(Figure::ALL.iter().zip(figures))
}

#[derive(Serialize)]
pub(super) struct Assembly {
    #[serde(skip)]
    pub(super) key: ModuleKey,
    id: String,
    pub(super) name: String,
    pub(super) path: String,
    version: String,
    framework: String,
    #[serde(serialize_with = "by_key")]
    figures: [u64; Figure::ALL.len()],
    listings: Vec<Listing>,
    pub(super) capabilities: Vec<CapabilityCell>,
}

impl Assembly {
    pub(super) fn new(workspace: &Workspace, module: ModuleId) -> Self {
        let (identity, file) = (workspace.identity(module), workspace.module(module));
        let path = escape_controls(&workspace.source(module).path().to_string_lossy()).into_owned();
        let moniker = Description::of(file.image(), identity).target_framework;
        let mut assembly = Self {
            key: workspace.key(module),
            id: row_id(&path),
            name: escape_controls(&identity.name).into_owned(),
            path,
            version: identity.version.to_string(),
            framework: escape_controls(&framework(moniker.as_deref(), identity.family))
                .into_owned(),
            figures: Default::default(),
            listings: Vec::new(),
            capabilities: Vec::new(),
        };
        assembly.count(Figure::Methods, file.metadata().count(Table::MethodDef) as usize);
        assembly.add_security(workspace, module);
        assembly
    }

    /// Each of its listings keeps at most `rows` rows.
    pub(super) fn add_plan(&mut self, plan: &Plan, module: ModuleId, rows: usize) -> Result<()> {
        self.add_templates(plan, module, rows)?;
        self.add_allocations(plan, module, rows)
    }

    pub(super) fn figure(&self, figure: Figure) -> u64 {
        self.figures[figure as usize]
    }

    pub(super) fn count(&mut self, figure: Figure, more: usize) {
        self.figures[figure as usize] += more as u64;
    }

    fn list(&mut self, listing: Listing) {
        self.listings.extend((listing.total > 0).then_some(listing));
    }

    fn add_security(&mut self, workspace: &Workspace, module: ModuleId) {
        let name = |token: Token| match token.is(Table::Assembly) {
            true => "the assembly".to_owned(),
            false => overload(workspace, Def::new(module, token)),
        };
        let command = "`cilplan security` and `cilplan check --rule pinvoke` on the file";
        let mut listing =
            Listing::new("Security surface", &["Member", "Action", "Of"], command, MOST_ROWS);
        for row in workspace.declarations(module).rows() {
            self.count(Figure::Declared, 1);
            listing.add(|| [name(row.parent), row.action.to_string(), row.set().to_string()]);
        }
        for call in workspace.security_calls(module).all() {
            if let Operation::Apply(action) = call.operation {
                self.count(Figure::Called, 1);
                listing.add(|| [name(call.method), format!("{action}()"), call.set.to_string()]);
            }
        }
        let metadata = workspace.module(module).metadata();
        for import in metadata.rows::<rows::ImplMap>() {
            self.count(Figure::PInvokes, 1);
            let library = metadata.row::<rows::ModuleRef>(import.import_scope()).name();
            let function = || format!("{} in {library}", import.import_name());
            listing.add(|| [name(import.member()), "P/Invoke".to_owned(), function()]);
        }
        self.list(listing);
    }

    fn add_templates(&mut self, plan: &Plan, module: ModuleId, rows: usize) -> Result<()> {
        let columns = &["Owner", "Inherited", "Eager", "Lazy", "Own slots"];
        let command = "`cilplan plan` on the file, then `cilplan show PLAN templates`";
        let mut listing = Listing::new("Templates, the largest first", columns, command, rows);
        let mut templates = plan.read_records::<Template>(module)?;
        templates.sort_by_key(|template| std::cmp::Reverse(template.slots.len()));
        for template in templates {
            let eager = template.slots.iter().filter(|slot| slot.is_eager()).count();
            let lazy = template.slots.len() - eager;
            self.count(Figure::Templates, 1);
            self.count(Figure::EagerSlots, eager);
            self.count(Figure::LazySlots, lazy);
            listing.add(|| {
                let owner = Def::new(module, template.owner);
                let notation = Notation::csharp(plan).within(owner);
                let remark = if template.partial.is_some() { " (partial)" } else { "" };
                [
                    overload(plan, owner) + remark,
                    template.inherited.to_string(),
                    eager.to_string(),
                    lazy.to_string(),
                    slots(notation, &template.slots),
                ]
            });
        }
        self.list(listing);
        Ok(())
    }

    fn add_allocations(&mut self, plan: &Plan, module: ModuleId, rows: usize) -> Result<()> {
        let figure = |site: &Site| match site.verdict {
            Verdict::Stack(_) => Figure::Stack,
            Verdict::Guarded(_) => Figure::Guarded,
            Verdict::Heap(_) => Figure::Heap,
        };
        let methods = plan.read_records::<MethodAllocations>(module)?;
        let mut sites: Vec<(Token, &Site)> =
            methods.iter().flat_map(|it| it.sites.iter().map(|site| (it.method, site))).collect();
        sites.sort_by_key(|(_, site)| figure(site) as u8);

        let columns = &["Method", "At", "Type", "Verdict", "Since it"];
        let command = "`cilplan escapes` on the file";
        let mut listing =
            Listing::new("Allocations, those on the stack first", columns, command, rows);
        for (method, site) in sites {
            self.count(figure(site), 1);
            listing.add(|| {
                let method = Def::new(module, method);
                let notation = Notation::csharp(plan).within(method);
                [
                    overload(plan, method),
                    format!("IL_{:04x}", site.offset),
                    notation.ty(site.ty),
                    site.verdict.to_string(),
                    site.verdict.reason().map(|reason| reason.to_string()).unwrap_or_default(),
                ]
            });
        }
        self.list(listing);
        Ok(())
    }
}

/// A type or member in C# notation, with the parameters that tell it from its overloads.
fn overload(names: &dyn Names, def: Def) -> String {
    let id = Notation::member_id(names, def).unwrap_or_default();
    Notation::csharp(names).definition(def) + id.find('(').map_or("", |start| &id[start..])
}

/// `.NET Framework 4.8` for `.NETFramework,Version=v4.8`, or the family if the file does not say.
fn framework(moniker: Option<&str>, family: Family) -> String {
    let name = match family {
        Family::Net => ".NET",
        Family::Framework => ".NET Framework",
        _ => ".NET Standard",
    };
    match moniker.map(|it| (it, it.split_once(",Version=v"))) {
        Some((_, Some((".NETCoreApp" | ".NETFramework" | ".NETStandard", version)))) => {
            format!("{name} {version}")
        }
        Some((other, _)) => other.to_owned(),
        None => name.to_owned(),
    }
}

fn slots(notation: Notation<'_>, slots: &[PlannedSlot]) -> String {
    let describe = |planned: &PlannedSlot| {
        let datum = planned.slot.datum().name(notation);
        format!("{} {datum}", planned.slot.kind().name())
    };
    let rest =
        (slots.len() > LISTED_SLOTS).then(|| format!("and {} more", slots.len() - LISTED_SLOTS));
    slots.iter().take(LISTED_SLOTS).map(describe).chain(rest).collect::<Vec<_>>().join("; ")
}
