//! From layouts and flags to the records of a plan.

use std::io;

use cilplan_analyzer::Workspace;
use cilplan_format::templates::{ContextKind, Laziness, Operand, Operands, PlannedSlot, Template};
use cilplan_model::{Def, ModuleId, ModuleKey, Token, Types};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Counts;
use super::dependencies::{Dependency, Parameters};
use super::graph::{FillGraph, Node};
use super::layout::Layout;
use crate::output::Output;

/// The parameters of a class whose slots must be lazy for the sake of a subclass, by reason.
#[derive(Clone, Copy, Default)]
struct Withheld {
    budget: Parameters,
    cycle: Parameters,
}

impl Withheld {
    /// A subclass cannot make its own copy lazy: the parent's code would read it with no check.
    fn of_all(graph: &FillGraph<'_>) -> Vec<Self> {
        let mut all = vec![Self::default(); graph.nodes.len()];
        for heir in graph.heirs() {
            let node = &graph.nodes[heir];
            let Some(parent) = node.parent() else { continue };
            for (position, argument) in node.layout.dependencies.base_arguments().iter().enumerate()
            {
                let parameters = match node.flags[position].max(all[heir].reason(argument)) {
                    None => continue,
                    Some(Laziness::Budget) => &mut all[parent].budget,
                    Some(_) => &mut all[parent].cycle,
                };
                *parameters = *parameters | Parameters::only(position);
            }
        }
        all
    }

    fn is_empty(self) -> bool {
        (self.budget | self.cycle).is_empty()
    }

    fn reason(self, dependency: &Dependency) -> Option<Laziness> {
        let cycle = dependency.mentions.meets(self.cycle).then_some(Laziness::InheritedCycle);
        cycle.or(dependency.mentions.meets(self.budget).then_some(Laziness::Budget))
    }
}

/// The templates that are in the plan so far.
#[derive(Default)]
pub(super) struct Written {
    owners: FxHashMap<ModuleKey, FxHashSet<Token>>,
    /// As they are without regard to subclasses.
    counts: Counts,
    /// The slots that are lazy only for the sake of a subclass.
    withheld: FxHashSet<(ModuleKey, Token, u32)>,
}

impl Written {
    /// Adds the templates that are new, and again those in which a subclass has made a slot lazy.
    pub(super) fn add_templates(
        &mut self,
        graph: &FillGraph<'_>,
        output: Output<'_>,
    ) -> io::Result<()> {
        let mut modules = FxHashMap::<ModuleId, Vec<(&Node<'_>, Withheld)>>::default();
        for (node, withheld) in graph.nodes.iter().zip(Withheld::of_all(graph)) {
            modules.entry(node.layout.owner.module).or_default().push((node, withheld));
        }
        for (&module, nodes) in &mut modules {
            let key = output.workspace.key(module);
            let owners = self.owners.entry(key).or_default();
            nodes.retain(|&(node, withheld)| {
                let owner = node.layout.owner.token;
                let is_new = owners.insert(owner);
                if is_new {
                    count(node, &mut self.counts);
                }
                if !withheld.is_empty() {
                    let turned =
                        (slot_dependencies(node).zip(0..)).filter(|&((dependency, flag), _)| {
                            flag.is_none() && withheld.reason(dependency).is_some()
                        });
                    self.withheld.extend(turned.map(|(_, position)| (key, owner, position)));
                }
                is_new || !withheld.is_empty()
            });
        }
        let types = output.workspace.types();
        Vec::from_iter(modules).into_par_iter().with_max_len(1).try_for_each(
            |(module, mut nodes)| {
                nodes.sort_unstable_by_key(|(node, _)| node.layout.owner.token);
                output.add(
                    module,
                    nodes.iter().map(|&(node, it)| template(node, it, types)).collect(),
                )
            },
        )
    }

    pub(super) fn counts(&self) -> Counts {
        let mut counts = self.counts.clone();
        counts.eager_slots -= self.withheld.len() as u64;
        counts.lazy_slots += self.withheld.len() as u64;
        counts
    }
}

fn slot_dependencies<'a>(
    node: &'a Node<'_>,
) -> impl Iterator<Item = (&'a Dependency, Option<Laziness>)> {
    let dependencies = &node.layout.dependencies;
    dependencies
        .all()
        .iter()
        .zip(node.flags.iter().copied())
        .skip(dependencies.base_arguments().len())
}

fn count(node: &Node<'_>, counts: &mut Counts) {
    counts.templates += 1;
    counts.partial += u64::from(node.layout.partial.is_some());
    for (_, flag) in slot_dependencies(node) {
        *(if flag.is_none() { &mut counts.eager_slots } else { &mut counts.lazy_slots }) += 1;
    }
}

fn template(node: &Node<'_>, withheld: Withheld, types: &Types) -> Template {
    let layout = node.layout;
    let mut template = Template::default();
    template.owner = layout.owner.token;
    template.class_parameters = types.items(layout.parameters.class).len() as u32;
    template.method_parameters = types.items(layout.parameters.method).len() as u32;
    template.parent = layout.parent().map(|parent| parent.ty);
    template.inherited = layout.inherited;
    template.slots = (layout.dependencies.slots().iter().zip(slot_dependencies(node)))
        .map(|(&slot, (dependency, flag))| {
            PlannedSlot::new(slot, flag.max(withheld.reason(dependency)))
        })
        .collect();
    template.partial = layout.partial;
    template
}

/// The operands of each method of a module, given all the layouts of that module.
pub(super) fn operands(
    module: ModuleId,
    layouts: &[&Layout],
    workspace: &Workspace,
) -> Vec<Operands> {
    let mut sites = Vec::new();
    for layout in layouts {
        let context = if layout.is_class() { ContextKind::Class } else { ContextKind::Method };
        let own = layout.sites.iter();
        sites.extend(own.map(|site| (site.method, Operand::new(site.offset, context, site.index))));
    }
    sites.sort_by_key(|&(method, operand)| (method, operand.offset));
    (sites.chunk_by(|a, b| a.0 == b.0))
        .map(|sites| {
            let method = Def::new(module, sites[0].0);
            let operands = sites.iter().map(|&(_, operand)| operand).collect();
            Operands::new(method.token, workspace.owner(method).token, operands)
        })
        .collect()
}
