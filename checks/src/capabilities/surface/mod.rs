//! The framework's public surface: which assemblies it has, and what their members let a caller do.

pub(super) mod listing;

use std::sync::LazyLock;

use cilplan_analyzer::Workspace;
use cilplan_model::ModuleId;
use rustc_hash::FxHashSet;

use self::listing::Listing;
use super::Capability;

pub(super) const MEMBERS: &str = include_str!("members.txt");

/// What the members of the framework do. A test makes sure that the file parses.
pub(super) static SURFACE: LazyLock<Listing<'_, Vec<Effect>>> =
    LazyLock::new(|| Listing::parse(MEMBERS, Effect::parse_all).unwrap_or_default());

static ASSEMBLIES: LazyLock<FxHashSet<String>> = LazyLock::new(|| {
    listing::content(include_str!("assemblies.txt")).map(str::to_ascii_lowercase).collect()
});

/// Whether [`SURFACE`] covers the assembly of this name.
pub(super) fn covers(assembly: &str) -> bool {
    ASSEMBLIES.contains(&assembly.to_ascii_lowercase())
}

/// Whether the analysis stops at a module. Its name is not enough, nor its key, which .NET does not
/// verify: a file that an application brings along and that can run is a package like any other.
pub(super) fn is_framework(workspace: &Workspace, module: ModuleId) -> bool {
    let identity = workspace.identity(module);
    covers(&identity.name) && (identity.is_reference_assembly || workspace.is_platform(module))
}

/// One thing that a call does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Effect {
    pub(super) action: Action,
    pub(super) subject: Subject,
    /// Whether the call only names a target, which another call may go on to use.
    pub(super) only_names: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    /// It uses this capability.
    Use(Capability),
    /// It reads or writes a file, as its mode and access say.
    Open,
    /// It talks to the host of a URL.
    Request,
    /// It reads from a URL or a file.
    Fetch,
    /// It writes to a URL or a file.
    Store,
    /// It runs or sets the member that it is given, which is reflection unless constants name that.
    Invoke,
    /// It finds a member by its name, which counts as a call if the name is a constant.
    LookUp,
}

/// Where a call has its target: the path, host, program, variable or library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Subject {
    /// In the parameter with this index among those that can hold a name.
    Nth(usize),
    /// In the last of them.
    Last,
    /// In its receiver.
    This,
    /// It is always this one.
    Fixed(&'static str),
    /// It was named when the object was made or opened.
    Held,
    /// It cannot be told.
    Any,
}

impl Effect {
    /// Whether a call's arguments can narrow it.
    pub(super) fn reads_arguments(&self) -> bool {
        match (self.action, self.subject) {
            (Action::Use(_), subject) => {
                matches!(subject, Subject::Nth(_) | Subject::Last | Subject::This)
            }
            _ => true,
        }
    }

    pub(super) fn parse_all(text: &'static str) -> Option<Vec<Self>> {
        text.split_whitespace().filter(|&it| it != "-").map(Self::parse).collect()
    }

    fn parse(text: &'static str) -> Option<Self> {
        let (text, only_names) = text.strip_suffix('?').map_or((text, false), |it| (it, true));
        let (action, subject) = text.split_at(text.find(['@', '=']).unwrap_or(text.len()));
        let action = match action {
            "open" => Action::Open,
            "request" => Action::Request,
            "fetch" => Action::Fetch,
            "store" => Action::Store,
            "invoke" => Action::Invoke,
            "look-up" => Action::LookUp,
            name => Action::Use(Capability::from_name(name)?),
        };
        let subject = match subject {
            "" if action == Action::Use(Capability::Reflection) => Subject::Any,
            "" => Subject::Nth(0),
            "@2" => Subject::Nth(1),
            "@3" => Subject::Nth(2),
            "@last" => Subject::Last,
            "@this" => Subject::This,
            "@held" => Subject::Held,
            "@any" => Subject::Any,
            fixed => Subject::Fixed(fixed.strip_prefix('=')?),
        };
        Some(Self { action, subject, only_names })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_data_file_parses() {
        assert_eq!(Listing::parse(MEMBERS, Effect::parse_all).err(), None);
    }
}
