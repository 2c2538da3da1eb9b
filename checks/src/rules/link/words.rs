//! Names, versions and likenesses, as the link rules word them.

use cilplan_analyzer::Workspace;
use cilplan_analyzer::binding::Binding;
use cilplan_analyzer::metadata::{Visibility, rows};
use cilplan_model::notation::Notation;
use cilplan_model::{Def, ModuleId, Table, Token, Type, TypeId};

use super::{REBUILD, Wording};

/// How many similar members are named.
const SIMILAR: usize = 3;

/// Words the faults that the references of one module meet.
#[derive(Clone, Copy)]
pub(super) struct Words<'w> {
    pub(super) workspace: &'w Workspace,
    pub(super) referrer: ModuleId,
}

impl Words<'_> {
    /// The wording of a fault of a type or member that is there. `predicate` continues its name.
    pub(super) fn about(self, def: Def, predicate: &str, cure: &str) -> Wording {
        let (name, version) = (self.name(def), self.version(def.module, self.reference_to(def)));
        Wording {
            key: self.key(def),
            what: format!("`{name}` of {version} {predicate}"),
            help: format!("{cure}; the file is {}", self.path(def.module)),
        }
    }

    pub(super) fn inaccessible(self, def: Def) -> Wording {
        let predicate = match self.workspace.visibility(def) {
            Visibility::Private => "is private",
            Visibility::PrivateProtected => "is private protected",
            Visibility::Internal => "is internal",
            _ => "is protected",
        };
        self.about(def, predicate, REBUILD)
    }

    /// The wording of a method or field that a `MemberRef` does not find in `class`.
    pub(super) fn missing_member(self, sort: &str, reference: Def, class: Def) -> Wording {
        let parent = self.workspace.metadata(reference).member_parent(reference.token);
        let version = self.version(class.module, self.scope_of(Def::new(reference.module, parent)));
        let path = self.path(class.module);
        let similar = self.similar_members(reference, class);
        let twins = similar.iter().find_map(|&it| self.workspace.twins(reference, it));
        let help = match (twins, &similar[..]) {
            (Some(twins), _) => {
                let [wanted, found] =
                    [twins.wanted, twins.found].map(|it| &self.workspace.identity(it).name);
                let name = self.name(twins.ty);
                format!("{path} has it with the `{name}` of {found}, not that of {wanted}")
            }
            (None, []) => format!("{path} has nothing like it"),
            (None, similar) => {
                let names: Vec<_> =
                    similar.iter().map(|&it| format!("`{}`", self.name(it))).collect();
                format!("{path} has {}", names.join(", "))
            }
        };
        Wording {
            key: self.key(reference),
            what: format!("{sort} `{}` is not in {version}", self.name(reference)),
            help: format!("{help}; {REBUILD}"),
        }
    }

    /// The names that identify a type or member in a baseline.
    pub(super) fn key(self, def: Def) -> String {
        let id = self.workspace.member_id(def);
        id.unwrap_or_else(|| Notation::exact(self.workspace).definition(def))
    }

    pub(super) fn name(self, def: Def) -> String {
        declared_name(self.workspace, def)
    }

    /// The assembly that was found with its version, and what the `AssemblyRef` asked for.
    pub(super) fn version(self, found: ModuleId, reference: Option<Def>) -> String {
        let identity = self.workspace.identity(found);
        let found = format!("{} {}", identity.name, identity.version);
        let Some(reference) = reference else { return found };
        let wanted = self.workspace.binding(reference.module, reference.token).wanted;
        match self.assembly_name(reference) {
            name if name.eq_ignore_ascii_case(&identity.name) => {
                format!("{found} (wanted {wanted})")
            }
            name => format!("{found} (wanted {name} {wanted})"),
        }
    }

    /// The name in an `AssemblyRef`, its binding, and the file that was found.
    pub(super) fn bound(self, reference: Def) -> Option<(String, Binding, ModuleId)> {
        let binding = self.workspace.binding(reference.module, reference.token);
        let found = binding.found?;
        Some((self.assembly_name(reference), binding, found))
    }

    /// Tells how to redirect an `AssemblyRef` to the file that is there.
    pub(super) fn redirect(self, reference: Def) -> Option<String> {
        let (workspace, (name, binding, found)) = (self.workspace, self.bound(reference)?);
        let token = hex::encode(workspace.metadata(reference).public_key_token(reference.token)?);
        let (identity, host) = (workspace.identity(found), workspace.host(reference.module));
        let (version, culture) =
            (identity.version, Some(&*identity.culture).filter(|it| !it.is_empty()));
        let config = match &host.config {
            Some(path) => path.display().to_string(),
            None => format!("{}.config", self.path(host.program?)),
        };
        Some(format!(
            "to run with {}, put this under <runtime><assemblyBinding \
             xmlns=\"urn:schemas-microsoft-com:asm.v1\"> in {config}: <dependentAssembly>\
             <assemblyIdentity name=\"{name}\" publicKeyToken=\"{token}\" culture=\"{}\" />\
             <bindingRedirect oldVersion=\"0.0.0.0-{}\" newVersion=\"{version}\" />\
             </dependentAssembly>",
            self.path(found),
            culture.unwrap_or("neutral"),
            version.max(binding.wanted),
        ))
    }

    fn assembly_name(self, reference: Def) -> String {
        self.workspace
            .metadata(reference)
            .row::<rows::AssemblyRef>(reference.token)
            .name()
            .to_string()
    }

    pub(super) fn path(self, module: ModuleId) -> String {
        self.workspace.source(module).path().display().to_string()
    }

    /// The `AssemblyRef` that a `TypeRef` starts from.
    pub(super) fn scope_of(self, ty: Def) -> Option<Def> {
        let metadata = self.workspace.metadata(ty);
        let scope = metadata.row::<rows::TypeRef>(metadata.nesting(ty.token).last()?).scope();
        scope.is(Table::AssemblyRef).then_some(Def::new(ty.module, scope))
    }

    /// The `AssemblyRef` by which the referrer knows the assembly of `def`.
    fn reference_to(self, def: Def) -> Option<Def> {
        let (workspace, metadata) =
            (self.workspace, self.workspace.module(self.referrer).metadata());
        let own = |token: Token| Def::new(self.referrer, token);
        let class = if def.token.is(Table::TypeDef) { def } else { workspace.owner(def) };
        let names_class = |&it: &Token| matches!(workspace.types().get(workspace.resolve_type(self.referrer, it)), Type::Named(it, _) if it == class);
        let is_direct = |&it: &Token| workspace.bind(self.referrer, it) == Some(def.module);
        (metadata.tokens(Table::AssemblyRef).find(is_direct).map(own))
            .or_else(|| self.scope_of(own(metadata.tokens(Table::TypeRef).find(names_class)?)))
    }

    /// The members of a class and its supertypes that have the name of a reference, be it as a
    /// field or as a property, or else the class's own with the most similar name.
    fn similar_members(self, reference: Def, class: Def) -> Vec<Def> {
        let workspace = self.workspace;
        let name = workspace.metadata(reference).member_name(reference.token).to_str();
        let stem = name.strip_prefix("get_").or(name.strip_prefix("set_")).unwrap_or(&name);
        let names =
            [name.to_string(), stem.to_owned(), format!("get_{stem}"), format!("set_{stem}")];
        let own = workspace.own_type(class);
        let interfaces = workspace
            .declared_interfaces(class)
            .types
            .iter()
            .filter(|_| workspace.is_interface(class));
        let supertypes = (workspace.ancestors(own, class.module).map(|it| it.def))
            .chain(interfaces.map(|&it| workspace.definition_of(it, class.module)))
            .take(if name == ".ctor" { 1 } else { usize::MAX });
        let mut similar = indexmap::IndexSet::<Def>::new();
        for ty in supertypes.flatten() {
            similar.extend(
                names.iter().flat_map(|it| workspace.members_named(ty, it.as_str().into())),
            );
        }
        if similar.is_empty() {
            let metadata = workspace.metadata(class);
            let members = metadata.fields_of(class.token).chain(metadata.methods_of(class.token));
            let nearest = (members.map(|it| Def::new(class.module, it)))
                .filter(|&it| workspace.visibility(it).leaves_assembly())
                .map(|it| {
                    (
                        strsim::normalized_levenshtein(
                            &metadata.member_name(it.token).to_str(),
                            &name,
                        ),
                        it,
                    )
                })
                .max_by(|a, b| a.0.total_cmp(&b.0));
            similar.extend(nearest.filter(|it| it.0 >= 0.7).map(|it| it.1));
        }
        let mut similar = Vec::from_iter(similar);
        let count = |it: Def| {
            workspace.signature(it).map_or(0, |it| workspace.types().items(it.parameters).len())
        };
        similar.sort_by_key(|&it| {
            (!workspace.visibility(it).leaves_assembly(), count(it).abs_diff(count(reference)))
        });
        similar.truncate(SIMILAR);
        similar
    }
}

