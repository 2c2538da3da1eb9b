//! Summarizing a class: what can run once an object of it is made.

use std::cell::LazyCell;
use std::hash::BuildHasher;
use std::iter::successors;
use std::num::NonZero;
use std::sync::OnceLock;

use cilplan_analyzer::Workspace;
use cilplan_analyzer::calls::Reason;
use cilplan_analyzer::metadata::{Text, Visibility, rows};
use cilplan_model::{Def, ModuleId, Table, Token};
use rustc_hash::FxBuildHasher;

use super::Summarizer;
use crate::capabilities::operands::Home;

/// The virtual methods of `object`.
const OF_EVERY_OBJECT: [&str; 4] = ["ToString", "Equals", "GetHashCode", "Finalize"];

/// The flag that a method has if it is a constructor.
const RUNTIME_SPECIAL_NAME: u32 = 0x1000;

/// How many base classes are looked at. One beyond them counts as the framework's.
const MOST_ANCESTORS: usize = 64;

/// A virtual method with all that override or implement it. Their name stands for them, which
/// spares resolving each override, and errs only by joining slots.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Slot(NonZero<u32>);

impl Slot {
    pub(super) fn named(name: Text<'_>) -> Self {
        Self(NonZero::<u32>::MIN | FxBuildHasher.hash_one(name) as u32)
    }
}

/// The constructors that run without being named, for each class of a module.
#[derive(Default)]
pub(crate) struct Constructors(OnceLock<Vec<Implicit>>);

#[derive(Clone, Copy, Default)]
pub(crate) struct Implicit {
    pub(crate) of_class: Option<Token>,
    pub(super) without_arguments: Option<Token>,
}

impl Constructors {
    pub(crate) fn of(workspace: &Workspace, module: ModuleId) -> &[Implicit] {
        let module = workspace.module(module);
        let metadata = module.metadata();
        let of_class = |class| {
            let methods = metadata.methods_of(class).map(|it| metadata.row::<rows::MethodDef>(it));
            let mut found = Implicit::default();
            for method in methods.filter(|it| it.flags().0 & RUNTIME_SPECIAL_NAME != 0) {
                let token = method.token();
                match method.name().as_bytes() {
                    b".cctor" => found.of_class = Some(token),
                    b".ctor" if metadata.call_shape(token) == Some((1, false)) => {
                        found.without_arguments = Some(token);
                    }
                    _ => {}
                }
            }
            found
        };
        let all = &module.facts(Self::default).0;
        all.get_or_init(|| metadata.tokens(Table::TypeDef).map(of_class).collect())
    }
}

impl Summarizer<'_> {
    /// The framework may call what overrides or implements its own methods. The others wait for a
    /// call of their slot.
    pub(super) fn class(&mut self) {
        let (metadata, class) = (self.metadata, self.current);
        let mut has_foreign_interface = false;
        for row in metadata.rows_of::<rows::InterfaceImpl>(class.token) {
            has_foreign_interface |= !self.make(row.interface(), Reason::Callback, None);
        }
        self.make(metadata.row::<rows::TypeDef>(class.token).extends(), Reason::Callback, None);

        let (workspace, extent) = (self.workspace, self.operands.extent);
        let has_foreign_base = LazyCell::new(|| {
            let chain = successors(Some(class), |&it| workspace.parent_class(it));
            let is_followed =
                |it: &Def| it.module == class.module || !extent.stops_at(workspace, it.module);
            let root = chain.take(MOST_ANCESTORS).take_while(is_followed).last().unwrap_or(class);
            let metadata = workspace.metadata(root);
            let base = metadata.row::<rows::TypeDef>(root.token).extends();
            !matches!(metadata.type_name(base).1.as_bytes(), b"Object" | b"ValueType")
        });
        for token in metadata.methods_of(class.token) {
            let method = metadata.row::<rows::MethodDef>(token);
            let flags = method.flags();
            if flags.is_virtual() {
                let is_callback = has_foreign_interface && flags.visibility() == Visibility::Public
                    || !flags.is_new_slot()
                        && (OF_EVERY_OBJECT.iter().any(|it| method.name() == *it)
                            || *has_foreign_base);
                let reason = if is_callback { Reason::Callback } else { Reason::Dispatch };
                self.link(Def::new(class.module, token), reason, None);
            }
        }
        metadata
            .rows_of::<rows::MethodImpl>(class.token)
            .for_each(|row| self.explicit_override(row));
    }

    fn explicit_override(&mut self, row: rows::MethodImpl<'_>) {
        let metadata = self.metadata;
        let Some(body) = self.operands.callee(row.body()).followed else { return };
        let slot = Slot::named(metadata.member_name(row.declaration()));
        let method = metadata.row::<rows::MethodDef>(row.body());
        let is_of_package = matches!(
            self.operands.home(metadata.member_parent(row.declaration())),
            Home::Package(_)
        );
        // A method has one slot here. A private one needs none for its own name.
        let own = self.summary.slots.get_mut((row.body().row() as usize).wrapping_sub(1));
        match own.filter(|it| **it == Some(Slot::named(method.name()))) {
            Some(own) if is_of_package && method.flags().visibility() == Visibility::Private => {
                *own = Some(slot);
            }
            _ => self.link(body, Reason::Callback, None),
        }
    }
}
