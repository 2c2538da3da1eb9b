//! One pass over a body that follows constants into permissions, and permissions into calls.
//!
//! A permission that reaches an instruction on only some paths is no longer followed. One that is
//! added to a set on any path counts as being in it.

use cilplan_model::permission::{PermissionSet, Setting};
use cilplan_model::{Def, ModuleId, Table, Token, Type, TypeId};
use rustc_hash::FxHashMap;

use super::constructors::{Argument, Object};
use super::frame::Frame;
use super::{Effect, Effects, Operation, Receiver, SecurityCall, SecurityCalls};
use crate::dataflow::{DataFlow, Source, Step, Value};
use crate::il::{Body, Flow, Instruction, Opcode};
use crate::metadata::rows;
use crate::{Signature, Workspace};

/// Evaluates the methods of one module.
pub(super) struct Evaluator<'a> {
    workspace: &'a Workspace,
    module: ModuleId,
    effects: &'a Effects,
    /// For each type, what its static constructor leaves in its fields.
    statics: FxHashMap<Token, FxHashMap<Token, Object>>,
    calls: Vec<SecurityCall>,
    collected: Vec<PermissionSet>,
    escaped_roles: Vec<PermissionSet>,
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(workspace: &'a Workspace, module: ModuleId, effects: &'a Effects) -> Self {
        let (statics, calls, collected, escaped_roles) = Default::default();
        Self { workspace, module, effects, statics, calls, collected, escaped_roles }
    }

    pub(super) fn run(&mut self, method: Def, body: Body<'_>) {
        let flow = self.workspace.data_flow(method, &body);
        let mut frame = self.evaluate(method, &flow);
        self.calls.extend(frame.finish_calls(flow.loops()));
        self.escaped_roles.extend(frame.escaped_roles);
    }

    pub(super) fn finish(mut self) -> SecurityCalls {
        if self.collected.iter().any(PermissionSet::is_unknown) {
            self.collected.extend(self.escaped_roles);
        }
        SecurityCalls { calls: self.calls, collected: self.collected.iter().collect() }
    }

    fn evaluate(&mut self, method: Def, flow: &DataFlow<'_>) -> Frame {
        let is_initializer = self.workspace.metadata(method).member_name(method.token) == ".cctor";
        let mut frame =
            Frame { statics: is_initializer.then(Default::default), ..Frame::default() };
        for step in flow.steps() {
            for &joined in step.operands.iter().filter(|it| matches!(it.source, Source::Join(_))) {
                frame.escape(&flow.alternatives(joined));
            }
            self.step(&mut frame, method, step);
        }
        frame
    }

    fn step(&mut self, frame: &mut Frame, method: Def, step: Step<'_, '_>) {
        use Opcode::*;
        let (at, operands, token) = (&*step.instruction, step.operands, step.instruction.token());
        match (at.opcode, operands) {
            (Dup | Pop | Castclass | Isinst | Ldfld, _) => {}
            (opcode, _) if opcode.flow() == Flow::Conditional || at.variable().is_some() => {}
            (Stfld, _)
                if self
                    .workspace
                    .resolve_field(self.module, token)
                    .is_some_and(|it| self.workspace.is_hoisted_local(it.def)) => {}
            (Ldsfld, _) => self.load_static(frame, at),
            (Stsfld, &[value]) if frame.statics.is_some() => {
                let object = frame.find(value);
                frame.statics.get_or_insert_default().insert(token, object);
            }
            // A delegate counts as called where it is made.
            (Ldftn | Ldvirtftn, _) => {
                if let Some(&Effect::Operation(operation, declared)) = self.effects.get(&token) {
                    let this = operands.first().copied().unwrap_or(Value::UNKNOWN);
                    self.add_call(frame, method, at, operation, (this, declared));
                }
                frame.escape(operands);
            }
            (Call | Callvirt | Newobj, _)
                if let Some(signature) = self.workspace.signature(Def::new(self.module, token)) =>
            {
                match at.opcode {
                    Newobj => self.construct(frame, at, signature, operands),
                    _ => self.call(frame, method, at, signature, operands),
                }
            }
            _ => frame.escape(operands),
        }
    }

    fn call(
        &mut self,
        frame: &mut Frame,
        method: Def,
        at: &Instruction<'_>,
        signature: Signature,
        operands: &[Value],
    ) {
        let (this, arguments) = match operands {
            [this, arguments @ ..] if signature.has_this() => (*this, arguments),
            _ => (Value::UNKNOWN, operands),
        };
        match (self.effects.get(&at.token()), arguments) {
            (Some(&Effect::Operation(operation, declared)), _) => {
                self.add_call(frame, method, at, operation, (this, declared));
            }
            (Some(Effect::AddToSet), &[permission]) => {
                let added = self.object(frame, permission, Receiver::Unknown).set;
                if let Some(set) = frame.find(this) {
                    frame.objects[set].set = frame.objects[set].set.union(&added);
                }
                self.collected.push(added);
            }
            (Some(&Effect::Unite(declared)), others) if signature.returns != TypeId::VOID => {
                let mut united = self.object(frame, this, declared);
                for &other in others {
                    united.set = united.set.union(&self.object(frame, other, united.kind).set);
                }
                frame.allocate(at.offset, united);
            }
            _ => frame.escape(operands),
        }
    }

    /// The receiver comes with the kind of the class that declares the callee.
    fn add_call(
        &self,
        frame: &mut Frame,
        method: Def,
        at: &Instruction<'_>,
        operation: Operation,
        (this, declared): (Value, Receiver),
    ) {
        let object = match operation {
            Operation::Apply(_) => self.object(frame, this, declared),
            _ => Object::unknown(Receiver::Unknown),
        };
        let call = SecurityCall {
            method: method.token,
            offset: at.offset,
            callee: at.token(),
            operation,
            receiver: if declared == Receiver::Unknown { object.kind } else { declared },
            set: object.set,
        };
        frame.calls.push((call, frame.find(this)));
    }

    fn construct(
        &self,
        frame: &mut Frame,
        at: &Instruction<'_>,
        signature: Signature,
        values: &[Value],
    ) {
        let class = self.workspace.resolve_method(self.module, at.token()).map(|it| it.owner);
        let Some(mut object) = class.and_then(|ty| Object::of_type(self.workspace, ty)) else {
            return;
        };
        if !object.is_derived_set {
            let types = self.workspace.types().items(signature.parameters);
            let arguments: Vec<_> =
                types.iter().zip(values).map(|(&ty, &it)| self.constant(ty, it)).collect();
            object.construct(&arguments);
        }
        match values {
            &[value]
                if object.kind == Receiver::Set
                    && !object.is_derived_set
                    && let Some(copied) = frame.find(value) =>
            {
                object.set = frame.objects[copied].set.clone();
            }
            _ => frame.escape(values),
        }
        frame.allocate(at.offset, object);
    }

    fn constant(&self, ty: TypeId, value: Value) -> Argument<'static> {
        let name = match self.workspace.types().get(ty) {
            Type::Named(def, _) => self.workspace.metadata(def).type_name(def.token).1.to_string(),
            _ => String::new(),
        };
        let metadata = self.workspace.module(self.module).metadata();
        let value = match value.source {
            Source::Null => Some(Setting::Null),
            Source::Integer(number) => Some(Setting::Integer(number)),
            Source::String(token) => metadata.user_string(token).ok().map(Setting::from),
            _ => None,
        };
        (name, value)
    }

    /// What a value is as a permission or a set, given that it is at least of this kind.
    fn object(&self, frame: &Frame, value: Value, kind: Receiver) -> Object {
        let known = match frame.find(value) {
            Some(id) => Some(frame.objects[id].clone()),
            None => Object::of_type(self.workspace, value.ty),
        };
        known.unwrap_or_else(|| Object::unknown(kind))
    }

    fn load_static(&mut self, frame: &mut Frame, at: &Instruction<'_>) {
        // One static constructor never runs another, so evaluation cannot recurse.
        if let Some(fields) = &frame.statics {
            frame.results.extend(fields.get(&at.token()).and_then(|&id| Some((at.offset, id?))));
        } else if let Some(object) = self.initial_value(at.token()) {
            frame.allocate(at.offset, object);
        }
    }

    /// What a static constructor leaves in a read-only field of this module.
    fn initial_value(&mut self, field: Token) -> Option<Object> {
        let (workspace, def) = (self.workspace, Def::new(self.module, field));
        let flags = workspace.metadata(def).row::<rows::Field>(field).flags();
        if !field.is(Table::Field) || !flags.is_init_only() {
            return None;
        }
        let owner = workspace.owner(def);
        if !self.statics.contains_key(&owner.token) {
            let initializer = workspace.static_constructor(owner)?;
            let body = workspace.evidence(initializer).ok()?;
            let frame = self.evaluate(initializer, &workspace.data_flow(initializer, &body));
            let objects = frame.statics.iter().flatten().filter_map(|(&field, &id)| {
                // An empty one must be filled somewhere else.
                Some(&frame.objects[id?])
                    .filter(|it| !it.set.is_empty())
                    .map(|it| (field, it.clone()))
            });
            self.statics.insert(owner.token, objects.collect());
        }
        self.statics.get(&owner.token)?.get(&field).cloned()
    }
}
