//! Members that a method names by constants: through reflection, or as an `[UnsafeAccessor]`.

use cilplan_analyzer::calls::{Constant, Constants, Reason, ReflectedTarget, Use};
use cilplan_analyzer::dataflow::Value;
use cilplan_model::{Def, Type, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Summarizer;
use super::body::SurfaceCall;
use crate::capabilities::Capability;
use crate::capabilities::arguments::without_arguments;
use crate::capabilities::operands::{Home, effects_of};
use crate::capabilities::roots::is_public;
use crate::capabilities::site::{Deed, Target};
use crate::capabilities::surface::listing::full_name;
use crate::capabilities::surface::{Action, Effect, SURFACE};

impl Summarizer<'_> {
    /// Follows reflection over constants, and gives the offsets of the calls that it accounts for.
    pub(super) fn reflection(
        &mut self,
        constants: &Constants<'_>,
        calls: &[SurfaceCall],
    ) -> FxHashSet<u32> {
        let reflects = |it: &Effect| matches!(it.action, Action::Invoke | Action::LookUp);
        let calls: Vec<_> = calls.iter().filter(|it| it.effects.iter().any(reflects)).collect();
        if calls.is_empty() {
            return FxHashSet::default();
        }
        let mut is_followed = FxHashMap::default();
        for found in self.workspace.reflected(self.current) {
            let offset = Some(found.offset);
            *is_followed.entry(found.offset).or_insert(true) &= match found.target {
                ReflectedTarget::Found(used) => self.follow(used, Reason::Reflection, offset),
                ReflectedTarget::Missing { class, name } => {
                    self.call_by_name(&class, &name, offset);
                    false
                }
                _ => false,
            };
        }
        // An API that only takes a member, as expression trees do, is as good as that member.
        let is_named = |value: &Value| {
            constants.of(*value).iter().all(|it| match it {
                Constant::Property(class, _) => matches!(**class, Constant::Type(_)),
                _ => matches!(it, Constant::Methods(_) | Constant::Field(_)),
            })
        };
        let is_accounted_for = |offset: &u32| {
            let is_given_member = || {
                constants.flow().step_at(*offset).is_some_and(|it| it.operands.iter().any(is_named))
            };
            is_followed.get(offset).copied().unwrap_or_else(is_given_member)
        };
        calls.iter().map(|it| it.offset).filter(is_accounted_for).collect()
    }

    /// Follows a method with no body, if it is an `[UnsafeAccessor]`.
    pub(super) fn accessor(&mut self) {
        let workspace = self.workspace;
        let Some(accessor) = workspace.unsafe_accessor(self.current) else { return };
        let is_followed = match (accessor.target, &accessor.class) {
            (Some(used), _) => self.follow(used, Reason::UnsafeAccessor, None),
            (None, Constant::MissingType(class)) => {
                self.call_by_name(class, &accessor.name, None);
                false
            }
            (None, &Constant::Type(ty)) => {
                if let Type::Named(class, _) = workspace.types().get(ty) {
                    let class = full_name(workspace.metadata(class), class.token);
                    self.call_by_name(&class, &accessor.name, None);
                }
                false
            }
            _ => false,
        };
        if !is_followed && !accessor.is_field {
            let deed = Deed::Other("stands for a member that cannot be followed");
            self.site(None, Capability::Reflection, Target::Any, deed);
        }
    }

    /// Says whether all that the use can do is thereby known.
    fn follow(&mut self, used: Use, reason: Reason, offset: Option<u32>) -> bool {
        match used {
            Use::Call(callee) => callee.method().is_some_and(|it| self.run(it.def, reason, offset)),
            Use::New(method) => {
                if let Some(class) = self.package_class(method.owner) {
                    self.link(class, reason, offset);
                }
                self.run(method.def, reason, offset)
            }
            Use::Construct(ty) => match self.workspace.default_constructor_of(ty) {
                Some(constructor) => self.follow(Use::New(constructor), reason, offset),
                None => self.follow(Use::Box(ty), reason, offset),
            },
            Use::Box(ty) | Use::Statics(ty) => {
                if let Some(class) = self.package_class(ty) {
                    self.link(class, reason, offset);
                    self.initialize(class, offset);
                }
                true
            }
            _ => true,
        }
    }

    fn package_class(&self, ty: TypeId) -> Option<Def> {
        let class = self.workspace.definition_of(ty, self.current.module)?;
        (self.operands.home_of(class) == Home::Package(class)).then_some(class)
    }

    fn run(&mut self, method: Def, reason: Reason, offset: Option<u32>) -> bool {
        let workspace = self.workspace;
        if !method.is_resolved() {
            // A token names it, which the pass over the instructions has dealt with.
            return method.module == self.current.module;
        }
        match self.operands.home_of(method) {
            Home::Package(_) => {
                self.link(method, reason, offset);
                true
            }
            Home::Framework => {
                self.apply(effects_of(workspace, method), offset, &Deed::Calls(method));
                // Nothing is known of what lies behind the surface.
                is_public(workspace, method)
            }
            Home::Unknown => false,
        }
    }

    fn call_by_name(&mut self, class: &str, name: &str, offset: Option<u32>) {
        for effects in SURFACE.values_by_name(class, name) {
            self.apply(effects, offset, &Deed::CallsByName(format!("{class}::{name}")));
        }
    }

    fn apply(&mut self, effects: &[Effect], offset: Option<u32>, deed: &Deed) {
        for (capability, target) in effects.iter().copied().flat_map(without_arguments) {
            self.site(offset, capability, target, deed.clone());
        }
    }
}
