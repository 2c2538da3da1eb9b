//! What each method and class of one module depends on, and where it uses capabilities.
//!
//! No dependency is conditional: a delegate counts where it is made, and so does an object, with
//! all its virtual methods. So a summary holds for every program that uses its module.

mod body;
mod reflection;

use std::sync::OnceLock;

use cilplan_analyzer::Workspace;
use cilplan_analyzer::calls::Reason;
use cilplan_analyzer::metadata::{Metadata, rows};
use cilplan_model::{Def, ModuleId, Table, Token};

use super::Capability;
use super::operands::{Extent, Home, Operands};
use super::site::{Deed, Site, Target};

/// Why one method or class depends on another, and by which instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cause {
    pub(crate) reason: Reason,
    pub(crate) offset: Option<u32>,
}

/// A dependency on a method, or on a class, which stands for an object of it.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) to: Def,
    pub(super) cause: Cause,
}

/// The links and sites of one module's methods, and then of its classes.
#[derive(Default)]
pub(super) struct Summary {
    methods: usize,
    /// Where the links and the sites of each start, and where the last end.
    starts: Vec<(u32, u32)>,
    links: Vec<Link>,
    sites: Vec<Site>,
}

impl Summary {
    /// The summary that is kept with a module.
    pub(super) fn of(workspace: &Workspace, module: ModuleId) -> &Self {
        let kept = workspace.module(module).facts(OnceLock::<Self>::new);
        kept.get_or_init(|| Self::new(workspace, module, Extent::Packages))
    }

    pub(super) fn new(workspace: &Workspace, module: ModuleId, extent: Extent) -> Self {
        let metadata = workspace.module(module).metadata();
        let mut summarizer = Summarizer {
            workspace,
            metadata,
            operands: Operands::new(workspace, module, extent),
            current: Def::new(module, Token::NIL),
            summary: Self { methods: metadata.count(Table::MethodDef) as usize, ..Self::default() },
        };
        for token in metadata.tokens(Table::MethodDef).chain(metadata.tokens(Table::TypeDef)) {
            summarizer.summary.close();
            summarizer.current.token = token;
            if token.is(Table::MethodDef) { summarizer.method() } else { summarizer.class() }
        }
        summarizer.summary.close();
        summarizer.summary
    }

    fn close(&mut self) {
        self.starts.push((self.links.len() as u32, self.sites.len() as u32));
    }

    /// What a method or class depends on, and its own uses of capabilities.
    #[inline]
    pub(super) fn get(&self, token: Token) -> (&[Link], &[Site]) {
        let first = if token.is(Table::MethodDef) { 0 } else { self.methods };
        let place = (first + token.row() as usize).wrapping_sub(1);
        match self.starts.get(place..).unwrap_or_default() {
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
    summary: Summary,
}

impl Summarizer<'_> {
    fn method(&mut self) {
        let (workspace, metadata, method) = (self.workspace, self.metadata, self.current);
        let row = metadata.row::<rows::MethodDef>(method.token);
        let class = workspace.owner(method);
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

    /// Whoever gets hold of an object can call its virtual methods, and those that it inherits.
    fn class(&mut self) {
        let (metadata, class) = (self.metadata, self.current.token);
        let is_virtual = |&it: &Token| {
            let flags = metadata.row::<rows::MethodDef>(it).flags();
            flags.is_virtual() && !flags.is_abstract()
        };
        // Only these list the methods that implement static abstract ones.
        let explicit = metadata.rows_of::<rows::MethodImpl>(class).map(|it| it.body());
        for method in metadata.methods_of(class).filter(is_virtual).chain(explicit) {
            if let Some(method) = self.operands.callee(method).followed {
                self.link(method, Reason::Callback, None);
            }
        }
        let interfaces = metadata.rows_of::<rows::InterfaceImpl>(class).map(|it| it.interface());
        for supertype in interfaces.chain([metadata.row::<rows::TypeDef>(class).extends()]) {
            self.make(supertype, Reason::Callback, None);
        }
    }

    #[inline]
    fn link(&mut self, to: Def, reason: Reason, offset: Option<u32>) {
        self.summary.links.push(Link { to, cause: Cause { reason, offset } });
        if to.module != self.current.module
            && let Some(to) = self.workspace.module_initializer(to.module)
        {
            let cause = Cause { reason: Reason::ModuleInitializer, offset };
            self.summary.links.push(Link { to, cause });
        }
    }

    /// Counts each class that a type or a method's instantiation mentions as made here, since
    /// generic code can box or construct its arguments.
    fn make(&mut self, token: Token, reason: Reason, offset: Option<u32>) {
        let metadata = self.metadata;
        let mut make = |class| {
            if let Home::Package(class) = self.operands.home(class) {
                self.link(class, reason, offset);
            }
        };
        match token.table() {
            // The runtime refuses a damaged instance too, so nothing runs.
            Some(Table::TypeSpec | Table::MethodSpec) => _ = metadata.classes_in(token, make),
            _ => make(token),
        }
    }

    fn initialize(&mut self, class: Def, offset: Option<u32>) {
        if let Some(constructor) = self.workspace.static_constructor(class) {
            self.link(constructor, Reason::StaticConstructor, offset);
        }
    }

    fn site(&mut self, offset: Option<u32>, capability: Capability, target: Target, deed: Deed) {
        self.summary.sites.push(Site { method: self.current, offset, capability, target, deed });
    }
}
