//! `cilplan security`: each form of blob, as real compilers write it.

use serde_json::{Value, json};

use super::{command, jsonl, jsonl_on, text, with_damaged_blob};

const SECURITY: &str = "System.Security.Permissions.SecurityPermission";
const PRINCIPAL: &str = "System.Security.Permissions.PrincipalPermission";

fn rows(name: &str) -> Vec<Value> {
    jsonl(&format!("security fixtures/security/{name}")).exits(0).rows()
}

/// The member, action, form and canonical set of each row.
fn decoded(name: &str) -> Vec<Value> {
    rows(name)
        .iter()
        .map(|it| json!([it["member"], it["action"], it["format"], it["set"]]))
        .collect()
}

fn set(permissions: impl IntoIterator<Item = Value>) -> Value {
    json!({ "unrestricted": false, "unknown": false, "permissions": Vec::from_iter(permissions) })
}

fn security(flags: &[&str]) -> Value {
    set([json!({ "class": SECURITY, "Flags": flags })])
}

fn roles(roles: &[&str]) -> Value {
    let identity = |role| json!({ "Name": null, "Role": role, "Authenticated": true });
    let identities = Vec::from_iter(roles.iter().map(identity));
    set([json!({ "class": PRINCIPAL, "non_cas": true, "Identities": identities })])
}

#[test]
fn an_xml_blob_gives_its_elements_and_their_set() {
    let expected = security(&["UnmanagedCode", "ControlThread"]);
    assert_eq!(decoded("xml_blob.dll"), [json!(["xml_blob", 8, "xml", expected])]);
    let properties = json!({ "version": "1", "Flags": "UnmanagedCode, ControlThread" });
    let written = json!([{ "type": SECURITY, "properties": properties }]);
    assert_eq!(rows("xml_blob.dll")[0]["permissions"], written);
}

#[test]
fn a_blob_of_no_bytes_is_the_empty_set() {
    assert_eq!(decoded("empty_blob.dll"), [json!(["Ledger::Post", 2, "empty", set([])])]);
    assert_eq!(command("security fixtures/security/empty_blob.dll").stderr, "");
}

#[test]
fn an_attribute_without_arguments_allows_nothing() {
    assert_eq!(decoded("no_named_args.dll"), [json!(["Gate::Open", 6, "binary", set([])])]);
    let written = json!([{ "type": format!("{SECURITY}Attribute"), "properties": {} }]);
    assert_eq!(rows("no_named_args.dll")[0]["permissions"], written);
}

#[test]
fn the_enums_of_the_framework_need_no_references() {
    let medium = set([json!({ "class": "System.Web.AspNetHostingPermission", "Level": "Medium" })]);
    let flags = security(&["UnmanagedCode", "ControlThread"]);
    assert_eq!(
        decoded("framework_enum.dll"),
        [json!(["Page", 6, "binary", medium]), json!(["Page::Render", 3, "binary", flags])]
    );
    let rows = rows("framework_enum.dll");
    assert_eq!(rows[0]["permissions"][0]["properties"], json!({ "Level": 400 }));
    assert_eq!(rows[1]["permissions"][0]["properties"], json!({ "Flags": 0x12 }));
    assert!(rows.iter().all(|row| row.get("inferred_enums").is_none()));
}

#[test]
fn the_width_of_an_enum_is_resolved_or_else_marked_as_inferred() {
    let (alone, resolved) = (rows("wide_enum.dll"), rows("wide_enum.dll -r fixtures/security/lib"));
    for rows in [&alone, &resolved] {
        let properties = rows.iter().map(|row| row["permissions"][0]["properties"].clone());
        assert_eq!(
            Vec::from_iter(properties),
            [
                json!({ "Shelf": 2, "Doors": 1_u64 << 40, "Note": "after" }),
                json!({ "Note": null, "Tags": ["x", "y"], "Limit": 7 }),
            ]
        );
    }
    assert_eq!(alone[0]["inferred_enums"], json!(["Depot.Doors", "Depot.Shelf"]));
    assert_eq!(resolved[0].get("inferred_enums"), None);
    assert_eq!(alone[0]["set"], resolved[0]["set"]);
}

#[test]
fn full_trust_is_one_set_however_it_is_named() {
    let full_trust = json!({ "unrestricted": true, "unknown": false, "permissions": [] });
    for (name, last_form) in [("named_set.dll", "xml"), ("named_set_roslyn.dll", "binary")] {
        let expected = [
            json!(["Panel::ByName", 6, "binary", full_trust]),
            json!(["Panel::ByBoth", 6, "binary", full_trust]),
            json!(["Panel::ByXml", 2, last_form, full_trust]),
        ];
        assert_eq!(decoded(name), expected);
    }
    assert_eq!(rows("named_set.dll")[2]["unrestricted"], true);
}

