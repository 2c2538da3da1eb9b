//! Random hierarchies of classes and interfaces, as a program in IL that calls all of their methods.
//!
//! Every body returns a number of its own. `Calls::CallN` makes one call on a new object, and the
//! program prints a line for each: the number, or the name of the exception.

use std::fmt::Write;

use fastrand::Rng;

const CONSTRUCTOR: &str = ".method public specialname rtspecialname instance void .ctor() { ret }";

/// Parameter types that are easy to mistake for each other.
const CONFUSABLE: [&[&str]; 4] = [
    &["int32"],
    &["int32", "string", "!0"],
    &["int32&", "int32& modreq(Marker)", "int32& modopt(Marker)"],
    &["method void *()", "method unmanaged cdecl void *()"],
];

/// A type by its position in its hierarchy, and its argument. Every type has one parameter.
type Instance = (usize, &'static str);

#[derive(Default)]
struct Definition {
    is_interface: bool,
    /// All of its base classes and interfaces.
    supertypes: Vec<Instance>,
    /// The parameter type of each method named `M`.
    methods: Vec<&'static str>,
}

struct Generator {
    random: Rng,
    core: &'static str,
    text: String,
    bodies: u32,
    calls: Vec<String>,
    hierarchy: usize,
    types: Vec<Definition>,
}

/// The source of a program with `count` hierarchies, which names `core` as its core library.
pub(super) fn program(seed: u64, count: usize, core: &'static str) -> String {
    let mut it = Generator {
        random: Rng::with_seed(seed),
        core,
        text: format!(
            ".assembly extern {core} {{ .ver 4:0:0:0 }}\n\
             .assembly extern System.Console {{ .ver 4:0:0:0 }}\n\
             .assembly Hierarchies {{ }}\n\
             .class public Marker extends [{core}]System.Object {{ }}\n"
        ),
        bodies: 0,
        calls: Vec::new(),
        hierarchy: 0,
        types: Vec::new(),
    };
    for hierarchy in 0..count {
        (it.hierarchy, it.types) = (hierarchy, Vec::new());
        let parameters = it.random.choice(CONFUSABLE).unwrap();
        let interfaces = it.random.usize(1..=3);
        for position in 0..interfaces + it.random.usize(2..=4) {
            it.define(position < interfaces, parameters);
        }
    }
    it.finish()
}

fn substitute(ty: &'static str, argument: &'static str) -> &'static str {
    if ty == "!0" { argument } else { ty }
}

impl Generator {
    fn one_in(&mut self, odds: u32) -> bool {
        self.random.u32(..odds) == 0
    }

    fn name(&self, (position, argument): Instance) -> String {
        format!("class H{}_{position}`1<{argument}>", self.hierarchy)
    }

    fn body(&mut self) -> String {
        self.bodies += 1;
        format!("ldc.i4 {} ret", self.bodies)
    }

