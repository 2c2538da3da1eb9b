//! Sorting findings into those that count and those that are exempt.

use rustc_hash::FxHashMap;

use super::copies::merge_copies;
use super::grouping::{lend_line, merge_groups};
use super::{Baseline, Config, Identity, Stale};
use crate::rule::Check;
use crate::rules::hygiene::{stale_baseline, unresolved_reference, unused_allowance};
use crate::{Checker, Finding, Level, Location, Rule};

/// The result of a check.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Verdict {
    /// The findings that count, the gravest first.
    pub findings: Vec<Finding>,
    /// The findings that the configuration allows.
    pub allowed: Vec<Allowed>,
    /// The findings that the baseline knows.
    pub baselined: Vec<Finding>,
}

/// A finding that the configuration allows.
#[derive(Debug)]
#[non_exhaustive]
pub struct Allowed {
    /// The finding.
    pub finding: Finding,
    /// The reason that the configuration gives.
    pub reason: String,
}

impl Verdict {
    /// How many findings of one level count.
    pub fn count(&self, level: Level) -> u64 {
        self.findings.iter().filter(|finding| finding.level == level).count() as u64
    }

    /// Whether a finding of this level or a graver one counts.
    pub fn reaches(&self, level: Level) -> bool {
        self.findings.iter().any(|finding| finding.level >= level)
    }
}

impl Checker<'_> {
    /// Applies the configuration and a baseline to all that was found.
    pub fn judge(mut self, baseline: &Baseline) -> Verdict {
        let mut verdict = Verdict::default();
        let findings = self.apply_allowances(&mut verdict);
        self.apply_baseline(findings, baseline, &mut verdict);
        verdict
    }

    /// Like [`judge`](Self::judge), after bringing the baseline up to date with what was found.
    /// Only entries that would be stale are dropped.
    pub fn judge_and_update(mut self, baseline: &mut Baseline) -> Verdict {
        let mut verdict = Verdict::default();
        let findings = self.apply_allowances(&mut verdict);
        baseline.entries.retain(|identity, _| !self.answers_for(identity));
        baseline.include(&findings);
        self.apply_baseline(findings, baseline, &mut verdict);
        verdict
    }

    /// Returns the findings that no allowance covers.
    fn apply_allowances(&mut self, verdict: &mut Verdict) -> Vec<Finding> {
        let allowances = &self.config.allowances;
        let mut is_used = vec![false; allowances.len()];
        let mut remaining = Vec::new();
        let scope = &self.config.scope;
        self.findings.retain(|it| scope.judges(it.rule, &it.location.assembly));
        for finding in arrange(std::mem::take(&mut self.findings), self.config) {
            let mut reason = None;
            for (allowance, is_used) in allowances.iter().zip(&mut is_used) {
                if allowance.covers(&finding) {
                    *is_used = true;
                    reason.get_or_insert_with(|| allowance.reason.clone());
                }
            }
            match reason {
                Some(reason) => verdict.allowed.push(Allowed { finding, reason }),
                None => remaining.push(finding),
            }
        }
        for (allowance, _) in allowances.iter().zip(is_used).filter(|(_, is_used)| !is_used) {
            let id = allowance.rule.id;
            let mut inputs = self.assemblies.iter().filter(|name| allowance.covers_assembly(name));
            if inputs.any(|name| self.would_have_found(id, name)) {
                let message = format!("this allowance matches no `{id}` finding");
                self.report(&unused_allowance::RULE, allowance.location.clone(), message, verdict);
            }
        }
        remaining
    }

    fn apply_baseline(&self, findings: Vec<Finding>, baseline: &Baseline, verdict: &mut Verdict) {
        let mut in_file = FxHashMap::<(&Identity, String), u32>::default();
        let mut most = FxHashMap::<&Identity, u32>::default();
        for finding in findings {
            let entry =
                finding.identities().iter().find_map(|it| baseline.entries.get_key_value(it));
            let is_known = entry.is_some_and(|(identity, entry)| {
                let seen = in_file.entry((identity, finding.location.path.clone())).or_default();
                *seen += 1;
                most.entry(identity).and_modify(|most| *most = (*most).max(*seen)).or_insert(1);
                *seen <= entry.count
            });
            if is_known { &mut verdict.baselined } else { &mut verdict.findings }.push(finding);
        }
        for (identity, entry) in &baseline.entries {
            let found = most.get(identity).copied().unwrap_or(0);
            if found < entry.count && self.answers_for(identity) {
                let Identity { assembly, member, .. } = identity.clone();
                let location =
                    Location { assembly, name: member.clone(), member, ..entry.location.clone() };
                let message = self.staleness(identity, found, entry.count);
                self.report(&stale_baseline::RULE, location, message, verdict);
            }
        }
        verdict.findings.retain(|finding| self.config.scope.selects(finding.rule));
        let distinct = arrange(merge_copies(std::mem::take(&mut verdict.findings)), self.config);
        verdict.findings = arrange(merge_groups(distinct), self.config);
        unresolved_reference::merge(&mut verdict.findings);
        verdict.findings.iter_mut().for_each(lend_line);
    }

    fn staleness(&self, identity: &Identity, found: u32, listed: u32) -> String {
        let Identity { assembly, rule, member, .. } = identity;
        let entry = format!("stale baseline entry for `{rule}` on `{member}`");
        if found > 0 {
            format!("{entry}: it is found only {found} of {listed} times")
        } else if self.assemblies.contains(assembly) {
            format!("{entry}: it is no longer found")
        } else {
            format!("{entry}: `{assembly}` is not among the inputs")
        }
    }

    /// Whether an entry of the baseline is stale if nothing matches it.
    fn answers_for(&self, Identity { assembly, rule, .. }: &Identity) -> bool {
        let is_in_scope = match self.config.scope.stale {
            Stale::Inputs => self.assemblies.contains(assembly),
            Stale::All => true,
            Stale::None => false,
        };
        is_in_scope && self.would_have_found(rule, assembly)
    }

    /// Whether the silence of a rule on an assembly means that there is nothing to find.
    fn would_have_found(&self, id: &str, assembly: &str) -> bool {
        let mut ran = self.rules.iter().filter(|rule| !matches!(rule.check, Check::Policy));
        self.is_complete()
            && ran.any(|rule| rule.id == id && self.config.scope.has_last_word(rule, assembly))
    }

    fn report(&self, rule: &'static Rule, at: Location, message: String, verdict: &mut Verdict) {
        if self.rules.contains(&rule) {
            verdict.findings.push(Finding::new(rule, at, message));
        }
    }
}

/// Gives findings their configured levels and their order. Groups that share a reference each
/// report what they reach in it, so equal findings are merged.
fn arrange(mut findings: Vec<Finding>, config: &Config) -> Vec<Finding> {
    for finding in &mut findings {
        finding.level = config.level_of(finding.rule).unwrap_or(finding.level);
    }
    findings.sort_by(|a, b| a.order().cmp(&b.order()));
    findings.dedup();
    findings
}
