//! Where the code of an assembly starts to run.

use std::iter::successors;

use cilplan_analyzer::calls::CallGraph;
use cilplan_analyzer::metadata::rows;
use cilplan_analyzer::{Group, Workspace};
use cilplan_model::notation::Notation;
use cilplan_model::{Def, ModuleId, Table, Token, Type, limits};
use globset::GlobMatcher;

use super::Trigger;
use super::summary::Constructors;

/// The attributes by which a compiler or an editor finds the classes that it runs.
const ANALYZER_ATTRIBUTES: [&str; 5] = [
    "DiagnosticAnalyzerAttribute",
    "GeneratorAttribute",
    "ExportCodeFixProviderAttribute",
    "ExportCodeRefactoringProviderAttribute",
    "ExportCompletionProviderAttribute",
];

/// The types that MSBuild's tasks derive from or implement, as namespace and name.
const TASK_TYPES: [(&str, &str); 7] = [
    ("Microsoft.Build.Framework", "ITask"),
    ("Microsoft.Build.Framework", "ICancelableTask"),
    ("Microsoft.Build.Utilities", "Task"),
    ("Microsoft.Build.Utilities", "ToolTask"),
    ("Microsoft.Build.Utilities", "AppDomainIsolatedTask"),
    ("Microsoft.Build.Tasks", "TaskExtension"),
    ("Microsoft.Build.Tasks", "ToolTaskExtension"),
];

/// How many base classes of an analyzer or a task are looked at.
const MOST_ANCESTORS: usize = 64;

/// Which code of the inputs counts.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub enum Roots<'a> {
    /// All of it, whether or not anything calls it.
    #[default]
    Everything,
    /// What the roots of this graph reach, such as a program's entry point.
    ReachedIn(&'a CallGraph<'a>),
    /// The methods with a matching name, in C# or exact notation, and what they reach. An assembly
    /// with a matching name counts whole.
    Named(&'a GlobMatcher),
}

impl Roots<'_> {
    /// Whether any code of a group counts.
    pub fn counts_any_of(self, workspace: &Workspace, group: &Group) -> bool {
        match self {
            Self::Everything => true,
            Self::ReachedIn(calls) => calls.has_roots(),
            Self::Named(_) => {
                group.modules.iter().any(|&it| !self.methods(workspace, it).is_empty())
            }
        }
    }

    /// The inputs that a group answers for. A program also reaches those in other folders.
    pub(crate) fn inputs(self, workspace: &Workspace, group: &Group) -> Vec<ModuleId> {
        let mut modules = group.modules.clone();
        if matches!(self, Self::ReachedIn(calls) if calls.reached().next().is_some()) {
            modules = workspace.closure(modules);
            modules.retain(|&module| workspace.is_input(module));
        }
        modules
    }

    /// The methods of an input that count.
    pub(super) fn methods(self, workspace: &Workspace, module: ModuleId) -> Vec<Def> {
        let tokens = workspace.module(module).metadata().tokens(Table::MethodDef);
        let methods = tokens.map(|token| Def::new(module, token));
        match self {
            Self::Named(glob) if !glob.is_match(&workspace.identity(module).name) => {
                let notations = [Notation::csharp(workspace), Notation::exact(workspace)];
                let is_named =
                    |it| notations.iter().any(|names| glob.is_match(names.definition(it)));
                methods.filter(|&it| is_named(it)).collect()
            }
            _ => methods.filter(|&it| self.admits(it)).collect(),
        }
    }

    /// Whether a path may lead through a method or class.
    #[inline]
    pub(super) fn admits(self, def: Def) -> bool {
        !matches!(self, Self::ReachedIn(calls) if !calls.reaches(def))
    }
}

/// Whether another assembly can call a method.
pub(super) fn is_public(workspace: &Workspace, method: Def) -> bool {
    let metadata = workspace.metadata(method);
    let flags = |class: &Token| metadata.row::<rows::TypeDef>(*class).flags();
    let enclosing = |class: &Token| flags(class).is_nested().then(|| metadata.owner_of(*class));
    metadata.row::<rows::MethodDef>(method.token).flags().visibility().leaves_assembly()
        && successors(Some(metadata.owner_of(method.token)), enclosing)
            .take(limits::ENCLOSING_TYPES as usize)
            .all(|class| flags(&class).visibility().leaves_assembly())
}

impl Trigger {
    /// The methods of a module that it runs, and the classes of which it makes objects.
    pub(super) fn roots(self, workspace: &Workspace, module: ModuleId) -> Vec<Def> {
        let metadata = workspace.module(module).metadata();
        let classes = metadata.tokens(Table::TypeDef).map(|token| Def::new(module, token));
        let made: Vec<Def> = match self {
            // That of the first type is the module's initializer.
            Self::StaticConstructor => {
                let constructors = Constructors::of(workspace, module).iter().skip(1);
                return constructors
                    .filter_map(|it| Some(Def::new(module, it.of_class?)))
                    .collect();
            }
            Self::Analyzer => (ANALYZER_ATTRIBUTES.iter())
                .flat_map(|name| metadata.attribute_owners(None, name))
                .map(|token| Def::new(module, token))
                .collect(),
            Self::BuildTask if references_msbuild(workspace, module) => {
                classes.filter(|&it| is_task(workspace, it)).collect()
            }
            Self::BuildTask => Vec::new(),
        };
        // The host may call any method of theirs, or of a base class, that is public or protected.
        let members = |class: Def| {
            let chain = successors(Some(class), |&it| workspace.parent_class(it));
            let own = chain.take(MOST_ANCESTORS).take_while(move |it| it.module == module);
            let methods = own.flat_map(|it| metadata.methods_of(it.token));
            let is_visible = |it: &Token| {
                metadata.row::<rows::MethodDef>(*it).flags().visibility().leaves_assembly()
            };
            methods.filter(is_visible).map(move |it| Def::new(module, it)).chain([class])
        };
        made.into_iter().filter(|it| it.token.is(Table::TypeDef)).flat_map(members).collect()
    }
}

/// Spares resolving the ancestors of every class of every assembly.
fn references_msbuild(workspace: &Workspace, module: ModuleId) -> bool {
    let is_msbuild = |name: &[u8]| name.starts_with(b"Microsoft.Build.");
    let names_it = |it| {
        let mut references = workspace.module(it).metadata().rows::<rows::AssemblyRef>();
        references.any(|row| is_msbuild(row.name().as_bytes()))
    };
    names_it(module)
        || workspace.references(module).iter().filter_map(|it| it.found()).any(names_it)
}

fn is_task(workspace: &Workspace, class: Def) -> bool {
    let is_task_type = |ty| {
        matches!(workspace.types().get(ty), Type::Named(def, _)
            if TASK_TYPES.iter().any(|(namespace, name)| workspace.is_named(def, namespace, name)))
    };
    let ty = workspace.own_type(class);
    workspace.ancestors(ty, class.module).any(|it| is_task_type(it.ty))
        || workspace.interfaces(ty, class.module).types.iter().any(|&it| is_task_type(it))
}
