//! Finding the assemblies in files, directories and packages.

use std::cell::OnceCell;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cilplan_model::limits;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::entry::check_expansion;
use super::kind::Kind;
use super::package::Format;
use super::walk::{Met, is_expected, look_at, meet_all};
use super::{Exclusions, Links, Package, Source, names};
use crate::metadata::rows;
use crate::{Cause, InputError};

/// What listing an entry and looking into it counts as, in unpacked bytes.
const ENTRY_COST: u64 = 4 << 10;

/// The flag of a `File` row that is a resource, not a module.
const NO_METADATA: u32 = 1;

/// What some paths turned out to hold.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Discovery {
    /// The files that may be assemblies, in the order of their paths.
    pub sources: Vec<Source>,
    /// The paths that could not be searched.
    pub errors: Vec<InputError>,
    /// The links to assemblies that were left out, dangling ones included.
    pub skipped_links: usize,
}

/// Lists the assemblies in files, directories and packages.
pub fn discover(paths: &[PathBuf], links: Links) -> Discovery {
    discover_except(paths, links, &Exclusions::default())
}

/// Lists the assemblies in files, directories and packages, but for those that are excluded.
pub fn discover_except(paths: &[PathBuf], links: Links, exclusions: &Exclusions) -> Discovery {
    let met: Vec<Met> = meet_all(paths, links, exclusions).collect();
    let mut found = (met.into_par_iter())
        .fold(Discovery::default, |mut found, met| {
            found.take(met, exclusions);
            found
        })
        .reduce(Discovery::default, |mut found, more| {
            found.append(more);
            found
        });
    found.add_netmodules(exclusions);
    found.sources.sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
    found.errors.sort_by(|a, b| a.path.cmp(&b.path));
    found
}

impl Discovery {
    fn take(&mut self, met: Met, exclusions: &Exclusions) {
        match met {
            Met::File(path, origin) => match look_at(path, origin) {
                Ok(Some(file)) => self.take_file(&file, exclusions),
                Ok(None) => {}
                Err(error) => self.errors.push(error),
            },
            Met::SkippedLink => self.skipped_links += 1,
            Met::Error(error) => self.errors.push(error),
        }
    }

    fn take_file(&mut self, file: &Source, exclusions: &Exclusions) {
        let budget = limits::nested_bytes(file.length());
        let mut search = Search { exclusions, budget, spent: 0, found: Self::default() };
        match search.take(file, 0) {
            Ok(()) => self.append(search.found),
            Err(PastBudget) => {
                let (length, times) = (file.length(), limits::PACKAGE_EXPANSION);
                let what = format!(
                    "{length} bytes unpack to over {budget} in all, past the expansion limit of {times} times"
                );
                self.errors.push(InputError::new(file.path(), Cause::TooLarge(what)));
            }
        }
    }

    fn append(&mut self, mut other: Self) {
        self.sources.append(&mut other.sources);
        self.errors.append(&mut other.errors);
        self.skipped_links += other.skipped_links;
    }

    /// A manifest that was named brings its modules. A search has met them already.
    fn add_netmodules(&mut self, exclusions: &Exclusions) {
        let named = self.sources.par_iter().filter(|it| it.is_given());
        let modules: Vec<Source> = named.flat_map_iter(netmodules).collect();
        if !modules.is_empty() {
            let mut known: FxHashSet<PathBuf> =
                self.sources.iter().map(|it| it.path().to_owned()).collect();
            let mut is_new = |path: &Path| !exclusions.excludes(path) && known.insert(path.into());
            self.sources.extend(modules.into_iter().filter(|it| is_new(it.path())));
        }
    }
}

/// The modules that the manifest in `file` lists, and that lie beside it.
fn netmodules(file: &Source) -> Vec<Source> {
    let Ok(image) = file.parse() else { return Vec::new() };
    let modules = image.metadata().rows::<rows::File>().filter(|it| it.flags() & NO_METADATA == 0);
    let (folder, listing) = (file.folder(), OnceCell::new());
    let in_any_case = |name: &str| {
        let mut names = listing.get_or_init(|| folder.file_names()).iter();
        folder.file(names.find(|it| it.eq_ignore_ascii_case(name))?)
    };
    let names = modules.map(|row| row.name().to_str());
    names.filter_map(|name| folder.file(&*name).or_else(|| in_any_case(&name))).collect()
}

