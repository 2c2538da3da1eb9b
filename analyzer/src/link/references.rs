//! Whether the type or member that a reference names is there.

use cilplan_model::{Def, ModuleId, Table, Token, Type, TypeId, limits};
use smallvec::SmallVec;

use super::Fault;
use crate::metadata::rows;
use crate::resolve::is_object_method;
use crate::{Operand, RowCache, Workspace};

/// What a reference leads to when its module runs.
#[derive(Clone, Copy)]
pub(super) enum Link<T> {
    Found(T),
    Broken(Fault),
    /// It cannot be told from the files at hand.
    Unknown,
}

impl<T> Link<T> {
    pub(super) fn found(self) -> Option<T> {
        match self {
            Self::Found(found) => Some(found),
            _ => None,
        }
    }
}

/// Two types of one name.
#[derive(Clone, Copy, Debug)]
pub struct Twins {
    /// The one that a member has in its signature.
    pub ty: Def,
    /// The module from which a reference to the member takes the other.
    pub wanted: ModuleId,
    /// The module of `ty`.
    pub found: ModuleId,
}

struct TypeLinks(RowCache<Link<Def>>);

impl Workspace {
    /// Where a `TypeDef` or `TypeRef` leads.
    pub(super) fn link_type(&self, ty: Def) -> Link<Def> {
        let module = self.module(ty.module);
        match ty.token.table().filter(|_| module.metadata().contains(ty.token)) {
            Some(Table::TypeDef) => Link::Found(ty),
            Some(Table::TypeRef) => {
                let links = module
                    .facts(|| TypeLinks(RowCache::new(module.metadata().count(Table::TypeRef))));
                *links.0.get_or_insert_with(ty.token, || self.follow(ty))
            }
            _ => Link::Unknown,
        }
    }

    fn follow(&self, reference: Def) -> Link<Def> {
        let metadata = self.metadata(reference);
        let mut levels: SmallVec<[Token; 4]> = metadata.nesting(reference.token).collect();
        let Some(outermost) = levels.pop() else { return Link::Unknown };
        let missing = |level, home| match self.declares_all_for(home, reference.module) {
            true => Link::Broken(Fault::MissingType(Def::new(reference.module, level), home)),
            false => Link::Unknown,
        };
        let row = metadata.row::<rows::TypeRef>(outermost);
        let mut scope = Def::new(reference.module, row.scope());
        for _ in 0..=limits::FORWARDERS {
            let home = match self.link_scope(scope) {
                Link::Found(home) => home,
                Link::Broken(fault) => return Link::Broken(fault),
                Link::Unknown => break,
            };
            let Some(token) = self.find_row(home, Token::NIL, row.namespace(), row.name()) else {
                return missing(outermost, home);
            };
            let mut found = Def::new(home, token);
            if token.is(Table::ExportedType) {
                let export = self.metadata(found).row::<rows::ExportedType>(token);
                scope = Def::new(home, export.implementation());
                continue;
            }
            for &level in levels.iter().rev() {
                let (namespace, name) = metadata.type_name(level);
                let Some(nested) = self.find_nested(found, namespace, name) else {
                    return missing(level, home);
                };
                found = nested;
            }
            return Link::Found(found);
        }
        Link::Unknown
    }

    fn link_scope(&self, scope: Def) -> Link<ModuleId> {
        match scope.token.table() {
            _ if scope.token.is_nil() || scope.token.is(Table::Module) => Link::Found(scope.module),
            Some(Table::AssemblyRef) => self.link_assembly(scope),
            _ => self.bind(scope.module, scope.token).map_or(Link::Unknown, Link::Found),
        }
    }

    /// The fault of a `MemberRef` whose type is there.
    pub(super) fn missing_member(&self, reference: Def) -> Option<Fault> {
        let found = match self.resolve(reference.module, reference.token)? {
            Operand::Method(method) => method.def,
            Operand::Field(field) => field.def,
            Operand::Type(_) => return None,
        };
        let types_of = |it| self.signature(it).ok_or_else(|| self.field_type(it));
        let has_marks = self.signature(reference).is_some_and(|it| it.has_marks);
        if found.is_resolved() && !has_marks && types_of(reference) == types_of(found) {
            return None;
        }
        let class = self.reference_class(reference)?;
        let is_missing = match found.is_resolved() {
            true => {
                self.twins(reference, found).is_some()
                    && self.is_sure_to_meet(reference.module, found.module)
            }
            false => {
                self.find_member(class, self.declaration(reference)).is_none()
                    && self.knows_all_members(class, reference)
            }
        };
        is_missing.then_some(Fault::MissingMember(reference, class))
    }

