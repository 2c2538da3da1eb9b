//! Which installed version of a shared framework a reference to it rolls forward to.

use semver::Version;

/// The most significant part of a version that may differ from the one that is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Range {
    Exact,
    Patch,
    Minor,
    Major,
}

/// A value of `rollForward`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct RollForward {
    range: Range,
    /// Whether it takes the highest version in its range, rather than the lowest.
    pub(super) is_latest: bool,
}

impl RollForward {
    pub(super) const MINOR: Self = Self { range: Range::Minor, is_latest: false };

    pub(super) fn named(name: &str) -> Option<Self> {
        let (range, is_latest) = match name.to_ascii_lowercase().as_str() {
            "disable" => (Range::Exact, false),
            "latestpatch" => (Range::Patch, false),
            "minor" => (Range::Minor, false),
            "latestminor" => (Range::Minor, true),
            "major" => (Range::Major, false),
            "latestmajor" => (Range::Major, true),
            _ => return None,
        };
        Some(Self { range, is_latest })
    }

    /// From `rollForwardOnNoCandidateFx`, the setting's older form.
    pub(super) fn numbered(number: usize) -> Option<Self> {
        let range = *[Range::Patch, Range::Minor, Range::Major].get(number)?;
        Some(Self { range, is_latest: false })
    }
}

/// What a program or a framework asks of a shared framework.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct FrameworkReference {
    pub(super) name: String,
    pub(super) version: Version,
    pub(super) roll_forward: RollForward,
    pub(super) applies_patches: bool,
    pub(super) prefers_release: bool,
}

impl FrameworkReference {
    /// Makes one reference of two to the same framework: the higher version, in the narrower range.
    pub(super) fn merge(&mut self, other: &Self) {
        self.version = self.version.clone().max(other.version.clone());
        self.roll_forward.range = self.roll_forward.range.min(other.roll_forward.range);
        self.roll_forward.is_latest |= other.roll_forward.is_latest;
        self.applies_patches &= other.applies_patches;
        self.prefers_release |= other.prefers_release;
    }

    pub(super) fn choose<'a>(&self, installed: &[&'a Version]) -> Option<&'a Version> {
        let releases = installed.iter().copied().filter(|it| it.pre.is_empty());
        let release = self.prefers_release.then(|| self.choose_among(releases)).flatten();
        release.or_else(|| self.choose_among(installed.iter().copied()))
    }

    fn choose_among<'a>(
        &self,
        installed: impl Iterator<Item = &'a Version> + Clone,
    ) -> Option<&'a Version> {
        let RollForward { range, is_latest } = self.roll_forward;
        let allowed = installed.filter(|it| self.allows(it));
        let takes_latest = is_latest && range > Range::Patch;
        let nearest = if takes_latest { allowed.clone().max() } else { allowed.clone().min() }?;
        if !self.applies_patches || !nearest.pre.is_empty() {
            return Some(nearest);
        }
        allowed.filter(|it| (it.major, it.minor) == (nearest.major, nearest.minor)).max()
    }

    fn allows(&self, version: &Version) -> bool {
        let wanted = &self.version;
        let is_in_range = match self.roll_forward.range {
            Range::Exact => version == wanted,
            Range::Patch => {
                (version.major, version.minor) == (wanted.major, wanted.minor)
                    && (self.applies_patches || version.patch == wanted.patch)
            }
            Range::Minor => version.major == wanted.major,
            Range::Major => true,
        };
        is_in_range && version >= wanted
    }
}
