//! `[[grant]]`: what a project lets each assembly do to the machine.

use std::collections::{BTreeMap, BTreeSet};

use cilplan_model::permission::{
    Access, Files, Permission, PermissionSet, RegistryKeys, Resources, Truth, Variables,
};
use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::text_file::{PolicyError, TextFile};
use crate::capabilities::{Capability, Row, Target, matches};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct ParsedGrant {
    assembly: Spanned<String>,
    capabilities: Vec<Spanned<String>>,
    on_load: Option<Vec<Spanned<String>>>,
    #[serde(default)]
    only: BTreeMap<Spanned<String>, Vec<String>>,
    /// For the people who read the file.
    #[serde(rename = "reason")]
    _reason: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Grant {
    assembly: GlobMatcher,
    /// Each with the only targets that it may have, if there are any such.
    capabilities: BTreeMap<Capability, Option<Vec<String>>>,
    /// Those that may also be used on load. If it is not stated, all may.
    on_load: Option<BTreeSet<Capability>>,
}

/// In what way a use goes beyond a grant, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Excess {
    None,
    OnLoad,
    Target,
    Capability,
}

impl Grant {
    pub(super) fn new(file: &TextFile, parsed: ParsedGrant) -> Result<Self, PolicyError> {
        let capability = |name: &Spanned<String>| {
            Capability::from_name(name.get_ref()).ok_or_else(|| {
                let all = Vec::from_iter(Capability::ALL.iter().map(|it| format!("`{it}`")));
                let cause =
                    format!("unknown capability `{name}`, expected one of {}", all.join(", "));
                file.error(name.span().start, cause)
            })
        };
        let listed: BTreeSet<_> =
            parsed.capabilities.iter().map(capability).collect::<Result<_, _>>()?;
        let granted = |name: &Spanned<String>| match capability(name)? {
            it if listed.contains(&it) => Ok(it),
            it => Err(file.error(name.span().start, format!("`{it}` is not among `capabilities`"))),
        };
        let mut capabilities: BTreeMap<_, _> = listed.iter().map(|&it| (it, None)).collect();
        for (name, targets) in parsed.only {
            capabilities.insert(granted(&name)?, Some(targets));
        }
        // A runtime compares the names of assemblies without regard to case.
        let mut assembly = GlobBuilder::new(parsed.assembly.get_ref());
        let assembly = assembly.backslash_escape(true).case_insensitive(true).build();
        Ok(Self {
            assembly: (assembly
                .map_err(|error| file.error(parsed.assembly.span().start, error))?)
            .compile_matcher(),
            capabilities,
            on_load: parsed.on_load.map(|it| it.iter().map(granted).collect()).transpose()?,
        })
    }

    pub(crate) fn is_for(&self, assembly: &str) -> bool {
        self.assembly.is_match(assembly)
    }

    /// How far one use goes beyond it.
    pub(crate) fn excess(&self, capability: Capability, target: &Target, on_load: bool) -> Excess {
        let Some(only) = self.capabilities.get(&capability) else { return Excess::Capability };
        let is_within = only.as_ref().is_none_or(|only| match target {
            Target::Any => false,
            Target::Named(name) => only.iter().any(|it| includes(capability, it, name)),
            Target::Held | Target::Mentioned(_) => true,
        });
        if !is_within {
            Excess::Target
        } else if on_load && self.on_load.as_ref().is_some_and(|it| !it.contains(&capability)) {
            Excess::OnLoad
        } else {
            Excess::None
        }
    }
}

/// Whether a target is the granted one, fits it as a pattern, or lies below it as a permission of
/// code access security would have it.
fn includes(capability: Capability, granted: &str, target: &str) -> bool {
    let permission = |name: &str| -> Option<PermissionSet> {
        Some(PermissionSet::from(match capability {
            Capability::FileRead | Capability::FileWrite => {
                Permission::from(Resources::<Files>::new(Access::Read, name))
            }
            Capability::Registry => Resources::<RegistryKeys>::new(Access::Read, name).into(),
            Capability::Environment => Resources::<Variables>::new(Access::Read, name).into(),
            _ => return None,
        }))
    };
    let is_below = || {
        let sets = permission(target).zip(permission(granted));
        sets.is_some_and(|(target, granted)| target.is_subset_of(&granted) == Truth::Yes)
    };
    let can_climb_out = target.split(['/', '\\']).any(|part| part == "..");
    granted == target || !can_climb_out && (matches(granted, target) || is_below())
}

/// A table as it is written.
#[derive(Default, Serialize)]
#[serde(rename_all = "kebab-case")]
struct Written<'a> {
    assembly: String,
    capabilities: BTreeSet<Capability>,
    #[serde(skip_serializing_if = "Option::is_none")]
    on_load: Option<BTreeSet<Capability>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    only: BTreeMap<Capability, BTreeSet<&'a str>>,
}

/// The `[[grant]]` tables that allow some assemblies just what their rows say. Files of one name,
/// such as a package has for each framework, share a table.
pub fn grants_for<'a>(
    assemblies: impl IntoIterator<Item = &'a str>,
    rows: &'a [Row],
) -> Result<String, toml::ser::Error> {
    let mut tables: BTreeMap<_, _> =
        assemblies.into_iter().map(|it| (it, Written::default())).collect();
    for row in rows {
        let table = tables.entry(&row.assembly).or_default();
        if table.capabilities.insert(row.capability) {
            table.only.insert(row.capability, BTreeSet::new());
        }
        match table.only.get_mut(&row.capability) {
            Some(targets) if row.bounded => targets.extend(row.details.iter().map(String::as_str)),
            _ => _ = table.only.remove(&row.capability),
        }
        table.on_load.get_or_insert_default().extend(row.on_load.then_some(row.capability));
    }
    let named = |(name, table): (&str, _)| Written {
        assembly: globset::escape(name).replace('\\', r"\\"),
        ..table
    };
    let tables: Vec<_> = tables.into_iter().map(named).collect();
    toml::to_string(&BTreeMap::from([("grant", tables)]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_granted_target_includes_what_lies_below_it_and_no_way_out() {
        use Capability::{Environment, FileRead, Network};
        assert!(includes(FileRead, "/etc/shop", "/etc/shop/a.json"));
        assert!(includes(FileRead, r"C:\Shop", "c:/shop/a.json"));
        assert!(includes(Environment, "SHOP_*", "SHOP_HOME"));
        assert!(includes(Network, "*.example.org", "api.example.org"));
        assert!(includes(FileRead, "../a", "../a"));
        assert!(!includes(FileRead, "/etc/shop", "/etc/shopping"));
        assert!(!includes(FileRead, "logs", "logs/../../secret"));
        assert!(!includes(Network, "example.org", "example.org.test"));
    }
}
