//! What `scan` says a file is. The right values are the options in `fixtures/batch/build.sh`.

use serde_json::{Value, json};

use super::write_package;
use crate::support::{dotnet_root, fixture, run};

fn fields(path: &str, names: &[&str]) -> Value {
    let rows = run(["scan", "--format", "jsonl", path]).exits(0).rows();
    names.iter().map(|&name| rows[0][name].clone()).collect()
}

#[test]
fn each_kind_and_architecture_is_told_apart() {
    for (file, expected) in [
        ("Program.exe", json!(["program", "x86", true])),
        ("Preferring.exe", json!(["program", "anycpu", true])),
        ("Library.dll", json!(["library", "arm64", false])),
        ("Reference.dll", json!(["reference", "x64", false])),
        ("Satellite.dll", json!(["satellite", "anycpu", false])),
        ("Module.netmodule", json!(["module", "anycpu", false])),
    ] {
        let path = format!("fixtures/batch/kinds/{file}");
        assert_eq!(fields(&path, &["kind", "architecture", "entry_point"]), expected, "{file}");
    }
}

#[test]
fn a_file_that_is_not_marked_il_only_is_mixed() {
    let mut bytes = std::fs::read(fixture("batch/kinds/Program.exe")).unwrap();
    let cli_header = bytes.windows(8).position(|it| it == b"\x48\0\0\0\x02\0\x05\0").unwrap();
    bytes[cli_header + 16] = 0;
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("Mixed.exe");
    std::fs::write(&path, bytes).unwrap();
    assert_eq!(fields(path.to_str().unwrap(), &["kind", "architecture"]), json!(["mixed", "x86"]));
}

#[test]
fn an_assembly_has_its_full_name_and_framework() {
    let names = ["version", "target_framework", "public_key_token", "culture"];
    let of = |file| fields(&format!("fixtures/batch/{file}"), &names);
    assert_eq!(of("Store.dll"), json!(["2.1.0.0", ".NETFramework,Version=v4.8", null, null]));
    assert_eq!(of("kinds/Signed.dll"), json!(["0.0.0.0", null, "b77a5c561934e089", null]));
    assert_eq!(of("kinds/Satellite.dll"), json!(["0.0.0.0", null, null, "pt-BR"]));
    assert_eq!(of("kinds/Module.netmodule"), json!([null, null, null, null]));
}

#[test]
fn a_file_in_a_package_has_its_id_and_version() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("renamed.nupkg");
    write_package(&path, "Shop.Store", "batch/Store.dll");
    let found = fields(path.to_str().unwrap(), &["package_id", "package_version"]);
    assert_eq!(found, json!(["Shop.Store", "1.2.0-rc"]));
}

#[test]
fn the_first_released_columns_of_csv_keep_their_places() {
    let csv = run(["scan", "--format", "csv", "fixtures/batch/Store.dll"]).exits(0).stdout;
    let released = "path,name,mvid,types,methods,generic_types,generic_methods,type_specs,\
        method_specs,pinvokes,decl_security,decl_security_xml,il_bodies,il_instructions,newobj,\
        generic_sites,skipped,error,version,";
    assert!(csv.starts_with(released), "{csv}");
    assert!(
        csv.ends_with(",,,2.1.0.0,\".NETFramework,Version=v4.8\",,,library,false,anycpu,,,0\n"),
        "{csv}"
    );
}

#[test]
#[ignore = "needs .NET"]
fn precompiled_code_is_not_taken_for_mixed() {
    let versions = dotnet_root().join("shared/Microsoft.NETCore.App").read_dir().unwrap();
    let core = versions.last().unwrap().unwrap().path().join("System.Private.CoreLib.dll");
    let processor = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    let found = fields(core.to_str().unwrap(), &["kind", "architecture", "public_key_token"]);
    assert_eq!(found, json!(["ready-to-run", processor, "7cec85d7bea7798e"]));
}
