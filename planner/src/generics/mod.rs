//! Templates of generic contexts: what shared code needs, where it finds it, and when that is filled.
//!
//! The pass goes in this order, a module to each step.
//!
//! | Module | Decides |
//! |---|---|
//! | `requests` | which slots an instruction asks for |
//! | `layout`, `reuse` | their indexes, after those of the ancestors or shared with them |
//! | `dependencies`, `graph` | which contexts filling them creates |
//! | `cycles`, `budget` | which of them must wait for their first use |
//! | `records`, `stubs` | what goes in the plan |
//!
//! A template's flags follow from the templates that it leads to, and from each of its subclasses
//! taken alone. So the plan does not depend on which inputs share a wave.

mod budget;
mod cycles;
mod dependencies;
mod graph;
mod layout;
mod records;
mod requests;
mod reuse;
mod stubs;

use std::io;

use rayon::prelude::*;

use self::budget::Listings;
use self::graph::FillGraph;
use self::layout::{Layout, Layouts};
use self::records::Written;
use crate::output::Output;
use crate::pipeline::{Batch, Pass};
use crate::{PlanOptions, Summary};

/// What the pass put in a plan. A slot counts once, however many subclasses inherit it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Counts {
    /// Templates, those that the inputs need of their references included.
    pub templates: u64,
    /// Templates whose indexes cannot be trusted.
    pub partial: u64,
    /// Slots that are filled when their context is created.
    pub eager_slots: u64,
    /// Slots that are filled on first use.
    pub lazy_slots: u64,
    /// Instructions that take the address of a method which needs a stub.
    pub stub_sites: u64,
}

pub(crate) fn pass(options: &PlanOptions) -> io::Result<Box<dyn Pass>> {
    Ok(Box::new(Templates { eager_depth: options.eager_depth, ..Templates::default() }))
}

#[derive(Default)]
struct Templates {
    eager_depth: u32,
    listings: Listings,
    written: Written,
    stub_sites: u64,
}

impl Pass for Templates {
    fn plan(&mut self, batch: Batch<'_>, output: Output<'_>) -> io::Result<()> {
        let layouts = Layouts::new(output.workspace);
        let inputs = || batch.inputs.par_iter().with_max_len(1);
        let roots: Vec<Vec<&Layout>> = inputs().map(|&module| layouts.of_module(module)).collect();

        // Parts of the graph are one thread's work. The others take what does not depend on it.
        let (templates, stub_sites) = rayon::join(
            || {
                let mut graph = FillGraph::new(layouts, roots.concat(), self.eager_depth);
                cycles::cut(&mut graph);
                budget::enforce(&mut graph, output.workspace.types(), &self.listings);
                self.written.add_templates(&graph, output)
            },
            || {
                (inputs().zip(&roots))
                    .map(|(&module, roots)| {
                        output.add(module, records::operands(module, roots, output.workspace))?;
                        let stubs = stubs::of_module(output.workspace, module);
                        let sites: usize = stubs.iter().map(|record| record.sites.len()).sum();
                        output.add(module, stubs).map(|()| sites as u64)
                    })
                    .sum::<io::Result<u64>>()
            },
        );
        self.stub_sites += stub_sites?;
        templates
    }

    fn finish(self: Box<Self>, _: Output<'_>, summary: &mut Summary) -> io::Result<()> {
        summary.generics = Counts { stub_sites: self.stub_sites, ..self.written.counts() };
        Ok(())
    }
}
