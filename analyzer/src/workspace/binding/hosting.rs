//! Which host a module belongs to.

use std::env;
use std::iter::successors;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use cilplan_model::{ModuleId, Table, Token};
use rustc_hash::FxHashSet;

use super::copies::Substitutes;
use super::deps_json::Assets;
use super::host::Application;
use super::preference::Request;
use super::{Host, Memo, memoized};
use crate::workspace::catalog::{Directory, real_path, stem_of};
use crate::{Family, Workspace};

/// What a module is to its host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// It is the program.
    Program,
    /// The host loads it when it is referenced.
    Dependency,
    /// It lies in or below the program's folder, but only the program's own code can load it.
    PlugIn,
    /// The host loads another file in its place, or it is for another system. It never runs.
    Shadowed,
    /// It is part of a framework.
    Platform,
    /// No program is known to load it.
    Lone,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct HostId(usize);

/// What tells one host from another.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum HostKey {
    Program(ModuleId),
    Library(Family, Option<u64>),
    View { of: HostId, is_retargeted: bool },
    Substituted(HostId, Substitutes),
}

#[derive(Default)]
pub(super) struct Hosts {
    all: boxcar::Vec<Host>,
    by_key: Memo<HostKey, HostId>,
    pub(super) of_module: Memo<ModuleId, HostId>,
    deployments: Memo<PathBuf, Arc<OnceLock<Deployment>>>,
    /// The folders in which a stray program says nothing of all that lies below.
    common_folders: OnceLock<Vec<PathBuf>>,
    pub(super) library_assets: Memo<PathBuf, Arc<[Arc<Assets>]>>,
    /// What the global assembly cache has.
    pub(super) cached: Memo<Request, Option<ModuleId>>,
}

/// What one directory holds that can be a host.
#[derive(Default)]
struct Deployment {
    /// The names of the files that have a host of their own.
    programs: FxHashSet<String>,
    /// The programs that have a `runtimeconfig.json`.
    net: Vec<ModuleId>,
    /// The libraries that have one, for a native host to load them by.
    components: Vec<ModuleId>,
    /// One of the other programs.
    executable: Option<ModuleId>,
    /// The host of its files if they are a framework.
    framework: Option<HostId>,
    /// The host of the code in its `bin` if it is a web site.
    site: Option<HostId>,
}

impl Workspace {
    /// What a module runs in.
    #[doc(hidden)]
    pub fn host(&self, module: ModuleId) -> &Host {
        self.host_at(self.host_id(module))
    }

    /// Whether a runtime supplies a file, as its place shows: a name or a key proves nothing.
    #[doc(hidden)]
    pub fn is_platform(&self, module: ModuleId) -> bool {
        let file = self.original(module);
        let directory = &self.catalog.slot(file).directory;
        let is_brought = || match &self.host(file).application {
            Application::Net { base, assets: Some(assets) } if Arc::ptr_eq(base, directory) => {
                assets.get(&stem_of(self.source(file).path())).is_some_and(|it| it.is_runtime)
            }
            _ => false,
        };
        self.binder.installation.holds(&directory.path) || is_brought()
    }

    /// What a module is to its host.
    #[doc(hidden)]
    pub fn role(&self, module: ModuleId) -> Role {
        let file = self.original(module);
        let (host, identity) = (self.host(file), self.identity(file));
        let directory = &self.catalog.slot(file).directory;
        if self.is_platform(file) {
            return Role::Platform;
        } else if host.program == Some(file) {
            return Role::Program;
        }
        let Some(base) = host.base() else { return Role::Lone };
        let request = Request {
            culture: identity.culture.clone(),
            public_key_token: self
                .module(file)
                .metadata()
                .public_key_token(Token::new(Table::Assembly, 1)),
            ..Request::named(&identity.name, identity.version)
        };
        let is_specific = directory.path.starts_with(base.path.join("runtimes"));
        match self.look_up(host, &request) {
            Some(found) if found.file == file => Role::Dependency,
            Some(_) if Arc::ptr_eq(base, directory) || is_specific => Role::Shadowed,
            _ => Role::PlugIn,
        }
    }

    pub(super) fn host_at(&self, id: HostId) -> &Host {
        &self.binder.hosts.all[id.0]
    }

    pub(super) fn host_id(&self, module: ModuleId) -> HostId {
        memoized(&self.binder.hosts.of_module, module, || {
            let family = self.identity(module).family;
            self.deployed_host(module, family).unwrap_or_else(|| {
                let major = self.major_of(module);
                self.intern_host(HostKey::Library(family, major), || {
                    self.library_host(family, major)
                })
            })
        })
    }

    pub(super) fn intern_host(&self, key: HostKey, create: impl FnOnce() -> Host) -> HostId {
        memoized(&self.binder.hosts.by_key, key, || self.add_host(create()))
    }

    fn add_host(&self, host: Host) -> HostId {
        HostId(self.binder.hosts.all.push(host))
    }

    fn host_of_program(&self, program: ModuleId) -> HostId {
        self.intern_host(HostKey::Program(program), || self.program_host(program))
    }

    fn deployed_host(&self, module: ModuleId, family: Family) -> Option<HostId> {
        let home = &self.catalog.slot(module).directory;
        let name = stem_of(self.source(module).path());
        let own = self.with_deployment(home, |it| {
            let is_program = it.programs.contains(&name) && self.has_entry_point(module);
            (is_program && (it.framework.is_none() || it.net.contains(&module)))
                .then(|| self.host_of_program(module))
        });
        let in_cache = || {
            let installed = self.binder.installation.framework();
            let is_installed = self.binder.uses_installation && installed.holds(&home.path);
            let libraries = is_installed.then(|| installed.libraries())?;
            self.with_deployment(&self.catalog.directory(libraries.first()?), |it| it.framework)
        };
        let enclosing = |programs| self.enclosing_host(module, &name, family, programs);
        (own.or_else(|| enclosing(|it| &it.net)).or_else(in_cache))
            .or_else(|| enclosing(|it| &it.components))
    }

