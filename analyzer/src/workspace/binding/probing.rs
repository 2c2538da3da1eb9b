//! The places in which a reference is sought, in their order.

use std::sync::Arc;

use cilplan_model::ModuleId;

use super::app_config::AppConfig;
use super::deps_json::{Assets, Versions};
use super::host::{Application, Host};
use super::preference::Request;
use super::{Origin, Runtime, memoized};
use crate::Workspace;
use crate::workspace::catalog::{Directory, stem_of};

/// The file that a search ends at.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Found {
    pub(super) file: ModuleId,
    pub(super) origin: Origin,
}

impl Found {
    /// What lies beside a file that the user named is shared just as that file is.
    pub(super) fn as_part_of_shared(self) -> Self {
        match self.origin {
            Origin::Application | Origin::Unlisted => Self { origin: Origin::Named, ..self },
            _ => self,
        }
    }
}

impl Origin {
    fn of(self, file: Option<ModuleId>) -> Option<Found> {
        file.map(|file| Found { file, origin: self })
    }
}

impl Workspace {
    pub(super) fn probe(&self, referrer: ModuleId, request: &Request) -> Option<Found> {
        let host = self.host(referrer);
        let among = |pool| self.choose_in(pool, referrer, request, host.family());
        let named = || Origin::Named.of(among(&self.binder.named));
        let other_input = || Origin::OtherInput.of(among(&self.binder.inputs));
        let directory = &self.catalog.slot(referrer).directory;
        let beside = || self.beside_referrer(host, directory, request);

        match &host.application {
            Application::Substituted(substitutes) => {
                return (substitutes.get(&request.name).copied()).or_else(|| {
                    self.probe(self.original(referrer), request).map(Found::as_part_of_shared)
                });
            }
            Application::Library if !host.is_view => {
                return (Origin::Application.of(beside()).or_else(named).or_else(other_input))
                    .or_else(|| self.in_frameworks(host, request));
            }
            _ => {}
        }

        let is_at_base = host.base().is_some_and(|base| Arc::ptr_eq(base, directory));
        let version = |file| self.identity(file).version;
        match self.look_up(host, request) {
            // A plug-in or a library is given its own copy if the host's is too old for it.
            Some(found) if !is_at_base && !matches!(host.application, Application::Framework) => {
                let is_better = |&own: &ModuleId| {
                    let loads_side_by_side = host.runtime != Runtime::Net;
                    let is_exact = |file| version(file) == request.version;
                    version(own) > version(found.file)
                        || loads_side_by_side && is_exact(own) && !is_exact(found.file)
                };
                Origin::Application.of(beside().filter(is_better)).or(Some(found))
            }
            Some(found) => Some(found),
            None => {
                let has_list = matches!(host.application, Application::Net { assets: Some(_), .. });
                let origin =
                    if is_at_base && has_list { Origin::Unlisted } else { Origin::Application };
                origin.of(beside()).or_else(named).or_else(other_input)
            }
        }
    }

    /// The file that a host itself would load, whoever asks.
    pub(super) fn look_up(&self, host: &Host, request: &Request) -> Option<Found> {
        let in_frameworks = || {
            let found = self.in_frameworks(host, request);
            // What the cache of the machine that runs the program has is anyone's guess.
            let is_guess =
                host.runtime != Runtime::Net && !matches!(host.application, Application::Framework);
            let yields = host.is_overruled || is_guess || found?.origin == Origin::StandIn;
            let named = self.binder.named.called(&request.name);
            let named = yields.then(|| self.choose(named, request, host.family())).flatten();
            Origin::Named.of(named).or(found)
        };
        match &host.application {
            Application::Library | Application::Framework => in_frameworks(),
            Application::Substituted(substitutes) => substitutes.get(&request.name).copied(),
            Application::Net { base, assets } => {
                let own = match assets {
                    Some(assets) => self.listed_asset(host, base, assets, request),
                    None => self.in_directory(host, base, request),
                };
                let asset = assets.as_ref().and_then(|it| it.get(&request.name));
                let is_outdated = |other: &Found| {
                    other.origin == Origin::Named
                        || asset.is_some_and(|it| {
                            it.versions > self.stated_versions(other.file, request)
                        })
                };
                let is_runtime = asset.is_some_and(|it| it.is_runtime);
                let origin = if is_runtime { Origin::Framework } else { Origin::Application };
                in_frameworks().filter(|it| own.is_none() || !is_outdated(it)).or(origin.of(own))
            }
            Application::Probed { directories, config } => {
                let own = Origin::Application.of(self.in_probing_paths(
                    host,
                    directories,
                    config,
                    request,
                ));
                let version = |it: &Found| self.identity(it.file).version;
                if host.is_retargeted {
                    return own.into_iter().chain(in_frameworks()).max_by_key(version);
                }
                if own.is_some_and(|it| {
                    request.public_key_token.is_none() || version(&it) == request.version
                }) {
                    return own;
                }
                // The cache is asked first, but seldom has the very version that a program ships.
                let is_unified = request.name.starts_with("system");
                let serves = |it: &Found| {
                    version(it) == request.version || is_unified && version(it) > request.version
                };
                in_frameworks().filter(|it| own.is_none() || serves(it)).or(own)
            }
        }
    }

