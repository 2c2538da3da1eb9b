//! `index`: its rows, and going on from an earlier run.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use super::write_package;
use crate::support::{Outcome, cilplan, fixture, run};

/// A folder `feed` to index into `index`.
struct Batch(TempDir);

impl Batch {
    fn new() -> Self {
        let batch = Self(tempdir().unwrap());
        fs::create_dir(batch.path("feed")).unwrap();
        write_package(&batch.path("feed/a.nupkg"), "Inventory", "sample/Inventory.dll");
        write_package(&batch.path("feed/b.nupkg"), "Shop", "sample/Shop.exe");
        batch
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn index(&self, input: &Path) -> Outcome {
        let mut command = cilplan();
        command.args(["index", "--no-default-references", "--format", "jsonl", "-o"]);
        Outcome::of(command.arg(self.path("index")).arg(input))
    }

    fn run(&self) -> Outcome {
        self.index(&self.path("feed"))
    }

    fn files(&self, table: &str) -> Vec<SerializedFileReader<File>> {
        let mut paths = Vec::from_iter(
            self.path("index").join(table).read_dir().unwrap().map(|it| it.unwrap().path()),
        );
        paths.sort();
        paths
            .iter()
            .map(|path| SerializedFileReader::new(File::open(path).unwrap()).unwrap())
            .collect()
    }

    fn table(&self, table: &str) -> Vec<Value> {
        self.files(table)
            .into_iter()
            .flatten()
            .map(|row| to_json(&Field::Group(row.unwrap())))
            .collect()
    }

    fn names(&self) -> Vec<Value> {
        self.table("assemblies").iter().map(|row| row["name"].clone()).collect()
    }
}

fn to_json(field: &Field) -> Value {
    match field {
        Field::Null => Value::Null,
        Field::Bool(it) => json!(it),
        Field::Long(it) => json!(it),
        Field::Str(it) => json!(it),
        Field::ListInternal(list) => list.elements().iter().map(to_json).collect(),
        Field::Group(row) => {
            row.get_column_iter().map(|(name, it)| (name.clone(), to_json(it))).collect()
        }
        other => panic!("{other:?} is of no documented type"),
    }
}

#[test]
fn the_tables_hold_the_rows_of_the_listings() {
    let batch = Batch::new();
    batch.index("fixtures/sample".as_ref()).exits(0);
    let list = |command| {
        run([command, "fixtures/sample", "--no-default-references", "--format", "jsonl"])
            .exits(0)
            .rows()
    };
    assert_eq!(batch.table("assemblies"), list("scan"));
    assert_eq!(batch.table("capabilities"), list("capabilities"));
    let (stored, listed) = (batch.table("security"), list("security"));
    assert_eq!(stored.len(), listed.len());
    for row in listed {
        let is_it = |it: &&Value| it["parent"] == row["parent"];
        let set = stored.iter().find(is_it).unwrap()["set"].as_str().unwrap();
        assert_eq!(set.parse::<Value>().unwrap(), row["set"]);
    }
}

#[test]
fn references_imports_and_outside_members_are_as_the_sample_has_them() {
    let batch = Batch::new();
    batch.index("fixtures/sample".as_ref()).exits(0);
    let row = |table, field: &str, value: &str| {
        batch.table(table).into_iter().find(|it| it[field] == value).unwrap()
    };
    let inventory = row("references", "name", "Inventory");
    assert_eq!(
        inventory["found_path"].as_str().map(Path::new),
        Some("fixtures/sample/Inventory.dll".as_ref())
    );
    let core = row("references", "name", "mscorlib");
    assert_eq!(
        [&core["wanted_version"], &core["found_version"]],
        [&json!("4.0.0.0"), &Value::Null]
    );
    assert_eq!(row("pinvokes", "library", "libc")["method"], "Inventory.Ledger::getpid");
    let put = row("member_refs", "member", "Put");
    assert_eq!(
        [&put["reference"], &put["member_id"]],
        ["Inventory", "M:Inventory.Shelf`1.Put(`0)"]
    );
    assert_eq!(row("member_refs", "member", "Content")["kind"], "field");
}

#[test]
fn a_package_is_not_bound_to_others_that_share_its_run() {
    let batch = Batch::new();
    batch.run().exits(0);
    let references = batch.table("references");
    let inventory = references.iter().find(|it| it["name"] == "Inventory").unwrap();
    assert_eq!(inventory["found_path"], Value::Null);
}

#[test]
fn a_bad_package_is_a_row_and_is_still_reported_by_a_later_run() {
    let batch = Batch::new();
    let whole = fs::read(batch.path("feed/a.nupkg")).unwrap();
    fs::write(batch.path("feed/aa.nupkg"), &whole[..whole.len() / 2]).unwrap();
    for _ in 0..2 {
        assert_eq!(batch.run().exits(2).rows()[0]["errors"], 1);
        assert_eq!(batch.names(), ["Inventory", "Shop"]);
        let errors = batch.table("errors");
        assert!(
            matches!(&errors[..], [row] if row["path"].as_str().unwrap().ends_with("aa.nupkg"))
        );
    }
}

#[test]
fn a_later_run_reads_only_what_is_new_or_changed() {
    let batch = Batch::new();
    batch.run().exits(0);
    write_package(&batch.path("feed/c.nupkg"), "Store", "batch/Store.dll");
    assert_eq!(batch.index(&batch.path("feed/../feed")).exits(0).rows()[0]["kept"], 2);
    assert_eq!(batch.names(), ["Inventory", "Shop", "Store"]);

    write_package(&batch.path("feed/a.nupkg"), "Library", "batch/kinds/Library.dll");
    batch.index(&batch.path("feed/a.nupkg")).exits(0);
    assert_eq!(batch.names(), ["Store", "Library", "Shop"]);
}

#[test]
fn a_part_that_was_not_finished_is_done_again_and_not_twice() {
    let batch = Batch::new();
    batch.run().exits(0);
    let members = batch.table("member_refs");
    let record = batch.path("index/_parts/part/000000.done");
    fs::rename(&record, record.with_extension("pending")).unwrap();
    fs::remove_file(batch.path("index/member_refs/part-000000.parquet")).unwrap();
    batch.run().exits(0);
    assert_eq!(
        (batch.names(), batch.table("member_refs")),
        (vec![json!("Inventory"), json!("Shop")], members)
    );
}

#[test]
fn the_manual_has_every_column_and_the_version() {
    let batch = Batch::new();
    batch.run().exits(0);
    let manual = fs::read_to_string(fixture("../docs/batch.md")).unwrap();
    let tables = batch.path("index").read_dir().unwrap().map(|it| it.unwrap().file_name());
    for table in tables.map(|it| it.into_string().unwrap()).filter(|it| it != "_parts") {
        let line = manual.lines().find(|line| line.starts_with(&format!("| `{table}` |"))).unwrap();
        let metadata = batch.files(&table)[0].metadata().file_metadata().clone();
        for column in metadata.schema().get_fields() {
            assert!(line.contains(&format!("`{}`", column.name())), "{table}.{}", column.name());
        }
        let version = metadata.key_value_metadata().unwrap()[0].value.clone().unwrap();
        assert!(manual.contains(&format!("schema version {version}")));
    }
}

#[test]
fn a_file_that_comes_later_is_found_by_its_neighbours() {
    let batch = Batch::new();
    for name in ["Shop.exe", "Inventory.dll"] {
        fs::copy(fixture("sample").join(name), batch.path("feed").join(name)).unwrap();
        batch.run().exits(0);
    }
    let found = batch.table("references").into_iter().filter(|it| it["found_in"] == "application");
    assert_eq!((found.count(), batch.names().len()), (1, 4));
}
