//! Which method did the user write? Compilers move the code of lambdas, local functions, iterators
//! and `async` methods into methods and classes of their own.
//!
//! Those are known by names that no source can spell. Each belongs to the method that uses it, which
//! tells overloads apart and works where the name says nothing, as for a lambda of Visual Basic.

use cilplan_model::notation::Notation;
use cilplan_model::{Def, ModuleId, Table, Token, limits};
use rustc_hash::{FxHashMap, FxHashSet};

use super::entries::flags;
use crate::il::OperandKind;
use crate::metadata::{Metadata, Text, rows};
use crate::{RowCache, Workspace};

/// The generated methods of one class, or of a whole module.
#[derive(Default)]
struct Authors {
    /// The user's method for each generated one.
    of_generated: FxHashMap<Token, Token>,
    generated: FxHashMap<Token, Vec<Token>>,
}

/// By the class. Row 0 has the whole module.
struct Scopes {
    authors: RowCache<Authors>,
    /// F# puts a closure far from its method, in a class for the whole source file.
    is_fsharp: bool,
}

#[doc(hidden)]
impl Workspace {
    /// The method in whose source the code of `method` stands. That is `method` itself unless a
    /// compiler made it for another, and so it is for any other row.
    pub fn user_method(&self, method: Def) -> Def {
        if !self.is_moved_code(method) {
            return method;
        }
        let author = self.authors(method).of_generated.get(&method.token);
        author.map_or(method, |&it| Def::new(method.module, it))
    }

    /// Whether a row is a lambda or a local function, or a method of a closure or a state machine.
    pub fn is_moved_code(&self, def: Def) -> bool {
        let metadata = self.metadata(def);
        def.token.is(Table::MethodDef)
            && metadata.contains(def.token)
            && is_generated_method(metadata, def.token)
    }

    /// The methods that hold the rest of the code of a method that the user wrote.
    pub fn generated_methods(&self, method: Def) -> impl Iterator<Item = Def> {
        let generated = self.authors(method).generated.get(&method.token);
        generated.into_iter().flatten().map(move |&it| Def::new(method.module, it))
    }

    /// A type or member in C# notation, by the name that the user gave it: `Shop.Load` for the body
    /// of an `async` method or iterator, `Shop.Load (lambda)`, `Shop.Load (local function Parse)`.
    pub fn user_name(&self, def: Def) -> String {
        let (metadata, author) = (self.metadata(def), self.user_method(def));
        let name = Notation::csharp(self).definition(author);
        if author == def {
            return name;
        }
        let (method, class) = (metadata.member_name(def.token), metadata.owner_of(def.token));
        let names = format!("{method} {}", metadata.type_name(class).1);
        if let Some((_, local)) = names.split_once(">g__") {
            format!("{name} (local function {})", local.split(['|', ' ']).next().unwrap_or(local))
        } else if [">b__", ">m__", "_Lambda$__"].iter().any(|it| names.contains(it))
            && !names.starts_with("<>m__Finally")
            || method == "Invoke"
        {
            format!("{name} (lambda)")
        } else {
            name
        }
    }

    /// The fields in which the body of a state machine keeps its locals. Any other method has none.
    pub(crate) fn hoisted_locals(&self, method: Def) -> impl Iterator<Item = Def> {
        let metadata = self.metadata(method);
        let is_body = metadata.member_name(method.token) == "MoveNext";
        let fields = is_body.then(|| metadata.fields_of(metadata.owner_of(method.token)));
        let fields = fields.into_iter().flatten().map(move |it| Def::new(method.module, it));
        fields.filter(|&it| self.is_hoisted_local(it))
    }

    /// Whether a field of a state machine holds a local of the user's method, or a temporary.
    pub(crate) fn is_hoisted_local(&self, field: Def) -> bool {
        let metadata = self.metadata(field);
        let name = metadata.member_name(field.token).to_str();
        let is_state_machine =
            || self.members_named(self.owner(field), "MoveNext".into()).next().is_some();
        let is_local = match csharp_kind(&name) {
            Some(kind) => ["5__", "7__", "s__", "__"].iter().any(|it| kind.starts_with(it)),
            None => name.starts_with("$VB$ResumableLocal_") || name.starts_with("$locvar"),
        };
        is_local && is_state_machine()
    }

    fn authors(&self, method: Def) -> &Authors {
        let (module, metadata) = (self.module(method.module), self.metadata(method));
        let scopes = module.facts(|| Scopes {
            authors: RowCache::new(metadata.count(Table::TypeDef)),
            is_fsharp: metadata.may_name("<StartupCode$"),
        });
        let classes = std::iter::successors(Some(method.token), |&it| Some(metadata.owner_of(it)));
        let mut classes = classes.skip(1).take(limits::ENCLOSING_TYPES as usize);
        let class = classes.find(|&it| it.is_nil() || !is_generated_class(metadata, it));
        let scope = class.filter(|it| !it.is_nil() && !scopes.is_fsharp);
        scopes.authors.get_or_insert_with(scope.unwrap_or(Token::NIL), || match scope {
            Some(class) => self.find_authors(method.module, metadata.methods_of(class).collect()),
            None => self.find_authors(method.module, metadata.tokens(Table::MethodDef).collect()),
        })
    }

