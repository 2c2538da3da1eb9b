//! What assemblies can do to the machine, against what they are granted.

mod ungranted_capability;

use crate::Rule;

pub(super) static RULES: &[&Rule] = &[&ungranted_capability::RULE];
