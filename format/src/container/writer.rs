//! Writing a plan.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use cilplan_model::notation::Names;
use cilplan_model::{Fingerprint, ModuleId, ModuleKey, Types};
use rustc_hash::FxHashMap;

use super::directory::{PlannedModule, SectionEntry};
use super::encode::{self, Encoded, TermSource};
use super::layout::{Header, WHOLE_PLAN};
use super::mentions::Mentions;
use super::spool::{Spool, Spooled};
use super::{Record, Scope, decode};
use crate::replace_file;

/// Collects records from any number of threads, in any order, and writes them as one plan.
///
/// Sections wait in a temporary file, so memory does not grow with the plan. The bytes of the plan
/// depend only on the modules and records that it was given.
pub struct PlanWriter(Mutex<State>);

struct State {
    spool: Spool,
    modules: FxHashMap<ModuleKey, (Fingerprint, bool)>,
    mentions: FxHashMap<ModuleKey, Mentions>,
    runs: FxHashMap<(Option<ModuleKey>, u32), Run>,
}

/// The sections of one kind and scope.
struct Run {
    sections: Vec<Spooled>,
    /// Set once a second batch has come, whose keys may fall among those of the first.
    merge: Option<Merge>,
}

type Merge = fn(&[Spooled], &mut Spool, &Places) -> io::Result<Vec<Spooled>>;

impl PlanWriter {
    /// A writer with no modules.
    pub fn new() -> io::Result<Self> {
        Ok(Self(Mutex::new(State {
            spool: Spool::new()?,
            modules: FxHashMap::default(),
            mentions: FxHashMap::default(),
            runs: FxHashMap::default(),
        })))
    }

    /// Lists a module. Every module that a record mentions must be listed before the end.
    pub fn declare(&self, key: ModuleKey, fingerprint: Fingerprint, is_input: bool) {
        self.state().modules.entry(key).or_insert((fingerprint, false)).1 |= is_input;
    }

    /// Adds records, in any order. Those that share a key, now or with another batch, are merged.
    pub fn add<R: Record>(
        &self,
        source: &dyn TermSource,
        scope: impl Into<Scope>,
        records: Vec<R>,
    ) -> io::Result<()> {
        let owner = match scope.into() {
            Scope::Module(module) => Some(source.key(module)),
            Scope::Plan => None,
        };
        let batch = split(records, source)?;
        if batch.is_empty() {
            return Ok(());
        }
        let state = &mut *self.state();
        let run = (state.runs.entry((owner, R::KIND)))
            .and_modify(|run| run.merge = Some(merge::<R>))
            .or_insert(Run { sections: Vec::new(), merge: None });
        for (first_key, section) in batch {
            for &(position, token) in &section.mentions {
                if let Some(module) = position.map(|at| section.modules[at]).or(owner) {
                    state.mentions.entry(module).or_default().insert(token);
                }
            }
            run.sections.push(state.spool.push(first_key, section)?);
        }
        Ok(())
    }

    /// Adds the names of the rows of `module` that records have mentioned since the last call.
    pub fn add_names<S: TermSource + Names>(&self, source: &S, module: ModuleId) -> io::Result<()> {
        let key = source.key(module);
        let Some(mentions) = self.state().mentions.remove(&key) else { return Ok(()) };
        self.add(source, module, mentions.overloads(module, source))?;
        self.add(source, module, mentions.into_names(module, source))
    }