    fn find_authors(&self, module: ModuleId, methods: Vec<Token>) -> Authors {
        let metadata = self.module(module).metadata();
        let (generated, written): (Vec<_>, Vec<_>) =
            methods.into_iter().partition(|&it| is_generated_method(metadata, it));
        let mut by_name = FxHashMap::default();
        for &method in written.iter().rev() {
            by_name.insert(metadata.member_name(method), method);
        }
        // A local function that nothing calls has only its name to go by.
        let uncalled = generated.into_iter().filter_map(|method| {
            let name = metadata.member_name(method).to_str();
            let (author, _) = name.strip_prefix('<')?.rsplit_once(">g__")?;
            Some((*by_name.get(&author.into())?, method))
        });

        let (mut authors, mut settled) = (Authors::default(), FxHashSet::default());
        for (author, start) in written.iter().map(|&it| (it, it)).chain(uncalled) {
            let mut pending = vec![start];
            while let Some(method) = pending.pop() {
                if method != author {
                    if authors.of_generated.contains_key(&method) {
                        continue;
                    }
                    authors.of_generated.insert(method, author);
                    authors.generated.entry(author).or_default().push(method);
                }
                self.add_generated_uses(Def::new(module, method), &mut settled, &mut pending);
            }
        }
        authors
    }

    /// Adds the generated methods that a body names, and the virtual methods of the generated
    /// classes whose members it is the first to name. `settled` has the classes and the operands that
    /// need no second look.
    fn add_generated_uses(
        &self,
        user: Def,
        settled: &mut FxHashSet<Token>,
        found: &mut Vec<Token>,
    ) {
        let (module, metadata) = (user.module, self.metadata(user));
        let Some(body) = self.runnable_body(user) else { return };
        for instruction in body.instructions().map_while(Result::ok) {
            let (kind, token) = (instruction.opcode.operand(), instruction.token());
            let is_member = matches!(kind, OperandKind::Method | OperandKind::Field);
            if !is_member || !metadata.contains(token) || settled.contains(&token) {
                continue;
            }
            let class = metadata.member_parent(token);
            let is_own = class.is(Table::TypeDef);
            if is_own && settled.insert(class) && is_generated_class(metadata, class) {
                let methods = metadata.methods_of(class);
                found.extend(methods.filter(|&it| flags(self, Def::new(module, it)).is_virtual()));
            }
            let is_call = is_own && matches!(kind, OperandKind::Method);
            match is_call.then(|| self.generated_callee(module, token)).flatten() {
                Some(callee) => found.push(callee),
                None => _ = settled.insert(token),
            }
        }
    }

    /// The generated method of a module that a token names. The names spare resolving the others.
    fn generated_callee(&self, module: ModuleId, mut token: Token) -> Option<Token> {
        let metadata = self.module(module).metadata();
        if token.is(Table::MethodSpec) {
            token = metadata.row::<rows::MethodSpec>(token).method();
        }
        is_generated_method(metadata, token).then_some(())?;
        let callee = self.resolve_method(module, token)?.def;
        let is_own = callee.module == module && callee.is_resolved();
        (is_own && is_generated_method(metadata, callee.token)).then_some(callee.token)
    }
}

fn is_generated_method(metadata: &Metadata, method: Token) -> bool {
    let name = metadata.member_name(method);
    let starts_with = |start: &[u8]| name.as_bytes().starts_with(start);
    // `<Main>$` and `<Clone>$` are no part of another method.
    starts_with(b"<") && csharp_kind(&name.to_str()).is_some_and(|kind| kind.contains("__"))
        || starts_with(b"_Lambda$__")
        || starts_with(b"$VB$ClosureStub_")
        || has_fsharp_line(name)
        || is_generated_class(metadata, metadata.member_parent(method))
}

/// Whether a class is a closure or a state machine.
fn is_generated_class(metadata: &Metadata, class: Token) -> bool {
    let name = metadata.type_name(class).1;
    let starts_with = |start: &[u8]| name.as_bytes().starts_with(start);
    starts_with(b"<") && csharp_kind(&name.to_str()).is_some_and(|it| it.starts_with(['c', 'd']))
        || starts_with(b"_Closure$__")
        || starts_with(b"VB$StateMachine_")
        || has_fsharp_line(name)
}

/// What follows the brackets in a name such as `<Run>b__0_1`.
fn csharp_kind(name: &str) -> Option<&str> {
    Some(name.strip_prefix('<')?.rsplit_once('>')?.1)
}

/// Whether a name ends in a line number, as `run@17-2` does.
fn has_fsharp_line(name: Text<'_>) -> bool {
    let name = name.as_bytes();
    memchr::memrchr(b'@', name).and_then(|at| name.get(at + 1)).is_some_and(u8::is_ascii_digit)
}
