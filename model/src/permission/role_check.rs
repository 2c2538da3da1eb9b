//! A demand for a user, as it is woven into an assembly.

use super::Identity;
use crate::ContentHash;

/// One check of the current user, who must match any of its patterns.
///
/// A woven assembly has a method for each, and a guarded method starts by calling it. The names of
/// those methods and of their class are how a woven file is recognised, so they must never change.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RoleCheck(Vec<Identity>);

impl RoleCheck {
    /// How the name of the class starts.
    pub const CLASS: &str = "<RoleChecks>";

    pub fn alternatives(&self) -> &[Identity] {
        &self.0
    }

    /// The name of its method, which follows from whom it admits.
    pub fn method_name(&self) -> String {
        let mut content = Vec::new();
        for Identity { name, role, authenticated } in &self.0 {
            content.push(u8::from(*authenticated));
            for text in [name, role] {
                content.extend(text.as_ref().map_or(u32::MAX, |it| it.len() as u32).to_le_bytes());
                content.extend(text.iter().flat_map(|it| it.bytes()));
            }
        }
        format!("Demand_{:.32}", ContentHash::of(&content))
    }
}

impl FromIterator<Identity> for RoleCheck {
    fn from_iter<I: IntoIterator<Item = Identity>>(identities: I) -> Self {
        let mut alternatives = Vec::from_iter(identities);
        alternatives.sort();
        alternatives.dedup();
        Self(alternatives)
    }
}
