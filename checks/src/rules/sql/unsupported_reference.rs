use cilplan_analyzer::metadata::rows;

use super::TARGETS;
use crate::Level;
use crate::context::ModuleContext;
use crate::draft::Drafts;
use crate::rule::{Check, Rule};

pub(super) static RULE: Rule = Rule {
    id: "sql-unsupported-reference",
    level: Level::Warning,
    targets: TARGETS,
    summary: "A reference to a framework assembly that SQL Server does not provide",
    cause: "SQL Server loads only a short list of framework assemblies by itself. Any other must \
        be registered first, nearly always as `UNSAFE`, and again after each update of .NET \
        Framework. Assemblies for .NET Standard or modern .NET do not load.",
    cure: "Build for .NET Framework, against the supported assemblies alone.",
    check: Check::Module(check),
};

const SUPPORTED: [&str; 16] = [
    "CustomMarshalers",
    "Microsoft.VisualBasic",
    "Microsoft.VisualC",
    "System",
    "System.Configuration",
    "System.Core",
    "System.Data",
    "System.Data.OracleClient",
    "System.Data.SqlXml",
    "System.Deployment",
    "System.Security",
    "System.Transactions",
    "System.Web.Services",
    "System.Xml",
    "System.Xml.Linq",
    "mscorlib",
];

/// The public key tokens of .NET Framework's assemblies.
const FRAMEWORK_KEYS: [u64; 3] =
    [0xB77A_5C56_1934_E089, 0xB03F_5F7F_11D5_0A3A, 0x31BF_3856_AD36_4E35];

fn check(cx: &ModuleContext<'_>, out: &mut Drafts) {
    for reference in cx.metadata.rows::<rows::AssemblyRef>() {
        let name = reference.name().to_str();
        let key = cx.metadata.public_key_token(reference.token()).map(u64::from_be_bytes);
        let is_of_framework = key.is_some_and(|it| FRAMEWORK_KEYS.contains(&it))
            || name.starts_with("System.")
            || matches!(&*name, "netstandard" | "Microsoft.CSharp" | "WindowsBase");
        if is_of_framework && !SUPPORTED.iter().any(|it| it.eq_ignore_ascii_case(&name)) {
            let message = format!(
                "`{}` references `{name}`, which is not a supported assembly",
                cx.name(reference.token())
            );
            out.add(cx.site(reference.token()), message).key(name);
        }
    }
}
