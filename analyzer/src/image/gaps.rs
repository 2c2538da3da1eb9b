//! The code of a file that can run, but that cannot be decoded.

use cilplan_model::{Table, Token};

use super::Image;
use crate::Damage;
use crate::il::{Body, Handler, OperandKind};
use crate::metadata::BrokenRows;

/// A method, or a class with code, that no analysis sees all of.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Gap {
    /// The method or class.
    pub item: Token,
    /// The IL offset of the first instruction that is unknown, if one is to blame.
    pub offset: Option<u32>,
    /// What is wrong.
    pub damage: Damage,
}

impl Image {
    /// The gaps in its code. Dead code is none, nor is a bad row that no live code depends on.
    pub fn gaps(&self) -> Vec<Gap> {
        let (metadata, rows) = (self.metadata(), BrokenRows::of(self.metadata()));
        let has_body = |method| !matches!(self.body(method), Ok(None));
        let classes = metadata.tokens(Table::TypeDef).filter_map(|class| {
            let damage = rows.check(class, 0).err()?;
            metadata.methods_of(class).any(has_body).then(|| Gap::new(class, None, damage))
        });
        let methods = metadata.tokens(Table::MethodDef).filter_map(|it| self.gap_in(it, &rows));
        classes.chain(methods).collect()
    }

    fn gap_in(&self, method: Token, rows: &BrokenRows<'_>) -> Option<Gap> {
        let body = self.body(method).transpose()?;
        let body = match body.and_then(|body| check_frame(method, body, rows).map(|()| body)) {
            Ok(body) => body,
            Err(damage) => return Some(Gap::new(method, None, damage)),
        };
        // The damage of a row lies in its table, so the instruction that names it is noted.
        let mut blamed = None;
        let skimmed = body.skim(self.metadata().file(), |opcode, token, at| {
            let operand = opcode.operand();
            if !operand.names_row() {
                return Ok(());
            }
            let checked = check_kind(operand, token, at).and_then(|()| rows.check(token, at));
            checked.inspect_err(|damage| blamed = Some((damage.offset(), at)))
        });
        let damage = skimmed.err()?;
        let at = blamed.filter(|it| it.0 == damage.offset()).map_or(damage.offset(), |it| it.1);
        Some(Gap::new(method, Some((at - body.offset()) as u32), damage))
    }
}

impl Gap {
    fn new(item: Token, offset: Option<u32>, damage: Damage) -> Self {
        Self { item, offset, damage }
    }
}

/// Checks all of a method but its instructions.
fn check_frame(method: Token, body: Body<'_>, rows: &BrokenRows<'_>) -> Result<(), Damage> {
    let clauses = body.clauses()?;
    let caught = clauses.iter().filter_map(|clause| match clause.kind {
        Handler::Catch(class) => Some(class),
        _ => None,
    });
    let locals = Some(body.locals()).filter(|it| !it.is_nil());
    [method]
        .into_iter()
        .chain(locals)
        .chain(caught)
        .try_for_each(|it| rows.check(it, body.offset()))
}

#[inline]
fn check_kind(operand: OperandKind, token: Token, at: usize) -> Result<(), Damage> {
    use OperandKind as Kind;
    let fits = match token.table() {
        Some(Table::TypeDef | Table::TypeRef | Table::TypeSpec) => operand == Kind::Type,
        Some(Table::MethodDef | Table::MethodSpec) => operand == Kind::Method,
        Some(Table::Field) => operand == Kind::Field,
        Some(Table::MemberRef) => operand != Kind::Type,
        _ => false,
    };
    if fits || operand == Kind::Token {
        return Ok(());
    }
    Err(Damage::new(format!("token {token} of the wrong table"), at))
}
