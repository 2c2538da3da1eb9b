//! Real programs under `strace`: each kind of access that they make must have been listed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::names;
use crate::support::{dotnet_root, fixture, run};

/// The kind of access that a line of the trace shows. Files count only in the program's own folder
/// of work, since the runtime reads many others for itself.
fn kind(line: &str, folder: &str) -> Option<&'static str> {
    let call = line.split_once(' ')?.1.trim_start().split_once('(')?.0;
    let writes = ["O_WRONLY", "O_RDWR", "O_CREAT"].iter().any(|flag| line.contains(flag));
    match call {
        "execve" => Some("process"),
        "connect" | "bind" => line.contains("AF_INET").then_some("network"),
        _ if !line.contains(&format!("\"{folder}/")) => None,
        "openat" if !writes => Some("file-read"),
        _ => Some("file-write"),
    }
}

/// Runs a program in a folder that holds one file, and compares what it does with what is listed.
fn trace(program: &Path, (name, text): (&str, &str), arguments: &[&str], expected: &[&str]) {
    let (work, home) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (folder, log) = (work.path().canonicalize().unwrap(), home.path().join("trace"));
    fs::write(folder.join(name), text).unwrap();
    let mut command = Command::new("strace");
    let calls = "trace=execve,connect,bind,openat,mkdir,unlink,rename";
    command.args(["-f", "-qq", "--seccomp-bpf", "-e", calls, "-o"]).arg(&log);
    match program.with_extension("") {
        host if host.is_file() && !program.starts_with(dotnet_root()) => command.arg(host),
        _ => command.arg(dotnet_root().join("dotnet")).arg(program),
    };
    command.args(arguments).current_dir(&folder).env("HOME", home.path());
    command.env("DOTNET_EnableDiagnostics", "0").env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
    command.env("POWERSHELL_TELEMETRY_OPTOUT", "1").env("POWERSHELL_UPDATECHECK", "Off");
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");

    // The first line starts the program itself.
    let log = fs::read_to_string(log).unwrap();
    let seen = BTreeSet::from_iter(log.lines().skip(1).filter_map(|it| kind(it, folder.to_str()?)));
    assert!(expected.iter().all(|it| seen.contains(it)), "the trace shows only {seen:?}");
    let rows =
        run(["capabilities", "--format", "jsonl", program.to_str().unwrap()]).exits(0).rows();
    assert_eq!(&seen - &names(&rows), BTreeSet::new());
}

#[test]
#[ignore = "needs .NET and strace"]
fn a_compiler() {
    let newest = |path: PathBuf| fs::read_dir(path).unwrap().map(|it| it.unwrap().path()).max();
    let csc = newest(dotnet_root().join("sdk")).unwrap().join("Roslyn/bincore/csc.dll");
    let runtime = newest(dotnet_root().join("shared/Microsoft.NETCore.App")).unwrap();
    let core = format!("-r:{}", runtime.join("System.Private.CoreLib.dll").display());
    let arguments = ["-noconfig", "-target:library", &core, "a.cs"];
    trace(&csc, ("a.cs", "class A { }"), &arguments, &["file-read", "file-write"]);
}

#[test]
#[ignore = "needs PowerShell and strace"]
fn a_powershell_script() {
    let home = PathBuf::from(env::var_os("POWERSHELL_HOME").expect("POWERSHELL_HOME is set"));
    let script = "/bin/echo text | Set-Content b.txt
        $listener = [Net.Sockets.TcpListener]::new([Net.IPAddress]::Loopback, 0); $listener.Start()";
    let expected = ["file-read", "file-write", "process", "network"];
    trace(&home.join("pwsh.dll"), ("a.ps1", script), &["-NoProfile", "-File", "a.ps1"], &expected);
}

#[test]
#[ignore = "needs .NET and strace"]
fn an_http_client_and_server() {
    let program = fixture("capabilities/loopback/Loopback.dll");
    trace(&program, ("input.txt", "text"), &[], &["file-read", "file-write", "network"]);
}
