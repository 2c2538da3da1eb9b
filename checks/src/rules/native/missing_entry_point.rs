use std::collections::BTreeMap;
use std::path::Path;

use cilplan_analyzer::binding::{Role, Runtime};
use cilplan_analyzer::native::{Exports, Library, Loader};
use cilplan_model::Token;

use super::pinvoke::Import;
use crate::context::ModuleContext;
use crate::draft::Drafts;
use crate::rule::{Check, Rule};
use crate::{Level, Target};

pub(super) static RULE: Rule = Rule {
    id: "missing-entry-point",
    level: Level::Warning,
    targets: Target::ALL,
    summary: "A P/Invoke of a function that its library does not export",
    cause: "The first call throws `EntryPointNotFoundException`.\n\n\
        The library (PE, ELF or Mach-O) is looked for beside the assembly or its program, under \
        their `runtimes/*/native` and in its framework, where every copy must export the \
        function. Failing that, and unless a `runtimeconfig.json` shows that it is deployed, it is \
        looked for among the inputs that lie with no assembly, where one copy for each system \
        must. Names are tried as the runtime tries them: with `lib`, an extension, an `A` or `W`, \
        and x86 decoration. A library that is not at hand is not judged, and neither `dllmap` nor \
        an import resolver is followed.",
    cure: "Correct `EntryPoint`, or export the function (in C++, as `extern \"C\"`). If it is only \
        called on systems that have it, add an allowance.",
    check: Check::Module(check),
};

fn check(cx: &ModuleContext<'_>, out: &mut Drafts) {
    let mut by_library = BTreeMap::<_, Vec<Import<'_>>>::new();
    for import in Import::all(cx.metadata) {
        by_library.entry(import.library).or_default().push(import);
    }
    if by_library.is_empty() || cx.workspace.role(cx.module) == Role::Shadowed {
        return;
    }
    let assembly = cx.workspace.source(cx.module);
    let is_mono = cx.target != Target::Net || cx.workspace.host(cx.module).runtime == Runtime::Mono;
    let loader = if is_mono { Loader::Mono } else { Loader::CoreClr };
    let home = assembly.path().parent().unwrap_or(Path::new(""));
    let from_home = |path: &Path| path.strip_prefix(home).unwrap_or(path).display().to_string();

    for (name, imports) in by_library {
        let name = name.to_str();
        let mut libraries = cx.workspace.deployed_libraries(cx.module, &name, loader);
        let are_near = !libraries.is_empty();
        if !are_near {
            libraries = cx.workspace.loose_libraries(cx.module, &name, loader);
        }
        for Library { path, exports, .. } in &libraries {
            if let Err(cause) = exports {
                let message = format!("the exports of {} are unknown: {cause}", path.display());
                out.add(cx.site(Token::NIL), message).key(&*name).help("replace the damaged file");
            }
        }
        for import in &imports {
            let lacking = lacking(import, &libraries, are_near, loader);
            if !lacking.is_empty() {
                let lacking: Vec<_> = lacking.into_iter().map(from_home).collect();
                let (method, function) = (cx.name(import.method), import.entry_point);
                let message = format!(
                    "`{method}` calls `{function}`, which is not exported by {}",
                    lacking.join(" or ")
                );
                out.add(cx.site(import.method), message).key(import.key());
            }
        }
    }
}

/// The paths of the libraries in which an import would fail to bind.
fn lacking<'a>(
    import: &Import<'_>,
    libraries: &'a [Library],
    are_near: bool,
    loader: Loader,
) -> Vec<&'a Path> {
    let entry_point = import.entry_point.to_str();
    let binds = |exports: &Exports| loader.finds(&entry_point, import.flags, exports);
    let readable = || libraries.iter().filter_map(|it| Some((&it.path, it.exports.as_ref().ok()?)));
    // Of the copies that lie elsewhere, any one may be the one that is deployed.
    let has_substitute = |of: &Exports| {
        !are_near && readable().any(|(_, other)| other.platform() == of.platform() && binds(other))
    };
    let lacking = readable().filter(|(_, exports)| !binds(exports) && !has_substitute(exports));
    lacking.map(|(path, _)| path.as_path()).collect()
}
