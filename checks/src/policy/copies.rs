//! One finding for all copies of an assembly, as under `bin`, `obj` and `publish`.
//!
//! Copies need not have the same bytes: one may be precompiled, be a reference assembly, or lack its
//! PDB. So findings are compared by what they say, and by their source where both know it.

use rustc_hash::FxHashMap;

use crate::Finding;

/// Leaves the first of equal findings, or the first with a source, and gives it the others' paths.
pub(super) fn merge_copies(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| finding.location.source.is_none());
    let originals = originals(&findings);
    for (copy, &original) in originals.iter().enumerate().filter(|&(copy, &it)| copy != it) {
        let path = std::mem::take(&mut findings[copy].location.path);
        // One without a source may repeat one that is itself a copy.
        findings[originals[original]].copies.push(path);
    }
    findings.iter_mut().for_each(|finding| finding.copies.sort());
    let kept = findings.into_iter().zip(originals).enumerate();
    kept.filter_map(|(at, (finding, original))| (at == original).then_some(finding)).collect()
}

/// For each finding, the index of the one that it repeats, or its own.
fn originals(findings: &[Finding]) -> Vec<usize> {
    // Repeated calls say the same, so the nth in one file repeats the nth in another.
    let (mut seen, mut first) = (FxHashMap::default(), FxHashMap::default());
    let mut original = |at: usize, source| {
        let Finding { rule, level, location, message, key, steps, .. } = &findings[at];
        let steps: Vec<_> = steps.iter().map(|it| (&it.location.member, &it.message)).collect();
        let place = (&location.assembly, location.version, &location.member_id, source);
        let saying = (rule.id, level, place, message, key, steps);
        let nth: &mut u32 = seen.entry((saying.clone(), &location.path)).or_default();
        *nth += 1;
        *first.entry((saying, *nth)).or_insert(at)
    };
    let of_finding = |at: usize| {
        let by_words = original(at, None);
        match &findings[at].location.source {
            Some(source) => original(at, Some(source.span.map(|it| (it.line, it.column)))),
            None => by_words,
        }
    };
    (0..findings.len()).map(of_finding).collect()
}
