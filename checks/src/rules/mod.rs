//! The registry. Each rule has a file of its own, and each folder lists its rules.

mod calls;
mod capabilities;
mod expansion;
pub(crate) mod hygiene;
pub(crate) mod link;
mod migration;
mod native;
mod security;
mod sql;
mod stacknew;

use crate::Family;

pub(crate) static FAMILIES: &[Family] = &[
    Family { title: "Linking", rules: link::RULES },
    Family { title: "Runaway generics", rules: expansion::RULES },
    Family { title: "Migration to modern .NET", rules: migration::RULES },
    Family { title: "Code access security", rules: security::RULES },
    Family { title: "Security transparency", rules: security::TRANSPARENCY_RULES },
    Family { title: "SQL CLR", rules: sql::RULES },
    Family { title: "Native surface", rules: native::RULES },
    Family { title: "Capabilities", rules: capabilities::RULES },
    Family { title: "Stack allocation", rules: stacknew::RULES },
    Family { title: "Inputs and exemptions", rules: hygiene::RULES },
];

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use crate::Rule;

    #[test]
    fn ids_are_unique_and_in_kebab_case() {
        let mut seen = BTreeSet::new();
        for Rule { id, .. } in Rule::all() {
            assert!(seen.insert(id), "{id} is registered twice");
            assert!(id.bytes().all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'-')), "{id}");
        }
    }

    #[test]
    fn every_rule_is_described_and_has_a_target() {
        for rule in Rule::all() {
            assert!(!rule.targets.is_empty(), "{rule:?}");
            assert!(!rule.summary.ends_with('.') && !rule.summary.contains('\n'), "{rule:?}");
            assert!(!rule.cause.is_empty() && !rule.short_cure().is_empty(), "{rule:?}");
        }
    }
}
