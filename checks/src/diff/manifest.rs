//! An assembly's name, framework, friends, references and native imports.

use std::collections::{BTreeMap, BTreeSet};

use cilplan_analyzer::metadata::rows;
use cilplan_analyzer::{Description, Family};
use cilplan_model::Version;

use super::{Assembly, Change, Direction, Kind};

pub(super) fn compare(old: &Assembly<'_>, new: &Assembly<'_>, changes: &mut Vec<Change>) {
    compare_identities(old, new, changes);

    let friends =
        |it: &Assembly<'_>| BTreeMap::from_iter(it.workspace.friends(it.module).iter().cloned());
    for (direction, name, _) in differences(&friends(old), &friends(new)) {
        let change = Change::new(Kind::Assembly, direction, name)
            .detail("as a friend, by InternalsVisibleTo");
        changes.push(
            change.throwing((direction != Direction::Added).then_some("MethodAccessException")),
        );
    }

    for (direction, name, versions) in differences(&references(old), &references(new)) {
        let versions = Vec::from_iter(versions.into_iter().flatten().map(Version::to_string));
        changes.push(Change::new(Kind::Reference, direction, name).detail(versions.join(" to ")));
    }
}

pub(super) fn compare_imports(
    old: Option<&Assembly<'_>>,
    new: &Assembly<'_>,
    changes: &mut Vec<Change>,
) {
    let (before, after) = (old.map(imports).unwrap_or_default(), imports(new));
    let lost = before.difference(&after).map(|it| (Direction::Removed, it));
    let all = lost.chain(after.difference(&before).map(|it| (Direction::Added, it)));
    changes.extend(all.map(|(direction, import)| Change::new(Kind::PInvoke, direction, import)));
}

fn compare_identities(old: &Assembly<'_>, new: &Assembly<'_>, changes: &mut Vec<Change>) {
    let describe =
        |it: &Assembly<'_>| Description::of(it.workspace.module(it.module).image(), it.identity());
    let ((was, before), (now, after)) =
        ((old.identity(), describe(old)), (new.identity(), describe(new)));
    let mut compare = |what: &str, values: [Option<&str>; 2], exception: Option<&'static str>| {
        if values[0] != values[1] {
            let [before, after] = values.map(|it| it.unwrap_or("none"));
            let change = Change::new(Kind::Assembly, Direction::Changed, &now.name);
            changes.push(change.detail(format!("{what} {before} to {after}")).throwing(exception));
        }
    };
    let not_found = Some("FileNotFoundException");
    let is_renamed = !was.name.eq_ignore_ascii_case(&now.name);
    compare("name", [Some(&was.name), Some(&now.name)], not_found.filter(|_| is_renamed));
    let versions = [was.version, now.version].map(|it| it.to_string());
    compare(
        "version",
        [Some(&versions[0]), Some(&versions[1])],
        not_found.filter(|_| now.version < was.version),
    );
    // Only .NET Framework holds a file to the key in a reference.
    let is_key_checked = before.public_key_token.is_some() && was.family != Family::Net;
    let tokens = [before.public_key_token.as_deref(), after.public_key_token.as_deref()];
    compare("public key token", tokens, is_key_checked.then_some("FileLoadException"));
    compare(
        "framework",
        [before.target_framework.as_deref(), after.target_framework.as_deref()],
        None,
    );
    compare("architecture", [Some(before.architecture), Some(after.architecture)], None);
    let is_hollow = now.is_reference_assembly && !was.is_reference_assembly;
    compare(
        "kind",
        [Some(before.kind), Some(after.kind)],
        is_hollow.then_some("BadImageFormatException"),
    );
}

fn references(assembly: &Assembly<'_>) -> BTreeMap<String, Version> {
    let version =
        |it: rows::AssemblyRef<'_>| Version([it.major(), it.minor(), it.build(), it.revision()]);
    assembly
        .metadata()
        .rows::<rows::AssemblyRef>()
        .map(|it| (it.name().to_string(), version(it)))
        .collect()
}

/// Each as `library!function`, which a renamed or moved declaration does not change.
fn imports(assembly: &Assembly<'_>) -> BTreeSet<String> {
    let metadata = assembly.metadata();
    let import = |row: rows::ImplMap<'_>| {
        let library = metadata.row::<rows::ModuleRef>(row.import_scope()).name();
        let function = Some(row.import_name()).filter(|it| !it.is_empty());
        format!("{library}!{}", function.unwrap_or(metadata.member_name(row.member())))
    };
    metadata.rows().map(import).collect()
}

/// The keys whose values differ, each with its old value and its new one.
pub(super) fn differences<'a, K: Ord, V: PartialEq>(
    old: &'a BTreeMap<K, V>,
    new: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (Direction, &'a K, [Option<&'a V>; 2])> {
    let keys = old.keys().chain(new.keys().filter(|key| !old.contains_key(key)));
    keys.filter_map(|key| {
        let values = [old.get(key), new.get(key)];
        let direction = match values {
            [before, after] if before == after => return None,
            [_, None] => Direction::Removed,
            [None, _] => Direction::Added,
            _ => Direction::Changed,
        };
        Some((direction, key, values))
    })
}
