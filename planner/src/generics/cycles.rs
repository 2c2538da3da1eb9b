//! Making lazy every growing edge that lies on a cycle, so that eager filling ends.

use cilplan_format::templates::Laziness;

use super::dependencies::Parameters;
use super::graph::FillGraph;

pub(super) fn cut(graph: &mut FillGraph<'_>) {
    let components = graph.components(|node| node.targets().chain(node.parent()));

    // For each class, the parameters in which a subclass on one of its cycles nests its own. An
    // edge that passes such a parameter on grows in that subclass's copy, even if it is flat here.
    let mut nested = vec![Parameters::default(); graph.nodes.len()];
    for heir in graph.heirs() {
        let node = &graph.nodes[heir];
        let Some(parent) = node.parent().filter(|&it| components.are_together(it, heir)) else {
            continue;
        };
        for (position, argument) in node.layout.dependencies.base_arguments().iter().enumerate() {
            if argument.depth > 0 || argument.mentions.meets(nested[heir]) {
                nested[parent] = nested[parent] | Parameters::only(position);
            }
        }
    }

    for (source, node) in graph.nodes.iter_mut().enumerate() {
        let dependencies = &node.layout.dependencies;
        for (position, dependency) in dependencies.all().iter().enumerate() {
            let is_slot = position >= dependencies.base_arguments().len();
            let on_cycles =
                node.edges(dependency).filter(|&(it, _)| components.are_together(it, source));
            let reasons = on_cycles.filter_map(|(_, edge)| match edge.grows {
                true if is_slot => Some(Laziness::Cycle),
                true => Some(Laziness::InheritedCycle),
                false => edge.mentions.meets(nested[source]).then_some(Laziness::InheritedCycle),
            });
            if let Some(reason) = reasons.max() {
                node.defer(position, reason);
            }
        }
    }
}
