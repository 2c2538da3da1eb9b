//! Making the host of a program, a web site, a framework or a lone library.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cilplan_model::ModuleId;

use super::app_config::AppConfig;
use super::deps_json::{Assets, DepsJson};
use super::folders::{read_json, read_text};
use super::host::{ASP_NET, Application, DESKTOP, NET_CORE, NET_FRAMEWORK};
use super::installation::DotnetRoot;
use super::roll_forward::FrameworkReference;
use super::runtime_config::RuntimeConfig;
use super::{Framework, Host, Runtime, memoized};
use crate::input::Source;
use crate::metadata::rows;
use crate::workspace::CORE_LIBRARIES;
use crate::workspace::catalog::{Directory, stem_of};
use crate::{Family, WarningKind, Workspace};

impl Workspace {
    /// A program with a `runtimeconfig.json` runs on .NET, whatever it was built for.
    pub(super) fn program_host(&self, program: ModuleId) -> Host {
        let base = &self.catalog.slot(program).directory;
        let (path, identity) = (self.source(program).path(), self.identity(program));
        let companion = |suffix: &str| base.companion(&(stem_of(path) + suffix));

        let mut host = if let Some(file) = &companion(".runtimeconfig.json") {
            let frameworks =
                self.warn_if_unreadable(program, file, self.configured_frameworks(file));
            let frameworks =
                frameworks.unwrap_or_else(|| self.latest_frameworks(self.major_of(program)));
            let assets = companion(".deps.json")
                .and_then(|file| self.warn_if_unreadable(program, &file, self.read_assets(&file)));
            let application = Application::Net { base: Arc::clone(base), assets };
            Host {
                config: Some(file.path().to_owned()),
                ..Host::new(Runtime::Net, frameworks, application)
            }
        } else if identity.family == Family::Framework {
            self.probing_host(program, base, companion(".exe.config").as_ref(), None)
        } else {
            self.library_host(identity.family, self.major_of(program))
        };
        host.program = Some(program);
        host.is_overruled = self.names_core_library(identity.family);
        host
    }

    /// The host of .NET Framework code under `base`. A fault of `config` is put down to `reader`.
    pub(super) fn probing_host(
        &self,
        reader: ModuleId,
        base: &Arc<Directory>,
        file: Option<&Source>,
        bin: Option<Arc<Directory>>,
    ) -> Host {
        let read = |it: &Source| {
            self.warn_if_unreadable(reader, it, read_text(it).and_then(|it| AppConfig::parse(&it)))
        };
        let config = Arc::new(file.and_then(read).unwrap_or_default());
        let private = config.private_paths.iter().filter_map(|it| self.descend(base, it));
        let directories = [Arc::clone(base)].into_iter().chain(bin).chain(private).collect();
        let application = Application::Probed { directories, config };
        Host {
            config: file.map(|it| it.path().to_owned()),
            is_overruled: self.names_core_library(Family::Framework),
            ..Host::new(Runtime::Framework, self.net_framework(), application)
        }
    }

    pub(super) fn library_host(&self, family: Family, major: Option<u64>) -> Host {
        let (runtime, frameworks) = match family {
            Family::Net => (Runtime::Net, self.latest_frameworks(major)),
            Family::Framework => (Runtime::Framework, self.net_framework()),
            Family::Standard => {
                let has_files =
                    |it: &Vec<Framework>| it.iter().any(|it| !it.directories.is_empty());
                let net = Some(self.latest_frameworks(None)).filter(has_files);
                let mut frameworks = net.unwrap_or_else(|| self.net_framework());
                frameworks.iter_mut().for_each(|it| it.is_installed = false);
                (Runtime::Unknown, frameworks)
            }
        };
        let is_overruled = self.names_core_library(family);
        Host { is_overruled, ..Host::new(runtime, frameworks, Application::Library) }
    }

    /// The host of the files of a shared framework, `shared/NAME/VERSION`.
    pub(super) fn shared_framework_host(&self, directory: &Arc<Directory>) -> Option<Host> {
        let name = directory.path.parent()?.file_name()?.to_str()?;
        let version = semver::Version::parse(&directory.name()).ok()?.to_string();
        directory.companion(&format!("{}.deps.json", name.to_lowercase()))?;
        let mut frameworks = vec![Framework {
            wanted: version.clone(),
            found: Some(version),
            ..Framework::unversioned(name, true, vec![Arc::clone(directory)])
        }];
        let references = self.references_of_framework(name, directory);
        if !references.is_empty() {
            let own = directory.path.ancestors().nth(3).map(DotnetRoot::at);
            let own = own.filter(|it| !it.versions(NET_CORE).is_empty());
            frameworks
                .extend(self.resolve_frameworks(references, own.as_ref().or(self.dotnet_root())));
        }
        Some(Host::new(Runtime::Net, frameworks, Application::Framework))
    }

