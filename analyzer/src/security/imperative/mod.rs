//! Calls of `Demand`, `Assert` and the like, and the permissions that they are made on.

mod constructors;
mod evaluate;
mod frame;

use cilplan_model::permission::{Action, Permission, PermissionSet};
use cilplan_model::{Def, ModuleId, Table, Token};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use self::evaluate::Evaluator;
use crate::Workspace;
use crate::metadata::{Metadata, Text, rows};

/// What an imperative call does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// `Demand`, `Assert`, `Deny` or `PermitOnly`.
    Apply(Action),
    /// `RevertAssert`, `RevertDeny` or `RevertPermitOnly`; or with no action, `RevertAll`.
    Revert(Option<Action>),
    /// Any method of `SecurityContext`, such as `Capture`.
    Context,
}

/// What kind of object a call is made on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Receiver {
    /// A class that derives from `CodeAccessPermission`.
    CodeAccess,
    /// A permission that implements `Demand` itself, as `PrincipalPermission` does.
    NonCas,
    /// A `PermissionSet`.
    Set,
    /// It is known only by an interface, or the method is static.
    Unknown,
}

/// One imperative security call.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SecurityCall {
    /// The method that makes it.
    pub method: Token,
    /// Its IL offset.
    pub offset: u32,
    /// The token of the method that is called.
    pub callee: Token,
    /// What it does.
    pub operation: Operation,
    /// What it is made on.
    pub receiver: Receiver,
    /// The permissions, as far as constants tell. One whose state is computed is opaque, and a set
    /// that is filled elsewhere is unknown.
    pub set: PermissionSet,
}

/// The imperative security calls of a module.
#[derive(Debug, Default)]
pub struct SecurityCalls {
    calls: Vec<SecurityCall>,
    collected: PermissionSet,
}

impl SecurityCalls {
    /// All calls, by method and offset.
    pub fn all(&self) -> &[SecurityCall] {
        &self.calls
    }

    /// The calls that one method makes.
    pub fn by(&self, method: Token) -> &[SecurityCall] {
        let calls = &self.calls[self.calls.partition_point(|call| call.method < method)..];
        &calls[..calls.partition_point(|call| call.method == method)]
    }

    /// What the module adds to any `PermissionSet`, and so what an unknown one may well hold. If it
    /// adds something unknown, that may be any role that it creates and passes on.
    pub fn collected(&self) -> &[Permission] {
        self.collected.permissions()
    }
}

/// What a method of the framework's security classes does.
#[derive(Clone, Copy)]
enum Effect {
    Operation(Operation, Receiver),
    AddToSet,
    /// The constructor of `PrincipalPermission`.
    CreateRole,
    /// `Copy` or `Union`, which give an object of the receiver's class.
    Unite(Receiver),
}

type Effects = FxHashMap<Token, Effect>;

impl Workspace {
    /// The imperative security calls of a module. They are known by name, so they need no references.
    pub fn security_calls(&self, module: ModuleId) -> &SecurityCalls {
        self.module(module).facts(|| {
            let effects = effects(self.module(module).metadata());
            if effects.is_empty() {
                return SecurityCalls::default();
            }
            let file = &**self.module(module).metadata().file();
            // Testing a bit first spares a hash for nearly every instruction.
            let rows: FixedBitSet = effects.keys().map(|token| token.row() as usize).collect();
            let mut evaluator = Evaluator::new(self, module, &effects);
            for method in self.module(module).metadata().tokens(Table::MethodDef) {
                let Ok(Some(body)) = self.module(module).image().body(method) else { continue };
                let mut has_effect = false;
                // What precedes any damage still counts.
                _ = body.skim(file, |_, token, _| {
                    has_effect |=
                        rows.contains(token.row() as usize) && effects.contains_key(&token);
                    Ok(())
                });
                if has_effect {
                    evaluator.run(Def::new(module, method), body);
                }
            }
            evaluator.finish()
        })
    }
}

/// The rows of a module that name a method with an effect.
fn effects(metadata: &Metadata) -> Effects {
    let class_of = |ty: Token| {
        let (namespace, name) = metadata.type_name(ty);
        (namespace == "System.Security" || namespace == "System.Security.Permissions")
            .then_some(name)
    };
    if !metadata.may_name("System.Security") {
        return Effects::default();
    }
    let referenced = metadata
        .rows::<rows::MemberRef>()
        .filter_map(|row| Some((row.token(), effect(class_of(row.parent())?, row.name())?)));
    let classes = metadata.tokens(Table::TypeDef).filter_map(|ty| Some((ty, class_of(ty)?)));
    let defined = classes.flat_map(|(ty, class)| {
        let with_effect =
            move |method| Some((method, effect(class, metadata.member_name(method))?));
        metadata.methods_of(ty).filter_map(with_effect)
    });
    referenced.chain(defined).collect()
}

fn effect(class: Text<'_>, method: Text<'_>) -> Option<Effect> {
    let receiver = match class.as_bytes() {
        b"CodeAccessPermission" => Receiver::CodeAccess,
        b"PrincipalPermission" => Receiver::NonCas,
        b"PermissionSet" | b"NamedPermissionSet" | b"ReadOnlyPermissionSet" => Receiver::Set,
        b"IPermission" | b"IStackWalk" => Receiver::Unknown,
        b"SecurityContext" => {
            return Some(Effect::Operation(Operation::Context, Receiver::Unknown));
        }
        // A reference may name an inherited method by any subclass.
        class
            if class.ends_with(b"Permission")
                && !matches!(method.as_bytes(), b"Copy" | b"Union") =>
        {
            Receiver::CodeAccess
        }
        _ => return None,
    };
    let operation = match method.as_bytes() {
        b"Demand" => Operation::Apply(Action::Demand),
        b"Assert" => Operation::Apply(Action::Assert),
        b"Deny" => Operation::Apply(Action::Deny),
        b"PermitOnly" => Operation::Apply(Action::PermitOnly),
        b"RevertAssert" => Operation::Revert(Some(Action::Assert)),
        b"RevertDeny" => Operation::Revert(Some(Action::Deny)),
        b"RevertPermitOnly" => Operation::Revert(Some(Action::PermitOnly)),
        b"RevertAll" => Operation::Revert(None),
        b"Copy" | b"Union" => return Some(Effect::Unite(receiver)),
        b".ctor" if receiver == Receiver::NonCas => return Some(Effect::CreateRole),
        b"AddPermission" | b"SetPermission" => return Some(Effect::AddToSet),
        _ => return None,
    };
    Some(Effect::Operation(operation, receiver))
}
