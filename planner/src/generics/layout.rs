//! Giving each slot of a class or method its index.

use cilplan_analyzer::metadata::rows;
use cilplan_analyzer::{RowCache, WarningKind, Workspace};
use cilplan_format::templates::{Partial, Slot};
use cilplan_model::{Arguments, Def, ModuleId, Table, Token, Type, TypeId, TypeList};
use rayon::prelude::*;

use super::dependencies::Dependencies;
use super::requests::{self, is_default_interface_method};
use super::reuse::{self, Indexes, UNPLACED};

/// The ancestors of structs and delegates. No library gives them a generic ancestor, so nothing is
/// lost if they are missing.
const PLAIN_ROOTS: [&str; 3] = ["ValueType", "Enum", "MulticastDelegate"];

/// A template, but for the flags of its slots.
pub(super) struct Layout {
    pub(super) owner: Def,
    /// The parameters in scope, as arguments: `!0, !1` and `!!0`.
    pub(super) parameters: Arguments,
    /// For a class, its base type if that has a template. For a method, its class if it is generic.
    pub(super) base: Option<Base>,
    /// How many bases lie above it.
    pub(super) depth: u32,
    pub(super) inherited: u32,
    pub(super) dependencies: Dependencies,
    pub(super) sites: Box<[Site]>,
    pub(super) partial: Option<Partial>,
    /// Every slot that it asks for, whether it adds that slot or shares an ancestor's.
    pub(super) indexes: Indexes,
}

/// The class whose slots are filled whenever a layout's are.
#[derive(Clone, Copy)]
pub(super) struct Base {
    pub(super) ty: TypeId,
    pub(super) class: Def,
    pub(super) arguments: TypeList,
}

/// An instruction that needs a slot.
pub(super) struct Site {
    pub(super) method: Token,
    pub(super) offset: u32,
    pub(super) index: u32,
}

impl Layout {
    pub(super) fn is_class(&self) -> bool {
        self.owner.token.is(Table::TypeDef)
    }

    /// Its base type, if it inherits slots from one.
    pub(super) fn parent(&self) -> Option<Base> {
        self.base.filter(|_| self.is_class())
    }
}

/// What a class passes on to its subclasses, whether or not it has a template.
struct Class {
    layout: Option<Box<Layout>>,
    partial: Option<Partial>,
}

struct Cache {
    classes: RowCache<Class>,
    methods: RowCache<Box<Layout>>,
}

/// The layouts of a workspace. Each is made when it is first asked for, and kept with its module.
#[derive(Clone, Copy)]
pub(super) struct Layouts<'w> {
    workspace: &'w Workspace,
}

impl<'w> Layouts<'w> {
    pub(super) fn new(workspace: &'w Workspace) -> Self {
        Self { workspace }
    }

    /// Those of all classes and methods of a module that have a template.
    pub(super) fn of_module(self, module: ModuleId) -> Vec<&'w Layout> {
        let workspace = self.workspace;
        let metadata = workspace.module(module).metadata();
        let mut methods: Vec<Token> = Vec::new();
        for row in metadata.rows::<rows::GenericParam>().filter(|row| row.number() == 0) {
            let owner = Def::new(module, row.owner());
            if owner.token.is(Table::MethodDef) {
                methods.push(owner.token);
            } else if workspace.is_interface(owner) {
                let is_default = |&it: &Token| self.takes_all(Def::new(module, it));
                methods.extend(metadata.methods_of(owner.token).filter(is_default));
            }
        }
        methods.retain(|&method| metadata.contains(method));
        methods.sort_unstable();
        methods.dedup();

