//! Which methods ask for the stack with `[StackNew]`.

use cilplan_analyzer::Workspace;
use cilplan_analyzer::il::Opcode;
use cilplan_analyzer::metadata::rows;
use cilplan_model::{Def, ModuleId, Table, Token};
use rustc_hash::FxHashMap;

/// The virtual methods of closures and state machines that hold the user's code. The others, such
/// as an iterator's `GetEnumerator` and `Reset`, are the compiler's own.
const MOVED_BODIES: [&str; 3] = ["MoveNext", "Invoke", "GenerateNext"];

#[derive(Default)]
struct Requests {
    methods: Vec<Token>,
    ignored: Vec<Token>,
}

/// The methods of a module that carry an attribute named `StackNewAttribute`, and those into which
/// a compiler has moved their lambdas, local functions, iterators and `async` code, in order.
pub fn stack_requests(workspace: &Workspace, module: ModuleId) -> &[Token] {
    &requests(workspace, module).methods
}

/// The rows that carry the attribute to no effect: methods without a body, and all that is no method.
#[doc(hidden)]
pub fn ignored_stack_requests(workspace: &Workspace, module: ModuleId) -> &[Token] {
    &requests(workspace, module).ignored
}

pub(super) fn is_requested(workspace: &Workspace, method: Def) -> bool {
    stack_requests(workspace, method.module).binary_search(&method.token).is_ok()
}

fn requests(workspace: &Workspace, module: ModuleId) -> &Requests {
    let image = workspace.module(module).image();
    workspace.module(module).facts(|| {
        let mut requests = Requests::default();
        for owner in image.metadata().attribute_owners(None, "StackNewAttribute") {
            if !owner.is(Table::MethodDef) || matches!(image.body(owner), Ok(None)) {
                requests.ignored.push(owner);
            }
            if owner.is(Table::MethodDef) {
                requests.methods.extend(with_moved_code(workspace, Def::new(module, owner)));
            }
        }
        requests.methods.sort_unstable();
        requests.methods.dedup();
        requests
    })
}

/// A method, and the generated ones that hold the rest of its source.
fn with_moved_code(workspace: &Workspace, method: Def) -> Vec<Token> {
    let (metadata, author) = (workspace.metadata(method), workspace.user_method(method));
    let is_virtual = |it: Token| metadata.row::<rows::MethodDef>(it).flags().is_virtual();
    let holds_source = |&it: &Token| match metadata.member_name(it) {
        name if is_virtual(it) => MOVED_BODIES.iter().any(|body| name == *body),
        name => name != ".ctor" && name != ".cctor",
    };
    let generated = workspace.generated_methods(author).map(|it| it.token).filter(holds_source);
    if author == method {
        return generated.chain([method.token]).collect();
    }

    // A lambda or local function has only the lambdas and state machines that it makes itself.
    let key = |it: Token| if is_virtual(it) { metadata.owner_of(it) } else { it };
    let mut others: FxHashMap<Token, Token> = generated.map(|it| (key(it), it)).collect();
    let (mut found, mut next) = (vec![method.token], 0);
    while let Some(&token) = found.get(next) {
        next += 1;
        let Ok(body) = workspace.evidence(Def::new(method.module, token)) else { continue };
        found.extend(body.instructions().flatten().filter_map(|it| match it.opcode {
            Opcode::Ldftn => {
                others.remove(&workspace.resolve_method(method.module, it.token())?.def.token)
            }
            Opcode::Newobj | Opcode::Stfld => others.remove(&metadata.member_parent(it.token())),
            _ => None,
        }));
    }
    found
}
