//! What another release of a library changes for code that was compiled against the first.
//!
//! The old release stands in for all its users: whatever it lets them name, derive from or override
//! is sought in the new one by the loader's own rules.

use cilplan_model::notation::Notation;
use cilplan_model::{Def, Method, ModuleId, Table, TypeId};

use super::references::Link;
use super::shape::LAYOUT;
use super::{Access, Fault, Kind, Lack, Misfit, Misuse, Requirement};
use crate::Workspace;
use crate::metadata::{MethodFlags, Visibility, rows};

/// One difference in what a library offers.
#[derive(Clone, Debug)]
pub struct ApiChange {
    /// The type or member.
    pub subject: Subject,
    /// What has become of it, where that is more than coming or going.
    pub detail: Option<String>,
    /// What a user of the old release can meet with the new one.
    pub exception: Option<&'static str>,
}

/// A type, member or forwarder, as a row of the release that has it.
#[derive(Clone, Copy, Debug)]
pub enum Subject {
    /// Of the new release.
    Added(Def),
    /// Of the old release.
    Removed(Def),
    /// Of the old release.
    Changed(Def),
}

impl Workspace {
    /// How the public and protected parts of a module differ in its successor.
    #[doc(hidden)]
    pub fn api_changes(&self, module: ModuleId, new: &Self, successor: ModuleId) -> Vec<ApiChange> {
        let mut releases = Releases { old: self, new, successor, changes: Vec::new() };
        for ty in self.offered_types(module) {
            releases.follow_type(ty);
        }
        for ty in new.offered_types(successor) {
            let is_new = |ty| new.namesake(ty, self, module).is_none_or(|it| !self.is_offered(it));
            if is_new(ty) && !new.enclosing_type(ty).is_some_and(is_new) {
                releases.add(Subject::Added(ty), None, None);
            }
        }
        releases.changes
    }
}

struct Releases<'w> {
    old: &'w Workspace,
    new: &'w Workspace,
    /// The module of the new release that references to the old one now lead to.
    successor: ModuleId,
    changes: Vec<ApiChange>,
}

