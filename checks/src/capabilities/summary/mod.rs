//! What each method and class of one module depends on, and where it uses capabilities.
//!
//! A delegate counts where it is made, and so does an object. A summary holds for every program
//! that uses its module, so it is worked out once.

mod body;
mod class;
mod recent;
mod reflection;

use cilplan_analyzer::Workspace;
use cilplan_analyzer::calls::Reason;
use cilplan_analyzer::metadata::{Metadata, rows};
use cilplan_model::{Def, ModuleId, Table, Token};

use self::class::Implicit;
pub(super) use self::class::{Constructors, Slot};
use super::Capability;
use super::operands::{Extent, Home, Operands};
use super::site::{Deed, Site, Target};

/// A dependency on a method, or on a class, which stands for an object of it.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) to: Def,
    pub(super) reason: Reason,
    offset: u32,
}

impl Link {
    const NO_OFFSET: u32 = u32::MAX;

    pub(super) fn new(to: Def, reason: Reason, offset: Option<u32>) -> Self {
        Self { to, reason, offset: offset.unwrap_or(Self::NO_OFFSET) }
    }

    /// The IL offset of the instruction that makes it.
    pub(super) fn offset(self) -> Option<u32> {
        (self.offset != Self::NO_OFFSET).then_some(self.offset)
    }
}

/// The links and sites of one module's methods, and then of its classes.
#[derive(Default)]
pub(super) struct Summary {
    /// The slot of each method, if it is virtual.
    slots: Vec<Option<Slot>>,
    /// Where the links and the sites of each start, and where the last end.
    starts: Vec<(u32, u32)>,
    links: Vec<Link>,
    sites: Vec<Site>,
}

impl Summary {
    pub(super) fn new(workspace: &Workspace, module: ModuleId, extent: Extent) -> Self {
        let metadata = workspace.module(module).metadata();
        let slot =
            |it: rows::MethodDef<'_>| it.flags().is_virtual().then(|| Slot::named(it.name()));
        let mut summarizer = Summarizer {
            workspace,
            metadata,
            operands: Operands::new(workspace, module, extent),
            current: Def::new(module, Token::NIL),
            is_reference_assembly: workspace.identity(module).is_reference_assembly,
            constructors: Constructors::of(workspace, module),
            linked_by: vec![
                Token::NIL;
                metadata.count(Table::MethodDef) as usize
                    + metadata.count(Table::TypeDef) as usize
            ],
            summary: Self { slots: metadata.rows().map(slot).collect(), ..Self::default() },
        };
        for token in metadata.tokens(Table::MethodDef).chain(metadata.tokens(Table::TypeDef)) {
            summarizer.summary.close();
            summarizer.current.token = token;
            if token.is(Table::MethodDef) { summarizer.method() } else { summarizer.class() }
        }
        summarizer.summary.close();
        summarizer.summary.drop_idle_links(module);
        summarizer.summary
    }

    fn close(&mut self) {
        self.starts.push((self.links.len() as u32, self.sites.len() as u32));
    }

    /// Drops the links to the module's own methods and classes that lead nowhere, such as most
    /// accessors, so that no search has to visit them.
    fn drop_idle_links(&mut self, module: ModuleId) {
        let is_idle = |(place, ends): (usize, &[(u32, u32)])| {
            ends[0] == ends[1] && self.slots.get(place).is_none_or(Option::is_none)
        };
        let idle: Vec<bool> = self.starts.windows(2).enumerate().map(is_idle).collect();
        let (mut read, mut kept) = (0, 0);
        for place in 0..self.starts.len() {
            for link in read..self.starts[place].0 as usize {
                let link = self.links[link];
                if link.to.module != module || idle.get(self.place(link.to.token)) == Some(&false) {
                    self.links[kept] = link;
                    kept += 1;
                }
            }
            read = std::mem::replace(&mut self.starts[place].0, kept as u32) as usize;
        }
        self.links.truncate(kept);
        self.links.shrink_to_fit();
    }

    /// How many methods and classes it has.
    pub(super) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// The place of a method or class among them.
    #[inline]
    pub(super) fn place(&self, token: Token) -> usize {
        let first = if token.is(Table::MethodDef) { 0 } else { self.slots.len() };
        (first + token.row() as usize).wrapping_sub(1)
    }

    #[inline]
    pub(super) fn slot(&self, method: Token) -> Option<Slot> {
        *self.slots.get(self.place(method))?
    }

