//! Findings as a SARIF 2.1.0 log.

use std::collections::HashMap;
use std::io::{self, Write};

use cilplan_checks::{Finding, Identity, Location, Rule, Step};
use cilplan_model::{ContentHash, Table};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::SourceRoot;
use crate::terminal::escape_controls;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Serialize)]
struct Log<'a> {
    #[serde(rename = "$schema")]
    schema: &'a str,
    version: &'a str,
    runs: [Run<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<'a> {
    tool: Value,
    invocations: Value,
    column_kind: &'a str,
    results: Results<'a>,
}

/// The results, built one at a time: a whole corpus has too many to hold as JSON values.
struct Results<'a>(&'a [Finding], &'a SourceRoot);

impl Serialize for Results<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut seen = HashMap::new();
        serializer.collect_seq(self.0.iter().map(|finding| result(finding, self.1, &mut seen)))
    }
}

pub(super) fn write(
    out: &mut dyn Write,
    findings: &[Finding],
    root: &SourceRoot,
    is_complete: bool,
) -> io::Result<()> {
    let rules: Vec<Value> = Rule::all().map(descriptor).collect();
    let driver = json!({ "name": "cilplan", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
    let run = Run {
        tool: json!({ "driver": driver }),
        invocations: json!([{ "executionSuccessful": is_complete }]),
        column_kind: "utf16CodeUnits",
        results: Results(findings, root),
    };
    serde_json::to_writer_pretty(
        &mut *out,
        &Log { schema: SCHEMA, version: "2.1.0", runs: [run] },
    )?;
    writeln!(out)
}

fn descriptor(rule: &Rule) -> Value {
    let help = without_placeholders(&format!("{}\n\n{}", rule.cause, rule.cure));
    json!({
        "id": rule.id,
        "shortDescription": message(rule.summary),
        "fullDescription": message(rule.cause.split("\n\n").next().unwrap_or_default()),
        "help": { "text": help, "markdown": help },
        "defaultConfiguration": { "level": rule.level },
    })
}

/// `seen` counts the findings so far that share their names, as those on overloads do.
fn result(finding: &Finding, root: &SourceRoot, seen: &mut HashMap<String, u32>) -> Value {
    let Identity { assembly, rule, member, key, .. } = finding.identity();
    let names = format!("{assembly}|{member}|{key}");
    // GitHub tells alerts apart by this fingerprint alone, and makes none where there is no line.
    let line_hash =
        root.place(&finding.location).line_hash().map(str::to_owned).unwrap_or_else(|| {
            let hash = format!("{:.16}", ContentHash::of(format!("{rule}|{names}").as_bytes()));
            format!(
                "{hash}:{}",
                seen.entry(hash.clone()).and_modify(|count| *count += 1).or_insert(1)
            )
        });
    let text = match &finding.help {
        Some(help) => format!("{}. Help: {help}", finding.message),
        None => finding.message.clone(),
    };
    let mut result = json!({
        "ruleId": rule,
        "ruleIndex": Rule::all().position(|rule| rule == finding.rule),
        "level": finding.level,
        "message": message(&escape_controls(&text)),
        "locations": [location(&finding.location, root)],
        "partialFingerprints": { "names/v1": names, "primaryLocationLineHash": line_hash },
    });
    if !finding.steps.is_empty() {
        let steps: Vec<Value> = finding.steps.iter().map(|step| flow_step(step, root)).collect();
        result["codeFlows"] = json!([{ "threadFlows": [{ "locations": steps }] }]);
    }
    if !finding.copies.is_empty() {
        let paths = [&finding.location.path].into_iter().chain(&finding.copies);
        result["properties"] =
            json!({ "copies": paths.map(|it| root.relative(it)).collect::<Vec<_>>() });
    }
    result
}

fn flow_step(step: &Step, root: &SourceRoot) -> Value {
    let importance = if step.grows { "essential" } else { "important" };
    let mut location = location(&step.location, root);
    location["message"] = message(&escape_controls(&super::sentence(step)));
    json!({ "location": location, "importance": importance })
}

fn location(location: &Location, root: &SourceRoot) -> Value {
    let mut physical = json!({ "artifactLocation": { "uri": uri(&root.place(location).file) } });
    if let Some(span) = location.span() {
        physical["region"] = json!({
            "startLine": span.line.max(1),
            "startColumn": span.column.max(1),
            "endLine": span.end_line.max(1),
            "endColumn": span.end_column.max(1),
        });
    }
    let mut value = json!({ "physicalLocation": physical });
    if !location.member.is_empty() {
        let kind = match location.token.table() {
            Some(Table::TypeDef) => "type",
            Some(Table::MethodDef) => "function",
            Some(Table::Field) => "member",
            _ => "module",
        };
        value["logicalLocations"] =
            json!([{ "name": location.name, "fullyQualifiedName": location.member, "kind": kind }]);
        if let Some(id) = &location.member_id {
            value["logicalLocations"][0]["decoratedName"] = json!(id);
        }
    }
    value
}

/// A relative reference, or a `file` URI for a path outside the checkout.
fn uri(path: &str) -> String {
    let encode = |path| utf8_percent_encode(path, ESCAPED_IN_PATHS);
    match path.as_bytes() {
        [b'/', b'/', ..] => format!("file:{}", encode(path)),
        [b'/', ..] => format!("file://{}", encode(path)),
        [drive, b':', b'/', ..] if drive.is_ascii_alphabetic() => {
            format!("file:///{}{}", &path[..2], encode(&path[2..]))
        }
        _ => encode(path).to_string(),
    }
}

/// Even in plain text, viewers make a link of `[text](target)`.
fn message(text: &str) -> Value {
    json!({ "text": without_placeholders(text).replace("](", "] (") })
}

fn without_placeholders(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_become_uris() {
        for (path, uri) in [
            ("src/a b#é.cs", "src/a%20b%23%C3%A9.cs"),
            ("/build/A.cs", "file:///build/A.cs"),
            ("C:/build/A.cs", "file:///C:/build/A.cs"),
            ("//server/share/A.cs", "file://server/share/A.cs"),
            ("javascript:alert(1)", "javascript%3Aalert%281%29"),
        ] {
            assert_eq!(super::uri(path), uri);
        }
    }

    #[test]
    fn names_make_neither_links_nor_placeholders() {
        assert_eq!(super::message("[a](b) {0} T[]")["text"], "[a] (b) {{0}} T[]");
    }
}
