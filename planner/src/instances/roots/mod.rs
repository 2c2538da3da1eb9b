//! The instances of a program that Mono's AOT compiler must be told of.

mod found;

use std::io;

use cilplan_analyzer::Workspace;
use cilplan_analyzer::metadata::rows;
use cilplan_format::instances::roots::{ExactSignature, Root, RootCounts, StrongName, ValueType};
use cilplan_format::instances::{Instance, Origin};
use cilplan_model::{Def, Method, ModuleId, Primitive, Table, Token, Type, TypeId, TypeList};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use self::found::Found;
use super::{canonical, search};
use crate::output::Output;

/// Adds the roots of a program, given its list for the sake of what only a recording knows.
pub(super) fn add(entry_point: Def, list: &[Instance], output: Output<'_>) -> io::Result<()> {
    let (workspace, program) = (output.workspace, entry_point.module);
    let (mut methods, is_truncated) = search::exact(workspace, entry_point);
    methods.extend(list.iter().filter(|it| it.origin == Origin::Recorded).map(|it| it.method));
    let mut bodies = FxHashSet::default();
    methods.retain(|&it| bodies.insert(body_of(workspace, it)));
    let known_exactly: FxHashSet<_> = (methods.iter().copied())
        .filter(|&it| !is_inexact(workspace, it))
        .filter_map(|it| canonical::of_method(workspace, it))
        .collect();

    let mut counts = RootCounts { is_truncated, ..RootCounts::default() };
    let (mut found, mut mentions, mut roots) = (Found::new(workspace), Mentions::default(), vec![]);
    for method in methods {
        if canonical::arguments(workspace, method).all(|it| it == TypeId::CANON) {
            counts.shared += 1;
        } else if is_inexact(workspace, method) {
            counts.unknown += u64::from(!known_exactly.contains(&method));
        } else if found.has(program, method) {
            counts.found_by_mono += 1;
        } else if let Some(operands) = mentions.add_call(workspace, method) {
            roots.push(Root { rank: roots.len() as u32, method, operands });
        } else {
            counts.unknown += 1;
        }
    }
    output.add(program, vec![counts])?;
    output.add(program, roots)?;
    mentions.write(output)
}

/// Whether Mono has one body for an instance and for all that differ from it in reference types.
/// A struct rules that out, unless it is a generic one over such arguments, and not `Nullable<T>`.
fn is_shared(workspace: &Workspace, method: Method) -> bool {
    canonical::arguments(workspace, method).all(|it| is_shareable(workspace, it))
}

fn is_shareable(workspace: &Workspace, ty: TypeId) -> bool {
    let is_value_type = |_: &Def| workspace.is_value_type(ty) != Some(false);
    let Some(def) = definition(workspace, ty).filter(is_value_type) else { return true };
    let base = workspace.base_type(def).and_then(|it| definition(workspace, it));
    base.is_some_and(|it| workspace.is_named(it, "System", "Enum"))
        || !workspace.types().arguments_of(ty).is_empty()
            && !workspace.is_named(def, "System", "Nullable`1")
            && workspace.types().parts(ty).all(|it| is_shareable(workspace, it))
}

/// The instance that stands for all with the same code.
fn body_of(workspace: &Workspace, method: Method) -> Method {
    let shared = is_shared(workspace, method).then(|| canonical::of_method(workspace, method));
    shared.flatten().unwrap_or(method)
}

/// Whether Mono needs a reference type of an instance that is not known.
fn is_inexact(workspace: &Workspace, method: Method) -> bool {
    !is_shared(workspace, method) && parts(workspace, method).contains(&TypeId::CANON)
}

fn definition(workspace: &Workspace, ty: TypeId) -> Option<Def> {
    match workspace.types().get(ty) {
        Type::Named(def, _) => Some(def),
        _ => None,
    }
}

