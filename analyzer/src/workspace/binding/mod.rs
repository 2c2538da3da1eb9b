//! Choosing the file that a reference means, as the runtime of its referrer would.
//!
//! Each module has one [`Host`]: the program that loads it, with that program's frameworks and
//! configuration. A reference is sought where the host would seek it, and only then by our own
//! preferences. A file whose references differ from host to host has a module id for each.

mod app_config;
mod copies;
mod deps_json;
mod folders;
mod host;
mod hosting;
mod installation;
mod native;
mod preference;
mod probing;
mod programs;
mod rid;
mod roll_forward;
mod runtime_config;

use std::path::Path;

use cilplan_model::{ModuleId, Table, Token, Version};
use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use self::copies::Copies;
pub use self::host::{Framework, Host, Runtime};
use self::hosting::Hosts;
pub use self::hosting::Role;
use self::installation::Installation;
use self::native::NativePaths;
use self::preference::{Pool, Request};
use self::probing::Found;
use super::catalog::{Catalog, stem_of};
use super::{Workspace, WorkspaceOptions};
use crate::metadata::rows;

/// A map that threads fill as they go. No lock is held while a value is worked out.
type Memo<K, V> = DashMap<K, V, FxBuildHasher>;

/// The value of a key. Threads that race may each call `compute`, and all get the first result.
fn memoized<K: Eq + std::hash::Hash, V: Clone>(
    memo: &Memo<K, V>,
    key: K,
    compute: impl FnOnce() -> V,
) -> V {
    let known = memo.get(&key).map(|it| it.clone());
    known.unwrap_or_else(|| {
        let value = compute();
        memo.entry(key).or_insert(value).clone()
    })
}

/// What became of an `AssemblyRef`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// The version in the reference.
    pub wanted: Version,
    /// The version that a binding redirect puts in its place.
    pub redirected: Option<Version>,
    /// The file of that name, whatever its version and key.
    pub found: Option<ModuleId>,
    /// Where that file comes from.
    pub origin: Option<Origin>,
    /// The framework that would supply the file, if that framework is not installed.
    pub uninstalled: Option<String>,
}

/// Where the file that a reference leads to comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Origin {
    /// The program ships it, or it lies beside a library or plug-in.
    Application,
    /// The framework that the referrer runs on, or the global assembly cache.
    Framework,
    /// Another framework, in place of one that is not installed.
    StandIn,
    /// It lies beside the program, whose `deps.json` does not list it.
    Unlisted,
    /// The references that the user named.
    Named,
    /// An input in an unrelated folder.
    OtherInput,
}

impl Origin {
    /// Its name in output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Application => "application",
            Self::Framework => "framework",
            Self::StandIn => "stand-in",
            Self::Unlisted => "unlisted",
            Self::Named => "named",
            Self::OtherInput => "other-input",
        }
    }
}

pub(super) struct Binder {
    installation: Installation,
    uses_installation: bool,
    /// The runtime identifiers whose assets apply, the most specific first.
    rids: Vec<String>,
    /// Whether the user chose them. If not, a portable program may yet run on any system.
    is_rid_given: bool,
    named: Pool,
    inputs: Pool,
    hosts: Hosts,
    copies: Copies,
    native: NativePaths,
}

impl Binder {
    pub(super) fn new(
        catalog: &Catalog,
        references: &[ModuleId],
        inputs: &[ModuleId],
        options: &WorkspaceOptions,
    ) -> Self {
        Self {
            installation: Installation::default(),
            uses_installation: !options.no_default_references,
            rids: rid::fallbacks(&options.rid.clone().unwrap_or_else(rid::of_this_machine)),
            is_rid_given: options.rid.is_some(),
            named: Pool::new(catalog, references, false),
            inputs: Pool::new(catalog, inputs, options.isolate_inputs),
            hosts: Hosts::default(),
            copies: Copies::default(),
            native: NativePaths::default(),
        }
    }
}

impl Workspace {
    /// The module that an `AssemblyRef`, `ModuleRef` or `File` row of `referrer` leads to.
    pub fn bind(&self, referrer: ModuleId, reference: Token) -> Option<ModuleId> {
        let module = self.module(referrer);
        let metadata = module.metadata();
        match reference.table().filter(|_| metadata.contains(reference))? {
            Table::AssemblyRef => {
                *module.caches.assembly_refs.get_or_insert_with(reference, || {
                    let found = self.probe(referrer, &self.request_of(referrer, reference))?;
                    Some(self.as_loaded_by(self.host_id(referrer), found))
                })
            }
            Table::ModuleRef => self
                .bind_file(referrer, &metadata.row::<rows::ModuleRef>(reference).name().to_str()),
            Table::File => {
                self.bind_file(referrer, &metadata.row::<rows::File>(reference).name().to_str())
            }
            _ => None,
        }
    }

    /// How an `AssemblyRef` row of `referrer` is bound. Unlike [`bind`](Self::bind), it is not cached.
    #[doc(hidden)]
    pub fn binding(&self, referrer: ModuleId, reference: Token) -> Binding {
        let request = self.request_of(referrer, reference);
        let found = self.probe(referrer, &request);
        let host = self.host(referrer);
        let uninstalled = match found {
            None | Some(Found { origin: Origin::StandIn | Origin::OtherInput, .. }) => {
                host.uninstalled_home(&request.name)
            }
            Some(_) => None,
        };
        Binding {
            wanted: Request::of(self.module(referrer).metadata(), reference).version,
            redirected: request.is_redirected.then_some(request.version),
            found: self.bind(referrer, reference),
            origin: found.map(|it| it.origin),
            uninstalled,
        }
    }

    fn request_of(&self, referrer: ModuleId, reference: Token) -> Request {
        let mut request = Request::of(self.module(referrer).metadata(), reference);
        self.host(referrer).redirect(&mut request);
        request
    }

    fn bind_file(&self, referrer: ModuleId, file_name: &str) -> Option<ModuleId> {
        let directory = &self.catalog.slot(referrer).directory;
        let is_it = |&id: &ModuleId| {
            let name = self.source(id).path().file_name().unwrap_or_default();
            name.eq_ignore_ascii_case(file_name) && self.catalog.load(id).is_ok()
        };
        let files = self.catalog.files_in(directory, &stem_of(Path::new(file_name)));
        // A module may have any extension.
        let unlisted = || self.catalog.meet(&self.source(referrer).beside(file_name)?);
        let file = files.into_iter().find(is_it).or_else(|| unlisted().filter(is_it))?;
        let is_copy = self.original(referrer) != referrer;
        Some(if is_copy { self.copy_under(file, self.host_id(referrer)) } else { file })
    }
}
