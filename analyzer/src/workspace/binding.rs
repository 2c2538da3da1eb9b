//! Choosing the file that a reference means.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use cilplan_model::{ModuleId, Table, Token, Version};
use dashmap::DashMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::catalog::{Catalog, Directory, stem_of};
use super::framework::{self, Target};
use super::identity::culture_name;
use super::{Family, Workspace, WorkspaceOptions};
use crate::metadata::rows;

/// The assembly that a reference asks for, and what its referrer runs on.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Request {
    name: String,
    culture: String,
    version: Version,
    target: Target,
}

/// Files by the lower-case name that they are likely to have as assemblies.
type Shelf = FxHashMap<String, Vec<ModuleId>>;

pub(super) struct Binder {
    /// The `-r` files, then the inputs.
    shelves: [Shelf; 2],
    frameworks: Option<DashMap<Target, Vec<Arc<Directory>>, FxBuildHasher>>,
    /// What was found outside a referrer's own directory, which is the same for every referrer.
    found: DashMap<Request, Option<ModuleId>, FxBuildHasher>,
}

impl Binder {
    pub(super) fn new(
        catalog: &Catalog,
        references: &[ModuleId],
        inputs: &[ModuleId],
        options: &WorkspaceOptions,
    ) -> Self {
        Self {
            shelves: [references, inputs].map(|files| shelve(catalog, files)),
            frameworks: (!options.no_default_references).then(DashMap::default),
            found: DashMap::default(),
        }
    }
}

fn shelve(catalog: &Catalog, files: &[ModuleId]) -> Shelf {
    let name_of = |&id: &ModuleId| {
        let source = &catalog.slot(id).source;
        let identity = source.is_named().then(|| catalog.identity(id)).flatten();
        identity.map_or_else(|| stem_of(source.path()), |identity| identity.name.to_lowercase())
    };
    let mut shelf = Shelf::default();
    for (name, &id) in files.par_iter().map(name_of).collect::<Vec<_>>().into_iter().zip(files) {
        shelf.entry(name).or_default().push(id);
    }
    shelf
}

impl Workspace {
    /// The module that an `AssemblyRef`, `ModuleRef` or `File` row of `referrer` leads to.
    pub fn bind(&self, referrer: ModuleId, reference: Token) -> Option<ModuleId> {
        let module = self.module(referrer);
        let metadata = module.metadata();
        match reference.table().filter(|_| metadata.contains(reference))? {
            Table::AssemblyRef => {
                *module.caches.assembly_refs.get_or_insert_with(reference, || {
                    self.bind_assembly(referrer, metadata.row(reference))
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

    fn bind_file(&self, referrer: ModuleId, file_name: &str) -> Option<ModuleId> {
        let directory = &self.catalog.slot(referrer).directory;
        let is_it = |&id: &ModuleId| {
            let name = self.source(id).path().file_name().unwrap_or_default();
            name.eq_ignore_ascii_case(file_name) && self.catalog.load(id).is_ok()
        };
        let listed = self.catalog.files_in(directory, &stem_of(Path::new(file_name)));
        // A module may have any extension.
        let unlisted = || self.catalog.meet(&self.source(referrer).beside(file_name)?);
        listed.into_iter().find(is_it).or_else(|| unlisted().filter(is_it))
    }

    fn bind_assembly(&self, referrer: ModuleId, row: rows::AssemblyRef<'_>) -> Option<ModuleId> {
        let name = row.name().to_str();
        let request = Request {
            name: name.to_lowercase(),
            culture: culture_name(row.culture()),
            version: Version([row.major(), row.minor(), row.build(), row.revision()]),
            target: self.target_of(referrer),
        };
        let directory = &self.catalog.slot(referrer).directory;
        self.choose(&self.catalog.files_in(directory, &request.name), &request).or_else(|| {
            let known = self.binder.found.get(&request).map(|found| *found);
            known.unwrap_or_else(|| {
                let found = self.search_elsewhere(&request, &name);
                self.binder.found.insert(request, found);
                found
            })
        })
    }

    fn search_elsewhere(&self, request: &Request, spelling: &str) -> Option<ModuleId> {
        let on_shelf = |shelf: &Shelf| self.choose(shelf.get(&request.name)?, request);
        self.binder.shelves.iter().find_map(on_shelf).or_else(|| {
            let directories = |paths: Vec<_>| -> Vec<_> {
                paths.iter().map(|path: &std::path::PathBuf| self.catalog.directory(path)).collect()
            };
            let installed = (self.binder.frameworks.as_ref()?.entry(request.target))
                .or_insert_with(|| directories(framework::directories(request.target)))
                .clone();
            let files_in = |directory| self.catalog.files_in(directory, &request.name);
            installed.iter().find_map(|it| self.choose(&files_in(it), request)).or_else(|| {
                (request.target.family == Family::Framework).then_some(())?;
                let versions = directories(framework::cache_directories(spelling));
                let files = versions.iter().flat_map(|it| self.catalog.files_in(it, &request.name));
                self.choose(&files.collect::<Vec<_>>(), request)
            })
        })
    }

    /// The best of the candidates that can be loaded.
    fn choose(&self, candidates: &[ModuleId], request: &Request) -> Option<ModuleId> {
        let rank = |&id: &ModuleId| {
            let it = self.catalog.identity(id)?;
            let distance = match (it.family, request.target.family) {
                (offered, wanted) if offered == wanted => 0,
                (Family::Standard, _) | (Family::Net, Family::Standard) => 1,
                _ => 2,
            };
            let is_other_version = it.version != request.version;
            (it.name.to_lowercase() == request.name && it.culture == request.culture).then_some((
                (distance, it.is_reference_assembly, is_other_version, Reverse(it.version)),
                id,
            ))
        };
        let mut ranked: Vec<_> = candidates.iter().filter_map(rank).collect();
        ranked.sort_by_key(|&(rank, _)| rank);
        ranked.chunk_by_mut(|a, b| a.0 == b.0).find_map(|tied| {
            tied.sort_by_key(|&(_, id)| self.fingerprint(id).hash);
            tied.iter().map(|&(_, id)| id).find(|&id| self.catalog.load(id).is_ok())
        })
    }

    /// A library runs on the framework of the program that it lies beside, so all of one
    /// application shares one core library.
    fn target_of(&self, module: ModuleId) -> Target {
        let target = |id| {
            let identity = self.catalog.identity(id)?;
            Some(Target { family: identity.family, major: identity.framework_major })
        };
        let own = target(module).unwrap_or(Target { family: Family::Standard, major: None });
        let directory = &self.catalog.slot(module).directory;
        let programs = directory.listing().programs.iter();
        let host =
            programs.flat_map(|name| self.catalog.files_in(directory, name)).find_map(target);
        host.filter(|host| own.family == Family::Standard || own.family == host.family)
            .unwrap_or(own)
    }
}
