//! What the constant arguments of a call say of its effect: which file, and whether it is written.

use cilplan_analyzer::Workspace;
use cilplan_analyzer::calls::{Constant, Constants};
use cilplan_analyzer::dataflow::{Source, Step, Value};
use cilplan_analyzer::il::Opcode;
use cilplan_analyzer::metadata::Metadata;
use cilplan_model::{Def, Table};

use super::Capability::{self, FileRead, FileWrite, Network};
use super::site::Target;
use super::surface::listing::parameter_names;
use super::surface::{Action, Effect, Subject};

/// The types of the parameters that can hold a name.
const NAME_TYPES: [&str; 8] = [
    "string",
    "Uri",
    "IPAddress",
    "EndPoint",
    "IPEndPoint",
    "AssemblyName",
    "FileInfo",
    "DirectoryInfo",
];

/// How many values are looked at to work out one name. In a loop, a value can be made from itself.
const MOST_VALUES: u32 = 64;

/// A name, or as much of its start as is constant.
#[derive(Clone, Default)]
struct Name {
    text: String,
    is_whole: bool,
}

impl Name {
    fn whole(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_whole: true }
    }

    fn then(mut self, separator: &str, next: Self) -> Self {
        if self.is_whole {
            self.text.extend([separator, &next.text]);
            self.is_whole = next.is_whole;
        }
        self
    }

    fn target(self) -> Target {
        if self.is_whole { Target::Named(self.text) } else { Target::Any }
    }

    /// The host, if it is known to be a URL of anything but a file.
    fn host(&self) -> Option<Target> {
        let (_, rest) = self.text.split_once("://").filter(|_| self.file_url().is_none())?;
        let end = rest.find(['/', '?', '#', '\\']).or(self.is_whole.then_some(rest.len()));
        // What follows `host:` may yet turn out to be a password, and another host.
        Some(end.map_or(Target::Any, |end| {
            let authority = rest[..end].rsplit('@').next().unwrap_or_default();
            let host = authority.rsplit_once(':').filter(|it| !it.1.ends_with(']'));
            Target::Named(host.map_or(authority, |it| it.0).to_ascii_lowercase())
        }))
    }

    fn file_url(&self) -> Option<&str> {
        let (scheme, path) = self.text.split_once("://")?;
        scheme.eq_ignore_ascii_case("file").then_some(path)
    }

    /// What reading or writing it does, if it may be a URL or a path.
    fn transfer(self, of_file: Capability) -> Vec<(Capability, Target)> {
        match (self.host(), self.file_url()) {
            (Some(host), _) => vec![(Network, host)],
            (_, Some(path)) => vec![(of_file, Self { text: path.into(), ..self }.target())],
            _ if self.is_whole => vec![(of_file, self.target())],
            _ => vec![(of_file, Target::Any), (Network, Target::Any)],
        }
    }
}

/// The values in one body.
#[derive(Clone, Copy)]
pub(super) struct Arguments<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) method: Def,
    pub(super) constants: &'a Constants<'a>,
}

/// What an effect amounts to when nothing is known of the arguments, as for a method group.
pub(super) fn without_arguments(effect: Effect) -> Vec<(Capability, Target)> {
    uses(effect, vec![Name::default()], [FileRead, FileWrite].to_vec())
}

fn uses(effect: Effect, names: Vec<Name>, opened: Vec<Capability>) -> Vec<(Capability, Target)> {
    let target = |name: Name| match effect.subject {
        Subject::Held => Target::Held,
        Subject::Fixed(name) => Target::Named(name.into()),
        _ => name.target(),
    };
    let uses = names.into_iter().flat_map(|name| match effect.action {
        Action::Use(capability) => vec![(capability, target(name))],
        Action::Open => opened.iter().map(|&it| (it, target(name.clone()))).collect(),
        Action::Request => vec![(Network, name.host().unwrap_or(Target::Any))],
        Action::Fetch => name.transfer(FileRead),
        Action::Store => name.transfer(FileWrite),
        Action::Invoke => vec![(Capability::Reflection, Target::Any)],
        Action::LookUp => Vec::new(),
    });
    let mention = |(capability, target)| match target {
        Target::Named(name) => Some((capability, Target::Mentioned(name))),
        _ => None,
    };
    if effect.only_names { uses.filter_map(mention).collect() } else { uses.collect() }
}

