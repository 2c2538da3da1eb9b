use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(crate) static RULE: Rule = Rule {
    id: "stale-baseline",
    level: Level::Warning,
    targets: Target::ALL,
    summary: "A baseline entry that matches no finding",
    cause: "The finding was fixed, or its member or assembly was renamed or removed. While the \
        entry stays, the same defect can come back unnoticed.\n\n\
        Entries of rules that did not run are left alone, as are those of assemblies that were not \
        checked, unless `--stale all` is given. Nothing is called stale after an input could not be \
        read.",
    cure: "Run the same command with `--update-baseline`, and commit the result.",
    check: Check::Policy,
};
