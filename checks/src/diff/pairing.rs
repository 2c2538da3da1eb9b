//! Which assembly of the old release each one of the new is compared with.

use std::collections::BTreeMap;

use super::framework::Framework;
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
        [str::to_ascii_lowercase, without_versions, purpose_and_framework];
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
    let (wanted, purpose) = (framework(assembly), purpose(&assembly.folder));
    let usable = others.iter().map(|&it| (it, framework(it)));
    let usable = usable.filter(|(it, built_for)| {
        self::purpose(&it.folder) == purpose && wanted.can_use(built_for)
    });
    Some(usable.max_by_key(|(_, it)| (it.family == wanted.family, it.version))?.0)
}

fn framework(assembly: &Assembly<'_>) -> Framework {
    let named = assembly.folder.rsplit('/').find_map(Framework::parse);
    named.unwrap_or_else(|| Framework::of(assembly.identity()))
}

/// The folder by which NuGet knows what a file is for.
fn purpose(folder: &str) -> Option<&'static str> {
    let known = ["lib", "ref", "runtimes", "tools", "analyzers", "build"];
    folder.split('/').find_map(|part| known.into_iter().find(|it| it.eq_ignore_ascii_case(part)))
}

/// `shop.1.2.nupkg!/lib/net8.0` as `shop.nupkg!/lib/net8.0`.
fn without_versions(folder: &str) -> String {
    let parts = folder.split('/').map(|part| match Framework::parse(part).is_some() {
        true => part.to_owned(),
        false => part.replace(|c: char| c.is_ascii_digit() || c == '.', ""),
    });
    Vec::from_iter(parts).join("/").to_ascii_lowercase()
}

fn purpose_and_framework(folder: &str) -> String {
    let frameworks = folder.split('/').filter(|part| Framework::parse(part).is_some());
    purpose(folder).into_iter().chain(frameworks).collect::<String>().to_ascii_lowercase()
}