    /// Replaces the file at `path` with the plan, and returns its length.
    pub fn finish(self, path: &Path) -> io::Result<u64> {
        let State { mut spool, modules, runs, .. } =
            self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let places = Places::new(modules);

        let mut sections = BTreeMap::new();
        for ((owner, kind), run) in runs {
            let module = match owner {
                Some(key) => places.id(key)?.index() as u32,
                None => WHOLE_PLAN,
            };
            let merged = match run.merge {
                Some(merge) => merge(&run.sections, &mut spool, &places)?,
                None => run.sections,
            };
            for section in merged {
                let mut prefix = Vec::new();
                encode::put(&places.ids(&section.modules)?, &mut prefix)?;
                sections.insert((module, kind, section.first_key), (prefix, section));
            }
        }

        let mut header = Header {
            modules: places.modules.len() as u32,
            sections: u32::try_from(sections.len()).map_err(io::Error::other)?,
            file_length: 0,
        };
        header.file_length = header.payload_offset();
        let mut directory = Vec::new();
        for (&(module, kind, first_key), (prefix, section)) in &sections {
            let mut checksum = crc32fast::Hasher::new();
            checksum.update(prefix);
            checksum.combine(&section.checksum);
            let (offset, length) = (header.file_length, (prefix.len() + section.length) as u32);
            let checksum = checksum.finalize();
            directory.push(SectionEntry { module, kind, first_key, offset, length, checksum });
            header.file_length += u64::from(length);
        }

        replace_file(path, |out| {
            out.write_all(&header.encode())?;
            places.modules.iter().try_for_each(|module| out.write_all(&module.encode()))?;
            directory.iter().try_for_each(|entry| out.write_all(&entry.encode()))?;
            sections.values().try_for_each(|(prefix, section)| {
                out.write_all(prefix)?;
                out.write_all(&spool.read(section)?)
            })
        })?;
        Ok(header.file_length)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Sorts and merges records, and encodes them as sections, each with its first key.
fn split<R: Record>(
    mut records: Vec<R>,
    source: &dyn TermSource,
) -> io::Result<Vec<(u32, Encoded)>> {
    if !records.is_sorted_by(|a, b| a.key() < b.key()) {
        records.sort_by_key(R::key);
        records = records.into_iter().fold(Vec::new(), |mut merged: Vec<R>, record| {
            match merged.last_mut() {
                Some(last) if last.key() == record.key() => last.merge(record),
                _ => merged.push(record),
            }
            merged
        });
    }
    records
        .chunks_mut(R::PER_SECTION)
        .map(|chunk| Ok((chunk[0].key(), encode::section(chunk, source)?)))
        .collect()
}

fn merge<R: Record>(
    sections: &[Spooled],
    spool: &mut Spool,
    places: &Places,
) -> io::Result<Vec<Spooled>> {
    let source = Merging { places, types: Types::new() };
    let mut records: Vec<R> = Vec::new();
    for section in sections {
        let (body, modules) = (spool.read(section)?, places.ids(&section.modules)?);
        records.extend(decode::records(&body, &modules, &source.types).map_err(io::Error::other)?);
    }
    split(records, &source)?.into_iter().map(|(key, section)| spool.push(key, section)).collect()
}

/// The place of each module in the finished plan.
struct Places {
    modules: Vec<PlannedModule>,
    ids: FxHashMap<ModuleKey, ModuleId>,
}

impl Places {
    fn new(declared: FxHashMap<ModuleKey, (Fingerprint, bool)>) -> Self {
        let mut declared: Vec<_> = declared.into_iter().collect();
        declared.sort_unstable_by_key(|&(key, (fingerprint, _))| (fingerprint, key));
        let modules: Vec<_> = (declared.into_iter().enumerate())
            .map(|(index, (key, (fingerprint, is_input)))| PlannedModule {
                id: ModuleId::from_index(index),
                fingerprint,
                key,
                is_input,
            })
            .collect();
        Self { ids: modules.iter().map(|module| (module.key, module.id)).collect(), modules }
    }

    fn id(&self, key: ModuleKey) -> io::Result<ModuleId> {
        let undeclared = || io::Error::other(format!("module {key} is used but was not declared"));
        self.ids.get(&key).copied().ok_or_else(undeclared)
    }

    fn ids(&self, keys: &[ModuleKey]) -> io::Result<Vec<ModuleId>> {
        keys.iter().map(|&key| self.id(key)).collect()
    }
}

struct Merging<'a> {
    places: &'a Places,
    types: Types,
}

impl TermSource for Merging<'_> {
    fn types(&self) -> &Types {
        &self.types
    }

    fn key(&self, module: ModuleId) -> ModuleKey {
        self.places.modules[module.index()].key
    }
}
