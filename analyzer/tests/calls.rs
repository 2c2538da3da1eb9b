//! The call graph of `fixtures/calls`, without its framework.

#![allow(clippy::unwrap_used)]

use std::collections::BTreeSet;
use std::path::Path;

use cilplan_analyzer::calls::{CallGraph, Callee, Roots, Unfollowed};
use cilplan_analyzer::{Workspace, WorkspaceOptions};
use cilplan_model::notation::Notation;
use cilplan_model::{Def, Method, ModuleId, Table, Type};

struct Program {
    workspace: Workspace,
    module: ModuleId,
}

impl Program {
    fn load() -> Self {
        let mut options = WorkspaceOptions::default();
        options.no_default_references = true;
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/calls/Calls.exe");
        let mut workspace = Workspace::new(&[path], &options);
        let module = workspace.next_wave().unwrap().modules().next().unwrap();
        Self { workspace, module }
    }

    fn graph(&self, roots: Roots) -> CallGraph<'_> {
        CallGraph::new(&self.workspace, &[self.module], roots)
    }

    fn name(&self, def: Def) -> String {
        Notation::exact(&self.workspace).definition(def)
    }

    fn find(&self, name: &str) -> Def {
        let metadata = self.workspace.module(self.module).metadata();
        let tables = [Table::TypeDef, Table::MethodDef, Table::Field];
        let tokens = tables.into_iter().flat_map(|table| metadata.tokens(table));
        tokens.map(|it| Def::new(self.module, it)).find(|&it| self.name(it) == name).unwrap()
    }

    /// What the first call in a method of `Sites` can run.
    fn targets(&self, roots: Roots, method: &str) -> (Vec<String>, Option<Unfollowed>) {
        let mut sites = self.workspace.call_sites(self.find(&format!("Sites::{method}"))).unwrap();
        let graph = self.graph(roots);
        let targets = graph.targets(sites.next().unwrap().callee);
        let names: BTreeSet<_> = targets.methods().map(|it| self.name(it)).collect();
        assert_eq!(names.len(), targets.methods().count(), "a target of {method} is repeated");
        (Vec::from_iter(names), targets.unfollowed)
    }
}

#[test]
fn in_a_library_any_fitting_class_can_be_the_receiver() {
    let program = Program::load();
    let expected: &[(&str, &[&str])] = &[
        ("Direct", &["Sites::Helper"]),
        ("Virtual", &["Cat::Speak", "Dog::Speak"]),
        ("GenericVirtual", &["Animal::Feed", "Dog::Feed"]),
        ("Interface", &["Cat::Speak", "Dog::IPet.Speak", "IPet::Speak"]),
        ("ClosedInstance", &["IntSink::Put"]),
        ("OpenInstance", &["ArraySink`1::Put", "IntSink::Put", "TextSink::Put"]),
        ("Variant", &["AnyConsumer::Take"]),
        ("StaticAbstract", &["Feet::Zero", "Metres::Zero"]),
        ("MakeDelegate", &["Cat::Speak", "Dog::Speak"]),
        ("Matrix", &[]),
    ];
    for (site, targets) in expected {
        let (found, unfollowed) = program.targets(Roots::Everything, site);
        assert_eq!(found, *targets, "{site}");
        assert_eq!(unfollowed, None, "{site}");
    }
}

#[test]
fn calls_with_the_same_targets_share_one_list() {
    let program = Program::load();
    let graph = program.graph(Roots::Everything);
    let mut sites = program.workspace.call_sites(program.find("Sites::OpenInstance")).unwrap();
    let open = sites.next().unwrap().callee.method().unwrap();
    let types = program.workspace.types();
    let lists = [Type::ClassParameter(5), Type::ClassParameter(6)].map(|parameter| {
        let owner = types.map_parts(open.owner, |_| types.intern(parameter));
        graph.targets(Callee::Virtual(Method { owner, ..open })).implementations
    });
    assert!(lists[0].len() == 3 && std::ptr::eq(lists[0], lists[1]));
}

#[test]
fn in_a_program_only_an_allocated_class_can() {
    let program = Program::load();
    let targets = |site| program.targets(Roots::EntryPoints, site).0;
    assert_eq!(targets("Virtual"), ["Cat::Speak"]);
    assert_eq!(targets("Interface"), ["Cat::Speak", "IPet::Speak"]);
    assert_eq!(targets("StaticAbstract"), ["Metres::Zero"]);
}

#[test]
fn a_call_that_is_not_followed_says_why() {
    let program = Program::load();
    for (site, why) in [
        ("Unimplemented", Unfollowed::NoImplementation),
        ("InvokeDelegate", Unfollowed::Delegate),
        ("Pointer", Unfollowed::Pointer),
        ("Missing", Unfollowed::Unresolved),
    ] {
        assert_eq!(program.targets(Roots::Everything, site), (vec![], Some(why)), "{site}");
    }
}

#[test]
fn an_entry_point_reaches_what_can_run() {
    let program = Program::load();
    let graph = program.graph(Roots::EntryPoints);
    let reaches = |name| graph.reaches(program.find(name));
    for name in ["Cat::Speak", "IPet::Speak", "Metres::Zero", "Settings::.cctor", "Settings::Level"]
    {
        assert!(reaches(name), "{name}");
    }
    for name in ["Dog", "Dog::Speak", "Animal::Feed", "Feet::Zero", "Sites::Helper"] {
        assert!(!reaches(name), "{name}");
    }
    let path = graph.path_to(program.find("Cat::Speak")).map(|it| program.name(it));
    assert_eq!(path.collect::<Vec<_>>(), ["Sites::Virtual", "Program::Main"]);
}

#[test]
fn a_missing_library_may_call_what_overrides_or_implements_it() {
    let program = Program::load();
    let graph = program.graph(Roots::EntryPoints);
    assert!(graph.reaches(program.find("Resource::Dispose")));
    assert!(graph.reaches(program.find("Resource::ToString")));
    assert!(!graph.reaches(program.find("Resource::Unused")));
}
