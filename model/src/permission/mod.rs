//! Permission sets and their algebra.
//!
//! A [`PermissionSet`] holds at most one [`Permission`] of each class, in a canonical form: two
//! sets that allow the same things are equal, however they were written. Comparisons answer with a
//! [`Truth`], because a custom permission's meaning lies in code that is never run here.
//!
//! ```
//! use cilplan_model::permission::{PermissionSet, SecurityFlags, Truth};
//!
//! let grant = PermissionSet::from_xml(
//!     r#"<PermissionSet>
//!          <IPermission class="SecurityPermission" Flags="Execution, UnmanagedCode"/>
//!        </PermissionSet>"#,
//! )?;
//! let native = PermissionSet::from(SecurityFlags::UnmanagedCode);
//! assert_eq!(native.is_subset_of(&grant), Truth::Yes);
//! assert_eq!(grant.to_string(), "Security(UnmanagedCode, Execution)");
//! # Ok::<(), cilplan_model::permission::Error>(())
//! ```

mod action;
mod attribute;
mod class;
mod describe;
mod error;
mod flags;
mod lattice;
mod levels;
mod named;
mod namespace;
mod opaque;
mod principal;
mod resources;
mod role_check;
mod set;
mod setting;
mod truth;
mod xml;

pub use action::Action;
pub use class::Permission;
pub use error::Error;
pub use flags::{HostResources, ReflectionFlags, SecurityFlags};
pub use levels::{Clipboard, Containment, HostingLevel, IsolatedStorage, Ui, Window};
pub use namespace::{Files, RegistryKeys, Variables};
pub use opaque::Opaque;
pub use principal::{Identity, Principal};
pub use resources::{Access, Resources};
#[doc(hidden)]
pub use role_check::RoleCheck;
pub use set::PermissionSet;
pub use setting::Setting;
pub use truth::Truth;
pub use xml::{XmlPermission, XmlSet, nests_too_deeply};
