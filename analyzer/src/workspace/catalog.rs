//! Every file that a workspace has heard of, loaded or not.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, OnceLock};

use cilplan_model::{ContentHash, Fingerprint, ModuleId, ModuleKey};
use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Identity, Module, Reference};
pub(super) use crate::input::real_path;
use crate::input::{Folder, Source, assembly_stems};
use crate::{Bytes, Cause};

/// One file. All but `loaded` is small, and stays when the module is unloaded.
pub(super) struct Slot {
    pub(super) source: Source,
    pub(super) directory: Arc<Directory>,
    pub(super) loaded: OnceLock<Result<Box<Module>, Cause>>,
    identity: OnceLock<Option<Identity>>,
    /// The hash and length of what a runtime would load.
    content: OnceLock<(ContentHash, u64)>,
    pub(super) references: OnceLock<Box<[Reference]>>,
    pub(super) key: OnceLock<ModuleKey>,
    /// The last wave in which another directory needed it, or 0.
    pub(super) last_shared: AtomicU32,
}

/// A directory on disk or in a package, where the references of its files are looked for first.
pub(super) struct Directory {
    /// Its path, absolute and without links.
    pub(super) path: PathBuf,
    pub(super) folder: Folder,
    listing: OnceLock<Listing>,
    /// By name in lower case.
    subfolders: OnceLock<FxHashMap<String, Vec<Folder>>>,
}

#[derive(Default)]
pub(super) struct Listing {
    /// The files that may be assemblies, by the lower-case names that those may have.
    files: FxHashMap<String, Vec<OsString>>,
    /// The names of what look like programs, .NET ones first.
    pub(super) programs: Vec<String>,
    /// The `.json` and `.config` files, by name in lower case.
    pub(super) companions: BTreeMap<String, OsString>,
}

#[derive(Default)]
pub(super) struct Catalog {
    slots: boxcar::Vec<Slot>,
    /// The inputs and `-r` files, by the file that they lead to.
    registered: FxHashMap<PathBuf, ModuleId>,
    /// The files that a search has met, by their path in a resolved directory.
    met: DashMap<PathBuf, Option<ModuleId>, FxBuildHasher>,
    directories: DashMap<PathBuf, Arc<Directory>, FxBuildHasher>,
}

