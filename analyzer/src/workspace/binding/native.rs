//! The native libraries that a module's host would load for a P/Invoke.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use cilplan_model::ModuleId;

use super::host::Application;
use super::{Memo, memoized};
use crate::Workspace;
use crate::input::{Folder, Source};
use crate::native::{Library, Loader, ProbingPaths, root_of_native};

#[derive(Default)]
pub(super) struct NativePaths {
    /// By the folder that they go with, as it is spelled.
    near: Memo<PathBuf, Arc<OnceLock<ProbingPaths>>>,
    among_inputs: OnceLock<ProbingPaths>,
    has_assemblies: Memo<PathBuf, bool>,
}

impl Workspace {
    /// The libraries of a name in the first place to have any: with the module, with its program,
    /// or in its frameworks.
    #[doc(hidden)]
    pub fn deployed_libraries(&self, module: ModuleId, name: &str, loader: Loader) -> Vec<Library> {
        let (host, assembly) = (self.host(module), self.source(module));
        let program = host.program.map(|it| self.source(it).folder());
        let frameworks = host.frameworks.iter().filter(|it| it.is_installed);
        let frameworks = frameworks.flat_map(|it| &it.directories).map(|it| it.folder.clone());
        let in_folder = |folder: Folder| {
            let cell = memoized(&self.binder.native.near, folder.path().to_owned(), Arc::default);
            cell.get_or_init(|| ProbingPaths::of_folder(&folder)).libraries(name, assembly, loader)
        };
        let folders = [assembly.folder()].into_iter().chain(program).chain(frameworks);
        let mut libraries = folders.map(in_folder).find(|it| !it.is_empty()).unwrap_or_default();
        if self.binder.is_rid_given {
            let is_for = |library: &Library, rid: &String| rid_of(&library.path) == Some(rid);
            let mut rids = self.binder.rids.iter();
            let chosen = rids.find(|rid| libraries.iter().any(|it| is_for(it, rid)));
            libraries.retain(|it| rid_of(&it.path) == chosen.map(String::as_str));
        }
        libraries
    }

    /// The libraries of a name among the inputs that may yet be deployed with a module.
    ///
    /// A .NET program and a framework are deployed already, and so is a library that lies with
    /// assemblies of its own.
    #[doc(hidden)]
    pub fn loose_libraries(&self, module: ModuleId, name: &str, loader: Loader) -> Vec<Library> {
        if matches!(self.host(module).application, Application::Net { .. } | Application::Framework)
        {
            return Vec::new();
        }
        let NativePaths { among_inputs, has_assemblies, .. } = &self.binder.native;
        let is_loose = |library: &Source| {
            let root = self.catalog.directory_of(&root_of_native(library.folder()));
            !memoized(has_assemblies, root.path.clone(), || {
                let mut files = root.stems().flat_map(|it| self.catalog.files_in(&root, it));
                files.any(|it| self.catalog.identity(it).is_some())
            })
        };
        let paths = among_inputs.get_or_init(|| ProbingPaths::among(self.input_paths()));
        paths.libraries_where(name, self.source(module), loader, is_loose)
    }
}

/// The `linux-x64` of `runtimes/linux-x64/native/libz.so`.
fn rid_of(library: &Path) -> Option<&str> {
    let folder = library.ancestors().nth(2)?;
    folder.parent()?.ends_with("runtimes").then(|| folder.file_name()?.to_str())?
}
