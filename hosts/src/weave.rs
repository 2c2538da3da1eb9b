//! Role checks as IL, for a runtime that ignores their declarations.
//!
//! A woven assembly gains one class, which in C# would be:
//!
//! ```csharp
//! static class RoleChecks {
//!     static bool Admits(IPrincipal user, string name, string role) =>
//!         user.Identity is { IsAuthenticated: true } identity
//!         && (name == null || string.Equals(identity.Name, name, OrdinalIgnoreCase))
//!         && (role == null || user.IsInRole(role));
//!
//!     // One for each distinct check.
//!     static void Demand_1f0c() {
//!         if (Thread.CurrentPrincipal is { } user
//!             && (Admits(user, null, "Admin") || Admits(user, "ann", null))) return;
//!         throw new SecurityException("Request for principal permission failed.");
//!     }
//! }
//! ```

use cilplan_analyzer::Image;
use cilplan_analyzer::il::Opcode::*;
use cilplan_analyzer::metadata::{Metadata, rows};
use cilplan_analyzer::pdb::Pdb;
use cilplan_model::permission::RoleCheck;
use cilplan_model::{Primitive, Table, Token, Version};
use cilplan_rewriter::{AssemblyName, Code, Label, Module, Result, Rewriter, Rewritten, Signature};
use rustc_hash::FxHashMap;

/// What .NET Framework says.
const REFUSAL: &str = "Request for principal permission failed.";

const MICROSOFT_KEY: &[u8] = b"\xB0\x3F\x5F\x7F\x11\xD5\x0A\x3A";

/// A copy of an assembly in which each of `methods` starts with its checks.
///
/// With no methods, the copy only loses its precompiled code.
pub fn weave(
    image: &Image,
    methods: &[(Token, Vec<RoleCheck>)],
    pdb: Option<&Pdb>,
) -> Result<Rewritten> {
    let mut rewriter = Rewriter::new(image)?;
    if methods.is_empty() {
        return rewriter.finish(pdb);
    }
    let class = Class::add(rewriter.module(), image.metadata());
    let mut demands = FxHashMap::default();
    for (method, checks) in methods {
        let mut prologue = Code::new();
        for check in checks {
            let add = || class.add_demand(rewriter.module(), check);
            prologue.token(Call, *demands.entry(check).or_insert_with(add));
        }
        rewriter.prepend(*method, &prologue)?;
    }
    // Code that was compiled from the original, by Mono's AOT compiler for one, goes by the MVID.
    rewriter.module().renew_mvid()?;
    rewriter.finish(pdb)
}

/// The added class, by the methods that its demands call.
struct Class {
    current_principal: Token,
    admits: Token,
    new_exception: Token,
}

impl Class {
    fn add(module: &mut Module<'_>, original: &Metadata) -> Self {
        let Scopes { core, threading, principals } = Scopes::add(module, original);
        let object = module.type_ref(core, "System", "Object");
        // The number keeps it apart from the class of an earlier weaving.
        module
            .add_class(&format!("{}{}", RoleCheck::CLASS, original.count(Table::TypeDef)), object);

        let thread = module.type_ref(threading, "System.Threading", "Thread");
        let exception = module.type_ref(core, "System.Security", "SecurityException");
        let [principal, identity] = ["IPrincipal", "IIdentity"]
            .map(|name| module.type_ref(principals, "System.Security.Principal", name));
        let getter = Signature::static_method(0).class(principal);
        let constructor =
            Signature::instance_method(1).primitive(Primitive::Void).primitive(Primitive::String);
        Self {
            current_principal: module.member_ref(thread, "get_CurrentPrincipal", &getter),
            admits: add_admits(module, core, principal, identity),
            new_exception: module.member_ref(exception, ".ctor", &constructor),
        }
    }

