//! Handing out the inputs a few groups at a time, and unloading what is no longer needed.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use cilplan_model::{ModuleId, Types};
use rayon::prelude::*;

use super::Workspace;
use super::catalog::Catalog;
use crate::{Cause, InputError};

/// A wave takes groups until it has this many bytes or files: enough to keep all cores busy.
const WAVE_BYTES: u64 = 8 << 20;
const WAVE_FILES: usize = 1024;

/// For this many waves a module stays loaded after another directory last needed it.
const SHARED_WAVES: u32 = 16;

/// Such modules make room for a wave that does not need them, until their files and its inputs
/// together have no more than this many bytes.
const KEPT_BYTES: u64 = 40 << 20;

/// The interner starts afresh, which unloads everything, once it holds the terms of this many of
/// the largest waves. So it follows the largest group, and reloading stays a small share of the work.
const WAVES_OF_TERMS: usize = 4;

/// Fewer terms than this are not worth a fresh start.
const FEW_TERMS: usize = 1 << 17;

/// The inputs of one directory, on disk or in a package: the unit of whole-program work.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Group {
    /// The directory, without links.
    pub directory: PathBuf,
    /// Its inputs, in the order of their file names.
    pub modules: Vec<ModuleId>,
}

/// Some groups, whose inputs are loaded.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Wave {
    /// The groups that have a readable input.
    pub groups: Vec<Group>,
    /// The inputs that could not be read.
    pub errors: Vec<InputError>,
    /// The inputs that are native files.
    pub skipped: Vec<PathBuf>,
    /// The size of all its inputs together, for showing progress.
    pub bytes: u64,
}

impl Wave {
    /// The inputs of all groups.
    pub fn modules(&self) -> impl Iterator<Item = ModuleId> {
        self.groups.iter().flat_map(|group| &group.modules).copied()
    }
}

pub(super) struct Schedule {
    waiting: VecDeque<Group>,
    errors: Vec<InputError>,
    /// The inputs of the current wave, and its number from 1.
    current: Vec<Group>,
    number: u32,
    /// How many terms there were before the current wave, and the most that one wave has added.
    earlier_terms: usize,
    most_added_terms: usize,
}

impl Schedule {
    pub(super) fn new(catalog: &Catalog, inputs: &[ModuleId], errors: Vec<InputError>) -> Self {
        let mut groups: BTreeMap<&Path, Vec<ModuleId>> = BTreeMap::new();
        for &id in inputs {
            groups.entry(&catalog.slot(id).directory.path).or_default().push(id);
        }
        let group = |(directory, mut modules): (&Path, Vec<ModuleId>)| {
            modules.sort_by_key(|&id| catalog.slot(id).source.path().file_name());
            Group { directory: directory.to_owned(), modules }
        };
        Self {
            waiting: groups.into_iter().map(group).collect(),
            errors,
            current: Vec::new(),
            number: 0,
            earlier_terms: 0,
            most_added_terms: 0,
        }
    }

    /// Takes note of the terms after a wave, and tells whether they are too many to keep.
    fn has_too_many(&mut self, terms: usize) -> bool {
        self.most_added_terms = self.most_added_terms.max(terms - self.earlier_terms);
        let are_too_many = terms > FEW_TERMS.max(WAVES_OF_TERMS * self.most_added_terms);
        self.earlier_terms = if are_too_many { 0 } else { terms };
        are_too_many
    }
}

impl Workspace {
    /// Unloads what the last wave alone needed, and loads the inputs of the next groups.
    ///
    /// Module ids stay valid for good. **Type ids and type lists from before this call do not**,
    /// except inside the facts of a module.
    pub fn next_wave(&mut self) -> Option<Wave> {
        let mut wave =
            Wave { errors: std::mem::take(&mut self.schedule.errors), ..Wave::default() };
        if self.schedule.waiting.is_empty() {
            return (!wave.errors.is_empty()).then_some(wave);
        }
        self.unload_unneeded();

        let mut files = 0;
        while wave.bytes < WAVE_BYTES
            && files < WAVE_FILES
            && let Some(group) = self.schedule.waiting.pop_front()
        {
            files += group.modules.len();
            wave.bytes += group.modules.iter().map(|&id| self.source(id).length()).sum::<u64>();
            wave.groups.push(group);
        }
        self.load(&mut wave);
        self.make_room(&wave);
        self.schedule.current.clone_from(&wave.groups);
        self.schedule.number += 1;
        Some(wave)
    }

