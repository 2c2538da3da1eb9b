//! Finding the frameworks that are installed.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use rustc_hash::FxHashMap;
use semver::Version;

use crate::workspace::catalog::real_path;

/// The runtimes on this machine, each looked for when it is first needed.
#[derive(Default)]
pub(super) struct Installation {
    dotnet: OnceLock<DotnetRoot>,
    framework: OnceLock<NetFramework>,
}

/// A folder with `shared` in it.
#[derive(Default)]
pub(super) struct DotnetRoot {
    /// The versions of each shared framework, with their directories.
    shared: FxHashMap<String, Vec<(Version, PathBuf)>>,
    packs: Option<PathBuf>,
}

/// .NET Framework on Windows, and Mono anywhere else.
pub(super) struct NetFramework {
    root: PathBuf,
    pub(super) is_mono: bool,
    libraries: OnceLock<Vec<PathBuf>>,
}

impl Installation {
    pub(super) fn dotnet(&self) -> &DotnetRoot {
        self.dotnet.get_or_init(|| {
            let from_variable = env::var_os("DOTNET_ROOT").map(PathBuf::from);
            let from_path = || Some(real_path(&which::which("dotnet").ok()?).parent()?.to_owned());
            let root = from_variable.filter(|it| it.join("shared").is_dir()).or_else(from_path);
            root.map(|root| DotnetRoot::at(&root)).unwrap_or_default()
        })
    }

    pub(super) fn framework(&self) -> &NetFramework {
        self.framework.get_or_init(|| {
            if let Some(windows) = env::var_os("WINDIR").filter(|_| cfg!(windows)) {
                let root = real_path(&Path::new(&windows).join("Microsoft.NET"));
                return NetFramework { root, is_mono: false, libraries: OnceLock::new() };
            }
            let beside_program =
                || Some(real_path(&which::which("mono").ok()?).parent()?.with_file_name("lib"));
            let libraries = beside_program().unwrap_or_else(|| "/usr/lib".into());
            NetFramework {
                root: real_path(&libraries.join("mono")),
                is_mono: true,
                libraries: OnceLock::new(),
            }
        })
    }

    /// Whether a directory holds the libraries, or the reference assemblies, of a framework.
    pub(super) fn holds(&self, directory: &Path) -> bool {
        let dotnet = self.dotnet();
        dotnet.shared.values().flatten().any(|(_, path)| path == directory)
            || dotnet.packs.as_ref().is_some_and(|packs| directory.starts_with(packs))
            || self.framework().holds(directory)
    }
}

impl DotnetRoot {
    pub(super) fn at(root: &Path) -> Self {
        let name_of = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
        let framework = |directory: PathBuf| {
            let version = |path: PathBuf| Some((name_of(&path).parse().ok()?, real_path(&path)));
            (name_of(&directory), subdirectories(&directory).filter_map(version).collect())
        };
        Self {
            shared: subdirectories(&root.join("shared")).map(framework).collect(),
            packs: Some(real_path(&root.join("packs"))),
        }
    }

    pub(super) fn versions(&self, framework: &str) -> &[(Version, PathBuf)] {
        self.shared.get(framework).map_or(&[], Vec::as_slice)
    }

    /// The latest release of the wanted major version, or else the latest of all.
    pub(super) fn nearest(
        &self,
        framework: &str,
        major: Option<u64>,
    ) -> Option<&(Version, PathBuf)> {
        self.versions(framework).iter().max_by_key(|(it, _)| (Some(it.major) == major, it))
    }
}

impl NetFramework {
    pub(super) fn holds(&self, directory: &Path) -> bool {
        directory.starts_with(&self.root)
    }

    /// The directories of the class libraries, in search order.
    pub(super) fn libraries(&self) -> &[PathBuf] {
        self.libraries.get_or_init(|| {
            self.existing(match self.is_mono {
                true => ["4.5", "4.5/Facades"],
                false => ["Framework64/v4.0.30319", "Framework64/v4.0.30319/WPF"],
            })
        })
    }

    /// The directories in which Mono keeps the reference assemblies of .NET Framework.
    pub(super) fn reference_assemblies(&self) -> Vec<PathBuf> {
        self.existing(["4.8-api", "4.8-api/Facades"])
    }

    /// The directories in which the global assembly cache keeps the versions of one assembly.
    pub(super) fn cached(&self, name: &str) -> Vec<PathBuf> {
        // The name comes from an assembly, and must not lead out of the cache.
        if name.contains(['/', '\\', ':']) || name.starts_with('.') {
            return Vec::new();
        }
        let caches: &[_] =
            if self.is_mono { &["gac"] } else { &["assembly/GAC_MSIL", "assembly/GAC_64"] };
        let versions = caches.iter().flat_map(|it| subdirectories(&self.root.join(it).join(name)));
        versions.map(|it| real_path(&it)).collect()
    }

    fn existing(&self, names: [&str; 2]) -> Vec<PathBuf> {
        let paths = names.map(|it| self.root.join(it));
        paths.iter().filter(|it| it.is_dir()).map(|it| real_path(it)).collect()
    }
}

fn subdirectories(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(path).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|it| it.is_dir())
}
