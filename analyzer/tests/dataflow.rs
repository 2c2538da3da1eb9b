//! What reaches the call of `Sink` in each method of `fixtures/dataflow`.

#![allow(clippy::unwrap_used)]

use std::path::Path;

use cilplan_analyzer::dataflow::{DataFlow, Source, Value};
use cilplan_analyzer::il::Opcode;
use cilplan_analyzer::{Workspace, WorkspaceOptions};
use cilplan_model::Def;
use cilplan_model::notation::Notation;

const EXPECTED: &[(&str, &str)] = &[
    ("Literal", "a"),
    ("Nothing", "null"),
    ("Flags", "12"),
    ("Wide", "7"),
    ("TypeOf", "typeof(Values)"),
    ("Passed", "argument 1: string"),
    ("Made", "Values"),
    ("Either", "a or b"),
    ("Overwritten", "b"),
    ("Reassigned", "a or b"),
    ("Defaulted", "a or argument 1: string"),
    ("InLoop", "a or b"),
    ("Addressed", "unknown"),
    ("Caught", "a or b"),
    ("Hoisted", "a"),
    ("Array", "[typeof(Values), a, unknown]"),
];

fn describe(workspace: &Workspace, method: Def, flow: &DataFlow<'_>, value: Value) -> String {
    let name = |ty| Notation::csharp(workspace).ty(ty);
    let one = |value: Value| match (value.source, flow.elements(value)) {
        (_, Some(elements)) => {
            let elements = elements.into_iter().map(|it| describe(workspace, method, flow, it));
            format!("[{}]", elements.collect::<Vec<_>>().join(", "))
        }
        (Source::Null, _) => "null".to_owned(),
        (Source::Integer(number), _) => number.to_string(),
        (Source::String(token), _) => workspace.metadata(method).user_string(token).unwrap(),
        (Source::Type(ty), _) => format!("typeof({})", name(ty)),
        (Source::Argument(number), _) => format!("argument {number}: {}", name(value.ty)),
        (Source::Instruction(_), _) => name(value.ty),
        _ => "unknown".to_owned(),
    };
    let mut alternatives: Vec<_> = flow.alternatives(value).into_iter().map(one).collect();
    alternatives.sort();
    alternatives.join(" or ")
}

#[test]
fn constants_reach_calls_through_locals_and_joins() {
    let mut options = WorkspaceOptions::default();
    options.no_default_references = true;
    for build in ["Debug.dll", "Release.dll"] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/dataflow").join(build);
        let mut workspace = Workspace::new(&[path], &options);
        let module = workspace.next_wave().unwrap().modules().next().unwrap();
        let class = workspace.find_type(module, "".into(), "Values".into()).unwrap();
        let find = |name: &'static str| workspace.members_named(class, name.into()).next().unwrap();
        for &(name, expected) in EXPECTED {
            let is_body = |it: &Def| workspace.metadata(*it).member_name(it.token) == "MoveNext";
            let method =
                workspace.generated_methods(find(name)).find(is_body).unwrap_or(find(name));
            let flow = workspace.data_flow(method, &workspace.evidence(method).unwrap());
            let mut calls = flow.steps().filter(|it| it.instruction.opcode == Opcode::Call);
            let sink = calls.find(|it| it.instruction.token() == find("Sink").token).unwrap();
            let found = describe(&workspace, method, &flow, sink.operands[0]);
            assert_eq!(found, expected, "{name} in {build}");
        }
    }
}
