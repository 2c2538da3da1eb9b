//! What is said of one assembly and one capability.

use std::collections::BTreeSet;

use cilplan_analyzer::Workspace;
use cilplan_analyzer::calls::Reason;
use cilplan_model::Def;
use cilplan_model::notation::Notation;
use serde::Serialize;

use super::search::{Hop, Reach, Reached};
use super::site::{Deed, Target};
use super::{Capability, Trigger};

/// One capability of one assembly. Its texts hold names as the assembly has them: escape them for
/// their destination.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// The file.
    pub path: String,
    /// The name of the assembly.
    pub assembly: String,
    /// What it can do.
    pub capability: Capability,
    /// Whether its own code does so, and not only that of another package which it calls.
    pub direct: bool,
    /// Whether its module initializer does so, with no call from the user.
    pub on_load: bool,
    /// What else makes it do so with no such call.
    pub triggers: Vec<Trigger>,
    /// The other assemblies that do so for it, sorted.
    pub through: Vec<String>,
    /// The constant paths, hosts, programs, variables, keys or libraries that it names, sorted. For
    /// [`Capability::Unknown`], the assemblies.
    pub details: Vec<String>,
    /// Whether those are all that it acts on.
    pub bounded: bool,
    /// A shortest way to one use: to one that runs on load, or else to one of its own, if any.
    pub steps: Vec<Step>,
}

/// One method on the way to the use of a capability.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// The name of the method's assembly.
    pub assembly: String,
    /// The method in exact notation.
    pub method: String,
    /// The same in C# notation.
    pub name: String,
    /// Its documentation-comment id.
    pub member_id: Option<String>,
    /// Its token, as `0x06000001`.
    pub token: String,
    /// The IL offset of the instruction.
    pub offset: Option<u32>,
    /// The source file, if a PDB tells.
    pub file: Option<String>,
    /// The line in it.
    pub line: Option<u32>,
    /// What happens there, in words that continue the method's name: "calls `File.Delete`".
    pub message: String,
}

/// A [`Step`] before it is given its names and lines.
pub(crate) struct Told {
    pub(crate) method: Def,
    pub(crate) offset: Option<u32>,
    pub(crate) message: String,
}

pub(super) fn rows(workspace: &Workspace, reach: &Reach<'_>) -> Vec<Row> {
    let capabilities = reach.by_capability();
    if capabilities.is_empty() {
        return Vec::new();
    }
    let triggered: Vec<_> = Trigger::ALL.iter().map(|&it| (it, reach.triggered_by(it))).collect();
    let row = |(capability, sites): (Capability, Vec<Reached<'_>>)| {
        let uses = || sites.iter().filter(|it| it.site.is_use());
        let others = uses().filter(|it| !it.is_direct).map(|it| it.site.method.module);
        let details = sorted(sites.iter().filter_map(|it| it.site.target.name()));
        let triggers = triggered.iter().filter(|it| it.1.contains(&capability));
        let steps = tell(workspace, reach, sites[0]).into_iter();
        Row {
            path: workspace.source(reach.module).path().display().to_string(),
            assembly: workspace.identity(reach.module).name.clone(),
            capability,
            direct: uses().any(|it| it.is_direct),
            on_load: uses().any(|it| it.is_on_load),
            triggers: triggers.map(|it| it.0).collect(),
            through: sorted(others.map(|it| &*workspace.identity(it).name)),
            bounded: !details.is_empty() && uses().all(|it| it.site.target != Target::Any),
            details,
            steps: steps.map(|it| Step::new(workspace, it)).collect(),
        }
    };
    capabilities.into_iter().map(row).collect()
}

fn sorted<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    names.collect::<BTreeSet<_>>().into_iter().map(str::to_owned).collect()
}

/// The way to a site in words, the site included.
pub(crate) fn tell(workspace: &Workspace, reach: &Reach<'_>, reached: Reached<'_>) -> Vec<Told> {
    let name = |def| workspace.user_name(def);
    // That an async method or an iterator starts its own state machine tells nothing.
    let is_news = |hop: &Hop| hop.link.to == hop.next || name(hop.method) != name(hop.next);
    let hops = reach.path_to(reached).into_iter().filter(is_news).map(|hop| {
        let verb = match hop.link.reason {
            Reason::TypeArgument => "passes a type that has",
            _ if hop.link.to != hop.next => "makes an object that has",
            Reason::Address => "takes the address of",
            Reason::Token | Reason::Reflection => "names",
            Reason::UnsafeAccessor => "stands for",
            Reason::StaticConstructor | Reason::ModuleInitializer => "triggers",
            _ => "calls",
        };
        let message = format!("{verb} `{}`", name(hop.next));
        Told { method: hop.method, offset: hop.link.offset(), message }
    });
    let site = reached.site;
    let mut message = match &site.deed {
        Deed::Calls(callee) => format!("calls `{}`", name(*callee)),
        Deed::CallsByName(member) => format!("names `{member}`"),
        Deed::Other(words) => (*words).to_owned(),
    };
    match (site.capability, site.target.name()) {
        (Capability::Unknown, Some(assembly)) => message += &format!(": `{assembly}` is not known"),
        (Capability::Native, Some(library)) => message += &format!(" in `{library}`"),
        (_, Some(target)) => message += &format!(" for `{target}`"),
        (_, None) => {}
    }
    hops.chain([Told { method: site.method, offset: site.offset, message }]).collect()
}

impl Step {
    fn new(workspace: &Workspace, Told { method, offset, message }: Told) -> Self {
        let source = workspace.source_location(method, offset);
        Self {
            assembly: workspace.identity(method.module).name.clone(),
            method: Notation::exact(workspace).definition(method),
            name: workspace.user_name(method),
            member_id: workspace.member_id(method),
            token: method.token.to_string(),
            offset,
            line: source.as_ref().and_then(|it| Some(it.span?.line)),
            file: source.map(|it| it.file),
            message,
        }
    }
}
