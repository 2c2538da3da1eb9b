//! Which inputs an index holds, so that a run can go on where a killed one ended.
//!
//! A part is one file in each table. Its record is `N.pending` while its files may be incomplete,
//! and is renamed to `N.done` after the last. So a run starts by undoing what is pending.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::tables::{SCHEMA_VERSION, TABLES};
use super::unit;
use crate::terminal;

/// One file on disk: an assembly or a container.
#[derive(Clone, Debug)]
pub(super) struct Input {
    /// As the tables name it.
    pub(super) path: PathBuf,
    state: State,
}

/// What tells a file from others, and from what it was before.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct State {
    absolute: String,
    length: u64,
    modified: Option<SystemTime>,
}

impl Input {
    pub(super) fn new(path: PathBuf) -> Self {
        let absolute = fs::canonicalize(&path).or_else(|_| std::path::absolute(&path));
        let metadata = fs::metadata(&path).ok();
        let state = State {
            absolute: absolute.as_ref().unwrap_or(&path).to_string_lossy().into_owned(),
            length: metadata.as_ref().map_or(0, fs::Metadata::len),
            modified: metadata
                .and_then(|it| it.modified().ok())
                .filter(|it| *it >= SystemTime::UNIX_EPOCH),
        };
        Self { path, state }
    }

    pub(super) fn length(&self) -> u64 {
        self.state.length
    }
}

/// What some parts hold.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Counts {
    pub(super) assemblies: u64,
    pub(super) errors: u64,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.assemblies = self.assemblies.saturating_add(other.assemblies);
        self.errors = self.errors.saturating_add(other.errors);
    }
}

#[derive(Serialize, Deserialize)]
struct Record {
    schema_version: u32,
    counts: Counts,
    inputs: Vec<State>,
}

struct Found {
    part: u32,
    is_done: bool,
    record: Record,
}

/// The parts of one shard of an index. While it is open, no other process writes to that shard.
pub(super) struct Journal {
    index: PathBuf,
    shard: String,
    folder: PathBuf,
    /// Above the number of every finished part.
    next_part: u32,
    _lock: File,
}

impl Journal {
    pub(super) fn open(index: &Path, shard: &str) -> io::Result<Self> {
        let folder = index.join("_parts").join(shard);
        fs::create_dir_all(&folder)?;
        TABLES.iter().try_for_each(|table| fs::create_dir_all(index.join(table.name)))?;
        let lock = File::create(folder.join("lock"))?;
        if lock.try_lock().is_err() {
            terminal::note(format_args!("waiting for another run on {}", index.display()));
            lock.lock()?;
        }
        Ok(Self { index: index.into(), shard: shard.into(), folder, next_part: 0, _lock: lock })
    }

    /// Undoes the parts that are unfinished or out of date, and gives the inputs that are still to
    /// do. Those include what such a part held besides. The counts are of the parts that did the rest.
    pub(super) fn resume(&mut self, inputs: Vec<Input>) -> io::Result<(Vec<Input>, Counts)> {
        let mut to_do = HashMap::new();
        for input in inputs {
            to_do.entry(input.state.absolute.clone()).or_insert(input);
        }
        let records = self.records()?;
        // A file that is new to a folder may be what its neighbours lacked.
        let held = records.iter().filter(|it| it.is_done).flat_map(|it| &it.record.inputs);
        let held: HashMap<_, _> = held.map(|state| (&state.absolute, state)).collect();
        let fresh = to_do.iter().filter(|(path, it)| held.get(path) != Some(&&it.state));
        let fresh: HashSet<_> = fresh.map(|(path, _)| unit(path.as_ref()).to_owned()).collect();

        let (mut undone, mut kept) = (Vec::new(), Counts::default());
        for Found { part, is_done, record } in records {
            if is_done && !record.inputs.iter().any(|it| fresh.contains(unit(it.absolute.as_ref())))
            {
                let done = record.inputs.iter().filter_map(|it| to_do.remove(&it.absolute));
                if done.count() > 0 {
                    kept += record.counts;
                }
                self.next_part = self.next_part.max(part.saturating_add(1));
            } else {
                if is_done {
                    fs::rename(self.record(part, "done"), self.record(part, "pending"))?;
                }
                undone.push((part, record));
            }
        }
        for (part, record) in undone {
            self.remove(part)?;
            for State { absolute, .. } in record.inputs {
                if Path::new(&absolute).is_file() {
                    to_do.entry(absolute).or_insert_with_key(|path| Input::new(path.into()));
                }
            }
        }
        Ok((to_do.into_values().collect(), kept))
    }

    fn records(&self) -> io::Result<Vec<Found>> {
        let mut records = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            let number = path.file_stem().and_then(|stem| stem.to_str()?.parse().ok());
            let Some((part, extension)) = number.zip(path.extension()) else { continue };
            let record: Record = serde_json::from_reader(BufReader::new(File::open(&path)?))?;
            if record.schema_version > SCHEMA_VERSION {
                return Err(io::Error::other("it was written by a later release of cilplan"));
            }
            records.push(Found { part, is_done: extension == "done", record });
        }
        Ok(records)
    }

    /// Where the next part's file of a table is written, out of the sight of readers.
    pub(super) fn draft(&self, table: &str) -> PathBuf {
        self.folder.join(format!("{table}.draft"))
    }

    /// Moves the drafts, which hold the rows of `inputs`, into the tables.
    pub(super) fn commit(&mut self, inputs: &[Input], counts: Counts) -> io::Result<()> {
        let part = self.next_part;
        let inputs = inputs.iter().map(|it| it.state.clone()).collect();
        let record =
            serde_json::to_vec(&Record { schema_version: SCHEMA_VERSION, counts, inputs })?;
        let draft = self.draft("record");
        fs::write(&draft, record)?;
        File::options().write(true).open(&draft)?.sync_data()?;
        fs::rename(draft, self.record(part, "pending"))?;
        for table in TABLES {
            fs::rename(self.draft(table.name), self.file(table.name, part))?;
        }
        fs::rename(self.record(part, "pending"), self.record(part, "done"))?;
        self.next_part = part.saturating_add(1);
        Ok(())
    }

    fn remove(&self, part: u32) -> io::Result<()> {
        for table in TABLES {
            match fs::remove_file(self.file(table.name, part)) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        fs::remove_file(self.record(part, "pending"))
    }

    fn record(&self, part: u32, state: &str) -> PathBuf {
        self.folder.join(format!("{part:06}.{state}"))
    }

    fn file(&self, table: &str, part: u32) -> PathBuf {
        self.index.join(table).join(format!("{}-{part:06}.parquet", self.shard))
    }
}