    /// What a method or class depends on, and its own uses of capabilities.
    #[inline]
    pub(super) fn get(&self, token: Token) -> (&[Link], &[Site]) {
        match self.starts.get(self.place(token)..).unwrap_or_default() {
            [start, end, ..] => (
                &self.links[start.0 as usize..end.0 as usize],
                &self.sites[start.1 as usize..end.1 as usize],
            ),
            _ => (&[], &[]),
        }
    }
}

struct Summarizer<'w> {
    workspace: &'w Workspace,
    metadata: &'w Metadata,
    operands: Operands<'w>,
    /// The method or class that is being summarized.
    current: Def,
    is_reference_assembly: bool,
    constructors: &'w [Implicit],
    /// For each method and class, the last method that was linked to it.
    linked_by: Vec<Token>,
    summary: Summary,
}

impl Summarizer<'_> {
    fn method(&mut self) {
        let (metadata, method) = (self.metadata, self.current);
        let row = metadata.row::<rows::MethodDef>(method.token);
        let class = Def::new(method.module, metadata.owner_of(method.token));
        let class_flags = metadata.row::<rows::TypeDef>(class.token).flags();
        if !class_flags.is_before_field_init() && !row.flags().is_virtual() {
            self.initialize(class, None);
        }
        let (flags, code) = (row.flags(), row.impl_flags());
        if flags.is_pinvoke() || code.is_native() {
            let import = metadata.rows_of::<rows::ImplMap>(method.token).next();
            let library =
                import.map(|it| metadata.row::<rows::ModuleRef>(it.import_scope()).name());
            let library = library.filter(|it| !it.is_empty());
            let target = library.map_or(Target::Any, |it| Target::Named(it.to_string()));
            self.site(None, Capability::Native, target, Deed::Other("is a native function"));
        } else if class_flags.is_import() {
            self.site(None, Capability::Native, Target::Any, Deed::Other("belongs to a COM type"));
        } else if code.is_internal_call() {
            self.site(None, Capability::Native, Target::Any, Deed::Other("is an internal call"));
        } else if row.rva() == 0 {
            self.accessor();
        } else {
            self.body(row);
        }
    }

    #[inline]
    fn link(&mut self, to: Def, reason: Reason, offset: Option<u32>) {
        let current = self.current;
        let is_repeated = to.module == current.module
            && current.token.is(Table::MethodDef)
            && (self.linked_by.get_mut(self.summary.place(to.token)))
                .is_some_and(|last| std::mem::replace(last, current.token) == current.token);
        if !is_repeated {
            self.summary.links.push(Link::new(to, reason, offset));
        }
    }

    /// Counts an object of a type as made, and says whether its class belongs to a package.
    fn make(&mut self, ty: Token, reason: Reason, offset: Option<u32>) -> bool {
        let class = if ty.is(Table::TypeSpec) { self.pass(ty, offset) } else { ty };
        let Home::Package(class) = self.operands.home(class) else { return false };
        self.link(class, reason, offset);
        true
    }

    /// Generic code can box or construct the arguments of a `TypeSpec` or `MethodSpec`. Gives the
    /// class of the former.
    fn pass(&mut self, instance: Token, offset: Option<u32>) -> Token {
        let (head, arguments) = self.operands.instance(instance);
        for place in arguments {
            let class = self.operands.arguments[place as usize];
            self.link(class, Reason::TypeArgument, offset);
            if let Some(constructor) = self.implicit(class).without_arguments {
                self.link(Def::new(class.module, constructor), Reason::TypeArgument, offset);
            }
        }
        head
    }

    fn initialize(&mut self, class: Def, offset: Option<u32>) {
        if let Some(constructor) = self.implicit(class).of_class {
            self.link(Def::new(class.module, constructor), Reason::StaticConstructor, offset);
        }
    }

    #[inline]
    fn implicit(&self, class: Def) -> Implicit {
        let all = match class.module == self.current.module {
            true => self.constructors,
            false => Constructors::of(self.workspace, class.module),
        };
        all.get((class.token.row() as usize).wrapping_sub(1)).copied().unwrap_or_default()
    }

    fn site(&mut self, offset: Option<u32>, capability: Capability, target: Target, deed: Deed) {
        self.summary.sites.push(Site { method: self.current, offset, capability, target, deed });
    }
}
