//! Going over every type, method and attribute of a module.

use std::sync::OnceLock;

use cilplan_model::{Def, ModuleId, Table, Token, TypeId};
use rustc_hash::FxHashSet;

use super::loading::Unloadable;
use super::mentions::{Mention, Sort};
use super::receivers::Suspicion;
use super::tokens::{Cause, Tokens, Verdict};
use super::{Failure, Fault, Stage};
use crate::Workspace;
use crate::il::{Body, Handler};
use crate::metadata::{Metadata, rows};

#[derive(Default)]
struct Failures(OnceLock<Vec<Failure>>);

impl Workspace {
    /// All that the runtime would refuse in a module, with each fault once for each of its users.
    /// A reference assembly has none, since it never runs.
    #[doc(hidden)]
    pub fn link_failures(&self, module: ModuleId) -> &[Failure] {
        let failures = &self.module(module).facts(Failures::default).0;
        if failures.get().is_none() && !self.identity(module).is_reference_assembly {
            let unloadable = self.unloadable_types(module);
            // No lock is held meanwhile: opening a reference may run other work on this thread.
            let _ = failures.set(Linker::new(self, module, &unloadable).run());
        }
        failures.get().map_or(&[], Vec::as_slice)
    }
}

/// The verdict on each operand, once an instruction has had it.
struct Verdicts {
    /// For each table and row, a position in `all`.
    places: Vec<Vec<u32>>,
    all: Vec<Verdict>,
}

impl Verdicts {
    const UNSEEN: u32 = u32::MAX;
    const FINE: u32 = u32::MAX - 1;

    fn new(metadata: &Metadata) -> Self {
        use Table::*;
        let mut places = vec![Vec::new(); MethodSpec as usize + 1];
        for table in [TypeRef, TypeDef, Field, MethodDef, MemberRef, TypeSpec, MethodSpec] {
            places[table as usize] = vec![Self::UNSEEN; metadata.count(table) as usize];
        }
        Self { places, all: Vec::new() }
    }

    /// The verdict on a token, unless it is fine everywhere.
    #[inline]
    fn of(&mut self, token: Token, tokens: &Tokens<'_>) -> Option<&Verdict> {
        let rows = self.places.get_mut((token.raw() >> 24) as usize)?;
        let place = rows.get_mut((token.row() as usize).wrapping_sub(1))?;
        if *place == Self::UNSEEN {
            let verdict = tokens.judge(token);
            *place = if verdict.is_fine() { Self::FINE } else { self.all.len() as u32 };
            self.all.extend((*place != Self::FINE).then_some(verdict));
        }
        self.all.get(*place as usize)
    }
}

/// The failures so far.
struct Log<'a> {
    module: ModuleId,
    failures: Vec<Failure>,
    seen: FxHashSet<(Token, Fault)>,
    unloadable: &'a Unloadable,
    /// Whether the type in hand has a failure that makes it needless to tell of the types that its
    /// members need.
    is_type_lost: bool,
}

impl Log<'_> {
    fn add(
        &mut self,
        Cause { fault, through }: Cause,
        user: Token,
        offset: Option<u32>,
        stage: Stage,
    ) {
        let is_remote = through.is_some() && (self.is_type_lost || stage == Stage::Reflection);
        if !is_remote && self.seen.insert((user, fault)) {
            self.failures.push(Failure {
                fault,
                user: Def::new(self.module, user),
                offset,
                stage,
                through,
            });
        }
    }

    fn add_all(&mut self, causes: &mut Vec<Cause>, user: Token, stage: Stage) {
        causes.drain(..).for_each(|cause| self.add(cause, user, None, stage));
    }
}

struct Linker<'a> {
    workspace: &'a Workspace,
    metadata: &'a Metadata,
    tokens: Tokens<'a>,
    verdicts: Verdicts,
    log: Log<'a>,
}

impl<'a> Linker<'a> {
    fn new(workspace: &'a Workspace, module: ModuleId, unloadable: &'a Unloadable) -> Self {
        let metadata = workspace.module(module).metadata();
        let log = Log {
            module,
            failures: Vec::new(),
            seen: FxHashSet::default(),
            unloadable,
            is_type_lost: false,
        };
        Self {
            workspace,
            metadata,
            tokens: Tokens::new(workspace, module, unloadable),
            verdicts: Verdicts::new(metadata),
            log,
        }
    }

