//! Versions, redirects, and what is not judged. .NET Framework's answers are from its documentation.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use super::{findings, text, users};
use crate::support::fixture;

const IDENTITY: &str =
    r#"<assemblyIdentity name="Signed" publicKeyToken="b77a5c561934e089" culture="neutral" />"#;

/// A folder with copies of some files under `fixtures/linking`.
fn folder(files: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for file in files.iter().map(|it| fixture("linking").join(it)) {
        fs::copy(&file, folder.path().join(file.file_name().unwrap())).unwrap();
    }
    folder
}

/// The errors of `Strong.exe` beside this build of its library, with these redirects.
fn errors(library: &str, redirects: &str) -> Vec<Value> {
    let folder = folder(&["strong/Strong.exe", "strong/Unsigned.dll", library]);
    let config = format!(
        r#"<configuration><runtime><assemblyBinding xmlns="urn:schemas-microsoft-com:asm.v1">
           {redirects}</assemblyBinding></runtime></configuration>"#
    );
    fs::write(folder.path().join("Strong.exe.config"), config).unwrap();
    let mut findings = findings([folder.path().as_os_str(), "--no-default-references".as_ref()]);
    findings.retain(|it| it["level"] == "error");
    findings
}

fn redirect(identity: &str, from: &str, to: &str) -> String {
    format!(
        r#"<dependentAssembly>{identity}<bindingRedirect oldVersion="{from}" newVersion="{to}" /></dependentAssembly>"#
    )
}

#[test]
fn a_strong_name_needs_a_redirect_and_the_one_that_is_given_cures_it() {
    for (rule, redirects) in [
        ("missing-redirect", String::new()),
        ("missing-redirect", redirect(IDENTITY, "1.1.0.0-2.0.0.0", "2.0.0.0")),
        ("broken-redirect", redirect(IDENTITY, "0.0.0.0-3.0.0.0", "3.0.0.0")),
    ] {
        let [error] = &errors("strong/Signed.dll", &redirects)[..] else { panic!("{redirects}") };
        assert_eq!((text(error, "rule"), users(error)), (rule, vec!["Program::Main"]));
        assert!(text(error, "message").contains("FileLoadException"), "{error}");
        let help = text(error, "help");
        let cure = &help[help.find("<dependentAssembly>").unwrap()..];
        assert_eq!(cure, redirect(IDENTITY, "0.0.0.0-2.0.0.0", "2.0.0.0"));
        assert_eq!(errors("strong/Signed.dll", cure), [Value::Null; 0]);
    }
}

#[test]
fn a_redirect_that_no_reference_uses_is_no_finding() {
    let unused = redirect(&IDENTITY.replace("Signed", "Absent"), "0.0.0.0-9.0.0.0", "9.0.0.0");
    let redirects = unused + &redirect(IDENTITY, "1.0.0.0", "2.0.0.0");
    assert_eq!(errors("strong/Signed.dll", &redirects), [Value::Null; 0]);
}

#[test]
fn no_redirect_makes_up_for_another_key() {
    let errors = errors("strong/keyless/Signed.dll", &redirect(IDENTITY, "1.0.0.0", "2.0.0.0"));
    assert_eq!(errors.iter().map(|it| text(it, "rule")).collect::<Vec<_>>(), ["wrong-assembly"]);
}

#[test]
fn a_library_of_another_folder_is_judged_only_when_it_is_named_as_a_reference() {
    let program = folder(&["changed/App.dll", "changed/App.runtimeconfig.json"]);
    let library = folder(&["changed/Lib.dll"]);
    let has_errors = |flag: &[&str]| {
        let (program, library) =
            (program.path().to_str().unwrap(), library.path().to_str().unwrap());
        let findings = findings([&[program, "--no-default-references"], flag, &[library]].concat());
        findings.iter().any(|it| it["level"] == "error")
    };
    assert_eq!((has_errors(&[]), has_errors(&["-r"])), (false, true));
}

#[test]
#[ignore = "needs .NET"]
fn a_framework_that_is_not_installed_is_named_once_and_not_judged() {
    let folder = folder(&["changed/App.dll", "changed/Lib.dll"]);
    let config =
        r#"{"runtimeOptions":{"framework":{"name":"Microsoft.NETCore.App","version":"99.0.0"}}}"#;
    fs::write(folder.path().join("App.runtimeconfig.json"), config).unwrap();
    let findings = findings([folder.path()]);
    let messages = || findings.iter().map(|it| text(it, "message"));
    assert_eq!(messages().filter(|it| it.contains("99.0.0 is not installed")).count(), 1);
    assert_eq!(messages().find(|it| it.contains("System.Private.CoreLib")), None);
    assert!(messages().any(|it| it.contains("Till.Sum(int)")));
}

#[test]
#[ignore = "needs .NET and Mono"]
fn framework_code_is_linked_against_dotnet_only_on_request() {
    let program = fixture("linking/strong/Ported.exe");
    let check = |flags: &[&str]| findings([&[program.to_str().unwrap()], flags].concat());
    assert_eq!(check(&[]), [Value::Null; 0]);
    let [method, ty, package] = &check(&["--target", "net"])[..] else { panic!() };
    assert!(text(method, "message").contains("AppDomain.DefineDynamicAssembly"), "{method}");
    assert!(text(ty, "message").contains("System.Runtime.Remoting.Messaging.CallContext"), "{ty}");
    assert!(text(package, "help").contains("the package `System.CodeDom`"), "{package}");
    assert_eq!(users(package), ["Ported::Generate"]);
}
