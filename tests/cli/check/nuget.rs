//! The NuGet packages, installed from a local feed as a user installs them.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use super::Project;
use super::integrations::integration;
use crate::support::Outcome;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Runs a line of shell with a NuGet cache of its own, and with no `cilplan` on the path.
fn shell(project: &Project, line: &str) -> Outcome {
    let setup = r#"export NUGET_PACKAGES=$PWD/.cache DOTNET_CLI_HOME=$PWD/.home PATH=$DOTNET_ROOT:/usr/bin:/bin"#;
    super::integrations::shell(project, &format!("{setup}; {line}"))
}

fn write_project(project: &Project, name: &str, kind: &str, items: &str) {
    let file = format!(
        r#"<Project Sdk="Microsoft.NET.Sdk">
          <PropertyGroup>
            <OutputType>{kind}</OutputType>
            <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
            <UseAppHost>false</UseAppHost>
          </PropertyGroup>
          <ItemGroup>
            <PackageReference Include="Cilplan.MSBuild" Version="{VERSION}" PrivateAssets="all" />
            {items}
          </ItemGroup>
        </Project>"#
    );
    project.write(&format!("{name}/{name}.csproj"), file);
}

/// A library that was built against one release of Gears, in a program that ships the next.
fn solution() -> Project {
    let project = Project::with(&[
        ("check/Gears.dll", "old/Gears.dll"),
        ("check/next/Gears.dll", "next/Gears.dll"),
        ("check/Clock.cs", "Clock/Clock.cs"),
    ]);
    let gears = r#"<Reference Include="../old/Gears.dll" Private="false" />"#;
    write_project(&project, "Clock", "Library", gears);
    let items = r#"<Reference Include="../next/Gears.dll" /><ProjectReference Include="../Clock/Clock.csproj" />"#;
    write_project(&project, "App", "Exe", items);
    project.write("App/Program.cs", "return Clocks.Clock.Tick();");
    project.write(
        "All.slnx",
        r#"<Solution><Project Path="App/App.csproj" /><Project Path="Clock/Clock.csproj" /></Solution>"#,
    );
    project.write(
        "nuget.config",
        r#"<configuration><packageSources><clear/><add key="local" value="feed"/></packageSources></configuration>"#,
    );
    project
}

#[test]
#[ignore = "needs the .NET SDK"]
fn the_tool_installs_and_the_build_fails_at_the_line_that_would_not_link() {
    let project = solution();
    // The other systems' files are stand-ins, which must not be chosen.
    let pack = format!(
        "strip -o small '{}'; '{}' feed linux-arm64=All.slnx linux-x64=small win-x64=All.slnx",
        env!("CARGO_BIN_EXE_cilplan"),
        integration("nuget/pack").display()
    );
    shell(&project, &pack).exits(0);

    let log =
        shell(&project, "dotnet build -p:ContinuousIntegrationBuild=true \"-p:PathMap=$PWD=/_/\"")
            .exits(1)
            .stdout;
    let source = project.read("Clock/Clock.cs");
    let line = source.lines().position(|line| line.contains("Tick")).unwrap() + 1;
    let place = format!("{}({line},", project.path("Clock/Clock.cs").display());
    let is_at_line = |it: &str| it.starts_with(&place) && it.contains(": error missing-method: ");
    assert!(log.lines().any(is_at_line), "{log}");
    let run = shell(&project, "dotnet App/bin/Debug/*/App.dll || true");
    assert!(run.stderr.contains("MissingMethodException"), "{}", run.stderr);

    shell(&project, "dotnet tool install cilplan --tool-path tools").exits(0);
    let found = shell(&project, "tools/cilplan check App/bin").exits(1).stdout;
    assert!(found.contains("error[missing-method]"), "{found}");

    // One baseline serves both projects, though only the program can see what it holds.
    project.write("cilplan.toml", "baseline = 'known.json'");
    shell(&project, "dotnet build --no-restore -p:CilplanArguments=--update-baseline").exits(0);
    let log = shell(&project, "dotnet build --no-restore").exits(0).stdout;
    assert!(log.contains(" 0 Warning(s)"), "{log}");
}