impl Catalog {
    /// Gives each distinct file an id. The result does not depend on how the files were spelled.
    pub(super) fn register(&mut self, sources: Vec<Source>) -> Vec<ModuleId> {
        let mut resolved: FxHashMap<PathBuf, Arc<Directory>> = FxHashMap::default();
        let mut files: Vec<(PathBuf, PathBuf, Arc<Directory>, Source)> = Vec::new();
        for source in sources {
            let parent = source.path().parent().unwrap_or(Path::new("")).to_owned();
            let directory =
                resolved.entry(parent).or_insert_with(|| self.directory_of(&source.folder()));
            let place = directory.path.join(source.path().file_name().unwrap_or_default());
            let target = if source.may_be_link() { real_path(&place) } else { place.clone() };
            files.push((place, target, Arc::clone(directory), source));
        }
        // A file is known by its own place rather than by a link to it.
        files.sort_by_cached_key(|(place, target, ..)| (place != target, OsString::from(place)));

        let (mut ids, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
        for (_, target, directory, source) in files {
            let id = match self.registered.get(&target) {
                Some(&id) => id,
                None => self.push(source, directory),
            };
            self.registered.insert(target, id);
            ids.extend(seen.insert(id).then_some(id));
        }
        ids
    }

    #[inline]
    pub(super) fn slot(&self, id: ModuleId) -> &Slot {
        &self.slots[id.index()]
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = ModuleId> + use<> {
        (0..self.slots.count()).map(ModuleId::from_index)
    }

    /// Takes a module, or the reason that there is none, out of its slot.
    pub(super) fn unload(&mut self, id: ModuleId) -> Option<Result<Box<Module>, Cause>> {
        self.slots.get_mut(id.index())?.loaded.take()
    }

    #[inline]
    pub(super) fn load(&self, id: ModuleId) -> Result<&Module, &Cause> {
        let slot = self.slot(id);
        let loaded = slot.loaded.get_or_init(|| Ok(Box::new(Module::new(slot.source.parse()?))));
        loaded.as_deref()
    }

    /// `None` unless the file is managed. One that is not loaded is only looked into.
    pub(super) fn identity(&self, id: ModuleId) -> Option<&Identity> {
        let slot = self.slot(id);
        let identity = slot.identity.get_or_init(|| match slot.loaded.get() {
            Some(Ok(module)) => Some(Identity::of(module.image())),
            _ => slot.source.parse().ok().map(|image| Identity::of(&image)),
        });
        identity.as_ref()
    }

    pub(super) fn fingerprint(&self, id: ModuleId) -> Fingerprint {
        let Slot { source, loaded, content, .. } = self.slot(id);
        let measure = |bytes: &Bytes| (source.hash(bytes), bytes.len() as u64);
        let (hash, length) = *content.get_or_init(|| match loaded.get() {
            Some(Ok(module)) => measure(module.metadata().file()),
            _ => measure(&source.read_image().unwrap_or_else(|_| Vec::new().into())),
        });
        let mvid = self.identity(id).map(|identity| identity.mvid).unwrap_or_default();
        Fingerprint { mvid, length, hash }
    }

    /// The directory on disk at a path that has no links in it.
    pub(super) fn directory(&self, path: &Path) -> Arc<Directory> {
        self.directory_at(path.to_owned(), Folder::on_disk(path))
    }

    /// The directory of a folder, on disk or in a package.
    pub(super) fn directory_of(&self, folder: &Folder) -> Arc<Directory> {
        match folder.package() {
            Some(_) => self.directory_at(folder.real_path(), folder.clone()),
            None => self.directory(&folder.real_path()),
        }
    }

    /// The files of a directory that may hold the assembly `stem`, which is in lower case.
    pub(super) fn files_in(&self, directory: &Arc<Directory>, stem: &str) -> Vec<ModuleId> {
        let names = directory.listing().files.get(stem).into_iter().flatten();
        names.filter_map(|name| self.file_in(directory, name)).collect()
    }

    /// The id of any file, which it is given now if it has none.
    pub(super) fn meet(&self, source: &Source) -> Option<ModuleId> {
        self.file_in(&self.directory_of(&source.folder()), source.path().file_name()?)
    }

    /// Another id for the same file, which is loaded apart from it.
    pub(super) fn duplicate(&self, id: ModuleId) -> ModuleId {
        let slot = self.slot(id);
        self.push(slot.source.clone(), Arc::clone(&slot.directory))
    }

    fn file_in(&self, directory: &Arc<Directory>, name: &OsStr) -> Option<ModuleId> {
        let place = directory.path.join(name);
        self.registered.get(&place).copied().or_else(|| {
            *self.met.entry(place).or_insert_with(|| {
                let source = directory.folder.file(name)?;
                let registered = self.registered.get(&source.real_path()).copied();
                Some(registered.unwrap_or_else(|| self.push(source, Arc::clone(directory))))
            })
        })
    }

    fn directory_at(&self, path: PathBuf, folder: Folder) -> Arc<Directory> {
        let entry = self.directories.entry(path.clone());
        entry
            .or_insert_with(|| {
                Arc::new(Directory {
                    path,
                    folder,
                    listing: OnceLock::new(),
                    subfolders: OnceLock::new(),
                })
            })
            .clone()
    }

    fn push(&self, source: Source, directory: Arc<Directory>) -> ModuleId {
        ModuleId::from_index(self.slots.push(Slot {
            source,
            directory,
            loaded: OnceLock::new(),
            identity: OnceLock::new(),
            content: OnceLock::new(),
            references: OnceLock::new(),
            key: OnceLock::new(),
            last_shared: AtomicU32::new(0),
        }))
    }
}

impl Directory {
    pub(super) fn listing(&self) -> &Listing {
        self.listing.get_or_init(|| Listing::of(self.folder.file_names()))
    }

    /// Its name in lower case.
    pub(super) fn name(&self) -> String {
        lower_case_name(&self.path)
    }

    /// The lower-case names that its assemblies may have, in no order.
    pub(super) fn stems(&self) -> impl Iterator<Item = &String> {
        self.listing().files.keys()
    }

    /// The `.json` or `.config` file with this name in lower case.
    pub(super) fn companion(&self, name: &str) -> Option<Source> {
        self.folder.file(self.listing().companions.get(name)?)
    }

    /// The folder of this name, or else of this name in another letter case.
    pub(super) fn subfolder(&self, name: &str) -> Option<&Folder> {
        let subfolders = self.subfolders.get_or_init(|| {
            let mut by_name = FxHashMap::<_, Vec<_>>::default();
            for folder in self.folder.folders() {
                by_name.entry(lower_case_name(folder.path())).or_default().push(folder);
            }
            by_name
        });
        subfolders.get(&name.to_lowercase())?.iter().min_by_key(|it| !it.path().ends_with(name))
    }
}

impl Listing {
    fn of(files: Vec<OsString>) -> Self {
        let names: Vec<String> =
            files.iter().map(|it| it.to_string_lossy().to_lowercase()).collect();
        let programs = |suffix| names.iter().filter_map(move |name| name.strip_suffix(suffix));
        let programs = programs(".runtimeconfig.json").chain(programs(".exe"));
        let mut listing =
            Self { programs: programs.map(str::to_owned).collect(), ..Self::default() };
        for (file, name) in files.into_iter().zip(names) {
            if name.ends_with(".json") || name.ends_with(".config") {
                listing.companions.insert(name, file.clone());
            }
            for stem in assembly_stems(file.as_ref()) {
                listing.files.entry(stem).or_default().push(file.clone());
            }
        }
        listing
    }
}

fn lower_case_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The key that a file is found by: its name in lower case, without the extension.
pub(super) fn stem_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
}
