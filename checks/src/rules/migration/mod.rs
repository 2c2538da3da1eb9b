//! What becomes of .NET Framework code on modern .NET: it fails open, throws or is harmless.

mod fate;
mod grant_query;
mod harmless_security;
mod ignored_code_access_check;
mod ignored_custom_permission;
mod ignored_principal_permission;
mod ignored_restriction;
mod package;
mod stubbed_permission_logic;
mod throwing;
mod unsupported_call;
mod unsupported_security_call;

use crate::Rule;

pub(super) static RULES: &[&Rule] = &[
    &ignored_principal_permission::RULE,
    &ignored_custom_permission::RULE,
    &unsupported_security_call::RULE,
    &ignored_code_access_check::RULE,
    &ignored_restriction::RULE,
    &stubbed_permission_logic::RULE,
    &grant_query::RULE,
    &unsupported_call::RULE,
    &harmless_security::RULE,
];
