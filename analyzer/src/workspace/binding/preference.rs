//! Our own choice among files of one name, where no runtime has a say.

use std::cmp::Reverse;
use std::path::PathBuf;

use cilplan_model::{ModuleId, Token, Version};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Memo, memoized};
use crate::metadata::{Metadata, rows};
use crate::workspace::catalog::{Catalog, stem_of};
use crate::workspace::identity::culture_name;
use crate::{Family, Workspace};

/// The assembly that a reference asks for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Request {
    /// In lower case.
    pub(super) name: String,
    pub(super) spelling: String,
    pub(super) culture: String,
    pub(super) public_key_token: Option<[u8; 8]>,
    pub(super) version: Version,
    pub(super) is_redirected: bool,
}

impl Request {
    pub(super) fn of(metadata: &Metadata, reference: Token) -> Self {
        let row = metadata.row::<rows::AssemblyRef>(reference);
        Self {
            culture: culture_name(row.culture()),
            public_key_token: metadata.public_key_token(reference),
            ..Self::named(
                &row.name().to_str(),
                Version([row.major(), row.minor(), row.build(), row.revision()]),
            )
        }
    }

    pub(super) fn named(name: &str, version: Version) -> Self {
        Self {
            name: name.to_lowercase(),
            spelling: name.to_owned(),
            culture: String::new(),
            public_key_token: None,
            version,
            is_redirected: false,
        }
    }
}

/// The files that the user gave, by the name that they are likely to have as assemblies.
pub(super) struct Pool {
    /// Whether a file serves only the others in its container.
    is_isolated: bool,
    files: FxHashMap<(Option<PathBuf>, String), Vec<ModuleId>>,
    chosen: Memo<(Option<PathBuf>, Request, Family), Option<ModuleId>>,
}

impl Pool {
    pub(super) fn new(catalog: &Catalog, files: &[ModuleId], is_isolated: bool) -> Self {
        let mut pool = Self { is_isolated, files: FxHashMap::default(), chosen: Memo::default() };
        let key = |&id: &ModuleId| {
            let source = &catalog.slot(id).source;
            let identity = source.is_named().then(|| catalog.identity(id)).flatten();
            let name = identity.map_or_else(|| stem_of(source.path()), |it| it.name.to_lowercase());
            Some(((pool.scope(catalog, id)?, name), id))
        };
        for (key, id) in files.par_iter().filter_map(key).collect::<Vec<_>>() {
            pool.files.entry(key).or_default().push(id);
        }
        pool
    }

    /// The files that are called `name`, in lower case, in a pool that is not isolated.
    pub(super) fn called(&self, name: &str) -> &[ModuleId] {
        self.files.get(&(None, name.to_owned())).map_or(&[], Vec::as_slice)
    }

    /// The part of the pool that a file is in. In an isolated pool, a loose file is in none.
    fn scope(&self, catalog: &Catalog, file: ModuleId) -> Option<Option<PathBuf>> {
        match self.is_isolated {
            true => Some(Some(catalog.slot(file).source.package()?.path().to_owned())),
            false => Some(None),
        }
    }
}

impl Workspace {
    pub(super) fn choose_in(
        &self,
        pool: &Pool,
        referrer: ModuleId,
        request: &Request,
        family: Family,
    ) -> Option<ModuleId> {
        let key = (pool.scope(&self.catalog, referrer)?, request.name.clone());
        let candidates = pool.files.get(&key)?;
        memoized(&pool.chosen, (key.0, request.clone(), family), || {
            self.choose(candidates, request, family)
        })
    }

    /// The best of the candidates that can be loaded.
    pub(super) fn choose(
        &self,
        candidates: &[ModuleId],
        request: &Request,
        family: Family,
    ) -> Option<ModuleId> {
        let rank = |&id: &ModuleId| {
            let it = self.catalog.identity(id)?;
            let distance = match (it.family, family) {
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
}
