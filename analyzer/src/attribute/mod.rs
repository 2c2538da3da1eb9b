//! Custom attributes: finding them, and decoding their arguments (ECMA-335 II.23.3).

mod type_name;
mod value;

use cilplan_model::{Def, ModuleId, Primitive, Table, Token, Type, TypeId};
use rustc_hash::FxHashMap;

pub use self::type_name::TypeName;
pub use self::value::{NamedArgument, Value};
use self::value::{ValueReader, ValueType};
pub(crate) use self::value::{named_arguments, serialized_string};
use crate::metadata::{Metadata, Text, rows};
use crate::{Damage, Workspace};

const PROLOG: usize = 2;

/// The arguments of a custom attribute.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AttributeArguments {
    /// The arguments of its constructor.
    pub fixed: Vec<Value>,
    /// The fields and properties that it sets.
    pub named: Vec<NamedArgument>,
}

impl Metadata {
    /// The namespace and name of an attribute's class.
    pub fn attribute_class(&self, attribute: rows::CustomAttribute<'_>) -> (Text<'_>, Text<'_>) {
        self.type_name(self.member_parent(attribute.constructor()))
    }

    /// The first attribute of a class, in any assembly, that `owner` carries.
    pub fn attribute(
        &self,
        owner: Token,
        namespace: &str,
        name: &str,
    ) -> Option<rows::CustomAttribute<'_>> {
        self.rows_of(owner)
            .find(|&row| self.attribute_class(row) == (namespace.into(), name.into()))
    }

    /// The rows that carry an attribute of a class, sorted. With no namespace, any will do.
    pub fn attribute_owners(&self, namespace: Option<&str>, name: &str) -> Vec<Token> {
        if !self.may_name(name) {
            return Vec::new();
        }
        let mut constructors = FxHashMap::default();
        let mut owners: Vec<Token> = (self.rows::<rows::CustomAttribute>())
            .filter(|&row| {
                *constructors.entry(row.constructor()).or_insert_with(|| {
                    let class = self.attribute_class(row);
                    class.1 == name && namespace.is_none_or(|namespace| class.0 == namespace)
                })
            })
            .map(|row| row.parent())
            .collect();
        owners.sort_unstable();
        owners.dedup();
        owners
    }

    /// The first argument of an attribute whose constructor is known to take a string first.
    pub(crate) fn attribute_string(&self, attribute: rows::CustomAttribute<'_>) -> Option<String> {
        let mut reader = self.blob(attribute.value()).ok()?.after(PROLOG, "attribute").ok()?;
        serialized_string(&mut reader).ok()?
    }
}

impl Workspace {
    /// Decodes all arguments of a custom attribute. The enums among them must be resolvable.
    pub fn attribute_arguments(
        &self,
        module: ModuleId,
        attribute: rows::CustomAttribute<'_>,
    ) -> Result<AttributeArguments, Damage> {
        let blob = self.module(module).metadata().blob(attribute.value())?;
        if blob.is_empty() {
            return Ok(AttributeArguments { fixed: Vec::new(), named: Vec::new() });
        }
        let unknown = || blob.damage("attribute with an unknown type of argument");
        let signature = self.signature(Def::new(module, attribute.constructor()));
        let constructor =
            self.resolve_method(module, attribute.constructor()).ok_or_else(unknown)?;
        let arguments = self.types().arguments_within(constructor);
        let mut widths = |name: &str| self.enum_base(self.find_type_by_name(module, name)?);
        let mut reader = blob.after(PROLOG, "attribute")?;
        let mut values = ValueReader { reader: &mut reader, widths: &mut widths };

        let mut fixed = Vec::new();
        for &parameter in self.types().items(signature.ok_or_else(unknown)?.parameters) {
            let ty = self.value_type(self.types().substitute(parameter, arguments));
            fixed.push(values.value(&ty.ok_or_else(unknown)?, 0)?);
        }
        let count: u16 = reader.read("attribute")?;
        Ok(AttributeArguments {
            fixed,
            named: named_arguments(&mut reader, count.into(), &mut widths)?,
        })
    }

    /// The integer type under an enum. `None` for anything else.
    pub fn enum_base(&self, ty: Def) -> Option<Primitive> {
        let Type::Named(base, _) = self.types().get(self.base_type(ty)?) else { return None };
        let metadata = self.module(ty.module).metadata();
        let is_instance = |&field: &Token| !metadata.row::<rows::Field>(field).flags().is_static();
        let field = metadata.fields_of(ty.token).find(is_instance)?;
        match self.types().get(self.field_type(Def::new(ty.module, field))) {
            Type::Primitive(primitive) if self.is_named(base, "System", "Enum") => Some(primitive),
            _ => None,
        }
    }

    /// Finds a type by the name that an attribute has for it, in `module` or its references.
    #[doc(hidden)]
    pub fn find_type_by_name(&self, module: ModuleId, name: &str) -> Option<Def> {
        let name = TypeName::parse(name);
        let metadata = self.module(module).metadata();
        let find_in = |home: ModuleId| {
            let mut path = name.path();
            let outermost = path.next()?;
            let (namespace, simple) = outermost.rsplit_once('.').unwrap_or(("", &outermost));
            let outermost = self.find_type(home, namespace.into(), simple.into())?;
            path.try_fold(outermost, |ty, nested| {
                self.find_nested(ty, "".into(), (&*nested).into())
            })
        };
        let is =
            |text: Text<'_>, wanted: &str| text.as_bytes().eq_ignore_ascii_case(wanted.as_bytes());
        match name.assembly {
            None => find_in(module).or_else(|| find_in(self.core_library(module)?)),
            Some(assembly) if is(metadata.name(), assembly) => find_in(module),
            Some(assembly) => {
                let mut references = metadata.rows::<rows::AssemblyRef>();
                let reference = references.find(|row| is(row.name(), assembly))?;
                find_in(self.bind(module, reference.token())?)
            }
        }
    }

    fn value_type(&self, ty: TypeId) -> Option<ValueType> {
        Some(match self.types().get(ty) {
            Type::Primitive(Primitive::Object) => ValueType::Boxed,
            Type::Primitive(primitive) => ValueType::Primitive(primitive),
            Type::Vector(element) => ValueType::Array(Box::new(self.value_type(element)?)),
            Type::Named(def, _) if self.is_named(def, "System", "Type") => ValueType::Type,
            Type::Named(def, _) if def.token.is(Table::TypeDef) => {
                ValueType::Primitive(self.enum_base(def)?)
            }
            _ => return None,
        })
    }
}