    fn add_demand(&self, module: &mut Module<'_>, check: &RoleCheck) -> Token {
        let (mut code, mut allow, mut refuse) = (Code::new(), Label::default(), Label::default());
        // The user stays on the stack throughout.
        code.token(Call, self.current_principal).op(Dup).jump(Brfalse, &mut refuse);
        for pattern in check.alternatives() {
            code.op(Dup);
            if pattern.authenticated {
                for text in [&pattern.name, &pattern.role] {
                    match text {
                        Some(text) => code.token(Ldstr, module.string(text)),
                        None => code.op(Ldnull),
                    };
                }
                code.token(Call, self.admits);
            }
            code.jump(Brtrue, &mut allow);
        }
        code.place(refuse).op(Pop).token(Ldstr, module.string(REFUSAL));
        code.token(Newobj, self.new_exception).op(Throw);
        code.place(allow).op(Pop).op(Ret);
        let signature = Signature::static_method(0).primitive(Primitive::Void);
        module.add_method(&check.method_name(), &signature, None, &code)
    }
}

fn add_admits(module: &mut Module<'_>, core: Token, principal: Token, identity: Token) -> Token {
    use Primitive::{Boolean, String};
    let getter = || Signature::instance_method(0);
    let get_identity = module.member_ref(principal, "get_Identity", &getter().class(identity));
    let get_name = module.member_ref(identity, "get_Name", &getter().primitive(String));
    let is_authenticated =
        module.member_ref(identity, "get_IsAuthenticated", &getter().primitive(Boolean));
    let test = Signature::instance_method(1).primitive(Boolean).primitive(String);
    let is_in_role = module.member_ref(principal, "IsInRole", &test);
    let [string, comparison] =
        ["String", "StringComparison"].map(|name| module.type_ref(core, "System", name));
    let test = Signature::static_method(3).primitive(Boolean).primitive(String).primitive(String);
    let equals = module.member_ref(string, "Equals", &test.named(comparison, true, 0));
    let ordinal_ignore_case = LdcI4_5;

    let [mut role, mut yes, mut no] = Default::default();
    let mut code = Code::new();
    code.op(Ldarg0).token(Callvirt, get_identity).op(Stloc0).op(Ldloc0).jump(Brfalse, &mut no);
    code.op(Ldloc0).token(Callvirt, is_authenticated).jump(Brfalse, &mut no);
    code.op(Ldarg1).jump(Brfalse, &mut role);
    code.op(Ldloc0).token(Callvirt, get_name).op(Ldarg1).op(ordinal_ignore_case);
    code.token(Call, equals).jump(Brfalse, &mut no);
    code.place(role).op(Ldarg2).jump(Brfalse, &mut yes);
    code.op(Ldarg0).op(Ldarg2).token(Callvirt, is_in_role).op(Ret);
    code.place(yes).op(LdcI4_1).op(Ret);
    code.place(no).op(LdcI4_0).op(Ret);

    let returns = Signature::static_method(3).primitive(Boolean);
    let signature = returns.class(principal).primitive(String).primitive(String);
    module.add_method("Admits", &signature, Some(&Signature::locals(1).class(identity)), &code)
}

/// The assemblies that hold the types of a check, in the framework that a module was built for.
struct Scopes {
    core: Token,
    threading: Token,
    principals: Token,
}

impl Scopes {
    fn add(module: &mut Module<'_>, original: &Metadata) -> Self {
        let find = |name| original.rows::<rows::AssemblyRef>().find(|it| it.name() == name);
        let all_in = |core| Self { core, threading: core, principals: core };
        let whole =
            ["System.Private.CoreLib", "netstandard", "mscorlib"].into_iter().find_map(find);
        let runtime = match (whole, find("System.Runtime")) {
            (Some(whole), _) => return all_in(whole.token()),
            (None, Some(runtime)) => runtime,
            (None, None) => return all_in(module.assembly_ref(AssemblyName::MSCORLIB)),
        };
        // Until .NET 5, each contract had a version of its own, and principals a contract.
        let (core, is_unified) = (runtime.token(), runtime.major() >= 5);
        let version = Version([runtime.major().max(4), 0, 0, 0]);
        let mut contract =
            |name| module.assembly_ref(AssemblyName { name, version, key: MICROSOFT_KEY });
        let threading = contract("System.Threading.Thread");
        let principals = if is_unified { core } else { contract("System.Security.Principal") };
        Self { core, threading, principals }
    }
}
