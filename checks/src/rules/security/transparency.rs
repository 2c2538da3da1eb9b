//! How critical a type or method is, by the level 2 rules of .NET Framework 4.

use cilplan_analyzer::metadata::{Metadata, rows};
use cilplan_analyzer::{Family, RowCache, Workspace};
use cilplan_model::{Def, ModuleId, Table, Token, limits};

use super::facts::with_owners;
use super::overrides::overrides;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Transparency {
    Transparent,
    SafeCritical,
    Critical,
}

/// What an assembly's attributes make of its code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// The rules of .NET Framework 2.0, under which other assemblies see no member as critical.
    Level1,
    /// There is no attribute. All is critical, unless that would break a rule of inheritance.
    Automatic,
    /// `SecurityTransparent`, which overrules the marks on types and members.
    AllTransparent,
    /// Types and members may be marked. What is not marked has this transparency.
    Marked(Transparency),
}

/// Each method of a class with each method that it overrides or implements.
struct Overrides(RowCache<Vec<(Def, Def)>>);

impl Transparency {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Transparent => "transparent",
            Self::SafeCritical => "safe-critical",
            Self::Critical => "critical",
        }
    }
}

pub(super) fn is_level_1(metadata: &Metadata) -> bool {
    const LEVEL_1: &[u8] = &[1, 0, 1];
    match mark(metadata, Token::new(Table::Assembly, 1), "SecurityRulesAttribute") {
        Some(rules) => metadata.blob(rules.value()).is_ok_and(|it| it.rest().starts_with(LEVEL_1)),
        None => {
            metadata.rows::<rows::AssemblyRef>().any(|it| it.name() == "mscorlib" && it.major() < 4)
        }
    }
}

/// The mode of an assembly, unless it is for another runtime or the file is only a stand-in.
pub(super) fn mode(workspace: &Workspace, module: ModuleId) -> Option<Mode> {
    *workspace.module(module).facts(|| {
        let (metadata, identity) =
            (workspace.module(module).metadata(), workspace.identity(module));
        let has = |name| mark(metadata, Token::new(Table::Assembly, 1), name).is_some();
        let is_platform = workspace.is_platform(module);
        let is_mono = is_platform && !identity.is_reference_assembly && !cfg!(windows);
        Some(match () {
            () if identity.family == Family::Net || is_mono => return None,
            () if is_level_1(metadata) => Mode::Level1,
            () if has("SecurityTransparentAttribute") => Mode::AllTransparent,
            () if has("SecurityCriticalAttribute") => Mode::Marked(Transparency::Critical),
            () if has("AllowPartiallyTrustedCallersAttribute") => {
                Mode::Marked(Transparency::Transparent)
            }
            // The reference assemblies that Mono adds to those of .NET Framework have no marks.
            () if is_platform => return None,
            () => Mode::Automatic,
        })
    })
}

pub(super) fn overrides_of(workspace: &Workspace, class: Def) -> &[(Def, Def)] {
    let module = workspace.module(class.module);
    let cache = module.facts(|| Overrides(RowCache::new(module.metadata().count(Table::TypeDef))));
    cache.0.get_or_insert_with(class.token, || overrides(workspace, class, true, |_| true))
}

pub(super) fn of_type(workspace: &Workspace, class: Def) -> Option<Transparency> {
    let metadata = workspace.metadata(class);
    match mode(workspace, class.module)? {
        Mode::Level1 => None,
        Mode::Automatic => Some(Transparency::Critical),
        Mode::AllTransparent => Some(Transparency::Transparent),
        Mode::Marked(default) => Some(
            with_owners(metadata, class.token)
                .find_map(|it| marked(metadata, it))
                .unwrap_or(default),
        ),
    }
}

/// Whether a method is critical. Overriding makes no difference between the other two kinds.
pub(super) fn is_critical_method(workspace: &Workspace, mut method: Def) -> Option<bool> {
    for _ in 0..limits::INHERITANCE_DEPTH {
        let (metadata, class) = (workspace.metadata(method), workspace.owner(method));
        let mode = mode(workspace, method.module)?;
        let base =
            || overrides_of(workspace, class).iter().find(|it| it.0 == method).map(|it| it.1);
        let flags = metadata.row::<rows::MethodDef>(method.token).flags();
        let transparency = match (mode, marked(metadata, method.token)) {
            (Mode::Level1 | Mode::AllTransparent, _) => return Some(false),
            (Mode::Marked(_), Some(own)) => own,
            // The mark of a type does not extend to what it overrides or implements.
            (Mode::Marked(_), None) if base().is_some() => Transparency::Transparent,
            (Mode::Automatic, _) if let Some(base) = base() => {
                method = base;
                continue;
            }
            _ if !flags.is_new_slot() => return None,
            _ => of_type(workspace, class)?,
        };
        return Some(transparency == Transparency::Critical);
    }
    None
}

/// What the attributes of a type or method itself say.
pub(super) fn marked(metadata: &Metadata, token: Token) -> Option<Transparency> {
    let has = |name| mark(metadata, token, name).is_some();
    if has("SecuritySafeCriticalAttribute") || has("SecurityTreatAsSafeAttribute") {
        return Some(Transparency::SafeCritical);
    }
    has("SecurityCriticalAttribute").then_some(Transparency::Critical)
}

fn mark<'a>(metadata: &'a Metadata, owner: Token, name: &str) -> Option<rows::CustomAttribute<'a>> {
    metadata.attribute(owner, "System.Security", name)
}
