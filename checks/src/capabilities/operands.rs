//! Where the tokens of one module lead: into a package, or to the framework's surface.
//!
//! Most calls are of the framework, and their names say all that matters, so they are not resolved.

use std::iter::successors;

use cilplan_analyzer::Workspace;
use cilplan_analyzer::metadata::{Metadata, rows};
use cilplan_model::{Def, ModuleId, Table, Token, Type, limits};

use super::pointers::passes_pointer;
use super::surface::listing::{Sections, full_name};
use super::surface::{self, Effect, SURFACE};

/// How far calls are followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// Up to the framework's public surface.
    Packages,
    /// Into the framework too, to audit the classification of its surface.
    Framework,
}

/// Where the code of a class lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Home {
    /// In this class, whose code is followed.
    Package(Def),
    /// In the framework, or in the runtime itself as for an array.
    Framework,
    /// In an assembly that is missing, or of which only the declarations are at hand.
    Unknown,
}

/// What calling a method comes to.
#[derive(Clone, Copy, Default)]
pub(super) struct Callee {
    /// The method, if its code is followed.
    pub(super) followed: Option<Def>,
    /// What the surface says of it.
    pub(super) effects: &'static [Effect],
    pub(super) is_unknown: bool,
    /// Whether it belongs to the framework, and takes or gives a pointer.
    pub(super) passes_pointer: bool,
    /// Whether it is the constructor of a span from a pointer.
    pub(super) makes_span: bool,
}

/// The meanings of one module's references, each worked out when it is first needed.
pub(super) struct Operands<'w> {
    workspace: &'w Workspace,
    module: ModuleId,
    metadata: &'w Metadata,
    extent: Extent,
    /// For each `AssemblyRef`, whether it leads to the framework.
    is_framework: Vec<bool>,
    type_refs: Vec<Option<(Home, Sections)>>,
    member_refs: Vec<Option<Callee>>,
}

