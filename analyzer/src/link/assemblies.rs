//! Whether the runtime takes the file that a reference leads to, and whether it is sure to meet it.

use std::sync::OnceLock;

use cilplan_model::{Def, ModuleId, Table, Token};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::Fault;
use super::references::Link;
use crate::binding::{Origin, Runtime};
use crate::{RowCache, Workspace};

/// Why the runtime does not take the file that has the name of a reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Refusal {
    /// It is older than the reference, which .NET does not accept.
    Older,
    /// It has another version than a strong name asks for, and no redirect covers that.
    NotRedirected,
    /// It has another version than the one that a redirect leads to.
    RedirectedElsewhere,
    /// It has another public key than a strong name asks for.
    OtherKey,
    /// It is a reference assembly, deployed in the place of the real one.
    ReferenceAssembly,
}

struct AssemblyLinks(RowCache<Link<ModuleId>>);

/// A module, and all that it is sure to meet through its references.
#[derive(Default)]
struct Certain(OnceLock<IndexSet<ModuleId, FxBuildHasher>>);

impl Workspace {
    /// Where an `AssemblyRef` leads when its module runs.
    pub(super) fn link_assembly(&self, reference: Def) -> Link<ModuleId> {
        let module = self.module(reference.module);
        let links = module
            .facts(|| AssemblyLinks(RowCache::new(module.metadata().count(Table::AssemblyRef))));
        *links.0.get_or_insert_with(reference.token, || self.judge_binding(reference))
    }

    fn judge_binding(&self, reference: Def) -> Link<ModuleId> {
        let binding = self.binding(reference.module, reference.token);
        let host = self.host(reference.module);
        let (Some(found), Some(origin), None) =
            (binding.found, binding.origin, &binding.uninstalled)
        else {
            return match binding.uninstalled {
                Some(_) => Link::Unknown,
                None => Link::Broken(Fault::MissingAssembly(reference)),
            };
        };
        let identity = self.identity(found);
        let is_deployed = host.program.is_some() || host.config.is_some();
        let refusal = match (origin, host.runtime) {
            (Origin::StandIn | Origin::OtherInput, _) => return Link::Unknown,
            (Origin::Application, _) if is_deployed && self.is_marked_as_reference(found) => {
                Some(Refusal::ReferenceAssembly)
            }
            // The program that uses a library brings the package that is newer than the framework.
            (Origin::Framework, Runtime::Net)
                if !is_deployed && identity.version < binding.wanted =>
            {
                return Link::Broken(Fault::MissingAssembly(reference));
            }
            (_, Runtime::Net) => (identity.version < binding.wanted).then_some(Refusal::Older),
            // .NET Framework unifies minor versions, but MSBuild 4 is not the MSBuild 15 of a host.
            (Origin::Framework, _)
                if identity.version.0[0] < binding.redirected.unwrap_or(binding.wanted).0[0] =>
            {
                return Link::Broken(Fault::MissingAssembly(reference));
            }
            (Origin::Framework, _) => None,
            (_, Runtime::Framework) if is_deployed => {
                let wanted = self.metadata(reference).public_key_token(reference.token);
                let has =
                    self.module(found).metadata().public_key_token(Token::new(Table::Assembly, 1));
                match binding.redirected {
                    _ if wanted.is_none() => None,
                    _ if wanted != has => Some(Refusal::OtherKey),
                    Some(to) => (to != identity.version).then_some(Refusal::RedirectedElsewhere),
                    None => (binding.wanted != identity.version).then_some(Refusal::NotRedirected),
                }
            }
            _ => None,
        };
        refusal
            .map_or(Link::Found(found), |why| Link::Broken(Fault::RefusedAssembly(reference, why)))
    }

    /// Whether `other` is the very file that `module` will meet, on the same core library.
    ///
    /// This opens all that the module references, so ask only when there is a fault to report.
    pub(super) fn is_sure_to_meet(&self, module: ModuleId, other: ModuleId) -> bool {
        let certain = || {
            let mut met = IndexSet::<_, FxBuildHasher>::from_iter([module]);
            let mut next = 0;
            while let Some(&referrer) = met.get_index(next) {
                let references = self.module(referrer).metadata().tokens(Table::AssemblyRef);
                met.extend(
                    references.filter_map(|it| self.link_assembly(Def::new(referrer, it)).found()),
                );
                next += 1;
            }
            met
        };
        if module == other {
            return true;
        }
        let known = &self.module(module).facts(Certain::default).0;
        if known.get().is_none() {
            let _ = known.set(certain());
        }
        known.get().is_some_and(|it| it.contains(&other))
            && self.core_library(module) == self.core_library(other)
    }

    /// The runtime goes by the attribute alone.
    fn is_marked_as_reference(&self, module: ModuleId) -> bool {
        let metadata = self.module(module).metadata();
        let namespace = "System.Runtime.CompilerServices";
        self.identity(module).is_reference_assembly
            && (metadata.assembly())
                .and_then(|it| {
                    metadata.attribute(it.token(), namespace, "ReferenceAssemblyAttribute")
                })
                .is_some()
    }
}
