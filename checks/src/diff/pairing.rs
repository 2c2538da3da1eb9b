//! Which assembly of the old release each one of the new is compared with.

use std::collections::BTreeMap;

use cilplan_analyzer::Family;

use super::{Assembly, Change, Direction, Kind};

/// Two assemblies to compare, or one that has no like.
pub(super) struct Pair<'a> {
    pub(super) old: Option<&'a Assembly<'a>>,
    pub(super) new: Option<&'a Assembly<'a>>,
    /// Whether a file has come or gone. The other one is then only the nearest of its name.
    direction: Direction,
}

impl<'a> Pair<'a> {
    /// The assembly that the changes are told of.
    pub(super) fn subject(&self) -> Option<&'a Assembly<'a>> {
        if self.direction == Direction::Removed { self.old } else { self.new }
    }

    /// The change of a file that has come or gone.
    pub(super) fn presence(&self) -> Option<Change> {
        let identity = self.subject().filter(|_| self.direction != Direction::Changed)?.identity();
        let change = Change::new(Kind::Assembly, self.direction, &identity.name);
        // Without a satellite, a program falls back on its neutral resources.
        let is_missed = self.new.is_none() && identity.culture.is_empty();
        Some(match (self.direction, self.new) {
            (Direction::Removed, Some(other)) => {
                change.detail(format!("its users now get that of {}", other.folder))
            }
            _ => change.throwing(is_missed.then_some("FileNotFoundException")),
        })
    }
}

pub(super) fn pairs<'a>(old: &'a [Assembly<'a>], new: &'a [Assembly<'a>]) -> Vec<Pair<'a>> {
    if let ([old], [new]) = (old, new)
        && old.folder.is_empty()
        && new.folder.is_empty()
    {
        return vec![Pair { old: Some(old), new: Some(new), direction: Direction::Changed }];
    }
    let mut namesakes: BTreeMap<_, [Vec<_>; 2]> = BTreeMap::new();
    for (side, assemblies) in [old, new].into_iter().enumerate() {
        for it in assemblies {
            let name = (it.identity().name.to_ascii_lowercase(), &it.identity().culture);
            namesakes.entry(name).or_default()[side].push(it);
        }
    }
    namesakes.into_values().flat_map(|[old, new]| pair_namesakes(&old, &new)).collect()
}

fn pair_namesakes<'a>(old: &[&'a Assembly<'a>], new: &[&'a Assembly<'a>]) -> Vec<Pair<'a>> {
    let (mut gone, mut come, mut pairs) = (old.to_vec(), new.to_vec(), Vec::new());
    let places: [fn(&str) -> String; 3] =
        [str::to_ascii_lowercase, without_versions, framework_folders];
    for place in places {
        come.retain(|&new| {
            let at = gone.iter().position(|old| place(&old.folder) == place(&new.folder));
            let pair = |at| Pair {
                old: Some(gone.remove(at)),
                new: Some(new),
                direction: Direction::Changed,
            };
            pairs.extend(at.map(pair));
            at.is_none()
        });
    }
    for it in come {
        let nearest = nearest(old, it).or(old.first().copied());
        pairs.push(Pair { old: nearest, new: Some(it), direction: Direction::Added });
    }
    for it in gone {
        pairs.push(Pair { old: Some(it), new: nearest(new, it), direction: Direction::Removed });
    }
    pairs
}

/// The one among `others` that a project for the framework of `assembly` would take.
fn nearest<'a>(others: &[&'a Assembly<'a>], assembly: &Assembly<'_>) -> Option<&'a Assembly<'a>> {
    let wanted = assembly.identity();
    let usable = others.iter().copied().filter(|it| match it.identity().family {
        family if family == wanted.family => {
            it.identity().framework_major <= wanted.framework_major
        }
        family => family == Family::Standard,
    });
    usable.max_by_key(|it| {
        let it = it.identity();
        (
            it.is_reference_assembly == wanted.is_reference_assembly,
            it.family == wanted.family,
            it.framework_major,
        )
    })
}

/// `shop.1.2.nupkg!/lib/net8.0` as `shop.nupkg!/lib/net8.0`.
fn without_versions(folder: &str) -> String {
    let parts = folder.split('/').map(|part| match is_framework(part) {
        true => part.to_owned(),
        false => part.replace(|c: char| c.is_ascii_digit() || c == '.', ""),
    });
    Vec::from_iter(parts).join("/").to_ascii_lowercase()
}

fn framework_folders(folder: &str) -> String {
    folder.split('/').filter(|part| is_framework(part)).collect::<String>().to_ascii_lowercase()
}

/// `net48`, `net8.0-windows`, `netstandard2.0` and their like.
fn is_framework(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let mut versions =
        ["net", "netstandard", "netcoreapp"].iter().filter_map(|it| name.strip_prefix(it));
    versions.any(|version| version.starts_with(|c: char| c.is_ascii_digit()))
}
