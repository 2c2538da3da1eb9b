//! What keeps a clean result honest: unknown inputs, and exemptions that exempt nothing.

pub(crate) mod stale_baseline;
mod unanalyzed_code;
pub(crate) mod unresolved_reference;
pub(crate) mod unused_allowance;

use crate::Rule;

pub(super) static RULES: &[&Rule] = &[
    &unanalyzed_code::RULE,
    &unresolved_reference::RULE,
    &stale_baseline::RULE,
    &unused_allowance::RULE,
];
