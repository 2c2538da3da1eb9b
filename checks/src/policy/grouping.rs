//! Printing many like findings as one. It comes last, so that baselines and allowances see each.

use std::cmp::Reverse;
use std::path::Path;

use indexmap::IndexMap;

use crate::{Finding, Location, Step};

/// Makes one finding of those in one folder that have the same rule, key and summary.
pub(super) fn merge_groups(findings: Vec<Finding>) -> Vec<Finding> {
    let (mut merged, mut groups) = (Vec::new(), IndexMap::<_, Vec<Finding>>::new());
    for finding in findings {
        let Some(group) = &finding.group else {
            merged.push(finding);
            continue;
        };
        let folder = Path::new(&finding.location.path).with_file_name("");
        let shared = (finding.rule.id, folder, finding.key.clone(), group.summary.clone());
        groups.entry(shared).or_default().push(finding);
    }
    for members in groups.into_values() {
        match summarize(&members) {
            Some(summary) => merged.push(summary),
            None => merged.extend(members),
        }
    }
    merged
}

/// Puts a list of places that has no source of its own at the first of them that has a line.
pub(super) fn lend_line(finding: &mut Finding) {
    if finding.lists_places
        && finding.location.source.is_none()
        && let Some(Step { location, .. }) =
            finding.steps.iter().find(|it| it.location.span().is_some())
    {
        finding.location.source.clone_from(&location.source);
        finding.location.checksum.clone_from(&location.checksum);
    }
}

/// The finding that stands for two or more. It is about the assembly of the gravest, at its line.
fn summarize(members: &[Finding]) -> Option<Finding> {
    let [_, _, ..] = members else { return None };
    let leader = members.iter().min_by_key(|it| {
        (Reverse(it.level), it.location.span().is_none(), it.location.source.is_none())
    })?;
    let step = |it: &Finding| {
        let message = it.group.as_ref()?.step.clone();
        Some(Step { location: it.location.clone(), message, grows: false })
    };
    let mut copies: Vec<String> = members.iter().flat_map(|it| it.copies.clone()).collect();
    copies.sort();
    copies.dedup();
    Some(Finding {
        location: Location::of_assembly(&leader.location),
        message: format!("{} in {} places", leader.group.as_ref()?.summary, members.len()),
        steps: members.iter().filter_map(step).collect(),
        lists_places: true,
        copies,
        group: None,
        ..leader.clone()
    })
}
