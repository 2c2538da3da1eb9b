//! Mistakes in code access security, where it is still enforced.

mod demand_cannot_fail;
mod deny_or_permit_only;
mod exposed_field;
mod exposed_link_demand;
mod exposed_suppression;
mod facts;
mod link_demands;
mod method_weakens_type;
mod misplaced_action;
mod missing_inheritance_demand;
mod non_cas_assert;
mod override_link_demand;
mod overrides;
mod transparency;
mod transparency_mismatch;
mod undecodable_security_blob;
mod unsecured_assert;
mod unsecured_serialization;
mod useless_inheritance_demand;
mod value_type_demand;

pub(super) use self::facts::with_owners;
use crate::Rule;

pub(super) static TRANSPARENCY_RULES: &[&Rule] = &[&transparency_mismatch::RULE];

pub(super) static RULES: &[&Rule] = &[
    &missing_inheritance_demand::RULE,
    &exposed_field::RULE,
    &exposed_link_demand::RULE,
    &method_weakens_type::RULE,
    &useless_inheritance_demand::RULE,
    &exposed_suppression::RULE,
    &unsecured_serialization::RULE,
    &unsecured_assert::RULE,
    &deny_or_permit_only::RULE,
    &value_type_demand::RULE,
    &override_link_demand::RULE,
    &demand_cannot_fail::RULE,
    &non_cas_assert::RULE,
    &misplaced_action::RULE,
    &undecodable_security_blob::RULE,
];