    /// The nearest host in or above a module's folder that can load it. Of those with a
    /// `runtimeconfig.json`, only `programs` count.
    fn enclosing_host(
        &self,
        module: ModuleId,
        name: &str,
        family: Family,
        programs: fn(&Deployment) -> &[ModuleId],
    ) -> Option<HostId> {
        let home = &self.catalog.slot(module).directory;
        let common = self.binder.hosts.common_folders.get_or_init(|| {
            env::home_dir().into_iter().chain([env::temp_dir()]).map(|it| real_path(&it)).collect()
        });
        let parent =
            |it: &Arc<Directory>| self.parent_of(it).filter(|it| !common.contains(&it.path));
        let (mut named_for, mut named_major, mut is_standard) = (None, None, false);
        for (level, directory) in successors(Some(Arc::clone(home)), parent).enumerate() {
            let admits = |host| named_for.is_none_or(|it| it == host);
            let found = self.with_deployment(&directory, |deployment| {
                let own = programs(deployment).iter().filter(|&&it| it == module);
                let net = || {
                    let hosts =
                        own.clone().chain(programs(deployment)).map(|&it| self.host_of_program(it));
                    hosts.filter(|&it| {
                        self.host_at(it).major().is_none_or(|it| Some(it) >= named_major)
                    })
                };
                let lists_it = |&host: &HostId| {
                    matches!(&self.host_at(host).application,
                        Application::Net { assets: Some(assets), .. } if assets.contains_key(name))
                };
                let is_inside = level == 0 || level == 1 && home.name() == "facades";
                let executable = deployment.executable.filter(|&it| {
                    let runs_on = self.identity(it).family;
                    deployment.framework.is_none()
                        && admits(runs_on)
                        && family_fits(family, runs_on)
                });
                let executable = executable.map(|it| self.host_of_program(it));
                let site =
                    deployment.site.filter(|_| family != Family::Net && admits(Family::Framework));
                // A tool at the root of a repository does not load the libraries that are built below it.
                let older = executable.or(site).filter(|_| !is_standard);
                (net().find(lists_it).filter(|_| admits(Family::Net)))
                    .or(older.filter(|_| family == Family::Framework))
                    .or(net().next().filter(|_| admits(Family::Net)))
                    .or(deployment.framework.filter(|_| is_inside))
                    .or(older)
            });
            if found.is_some() {
                return found;
            }
            let name = directory.name();
            named_for = named_for.or(family_of_moniker(&name));
            named_major = named_major.or(major_of_moniker(&name));
            is_standard |= name.starts_with("netstandard");
        }
        None
    }

    fn with_deployment<T>(
        &self,
        directory: &Arc<Directory>,
        read: impl FnOnce(&Deployment) -> T,
    ) -> T {
        let cell = memoized(&self.binder.hosts.deployments, directory.path.clone(), Arc::default);
        read(cell.get_or_init(|| self.survey(directory)))
    }

    fn survey(&self, directory: &Arc<Directory>) -> Deployment {
        let companions = &directory.listing().companions;
        let has = |name: &str, suffix: &str| companions.contains_key(&format!("{name}{suffix}"));
        let managed = |name: &&String| {
            let files = self.catalog.files_in(directory, name).into_iter();
            files
                .filter(|&it| self.catalog.identity(it).is_some())
                .max_by_key(|&it| self.has_entry_point(it))
        };
        let names = &directory.listing().programs;
        let (configured, mut others): (Vec<_>, Vec<_>) =
            names.iter().partition(|it| has(it, ".runtimeconfig.json"));
        others.sort_by_key(|it| !has(it, ".exe.config"));
        let (net, components) =
            configured.iter().filter_map(managed).partition(|&it| self.has_entry_point(it));

        let framework =
            self.shared_framework_host(directory).or_else(|| self.core_library_host(directory));
        let site = directory.companion("web.config").and_then(|config| {
            let bin = self.descend(directory, "bin")?;
            let reader = *self.catalog.files_in(&bin, bin.stems().min()?).first()?;
            Some(self.probing_host(reader, directory, Some(&config), Some(bin)))
        });
        Deployment {
            programs: names.iter().cloned().collect(),
            net,
            components,
            executable: others.iter().find_map(managed),
            framework: framework.map(|it| self.add_host(it)),
            site: site.map(|it| self.add_host(it)),
        }
    }
}

/// Whether a program with no `runtimeconfig.json` can load a library.
fn family_fits(library: Family, program: Family) -> bool {
    library == Family::Standard || library == program
}

/// The 8 of `net8.0-windows`.
fn major_of_moniker(name: &str) -> Option<u32> {
    name.strip_prefix("net")?.split_once('.')?.0.parse().ok()
}

/// The family that a folder is for, if it is named like `net472` or `net8.0-windows`.
fn family_of_moniker(name: &str) -> Option<Family> {
    let version = name.strip_prefix("net")?;
    if version.starts_with("core") {
        return Some(Family::Net);
    } else if matches!(version, "fx" | "framework") {
        return Some(Family::Framework);
    }
    let version = version.split('-').next()?;
    let is_number = |it: &str| !it.is_empty() && it.bytes().all(|it| it.is_ascii_digit());
    match version.split_once('.') {
        Some((major, _)) if major.parse::<u32>().ok()? >= 5 => Some(Family::Net),
        Some(_) => Some(Family::Framework),
        None => is_number(version).then_some(Family::Framework),
    }
}
