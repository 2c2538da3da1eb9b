//! What the dependency engine finds for the commands, and whose method they say it is in.

mod instances;
mod moved_code;

use serde_json::Value;

use crate::support::run;

const ALONE: &str = "--no-default-references";

fn path(file: &str) -> String {
    format!("fixtures/dependencies/{file}")
}

#[test]
fn an_expansion_runs_through_an_unsafe_accessor() {
    for roots in [&[][..], &["--entry-point"]] {
        let arguments = ["check", &path("ByName.dll"), ALONE, "--format", "jsonl"];
        let mut rows = run([&arguments, roots].concat()).rows();
        rows.retain(|row| row["rule"] == "generic-expansion");
        let steps = rows.iter().flat_map(|row| row["steps"].as_array().unwrap());
        assert_eq!(
            Vec::from_iter(steps.map(|step| step["message"].as_str().unwrap())),
            [
                "calls `Accessors.Grow<Wrap<T>>`",
                "calls `Target.Grow<T>` by its name",
                "calls `Accessors.Descend<T>`"
            ]
        );
    }
}

#[test]
fn many_long_paths_of_one_method_keep_their_start_and_their_end() {
    let needs = |method| {
        let arguments =
            ["demands", &path("Chain.dll"), ALONE, "--format", "jsonl", "--name", method];
        run(arguments).exits(0).rows()[0]["needs"].as_array().unwrap().clone()
    };
    let steps = |need: &Value| need["steps"].as_array().unwrap().clone();
    let many = needs("Chain.M1");
    assert_eq!(many.len(), 100);
    for (need, length) in many.iter().zip(1..) {
        let steps = steps(need);
        assert_eq!(steps.len() as u64 + need["steps_omitted"].as_u64().unwrap(), length);
        assert_eq!(steps[0]["method"], "Chain::M1");
        assert_eq!(steps[steps.len() - 1]["method"], format!("Chain::M{length}"));
        assert!(steps.len() <= 20);
    }
    assert_eq!(needs("Chain.M61").iter().map(|it| steps(it).len()).max(), Some(40));
}