#[test]
fn a_file_counts_only_if_the_compiler_embedded_it() {
    let embedded = json!(["Kiosk::Show", 5, "binary", security(&["Execution"])]);
    assert_eq!(decoded("file_set_roslyn.dll"), [embedded]);

    // The file lies beside the assembly, so the set would be known if it had been opened.
    let outcome = jsonl("security fixtures/security/file_set.dll").exits(0);
    assert_eq!(outcome.rows()[0]["set"]["unknown"], true);
    assert_eq!(outcome.rows()[0]["permissions"][0]["properties"]["File"], "file_set.xml");
    assert!(outcome.stderr.contains("PermitOnly on Kiosk.Show are unknown"), "{}", outcome.stderr);
}

#[test]
fn unsafe_code_adds_a_request() {
    let expected = json!(["unsafe_request", 8, "binary", security(&["SkipVerification"])]);
    assert_eq!(decoded("unsafe_request.dll"), [expected]);
}

#[test]
fn flags_and_calls_make_no_rows() {
    for name in ["flag_without_row.dll", "imperative_only.exe", "lib/wide_enum_lib.dll"] {
        assert_eq!(rows(name), [] as [Value; 0], "{name}");
    }
}

#[test]
fn two_roles_in_one_row_are_alternatives() {
    let expected = json!(["Vault::Withdraw", 2, "binary", roles(&["Manager", "Teller"])]);
    assert_eq!(decoded("principal_fail_open.exe"), [expected]);
}

#[test]
fn non_cas_actions_keep_their_numbers() {
    let anyone = set([json!({ "class": PRINCIPAL, "non_cas": true, "Unrestricted": true })]);
    let expected = [("Pay", 13), ("Audit", 14), ("Extend", 15)]
        .map(|(name, action)| json!([format!("Payroll::{name}"), action, "binary", anyone]));
    assert_eq!(decoded("noncas_actions.dll"), expected);
}

#[test]
fn a_string_with_nuls_is_kept_escaped_and_warned_of() {
    assert_eq!(rows("ilasm_wide_string.dll")[0]["set"], roles(&["C\0l\0e\0r\0k\0"]));
    let outcome = command("security fixtures/security/ilasm_wide_string.dll").exits(0);
    assert!(outcome.stdout.contains(r"Role=C\0l\0e\0r\0k\0"), "{}", outcome.stdout);
    assert!(outcome.stderr.contains("Till.Open holds NUL"), "{}", outcome.stderr);
}

#[test]
fn xml_and_binary_give_one_set() {
    let rows = rows("forms.dll");
    assert_eq!(rows.len(), 4);
    for [binary, xml] in rows.as_chunks().0 {
        assert_eq!([text(binary, "format"), text(xml, "format")], ["binary", "xml"]);
        assert_eq!(binary["set"], xml["set"]);
    }
    assert_ne!(rows[0]["set"], rows[2]["set"]);
}

#[test]
fn a_damaged_blob_is_unknown_and_is_no_bad_input() {
    let outcome = jsonl_on("security", &with_damaged_blob()).exits(0);
    let row = &outcome.rows()[0];
    assert_eq!((&row["set"]["unknown"], row.get("permissions")), (&json!(true), None));
    assert!(text(row, "error").contains("at offset 0x"), "{row}");
    assert_eq!(outcome.stderr.lines().count(), 1, "{}", outcome.stderr);
}

#[test]
fn an_unreadable_file_leaves_the_others_listed() {
    let rows = jsonl("security fixtures/security/build.sh fixtures/security/empty_blob.dll")
        .exits(2)
        .rows();
    assert!(text(&rows[0], "error").starts_with("damaged:"));
    assert_eq!(rows[1]["member"], "Ledger::Post");
}

#[test]
fn text_lists_the_rows_under_what_they_are_on() {
    let expected = "\
fixtures/security/class_and_method.dll
  Outer 0x02000002
    Demand             Environment(Read=HOME)
    Assert             Security(ControlThread)
  Outer.Both 0x06000002
    Demand             Environment(Read=LANG)
    Assert             Security(UnmanagedCode)

4 security rows in 1 assembly
";
    assert_eq!(command("security fixtures/security/class_and_method.dll").stdout, expected);
    assert_eq!(rows("class_and_method.dll --name *.Both").len(), 2);
}