    /// The file in the referrer's directory, or the one that a library's `deps.json` there lists.
    fn beside_referrer(
        &self,
        host: &Host,
        directory: &Arc<Directory>,
        request: &Request,
    ) -> Option<ModuleId> {
        let listed = || {
            let lists = self.library_assets(directory);
            lists.iter().find_map(|assets| self.listed_asset(host, directory, assets, request))
        };
        let listed = (host.runtime == Runtime::Net).then(listed).flatten();
        listed.or_else(|| self.in_directory(host, directory, request))
    }

    fn listed_asset(
        &self,
        host: &Host,
        base: &Arc<Directory>,
        assets: &Assets,
        request: &Request,
    ) -> Option<ModuleId> {
        let folder = &assets.get(&request.name).filter(|it| !it.folder.contains(".."))?.folder;
        self.in_directory(host, &self.descend(base, folder)?, request)
    }

    fn in_probing_paths(
        &self,
        host: &Host,
        directories: &[Arc<Directory>],
        config: &AppConfig,
        request: &Request,
    ) -> Option<ModuleId> {
        // A location on another machine, or on a drive of its own, leaves us to look nearby.
        if let Some(href) = config.code_base(request).filter(|it| !it.contains(':')) {
            let (folder, file) = href.rsplit_once(['/', '\\']).unwrap_or(("", href));
            let directory = self.descend(directories.first()?, folder)?;
            let files = self.catalog.files_in(&directory, &stem_of(file.as_ref()));
            return self.choose(&files, request, host.family());
        }
        directories.iter().find_map(|directory| {
            let in_own_folder = || {
                let is_plain = !request.name.contains(['/', '\\']) && request.name != "..";
                let folder = is_plain.then(|| self.descend(directory, &request.name))??;
                self.in_directory(host, &folder, request)
            };
            self.in_directory(host, directory, request).or_else(in_own_folder)
        })
    }

    /// Where several frameworks have an assembly, the highest stated version wins.
    fn in_frameworks(&self, host: &Host, request: &Request) -> Option<Found> {
        let candidates = host.frameworks.iter().filter_map(|framework| {
            let mut directories = framework.directories.iter();
            let file = directories.find_map(|it| self.in_directory(host, it, request));
            let is_real = framework.is_installed && !host.lacks_desktop_for(&request.name);
            if is_real { Origin::Framework } else { Origin::StandIn }.of(file)
        });
        let stated = |found: &Found| self.stated_versions(found.file, request);
        let higher = |a: Found, b: Found| match host.runtime {
            Runtime::Net if a.origin == b.origin && stated(&b) >= stated(&a) => b,
            _ => a,
        };
        candidates.reduce(higher).or_else(|| Origin::Framework.of(self.in_cache(host, request)))
    }

    fn in_cache(&self, host: &Host, request: &Request) -> Option<ModuleId> {
        let has_cache = matches!(host.runtime, Runtime::Framework | Runtime::Mono);
        request.public_key_token.filter(|_| has_cache && self.binder.uses_installation)?;
        memoized(&self.binder.hosts.cached, request.clone(), || {
            let versions = self.binder.installation.framework().cached(&request.spelling);
            let files_in = |it| self.catalog.files_in(&self.catalog.directory(it), &request.name);
            let files: Vec<_> = versions.iter().flat_map(|it| files_in(it)).collect();
            self.choose(&files, request, host.family())
        })
    }

    /// What the `deps.json` of the framework that holds `file` says of it.
    fn stated_versions(&self, file: ModuleId, request: &Request) -> Versions {
        let lists = self.library_assets(&self.catalog.slot(file).directory);
        let asset = lists.iter().find_map(|assets| assets.get(&request.name));
        asset.map(|it| it.versions.clone()).unwrap_or_default()
    }

    /// A satellite assembly may also lie in a folder that is named for its culture.
    fn in_directory(
        &self,
        host: &Host,
        directory: &Arc<Directory>,
        request: &Request,
    ) -> Option<ModuleId> {
        let within = |it: &Arc<Directory>| {
            self.choose(&self.catalog.files_in(it, &request.name), request, host.family())
        };
        within(directory).or_else(|| {
            let is_culture = request.culture.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
            (is_culture && !request.culture.is_empty()).then_some(())?;
            within(&self.descend(directory, &request.culture)?)
        })
    }
}