/// The search of one file on disk, through all the packages in it.
struct Search<'a> {
    exclusions: &'a Exclusions,
    /// The bytes that the file may unpack to at all depths together, and those that it has so far.
    budget: u64,
    spent: u64,
    found: Discovery,
}

struct PastBudget;

impl Search<'_> {
    /// Takes a file that has `depth` packages around it.
    fn take(&mut self, file: &Source, depth: u32) -> Result<(), PastBudget> {
        let is_shipped = file.package().is_some_and(|it| is_expected(it.file()));
        let is_expected = is_expected(file);
        let kind = match Kind::of(file) {
            // Nothing shows that it is no program. An expected file gets its error when it is read.
            Err(cause) if is_shipped && !is_expected => {
                self.found.errors.push(InputError::new(file.path(), cause));
                return Ok(());
            }
            kind => kind.unwrap_or(Kind::Other),
        };
        match kind {
            Kind::Assembly(length) => self.spend_on(file, length)?,
            Kind::Package(format) => {
                self.spend_on(file, file.length())?;
                let package = Package::new(file.clone(), format);
                match entries(&package, depth) {
                    Ok(entries) => return self.take_entries(&entries, depth + 1),
                    Err(Cause::Native) if is_expected => {}
                    Err(Cause::Native) => return Ok(()),
                    // Documents are zip archives too, and a damaged one is not our concern.
                    Err(Cause::Unreadable(_)) if format == Format::Zip && !is_expected => {
                        return Ok(());
                    }
                    Err(cause) => {
                        self.found.errors.push(InputError::new(file.path(), cause));
                        return Ok(());
                    }
                }
            }
            Kind::Other if is_expected => self.spend_on(file, file.length())?,
            Kind::Other => return Ok(()),
        }
        self.found.sources.push(file.clone());
        Ok(())
    }

    fn take_entries(&mut self, entries: &[Source], depth: u32) -> Result<(), PastBudget> {
        self.spend(entries.len() as u64 * ENTRY_COST)?;
        for namesakes in entries.chunk_by(|a, b| a.path().as_os_str() == b.path().as_os_str()) {
            let (entry, path) = (&namesakes[0], namesakes[0].path());
            if names::is_never_code(path, || false) || self.exclusions.excludes(path) {
                continue;
            }
            if namesakes.len() > 1 && (is_expected(entry) || path.extension().is_none()) {
                let cause = io::Error::other("its package has several files of this name");
                self.found.errors.push(InputError::new(path, cause));
            } else {
                self.take(entry, depth)?;
            }
        }
        Ok(())
    }

    /// A file that is past a limit by itself will not be unpacked, and gets an error of its own.
    fn spend_on(&mut self, file: &Source, length: u64) -> Result<(), PastBudget> {
        check_expansion(file.packed_length(), length).map_or(Ok(()), |()| self.spend(length))
    }

    fn spend(&mut self, bytes: u64) -> Result<(), PastBudget> {
        self.spent += bytes;
        if self.spent > self.budget { Err(PastBudget) } else { Ok(()) }
    }
}

/// The files of a package that has `depth` others around it, unless it is past a limit.
fn entries(package: &Arc<Package>, depth: u32) -> Result<Vec<Source>, Cause> {
    let entries = package.sources()?;
    if depth >= limits::PACKAGE_NESTING {
        let limit = limits::PACKAGE_NESTING;
        return Err(Cause::TooLarge(format!("nesting of packages is past the limit of {limit}")));
    }
    let assemblies = entries.iter().filter(|it| names::is_assembly_name(it.path()));
    let total = assemblies.map(Source::length).fold(0, u64::saturating_add);
    if total > limits::PACKAGE_BYTES {
        let limit = limits::PACKAGE_BYTES >> 30;
        let what = format!("its assemblies unpack to {total} bytes, past the limit of {limit} GiB");
        return Err(Cause::TooLarge(what));
    }
    Ok(entries)
}
