//! Leaving out the steps that have nothing to do with what is watched.
//!
//! Variables that occur in one step belong to one connected component. Two of those share no object
//! that has not escaped, so one matters only while a site or an argument in it is still local.

use super::{Flow, Op, Purpose, Var};

/// The components of a flow.
#[derive(Default)]
pub(in crate::allocation) struct Components {
    /// For each variable, another of its component. That ends at the one which names the component.
    links: Vec<u32>,
    /// For each component, how many sites or arguments in it are watched.
    pub(in crate::allocation) watched: Vec<u32>,
    /// The steps of the watched components, each with its component.
    pub(in crate::allocation) steps: Vec<(u32, u32)>,
    /// The components whose objects may be returned.
    pub(in crate::allocation) returned: Vec<u32>,
}

impl Components {
    fn find(&mut self, var: Var) -> u32 {
        let mut at = var.index();
        while self.links[at] as usize != at {
            self.links[at] = self.links[self.links[at] as usize];
            at = self.links[at] as usize;
        }
        at as u32
    }

    pub(super) fn is_watched(&mut self, var: Var) -> bool {
        let component = self.find(var);
        self.watched[component as usize] > 0
    }
}

impl Flow {
    pub(super) fn find_components(&mut self, purpose: Purpose) {
        let components = &mut self.components;
        components.links.clear();
        components.links.extend(0..self.variables);
        components.watched.clear();
        components.watched.resize(self.variables as usize, 0);
        components.steps.clear();
        components.returned.clear();

        for (index, op) in (0..).zip(&mut self.ops) {
            let mut first = op.definition().map(|var| components.find(*var));
            op.uses(&mut self.arguments, |var| {
                if !var.is_constant() {
                    let component = components.find(*var);
                    components.links[component as usize] = *first.get_or_insert(component);
                }
            });
            if !matches!(op, Op::Use { .. }) {
                components.steps.push((index, first.unwrap_or(Var::OUTSIDE.0)));
            }
        }
        for position in 0..components.steps.len() {
            let (index, member) = components.steps[position];
            let component = components.find(Var(member));
            components.steps[position].1 = component;
            match (self.ops[index as usize], purpose) {
                (Op::Receive { .. }, _) | (Op::Allocate { .. }, Purpose::Verdicts) => {
                    components.watched[component as usize] += 1;
                }
                (Op::Return { from }, _) if from != Var::NULL => {
                    components.returned.push(component)
                }
                _ => {}
            }
        }
        components.steps.retain(|&(_, component)| components.watched[component as usize] > 0);
    }
}
