//! What the runtime's loader and compiler would refuse, worked out from metadata alone.
//!
//! The rules are those of CoreCLR, which .NET Framework shares. [`Workspace::link_failures`] applies
//! them to every type and method of a module. The single rules are methods of [`Workspace`] too, so
//! that two versions of a library can be compared by them.
//!
//! A [`Fault`] is certain. Where a file is missing, damaged, or only stands in for the one that
//! will run, there is none.

mod access;
mod assemblies;
mod constraints;
mod failures;
mod loading;
mod mentions;
mod offered;
mod overriding;
mod receivers;
mod references;
mod releases;
mod shape;
mod tokens;

use cilplan_model::{Def, ModuleId, Table, TypeId};

pub use self::assemblies::Refusal;
pub use self::constraints::Requirement;
pub use self::references::Twins;
pub use self::releases::{ApiChange, Subject};
pub use self::shape::Kind;
use crate::Workspace;

/// One thing that is missing, or is not as its user needs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    /// Nothing was found for this `AssemblyRef`.
    MissingAssembly(Def),
    /// The runtime will not take what was found for this `AssemblyRef`.
    RefusedAssembly(Def, Refusal),
    /// This `TypeRef` leads to this module, which lacks the type.
    MissingType(Def, ModuleId),
    /// This `MemberRef` leads to this type, which lacks the member.
    MissingMember(Def, Def),
    /// This type, method or field is hidden from its user.
    Inaccessible(Def, Access),
    /// This type is used as one of a kind that it is not.
    ChangedKind(Def, Kind, Access),
    /// This class is derived from, but sealed.
    SealedBase(Def),
    /// A class that is not abstract has nothing to run for this method.
    Unimplemented(Def, Lack),
    /// An override does not fit this method.
    BrokenOverride(Def, Misfit),
    /// This `GenericParam` does not take this argument.
    BrokenConstraint(Def, TypeId, Requirement),
    /// An instruction or a field cannot use this type or member in the way that it does.
    Misused(Def, Misuse),
}

/// What needs a type or member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// The loader, for a base type, an interface, a field's layout or an override.
    Loader,
    /// An instruction on a type.
    Type,
    /// An instruction on a method.
    Method,
    /// An instruction on a field.
    Field,
}

/// Why a class has nothing to run for a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lack {
    /// Nothing implements it.
    Absent,
    /// An interface has made it abstract again. The class loads, and a call fails.
    Reabstracted,
    /// These two interfaces override it, and neither extends the other. A call fails.
    Ambiguous(Def, Def),
    /// It is called on this class or struct, which does not have its interface.
    Dropped(Def),
}

/// Why a method cannot be overridden as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Misfit {
    /// It is sealed.
    Sealed,
    /// It is not virtual.
    NotVirtual,
    /// Its type is no longer a base class or an interface of the overriding one.
    NotInherited,
    /// It is more accessible than its override.
    Narrowed,
    /// Its override constrains a generic parameter more than it does.
    Constrained,
}

/// A use that a type or member does not allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Misuse {
    /// An abstract class is allocated.
    AbstractClass,
    /// An abstract method is called without dispatch, as by `base.M()`.
    AbstractMethod,
    /// An instance field is used as a static one.
    InstanceField,
    /// A `ref struct` is boxed.
    BoxedRefStruct,
    /// A `ref struct` is an array's element, or a field of what may lie on the heap.
    StoredRefStruct,
    /// A class with no stated layout is the base of one that has one.
    AutoLayoutBase,
}

/// When a fault shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// When the type is loaded.
    Loading,
    /// When the method is compiled or run.
    Running,
    /// When reflection reads an attribute.
    Attribute,
    /// When reflection reads a declaration that the runtime itself never looks into.
    Reflection,
}

/// A fault, and one of the places where it shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failure {
    /// What is wrong.
    pub fault: Fault,
    /// The type, method or field that fails, or the row that carries the attribute.
    pub user: Def,
    /// The IL offset of the first instruction that meets the fault, if it is one.
    pub offset: Option<u32>,
    /// When it fails.
    pub stage: Stage,
    /// The type that the fault keeps from loading, if the user only needs that type.
    pub through: Option<Def>,
}

impl Fault {
    /// Whether a type that has it cannot be loaded at all.
    pub fn stops_loading(self) -> bool {
        !matches!(self, Self::Unimplemented(_, Lack::Reabstracted | Lack::Ambiguous(..)))
    }

    /// The name of the exception that the runtime throws.
    pub fn exception(self, workspace: &Workspace) -> &'static str {
        match self {
            Self::MissingAssembly(_) | Self::RefusedAssembly(_, Refusal::Older) => {
                "FileNotFoundException"
            }
            Self::RefusedAssembly(_, Refusal::ReferenceAssembly)
            | Self::Misused(_, Misuse::AbstractMethod) => "BadImageFormatException",
            Self::RefusedAssembly(..) => "FileLoadException",
            Self::MissingMember(it, _) if workspace.metadata(it).names_field(it.token) => {
                "MissingFieldException"
            }
            Self::ChangedKind(.., Access::Field) => "MissingFieldException",
            Self::MissingMember(..) | Self::ChangedKind(.., Access::Method) => {
                "MissingMethodException"
            }
            Self::BrokenOverride(it, Misfit::NotVirtual)
                if workspace.is_interface(workspace.owner(it)) =>
            {
                "MissingMethodException"
            }
            Self::Inaccessible(_, Access::Type) => "TypeAccessException",
            Self::Inaccessible(_, Access::Method) => "MethodAccessException",
            Self::Inaccessible(_, Access::Field) => "FieldAccessException",
            Self::Unimplemented(_, Lack::Reabstracted | Lack::Dropped(_)) => {
                "EntryPointNotFoundException"
            }
            Self::Unimplemented(_, Lack::Ambiguous(..)) => "AmbiguousImplementationException",
            Self::BrokenConstraint(it, ..)
                if workspace.parameter_owner(it).token.is(Table::MethodDef) =>
            {
                "VerificationException"
            }
            Self::Misused(_, Misuse::AbstractClass) => "InvalidOperationException",
            Self::Misused(_, Misuse::InstanceField | Misuse::BoxedRefStruct) => {
                "InvalidProgramException"
            }
            _ => "TypeLoadException",
        }
    }
}
