use std::collections::BTreeMap;

use cilplan_analyzer::binding::Origin;
use cilplan_analyzer::link::{Failure, Fault};
use cilplan_analyzer::metadata::rows;
use cilplan_analyzer::{Reference, Workspace};
use cilplan_model::notation::Notation;
use cilplan_model::{Def, ModuleId, Table, Token, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::ModuleContext;
use crate::draft::Drafts;
use crate::rule::{Check, Rule};
use crate::rules::link;
use crate::{Finding, Level, Target};

pub(crate) static RULE: Rule = Rule {
    id: "unresolved-reference",
    level: Level::Warning,
    targets: Target::ALL,
    summary: "A referenced assembly that was not found, or a framework that is not installed",
    cause: "The types and methods that use a missing assembly, which the finding lists, throw \
        `FileNotFoundException`. That is no error, since many programs do without an optional \
        one. A type that is forwarded to a missing assembly counts as that assembly.\n\n\
        No rule can see into what is missing, so a cycle or a demand that runs through it goes \
        unreported. Nor is anything linked against a framework that is not installed, or against \
        an input of another folder that only has the right name.",
    cure: "Name the file, its folder or its package with `-r`. The output of `dotnet publish` holds \
        every package that a program needs.",
    check: Check::Module(check),
};

/// What is known of one missing assembly.
#[derive(Default)]
struct Missing<'a> {
    users: Vec<&'a Failure>,
    /// Whether the framework forwards types to it, and so names the package that has them.
    is_package: bool,
}

fn check(cx: &ModuleContext<'_>, out: &mut Drafts) {
    let workspace = cx.workspace;
    if workspace.identity(cx.module).is_reference_assembly {
        return;
    }
    let view = workspace.link_view(cx.module, cx.retarget);
    let (mut missing, mut frameworks) = (BTreeMap::<String, Missing<'_>>::new(), BTreeMap::new());
    for row in cx.metadata.rows::<rows::AssemblyRef>() {
        let binding = workspace.binding(view, row.token());
        match (binding.uninstalled, binding.found) {
            (Some(framework), _) => drop(frameworks.insert(row.name().to_string(), framework)),
            (None, None) => drop(missing.entry(row.name().to_string()).or_default()),
            (None, Some(found)) if binding.origin == Some(Origin::OtherInput) => {
                report_lacking(cx, out, Def::new(view, row.token()), found);
            }
            _ => {}
        }
    }
    // The other modules of its own assembly follow the assemblies.
    let modules =
        workspace.references(cx.module).iter().skip(cx.metadata.count(Table::AssemblyRef) as usize);
    missing.extend(
        modules.filter_map(Reference::missing).map(|it| (it.to_owned(), Missing::default())),
    );
    for failure in link::failures(cx) {
        if let Fault::MissingAssembly(reference) = failure.fault {
            let entry = missing.entry(assembly_name(workspace, reference)).or_default();
            entry.is_package |= reference.module != view && workspace.is_platform(reference.module);
            if entry.users.last().is_none_or(|it| it.user != failure.user) {
                entry.users.push(failure);
            }
        }
    }

    for (name, framework) in frameworks {
        out.add(
            cx.site(Token::NIL),
            format!("{framework} is not installed, so uses of it were not checked"),
        )
        .key(name)
        .help("install it, or name its assemblies with `-r`");
    }
    for (name, Missing { users, is_package }) in missing {
        let message = format!("reference `{name}` was not found, so what it defines is unknown");
        let draft = out.add(cx.site(Token::NIL), message).key(&name);
        if is_package {
            draft.help(format!(
                "add the package `{name}`, to which the framework forwards these types"
            ));
        }
        for failure in users {
            draft.step(link::site(cx, failure), link::step(cx, failure));
        }
    }
}

/// An input of another folder is only a guess at what will run, so what it lacks is no error.
fn report_lacking(cx: &ModuleContext<'_>, out: &mut Drafts, reference: Def, found: ModuleId) {
    let workspace = cx.workspace;
    let types = cx.metadata.rows::<rows::TypeRef>().filter(|it| it.scope() == reference.token);
    let mut lacking = types.map(|it| it.token()).filter(|&it| {
        let term = workspace.types().get(workspace.resolve_type(reference.module, it));
        matches!(term, Type::Named(def, _) if !def.is_resolved())
    });
    let Some(first) = lacking.next() else { return };
    let (name, example) =
        (assembly_name(workspace, reference), Notation::exact(workspace).definition(cx.def(first)));
    let others = match lacking.count() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    let path = workspace.source(found).path().display();
    out.add(cx.site(Token::NIL), format!("reference `{name}` lacks `{example}`{others}"))
        .key(name)
        .help(format!("name the right file with `-r`, in place of {path}"));
}

fn assembly_name(workspace: &Workspace, reference: Def) -> String {
    workspace.metadata(reference).row::<rows::AssemblyRef>(reference.token).name().to_string()
}

/// Leaves one finding for each reference or framework, with the users in all inputs. Baselines and
/// allowances have seen one for each reference of each input.
pub(crate) fn merge(findings: &mut Vec<Finding>) {
    let mut firsts = FxHashMap::<String, (usize, FxHashSet<String>)>::default();
    for finding in std::mem::take(findings) {
        if finding.rule != &RULE {
            findings.push(finding);
            continue;
        }
        let (place, inputs) =
            firsts.entry(finding.message.clone()).or_insert((findings.len(), FxHashSet::default()));
        inputs.insert(finding.location.path.clone());
        match findings.get_mut(*place) {
            Some(first) => {
                first.steps.extend(finding.steps);
                first.help = first.help.take().or(finding.help);
            }
            None => findings.push(finding),
        }
    }
    for (place, inputs) in firsts.into_values() {
        let finding = &mut findings[place];
        finding.lists_places = !finding.steps.is_empty();
        if inputs.len() > 1 {
            finding.message += &format!(" ({} inputs are affected)", inputs.len());
        }
    }
}