/// A type with its namespace, or a member with its signature.
pub(crate) fn declared_name(workspace: &Workspace, def: Def) -> String {
    let notation = Notation::csharp(workspace);
    let name = notation.definition(def);
    if def.token.is(Table::TypeDef) || def.token.is(Table::TypeRef) {
        let namespace = notation.namespace(def);
        return if namespace.is_empty() { name } else { format!("{namespace}.{name}") };
    }
    let modifiers: Vec<_> = workspace.declaration(def).required_modifiers().collect();
    let spell = |position: usize, ty: TypeId| {
        let modifier =
            modifiers.iter().find(|it| it.0 == position).map(|it| notation.definition(it.1));
        let ty = notation.within(def).ty(ty);
        match modifier.as_deref() {
            None => ty,
            Some("IsVolatile") => format!("volatile {ty}"),
            Some("IsExternalInit") => "init".to_owned(),
            Some("InAttribute") => {
                ty.replacen("ref", if position == 0 { "ref readonly" } else { "in" }, 1)
            }
            Some(other) => format!("{ty} modreq({other})"),
        }
    };
    let Some(signature) = workspace.signature(def) else {
        let is_constant =
            workspace.metadata(def).row::<rows::Field>(def.token).flags().is_literal();
        let prefix = if is_constant { "const " } else { "" };
        return format!("{prefix}{} {name}", spell(0, workspace.field_type(def)));
    };
    let parameters = workspace.types().items(signature.parameters).iter().zip(1..);
    let parameters =
        parameters.map(|(&ty, position)| spell(position, ty)).collect::<Vec<_>>().join(", ");
    match name.strip_suffix("..ctor") {
        Some(class) => format!("new {class}({parameters})"),
        None => {
            let prefix = if signature.has_this() { "" } else { "static " };
            format!("{prefix}{} {name}({parameters})", spell(0, signature.returns))
        }
    }
}
