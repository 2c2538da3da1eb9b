//! Findings as rules write them: about rows, which are given their names and lines later.

use cilplan_analyzer::Workspace;
use cilplan_model::notation::Notation;
use cilplan_model::{Def, Token};

use crate::context::{is_member, name_in, user_name};
use crate::finding::Group;
use crate::policy::MovedCode;
use crate::{Finding, Level, Location, Rule, Step};

/// A row of a module, or an instruction of a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub(crate) def: Def,
    pub(crate) offset: Option<u32>,
}

impl Site {
    /// A type, method or field. Any other row stands for its whole assembly.
    pub(crate) fn of(def: Def) -> Self {
        Self { def, offset: None }
    }

    /// The instruction at an IL offset of a method.
    pub(crate) fn at(method: Def, offset: u32) -> Self {
        Self { def: method, offset: Some(offset) }
    }

    fn locate(self, workspace: &Workspace) -> Location {
        let Self { def, offset } = self;
        let is_member = is_member(def.token);
        let source = is_member.then(|| workspace.checked_source_location(def, offset)).flatten();
        let (source, checksum) = source.unzip();
        Location {
            path: workspace.source(def.module).path().display().to_string(),
            assembly: workspace.identity(def.module).name.clone(),
            token: if is_member { def.token } else { Token::NIL },
            offset,
            member: name_in(Notation::exact(workspace), workspace, def),
            name: user_name(workspace, def),
            moved: MovedCode::of(workspace, def),
            member_id: workspace.member_id(def),
            source,
            checksum: checksum.flatten(),
            version: workspace.identity(def.module).version,
        }
    }
}

/// What one run of one rule has found.
#[derive(Default)]
pub(crate) struct Drafts(pub(crate) Vec<Draft>);

impl Drafts {
    /// Adds a finding. Names in the message are in C# notation, between backticks.
    pub(crate) fn add(&mut self, site: Site, message: impl Into<String>) -> &mut Draft {
        self.0.push_mut(Draft {
            site,
            message: message.into(),
            key: String::new(),
            stable_key: None,
            level: None,
            help: None,
            steps: Vec::new(),
            is_cycle: false,
            group: None,
        })
    }
}

/// A [`Finding`] to be.
pub(crate) struct Draft {
    pub(crate) site: Site,
    pub(crate) message: String,
    pub(crate) key: String,
    pub(crate) stable_key: Option<String>,
    pub(crate) level: Option<Level>,
    pub(crate) help: Option<String>,
    pub(crate) steps: Vec<DraftStep>,
    pub(crate) is_cycle: bool,
    pub(crate) group: Option<Group>,
}

/// A [`Step`] to be.
pub(crate) struct DraftStep {
    pub(crate) site: Site,
    pub(crate) message: String,
    pub(crate) grows: bool,
}

impl Draft {
    /// Tells it from the rule's other findings on this member. A baseline stores the key, so it
    /// must hold names alone: counts, tokens and offsets change from build to build.
    pub(crate) fn key(&mut self, key: impl Into<String>) -> &mut Self {
        self.key = key.into();
        self
    }

    /// Gives baselines another key, if its own holds names that a refactoring changes.
    pub(crate) fn stable_key(&mut self, key: String) -> &mut Self {
        self.stable_key = Some(key);
        self
    }

    /// Gives it another level than the rule's.
    pub(crate) fn level(&mut self, level: Level) -> &mut Self {
        self.level = Some(level);
        self
    }

    /// Gives it a cure of its own.
    pub(crate) fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.help = Some(help.into());
        self
    }

    /// Appends a step. The message continues the member's name, as in "calls `B<T>.M`".
    pub(crate) fn step(&mut self, site: Site, message: impl Into<String>) -> &mut Self {
        self.steps.push(DraftStep { site, message: message.into(), grows: false });
        self
    }

    /// Appends a step that nests a type argument more deeply.
    pub(crate) fn growing_step(&mut self, site: Site, message: impl Into<String>) -> &mut Self {
        self.steps.push(DraftStep { site, message: message.into(), grows: true });
        self
    }

    /// Says that the last step leads back to the first.
    pub(crate) fn cycle(&mut self) -> &mut Self {
        self.is_cycle = true;
        self
    }

    /// Lets it be printed together with the rule's others of this key and summary in its folder,
    /// each as a step. A summary that names the assembly keeps assemblies apart. See [`Group`].
    pub(crate) fn group(&mut self, summary: String, step: String) -> &mut Self {
        self.group = Some(Group { summary, step });
        self
    }

    /// Gives its rows their names and lines.
    pub(crate) fn finish(self, rule: &'static Rule, workspace: &Workspace) -> Finding {
        let step = |DraftStep { site, message, grows }| Step {
            location: site.locate(workspace),
            message,
            grows,
        };
        Finding {
            rule,
            level: self.level.unwrap_or(rule.level),
            location: self.site.locate(workspace),
            message: self.message,
            key: self.key,
            stable_key: self.stable_key,
            help: self.help,
            steps: self.steps.into_iter().map(step).collect(),
            is_cycle: self.is_cycle,
            lists_places: false,
            copies: Vec::new(),
            group: self.group,
        }
    }
}