/// The types that a method's name is made of, at any depth.
fn parts(workspace: &Workspace, method: Method) -> IndexSet<TypeId, FxBuildHasher> {
    let own = workspace.types().items(method.arguments).iter().copied();
    with_parts(workspace, own.chain([method.owner]))
}

fn with_parts(
    workspace: &Workspace,
    types: impl IntoIterator<Item = TypeId>,
) -> IndexSet<TypeId, FxBuildHasher> {
    let (mut all, mut next): (IndexSet<_, _>, _) = (types.into_iter().collect(), 0);
    while let Some(&ty) = all.get_index(next) {
        all.extend(workspace.types().parts(ty));
        next += 1;
    }
    all
}

/// What the roots name in each module.
#[derive(Default)]
struct Mentions(FxHashMap<ModuleId, Mentioned>);

#[derive(Default)]
struct Mentioned {
    signatures: FxHashMap<Token, ExactSignature>,
    value_types: FxHashSet<Token>,
}

impl Mentions {
    /// Notes all that a call of `method` names, and gives its operands. `None` if any is unknown.
    fn add_call(&mut self, workspace: &Workspace, method: Method) -> Option<TypeList> {
        let operands = operands(workspace, method)?;
        let signature = exact_signature(workspace, method.def)?;
        let named = parts(workspace, method).into_iter().chain(operands.iter().copied());
        for ty in with_parts(workspace, named) {
            let Some(def) = definition(workspace, ty) else { continue };
            let module = self.0.entry(def.module).or_default();
            module.value_types.extend(workspace.is_value_type(ty)?.then_some(def.token));
        }
        signature.runs.iter().for_each(|(_, ty)| _ = self.0.entry(ty.module).or_default());
        self.0.entry(method.def.module).or_default().signatures.insert(signature.token, signature);
        Some(workspace.types().list(&operands))
    }

    fn write(self, output: Output<'_>) -> io::Result<()> {
        for (module, Mentioned { signatures, value_types }) in self.0 {
            let metadata = output.workspace.module(module).metadata();
            let key = metadata.public_key_token(Token::new(Table::Assembly, 1));
            output.add(module, Vec::from_iter(key.map(StrongName)))?;
            output.add(module, signatures.into_values().collect())?;
            output.add(module, value_types.into_iter().map(ValueType).collect())?;
        }
        Ok(())
    }
}

/// A class is not named: Mono would compile all of its methods for the sake of one local.
fn operands(workspace: &Workspace, method: Method) -> Option<Vec<TypeId>> {
    const ADDRESS: TypeId = TypeId::primitive(Primitive::IntPtr);
    let (types, signature) = (workspace.types(), workspace.signature(method.def)?);
    let this = if workspace.is_value_type(method.owner)? { ADDRESS } else { TypeId::CANON };
    let parameters = types.substitute_list(signature.parameters, types.arguments_within(method));
    let operand = |&ty: &TypeId| match types.get(ty) {
        Type::ByRef(_) | Type::Pointer(_) | Type::FunctionPointer(_) => Some(ADDRESS),
        _ => Some(if workspace.is_value_type(ty)? { ty } else { TypeId::CANON }),
    };
    let this = signature.has_this().then_some(Some(this));
    this.into_iter().chain(types.items(parameters).iter().map(operand)).collect()
}

fn exact_signature(workspace: &Workspace, method: Def) -> Option<ExactSignature> {
    let metadata = workspace.metadata(method);
    let blob = metadata.row::<rows::MethodDef>(method.token).signature();
    let (bytes, mut runs, mut at) = (metadata.blob(blob).ok()?.rest(), Vec::new(), 0);
    for (place, token) in metadata.signature_tokens(blob).ok()? {
        let ty = workspace.resolve_type(method.module, token);
        let def = workspace.definition_of(ty, method.module).filter(|it| it.is_resolved())?;
        runs.push((bytes.get(at..place.start)?.to_vec(), def));
        at = place.end;
    }
    Some(ExactSignature { token: method.token, runs, rest: bytes.get(at..)?.to_vec() })
}
