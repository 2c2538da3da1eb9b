//! Woven programs on .NET.

use std::fs;
use std::path::PathBuf;

use assert_cmd::Command;
use cilplan_analyzer::metadata::rows;
use cilplan_model::Table;

use super::Folder;
use crate::support::{Outcome, dotnet_root, fixture};

fn dotnet(folder: &Folder, words: &str) -> Outcome {
    let mut command = Command::new(dotnet_root().join("dotnet"));
    command.env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
    Outcome::of(command.current_dir(&folder.0).args(words.split(' ')))
}

/// The library as no compiler at hand writes it: for .NET Core, and with a DemandChoice.
fn old_forms() -> Folder {
    const DEMAND_CHOICE: u8 = 18;
    let folder = Folder::new("net");
    let (image, mut file) = (folder.image("app/Guarded.dll"), folder.read("app/Guarded.dll"));
    let metadata = image.metadata();
    let core = metadata.rows::<rows::AssemblyRef>().find(|it| it.name() == "System.Runtime");
    file[core.unwrap().offset()] = 4;
    let mut demands = metadata.rows::<rows::DeclSecurity>();
    let either = demands.find(|it| metadata.member_name(it.parent()) == "EitherRole");
    file[either.unwrap().offset()] = DEMAND_CHOICE;
    folder.write("app/Guarded.dll", &file);
    folder
}

#[test]
#[ignore = "needs .NET and PowerShell"]
fn woven_methods_admit_the_users_that_imperative_demands_do() {
    let oracle = Folder::new("framework");
    let powershell = PathBuf::from(std::env::var_os("POWERSHELL_HOME").expect("POWERSHELL_HOME"));
    let package = fs::read(powershell.join("System.Security.Permissions.dll")).unwrap();
    oracle.write("app/System.Security.Permissions.dll", &package);
    let expected = dotnet(&oracle, "app/Try.exe imperative").exits(0).stdout;
    assert!(expected.starts_with("role: admin\n"), "{expected}");

    let builds = [
        ("framework", Folder::new("framework")),
        ("net", Folder::new("net")),
        ("old", old_forms()),
    ];
    for (build, folder) in builds {
        assert!(dotnet(&folder, "app/Try.exe").exits(0).stdout.starts_with("role: nobody "));
        folder.weave("app -o out").exits(0);
        assert_eq!(dotnet(&folder, "out/Try.exe").exits(0).stdout, expected, "{build}");
    }
}

#[test]
#[ignore = "needs .NET"]
fn stack_traces_keep_their_lines() {
    let source = fs::read_to_string(fixture("weave/Guarded.cs")).unwrap();
    let line = |text| source.lines().position(|it| it.contains(text)).unwrap() + 1;
    let expected = format!("{} {}", line("GC.KeepAlive(e);"), line("throw e;"));
    for build in ["framework", "net"] {
        let folder = Folder::new(build);
        folder.weave("app -o out").exits(0);
        assert_eq!(
            dotnet(&folder, "out/Try.exe lines").exits(0).stdout.trim(),
            expected,
            "{build}"
        );
    }
}

/// The SDK's compiler is precompiled. The one security row of its core library becomes a demand on
/// a getter, which its callers have inlined.
#[test]
#[ignore = "needs .NET"]
fn precompiled_code_cannot_bypass_a_check() {
    const LIBRARY: &str = "csc/Microsoft.CodeAnalysis.dll";
    let folder = Folder::new("net");
    let sdk = fs::read_dir(dotnet_root().join("sdk")).unwrap().map(|it| it.unwrap().path()).max();
    let compiler = sdk.unwrap().join("Roslyn/bincore");
    let names =
        ["csc.dll", "csc.runtimeconfig.json", &LIBRARY[4..], "Microsoft.CodeAnalysis.CSharp.dll"];
    for name in names {
        folder.write(&format!("csc/{name}"), &fs::read(compiler.join(name)).unwrap());
    }

    let (image, mut file) = (folder.image(LIBRARY), folder.read(LIBRARY));
    let metadata = image.metadata();
    assert!(image.native_header().is_some() && metadata.count(Table::MethodDef) >= 1 << 14);
    let getter = metadata.rows::<rows::MethodDef>().map(|it| it.token()).find(|&it| {
        metadata.member_name(it) == "get_DisplayVersion"
            && metadata.type_name(metadata.owner_of(it)).1 == "CommandLineArguments"
    });
    let row = metadata.rows::<rows::DeclSecurity>().next().unwrap();
    let (demand, parent) = (2_u16, getter.unwrap().row() << 2 | 1);
    file[row.offset()..][..6]
        .copy_from_slice(&[&demand.to_le_bytes()[..], &parent.to_le_bytes()].concat());
    let class = b"System.Security.Permissions.PrincipalPermissionAttribute";
    let blob = [&[b'.', 1, class.len() as u8], &class[..], &[1, 0]].concat();
    file[metadata.blob(row.permission_set()).unwrap().offset()..][..blob.len()]
        .copy_from_slice(&blob);
    folder.write(LIBRARY, &file);

    dotnet(&folder, "csc/csc.dll -version").exits(0);
    let report = folder.weave("csc -o out").exits(0).stdout;
    assert_eq!(report.matches("ReadyToRun code").count(), 3, "{report}");
    let mut refused = Command::new(dotnet_root().join("dotnet"));
    let refused =
        refused.current_dir(&folder.0).args(["out/csc.dll", "-version"]).output().unwrap();
    let said = String::from_utf8_lossy(&[refused.stdout, refused.stderr].concat()).into_owned();
    assert!(said.contains("Request for principal permission failed"), "{said}");
}