    /// The host of the files beside a core library, which make a framework of their own.
    pub(super) fn core_library_host(&self, directory: &Arc<Directory>) -> Option<Host> {
        let &(_, family) = CORE_LIBRARIES.iter().find(|(name, _)| {
            let files = self.catalog.files_in(directory, &name.to_lowercase());
            files.into_iter().any(|file| self.is_core_library(file))
        })?;
        let is_mono = self.binder.installation.framework().is_mono;
        let (runtime, name) = match family {
            Family::Net => (Runtime::Net, NET_CORE),
            Family::Framework if is_mono => (Runtime::Mono, "Mono"),
            Family::Framework => (Runtime::Framework, NET_FRAMEWORK),
            Family::Standard => (Runtime::Unknown, ".NET Standard"),
        };
        let directories =
            [Arc::clone(directory)].into_iter().chain(self.descend(directory, "Facades"));
        let mut frameworks = vec![Framework::unversioned(name, true, directories.collect())];
        if !self.binder.installation.holds(&directory.path) {
            let stand_ins = self.library_host(family, None).frameworks.into_iter();
            let stand_ins = stand_ins.filter(|it| !it.directories.is_empty());
            frameworks.extend(stand_ins.map(|it| Framework { is_installed: false, ..it }));
        }
        Some(Host::new(runtime, frameworks, Application::Framework))
    }

    /// The assets of the `deps.json` files in a directory that do not belong to a program.
    pub(super) fn library_assets(&self, directory: &Arc<Directory>) -> Arc<[Arc<Assets>]> {
        memoized(&self.binder.hosts.library_assets, directory.path.clone(), || {
            let is_program = |stem| {
                let files = self.catalog.files_in(directory, stem);
                files.into_iter().any(|it| self.has_entry_point(it))
            };
            (directory.listing().companions.keys())
                .filter(|name| name.strip_suffix(".deps.json").is_some_and(|it| !is_program(it)))
                .filter_map(|name| self.read_assets(&directory.companion(name)?).ok())
                .collect()
        })
    }

    pub(super) fn has_entry_point(&self, file: ModuleId) -> bool {
        self.catalog.load(file).is_ok_and(|it| it.image().entry_point().is_some())
    }

    /// The major version of .NET that a module was built for.
    pub(super) fn major_of(&self, module: ModuleId) -> Option<u64> {
        let identity = self.identity(module);
        (identity.family == Family::Net).then_some(())?;
        identity.framework_major.map(u64::from).or_else(|| {
            let mut references =
                self.catalog.load(module).ok()?.metadata().rows::<rows::AssemblyRef>();
            Some(references.find(|it| it.name() == "System.Runtime")?.major().into())
        })
    }

    /// Every shared framework, in the version nearest to `major`. The base one is always listed.
    pub(super) fn latest_frameworks(&self, major: Option<u64>) -> Vec<Framework> {
        let framework = |name| {
            let nearest = self.dotnet_root().and_then(|root| root.nearest(name, major));
            let is_installed =
                nearest.is_some_and(|it| major.is_none_or(|major| it.0.major == major));
            let wanted = major.map(|major| major.to_string()).unwrap_or_default();
            (nearest.is_some() || name == NET_CORE)
                .then(|| self.shared_framework(name, wanted, nearest, is_installed))
        };
        [DESKTOP, ASP_NET, NET_CORE].into_iter().filter_map(framework).collect()
    }

    pub(super) fn directories_at(&self, paths: &[PathBuf]) -> Vec<Arc<Directory>> {
        paths.iter().map(|it| self.catalog.directory(it)).collect()
    }

    fn net_framework(&self) -> Vec<Framework> {
        let installed = self.binder.installation.framework();
        let libraries = if self.binder.uses_installation { installed.libraries() } else { &[] };
        let is_installed = !installed.is_mono && !libraries.is_empty();
        vec![Framework::unversioned(NET_FRAMEWORK, is_installed, self.directories_at(libraries))]
    }

    fn dotnet_root(&self) -> Option<&DotnetRoot> {
        self.binder.uses_installation.then(|| self.binder.installation.dotnet())
    }

