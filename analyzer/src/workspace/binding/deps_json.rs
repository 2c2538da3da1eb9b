//! `App.deps.json`: the assemblies of a program, a plug-in or a framework, with their versions.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::workspace::catalog::stem_of;

/// The assemblies that apply to one runtime identifier, by name in lower case.
pub(super) type Assets = FxHashMap<String, Asset>;

#[derive(Debug)]
pub(super) struct Asset {
    /// Its folder, from that of the `deps.json`.
    pub(super) folder: String,
    pub(super) versions: Versions,
    /// Whether it is part of the runtime that a self-contained program brings.
    pub(super) is_runtime: bool,
}

/// The assembly version and the file version, as stated. One that is not stated is the lowest.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Versions(Vec<u32>, Vec<u32>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DepsJson {
    runtime_target: RuntimeTarget,
    #[serde(default)]
    targets: BTreeMap<String, BTreeMap<String, Library>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum RuntimeTarget {
    Name(String),
    Object { name: String },
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Library {
    runtime: BTreeMap<String, File>,
    native: BTreeMap<String, File>,
    runtime_targets: BTreeMap<String, File>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct File {
    assembly_version: Option<String>,
    file_version: Option<String>,
    local_path: Option<String>,
    rid: String,
    asset_type: String,
}

impl DepsJson {
    /// The managed assets for the first of `rids` for which each library has any.
    pub(super) fn assets(&self, rids: &[String]) -> Assets {
        let (RuntimeTarget::Name(target) | RuntimeTarget::Object { name: target }) =
            &self.runtime_target;
        let mut assets = Assets::default();
        for (name, library) in self.targets.get(target).into_iter().flatten() {
            let is_runtime = is_runtime_pack(name);
            for (path, file) in library.managed_files(rids) {
                // Publishing puts a portable asset at the top, whatever its path in the package.
                let kept = Some(path).filter(|_| !file.rid.is_empty());
                let folder = file.local_path.as_ref().or(kept).and_then(|it| it.rsplit_once('/'));
                let folder = folder.map_or("", |(folder, _)| folder).to_owned();
                let asset = Asset { folder, versions: file.versions(), is_runtime };
                let stem = stem_of(Path::new(path));
                if assets.get(&stem).is_none_or(|other| other.versions <= asset.versions) {
                    assets.insert(stem, asset);
                }
            }
        }
        assets
    }
}

impl Library {
    fn managed_files(&self, rids: &[String]) -> Vec<(&String, &File)> {
        let specific = |rid: &String| {
            let applies = |(_, file): &(_, &File)| {
                file.rid == *rid && file.asset_type.eq_ignore_ascii_case("runtime")
            };
            let files: Vec<_> = self.runtime_targets.iter().filter(applies).collect();
            (!files.is_empty()).then_some(files)
        };
        // Older runtimes list their core library among the native files.
        let core = self.native.iter().filter(|it| it.0.ends_with("System.Private.CoreLib.dll"));
        rids.iter().find_map(specific).unwrap_or_else(|| self.runtime.iter().chain(core).collect())
    }
}

impl File {
    fn versions(&self) -> Versions {
        let parts = |version: &Option<String>| {
            version.iter().flat_map(|it| it.split('.')).map_while(|it| it.parse().ok()).collect()
        };
        Versions(parts(&self.assembly_version), parts(&self.file_version))
    }
}

fn is_runtime_pack(library: &str) -> bool {
    let name = library.strip_prefix("runtimepack.").unwrap_or(library);
    ["NETCore", "AspNetCore", "WindowsDesktop"].iter().any(|framework| {
        name.strip_prefix("Microsoft.")
            .and_then(|rest| rest.strip_prefix(framework))
            .is_some_and(|rest| rest.starts_with(".App.Runtime."))
    })
}
