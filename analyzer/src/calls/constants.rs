//! The constants that reach an operand, with the reflection API evaluated on them.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use cilplan_model::{Def, Field, Method, ModuleId, Table, TypeId};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::reflection::{Api, Call};
use crate::dataflow::{DataFlow, Source, Step, Value};
use crate::il::Opcode;
use crate::metadata::rows;
use crate::{Operand, RowCache, Workspace};

/// How many instructions are followed back from an operand.
const DEEPEST: u32 = 16;

/// The most constants that one operand, or lists of them that one call, is evaluated for.
const MOST_CHOICES: usize = 16;

/// A value that is known before the program runs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Constant {
    /// It is not.
    Unknown,
    /// `null`.
    Null,
    /// An integer, character, Boolean or enum.
    Integer(i64),
    /// A string.
    String(Arc<str>),
    /// An array that the method fills itself.
    Array(Arc<[Constant]>),
    /// A `Type`, in terms of the method's generic parameters.
    Type(TypeId),
    /// A `Type` whose full name is known, but which is not in the files at hand.
    MissingType(Arc<str>),
    /// An `Assembly`.
    Assembly(ModuleId),
    /// A `MethodInfo` or `ConstructorInfo` for one of these overloads.
    Methods(Arc<[Method]>),
    /// One that is not in the files at hand.
    MissingMember {
        /// The full name of its type.
        class: Arc<str>,
        /// Its name.
        name: Arc<str>,
    },
    /// The `PropertyInfo` that a type has for a name.
    Property(Arc<Constant>, Arc<str>),
    /// A `FieldInfo`.
    Field(Field),
}

/// All that a value can be. It is never empty.
pub type Choices = SmallVec<[Constant; 1]>;

/// The constants of one method. They are followed through variables, the reflection API, `static
/// readonly` fields and the locals of a state machine.
pub struct Constants<'w> {
    workspace: &'w Workspace,
    method: Def,
    flow: DataFlow<'w>,
    /// Whether the static constructors of other classes are read. They are not from within one.
    reads_initializers: bool,
    results: RefCell<FxHashMap<u32, Choices>>,
    /// What the method stores in each static field. Taking a field's address stores anything.
    stores: OnceCell<FxHashMap<Def, Vec<Value>>>,
}

/// What each static constructor of a module leaves in the fields that only it can write.
struct Initializers(RowCache<FxHashMap<Def, Choices>>);

impl Workspace {
    /// The constants of a method that has a body. This resolves all its calls, so it is not cheap.
    #[doc(hidden)]
    pub fn constants(&self, method: Def) -> Option<Constants<'_>> {
        Some(Constants {
            workspace: self,
            method,
            flow: self.data_flow(method, &self.runnable_body(method)?),
            reads_initializers: true,
            results: RefCell::default(),
            stores: OnceCell::new(),
        })
    }

    fn initial_value(&self, field: Def) -> Option<Choices> {
        let (module, class) = (self.module(field.module), self.owner(field));
        let known =
            module.facts(|| Initializers(RowCache::new(module.metadata().count(Table::TypeDef))));
        let values = known.0.get_or_insert_with(class.token, || {
            let constants = self.static_constructor(class).and_then(|it| self.constants(it));
            let Some(mut constants) = constants else { return FxHashMap::default() };
            constants.reads_initializers = false;
            let fields =
                module.metadata().fields_of(class.token).map(|it| Def::new(field.module, it));
            let values = fields.filter_map(|it| Some((it, constants.stored(it, 0)?)));
            values.filter(|it| it.1[..] != [Constant::Unknown]).collect()
        });
        values.get(&field).cloned()
    }
}