        let classes = (0..metadata.count(Table::TypeDef)).into_par_iter();
        (classes.map(|row| Token::new(Table::TypeDef, row + 1)).chain(methods))
            .with_min_len(16)
            .filter_map(|token| self.of(Def::new(module, token)))
            .collect()
    }

    /// That of a class, if it has a template, or of a method that takes a context.
    pub(super) fn of(self, owner: Def) -> Option<&'w Layout> {
        if owner.token.is(Table::TypeDef) {
            return self.class(owner).layout.as_deref();
        }
        let lay_out = || Box::new(self.lay_out_method(owner));
        Some(self.cache(owner.module).methods.get_or_insert_with(owner.token, lay_out))
    }

    fn cache(self, module: ModuleId) -> &'w Cache {
        let module = self.workspace.module(module);
        module.facts(|| Cache {
            classes: RowCache::new(module.metadata().count(Table::TypeDef)),
            methods: RowCache::new(module.metadata().count(Table::MethodDef)),
        })
    }

    /// Climbs to a class that is laid out and works back down, so that depth costs no stack.
    fn class(self, class: Def) -> &'w Class {
        let known = |class: Def| self.cache(class.module).classes.get(class.token);
        let enter = |class: Def| {
            let classes = &self.cache(class.module).classes;
            classes.get_or_insert_with(class.token, || self.lay_out_class(class))
        };
        known(class).unwrap_or_else(|| {
            let above = |class: &Def| {
                let base = self.base_of(*class)?.class;
                (base.is_resolved() && known(base).is_none()).then_some(base)
            };
            let ancestors: Vec<Def> = std::iter::successors(above(&class), above).collect();
            ancestors.into_iter().rev().for_each(|ancestor| _ = enter(ancestor));
            enter(class)
        })
    }

    fn base_of(self, class: Def) -> Option<Base> {
        self.as_base(self.workspace.base_type(class)?)
    }

    fn as_base(self, ty: TypeId) -> Option<Base> {
        match self.workspace.types().get(ty) {
            Type::Named(class, arguments) => Some(Base { ty, class, arguments }),
            _ => None,
        }
    }

    /// The parent of a class with its layout, and why what it inherits is not all known.
    fn heritage(self, class: Def) -> (Option<(Base, &'w Layout)>, Option<Partial>) {
        let (workspace, types) = (self.workspace, self.workspace.types());
        let Some(base) = self.base_of(class) else {
            let is_unknown = workspace.base_type(class) == Some(TypeId::UNKNOWN);
            return (None, is_unknown.then_some(Partial::MissingAncestor));
        };
        let above = base.class.is_resolved().then(|| self.class(base.class));
        let partial = above.map_or(Some(Partial::MissingAncestor), |above| above.partial);
        let is_plain = || PLAIN_ROOTS.iter().any(|it| workspace.is_named(base.class, "System", it));
        let count = |list| types.items(list).len();
        match above.and_then(|above| above.layout.as_deref()) {
            None => (None, partial.filter(|_| !is_plain())),
            Some(parent) if count(parent.parameters.class) == count(base.arguments) => {
                (Some((base, parent)), partial)
            }
            Some(_) => (None, Some(Partial::MissingAncestor)),
        }
    }

    fn lay_out_class(self, class: Def) -> Class {
        let (workspace, types) = (self.workspace, self.workspace.types());
        let (parent, inherited_partial) = self.heritage(class);
        let parameters = types.arguments_of(workspace.own_type(class));
        let mut draft = Draft::new(workspace, class);
        draft.partial = draft.partial.max(inherited_partial);
        let has_generic_base = || self.base_of(class).is_some_and(|it| !it.arguments.is_empty());
        if parameters.is_empty() && parent.is_none() && !has_generic_base() {
            return Class { layout: None, partial: draft.partial };
        }

        if !parameters.is_empty() {
            types.items(parameters).iter().for_each(|&it| _ = draft.ask(Slot::Type(it)));
            for method in workspace.metadata(class).methods_of(class.token) {
                let method = Def::new(class.module, method);
                if !self.takes_all(method) {
                    draft.read(method, |slot| !slot.shape(types).has_method_parameter());
                }
            }
            reuse::share(&mut draft.indexes, parent, self, types);
        }
        let layout = draft.finish(Arguments::of_class(parameters), parent);
        Class { partial: layout.partial, layout: Some(Box::new(layout)) }
    }

    fn lay_out_method(self, method: Def) -> Layout {
        let (workspace, types) = (self.workspace, self.workspace.types());
        let own = workspace.own_method(method);
        let takes_all = self.takes_all(method);
        let mut draft = Draft::new(workspace, method);
        draft.read(method, |slot| takes_all || slot.shape(types).has_method_parameter());
        let mut layout = draft.finish(types.arguments_within(own), None);
        layout.base = self.as_base(own.owner).filter(|class| !class.arguments.is_empty());
        layout
    }

    /// Whether a method keeps in its own context even what depends on its class alone.
    fn takes_all(self, method: Def) -> bool {
        is_default_interface_method(self.workspace, method)
    }
}

/// A layout whose bodies are being read. Its sites hold positions in `indexes` so far.
struct Draft<'w> {
    workspace: &'w Workspace,
    owner: Def,
    indexes: Indexes,
    sites: Vec<Site>,
    partial: Option<Partial>,
}

impl<'w> Draft<'w> {
    fn new(workspace: &'w Workspace, owner: Def) -> Self {
        let is_hollow = workspace.identity(owner.module).is_reference_assembly;
        let partial = is_hollow.then_some(Partial::ReferenceAssembly);
        Self { workspace, owner, indexes: Indexes::default(), sites: Vec::new(), partial }
    }

    fn ask(&mut self, slot: Slot) -> u32 {
        self.indexes.insert_full(slot, UNPLACED).0 as u32
    }

    /// Asks for those slots of a method that `belongs` takes.
    ///
    /// An intrinsic is read like any other method: its IL runs wherever a runtime does not replace
    /// it, and a slot that is never used does no harm.
    fn read(&mut self, method: Def, belongs: impl Fn(Slot) -> bool) {
        let workspace = self.workspace;
        if workspace.identity(method.module).is_reference_assembly {
            return;
        }
        let mut request = |offset, slot| {
            if belongs(slot) {
                let index = self.ask(slot);
                self.sites.push(Site { method: method.token, offset, index });
            }
        };
        let scanned = workspace.module(method.module).image().body(method.token).and_then(|body| {
            body.map_or(Ok(()), |body| requests::scan(workspace, method.module, body, &mut request))
        });
        if let Err(damage) = scanned {
            workspace.warn(method.module, WarningKind::Damaged, damage.to_string());
            self.partial = self.partial.max(Some(Partial::UnreadableCode));
        }
    }

    fn finish(self, parameters: Arguments, parent: Option<(Base, &Layout)>) -> Layout {
        let Self { workspace, owner, mut indexes, mut sites, partial } = self;
        let inherited =
            parent.map_or(0, |(_, it)| it.inherited + it.dependencies.slots().len() as u32);
        let mut own = Vec::with_capacity(indexes.len());
        for (&slot, index) in indexes.iter_mut().filter(|(_, index)| **index == UNPLACED) {
            *index = inherited + own.len() as u32;
            own.push(slot);
        }
        sites.iter_mut().for_each(|site| site.index = indexes[site.index as usize]);
        let base = parent.map(|(base, _)| base);
        let base_arguments = base.map_or(TypeList::EMPTY, |base| base.arguments);
        Layout {
            owner,
            parameters,
            base,
            depth: parent.map_or(0, |(_, parent)| parent.depth + 1),
            inherited,
            dependencies: Dependencies::new(workspace, parameters, own, base_arguments),
            sites: sites.into(),
            partial,
            indexes,
        }
    }
}
