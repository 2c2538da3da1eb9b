//! Member ids, against those that the C# compiler wrote for `fixtures/member-ids`.

use cilplan_analyzer::Image;
use cilplan_model::Table;

#[test]
fn they_are_spelled_as_the_compiler_spells_them() {
    let image = Image::parse(std::fs::read("../fixtures/member-ids/Ids.dll").unwrap().into());
    let image = image.unwrap();
    let metadata = image.metadata();
    let rows = [Table::TypeDef, Table::MethodDef, Table::Field].map(|it| metadata.tokens(it));
    let ours: Vec<_> = rows.into_iter().flatten().filter_map(|it| metadata.member_id(it)).collect();

    let xml = std::fs::read_to_string("../fixtures/member-ids/Ids.xml").unwrap();
    let document = roxmltree::Document::parse(&xml).unwrap();
    let expected: Vec<_> = document.descendants().filter_map(|it| it.attribute("name")).collect();
    assert!(expected.len() > 15);
    for id in expected {
        assert!(ours.iter().any(|it| it == id), "{id} is not among {ours:#?}");
    }
}
