//! What methods reach by name, and who wrote them, in `fixtures/dependencies` with no framework.

#![allow(clippy::unwrap_used)]

use std::collections::BTreeSet;
use std::path::Path;

use cilplan_analyzer::calls::{Callee, Node, Reachability, Reason, ReflectedTarget, Use};
use cilplan_analyzer::il::Opcode;
use cilplan_analyzer::{Workspace, WorkspaceOptions};
use cilplan_model::notation::Notation;
use cilplan_model::{Def, ModuleId, Table};

struct Assembly {
    workspace: Workspace,
    module: ModuleId,
}

impl Assembly {
    fn load(file: &str) -> Self {
        let mut options = WorkspaceOptions::default();
        options.no_default_references = true;
        let path =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/dependencies").join(file);
        let mut workspace = Workspace::new(&[path], &options);
        let module = workspace.next_wave().unwrap().modules().next().unwrap();
        Self { workspace, module }
    }

    fn methods(&self) -> impl Iterator<Item = Def> {
        let tokens = self.workspace.module(self.module).metadata().tokens(Table::MethodDef);
        tokens.map(|it| Def::new(self.module, it))
    }

    fn name(&self, def: Def) -> String {
        Notation::exact(&self.workspace).definition(def)
    }

    fn find(&self, name: &str) -> Def {
        self.methods().find(|&it| self.name(it) == name).unwrap()
    }

    fn describe(&self, what: Use) -> String {
        let (names, id) =
            (Notation::exact(&self.workspace), |def| self.workspace.member_id(def).unwrap());
        match what {
            Use::Call(Callee::Exact(it)) | Use::New(it) => id(it.def),
            Use::Call(Callee::Virtual(it)) => format!("virtual {}", id(it.def)),
            Use::Statics(ty) => format!("statics of {}", names.ty(ty)),
            Use::Construct(ty) | Use::Box(ty) => format!("new {}", names.ty(ty)),
            _ => "anything".into(),
        }
    }

    /// What a method and its state machine reach by reflection.
    fn reflected(&self, method: &str) -> Vec<String> {
        let method = self.find(&format!("Reflective::{method}"));
        let all = self.workspace.generated_methods(method).chain([method]);
        let targets = all.flat_map(|it| self.workspace.reflected(it)).map(|it| match it.target {
            ReflectedTarget::Found(what) => self.describe(what),
            ReflectedTarget::Missing { class, name } => format!("missing {class}::{name}"),
            ReflectedTarget::Unknown => "anything".into(),
        });
        Vec::from_iter(BTreeSet::from_iter(targets))
    }
}

#[test]
fn reflection_is_followed_as_far_as_it_is_constant() {
    let assembly = Assembly::load("ByName.dll");
    let expected: &[(&str, &[&str])] = &[
        ("Overload", &["M:Target.Run(System.String)"]),
        ("AnyOverload", &["M:Target.Run(System.Int32)", "M:Target.Run(System.String)"]),
        ("Inherited", &["virtual M:Base.Inherited"]),
        ("Constructor", &["M:Target.#ctor(System.Int32)"]),
        ("Computed", &["anything"]),
        ("OfAnyType", &["anything"]),
        ("Elsewhere", &["missing Far.Outer/Inner::Go"]),
        ("Reassigned", &["anything", "new Base"]),
        ("AcrossAwait", &["new Base"]),
    ];
    for (method, targets) in expected {
        assert_eq!(assembly.reflected(method), *targets, "{method}");
    }
}

#[test]
fn an_unsafe_accessor_depends_on_its_target() {
    let assembly = Assembly::load("ByName.dll");
    for (accessor, target) in [
        ("Make", "M:Target.#ctor(System.Int32)"),
        ("Renamed", "M:Target.Run(System.String)"),
        ("Count", "statics of Target"),
        ("Run", "M:Target.Run(System.Int32)"),
        ("Grow", "M:Target.Grow``1(System.Int32)"),
        ("Absent", "anything"),
    ] {
        let (method, mut found) = (assembly.find(&format!("Accessors::{accessor}")), Vec::new());
        assembly
            .workspace
            .dependencies(method, |it| found.push((it.reason, assembly.describe(it.what))));
        assert_eq!(found, [(Reason::UnsafeAccessor, target.to_owned())]);
    }
}

#[test]
fn each_edge_of_a_path_has_its_reason_and_offset() {
    let assembly = Assembly::load("Implicit.exe");
    let (workspace, abandon) = (&assembly.workspace, assembly.find("Program::Abandon"));
    let reach = Reachability::new(workspace, &[abandon]);
    let id = |name| reach.graph().id(Node::Method(assembly.find(name)));
    let way_to = |name| {
        let paths = reach.graph().paths_to(id(name), |_, _| true);
        let steps = paths.steps(id("Program::Abandon").unwrap());
        Vec::from_iter(steps.map(|(_, cause)| (cause.reason, cause.offset)))
    };
    assert_eq!(way_to("Finalized::Finalize"), [(Reason::Call, Some(0)), (Reason::Callback, None)]);
    let initializer = way_to("Program::Initialize");
    assert_eq!(
        initializer[initializer.len() - 2..],
        [(Reason::ModuleInitializer, None), (Reason::Call, Some(0))]
    );
    assert_eq!([id("Unallocated::Finalize"), id("Program::Main")], [None, None]);
}

#[test]
fn moved_code_belongs_to_the_method_that_it_was_written_in() {
    for (file, count) in [
        ("debug/MovedCSharp.dll", 11),
        ("release/MovedCSharp.dll", 11),
        ("mcs/MovedCSharp.dll", 9),
        ("debug/MovedBasic.dll", 5),
        ("release/MovedBasic.dll", 5),
        ("debug/MovedFSharp.dll", 6),
        ("release/MovedFSharp.dll", 6),
    ] {
        let assembly = Assembly::load(file);
        let (workspace, mut marks) = (&assembly.workspace, BTreeSet::new());
        for method in assembly.methods() {
            let (metadata, author) = (workspace.metadata(method), workspace.user_method(method));
            let parameters =
                workspace.types().items(workspace.signature(author).unwrap().parameters);
            let expected =
                format!("in {} {}", metadata.member_name(author.token), parameters.len());
            let code = workspace.evidence(method).into_iter().flat_map(|it| it.instructions());
            let strings = code.map(Result::unwrap).filter(|it| it.opcode == Opcode::Ldstr);
            let strings = strings.map(|it| metadata.user_string(it.token()).unwrap());
            for mark in strings.filter(|it| it.starts_with("in ")) {
                assert_eq!(mark, expected, "{} in {file}", assembly.name(method));
                assert!(
                    author == method || workspace.generated_methods(author).any(|it| it == method)
                );
                marks.insert(mark);
            }
        }
        assert_eq!(marks.len(), count, "{file}: {marks:?}");
    }
}
