//! Second ids for a file, under which its references lead elsewhere.
//!
//! A framework's files are shared by all programs, and so is all that is worked out about them. But
//! a program that ships a newer `System.Text.Json` makes the framework use that one too. The files
//! that this affects, and no others, get a copy for each distinct set of such substitutes.

use std::collections::BTreeMap;
use std::sync::Arc;

use cilplan_model::{ModuleId, Table};
use rustc_hash::FxHashSet;

use super::host::{Application, NET_FRAMEWORK};
use super::hosting::{HostId, HostKey};
use super::preference::Request;
use super::probing::Found;
use super::{Framework, Host, Memo, Origin, Runtime, memoized};
use crate::{Family, Workspace};

/// The files that take the place of those that a module would find itself, by name in lower case.
pub(super) type Substitutes = BTreeMap<String, Found>;

/// A reference of a shared file: where it leads under some host, and its name if that is news.
type Edge = (Found, Option<String>);

#[derive(Default)]
pub(super) struct Copies {
    ids: Memo<(ModuleId, HostId), ModuleId>,
    originals: Memo<ModuleId, ModuleId>,
    shared: Memo<(ModuleId, HostId), ModuleId>,
    edges: Memo<(ModuleId, HostId), Arc<[Edge]>>,
}

impl Workspace {
    /// The same file, with its references bound to all that it must link against.
    ///
    /// For .NET Framework code that is the reference assemblies, where otherwise Mono's class
    /// libraries stand in for the sake of their bodies; or modern .NET, if it is to be `retargeted`.
    /// Its tokens are those of `module`, and all that it leads to has one core library.
    #[doc(hidden)]
    pub fn link_view(&self, module: ModuleId, retargeted: bool) -> ModuleId {
        let (id, host) = (self.host_id(module), self.host(module));
        let is_retargeted = retargeted && host.runtime == Runtime::Framework;
        let agrees = |other: ModuleId| {
            self.is_platform(other) && !self.is_input(other)
                || self.host(other).has_frameworks_of(host)
        };
        let is_as_it_is = match host.application {
            _ if host.is_view => true,
            Application::Framework | Application::Substituted(_) => true,
            _ if is_retargeted => false,
            _ if host.runtime == Runtime::Framework
                && host.frameworks.iter().any(Framework::is_stand_in) =>
            {
                false
            }
            Application::Library => {
                self.references(module).iter().filter_map(|it| it.found()).all(agrees)
            }
            _ => true,
        };
        if is_as_it_is {
            return module;
        }
        let view = self.intern_host(HostKey::View { of: id, is_retargeted }, || {
            self.view_of(host, is_retargeted)
        });
        self.copy_under(module, view)
    }

    /// The id that a file has in its own right, given that or the id of a copy.
    #[doc(hidden)]
    pub fn original(&self, module: ModuleId) -> ModuleId {
        self.binder.copies.originals.get(&module).map_or(module, |it| *it)
    }

    fn view_of(&self, host: &Host, is_retargeted: bool) -> Host {
        let mut view = Host { is_view: true, is_retargeted, ..host.clone() };
        if is_retargeted {
            // A port keeps its files, but .NET reads no `App.exe.config`.
            view.runtime = Runtime::Net;
            view.frameworks = self.latest_frameworks(None);
            view.is_overruled = self.names_core_library(Family::Net);
            view.config = None;
        } else if host.runtime == Runtime::Framework && self.binder.uses_installation {
            let paths = self.binder.installation.framework().reference_assemblies();
            if !paths.is_empty() {
                let framework =
                    Framework::unversioned(NET_FRAMEWORK, true, self.directories_at(&paths));
                view.frameworks = vec![Framework { found: Some("4.8".to_owned()), ..framework }];
            }
        }
        view
    }

    /// The id of a file in the world of the host that has found it.
    pub(super) fn as_loaded_by(&self, id: HostId, found: Found) -> ModuleId {
        let host = self.host_at(id);
        if self.is_shared(host, found) {
            self.shared_file(found.file, id)
        } else if host.is_view {
            self.copy_under(found.file, id)
        } else {
            found.file
        }
    }

    pub(super) fn copy_under(&self, file: ModuleId, host: HostId) -> ModuleId {
        let copies = &self.binder.copies;
        *copies.ids.entry((file, host)).or_insert_with(|| {
            let copy = self.catalog.duplicate(file);
            copies.originals.insert(copy, file);
            self.binder.hosts.of_module.insert(copy, host);
            copy
        })
    }

    /// Whether a file may serve other hosts too. An input keeps its id, since findings are about it.
    fn is_shared(&self, host: &Host, found: Found) -> bool {
        match found.origin {
            Origin::Framework | Origin::StandIn => true,
            Origin::Named | Origin::OtherInput => host.is_view || !self.is_input(found.file),
            Origin::Application | Origin::Unlisted => false,
        }
    }

    fn shared_file(&self, file: ModuleId, id: HostId) -> ModuleId {
        let (own, host) = (self.host_id(file), self.host_at(id));
        if own == id || !self.may_substitute(host, self.host_at(own)) {
            return file;
        }
        memoized(&self.binder.copies.shared, (file, id), || {
            let mut substitutes = Substitutes::new();
            let (mut waiting, mut seen) = (vec![file], FxHashSet::from_iter([file]));
            while let Some(member) = waiting.pop() {
                for (found, news) in self.edges_under(member, id).iter() {
                    substitutes.extend(news.clone().map(|name| (name, *found)));
                    if self.is_shared(host, *found) && seen.insert(found.file) {
                        waiting.push(found.file);
                    }
                }
            }
            if substitutes.is_empty() {
                return file;
            }
            let key = HostKey::Substituted(own, substitutes.clone());
            let application = Application::Substituted(substitutes);
            self.copy_under(
                file,
                self.intern_host(key, || Host { application, ..self.host_at(own).clone() }),
            )
        })
    }

    /// Spares most programs a walk through their framework.
    fn may_substitute(&self, host: &Host, own: &Host) -> bool {
        let is_first_party =
            |name: &String| name.starts_with("system.") || name.starts_with("microsoft.");
        !host.has_frameworks_of(own)
            || match &host.application {
                Application::Net { assets: Some(assets), .. } => assets.keys().any(is_first_party),
                Application::Net { base, .. } => base.stems().any(is_first_party),
                Application::Substituted(_) => true,
                _ => host.is_retargeted,
            }
    }

    fn edges_under(&self, file: ModuleId, id: HostId) -> Arc<[Edge]> {
        memoized(&self.binder.copies.edges, (file, id), || {
            let (host, metadata) = (self.host_at(id), self.module(file).metadata());
            let edge = |reference| {
                let mut request = Request::of(metadata, reference);
                let own = self.probe(file, &request);
                host.redirect(&mut request);
                match self.look_up(host, &request) {
                    Some(found) if own.is_none_or(|own| own.file != found.file) => {
                        let is_viewed = host.is_view && !self.is_shared(host, found);
                        let file =
                            if is_viewed { self.copy_under(found.file, id) } else { found.file };
                        Some((Found { file, ..found }, Some(request.name)))
                    }
                    _ => own.map(|own| (own.as_part_of_shared(), None)),
                }
            };
            metadata.tokens(Table::AssemblyRef).filter_map(edge).collect()
        })
    }
}