    /// Whether a member that was not found cannot be anywhere in `class` or its ancestors.
    fn knows_all_members(&self, class: Def, reference: Def) -> bool {
        let is_readable = |member: Def| match self.metadata(member).names_field(member.token) {
            true => self.field_type(member) != TypeId::UNKNOWN,
            false => self.signature(member).is_some(),
        };
        let name = self.metadata(reference).member_name(reference.token);
        let is_inherited =
            !self.metadata(reference).names_field(reference.token) && name != ".ctor";
        let ancestors = self.ancestors(self.own_type(class), class.module);
        is_readable(reference)
            && ancestors.take(if is_inherited { usize::MAX } else { 1 }).all(|it| match it.def {
                // These have the same members in every core library.
                Some(def) if def != class && self.is_root(def) => true,
                Some(def) => {
                    self.is_sure_to_meet(reference.module, def.module)
                        && self.declares_all_for(def.module, reference.module)
                        && self.members_named(def, name).all(is_readable)
                }
                None => {
                    let is_root =
                        matches!(self.types().get(it.ty), Type::Named(def, _) if self.is_root(def));
                    (it.ty == TypeId::OBJECT || is_root) && !is_object_method(name)
                }
            })
    }

    /// Whether a class, resolved or not, is `object` or `ValueType`.
    pub(super) fn is_root(&self, class: Def) -> bool {
        ["Object", "ValueType"].iter().any(|name| self.is_named(class, "System", name))
    }

    /// A reference assembly leaves out the private parts, which only some users can name.
    fn declares_all_for(&self, module: ModuleId, user: ModuleId) -> bool {
        let is_insider = || {
            self.ignores_access_checks(user, module)
                || self.is_friend(user, module)
                || self.is_platform(module) && self.is_of_framework_vendor(user)
        };
        !self.identity(module).is_reference_assembly || !is_insider()
    }

    /// Packages that replace parts of .NET Framework are friends that its reference assemblies omit.
    fn is_of_framework_vendor(&self, module: ModuleId) -> bool {
        const MICROSOFT: [u8; 8] = [0xB0, 0x3F, 0x5F, 0x7F, 0x11, 0xD5, 0x0A, 0x3A];
        let token = self.module(module).metadata().public_key_token(Token::new(Table::Assembly, 1));
        self.identity(module).name.starts_with("System.") && token == Some(MICROSOFT)
    }

    /// A type in the signature of a reference whose namesake in that of `member` comes from another
    /// assembly. To the runtime they are different types.
    #[doc(hidden)]
    pub fn twins(&self, reference: Def, member: Def) -> Option<Twins> {
        let types_in = |member: Def| -> Vec<(Def, ModuleId)> {
            let mentions = self.metadata(member).mentions(member.token);
            let links = mentions.iter().map(|it| self.link_type(Def::new(member.module, it.token)));
            let with_home = |link| match link {
                Link::<Def>::Found(ty) => Some((ty, ty.module)),
                Link::Broken(Fault::MissingType(ty, home)) => Some((ty, home)),
                _ => None,
            };
            links.filter_map(with_home).collect()
        };
        // Embedded COM types are equivalent by their GUIDs.
        let is_embedded = |ty: Def| {
            let namespace = "System.Runtime.InteropServices";
            self.metadata(ty).attribute(ty.token, namespace, "TypeIdentifierAttribute").is_some()
        };
        let (ours, theirs) = (types_in(reference), types_in(member));
        ours.iter().filter(|it| !theirs.contains(it)).find_map(|&(our, wanted)| {
            let &(ty, found) = theirs.iter().find(|it| self.have_same_name(our, it.0))?;
            let is_elsewhere = self.identity(wanted).name != self.identity(found).name;
            (is_elsewhere && !is_embedded(our) && !is_embedded(ty)).then_some(Twins {
                ty,
                wanted,
                found,
            })
        })
    }
}