impl Releases<'_> {
    fn add(&mut self, subject: Subject, detail: Option<String>, fault: Option<Fault>) {
        let workspace = if matches!(subject, Subject::Added(_)) { self.new } else { self.old };
        self.changes.push(ApiChange {
            subject,
            detail,
            exception: fault.map(|it| it.exception(workspace)),
        });
    }

    fn change(&mut self, old: Def, detail: impl Into<String>, fault: Option<Fault>) {
        self.add(Subject::Changed(old), Some(detail.into()), fault);
    }

    fn follow_type(&mut self, ty: Def) {
        let (old, new, successor) = (self.old, self.new, self.successor);
        let is_kept = |ty| {
            old.namesake(ty, new, successor)
                .is_some_and(|it| it.token.is(Table::TypeDef) && new.is_offered(it))
        };
        if !old.enclosing_type(ty).is_none_or(is_kept) {
            return;
        }
        let Some(now) = old.namesake(ty, new, successor) else {
            return self.add(Subject::Removed(ty), None, Some(Fault::MissingType(ty, ty.module)));
        };
        let is_own = ty.token.is(Table::TypeDef);
        if is_own && now.token.is(Table::ExportedType) {
            let row = new.metadata(now).row::<rows::ExportedType>(now.token);
            let home = Def::new(now.module, row.implementation());
            let name = new.metadata(now).row::<rows::AssemblyRef>(home.token).name();
            let is_missing = matches!(new.link_assembly(home), Link::Broken(_));
            let detail = format!("forwarded to {name}, which was not found; add it with -r");
            self.change(ty, detail, is_missing.then_some(Fault::MissingAssembly(ty)));
        } else if is_own {
            if now.module != successor && old.enclosing_type(ty).is_none() {
                self.change(ty, format!("forwarded to {}", new.identity(now.module).name), None);
            }
            if self.compare_visibility(ty, now, Access::Type) {
                self.compare_types(ty, now);
            }
        } else if now.module == successor && !new.is_offered(now) {
            self.change(ty, "no longer accessible", Some(Fault::Inaccessible(ty, Access::Type)));
        }
    }

    /// Tells whether it is still offered.
    fn compare_visibility(&mut self, was: Def, now: Def, access: Access) -> bool {
        let hidden = Some(Fault::Inaccessible(was, access));
        let is_public =
            |workspace: &Workspace, def| workspace.visibility(def) == Visibility::Public;
        // An inherited member is reached through its heir, wherever it is declared.
        let is_offered = self.new.visibility(now).leaves_assembly();
        match (is_public(self.old, was), is_public(self.new, now)) {
            _ if !is_offered => self.change(was, "no longer accessible", hidden),
            (true, false) => self.change(was, "now protected", hidden),
            (false, true) => {
                let narrowed = Fault::BrokenOverride(was, Misfit::Narrowed);
                self.change(was, "now public", self.is_overridable(was).then_some(narrowed));
            }
            _ => {}
        }
        is_offered
    }

    fn is_overridable(&self, member: Def) -> bool {
        let flags = self.old.method_flags(member);
        flags.is_virtual() && !flags.is_final() && self.old.is_inheritable(self.old.owner(member))
    }

    fn compare_types(&mut self, was: Def, now: Def) {
        let (old, new) = (self.old, self.new);
        if let (Some(kind), Some(other)) = (old.kind(was), new.kind(now))
            && kind != other
        {
            let word = match other {
                Kind::Class => "now a class",
                Kind::ValueType => "now a value type",
                Kind::Interface => "now an interface",
            };
            return self.change(was, word, Some(Fault::ChangedKind(was, kind, Access::Loader)));
        }
        let (before, after) = (old.type_flags(was), new.type_flags(now));
        let is_allocated = old
            .members_named(was, ".ctor".into())
            .any(|it| old.visibility(it) == Visibility::Public);
        let (derived, allocated) =
            (Fault::SealedBase(was), Fault::Misused(was, Misuse::AbstractClass));
        let stored = Fault::Misused(was, Misuse::StoredRefStruct);
        self.compare_flag(
            was,
            "sealed",
            (before.is_sealed(), after.is_sealed()),
            old.is_extensible(was).then_some(derived),
        );
        self.compare_flag(
            was,
            "abstract",
            (before.is_abstract(), after.is_abstract()),
            is_allocated.then_some(allocated),
        );
        self.compare_flag(
            was,
            "a ref struct",
            (old.is_ref_struct(was), new.is_ref_struct(now)),
            Some(stored),
        );
        if let (Some(base), Some(other)) = (old.enum_base(was), new.enum_base(now))
            && base != other
        {
            let detail = format!(
                "now based on {}, while its users pass {} until they are rebuilt",
                other.name(),
                base.name()
            );
            self.change(was, detail, None);
        }
        if before.0 & LAYOUT != 0 && new.has_unplaced_fields(now) {
            let derived = Fault::Misused(was, Misuse::AutoLayoutBase);
            self.change(
                was,
                "no longer has a stated layout",
                old.is_extensible(was).then_some(derived),
            );
        }
        self.compare_supertypes(was, now);
        self.compare_parameters(was, now);
        if after.is_interface() {
            self.find_rival_defaults(was, now);
        }

        let mut obligations = self.new_obligations(was, now);
        for member in old.members(was).filter(|&it| old.is_offered(it)) {
            self.follow_member(member, now);
        }
        for member in new.members(now) {
            if !new.is_offered(member) && !obligations.contains(&member) {
                continue;
            }
            let earlier = old
                .counterpart(was, new, member)
                .filter(|&it| old.visibility(it).leaves_assembly());
            if let Some(inherited) = earlier {
                let flags = new.method_flags(member);
                let seals = flags.is_final() && !flags.is_new_slot() && old.owner(inherited) != was;
                if seals && old.is_inheritable(was) && self.is_overridable(inherited) {
                    let fault = Fault::BrokenOverride(member, Misfit::Sealed);
                    self.add(
                        Subject::Added(member),
                        Some("seals what was inherited".to_owned()),
                        Some(fault),
                    );
                }
            } else {
                let is_owed = obligations.extract_if(.., |it| *it == member).count() > 0;
                let (detail, fault) =
                    ("must be implemented".to_owned(), Fault::Unimplemented(member, Lack::Absent));
                self.add(
                    Subject::Added(member),
                    is_owed.then_some(detail),
                    is_owed.then_some(fault),
                );
            }
        }
        for method in obligations {
            let detail =
                format!("{} must now be implemented", Notation::csharp(new).definition(method));
            self.change(was, detail, Some(Fault::Unimplemented(was, Lack::Absent)));
        }
    }

    /// `fault` is that of gaining the flag. Losing it harms no one.
    fn compare_flag(&mut self, was: Def, name: &str, flags: (bool, bool), fault: Option<Fault>) {
        match flags {
            (false, true) => self.change(was, format!("now {name}"), fault),
            (true, false) => self.change(was, format!("no longer {name}"), None),
            _ => {}
        }
    }

    fn compare_supertypes(&mut self, was: Def, now: Def) {
        let (old, new) = (self.old, self.new);
        let lacking = |(ours, ty): (&Workspace, Def), (theirs, other): (&Workspace, Def)| {
            let is_there = |it| {
                theirs
                    .supertypes(other)
                    .any(|their| ours.type_likeness(it, theirs, their).is_some())
            };
            let is_offered = |it| ours.named_definition(it).is_none_or(|it| ours.is_offered(it));
            Vec::from_iter(ours.supertypes(ty).filter(|&it| is_offered(it) && !is_there(it)))
        };
        for lost in lacking((old, was), (new, now)) {
            let detail =
                format!("no longer inherits {}", Notation::csharp(old).within(was).ty(lost));
            self.change(was, detail, Some(Fault::BrokenOverride(was, Misfit::NotInherited)));
        }
        for gained in lacking((new, now), (old, was)) {
            // What an interface that is not at hand demands cannot be taken to be nothing.
            let is_owed = new.is_interface(now) && new.named_definition(gained).is_none();
            let detail = format!("now inherits {}", Notation::csharp(new).within(now).ty(gained));
            self.change(was, detail, is_owed.then_some(Fault::Unimplemented(was, Lack::Absent)));
        }
    }

    fn new_obligations(&self, was: Def, now: Def) -> Vec<Def> {
        let (old, new) = (self.old, self.new);
        let owed = old.obligations(was);
        if !old.is_extensible(was)
            || owed.iter().any(|it| {
                matches!(
                    old.visibility(it.def),
                    Visibility::Internal | Visibility::PrivateProtected
                )
            })
        {
            return Vec::new();
        }
        let was_owed = |method: &Method| {
            let wanted = new.declaration(method.def).under(new.types().arguments_of(method.owner));
            let name = new.metadata(method.def).member_name(method.def.token);
            let is_alike = |it: &Method| {
                wanted
                    .likeness(old.declaration(it.def).under(old.types().arguments_of(it.owner)))
                    .is_some()
            };
            owed.iter()
                .filter(|it| old.metadata(it.def).member_name(it.def.token) == name)
                .any(is_alike)
        };
        new.obligations(now).iter().filter(|it| !was_owed(it)).map(|it| it.def).collect()
    }

    fn follow_member(&mut self, member: Def, class: Def) {
        let (old, new) = (self.old, self.new);
        let (before, is_field) = (old.method_flags(member), member.token.is(Table::Field));
        let is_override = before.is_virtual() && !before.is_new_slot() && !before.is_static();
        let Some(now) = new.counterpart(class, old, member) else {
            // A base class that is not at hand still has what was overridden.
            let is_inherited = is_override && !new.ancestry(class).is_complete;
            let is_bound = old.constant(member).is_none() && !is_inherited;
            let fault = Fault::MissingMember(member, old.owner(member));
            return self.add(Subject::Removed(member), None, is_bound.then_some(fault));
        };
        if !self.compare_visibility(
            member,
            now,
            if is_field { Access::Field } else { Access::Method },
        ) {
            return;
        }
        if new.owner(now) != class {
            let base = Notation::csharp(new).definition(new.owner(now));
            self.change(member, format!("now inherited from {base}"), None);
        }
        if old.constant(member).is_none()
            && let Some(ty) = self.replaced_type(member, now)
        {
            let detail =
                format!("now has the {} of another assembly", Notation::csharp(old).definition(ty));
            self.change(member, detail, Some(Fault::MissingMember(member, old.owner(member))));
        }
        if is_field {
            return self.compare_fields(member, now);
        }
        let after = new.method_flags(now);
        let misfit = if after.is_virtual() { Misfit::Sealed } else { Misfit::NotVirtual };
        let is_open = |flags: MethodFlags| flags.is_virtual() && !flags.is_final();
        match (is_open(before), is_open(after)) {
            (true, false) if self.is_overridable(member) => {
                self.change(
                    member,
                    "can no longer be overridden",
                    Some(Fault::BrokenOverride(member, misfit)),
                );
            }
            (false, true) if new.owner(now) == class => {
                self.change(member, "can now be overridden", None)
            }
            _ => {}
        }
        let called = Fault::Misused(member, Misuse::AbstractMethod);
        let is_called = old.is_extensible(old.owner(member)) || !before.is_virtual();
        self.compare_flag(
            member,
            "abstract",
            (before.is_abstract(), after.is_abstract()),
            is_called.then_some(called),
        );
        self.compare_parameters(member, now);
    }

    /// A type in a signature that has given way to another of its name, with no forwarder to it.
    fn replaced_type(&self, was: Def, now: Def) -> Option<Def> {
        let (old, new) = (self.old, self.new);
        let (before, after) =
            (old.metadata(was).mentions(was.token), new.metadata(now).mentions(now.token));
        before.iter().zip(&after).find_map(|(before, after)| {
            let ty = old.link_type(Def::new(was.module, before.token)).found()?;
            let named = Def::new(now.module, after.token);
            old.name_path(ty).eq(new.name_path(named)).then_some(())?;
            let home = &old.identity(ty.module).name;
            let is_home = |module: &ModuleId| new.identity(*module).name == *home;
            let through_home = || {
                let references = new.references(self.successor).iter().filter_map(|it| it.found());
                old.namesake(ty, new, references.chain([self.successor]).find(is_home)?)
            };
            let is_kept = match new.link_type(named).found() {
                Some(twin) if is_home(&twin.module) => true,
                // A framework forwards to its own what its packages used to define.
                Some(twin) if ty.module != was.module && new.is_platform(twin.module) => true,
                Some(twin) => through_home() == Some(twin),
                None => ty.module != was.module || through_home().is_some(),
            };
            (!is_kept).then_some(ty)
        })
    }

    /// A class that has both interfaces then has two defaults for one method, and neither is nearer.
    fn find_rival_defaults(&mut self, was: Def, now: Def) {
        let (old, new) = (self.old, self.new);
        let overridden = |workspace: &Workspace, ty| {
            Vec::from_iter(workspace.explicit_overrides(ty).map(|it| it.0.def))
        };
        let earlier = Vec::from_iter(overridden(old, was).into_iter().map(|it| old.member_id(it)));
        for method in
            overridden(new, now).into_iter().filter(|&it| !earlier.contains(&new.member_id(it)))
        {
            let is_rival = |&other: &Def| {
                other != now
                    && new.is_interface(other)
                    && overridden(new, other).contains(&method)
                    && !new.may_inherit(now, other)
                    && !new.may_inherit(other, now)
            };
            if let Some(rival) = new.offered_types(now.module).find(is_rival) {
                let [method, other] =
                    [method, rival].map(|it| Notation::csharp(new).definition(it));
                let fault = Fault::Unimplemented(was, Lack::Ambiguous(was, was));
                self.change(was, format!("now overrides {method}, as {other} does"), Some(fault));
            }
        }
    }

    fn compare_fields(&mut self, was: Def, now: Def) {
        let flags = |workspace: &Workspace, it: Def| {
            workspace.metadata(it).row::<rows::Field>(it.token).flags()
        };
        let (before, after) = (flags(self.old, was), flags(self.new, now));
        if before.is_literal() {
            if self.old.constant(was) != self.new.constant(now) {
                self.change(
                    was,
                    "has another value, and its users keep the old one until they are rebuilt",
                    None,
                );
            }
            return;
        }
        let fault = Fault::Misused(was, Misuse::InstanceField);
        self.compare_flag(
            was,
            "an instance field",
            (!before.is_static(), !after.is_static()),
            Some(fault),
        );
        self.compare_flag(was, "read-only", (before.is_init_only(), after.is_init_only()), None);
    }

    /// Compares the generic parameters of a type or method.
    fn compare_parameters(&mut self, was: Def, now: Def) {
        let (old, new) = (self.old, self.new);
        for (before, after) in old.generic_parameters(was).zip(new.generic_parameters(now)) {
            let name = old.metadata(before).row::<rows::GenericParam>(before.token).name();
            let broken =
                |requirement| Some(Fault::BrokenConstraint(before, TypeId::UNKNOWN, requirement));
            for (requirement, words) in unmatched((new, after), (old, before)) {
                self.change(was, format!("{name} must now be {words}"), broken(requirement));
            }
            for (_, words) in unmatched((old, before), (new, after)) {
                let overridden = self
                    .is_overridable(was)
                    .then_some(Fault::BrokenOverride(was, Misfit::Constrained));
                self.change(was, format!("{name} need no longer be {words}"), overridden);
            }
            if old.variance(before) != new.variance(after) {
                let relied_on = broken(Requirement::Variance).filter(|_| old.variance(before) != 0);
                self.change(was, format!("{name} has another variance"), relied_on);
            }
        }
    }
}

/// What one generic parameter asks and the other does not, each in words.
fn unmatched(
    (ours, parameter): (&Workspace, Def),
    (theirs, other): (&Workspace, Def),
) -> Vec<(Requirement, String)> {
    let is_matched = |requirement| {
        theirs.requirements(other).any(|their| match (requirement, their) {
            (Requirement::Type(a), Requirement::Type(b)) => {
                ours.type_likeness(a, theirs, b).is_some()
            }
            (Requirement::New, Requirement::Struct) => true,
            (a, b) => a == b,
        })
    };
    let words = |requirement| match requirement {
        Requirement::Class => "a class".to_owned(),
        Requirement::Struct => "a struct".to_owned(),
        Requirement::New => "constructible".to_owned(),
        Requirement::Type(bound) => {
            Notation::csharp(ours).within(ours.parameter_owner(parameter)).ty(bound)
        }
        Requirement::NoRefStruct | Requirement::Variance => "no ref struct".to_owned(),
    };
    ours.requirements(parameter).filter(|&it| !is_matched(it)).map(|it| (it, words(it))).collect()
}
