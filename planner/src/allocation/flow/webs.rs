//! Splitting a variable that is used for one thing and then for another.
//!
//! Two stores belong to one web if some load can see both. Each web becomes a variable of its own.

use cilplan_format::allocations::Reason;
use fixedbitset::FixedBitSet;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Flow, Var};

/// The names that one variable has in one block.
#[derive(Default)]
struct Names {
    on_entry: Option<Var>,
    stored: SmallVec<[Var; 2]>,
}

/// Gives out a name for each store, and for each variable that a block needs on entry.
struct Renamer {
    names: FxHashMap<(u32, Var), Names>,
    /// Names on entry that have not been joined with what the predecessors leave.
    unjoined: Vec<(u32, Var, Var)>,
    next: u32,
}

impl Renamer {
    fn on_entry(&mut self, block: u32, var: Var) -> Var {
        *self.names.entry((block, var)).or_default().on_entry.get_or_insert_with(|| {
            self.unjoined.push((block, var, Var(self.next)));
            self.next += 1;
            Var(self.next - 1)
        })
    }

    fn stored(&self, block: u32, var: Var) -> &[Var] {
        self.names.get(&(block, var)).map_or(&[], |names| &names.stored)
    }

    fn latest(&mut self, block: u32, var: Var) -> Var {
        self.stored(block, var).last().copied().unwrap_or_else(|| self.on_entry(block, var))
    }

    fn store(&mut self, block: u32, var: Var) -> Var {
        self.names.entry((block, var)).or_default().stored.push(Var(self.next));
        self.next += 1;
        Var(self.next - 1)
    }
}

impl Flow {
    pub(super) fn split_into_webs(&mut self, reused: &[Var]) -> Result<(), Reason> {
        let reused: FixedBitSet = reused.iter().map(|var| var.index()).collect();
        let first_name = self.variables;
        let mut renamer =
            Renamer { names: FxHashMap::default(), unjoined: Vec::new(), next: first_name };
        for block in 0..self.block_count() {
            let ops = self.ops_of(block);
            for op in &mut self.ops[ops] {
                op.uses(&mut self.arguments, |var| {
                    if reused.contains(var.index()) {
                        *var = renamer.latest(block as u32, *var);
                    }
                });
                if let Some(var) = op.definition().filter(|var| reused.contains(var.index())) {
                    *var = renamer.store(block as u32, *var);
                }
            }
        }
        // Names that are given out from here on are in no step, so they need no variable.
        self.variables = renamer.next;
        let joins = self.join_names(&mut renamer)?;

        let mut webs = UnionFind::<u32>::new((renamer.next - first_name) as usize);
        joins.into_iter().for_each(|(a, b)| _ = webs.union(a.0 - first_name, b.0 - first_name));
        let mut first_in_web = vec![None; (renamer.next - first_name) as usize];
        let mut rename = |var: &mut Var| {
            if let Some(name) = var.0.checked_sub(first_name) {
                *var = *first_in_web[webs.find_mut(name) as usize].get_or_insert(*var);
            }
        };
        for op in &mut self.ops {
            op.uses(&mut self.arguments, &mut rename);
            op.definition().into_iter().for_each(&mut rename);
        }
        Ok(())
    }

    /// The pairs of names that stand for one value on the two sides of an edge.
    fn join_names(&self, renamer: &mut Renamer) -> Result<Vec<(Var, Var)>, Reason> {
        let (mut joins, mut budget) = (Vec::new(), self.budget);
        let predecessors = self.predecessors(&mut budget)?;
        while let Some((block, var, name)) = renamer.unjoined.pop() {
            let before = joins.len();
            for edge in &predecessors[block as usize] {
                if edge.is_exceptional {
                    joins.push((name, renamer.on_entry(edge.block, var)));
                    joins.extend(renamer.stored(edge.block, var).iter().map(|&it| (name, it)));
                } else {
                    joins.push((name, renamer.latest(edge.block, var)));
                }
            }
            budget.keep(joins.len());
            budget.spend(joins.len() - before)?;
        }
        Ok(joins)
    }
}
