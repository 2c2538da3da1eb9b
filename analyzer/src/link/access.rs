//! Who may use what another assembly defines (ECMA-335 I.8.5.3).
//!
//! Within one assembly the compiler has seen both sides, so nothing is checked there.

use std::iter::successors;
use std::sync::OnceLock;

use cilplan_model::{Def, ModuleId, Table, TypeId, limits};

use crate::Workspace;
use crate::metadata::{Visibility, rows};
use crate::resolve::Sought;

/// The assemblies that one assembly names in its attributes.
#[derive(Default)]
struct Trust(OnceLock<Names>);

struct Names {
    /// `InternalsVisibleTo`: each friend's name, and its public key if one is asked for.
    friends: Vec<(String, Option<Vec<u8>>)>,
    /// `IgnoresAccessChecksTo`.
    ignored: Vec<String>,
}

/// The code that uses something.
#[derive(Clone, Copy)]
pub(super) struct User {
    pub(super) module: ModuleId,
    /// Its class. Without one, it is any code of the module.
    pub(super) class: Option<Def>,
}

impl User {
    pub(super) fn of(class: Def) -> Self {
        Self { module: class.module, class: Some(class) }
    }
}

impl Workspace {
    /// Who may use a type, method or field, leaving aside the types around it.
    #[doc(hidden)]
    pub fn visibility(&self, def: Def) -> Visibility {
        match def.token.table() {
            Some(Table::TypeDef) => self.type_flags(def).visibility(),
            Some(Table::Field) => {
                self.metadata(def).row::<rows::Field>(def.token).flags().visibility()
            }
            _ => self.method_flags(def).visibility(),
        }
    }

    /// Who may use a type or member from an assembly that is no friend, given the types around it:
    /// [`Public`](Visibility::Public), [`Protected`](Visibility::Protected), or no one.
    #[doc(hidden)]
    pub fn outside_visibility(&self, def: Def) -> Option<Visibility> {
        self.outwards(def).try_fold(Visibility::Public, |so_far, it| match self.visibility(it) {
            Visibility::Public => Some(so_far),
            other => other.leaves_assembly().then_some(Visibility::Protected),
        })
    }

    /// The type in `ty` or its arguments that `user` may not name.
    pub(super) fn hidden_in(&self, ty: TypeId, user: User) -> Option<Def> {
        let hidden = |def| self.outwards(def).filter(|&it| !self.may_use(it, user)).last();
        (self.named_definition(ty).and_then(hidden))
            .or_else(|| self.types().parts(ty).find_map(|part| self.hidden_in(part, user)))
    }

    /// Whether the visibility of a type or member admits `user`, leaving aside the types around it.
    pub(super) fn may_use(&self, def: Def, user: User) -> bool {
        if def.module == user.module {
            return true;
        }
        let is_friend = || self.is_friend(user.module, def.module);
        let derives = || user.class.is_some_and(|it| self.is_within_heir(it, self.owner(def)));
        let is_admitted = match self.visibility(def) {
            Visibility::Public => true,
            Visibility::ProtectedInternal => is_friend() || derives(),
            Visibility::Protected => derives(),
            Visibility::Internal => is_friend(),
            Visibility::PrivateProtected => is_friend() && derives(),
            Visibility::Private => false,
        };
        is_admitted || self.ignores_access_checks(user.module, def.module)
    }

    /// Whether `user` has `IgnoresAccessChecksTo` for `module`.
    pub(super) fn ignores_access_checks(&self, user: ModuleId, module: ModuleId) -> bool {
        let name = &self.identity(module).name;
        self.trusted_names(user).ignored.iter().any(|it| it.eq_ignore_ascii_case(name))
    }

    /// The name of each friend of a module, and its public key if one is asked for.
    #[doc(hidden)]
    pub fn friends(&self, module: ModuleId) -> &[(String, Option<Vec<u8>>)] {
        &self.trusted_names(module).friends
    }

    pub(super) fn is_friend(&self, user: ModuleId, module: ModuleId) -> bool {
        let metadata = self.module(user).metadata();
        // A module with no manifest does not say which assembly it is part of.
        let (Some(manifest), Some(_)) =
            (metadata.assembly(), self.module(module).metadata().assembly())
        else {
            return true;
        };
        let name = &self.identity(user).name;
        let key = metadata.blob(manifest.public_key()).map_or(&[][..], |blob| blob.rest());
        name.eq_ignore_ascii_case(&self.identity(module).name)
            || self.trusted_names(module).friends.iter().any(|(friend, wanted)| {
                friend.eq_ignore_ascii_case(name) && wanted.as_ref().is_none_or(|it| it == key)
            })
    }

    /// Whether `class` or a type around it derives from `ancestor`, or may.
    fn is_within_heir(&self, class: Def, ancestor: Def) -> bool {
        self.outwards(class).any(|it| self.may_inherit(it, ancestor))
    }

    /// Whether a type has a base class or interface, or has one that is not known.
    pub(super) fn may_inherit(&self, ty: Def, supertype: Def) -> bool {
        if self.is_interface(supertype) {
            let (instances, is_partial) = self.instances_of(ty, supertype);
            is_partial || !instances.is_empty()
        } else {
            self.is_named(supertype, "System", "Object")
                || self
                    .nearest(ty, Sought::Class(supertype))
                    .is_some_and(|it| it.ty != TypeId::OBJECT)
        }
    }

    /// A type or member, then each type around it.
    fn outwards(&self, def: Def) -> impl Iterator<Item = Def> {
        let enclosing = |&it: &Def| {
            let is_outermost = it.token.is(Table::TypeDef) && !self.type_flags(it).is_nested();
            (!is_outermost).then(|| self.owner(it)).filter(|it| !it.token.is_nil())
        };
        successors(Some(def), enclosing).take(limits::ENCLOSING_TYPES as usize)
    }

    fn trusted_names(&self, module: ModuleId) -> &Names {
        self.module(module).facts(Trust::default).0.get_or_init(|| {
            let metadata = self.module(module).metadata();
            let arguments = |class: &'static str| {
                let attributes =
                    metadata.assembly().into_iter().flat_map(|it| metadata.rows_of(it.token()));
                let wanted = ("System.Runtime.CompilerServices".into(), class.into());
                (attributes.filter(move |&it| metadata.attribute_class(it) == wanted))
                    .filter_map(|it| Some(parse_name(&metadata.attribute_string(it)?)))
            };
            Names {
                friends: arguments("InternalsVisibleToAttribute").collect(),
                ignored: arguments("IgnoresAccessChecksToAttribute").map(|it| it.0).collect(),
            }
        })
    }
}

/// The name and public key in `Name, PublicKey=0024...`.
fn parse_name(text: &str) -> (String, Option<Vec<u8>>) {
    let (name, properties) = text.split_once(',').unwrap_or((text, ""));
    let unquoted = |text: &str| text.trim().trim_matches(['"', '\'']).to_owned();
    let key = (properties.split(',').filter_map(|it| it.split_once('=')))
        .find(|(property, _)| property.trim().eq_ignore_ascii_case("PublicKey"))
        .and_then(|(_, digits)| hex::decode(unquoted(digits)).ok());
    (unquoted(name), key)
}
