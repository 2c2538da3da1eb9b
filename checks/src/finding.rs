//! Findings, as plain data that outlives the modules that it is about.

use cilplan_analyzer::pdb::{SourceChecksum, SourceLocation, Span};
use cilplan_model::{Token, Version};

use crate::policy::MovedCode;
use crate::{Level, Rule};

/// One thing that a rule has to say.
///
/// Its texts hold names as the assembly has them: escape them for their destination.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The rule that found it.
    pub rule: &'static Rule,
    /// How much it matters.
    pub level: Level,
    /// What it is about.
    pub location: Location,
    /// What is wrong, with names in C# notation between backticks.
    pub message: String,
    /// What tells it from the rule's other findings on the same member. It is made of names alone.
    pub key: String,
    /// A cure that fits this finding better than the rule's own.
    pub help: Option<String>,
    /// How it comes about.
    pub steps: Vec<Step>,
    /// Whether the last step leads back to the first.
    pub is_cycle: bool,
    /// Whether the steps are no chain, but all the places in which the same was found.
    pub lists_places: bool,
    /// The paths of other copies of the assembly, in which the same was found.
    pub copies: Vec<String>,
    pub(crate) group: Option<Group>,
    /// What a baseline has in place of the key.
    pub(crate) stable_key: Option<String>,
}

/// How a finding is worded when it is printed together with others of its rule, key, summary and folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Group {
    /// What they have in common. "in 3 places" continues it.
    pub(crate) summary: String,
    /// This one, as a step.
    pub(crate) step: String,
}

/// One link in the chain that explains a finding.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Step {
    /// Where it happens.
    pub location: Location,
    /// What happens there.
    pub message: String,
    /// Whether a type argument is nested more deeply after this step than before it.
    pub grows: bool,
}

/// An assembly, a member of one, an instruction, or a line of a configuration or baseline.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Location {
    /// The file.
    pub path: String,
    /// The name of the assembly.
    pub assembly: String,
    /// The type or member, or nil for the whole assembly.
    pub token: Token,
    /// The IL offset of the instruction.
    pub offset: Option<u32>,
    /// The type or member in exact notation, or else the name of the assembly.
    pub member: String,
    /// The same in C# notation. A lambda or a state machine goes by the method that it was written in.
    pub name: String,
    /// The documentation-comment id of the type or member, which tells overloads apart.
    pub member_id: Option<String>,
    /// The source file and text, as far as a PDB gives it.
    pub source: Option<SourceLocation>,
    /// What tells that source file from others of its name.
    pub checksum: Option<SourceChecksum>,
    /// The version of the assembly.
    pub(crate) version: Version,
    pub(crate) moved: Option<MovedCode>,
}

impl Location {
    /// The whole assembly of a place, at that place's source.
    pub(crate) fn of_assembly(place: &Self) -> Self {
        let (member, name) = (place.assembly.clone(), place.assembly.clone());
        Self {
            token: Token::NIL,
            offset: None,
            member,
            name,
            member_id: None,
            moved: None,
            ..place.clone()
        }
    }

    /// The source file if it is known, and else the file that was checked.
    pub fn file(&self) -> &str {
        self.source.as_ref().map_or(&self.path, |source| &source.file)
    }

    /// The text in [`file`](Self::file), if it is known.
    pub fn span(&self) -> Option<Span> {
        self.source.as_ref()?.span
    }
}

impl Finding {
    /// A finding of the rule's default level, with no steps.
    pub(crate) fn new(rule: &'static Rule, location: Location, message: String) -> Self {
        Self {
            rule,
            level: rule.level,
            location,
            message,
            key: String::new(),
            help: None,
            steps: Vec::new(),
            is_cycle: false,
            lists_places: false,
            copies: Vec::new(),
            group: None,
            stable_key: None,
        }
    }

    /// The order of output: the gravest first, then by rule and by place.
    pub(crate) fn order(&self) -> impl Ord {
        let level = std::cmp::Reverse(self.level);
        (level, self.rule.id, &self.location, &self.message, &self.key, &self.steps)
    }
}
