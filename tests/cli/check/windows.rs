//! What was written on Windows, where either slash and any letter case will do.

use super::{Project, columns};

#[test]
fn a_configuration_may_spell_its_name_paths_and_words_in_any_way() {
    let project = Project::with(&[
        ("check/beside/Shop.exe", "bin/Shop.exe"),
        ("check/Markup.dll", "bin/old/Markup.dll"),
    ]);
    project.write("ci/known.json", "");
    project.write(
        "Cilplan.TOML",
        r"target = 'NET'
        fail-on = 'Error'
        baseline = '.\CI\Known.json'
        exclude = ['BIN\Old']
        [levels]
        PInvoke = 'Error'
        [[allow]]
        rule = 'pinvoke'
        assembly = 'SHOP'
        member = 'Till.Beep'
        reason = 'Reviewed'",
    );
    let outcome = project.run("check bin --rule pinvoke --format jsonl").exits(1);
    assert_eq!(columns(&outcome.rows(), &["member"]), ["Shop.Till::Open"]);

    project.run("check bin --update-baseline").exits(0);
    assert!(project.read("ci/known.json").contains("Shop.Till::Open"));
}

#[test]
fn a_zip_may_spell_its_entries_in_any_way() {
    let project = Project::shop();
    let files = [
        ("check/beside/Shop.exe", r"LIB\Net48\Shop.EXE"),
        ("check/beside/Shop.pdb", r"LIB\Net48\shop.pdb"),
    ];
    project.pack("SHOP.ZIP", &files);
    let findings = columns(&project.findings("SHOP.ZIP --rule pinvoke"), &["path", "file"]);
    assert_eq!(findings[0].replace('\\', "/"), "SHOP.ZIP!/LIB/Net48/Shop.EXE ./Shop.cs");
}

#[test]
fn a_pdb_is_found_by_the_windows_path_that_its_assembly_records() {
    let project = Project::with(&[
        ("check/windows/Vault.dll", "renamed/Other.dll"),
        ("check/windows/Vault.pdb", "renamed/Vault.pdb"),
        ("check/windows/Vault.dll", "capitals/Vault.dll"),
        ("check/windows/Vault.pdb", "capitals/VAULT.PDB"),
    ]);
    for folder in ["renamed", "capitals"] {
        let findings = project.findings(&format!("{folder} --rule pinvoke"));
        assert_eq!(findings[0]["file"], r"C:\Work\SRC\Vault.cs");
    }
}
