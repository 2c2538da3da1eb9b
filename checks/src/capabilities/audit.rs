//! Finding the holes in the classification of the framework's surface, in a real framework.
//!
//! A hole is a public method that reaches a system call or a classified method, and that is neither
//! classified nor excused. The search goes backwards and stops at every public method, so filling
//! one hole can show the next one, among its callers.

use std::error::Error;
use std::path::PathBuf;

use cilplan_analyzer::calls::{DependencyGraph, Edge, NodeId, Reason};
use cilplan_analyzer::metadata::rows;
use cilplan_analyzer::{Workspace, WorkspaceOptions};
use cilplan_model::notation::Notation;
use cilplan_model::{Def, ModuleId, Table};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Capability;
use super::arguments::without_arguments;
use super::operands::Extent;
use super::roots::is_public;
use super::summary::Summary;
use super::surface::listing::{Listing, full_name, matches, parameter_names};
use super::surface::{self, Effect};

/// The capabilities that end in a system call. The others have no such sign to search for.
const AUDITED: [Capability; 5] = [
    Capability::Process,
    Capability::Network,
    Capability::FileWrite,
    Capability::FileRead,
    Capability::Environment,
];

/// The texts of the files that an audit goes by, all in the format of the surface.
#[derive(Clone, Copy, Debug)]
pub struct Lists {
    /// What the members of the surface do.
    pub members: &'static str,
    /// What native functions do, under the names of their libraries.
    pub system_calls: &'static str,
    /// Methods whose accesses are not their caller's doing, each with the reason.
    pub excuses: &'static str,
}

impl Default for Lists {
    fn default() -> Self {
        Self {
            members: surface::MEMBERS,
            system_calls: include_str!("surface/system_calls.txt"),
            excuses: include_str!("surface/excuses.txt"),
        }
    }
}

/// What the lists say of one method.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    /// It is a system call or a classified member, with a capability that is audited.
    Source,
    /// It is excused, or classified otherwise.
    Settled,
    Public,
    Internal,
}

/// The inputs of a workspace, which are loaded again whenever they are needed.
fn open(folders: &[PathBuf]) -> Result<(Workspace, Vec<ModuleId>), Box<dyn Error>> {
    let mut workspace = Workspace::new(folders, &WorkspaceOptions::default());
    let mut modules = Vec::new();
    while let Some(mut wave) = workspace.next_wave() {
        wave.errors.pop().map_or(Ok(()), Err)?;
        modules.extend(wave.modules());
    }
    Ok((workspace, modules))
}

/// Each hole in the frameworks in some folders, with a path to what it reaches, and each of their
/// assemblies that the surface does not claim to cover.
pub fn holes(folders: &[PathBuf], lists: Lists) -> Result<Vec<String>, Box<dyn Error>> {
    let (workspace, modules) = &open(folders)?;
    let members = Listing::parse(lists.members, Effect::parse_all)?;
    let system_calls = Listing::parse(lists.system_calls, Effect::parse_all)?;
    let excuses = Listing::parse(lists.excuses, |reason| (!reason.is_empty()).then_some(()))?;
    let standing = |def: Def| {
        let metadata = workspace.metadata(def);
        if def.token.is(Table::TypeDef) {
            return Standing::Internal;
        }
        let imported = metadata.rows_of::<rows::ImplMap>(def.token).next().and_then(|it| {
            let library = metadata.row::<rows::ModuleRef>(it.import_scope()).name().to_str();
            system_calls.values_by_name(&library, &it.import_name().to_str()).pop()
        });
        let is_public = is_public(workspace, def);
        let classified = || Some(&members.line_of(workspace, def).filter(|_| is_public)?.value);
        match imported.or_else(classified) {
            _ if excuses.line_of(workspace, def).is_some() => Standing::Settled,
            Some(effects) if effects.iter().any(is_audited) => Standing::Source,
            Some(_) => Standing::Settled,
            None if is_public => Standing::Public,
            None => Standing::Internal,
        }
    };

    let graph = whole_graph(workspace, modules);
    let nodes: Vec<_> = graph.nodes().collect();
    let standings: Vec<_> = nodes.par_iter().map(|it| standing(it.1)).collect();
    let of = |id: NodeId| standings[id.index()];
    let admits = |from, edge: &Edge<Reason>| {
        let leads_on = match (of(edge.to), edge.label) {
            // A static constructor runs once, for the runtime's own ends.
            (_, Reason::StaticConstructor | Reason::TypeArgument) => false,
            // Making an object is not yet a call of its classified methods.
            (Standing::Source, reason) => !matches!(reason, Reason::Callback | Reason::Dispatch),
            (standing, _) => standing == Standing::Internal,
        };
        leads_on && matches!(of(from), Standing::Public | Standing::Internal)
    };
    let sources = nodes.iter().map(|it| it.0).filter(|&it| of(it) == Standing::Source);
    let paths = graph.paths_to(sources, admits);
    let describe = |hole| {
        let def = graph.node(hole);
        let names = Notation::exact(workspace);
        let path = Vec::from_iter(paths.steps(hole).map(|it| names.definition(graph.node(it.0))));
        let parameters = parameter_names(workspace, def).join(",");
        format!("{}({parameters}) -> {}", names.definition(def), path.join(" -> "))
    };
    let mut holes: Vec<_> =
        paths.nodes().filter(|&it| of(it) == Standing::Public).map(describe).collect();
    let names = modules.iter().map(|&it| &workspace.identity(it).name);
    holes.extend(names.filter(|it| !surface::covers(it)).map(|it| format!("the assembly {it}")));
    holes.sort();
    Ok(holes)
}

