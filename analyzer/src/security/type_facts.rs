//! What decoding a blob needs to know of the types that it names.

use std::cell::OnceCell;

use cilplan_model::{Def, ModuleId, Primitive, Type};

use crate::input::Source;
use crate::{Workspace, WorkspaceOptions};

/// What a blob does not say of the types that it names. Each is given by its serialized name.
pub trait TypeFacts {
    /// The integer type under an enum.
    fn enum_base(&self, name: &str) -> Option<Primitive>;

    /// Whether a permission class is known not to derive from `CodeAccessPermission`.
    fn is_non_cas(&self, name: &str) -> bool;
}

/// For decoding a blob with no references at hand.
#[derive(Clone, Copy, Debug)]
pub struct NoReferences;

impl TypeFacts for NoReferences {
    fn enum_base(&self, _: &str) -> Option<Primitive> {
        None
    }

    fn is_non_cas(&self, _: &str) -> bool {
        false
    }
}

/// The references of one file. They are not looked for until a blob names an application's type.
pub struct LazyReferences<'a> {
    source: &'a Source,
    options: &'a WorkspaceOptions,
    workspace: OnceCell<Workspace>,
}

impl<'a> LazyReferences<'a> {
    /// The references of the file at `source`.
    pub fn new(source: &'a Source, options: &'a WorkspaceOptions) -> Self {
        Self { source, options, workspace: OnceCell::new() }
    }

    fn open(&self) -> Option<SeenFrom<'_>> {
        let path = self.source.path();
        let input = self.source.outermost().path();
        let workspace =
            self.workspace.get_or_init(|| Workspace::new(&[input.to_owned()], self.options));
        Some(SeenFrom { workspace, module: workspace.input_at(path)? })
    }
}

impl TypeFacts for LazyReferences<'_> {
    fn enum_base(&self, name: &str) -> Option<Primitive> {
        self.open()?.enum_base(name)
    }

    fn is_non_cas(&self, name: &str) -> bool {
        self.open().is_some_and(|types| types.is_non_cas(name))
    }
}

pub(super) struct SeenFrom<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) module: ModuleId,
}

impl TypeFacts for SeenFrom<'_> {
    fn enum_base(&self, name: &str) -> Option<Primitive> {
        self.workspace.enum_base(self.workspace.find_type_by_name(self.module, name)?)
    }

    fn is_non_cas(&self, name: &str) -> bool {
        let class = self.workspace.find_type_by_name(self.module, name);
        class.and_then(|class| self.workspace.is_code_access_class(class)) == Some(false)
    }
}

impl Workspace {
    /// Whether a class derives from `CodeAccessPermission`, if its ancestors are known that far.
    pub(super) fn is_code_access_class(&self, class: Def) -> Option<bool> {
        self.derives_from(class, "CodeAccessPermission")
    }

    /// The same for any class of `System.Security`.
    pub(super) fn derives_from(&self, class: Def, name: &str) -> Option<bool> {
        let mut ancestors = self.ancestors(self.own_type(class), class.module);
        let derives = ancestors.any(|ancestor| match self.types().get(ancestor.ty) {
            Type::Named(def, _) => self.is_named(def, "System.Security", name),
            _ => false,
        });
        (derives || class.is_resolved() && self.ancestry(class).is_complete).then_some(derives)
    }
}
