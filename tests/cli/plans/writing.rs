//! Where a plan goes, and that its bytes depend on nothing but its inputs.

use std::fs;

use tempfile::tempdir;

use crate::support::{Outcome, Planned, cilplan, dotnet_root, fixture};

fn bytes(arguments: &[&str]) -> Vec<u8> {
    fs::read(&Planned::new(arguments).path).unwrap()
}

#[test]
fn threads_and_argument_order_do_not_change_the_bytes() {
    let inputs = ["fixtures/sample", "fixtures/security", "fixtures/security-rules"];
    let reversed = [inputs[2], inputs[1], inputs[0], "fixtures/sample/Shop.exe"];
    for mode in ["--eager-depth=2", "--entry-point"] {
        let plan = |paths: &[&str], jobs| {
            bytes(&[paths, &[jobs, mode, "--no-default-references"]].concat())
        };
        assert!(plan(&inputs, "-j1") == plan(&reversed, "-j4"), "{mode}");
    }
}

#[test]
#[ignore = "needs .NET"]
fn threads_do_not_change_the_plan_of_a_real_framework() {
    let framework = dotnet_root().join("shared/Microsoft.NETCore.App");
    let plan = |jobs| bytes(&[framework.to_str().unwrap(), jobs]);
    assert!(plan("-j1") == plan("-j4"));
}

#[test]
fn the_default_place_is_under_out() {
    let directory = tempdir().unwrap();
    let mut command = cilplan();
    command
        .current_dir(&directory)
        .args(["plan", "--no-default-references"])
        .arg(fixture("sample"));
    assert!(Outcome::of(&mut command).exits(0).stdout.contains("Planned 2 assemblies"));
    Outcome::of(cilplan().arg("verify").arg(directory.path().join("out/cilplan.plan"))).exits(0);
}

#[test]
fn an_assembly_is_never_overwritten() {
    let directory = tempdir().unwrap();
    let path = directory.path().join("Shop.exe");
    fs::copy(fixture("sample/Shop.exe"), &path).unwrap();
    Outcome::of(cilplan().args(["plan", "fixtures/sample", "-o"]).arg(&path)).exits(2);
    assert!(fs::read(path).unwrap() == fs::read(fixture("sample/Shop.exe")).unwrap());
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_or_is_killed_leaves_the_old_plan() {
    let plan_under_quota = |path: &std::path::Path, setup: &str| {
        let script = format!("{setup}; ulimit -f 1; exec \"$0\" plan \"$1\" -o \"$2\"");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_cilplan")]).arg(fixture("sample"));
        shell.arg(path).output().unwrap().status.code()
    };
    let directory = tempdir().unwrap();
    let path = directory.path().join("old.plan");
    fs::write(&path, "the old plan").unwrap();
    assert_eq!(plan_under_quota(&path, "trap '' XFSZ"), Some(2));
    assert_eq!(plan_under_quota(&path, "ulimit -c 0"), None);
    assert_eq!(fs::read_to_string(path).unwrap(), "the old plan");
}

#[test]
#[cfg(unix)]
fn a_plan_on_standard_output_is_kept_apart_from_its_summary() {
    let inputs = ["fixtures/sample", "--no-default-references"];
    let piped = cilplan().arg("plan").args(inputs).args(["-o", "/dev/stdout"]).output().unwrap();
    assert!(piped.stdout == bytes(&inputs));
    assert!(String::from_utf8_lossy(&piped.stderr).contains("Planned "));
}

#[test]
fn no_other_output_replaces_a_plan() {
    let plan = Planned::new(["fixtures/sample", "--entry-point", "--no-default-references"]);
    let path = plan.path.to_str().unwrap();
    for command in [
        &["export", path, "--format", "aotprofile", "-o", path][..],
        &["record", "-o", path, "fixtures/sample/Shop.exe"],
    ] {
        let outcome = Outcome::of(cilplan().args(command)).exits(2);
        assert!(outcome.stderr.contains("would replace a plan"), "{}", outcome.stderr);
    }
}
