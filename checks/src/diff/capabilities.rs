//! What an assembly can newly do, and what no longer.

use super::{Assembly, Change, Concern, Direction, Kind};
use crate::capabilities::Row;

pub(super) fn compare(old: Option<&Assembly<'_>>, new: &Assembly<'_>, changes: &mut Vec<Change>) {
    let (before, after) = (old.map_or(&[][..], |it| it.capabilities), new.capabilities);
    let change =
        |direction, row: &Row| Change::new(Kind::Capability, direction, row.capability.name());
    for row in after {
        let was = before.iter().find(|it| it.capability == row.capability);
        let (remarks, is_gain) = remarks(was, row);
        if was.is_none() || !remarks.is_empty() {
            changes.push(Change {
                concern: is_gain.then_some(Concern::Capability),
                detail: (!remarks.is_empty()).then(|| remarks.join("; ")),
                steps: if is_gain { row.steps.clone() } else { Vec::new() },
                ..change(if was.is_some() { Direction::Changed } else { Direction::Added }, row)
            });
        }
    }
    let lost = before.iter().filter(|was| after.iter().all(|it| it.capability != was.capability));
    changes.extend(lost.map(|row| change(Direction::Removed, row)));
}

/// What is new about a capability, and whether the assembly can do more for it.
fn remarks(was: Option<&Row>, now: &Row) -> (Vec<String>, bool) {
    let (mut remarks, mut is_gain) = (Vec::new(), was.is_none());
    let mut remark = |applies: bool, is_more: bool, words: String| {
        is_gain |= applies && is_more;
        remarks.extend(applies.then_some(words));
    };
    let fresh = |list: fn(&Row) -> &Vec<String>| {
        let names = list(now).iter().filter(|it| was.is_none_or(|was| !list(was).contains(it)));
        Vec::from_iter(names.map(String::as_str)).join(", ")
    };
    let lead = if was.is_some() { "now " } else { "" };
    let was_bounded = was.is_some_and(|it| it.bounded);
    let (details, through) = (fresh(|it| &it.details), fresh(|it| &it.through));

    remark(now.on_load && was.is_none_or(|it| !it.on_load), true, format!("{lead}on load"));
    for trigger in &now.triggers {
        let is_new = was.is_none_or(|it| !it.triggers.contains(trigger));
        remark(is_new, false, format!("{lead}from {trigger}"));
    }
    remark(now.direct && was.is_some_and(|it| !it.direct), true, "now in its own code".to_owned());
    remark(!details.is_empty(), was_bounded, format!("{lead}for {details}"));
    remark(was_bounded && !now.bounded, true, "no longer only for constants".to_owned());
    remark(!through.is_empty(), false, format!("{lead}through {through}"));
    (remarks, is_gain)
}
