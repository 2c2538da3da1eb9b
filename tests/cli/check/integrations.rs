//! The files that users copy, each run on a project that `dotnet` builds.

use std::env;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use serde_json::Value;

use super::Project;
use crate::support::{Outcome, dotnet_root};

const PROGRAM: &str = r#"class Program
{
    [System.Runtime.InteropServices.DllImport("till")] static extern int Open();
    static int Grow<T>(int depth) => depth == 0 ? Open() : Grow<T[]>(depth - 1);
    static int Main(string[] arguments) => Grow<int>(arguments.Length);
}
"#;

pub(super) fn integration(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("integrations").join(name)
}

/// A checkout with one project, which needs no package, in `src/App`.
fn checkout(extra: &str) -> Project {
    let project = Project::with(&[]);
    project.write("src/App/Program.cs", PROGRAM);
    project.write("App.slnx", r#"<Solution><Project Path="src/App/App.csproj" /></Solution>"#);
    project.write(
        "nuget.config",
        "<configuration><packageSources><clear/></packageSources></configuration>",
    );
    let file = format!(
        r#"<Project Sdk="Microsoft.NET.Sdk">
          <PropertyGroup>
            <OutputType>Exe</OutputType>
            <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
            <UseAppHost>false</UseAppHost>
          </PropertyGroup>
          {extra}
        </Project>"#
    );
    project.write("src/App/App.csproj", file);
    project
}

/// Runs a line of shell in the checkout, with `cilplan` and `dotnet` on the path.
pub(super) fn shell(project: &Project, line: &str) -> Outcome {
    let cilplan = Path::new(env!("CARGO_BIN_EXE_cilplan")).with_file_name("");
    let path = env::var_os("PATH").unwrap();
    let path = env::join_paths([cilplan, dotnet_root()].into_iter().chain(env::split_paths(&path)));
    let mut command = Command::new("bash");
    command.args(["-ec", line]).current_dir(project.path("")).env("PATH", path.unwrap()).envs([
        ("DOTNET_CLI_TELEMETRY_OPTOUT", "1"),
        ("DOTNET_GENERATE_ASPNET_CERTIFICATE", "false"),
        ("DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE", "true"),
        ("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1"),
        // No build server may outlive the test.
        ("MSBUILDDISABLENODEREUSE", "1"),
        ("UseSharedCompilation", "false"),
    ]);
    Outcome::of(command.env("GITHUB_WORKSPACE", project.0.path()))
}

#[test]
#[ignore = "needs the .NET SDK"]
fn the_msbuild_target_turns_findings_into_warnings_and_errors() {
    let targets = integration("msbuild/Cilplan.targets");
    let project = checkout(&format!(
        r#"<Import Project="{}" />
        <ItemGroup><Reference Include="../../not copied/Shop.exe" Private="false" /></ItemGroup>"#,
        targets.display()
    ));
    project.copy("check/beside/Shop.exe", "not copied/Shop.exe");
    project.write("src/App/Sale.cs", "class Sale { int Ring() => Shop.Till.Main(); }");
    // As an IDE does, start the SDK by its path, with nothing else to tell where .NET is.
    let build = format!(
        "unset DOTNET_ROOT; PATH=/usr/bin:/bin '{}/dotnet' build '-p:CilplanCommand={}'",
        dotnet_root().display(),
        env!("CARGO_BIN_EXE_cilplan")
    );
    let log = shell(&project, &build).exits(0).stdout;
    assert!(log.contains("Program.cs(4,38): warning generic-expansion: "), "{log}");
    assert!(log.contains(" 1 Warning(s)"), "{log}");

    project.write("cilplan.toml", "[levels]\ngeneric-expansion = 'error'");
    let log = shell(&project, "dotnet build --no-restore").exits(1).stdout;
    assert!(log.contains("Program.cs(4,38): error generic-expansion: "), "{log}");
}

#[test]
#[ignore = "needs the .NET SDK"]
fn the_steps_of_the_github_job_annotate_and_leave_a_log_to_upload() {
    let job = std::fs::read_to_string(integration("github/cilplan.yml")).unwrap();
    let values = |key| job.lines().filter_map(move |line| Some(line.split_once(key)?.1));
    let [assemblies] = values("ASSEMBLIES: ").collect::<Vec<_>>()[..] else { panic!("{job}") };
    let [build, _install, check] = values("run: ").collect::<Vec<_>>()[..] else { panic!("{job}") };

    let project = checkout("");
    project.write("cilplan.toml", "[levels]\ngeneric-expansion = 'error'");
    shell(&project, build).exits(0);
    let printed = shell(&project, &format!("ASSEMBLIES={assemblies}; {check}")).exits(1).stdout;
    assert!(printed.starts_with("::error file=src/App/Program.cs,line=4,"), "{printed}");

    let log = project.read(values("sarif_file: ").next().unwrap());
    let log: Value = serde_json::from_str(&log).unwrap();
    super::sarif::validate(&log).unwrap();
    let place = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "src/App/Program.cs");
}