    fn run(mut self) -> Vec<Failure> {
        let metadata = self.metadata;
        for ty in metadata.tokens(Table::TypeDef) {
            self.load(ty);
            metadata.fields_of(ty).for_each(|field| self.declare(field));
            metadata.methods_of(ty).for_each(|method| self.compile(method));
        }
        self.log.is_type_lost = false;
        for attribute in metadata.rows::<rows::CustomAttribute>() {
            let verdict = self.verdicts.of(attribute.constructor(), &self.tokens);
            for &cause in verdict.into_iter().flat_map(|it| &it.causes) {
                self.log.add(cause, attribute.parent(), None, Stage::Attribute);
            }
        }
        self.log.failures
    }

    fn load(&mut self, token: Token) {
        let ty = self.def(token);
        self.log.is_type_lost = false;
        for &fault in &self.workspace.loading(ty).faults {
            self.log.add(fault.into(), token, None, Stage::Loading);
        }
        if let Some(&(fault, culprit)) = self.log.unloadable.get(&ty) {
            self.log.add(Cause { fault, through: Some(culprit) }, token, None, Stage::Loading);
            self.log.is_type_lost = true;
        }
    }

    /// The parts of a field's or method's signature that the runtime does not load.
    fn declare(&mut self, member: Token) {
        let mut causes = Vec::new();
        let is_field = member.is(Table::Field);
        let is_literal = || self.metadata.row::<rows::Field>(member).flags().is_literal();
        let is_left = |it: &Mention| !is_field || it.within != Sort::Value || is_literal();
        self.tokens.load(&self.tokens.notable_mentions(member), is_left, &mut causes);
        self.log.add_all(&mut causes, member, Stage::Reflection);
    }

    fn compile(&mut self, token: Token) {
        let (workspace, method) = (self.workspace, self.def(token));
        let image = workspace.module(method.module).image();
        let is_il = self.metadata.row::<rows::MethodDef>(token).impl_flags().is_il();
        let Some(body) = is_il.then(|| image.body(token).ok().flatten()).flatten() else {
            return self.declare(token);
        };
        self.instructions(token, &body);

        let mut causes = Vec::new();
        if self.tokens.has_causes {
            causes.extend(self.tokens.enclosure(self.metadata.owner_of(token)));
        }
        let has_addresses = self.frame(method, token, &mut causes, || {
            let Some(signature) = workspace.signature(method) else { return Vec::new() };
            [workspace.types().items(signature.parameters), &[signature.returns]].concat()
        });
        if !body.locals().is_nil() {
            self.frame(method, body.locals(), &mut causes, || {
                workspace
                    .locals(method.module, body.locals())
                    .into_iter()
                    .flatten()
                    .map(|it| it.ty)
                    .collect()
            });
        }
        for clause in body.clauses().into_iter().flatten() {
            if let Handler::Catch(ty) = clause.kind {
                self.tokens.load_type(ty, &mut causes);
            }
        }
        self.log.add_all(&mut causes, token, Stage::Running);
        if has_addresses {
            self.declare(token);
        }
    }

    /// Loads the `types` of the parameters or locals of a method, and tells whether any was left
    /// out for being behind an address.
    fn frame(
        &self,
        method: Def,
        row: Token,
        causes: &mut Vec<Cause>,
        types: impl Fn() -> Vec<TypeId>,
    ) -> bool {
        let mentions = self.tokens.notable_mentions(row);
        if self.tokens.load(&mentions, |it| it.within != Sort::Address, causes) {
            let closed =
                types().into_iter().filter(|&ty| !self.workspace.types().shape(ty).is_open());
            let broken = closed.filter_map(|ty| self.tokens.broken_within(ty, method));
            causes.extend(broken.map(Cause::from));
        }
        mentions.iter().any(|it| it.within == Sort::Address)
    }

    fn instructions(&mut self, token: Token, body: &Body<'_>) {
        let method = self.def(token);
        let mut suspicion = Suspicion::default();
        // A damaged body is reported by those who need it whole.
        let _ = body.skim(self.metadata.file(), |opcode, operand, at| {
            if let Some(verdict) = self.verdicts.of(operand, &self.tokens) {
                let here = self.tokens.fault_at(verdict, method, opcode).map(Cause::from);
                for &cause in verdict.causes.iter().chain(&here) {
                    self.log.add(cause, token, Some((at - body.offset()) as u32), Stage::Running);
                }
            }
            suspicion.see(self.workspace, opcode, Def::new(method.module, operand));
            Ok(())
        });
        if suspicion.is_raised {
            for (offset, fault) in self.workspace.receiver_faults(method, body) {
                self.log.add(fault.into(), token, Some(offset), Stage::Running);
            }
        }
    }

    fn def(&self, token: Token) -> Def {
        Def::new(self.log.module, token)
    }
}
