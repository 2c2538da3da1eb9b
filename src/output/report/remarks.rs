//! What a section must say so that a short list is not taken for a clean result.

use cilplan_checks::{Finding, Rule, Verdict};

use crate::checking::Policy;
use crate::terminal::counted;

/// A section of the page, and the rules whose findings it shows.
pub(super) struct Subject {
    shows: fn(&Rule) -> bool,
    /// What is said if they all ran, and found nothing at all.
    all_clear: &'static str,
}

pub(super) const LINKING: Subject =
    Subject { shows: Rule::is_linking, all_clear: "No link error was found" };

pub(super) const CYCLES: Subject = Subject {
    shows: |rule| rule.id.starts_with("generic-expansion"),
    all_clear: "No runaway generic expansion was found",
};

impl Subject {
    pub(super) fn remarks(&self, policy: &Policy, verdict: &Verdict) -> Vec<String> {
        let count = |findings: &mut dyn Iterator<Item = &Finding>| {
            findings.filter(|finding| (self.shows)(finding.rule)).count() as u64
        };
        let (config, target) = (&policy.config, policy.options.target);
        let is_off = |rule: &&Rule| !config.enables(rule, target) || !config.scope.selects(rule);
        let rules = Rule::all().filter(|rule| (self.shows)(rule) && rule.targets.contains(&target));
        let off: Vec<_> = rules.filter(is_off).map(|rule| rule.id).collect();

        let mut remarks = Vec::new();
        if !off.is_empty() {
            remarks.push(format!("These rules are off, and did not run: {}.", off.join(", ")));
        }
        let allowed = count(&mut verdict.allowed.iter().map(|it| &it.finding));
        let baselined = count(&mut verdict.baselined.iter());
        for (exempt, how) in [(allowed, "allowed"), (baselined, "in the baseline")] {
            let findings = counted(exempt, "finding is", "findings are");
            remarks.extend((exempt > 0).then(|| format!("{findings} {how}, and not shown.")));
        }
        if remarks.is_empty() && count(&mut verdict.findings.iter()) == 0 {
            let scope =
                if policy.options.entry_point { " in what the entry points reach" } else { "" };
            remarks.push(format!("{}{scope}.", self.all_clear));
        }
        let exempt = verdict.allowed.iter().map(|it| &it.finding).chain(&verdict.baselined);
        if exempt.chain(&verdict.findings).any(|it| it.rule.id == "unresolved-reference") {
            remarks.push("Some references were not found, so what they define is unknown.".into());
        }
        remarks
    }
}