impl Arguments<'_> {
    /// What one effect of the call at an offset amounts to.
    pub(super) fn uses(
        self,
        effect: Effect,
        callee: Def,
        offset: u32,
    ) -> Vec<(Capability, Target)> {
        let types = parameter_names(self.workspace, callee);
        let call =
            self.constants.flow().step_at(offset).filter(|it| is_call(it.instruction.opcode));
        let split = |it: Step<'_, '_>| {
            let (receiver, values) =
                it.operands.split_at(it.operands.len().checked_sub(types.len())?);
            Some((receiver.first().copied(), values.to_vec()))
        };
        let Some((receiver, values)) = call.and_then(split) else {
            return without_arguments(effect);
        };
        let mut parameters: Vec<_> = types.iter().map(String::as_str).zip(values).collect();
        let mut named = parameters.iter().filter(|it| NAME_TYPES.contains(&it.0)).map(|it| it.1);
        let subject = match effect.subject {
            Subject::Nth(index) => named.nth(index),
            Subject::Last => named.next_back(),
            Subject::This => receiver,
            _ => None,
        };
        let names = self.names(subject.unwrap_or(Value::UNKNOWN), &mut { MOST_VALUES });
        if let Some(&(_, options)) = parameters.iter().find(|it| it.0 == "FileStreamOptions") {
            parameters.extend(self.initializer(options, offset).into_iter().flatten());
        }
        uses(effect, names, self.opened_for(&parameters))
    }

    /// The mode and access in new `FileStreamOptions`, if only setters run before their use.
    fn initializer(self, options: Value, used_at: u32) -> Option<[(&'static str, Value); 2]> {
        const MOST_CODE: u32 = 256;
        let flow = self.constants.flow();
        let made = flow.producer(options).filter(|it| it.instruction.opcode == Opcode::Newobj)?;
        let offsets = made.instruction.next..used_at;
        (offsets.len() <= MOST_CODE as usize && !flow.loops().contains(&used_at)).then_some(())?;
        let default = |number| {
            let mut value = Value::UNKNOWN;
            value.source = Source::Integer(number);
            value
        };
        let (mut mode, mut access) = (default(3), default(1));
        for step in offsets.filter_map(|it| flow.step_at(it)) {
            let takes_it = step.operands.iter().any(|it| it.source == options.source);
            let name = self.metadata().member_name(step.instruction.token());
            match (step.instruction.opcode, name.as_bytes(), step.operands) {
                _ if step.instruction.targets().len() > 0 => return None,
                _ if !takes_it || step.instruction.variable().is_some() => {}
                (Opcode::Dup, ..) => {}
                (Opcode::Callvirt, b"set_Mode", &[_, value]) => mode = value,
                (Opcode::Callvirt, b"set_Access", &[_, value]) => access = value,
                (Opcode::Callvirt, name, _) if name.starts_with(b"set_") => {}
                _ => return None,
            }
        }
        Some([("FileMode", mode), ("FileAccess", access)])
    }

    /// What opening a file allows, given the values of the enums that say how.
    fn opened_for(self, parameters: &[(&str, Value)]) -> Vec<Capability> {
        let (mut reads, mut writes, mut creates) = (true, true, false);
        for &(ty, value) in parameters {
            let choices = self.constants.of(value);
            let is_among = |numbers: &[i64]| {
                choices.iter().all(|it| matches!(it, Constant::Integer(n) if numbers.contains(n)))
            };
            // The values with which nothing is written, and those with which nothing old is read.
            let (read_only, write_only): (&[i64], &[i64]) = match ty {
                "FileMode" => (&[], &[1, 2, 5, 6]),
                "FileAccess" => (&[1], &[2]),
                "ZipArchiveMode" => (&[0], &[1]),
                "MemoryMappedFileAccess" => (&[1, 3, 4], &[2]),
                "Environment.SpecialFolderOption" if is_among(&[0, 0x4000]) => return Vec::new(),
                "OpenMode" => (&[1], &[2, 8]),
                _ => continue,
            };
            writes &= !is_among(read_only);
            reads &= !is_among(write_only);
            // Any mode but `Open` can create the file, whatever the access.
            creates |= ty == "FileMode" && !is_among(&[3]);
        }
        [(FileRead, reads), (FileWrite, writes || creates)]
            .into_iter()
            .filter_map(|(capability, is_allowed)| is_allowed.then_some(capability))
            .collect()
    }

    fn metadata(&self) -> &Metadata {
        self.workspace.metadata(self.method)
    }

    /// All that a value can name. There is at least one.
    fn names(self, value: Value, budget: &mut u32) -> Vec<Name> {
        let mut names = Vec::new();
        for value in self.constants.flow().alternatives(value) {
            *budget = budget.saturating_sub(1);
            let step = self.constants.flow().producer(value).filter(|_| *budget > 0);
            names.extend(step.and_then(|step| self.made_by(step, budget)).unwrap_or_else(|| {
                let name = |constant| match constant {
                    Constant::String(text) => Name::whole(&*text),
                    _ => Name::default(),
                };
                self.constants.of(value).into_iter().map(name).collect()
            }));
        }
        if names.is_empty() { vec![Name::default()] } else { names }
    }

    fn only_name(self, value: Value, budget: &mut u32) -> Name {
        <[Name; 1]>::try_from(self.names(value, budget)).map(|[it]| it).unwrap_or_default()
    }

    fn made_by(self, step: Step<'_, '_>, budget: &mut u32) -> Option<Vec<Name>> {
        let (metadata, member) = (self.metadata(), step.instruction.token());
        let opcode = step.instruction.opcode;
        (member.is(Table::MemberRef) && (is_call(opcode) || opcode == Opcode::Ldsfld))
            .then_some(())?;
        let (_, class) = metadata.type_name(metadata.member_parent(member));
        let mut joined = |separator| {
            let parts = match step.operands {
                &[array] => self.constants.flow().elements(array)?,
                parts => parts.to_vec(),
            };
            let parts = parts.into_iter().map(|it| self.only_name(it, budget));
            // `Combine` starts afresh at a rooted part, which a computed one may be.
            let join = |so_far: Name, next: Name| match separator {
                "/" if !next.is_whole || next.text.starts_with(['/', '\\']) => next,
                _ => so_far.then(separator, next),
            };
            Some(vec![parts.reduce(join)?])
        };
        match (&*class.to_str(), &*metadata.member_name(member).to_str(), step.operands) {
            ("IPAddress", "Loopback", _) => Some(vec![Name::whole("127.0.0.1")]),
            ("IPAddress", "IPv6Loopback", _) => Some(vec![Name::whole("::1")]),
            ("IPAddress", "Any", _) => Some(vec![Name::whole("0.0.0.0")]),
            ("IPAddress", "IPv6Any", _) => Some(vec![Name::whole("::")]),
            ("String", "Concat", _) => joined(""),
            ("Path", "Combine", _) => joined("/"),
            ("String", "Format", &[format, ..]) => {
                let format = self.only_name(format, budget).text;
                Some(vec![Name { text: format.split('{').next()?.into(), is_whole: false }])
            }
            ("DefaultInterpolatedStringHandler", "ToStringAndClear", _) => self.interpolated(step),
            ("Uri" | "FileInfo" | "DirectoryInfo" | "AssemblyName", ".ctor", &[name])
            | ("DnsEndPoint" | "IPEndPoint" | "UnixDomainSocketEndPoint", ".ctor", &[name, ..])
            | ("IPAddress" | "IPEndPoint", "Parse", &[name])
            | ("Path", "GetFullPath", &[name]) => Some(self.names(name, budget)),
            _ => None,
        }
    }

    /// The text that an interpolated string starts with, unless another one is nested in it.
    fn interpolated(self, end: Step<'_, '_>) -> Option<Vec<Name>> {
        const MOST_CODE: u32 = 256;
        let metadata = self.metadata();
        let offsets = end.instruction.offset.saturating_sub(MOST_CODE)..end.instruction.offset;
        let mut calls =
            offsets.rev().filter_map(|it| self.constants.flow().step_at(it)).filter(|it| {
                let class = metadata.member_parent(it.instruction.token());
                is_call(it.instruction.opcode)
                    && metadata.type_name(class).1 == "DefaultInterpolatedStringHandler"
            });
        let mut first = calls.next()?;
        for call in calls {
            match metadata.member_name(call.instruction.token()).as_bytes() {
                b".ctor" => {
                    let Source::String(literal) = first.operands.get(1)?.source else { break };
                    let text = metadata.user_string(literal).ok()?;
                    return Some(vec![Name { text, is_whole: false }]);
                }
                b"ToStringAndClear" => break,
                _ => first = call,
            }
        }
        None
    }
}

fn is_call(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Call | Opcode::Callvirt | Opcode::Newobj)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_told_only_where_no_later_text_can_change_it() {
        let host = |text: &str, is_whole| Name { text: text.into(), is_whole }.host();
        let named = |name: &str| Some(Target::Named(name.into()));
        assert_eq!(host("https://Example.org", true), named("example.org"));
        assert_eq!(host("http://user:pw@[::1]:80/a@b", true), named("[::1]"));
        assert_eq!(host("https://example.org/", false), named("example.org"));
        assert_eq!(host("https://example.org", false), Some(Target::Any));
        assert_eq!(host("FILE:///etc/hosts", true), None);
        assert_eq!(host("api/items", true), None);
    }
}
