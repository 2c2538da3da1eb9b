//! Target frameworks, as NuGet names their folders, and which can use a library built for which.

use cilplan_analyzer::{Family, Identity};

type Version = [u32; 3];

/// The first version of a family that implements each version of .NET Standard.
const STANDARDS: [(Family, Version, Version); 7] = [
    (Family::Net, [0, 0, 0], [1, 6, 0]),
    (Family::Net, [2, 0, 0], [2, 0, 0]),
    (Family::Net, [3, 0, 0], [2, 1, 0]),
    (Family::Framework, [4, 5, 0], [1, 1, 0]),
    (Family::Framework, [4, 5, 1], [1, 2, 0]),
    (Family::Framework, [4, 6, 0], [1, 3, 0]),
    (Family::Framework, [4, 6, 1], [2, 0, 0]),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Framework {
    pub(super) family: Family,
    pub(super) version: Version,
    /// Such as `windows`, or nothing.
    platform: String,
}

impl Framework {
    /// That of a folder such as `net48`, `net8.0-windows7.0` or `netstandard2.0`.
    pub(super) fn parse(folder: &str) -> Option<Self> {
        let folder = folder.to_ascii_lowercase();
        let (name, platform) = folder.split_once('-').unwrap_or((&folder, ""));
        let (stem, number) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        let family = match (stem, number.contains('.')) {
            ("netstandard", _) => Family::Standard,
            ("netcoreapp", _) | ("net", true) => Family::Net,
            ("net", false) => Family::Framework,
            _ => return None,
        };
        let parts: Option<Vec<u32>> = match family {
            Family::Framework => number.chars().map(|digit| digit.to_digit(10)).collect(),
            _ => number.split('.').map(|part| part.parse().ok()).collect(),
        };
        let parts = parts?;
        let version = std::array::from_fn(|at| parts.get(at).copied().unwrap_or(0));
        Some(Self { family, version, platform: platform.replace(|c: char| !c.is_alphabetic(), "") })
    }

    /// As much as an assembly says of itself.
    pub(super) fn of(identity: &Identity) -> Self {
        let version = [identity.framework_major.unwrap_or(0), 0, 0];
        Self { family: identity.family, version, platform: String::new() }
    }

    pub(super) fn can_use(&self, library: &Self) -> bool {
        let implements = |&(family, since, standard): &(Family, Version, Version)| {
            family == self.family && since <= self.version && library.version <= standard
        };
        (library.platform.is_empty() || library.platform == self.platform)
            && match library.family {
                family if family == self.family => library.version <= self.version,
                family => family == Family::Standard && STANDARDS.iter().any(implements),
            }
    }
}

#[cfg(test)]
mod tests {
    use super::Framework;

    #[test]
    fn a_library_serves_later_versions_and_the_implementers_of_its_standard() {
        for (project, library, serves) in [
            ("net48", "net45", true),
            ("net45", "net48", false),
            ("net461", "netstandard2.0", true),
            ("net46", "netstandard2.0", false),
            ("net481", "netstandard2.1", false),
            ("netstandard2.0", "netstandard2.1", false),
            ("net10.0", "netcoreapp3.1", true),
            ("net10.0", "net48", false),
            ("net8.0-windows7.0", "net6.0", true),
            ("net8.0", "net6.0-windows", false),
        ] {
            let [project, library] = [project, library].map(|it| Framework::parse(it).unwrap());
            assert_eq!(project.can_use(&library), serves, "{project:?} {library:?}");
        }
    }
}