    fn configured_frameworks(&self, file: &Source) -> Result<Vec<Framework>, String> {
        let config: RuntimeConfig = read_json(file)?;
        let included = config.included().map(|(name, version)| Framework {
            wanted: version.to_owned(),
            found: Some(version.to_owned()),
            ..Framework::unversioned(name, true, Vec::new())
        });
        Ok(included
            .chain(self.resolve_frameworks(config.references()?, self.dotnet_root()))
            .collect())
    }

    /// Rolls references forward, and those of the frameworks that they lead to, until all agree.
    fn resolve_frameworks(
        &self,
        mut references: Vec<FrameworkReference>,
        root: Option<&DotnetRoot>,
    ) -> Vec<Framework> {
        let versions = |name: &str| root.map(|it| it.versions(name)).unwrap_or_default();
        // The host passes over what an uninstaller has left behind.
        let is_whole =
            |name: &str, directory: &Path| directory.join(format!("{name}.deps.json")).exists();
        let choose = |reference: &FrameworkReference| {
            let installed =
                versions(&reference.name).iter().filter(|it| is_whole(&reference.name, &it.1));
            let version =
                reference.choose(&installed.clone().map(|it| &it.0).collect::<Vec<_>>())?;
            installed.clone().find(|it| it.0 == *version)
        };
        loop {
            let before = references.clone();
            for reference in &before {
                let own = choose(reference).map(|(_, path)| {
                    self.references_of_framework(&reference.name, &self.catalog.directory(path))
                });
                // Whatever an absent framework is, it rests on the base one.
                let assumed =
                    || vec![FrameworkReference { name: NET_CORE.to_owned(), ..reference.clone() }];
                let is_ours = [ASP_NET, DESKTOP].contains(&reference.name.as_str());
                let has_base = references.iter().any(|it| it.name == NET_CORE);
                for mut next in
                    own.or_else(|| (is_ours || !has_base).then(assumed)).unwrap_or_default()
                {
                    next.roll_forward.is_latest |= reference.roll_forward.is_latest;
                    match references.iter_mut().find(|it| it.name == next.name) {
                        Some(known) => known.merge(&next),
                        None => references.push(next),
                    }
                }
            }
            if references == before {
                break;
            }
        }
        references.sort_by_key(|it| it.name == NET_CORE);
        let framework = |reference: &FrameworkReference| {
            let chosen = choose(reference);
            let found =
                chosen.or_else(|| root?.nearest(&reference.name, Some(reference.version.major)));
            self.shared_framework(
                &reference.name,
                reference.version.to_string(),
                found,
                chosen.is_some(),
            )
        };
        references.iter().map(framework).collect()
    }

    fn references_of_framework(
        &self,
        name: &str,
        directory: &Directory,
    ) -> Vec<FrameworkReference> {
        let file = directory.companion(&format!("{}.runtimeconfig.json", name.to_lowercase()));
        file.and_then(|it| read_json::<RuntimeConfig>(&it).ok()?.references().ok())
            .unwrap_or_default()
    }

    fn shared_framework(
        &self,
        name: &str,
        wanted: String,
        found: Option<&(semver::Version, PathBuf)>,
        is_installed: bool,
    ) -> Framework {
        let directories = found.iter().map(|(_, path)| self.catalog.directory(path)).collect();
        let found = found.map(|(version, _)| version.to_string());
        Framework { name: name.to_owned(), wanted, found, is_installed, directories }
    }

    fn read_assets(&self, file: &Source) -> Result<Arc<Assets>, String> {
        Ok(Arc::new(read_json::<DepsJson>(file)?.assets(&self.binder.rids)))
    }

    fn warn_if_unreadable<T>(
        &self,
        reader: ModuleId,
        file: &Source,
        read: Result<T, String>,
    ) -> Option<T> {
        let warn = |cause: &String| {
            let name = file.path().file_name().unwrap_or_default().display();
            let message =
                format!("{name} cannot be read, so references are bound without it: {cause}");
            self.warn(reader, WarningKind::Damaged, message);
        };
        read.inspect_err(warn).ok()
    }

    pub(super) fn names_core_library(&self, family: Family) -> bool {
        let names = CORE_LIBRARIES.iter().filter(|it| it.1 == family);
        let mut files = names.flat_map(|(name, _)| self.binder.named.called(&name.to_lowercase()));
        files.any(|&file| self.is_core_library(file))
    }

    /// A facade may have the name of a core library, but does not define `System.Object`.
    fn is_core_library(&self, file: ModuleId) -> bool {
        let is_object = |it: rows::TypeDef<'_>| it.extends().is_nil() && it.name() == "Object";
        self.catalog.load(file).is_ok_and(|module| module.metadata().rows().any(is_object))
    }
}