impl<'w> Constants<'w> {
    /// The operands of the method's instructions.
    pub fn flow(&self) -> &DataFlow<'w> {
        &self.flow
    }

    /// All that an operand can be.
    pub fn of(&self, operand: Value) -> Choices {
        self.evaluate(operand, 0)
    }

    /// Asks something of a call of the reflection API, for each list of arguments that it can have.
    pub(super) fn each_call<T>(
        &self,
        step: Step<'_, '_>,
        depth: u32,
        ask: impl Fn(&Call<'_>, Api) -> T,
    ) -> Option<Vec<T>> {
        let (workspace, module) = (self.workspace, self.method.module);
        if !matches!(step.instruction.opcode, Opcode::Call | Opcode::Callvirt) {
            return None;
        }
        let callee = workspace.resolve_method(module, step.instruction.token())?;
        let api = Api::of(workspace, callee.def)?;
        let mut lists = vec![Vec::new()];
        for &operand in step.operands {
            let mut choices = self.evaluate(operand, depth + 1);
            if lists.len() * choices.len() > MOST_CHOICES {
                choices = smallvec![Constant::Unknown];
            }
            let longer = |list: Vec<Constant>| {
                choices.iter().map(move |it| [&list[..], std::slice::from_ref(it)].concat())
            };
            lists = lists.into_iter().flat_map(longer).collect();
        }
        // On `null` the call throws, and reaches nothing.
        lists.retain(|list| list.first() != Some(&Constant::Null) || !api.needs_receiver());
        let ask = |arguments: &Vec<_>| ask(&Call { workspace, module, callee, arguments }, api);
        Some(lists.iter().map(ask).collect())
    }

    fn evaluate(&self, operand: Value, depth: u32) -> Choices {
        let metadata = self.workspace.metadata(self.method);
        let choices = self.flow.alternatives(operand).into_iter().flat_map(|value| {
            smallvec![match value.source {
                Source::Null => Constant::Null,
                Source::Integer(integer) => Constant::Integer(integer),
                Source::Type(ty) => Constant::Type(ty),
                Source::String(token) if let Ok(text) = metadata.user_string(token) => {
                    Constant::String(text.into())
                }
                Source::Instruction(offset) if depth < DEEPEST => {
                    return self.result(value, offset, depth + 1);
                }
                _ => Constant::Unknown,
            }]
        });
        distinct(choices)
    }

    fn result(&self, value: Value, offset: u32, depth: u32) -> Choices {
        if let Some(known) = self.results.borrow().get(&offset) {
            return known.clone();
        }
        // In a loop, a result can depend on itself.
        self.results.borrow_mut().insert(offset, smallvec![Constant::Unknown]);
        let choices = distinct(self.compute(value, depth).into_iter().flatten());
        self.results.borrow_mut().insert(offset, choices.clone());
        choices
    }

    fn compute(&self, value: Value, depth: u32) -> Option<Choices> {
        let (workspace, module) = (self.workspace, self.method.module);
        let step = self.flow.producer(value)?;
        let token = step.instruction.token();
        match step.instruction.opcode {
            Opcode::Newarr => {
                let element = |value| match &self.evaluate(value, depth)[..] {
                    // Arrays of arrays could double in size with each level.
                    [only] if !matches!(only, Constant::Array(_)) => only.clone(),
                    _ => Constant::Unknown,
                };
                let elements = self.flow.elements(value)?.into_iter().map(element);
                Some(smallvec![Constant::Array(elements.collect())])
            }
            Opcode::Ldtoken => match workspace.resolve(module, token)? {
                Operand::Method(method) => Some(smallvec![Constant::Methods([method].into())]),
                _ => None,
            },
            Opcode::Ldsfld => self.load(workspace.resolve_field(module, token)?, depth),
            _ => self.each_call(step, depth, |call, api| call.result(api)).map(Choices::from_vec),
        }
    }

    fn load(&self, field: Field, depth: u32) -> Option<Choices> {
        let (workspace, metadata) = (self.workspace, self.workspace.metadata(field.def));
        if metadata.member_name(field.def.token) == "EmptyTypes" {
            return Some(smallvec![Constant::Array(Arc::default())]);
        }
        if !field.def.is_resolved() {
            return None;
        }
        let class = workspace.owner(field.def);
        // The constants of a generic class are in terms of its own parameters.
        let flags = metadata.row::<rows::Field>(field.def.token).flags();
        let is_in_scope = class == workspace.owner(self.method)
            || !workspace.types().shape(workspace.own_type(class)).is_open();
        let is_fixed = flags.is_static() && flags.is_init_only();
        if !is_fixed || !is_in_scope || field.owner != workspace.own_type(class) {
            return None;
        }
        match self.reads_initializers {
            true => workspace.initial_value(field.def),
            false => self.stored(field.def, depth),
        }
    }

    /// All that this method stores in a field, unless that is nothing.
    fn stored(&self, field: Def, depth: u32) -> Option<Choices> {
        let stores = self.stores.get_or_init(|| {
            let mut stores = FxHashMap::<Def, Vec<Value>>::default();
            for step in self.flow.steps() {
                let value = match (step.instruction.opcode, step.operands) {
                    (Opcode::Stsfld, &[value]) => value,
                    (Opcode::Ldsflda, _) => Value::UNKNOWN,
                    _ => continue,
                };
                let token = step.instruction.token();
                if let Some(field) = self.workspace.resolve_field(self.method.module, token) {
                    stores.entry(field.def).or_default().push(value);
                }
            }
            stores
        });
        Some(distinct(stores.get(&field)?.iter().flat_map(|&it| self.evaluate(it, depth))))
    }
}

/// Each choice once. Past the limit, and in place of none, there is an unknown one.
fn distinct(choices: impl Iterator<Item = Constant>) -> Choices {
    let mut kept = Choices::new();
    for choice in choices {
        if kept.len() == MOST_CHOICES {
            kept[MOST_CHOICES - 1] = Constant::Unknown;
            break;
        } else if !kept.contains(&choice) {
            kept.push(choice);
        }
    }
    if kept.is_empty() { smallvec![Constant::Unknown] } else { kept }
}
