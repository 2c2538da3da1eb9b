//! A plan's roots as an assembly, whose calls make `mono --aot=full` compile them.
//!
//! Each has a method of its own, so one that Mono cannot compile costs no other. None ever runs.

use cilplan_analyzer::il::Opcode;
use cilplan_analyzer::metadata::{Metadata, rows};
use cilplan_format::Plan;
use cilplan_format::instances::roots::{ExactSignature, Root, RootCounts, StrongName, ValueType};
use cilplan_model::notation::Names;
use cilplan_model::{Def, Method, ModuleId, Primitive, Token, Type, TypeId, TypeList, limits};
use cilplan_rewriter::{AssemblyName, Code, Module, Signature};
use rustc_hash::FxHashSet;

const CLASS: &str = "<Roots>";

/// The assembly, and what became of the instances of its plan.
#[derive(Debug)]
pub struct Roots {
    pub bytes: Vec<u8>,
    /// The instances that it calls.
    pub listed: u64,
    /// The others.
    pub left_out: RootCounts,
    /// The programs that have no roots in the plan.
    pub other_programs: u64,
}

/// Why a plan gave no assembly.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Plan(#[from] cilplan_format::Error),
    #[error(transparent)]
    Write(#[from] cilplan_rewriter::Error),
}

impl Roots {
    /// The roots of all programs in a plan, as the assembly `name`. `None` if none has them planned.
    pub fn of(plan: &Plan, name: &str) -> Result<Option<Self>, Error> {
        let mut writer = Writer::new(plan, name);
        let (mut seen, mut left_out, mut listed) = (FxHashSet::default(), RootCounts::default(), 0);
        let (programs, mut other_programs) = (plan.programs()?, 0);
        for &(program, _) in &programs {
            let Some(counts) = plan.record::<RootCounts>(program, 0)? else {
                other_programs += 1;
                continue;
            };
            left_out.shared = left_out.shared.saturating_add(counts.shared);
            left_out.found_by_mono = left_out.found_by_mono.saturating_add(counts.found_by_mono);
            left_out.unknown = left_out.unknown.saturating_add(counts.unknown);
            left_out.is_truncated |= counts.is_truncated;
            let roots = plan.read_records::<Root>(program)?;
            for root in roots.iter().filter(|it| seen.insert(it.method)) {
                match writer.add(root, listed) {
                    Some(()) => listed += 1,
                    None => left_out.unknown = left_out.unknown.saturating_add(1),
                }
            }
        }
        if other_programs == programs.len() as u64 {
            return Ok(None);
        }
        writer.module.renew_mvid()?;
        Ok(Some(Self { bytes: writer.module.finish()?, listed, left_out, other_programs }))
    }

    /// Whether an assembly is one of these.
    pub fn wrote(assembly: &Metadata) -> bool {
        assembly.rows::<rows::TypeDef>().any(|it| it.name() == CLASS)
    }
}

/// Its methods give `None` for what the plan cannot name.
struct Writer<'p> {
    plan: &'p Plan,
    module: Module<'static>,
}

impl<'p> Writer<'p> {
    fn new(plan: &'p Plan, name: &str) -> Self {
        let mut module = Module::library(name);
        let core = module.assembly_ref(AssemblyName::MSCORLIB);
        let object = module.type_ref(core, "System", "Object");
        module.add_class(CLASS, object);
        Self { plan, module }
    }

    /// Only a call counts: Mono compiles nothing for `ldtoken` or `ldftn`.
    fn add(&mut self, root: &Root, number: u64) -> Option<()> {
        let count = u16::try_from(self.plan.types().items(root.operands).len()).ok()?;
        let locals = self.types(Signature::locals(count.into()), root.operands)?;
        let mut code = Code::with_stack(count.max(2));
        (0..count).for_each(|local| _ = code.variable(Opcode::Ldloc, local));
        code.token(Opcode::Call, self.method(root.method)?).op(Opcode::Ldnull).op(Opcode::Throw);

        let signature = Signature::static_method(0).primitive(Primitive::Void);
        let (name, locals) = (format!("Root{number}"), (count > 0).then_some(&locals));
        let method = self.module.add_method(&name, &signature, locals, &code);
        self.module.keep_unoptimized(method);
        Some(())
    }

    fn method(&mut self, Method { def, owner, arguments }: Method) -> Option<Token> {
        let parent = match self.plan.types().get(owner) {
            Type::Named(class, TypeList::EMPTY) => self.type_ref(class, 0)?,
            _ => {
                let owner = self.ty(Signature::default(), owner)?;
                self.module.type_spec(&owner)
            }
        };
        let exact: &ExactSignature = self.plan.record(def.module, def.token.raw()).ok()??;
        let mut signature = Signature::default();
        for (bytes, ty) in &exact.runs {
            signature = signature.bytes(bytes).token(self.type_ref(*ty, 0)?);
        }
        let name = self.plan.row_name(def)?.name;
        let member = self.module.member_ref(parent, &name, &signature.bytes(&exact.rest));
        if arguments.is_empty() {
            return Some(member);
        }
        let count = self.plan.types().items(arguments).len();
        let instantiation = self.types(Signature::instantiation(count), arguments)?;
        Some(self.module.method_spec(member, &instantiation))
    }

    fn types(&mut self, out: Signature, list: TypeList) -> Option<Signature> {
        self.plan.types().items(list).iter().try_fold(out, |out, &ty| self.ty(out, ty))
    }

    fn ty(&mut self, out: Signature, ty: TypeId) -> Option<Signature> {
        match self.plan.types().get(ty) {
            Type::Canon => Some(out.primitive(Primitive::Object)),
            Type::Primitive(primitive) => Some(out.primitive(primitive)),
            Type::Named(def, arguments) => {
                let is_value = self.plan.record::<ValueType>(def.module, def.token.raw()).ok()?;
                let count = self.plan.types().items(arguments).len();
                let out = out.named(self.type_ref(def, 0)?, is_value.is_some(), count);
                self.types(out, arguments)
            }
            Type::Vector(element) => self.ty(out.vector(), element),
            Type::Pointer(target) => self.ty(out.pointer(), target),
            Type::Array(element, rank) => {
                Some(out.array(&self.ty(Signature::default(), element)?, rank))
            }
            _ => None,
        }
    }

    fn type_ref(&mut self, def: Def, depth: u32) -> Option<Token> {
        let row = self.plan.row_name(def).filter(|_| depth < limits::ENCLOSING_TYPES)?;
        let scope = if row.parent.is_nil() {
            self.assembly_ref(def.module)?
        } else {
            self.type_ref(Def::new(def.module, row.parent), depth + 1)?
        };
        Some(self.module.type_ref(scope, &row.namespace, &row.name))
    }

    fn assembly_ref(&mut self, module: ModuleId) -> Option<Token> {
        let manifest = self.plan.manifest(module).ok()?;
        let key = self.plan.record::<StrongName>(module, 0).ok()?.map_or(&[][..], |it| &it.0);
        let name = AssemblyName { name: &manifest.name, version: manifest.version, key };
        Some(self.module.assembly_ref(name))
    }
}