    fn argument(&mut self, parameters: &[&str]) -> &'static str {
        let choices: &[_] =
            if parameters.contains(&"!0") { &["int32", "!0", "string"] } else { &["int32"] };
        self.random.choice(choices).unwrap()
    }

    fn define(&mut self, is_interface: bool, parameters: &[&'static str]) {
        let position = self.types.len();
        let mut own = Definition { is_interface, ..Definition::default() };
        let (mut base, mut listed) = (format!("[{}]System.Object", self.core), Vec::new());
        for earlier in 0..position {
            let is_base = !self.types[earlier].is_interface && earlier + 1 == position;
            if is_base || self.types[earlier].is_interface && self.one_in(3) {
                let argument = self.argument(parameters);
                let inherited = self.types[earlier].supertypes.iter();
                let inherited = inherited.map(|&(ty, it)| (ty, substitute(it, argument)));
                own.supertypes.extend(inherited.chain([(earlier, argument)]));
                let name = self.name((earlier, argument));
                if is_base { base = name } else { listed.push(name) }
            }
        }
        own.supertypes.sort_unstable();
        own.supertypes.dedup();

        let is_abstract = is_interface || self.one_in(4);
        let head = match (is_interface, is_abstract) {
            (true, _) => format!("interface abstract H{}_{position}`1<T>", self.hierarchy),
            (_, true) => format!("abstract H{}_{position}`1<T> extends {base}", self.hierarchy),
            _ => format!("H{}_{position}`1<T> extends {base}", self.hierarchy),
        };
        let implements = if listed.is_empty() { "" } else { "implements" };
        writeln!(self.text, ".class public {head} {implements} {} {{", listed.join(", ")).unwrap();
        if !is_interface {
            writeln!(self.text, "  {CONSTRUCTOR}").unwrap();
        }
        for &parameter in parameters {
            if !self.one_in(3) {
                self.method(parameter, is_interface, is_abstract);
                own.methods.push(parameter);
            }
        }
        for &supertype in &own.supertypes {
            self.explicit_overrides(supertype);
        }
        self.text.push_str("}\n");
        self.types.push(own);
        if !is_abstract {
            let argument = substitute(self.argument(parameters), "int32");
            self.call_all((position, argument));
        }
    }

    fn method(&mut self, parameter: &str, is_interface: bool, may_be_abstract: bool) {
        let slot = if is_interface || self.random.bool() { "newslot" } else { "" };
        let (kind, body) = match may_be_abstract && self.one_in(3) {
            true => ("abstract", String::new()),
            // Mono loads a class that overrides a sealed method, which no runtime should.
            false if !is_interface && self.core != "mscorlib" && self.one_in(12) => {
                ("final", self.body())
            }
            false => ("", self.body()),
        };
        let access = if !is_interface && self.one_in(12) { "family" } else { "public" };
        let head = format!(".method {access} {slot} {kind} virtual instance int32 M({parameter})");
        writeln!(self.text, "  {head} {{ {body} }}").unwrap();
    }

    fn explicit_overrides(&mut self, supertype: Instance) {
        let odds = if self.types[supertype.0].is_interface { 5 } else { 16 };
        for declared in self.types[supertype.0].methods.clone() {
            if self.one_in(odds) {
                let (body, owner) = (self.body(), self.name(supertype));
                let (name, parameter) = (self.bodies, substitute(declared, supertype.1));
                writeln!(
                    self.text,
                    "  .method private newslot final virtual instance int32 X{name}({parameter}) \
                     {{ .override method instance int32 {owner}::M({declared}) {body} }}"
                )
                .unwrap();
            }
        }
    }

    fn call_all(&mut self, receiver: Instance) {
        let supertypes = self.types[receiver.0].supertypes.iter();
        for owner in supertypes.map(|&(ty, it)| (ty, substitute(it, receiver.1))) {
            for &parameter in &self.types[owner.0].methods {
                let value = match substitute(parameter, owner.1) {
                    "int32" => "ldc.i4.0",
                    "string" => "ldnull",
                    _ => "ldc.i4.0 conv.u",
                };
                self.calls.push(format!(
                    "newobj instance void {}::.ctor() {value} \
                     callvirt instance int32 {}::M({parameter}) ret",
                    self.name(receiver),
                    self.name(owner),
                ));
            }
        }
    }

    fn finish(mut self) -> String {
        let core = self.core;
        let print = "call void [System.Console]System.Console::WriteLine";
        writeln!(self.text, ".class public Calls extends [{core}]System.Object {{").unwrap();
        let mut main = String::new();
        for (number, call) in self.calls.iter().enumerate() {
            writeln!(self.text, "  .method static int32 Call{number}() noinlining {{ {call} }}")
                .unwrap();
            writeln!(main, "  ldftn int32 Calls::Call{number}() call void Calls::Try(native int)")
                .unwrap();
        }
        format!(
            "{}  .method static void Try(native int) {{
    .try {{ ldarg.0 calli int32() {print}(int32) leave done }}
    catch [{core}]System.Exception {{
      call instance class [{core}]System.Type [{core}]System.Object::GetType()
      {print}(object) leave done }}
    done: ret }}
  .method static void Main() {{ .entrypoint\n{main} ret }}\n}}\n",
            self.text
        )
    }
}
