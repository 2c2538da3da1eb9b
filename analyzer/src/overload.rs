//! Signatures as documentation-comment ids spell them (ECMA-334, annex D). Nothing is resolved.

use std::io::Write;

use cilplan_model::notation::{Notation, Overload};
use cilplan_model::{Def, ModuleId, Table, Token};
use smallvec::SmallVec;

use crate::metadata::{Metadata, Text, rows};
use crate::signature::{Builder, Node, Walker};
use crate::{FileNames, Workspace};

/// Operators that can differ in their return type alone.
const CONVERSIONS: [&str; 3] = ["op_Implicit", "op_Explicit", "op_CheckedExplicit"];

impl Workspace {
    /// The documentation-comment id of a type, method or field, which tells overloads apart and
    /// outlives a rebuild. `None` for any other row, and for a damaged signature.
    pub fn member_id(&self, def: Def) -> Option<String> {
        Notation::member_id(self, def)
    }
}

impl Metadata {
    /// The documentation-comment id of a type, method or field that this file defines or names.
    pub fn member_id(&self, token: Token) -> Option<String> {
        Notation::member_id(&FileNames::new(self), Def::new(ModuleId::from_index(0), token))
    }

    pub(crate) fn overload(&self, member: Token) -> Option<Overload> {
        let blob = match member.table()? {
            Table::MethodDef => self.row::<rows::MethodDef>(member).signature(),
            Table::MemberRef => self.row::<rows::MemberRef>(member).signature(),
            _ => return None,
        };
        let mut walker =
            Walker::new(self, Speller { metadata: self, text: Vec::with_capacity(512) });
        let signature = walker.signature(blob).ok()?;
        if signature.header.is_field() {
            return Some(Overload::Field);
        }
        let (&returned, parameters) = signature.terms.split_first()?;
        let speller = &mut walker.builder;
        let start = speller.text.len();
        if signature.generic_arity > 0 {
            speller.numbered("``", signature.generic_arity);
        }
        let mut parameters = SmallVec::<[_; 8]>::from_slice(parameters);
        // `__arglist` is spelled as a last parameter with no name.
        parameters.extend(signature.header.is_vararg().then_some((0, 0)));
        speller.list("(", &parameters, ")");
        if CONVERSIONS.map(Text::from).contains(&self.member_name(member)) {
            speller.push("~");
            speller.repeat(returned);
        }
        Some(Overload::Method(Text::new(&speller.text[start..]).to_str().into_owned()))
    }
}

/// Spells each type at the end of one buffer.
struct Speller<'a> {
    metadata: &'a Metadata,
    text: Vec<u8>,
}

/// Where the spelling of a type starts and ends.
type Span = (usize, usize);

impl Builder for Speller<'_> {
    type Term = Span;
    const ENTERS_SPECS: bool = true;

    fn build(&mut self, node: Node<'_, Span>) -> Span {
        let start = self.text.len();
        match node {
            Node::Primitive(primitive) => {
                self.push("System.");
                self.push(primitive.name());
            }
            Node::Named(token, arguments) => self.named(token, arguments),
            Node::ClassParameter(index) => self.numbered("`", index),
            Node::MethodParameter(index) => self.numbered("``", index),
            Node::Vector(element) => return self.suffixed(element, "[]"),
            Node::Pointer(target) => return self.suffixed(target, "*"),
            Node::ByRef(target) => return self.suffixed(target, "@"),
            Node::Array(element, rank) => {
                // No runtime loads more than 32 dimensions, and a damaged rank must not fill memory.
                let bounds = vec!["0:"; rank.min(33) as usize].join(",");
                return self.suffixed(element, &format!("[{bounds}]"));
            }
            Node::FunctionPointer(types) => {
                self.push("=FUNC:");
                if let Some((&returned, parameters)) = types.split_first() {
                    self.repeat(returned);
                    self.list("(", parameters, ")");
                }
            }
        }
        (start, self.text.len())
    }
}

impl Speller<'_> {
    fn push(&mut self, text: &str) {
        self.text.extend_from_slice(text.as_bytes());
    }

    fn numbered(&mut self, mark: &str, number: u32) {
        _ = write!(self.text, "{mark}{number}");
    }

    fn repeat(&mut self, (start, end): Span) {
        self.text.extend_from_within(start..end);
    }

    /// A type with one part, which is the last that was spelled.
    fn suffixed(&mut self, (start, _): Span, suffix: &str) -> Span {
        self.push(suffix);
        (start, self.text.len())
    }

    fn list(&mut self, open: &str, items: &[Span], close: &str) {
        for (position, &item) in items.iter().enumerate() {
            self.push(if position == 0 { open } else { "," });
            self.repeat(item);
        }
        if !items.is_empty() {
            self.push(close);
        }
    }

    /// `Ns.Outer{A}.Inner{B}`: each level takes as many arguments as its name counts.
    fn named(&mut self, ty: Token, mut arguments: &[Span]) {
        let levels: SmallVec<[_; 4]> = self.metadata.nesting(ty).collect();
        for (outer, &level) in levels.iter().rev().enumerate() {
            let (namespace, name) = self.metadata.type_name(level);
            if outer == 0 {
                self.text.extend_from_slice(namespace.as_bytes());
            }
            if outer > 0 || !namespace.is_empty() {
                self.push(".");
            }
            let (stem, arity) = match arguments {
                [] => (name.as_bytes(), 0),
                _ => split_arity(name),
            };
            let taken = if level == ty { arguments.len() } else { arity.min(arguments.len()) };
            self.text.extend_from_slice(stem);
            self.list("{", &arguments[..taken], "}");
            arguments = &arguments[taken..];
        }
    }
}

/// ``List`1`` as `List` and 1.
fn split_arity(name: Text<'_>) -> (&[u8], usize) {
    let name = name.as_bytes();
    let split = memchr::memrchr(b'`', name)
        .and_then(|at| Some((&name[..at], str::from_utf8(&name[at + 1..]).ok()?.parse().ok()?)));
    split.unwrap_or((name, 0))
}
