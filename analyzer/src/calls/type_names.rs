//! The types that names such as ``Ns.Pool`1[[Ns.Item, App]][], Lib`` stand for at run time.

use cilplan_model::{ModuleId, Type, TypeId, limits};

use super::Constant;
use crate::Workspace;
use crate::attribute::TypeName;

impl Workspace {
    /// What `Type.GetType` returns to code in `module`.
    pub(super) fn type_named(&self, module: ModuleId, name: &str) -> Constant {
        match self.parse_type(module, name, 0) {
            Some(ty) => Constant::Type(ty),
            None => {
                let name = TypeName::parse(name).name;
                Constant::MissingType(
                    name.split('[').next().unwrap_or(name).replace('+', "/").into(),
                )
            }
        }
    }

    /// The assembly of a simple name among all that `module` references, directly or not.
    pub(super) fn assembly_named(&self, module: ModuleId, name: &str) -> Option<ModuleId> {
        let mut closure = self.closure([module]).into_iter();
        closure.find(|&it| self.identity(it).name.eq_ignore_ascii_case(name))
    }

    fn parse_type(&self, module: ModuleId, text: &str, depth: u32) -> Option<TypeId> {
        let (types, parsed) = (self.types(), TypeName::parse(text));
        if depth > limits::ATTRIBUTE_NESTING {
            return None;
        }
        let element = parsed.name.trim_end_matches("[]");
        let (name, arguments) = match element.split_once('[') {
            Some((name, rest)) => (name, rest.strip_suffix(']')?),
            None => (element, ""),
        };
        let home = parsed.assembly.map_or(Some(module), |it| self.assembly_named(module, it))?;
        let class = self.find_type_by_name(home, name)?;
        let mut ty = self.resolve_type(class.module, class.token);
        if !arguments.is_empty() {
            let argument = |text: &str| {
                let bare =
                    text.strip_prefix('[').and_then(|it| it.strip_suffix(']')).unwrap_or(text);
                // An `[UnsafeAccessorType]` can name the generic parameters of its accessor.
                match (bare.strip_prefix("!!"), bare.strip_prefix('!')) {
                    (Some(number), _) => {
                        Some(types.intern(Type::MethodParameter(number.parse().ok()?)))
                    }
                    (_, Some(number)) => {
                        Some(types.intern(Type::ClassParameter(number.parse().ok()?)))
                    }
                    _ => self.parse_type(module, bare, depth + 1),
                }
            };
            let arguments = split_list(arguments).map(|it| argument(it).unwrap_or(TypeId::UNKNOWN));
            let arguments: Vec<_> = arguments.collect();
            if arguments.len() != self.metadata(class).generic_arity(class.token) as usize {
                return None;
            }
            ty = types.intern(Type::Named(class, types.list(&arguments)));
        }
        let ranks = (parsed.name.len() - element.len()) / "[]".len();
        Some((0..ranks).fold(ty, |ty, _| types.intern(Type::Vector(ty))))
    }
}

/// The parts of a list between the commas that are not inside brackets.
fn split_list(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = TypeName::parse(rest).name;
        let after = rest.trim_start().get(first.len()..)?.trim_start();
        rest = after.strip_prefix(',').unwrap_or(after);
        (!first.is_empty()).then_some(first)
    })
}