impl<'w> Operands<'w> {
    pub(super) fn new(workspace: &'w Workspace, module: ModuleId, extent: Extent) -> Self {
        let metadata = workspace.module(module).metadata();
        let rows = |table| metadata.count(table) as usize + 1;
        let mut operands = Self {
            workspace,
            module,
            metadata,
            extent,
            is_framework: Vec::new(),
            type_refs: vec![None; rows(Table::TypeRef)],
            member_refs: vec![None; rows(Table::MemberRef)],
        };
        let leads_to_framework = |row: rows::AssemblyRef<'_>| {
            surface::covers(&row.name().to_str())
                && workspace.bind(module, row.token()).is_none_or(|it| operands.stops_at(it))
        };
        operands.is_framework = metadata.rows().map(leads_to_framework).collect();
        operands
    }

    fn stops_at(&self, module: ModuleId) -> bool {
        module != self.module
            && self.extent == Extent::Packages
            && surface::is_framework(self.workspace, module)
    }

    /// Where the code of a resolved class, or of one of its members, lies.
    pub(super) fn home_of(&self, def: Def) -> Home {
        match def.module {
            module if module == self.module => Home::Package(def),
            module if self.stops_at(module) => Home::Framework,
            module if self.workspace.identity(module).is_reference_assembly => Home::Unknown,
            _ => Home::Package(def),
        }
    }

    /// Where the code of a `TypeDef` or `TypeRef` lies.
    #[inline]
    pub(super) fn home(&mut self, class: Token) -> Home {
        match class.table().filter(|_| self.metadata.contains(class)) {
            Some(Table::TypeDef) => Home::Package(Def::new(self.module, class)),
            Some(Table::TypeRef) => self.type_ref(class).0,
            _ => Home::Framework,
        }
    }

    fn type_ref(&mut self, class: Token) -> &(Home, Sections) {
        let place = class.row() as usize;
        let known = self.type_refs[place].take().unwrap_or_else(|| {
            (self.find_home(class), SURFACE.sections_of(&full_name(self.metadata, class)))
        });
        self.type_refs[place].insert(known)
    }

    fn find_home(&self, class: Token) -> Home {
        let scope = assembly_of(self.metadata, class);
        if scope.is(Table::AssemblyRef)
            && self.is_framework.get((scope.row() as usize).wrapping_sub(1)) == Some(&true)
        {
            return Home::Framework;
        }
        let workspace = self.workspace;
        match workspace.types().get(workspace.resolve_type(self.module, class)) {
            Type::Named(def, _) if def.is_resolved() => self.home_of(def),
            Type::Primitive(_) => Home::Framework,
            // A facade that the application brings along forwards to a framework that is missing.
            _ if surface::covers(&self.assembly_name(class)) => Home::Framework,
            _ => Home::Unknown,
        }
    }

    /// The name of the assembly that a class is said to be in.
    pub(super) fn assembly_name(&self, class: Token) -> String {
        match assembly_of(self.metadata, class) {
            it if it.is(Table::AssemblyRef) => self.metadata.row::<rows::AssemblyRef>(it).name(),
            _ => self.metadata.name(),
        }
        .to_string()
    }

    /// What calling a `MethodDef` or `MemberRef` comes to.
    #[inline]
    pub(super) fn callee(&mut self, method: Token) -> Callee {
        match method.table().filter(|_| self.metadata.contains(method)) {
            Some(Table::MethodDef) => {
                Callee { followed: Some(Def::new(self.module, method)), ..Callee::default() }
            }
            Some(Table::MemberRef) => {
                self.member_refs[method.row() as usize].unwrap_or_else(|| {
                    let callee = self.member_ref(method);
                    *self.member_refs[method.row() as usize].insert(callee)
                })
            }
            _ => Callee::default(),
        }
    }

    fn member_ref(&mut self, token: Token) -> Callee {
        let (workspace, metadata) = (self.workspace, self.metadata);
        let (reference, row) =
            (Def::new(self.module, token), metadata.row::<rows::MemberRef>(token));
        let class = metadata.member_parent(token);
        let mut callee = Callee::default();
        if class.is(Table::TypeRef) && metadata.contains(class) {
            let sections = &self.type_ref(class).1;
            if !sections.is_empty() {
                callee.effects =
                    SURFACE.line_in(sections, workspace, reference).map_or(&[], |it| &it.value);
            }
        }
        let home = self.home(class);
        if home == Home::Framework && !row.parent().is(Table::ModuleRef) {
            let name = metadata.type_name(class).1;
            let takes_pointer = passes_pointer(workspace, reference, row.signature());
            callee.makes_span = takes_pointer
                && row.name() == ".ctor"
                && (name == "Span`1" || name == "ReadOnlySpan`1");
            callee.passes_pointer = takes_pointer && !callee.makes_span;
            return callee;
        }
        let Some(method) = workspace.resolve_method(self.module, token) else { return callee };
        match method.def.is_resolved().then(|| self.home_of(method.def)) {
            Some(Home::Package(def)) => callee.followed = Some(def),
            // It is inherited from the framework.
            Some(Home::Framework) => callee.effects = effects_of(workspace, method.def),
            _ => callee.is_unknown = true,
        }
        callee
    }
}

/// What the surface says of a method.
pub(super) fn effects_of(workspace: &Workspace, method: Def) -> &'static [Effect] {
    SURFACE.line_of(workspace, method).map_or(&[], |line| &line.value)
}

/// The scope of the outermost class around a `TypeRef`.
fn assembly_of(metadata: &Metadata, class: Token) -> Token {
    let scope =
        |it: &Token| it.is(Table::TypeRef).then(|| metadata.row::<rows::TypeRef>(*it).scope());
    successors(Some(class), scope).take(limits::ENCLOSING_TYPES as usize).last().unwrap_or(class)
}
