//! Where the tokens of one module lead: into a package, or to the framework's surface.
//!
//! Most calls are of the framework, and their names say all that matters, so they are not resolved.

use std::iter::successors;
use std::ops::Range;

use cilplan_analyzer::Workspace;
use cilplan_analyzer::metadata::{Metadata, rows};
use cilplan_model::{Def, ModuleId, Table, Token, Type, limits};
use smallvec::SmallVec;

use super::pointers::passes_pointer;
use super::roots::is_public;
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

impl Extent {
    pub(super) fn stops_at(self, workspace: &Workspace, module: ModuleId) -> bool {
        self == Self::Packages && surface::is_framework(workspace, module)
    }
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
    /// The `TypeSpec` of its class, if that has arguments from packages.
    pub(super) instance: Option<Token>,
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
    pub(super) extent: Extent,
    /// Whether the runtime lets it call what lies behind the surface.
    ignores_access_checks: bool,
    /// For each `AssemblyRef`, whether it leads to the framework.
    is_framework: Vec<Option<bool>>,
    type_refs: Vec<Option<(Home, Sections)>>,
    member_refs: Vec<Option<Callee>>,
    /// For each `TypeSpec` and then each `MethodSpec`, what [`instance`](Self::instance) gives.
    instances: Vec<Option<(Token, Range<u32>)>>,
    /// The classes of packages that those have as arguments.
    pub(super) arguments: Vec<Def>,
}

impl<'w> Operands<'w> {
    pub(super) fn new(workspace: &'w Workspace, module: ModuleId, extent: Extent) -> Self {
        let metadata = workspace.module(module).metadata();
        let rows = |table| metadata.count(table) as usize + 1;
        Self {
            workspace,
            module,
            metadata,
            extent,
            ignores_access_checks: metadata.may_name("IgnoresAccessChecksToAttribute"),
            is_framework: vec![None; rows(Table::AssemblyRef)],
            type_refs: vec![None; rows(Table::TypeRef)],
            member_refs: vec![None; rows(Table::MemberRef)],
            instances: vec![None; rows(Table::TypeSpec) + rows(Table::MethodSpec)],
            arguments: Vec::new(),
        }
    }

    fn leads_to_framework(&mut self, scope: Token) -> bool {
        let (workspace, metadata) = (self.workspace, self.metadata);
        (scope.is(Table::AssemblyRef) && metadata.contains(scope))
            && *self.is_framework[scope.row() as usize].get_or_insert_with(|| {
                let stops_at = |it| it != self.module && self.extent.stops_at(workspace, it);
                surface::covers(&metadata.row::<rows::AssemblyRef>(scope).name().to_str())
                    && workspace.bind(self.module, scope).is_none_or(stops_at)
            })
    }

    /// The class of a `TypeSpec`, and the places in `arguments` of the others that it or a
    /// `MethodSpec` mentions.
    #[inline]
    pub(super) fn instance(&mut self, spec: Token) -> (Token, Range<u32>) {
        let (metadata, is_type) = (self.metadata, spec.is(Table::TypeSpec));
        if !metadata.contains(spec) {
            return (Token::NIL, 0..0);
        }
        let place =
            (spec.row() + if is_type { 0 } else { metadata.count(Table::TypeSpec) }) as usize;
        self.instances[place].clone().unwrap_or_else(|| {
            let mut classes = SmallVec::<[Token; 8]>::new();
            // The runtime refuses a damaged instance too, so nothing runs.
            _ = metadata.classes_in(spec, |class| classes.push(class));
            let head = is_type.then(|| classes.pop()).flatten().unwrap_or(Token::NIL);
            let start = self.arguments.len() as u32;
            for class in classes {
                if let Home::Package(class) = self.home(class) {
                    self.arguments.push(class);
                }
            }
            self.instances[place].insert((head, start..self.arguments.len() as u32)).clone()
        })
    }

    /// Where the code of a resolved class, or of one of its members, lies.
    pub(super) fn home_of(&self, def: Def) -> Home {
        match def.module {
            module if module == self.module => Home::Package(def),
            module if self.extent.stops_at(self.workspace, module) => Home::Framework,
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

    fn find_home(&mut self, class: Token) -> Home {
        if self.leads_to_framework(assembly_of(self.metadata, class)) {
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
        let has_arguments = |it: &Token| it.is(Table::TypeSpec) && !self.instance(*it).1.is_empty();
        let mut callee =
            Callee { instance: Some(row.parent()).filter(has_arguments), ..Callee::default() };
        if class.is(Table::TypeRef) && metadata.contains(class) {
            let sections = &self.type_ref(class).1;
            if !sections.is_empty() {
                callee.effects =
                    SURFACE.line_in(sections, workspace, reference).map_or(&[], |it| &it.value);
            }
        }
        let home = self.home(class);
        if home == Home::Framework && !row.parent().is(Table::ModuleRef) {
            let takes_pointer = passes_pointer(workspace, reference, row.signature());
            callee.makes_span = takes_pointer
                && row.name() == ".ctor"
                && matches!(metadata.type_name(class).1.as_bytes(), b"Span`1" | b"ReadOnlySpan`1");
            callee.passes_pointer = takes_pointer && !callee.makes_span;
            callee.is_unknown = self.ignores_access_checks
                && (workspace.resolve_method(self.module, token))
                    .is_some_and(|it| it.def.is_resolved() && !is_public(workspace, it.def));
            return callee;
        }
        if let Home::Package(class) = home
            && let Some(method) = self.sole_candidate(class, token)
        {
            return Callee { followed: Some(method), ..callee };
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

    /// The one method of a class with the name and the number of arguments of a `MemberRef`. That
    /// spares comparing signatures.
    fn sole_candidate(&self, class: Def, reference: Token) -> Option<Def> {
        let (workspace, shape) = (self.workspace, self.metadata.call_shape(reference)?);
        let metadata = workspace.metadata(class);
        let named = workspace.members_named(class, self.metadata.member_name(reference));
        let mut fitting = named.filter(|it| metadata.call_shape(it.token) == Some(shape));
        fitting.next().filter(|_| fitting.next().is_none())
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
