//! The instances that Mono's AOT compiler finds by itself, as far as that is certain.
//!
//! It starts from the closed instances in an assembly's tables. It takes every method of a class
//! that it meets, and follows the direct calls of what it compiles.

use std::collections::VecDeque;

use cilplan_analyzer::Workspace;
use cilplan_analyzer::il::{Body, Opcode};
use cilplan_analyzer::metadata::rows;
use cilplan_model::{Def, Method, ModuleId, Table, TypeId, TypeList, limits};
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::canonical;
use super::{body_of, definition, is_shared, parts};

/// Mono stops at a depth of 32, but it may have come a longer way.
const DEPTH: u32 = 20;
/// What Mono adds to the depth for a class that code refers to.
const CLASS_STEP: u32 = 5;
/// Mono leaves out types that nest much deeper than this.
const NESTING: u32 = 4;
/// A shorter body is inlined, and then has no code of its own.
const INLINED_CODE_BYTES: usize = 20;

/// Of these classes, Mono compiles only the methods that are called directly.
const COLLECTIONS: [&str; 3] = ["List`1", "Dictionary`2", "ReadOnlyCollection`1"];
/// Of these, it compiles none for a struct.
const ASYNC_BUILDERS: [&str; 3] =
    ["AsyncVoidMethodBuilder", "AsyncTaskMethodBuilder", "AsyncTaskMethodBuilder`1"];

pub(super) struct Found<'w> {
    workspace: &'w Workspace,
    images: FxHashMap<ModuleId, FxHashSet<Method>>,
}

impl<'w> Found<'w> {
    pub(super) fn new(workspace: &'w Workspace) -> Self {
        Self { workspace, images: FxHashMap::default() }
    }

    /// Whether an instance is in the image of an assembly that must be loaded before it can run.
    pub(super) fn has(&mut self, program: ModuleId, method: Method) -> bool {
        let (workspace, body) = (self.workspace, body_of(self.workspace, method));
        let named = parts(workspace, method).into_iter().filter_map(|it| definition(workspace, it));
        [program].into_iter().chain(named.map(|def| def.module)).any(|module| {
            self.images.entry(module).or_insert_with(|| image(workspace, module)).contains(&body)
        })
    }
}

fn image(workspace: &Workspace, module: ModuleId) -> FxHashSet<Method> {
    let metadata = workspace.module(module).metadata();
    let mut compiler = Compiler { workspace, work: Work::default() };
    for spec in metadata.tokens(Table::MethodSpec) {
        workspace.resolve_method(module, spec).into_iter().for_each(|it| compiler.add(it, 0));
    }
    for spec in metadata.tokens(Table::TypeSpec) {
        compiler.add_class(workspace.resolve_type(module, spec), 0);
    }
    while let Some((method, depth)) = compiler.work.bodies.pop_front() {
        compiler.follow(method, depth);
    }
    compiler.work.compiled
}

struct Compiler<'w> {
    workspace: &'w Workspace,
    work: Work,
}

#[derive(Default)]
struct Work {
    compiled: FxHashSet<Method>,
    classes: FxHashSet<TypeId>,
    bodies: VecDeque<(Method, u32)>,
}

impl Compiler<'_> {
    fn add(&mut self, method: Method, depth: u32) {
        let shape = self.workspace.types().method_shape(method);
        let is_closed = shape.is_resolved() && !shape.is_open() && shape.nesting() <= NESTING;
        if is_closed
            && canonical::is_listed(self.workspace, method)
            && !self.is_one_of(self.workspace.owner(method.def), &ASYNC_BUILDERS)
            && self.work.compiled.len() < limits::INSTANCES
            && self.work.compiled.insert(body_of(self.workspace, method))
            && depth < DEPTH
        {
            self.work.bodies.push_back((method, depth));
        }
    }

    fn add_class(&mut self, class: TypeId, depth: u32) {
        let (workspace, types) = (self.workspace, self.workspace.types());
        let mut next = Some(class);
        while let Some(owner) = next.filter(|&it| !types.arguments_of(it).is_empty())
            && !types.shape(owner).is_open()
            && types.shape(owner).nesting() <= NESTING
            && self.work.classes.insert(owner)
            && let Some(def) = definition(workspace, owner).filter(|it| it.is_resolved())
        {
            let metadata = workspace.metadata(def);
            if !self.is_one_of(def, &COLLECTIONS) {
                for token in
                    metadata.methods_of(def.token).filter(|&it| metadata.generic_arity(it) == 0)
                {
                    let def = Def::new(def.module, token);
                    self.add(Method { def, owner, arguments: TypeList::EMPTY }, depth + 1);
                }
            }
            let within = types.arguments_within(Method { def, owner, arguments: TypeList::EMPTY });
            next = workspace.base_type(def).map(|base| types.substitute(base, within));
        }
    }

    fn follow(&mut self, caller: Method, depth: u32) {
        let (workspace, types) = (self.workspace, self.workspace.types());
        let Ok(body) = workspace.evidence(caller.def) else { return };
        // Shared code has type variables, and Mono takes only shared methods over those.
        let is_exact = !is_shared(workspace, caller);
        for instruction in body.instructions().map_while(Result::ok) {
            let opcode = instruction.opcode;
            let is_call = matches!(opcode, Opcode::Call | Opcode::Callvirt | Opcode::Newobj);
            let callee =
                is_call.then(|| workspace.resolve_method(caller.def.module, instruction.token()));
            let Some(callee) = callee.flatten().filter(|it| it.def.is_resolved()) else { continue };
            let callee = types.substitute_method(callee, types.arguments_within(caller));
            let row = workspace.metadata(callee.def).row::<rows::MethodDef>(callee.def.token);
            let is_direct = opcode != Opcode::Callvirt || !row.flags().is_virtual();
            let stays_apart = |body: Body<'_>| {
                body.code().len() >= INLINED_CODE_BYTES
                    && !row.impl_flags().is_aggressive_inlining()
            };
            let is_called = is_direct && workspace.evidence(callee.def).is_ok_and(stays_apart);
            if is_called && (is_exact || is_shared(workspace, callee)) {
                self.add(callee, depth + 1);
            }
            let allocates =
                opcode == Opcode::Newobj && workspace.is_value_type(callee.owner) == Some(false);
            if is_exact && (is_called || allocates) {
                self.add_class(callee.owner, depth + CLASS_STEP);
            }
        }
    }

    fn is_one_of(&self, class: Def, names: &[&str]) -> bool {
        let name = self.workspace.metadata(class).type_name(class.token).1;
        names.iter().any(|&it| name == it)
    }
}
