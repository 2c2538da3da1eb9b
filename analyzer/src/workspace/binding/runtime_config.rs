//! `App.runtimeconfig.json`: the shared frameworks that a program, or a framework, runs on.

use std::env;

use serde::Deserialize;

use super::roll_forward::{FrameworkReference, RollForward};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct RuntimeConfig {
    runtime_options: Options,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Options {
    framework: Option<Entry>,
    frameworks: Vec<Entry>,
    included_frameworks: Vec<Entry>,
    #[serde(flatten)]
    settings: Settings,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    version: String,
    #[serde(flatten)]
    settings: Settings,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    roll_forward: Option<String>,
    roll_forward_on_no_candidate_fx: Option<usize>,
    apply_patches: Option<bool>,
}

impl Settings {
    fn roll_forward(&self) -> Option<RollForward> {
        let named = self.roll_forward.as_deref().and_then(RollForward::named);
        named.or_else(|| RollForward::numbered(self.roll_forward_on_no_candidate_fx?))
    }
}

impl RuntimeConfig {
    /// The frameworks that must be installed. A self-contained program has none.
    pub(super) fn references(&self) -> Result<Vec<FrameworkReference>, String> {
        let Options { framework, frameworks, settings, .. } = &self.runtime_options;
        let variable = |name| env::var(name).ok();
        let reference = |entry: &Entry| {
            let version = semver::Version::parse(&entry.version)
                .map_err(|error| format!("version `{}`: {error}", entry.version))?;
            let roll_forward = (variable("DOTNET_ROLL_FORWARD").as_deref())
                .and_then(RollForward::named)
                .or_else(|| entry.settings.roll_forward())
                .or_else(|| settings.roll_forward())
                .or_else(|| {
                    let number = variable("DOTNET_ROLL_FORWARD_ON_NO_CANDIDATE_FX")?;
                    RollForward::numbered(number.parse().ok()?)
                });
            let takes_previews =
                variable("DOTNET_ROLL_FORWARD_TO_PRERELEASE").as_deref() == Some("1");
            Ok(FrameworkReference {
                name: entry.name.clone(),
                roll_forward: roll_forward.unwrap_or(RollForward::MINOR),
                applies_patches: entry.settings.apply_patches.or(settings.apply_patches)
                    != Some(false),
                prefers_release: version.pre.is_empty() && !takes_previews,
                version,
            })
        };
        framework.iter().chain(frameworks).map(reference).collect()
    }

    /// The names and versions of the frameworks that a self-contained program brings.
    pub(super) fn included(&self) -> impl Iterator<Item = (&str, &str)> {
        let entries = self.runtime_options.included_frameworks.iter();
        entries.map(|it| (it.name.as_str(), it.version.as_str()))
    }
}
