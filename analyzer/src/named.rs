//! What generic instances name, for passes that cannot afford to resolve it all.

use cilplan_model::{Table, Token};

use crate::Damage;
use crate::metadata::{Metadata, rows};
use crate::signature::{Builder, Node, Walker};

/// Shows each class that a type mentions to a visitor, inner ones first.
struct Classes<F>(F);

impl<F: FnMut(Token)> Builder for Classes<F> {
    type Term = ();
    const ENTERS_SPECS: bool = true;

    fn build(&mut self, node: Node<'_, ()>) {
        if let Node::Named(class, _) = node {
            self.0(class);
        }
    }
}

#[doc(hidden)]
impl Metadata {
    /// Shows `visit` each `TypeDef` and `TypeRef` in the blob of a `TypeSpec` or `MethodSpec`,
    /// inner ones first.
    pub fn classes_in(&self, spec: Token, visit: impl FnMut(Token)) -> Result<(), Damage> {
        let mut walker = Walker::new(self, Classes(visit));
        match spec.is(Table::TypeSpec) {
            true => walker.type_spec(spec),
            false => walker.signature(self.row::<rows::MethodSpec>(spec).instantiation()).map(drop),
        }
    }
}
