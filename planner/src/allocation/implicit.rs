//! What a method allocates with no `newobj`, `newarr` or `box` of its own: the box behind a
//! `constrained.` call, and what its callees allocate. A plan leaves both to the heap.

use cilplan_analyzer::calls::{Callee, Use};
use cilplan_analyzer::il::{Body, ControlFlowGraph, Flow, Opcode, Prefixed};
use cilplan_analyzer::{RowCache, Workspace};
use cilplan_format::allocations::{Reason, Site, Verdict};
use cilplan_model::notation::Notation;
use cilplan_model::{Def, ModuleId, Table, TypeId};

use super::operands::Operands;
use super::site::Allocation;
use super::{Explanation, Step};

/// How many methods are looked at behind one call, the nearest first.
const MOST_CALLEES: usize = 32;

/// The methods by which the core libraries of .NET and Mono have the runtime allocate.
const RUNTIME_ALLOCATORS: [&str; 7] = [
    "FastAllocateString",
    "MemberwiseClone",
    "AllocateUninitializedArray",
    "AllocateArray",
    "CreateInstance",
    "GetUninitializedObject",
    "GetSubArray",
];

/// A call that can allocate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AllocatingCall {
    /// Its IL offset.
    pub offset: u32,
    /// The method that it calls.
    pub callee: Def,
    /// The nearest method that allocates: the callee, or one that it calls in turn.
    pub allocator: Def,
    /// The first thing that this allocates, in terms of its own generic parameters.
    pub ty: TypeId,
}

/// What one method does on the paths that do not end in a `throw`.
#[derive(Default)]
struct Behaviour {
    allocates: Option<TypeId>,
    calls: Vec<(u32, Def)>,
}

struct Cache {
    behaviours: RowCache<Behaviour>,
    allocators: RowCache<Option<(Def, TypeId)>>,
}

/// The calls of a method that are known to allocate, other than to throw or to fill a static field.
/// A call that is dispatched, or whose body cannot be seen, may allocate too.
pub fn allocating_calls(workspace: &Workspace, method: Def) -> Vec<AllocatingCall> {
    let allocating = |&(offset, callee): &(u32, Def)| {
        let allocators = &cache(workspace, callee.module).allocators;
        let found = allocators.get_or_insert_with(callee.token, || allocator(workspace, callee));
        found.map(|(allocator, ty)| AllocatingCall { offset, callee, allocator, ty })
    };
    behaviour(workspace, method).calls.iter().filter_map(allocating).collect()
}

/// The boxes that `constrained.` calls make.
pub(super) fn constrained_boxes(
    workspace: &Workspace,
    method: Def,
    body: &Body<'_>,
) -> impl Iterator<Item = Explanation> {
    body.prefixed().flatten().filter_map(move |instruction| {
        let (ty, callee) = constrained_box(workspace, method.module, &instruction)?;
        let notation = || Notation::csharp(workspace).within(method);
        let (callee, name) = (notation().definition(callee), notation().ty(ty));
        let message =
            format!("boxes it to call `{callee}`, which `{name}` does not implement itself");
        Some(Explanation {
            site: Site::new(instruction.offset, ty, Verdict::Heap(Reason::ConstrainedCall)),
            steps: vec![Step { method, offset: Some(instruction.offset), message }],
        })
    })
}

/// The struct that an instruction boxes, and the method that it inherits (ECMA-335 III.2.1).
fn constrained_box(
    workspace: &Workspace,
    module: ModuleId,
    instruction: &Prefixed<'_>,
) -> Option<(TypeId, Def)> {
    let constraint = instruction.constrained.filter(|_| instruction.opcode == Opcode::Callvirt)?;
    let ty = workspace.resolve_type(module, constraint);
    let own = workspace
        .definition_of(ty, module)
        .filter(|_| workspace.is_value_type(ty) == Some(true))?;
    let named = workspace.resolve_method(module, instruction.token())?;
    let (callee, is_own) = match workspace.dispatch(ty, named).method() {
        Some(found) => (found.def, workspace.owner(found.def) == own),
        None => {
            let name = workspace.metadata(named.def).member_name(named.def.token);
            let is_inherited =
                named.owner == TypeId::OBJECT && workspace.members_named(own, name).count() == 0;
            (named.def, !is_inherited)
        }
    };
    // A reference assembly may leave out an override.
    (!is_own && !workspace.identity(own.module).is_reference_assembly).then_some((ty, callee))
}

fn cache(workspace: &Workspace, module: ModuleId) -> &Cache {
    let module = workspace.module(module);
    let methods = module.metadata().count(Table::MethodDef);
    module
        .facts(|| Cache { behaviours: RowCache::new(methods), allocators: RowCache::new(methods) })
}

fn allocator(workspace: &Workspace, callee: Def) -> Option<(Def, TypeId)> {
    let (mut methods, mut next) = (vec![callee], 0);
    while let Some(&method) = methods.get(next) {
        next += 1;
        let behaviour = behaviour(workspace, method);
        if let Some(ty) = runtime_allocation(workspace, method).or(behaviour.allocates) {
            return Some((method, ty));
        }
        for &(_, callee) in &behaviour.calls {
            if methods.len() < MOST_CALLEES && !methods.contains(&callee) {
                methods.push(callee);
            }
        }
    }
    None
}

fn runtime_allocation(workspace: &Workspace, method: Def) -> Option<TypeId> {
    let name = workspace.metadata(method).member_name(method.token);
    let is_allocator = RUNTIME_ALLOCATORS.iter().any(|it| name == *it)
        && workspace.core_library(method.module) == Some(method.module);
    Some(workspace.signature(method).filter(|_| is_allocator)?.returns)
}

fn behaviour(workspace: &Workspace, method: Def) -> &Behaviour {
    cache(workspace, method.module).behaviours.get_or_insert_with(method.token, || {
        let (module, mut behaviour) = (method.module, Behaviour::default());
        let Some(body) = workspace.runnable_body(method) else { return behaviour };
        let (operands, graph) = (Operands::of(workspace, module), ControlFlowGraph::of(&body));
        for block in graph.blocks().iter().filter(|block| block.exit != Flow::Throw) {
            let fills_static =
                body.block(block).last().is_some_and(|it| it.opcode == Opcode::Stsfld);
            for instruction in body.block(block) {
                if behaviour.allocates.is_none() && !fills_static {
                    behaviour.allocates = match Allocation::at(operands, &instruction) {
                        Some(allocation) => allocation.certain_type(workspace),
                        None => constrained_box(workspace, module, &instruction).map(|it| it.0),
                    };
                }
                let callee = callee(workspace, module, &instruction);
                behaviour.calls.extend(callee.map(|it| (instruction.offset, it)));
            }
        }
        behaviour
    })
}

/// The one method that an instruction runs.
fn callee(workspace: &Workspace, module: ModuleId, instruction: &Prefixed<'_>) -> Option<Def> {
    if !matches!(instruction.opcode, Opcode::Call | Opcode::Callvirt | Opcode::Newobj) {
        return None;
    }
    let constraint = instruction.constrained.map(|ty| workspace.resolve_type(module, ty));
    match workspace.use_of(module, instruction.instruction, constraint)? {
        Use::Call(Callee::Exact(method)) | Use::New(method) => Some(method.def),
        _ => None,
    }
    .filter(|def| def.is_resolved())
}
