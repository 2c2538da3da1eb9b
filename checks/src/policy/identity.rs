//! What stays the same about a finding from one build to the next.

use cilplan_analyzer::Workspace;
use cilplan_model::Def;
use cilplan_model::notation::Notation;
use serde::Serialize;

use crate::Finding;

/// The names that identify a finding. It holds no path, token, offset, version or message.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[non_exhaustive]
pub struct Identity {
    /// The name of the assembly.
    pub assembly: String,
    /// The id of the rule.
    pub rule: &'static str,
    /// The type or member, in exact notation. For code that a compiler has moved, as into a lambda
    /// or a state machine, it is the method that the user wrote.
    pub member: String,
    /// The finding's key, with generic parameters by their numbers.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub key: String,
}

impl Identity {
    pub(super) fn new(assembly: &str, rule: &'static str, member: &str, key: &str) -> Self {
        let (member, key) = (without_ordinals(member), without_ordinals(key));
        Self { assembly: assembly.to_owned(), rule, member, key }
    }
}

/// The other names of a method that holds code of another, which the user wrote.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct MovedCode {
    /// The user's method, in exact notation.
    user_member: String,
    /// The compiler's method, in C# notation.
    own_name: String,
}

impl MovedCode {
    pub(crate) fn of(workspace: &Workspace, def: Def) -> Option<Self> {
        let author = Some(workspace.user_method(def)).filter(|&it| it != def)?;
        Some(Self {
            user_member: Notation::exact(workspace).definition(author),
            own_name: Notation::csharp(workspace).definition(def),
        })
    }
}

impl Finding {
    /// The names by which a baseline knows it.
    pub fn identity(&self) -> Identity {
        let location = &self.location;
        let member = location.moved.as_ref().map_or(&location.member, |it| &it.user_member);
        let key = self.stable_key.as_ref().unwrap_or(&self.key);
        Identity::new(&location.assembly, self.rule.id, member, key)
    }

    /// The identities that an entry of a baseline may have for it. The first goes by the compiler's
    /// method and by the names of generic parameters, as version 0.1 wrote them.
    pub(super) fn identities(&self) -> [Identity; 2] {
        let location = &self.location;
        [
            Identity::new(&location.assembly, self.rule.id, &location.member, &self.key),
            self.identity(),
        ]
    }

    /// All that a user may call its member.
    pub(super) fn member_names(&self) -> impl Iterator<Item = &str> {
        let location = &self.location;
        let moved = location.moved.iter().flat_map(|it| [&it.user_member, &it.own_name]);
        [&location.member, &location.name].into_iter().chain(moved).map(String::as_str)
    }
}

/// Drops the numbers from the names that compilers make for lambdas and state machines, such as
/// `<Run>b__12_0`, `_Lambda$__3-0` and `run@17`. They shift whenever code is added above them.
fn without_ordinals(name: &str) -> String {
    let is_generated = |before: &str, word: &str| {
        before.ends_with(['>', '$', '@']) && word.contains("__")
            || before.ends_with(['@', '|', '-']) && word.starts_with(|c: char| c.is_ascii_digit())
    };
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
    let mut stable = String::with_capacity(name.len());
    let mut in_generated_name = false;
    for piece in name.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        if stable.ends_with("VB$")
            && let Some((number, method)) =
                piece.strip_prefix("StateMachine_").and_then(|it| it.split_once('_'))
            && number.bytes().all(|it| it.is_ascii_digit())
        {
            stable.extend(["StateMachine_#_", method]);
            continue;
        }
        // A hyphen continues a generated name, but does not start one: `libfoo-2` is a real name.
        let may_start = in_generated_name || !stable.ends_with('-');
        in_generated_name = may_start && is_generated(&stable, word);
        let is_ordinal = |c: char| in_generated_name && (c.is_ascii_digit() || c == '_');
        let kept = word.trim_end_matches(is_ordinal);
        stable.push_str(kept);
        if kept.len() < word.len() {
            stable.push('#');
        }
        stable.push_str(&piece[word.len()..]);
    }
    stable
}

#[cfg(test)]
mod tests {
    use super::without_ordinals;

    #[test]
    fn generated_names_lose_their_numbers() {
        for (name, stable) in [
            ("App/<>c__DisplayClass3_0::<Run2>b__12_0", "App/<>c__DisplayClass#::<Run2>b#"),
            ("App/<RunAsync>d__4`1::MoveNext", "App/<RunAsync>d#`1::MoveNext"),
            ("App::<Open>g____PInvoke|3_0", "App::<Open>g____PInvoke|#"),
            ("App/<Run>c__AnonStorey0::<>m__1", "App/<Run>c__AnonStorey#::<>m#"),
            ("App/_Closure$__::_Lambda$__3-0", "App/_Closure$#::_Lambda$#-#"),
            ("App/VB$StateMachine_12_Run_2::MoveNext", "App/VB$StateMachine_#_Run_2::MoveNext"),
            ("App/run@17-2::Invoke", "App/run@#-#::Invoke"),
        ] {
            assert_eq!(without_ordinals(name), stable);
            assert_eq!(without_ordinals(stable), stable);
        }
    }

    #[test]
    fn written_names_keep_theirs() {
        for name in ["Ns.Sha256`1::Hash__2", "libfoo-2!open64", "A<!0>::M2", ""] {
            assert_eq!(without_ordinals(name), name);
        }
    }
}