    /// Loads the inputs of a wave, and takes those that fail out of its groups.
    fn load(&mut self, wave: &mut Wave) {
        let inputs: Vec<ModuleId> = wave.modules().collect();
        let failed: Vec<(ModuleId, Option<Cause>)> = (inputs.par_iter().with_max_len(1))
            .filter_map(|&id| match self.catalog.load(id) {
                Ok(_) => self.admit(id).err().map(|damage| (id, Some(damage.into()))),
                Err(_) => Some((id, None)),
            })
            .collect();
        let rejected: rustc_hash::FxHashSet<ModuleId> = failed.iter().map(|&(id, _)| id).collect();
        for (id, refusal) in failed {
            let path = self.source(id).path().to_owned();
            match refusal.or_else(|| self.catalog.unload(id)?.err()) {
                Some(Cause::Native) | None => wave.skipped.push(path),
                Some(cause) => wave.errors.push(InputError { path, cause }),
            }
        }
        wave.groups.retain_mut(|group| {
            group.modules.retain(|id| !rejected.contains(id));
            !group.modules.is_empty()
        });
    }

    /// Unloads what earlier waves shared and this one does not need, the longest unused first.
    fn make_room(&mut self, wave: &Wave) {
        let last_shared = |id| self.catalog.slot(id).last_shared.load(Relaxed);
        let is_kept =
            |&id: &ModuleId| last_shared(id) > 0 && self.catalog.slot(id).loaded.get().is_some();
        let mut idle: Vec<ModuleId> = self.catalog.ids().filter(is_kept).collect();
        let length = |id: ModuleId| self.source(id).length();
        let mut room = KEPT_BYTES.saturating_sub(wave.bytes);
        if idle.iter().map(|&id| length(id)).sum::<u64>() <= room {
            return;
        }
        let inputs: Vec<ModuleId> = wave.modules().collect();
        inputs.par_iter().for_each(|&module| _ = self.references(module));
        let needed: rustc_hash::FxHashSet<ModuleId> = self.closure(inputs).into_iter().collect();
        idle.retain(|id| !needed.contains(id));
        idle.sort_by_key(|&id| std::cmp::Reverse(last_shared(id)));
        idle.retain(|&id| room.checked_sub(length(id)).map(|left| room = left).is_none());
        let unloaded: Vec<_> = idle.into_iter().filter_map(|id| self.catalog.unload(id)).collect();
        unloaded.into_par_iter().for_each(drop);
    }

    fn unload_unneeded(&mut self) {
        let number = self.schedule.number;
        for group in &self.schedule.current {
            let home = group.modules.first().map(|&id| &self.catalog.slot(id).directory);
            for id in self.closure(group.modules.iter().copied()) {
                let slot = self.catalog.slot(id);
                if home.is_some_and(|home| !Arc::ptr_eq(home, &slot.directory)) {
                    slot.last_shared.store(number, Relaxed);
                }
            }
        }
        let starts_afresh = self.schedule.has_too_many(self.types.population());
        let mut unloaded = Vec::new();
        for id in self.catalog.ids() {
            let shared = self.catalog.slot(id).last_shared.load(Relaxed);
            if starts_afresh || shared == 0 || number - shared >= SHARED_WAVES {
                unloaded.extend(self.catalog.unload(id));
            }
        }
        unloaded.into_par_iter().for_each(drop);
        if starts_afresh {
            self.types = Types::new();
        }
    }
}