fn is_audited(effect: &Effect) -> bool {
    without_arguments(*effect).iter().any(|(capability, _)| AUDITED.contains(capability))
}

fn whole_graph(workspace: &Workspace, modules: &[ModuleId]) -> DependencyGraph<Def, Reason> {
    let summarize = |&it: &ModuleId| (it, Summary::new(workspace, it, Extent::Framework));
    let summaries: FxHashMap<_, _> = modules.par_iter().map(summarize).collect();
    let mut graph = DependencyGraph::default();
    for &module in modules {
        let methods = workspace.module(module).metadata().tokens(Table::MethodDef);
        methods.for_each(|token| _ = graph.mark(Def::new(module, token)));
    }
    while let Some((id, def)) = graph.next_pending() {
        for link in summaries.get(&def.module).into_iter().flat_map(|it| it.get(def.token).0) {
            graph.depend(id, link.to, link.reason);
        }
        // No instruction makes a `RuntimeAssembly` and its like, so their overrides hang on the slot.
        if def.token.is(Table::MethodDef)
            && let Some(slot) = workspace.overridden_method(def).map(|it| it.def)
            && is_public(workspace, slot)
            && workspace
                .metadata(def)
                .type_name(workspace.owner(def).token)
                .1
                .as_bytes()
                .starts_with(b"Runtime")
        {
            let slot = graph.mark(slot);
            graph.connect(slot, None, id, Reason::Call);
        }
    }
    graph
}

/// The patterns of the surface that fit no public method of their classes in some folders, and so
/// are likely to be misspelt. Classes that are not there are passed over.
pub fn misfits(folders: &[PathBuf]) -> Result<Vec<String>, Box<dyn Error>> {
    let (workspace, modules) = &open(folders)?;
    let sections = &surface::SURFACE.sections;
    let mut methods = vec![Vec::new(); sections.len()];
    for &module in modules {
        let metadata = workspace.module(module).metadata();
        for class in metadata.tokens(Table::TypeDef) {
            for section in surface::SURFACE.sections_of(&full_name(metadata, class)) {
                methods[section].extend(metadata.methods_of(class).map(|it| Def::new(module, it)));
            }
        }
    }
    let mut misfits = Vec::new();
    for (section, methods) in sections.iter().zip(methods).filter(|it| !it.1.is_empty()) {
        for &(name, overload) in section.lines.iter().flat_map(|it| &it.members) {
            let fits = |&it: &Def| {
                matches(name, &workspace.metadata(it).member_name(it.token).to_str())
                    && overload
                        .is_none_or(|of| matches(of, &parameter_names(workspace, it).join(",")))
                    && is_public(workspace, it)
            };
            if !methods.iter().any(fits) {
                misfits.push(format!(
                    "{}::{name}({})",
                    section.classes[0],
                    overload.unwrap_or("*")
                ));
            }
        }
    }
    Ok(misfits)
}
