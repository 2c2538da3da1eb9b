//! What a module runs in.

use std::path::PathBuf;
use std::sync::Arc;

use cilplan_model::ModuleId;

use super::app_config::AppConfig;
use super::copies::Substitutes;
use super::deps_json::Assets;
use super::preference::Request;
use crate::Family;
use crate::workspace::catalog::Directory;

pub(super) const NET_CORE: &str = "Microsoft.NETCore.App";
pub(super) const ASP_NET: &str = "Microsoft.AspNetCore.App";
pub(super) const DESKTOP: &str = "Microsoft.WindowsDesktop.App";
pub(super) const NET_FRAMEWORK: &str = ".NET Framework";

/// How the names of the assemblies of WPF start, in lower case.
const WPF: [&str; 6] = [
    "presentation",
    "uiautomation",
    "windowsformsintegration",
    "reachframework",
    "system.printing",
    "system.windows.",
];

/// Assemblies of the desktop framework, of which the base one has at most a facade.
const DESKTOP_PROPER: [&str; 6] = [
    "windowsbase",
    "system.drawing",
    "microsoft.visualbasic",
    "microsoft.visualbasic.forms",
    "system.xaml",
    "accessibility",
];

/// The runtime that decides what a module's references mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Runtime {
    /// .NET Core, and .NET 5 and later.
    Net,
    /// .NET Framework, or Mono in its place.
    Framework,
    /// Mono itself: for its own libraries, and for code that ships with its own `mscorlib`.
    Mono,
    /// None has a say, as for a lone .NET Standard library.
    Unknown,
}

/// A framework that a module runs on.
#[derive(Clone)]
#[non_exhaustive]
pub struct Framework {
    /// `Microsoft.NETCore.App`, another shared framework, or `.NET Framework`.
    pub name: String,
    /// The version that is asked for, or nothing.
    pub wanted: String,
    /// The version that references are bound to.
    pub found: Option<String>,
    /// Whether that is the one that would run, and no stand-in.
    pub is_installed: bool,
    pub(super) directories: Vec<Arc<Directory>>,
}

/// The program, frameworks and configuration that a module is loaded by.
#[derive(Clone)]
#[non_exhaustive]
pub struct Host {
    /// The runtime.
    pub runtime: Runtime,
    /// The program. A lone library has none, and neither has a web site.
    pub program: Option<ModuleId>,
    /// The `runtimeconfig.json`, `App.exe.config` or `web.config` that governs.
    pub config: Option<PathBuf>,
    /// The frameworks, the most basic last.
    pub frameworks: Vec<Framework>,
    /// Whether this is .NET, standing for the .NET Framework that the code was built for.
    pub is_retargeted: bool,
    pub(super) application: Application,
    /// Whether it serves a [link view](crate::Workspace::link_view).
    pub(super) is_view: bool,
    /// Whether the references that the user named hold a core library, and so are the framework.
    pub(super) is_overruled: bool,
}

/// How the files that do not belong to a framework are found.
#[derive(Clone)]
pub(super) enum Application {
    /// By our own preferences: there is no program.
    Library,
    /// There are none: the module is part of a framework.
    Framework,
    /// Through `deps.json`, or else in the program's directory.
    Net { base: Arc<Directory>, assets: Option<Arc<Assets>> },
    /// Through `codeBase`, or else in the first of the directories to have them.
    Probed { directories: Vec<Arc<Directory>>, config: Arc<AppConfig> },
    /// As for the module that this one is a copy of, but for these.
    Substituted(Substitutes),
}

impl Framework {
    /// One that needs no version of its own to be chosen.
    pub(super) fn unversioned(
        name: &str,
        is_installed: bool,
        directories: Vec<Arc<Directory>>,
    ) -> Self {
        Self {
            name: name.to_owned(),
            wanted: String::new(),
            found: None,
            is_installed,
            directories,
        }
    }

    pub(super) fn is_stand_in(&self) -> bool {
        !self.is_installed && !self.directories.is_empty()
    }

    fn label(&self) -> String {
        format!("{} {}", self.name, self.wanted).trim_end().to_owned()
    }
}

impl Host {
    /// The major version of the .NET that it runs on, or else asks for.
    pub(super) fn major(&self) -> Option<u32> {
        let framework = self.frameworks.last()?;
        let found = framework.found.as_ref().filter(|_| framework.is_installed);
        found.unwrap_or(&framework.wanted).split('.').next()?.parse().ok()
    }

    pub(super) fn new(
        runtime: Runtime,
        frameworks: Vec<Framework>,
        application: Application,
    ) -> Self {
        Self {
            runtime,
            program: None,
            config: None,
            frameworks,
            is_retargeted: false,
            application,
            is_view: false,
            is_overruled: false,
        }
    }

    /// The family of the assemblies that suit it best.
    pub(super) fn family(&self) -> Family {
        match self.runtime {
            Runtime::Net => Family::Net,
            Runtime::Framework | Runtime::Mono => Family::Framework,
            Runtime::Unknown => Family::Standard,
        }
    }

    /// The directory of its program.
    pub(super) fn base(&self) -> Option<&Arc<Directory>> {
        match &self.application {
            Application::Net { base, .. } => Some(base),
            Application::Probed { directories, .. } => directories.first(),
            _ => None,
        }
    }

    pub(super) fn redirect(&self, request: &mut Request) {
        if let Application::Probed { config, .. } = &self.application
            && !self.is_retargeted
            && let Some(version) = config.redirect(request)
        {
            (request.version, request.is_redirected) = (version, true);
        }
    }

    pub(super) fn has_frameworks_of(&self, other: &Self) -> bool {
        fn directories(host: &Host) -> impl Iterator<Item = *const Directory> {
            host.frameworks.iter().flat_map(|it| &it.directories).map(Arc::as_ptr)
        }
        directories(self).eq(directories(other))
    }

    /// Whether the desktop framework has the real form of an assembly, and is absent but needed.
    pub(super) fn lacks_desktop_for(&self, name: &str) -> bool {
        DESKTOP_PROPER.contains(&name)
            && self.runtime == Runtime::Net
            && self.lacks(DESKTOP).is_some()
    }

    /// The framework that is likely to have the assembly `name`, if it is not installed.
    pub(super) fn uninstalled_home(&self, name: &str) -> Option<String> {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|it| name.starts_with(it));
        let is_first_party = starts(&["system", "microsoft.", "mscorlib", "netstandard"]);
        let is_desktop = starts(&WPF) || DESKTOP_PROPER.contains(&name);
        let any_absent = || {
            let absent = self.frameworks.iter().find(|it| !it.is_installed);
            absent.filter(|_| is_first_party || is_desktop).map(Framework::label)
        };
        match self.runtime {
            Runtime::Net if is_desktop => self.lacks(DESKTOP),
            Runtime::Net if starts(&["microsoft.aspnetcore"]) => self.lacks(ASP_NET),
            Runtime::Net => any_absent(),
            Runtime::Framework => any_absent().or_else(|| starts(&WPF).then(|| "WPF".to_owned())),
            Runtime::Mono | Runtime::Unknown => None,
        }
    }

    /// A program says which frameworks it needs. A lone library may need any.
    fn lacks(&self, framework: &str) -> Option<String> {
        match self.frameworks.iter().find(|it| it.name == framework) {
            Some(listed) => (!listed.is_installed).then(|| listed.label()),
            None => {
                let is_lone = matches!(self.application, Application::Library);
                (is_lone && !self.is_retargeted).then(|| framework.to_owned())
            }
        }
    }
}
