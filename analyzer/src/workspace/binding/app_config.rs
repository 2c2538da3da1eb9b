//! The `assemblyBinding` sections of `App.exe.config` and `web.config`.

use std::ops::RangeInclusive;

use cilplan_model::permission::nests_too_deeply;
use cilplan_model::{Version, limits};
use roxmltree::{Document, Node};
use rustc_hash::FxHashMap;

use super::preference::Request;

/// The runtime passes over a section in any other namespace.
const NAMESPACE: &str = "urn:schemas-microsoft-com:asm.v1";

#[derive(Debug, Default)]
pub(super) struct AppConfig {
    /// The folders under the program's that are also probed.
    pub(super) private_paths: Vec<String>,
    /// By name in lower case, in the order of the file.
    assemblies: FxHashMap<String, Vec<DependentAssembly>>,
}

#[derive(Debug)]
struct DependentAssembly {
    public_key_token: Option<[u8; 8]>,
    culture: Option<String>,
    redirects: Vec<(RangeInclusive<Version>, Version)>,
    code_bases: Vec<(Option<Version>, String)>,
}

impl AppConfig {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        if nests_too_deeply(text) {
            return Err(format!("elements nest over {} deep", limits::XML_NESTING));
        }
        let document = Document::parse(text.trim_start()).map_err(|error| error.to_string())?;
        let sections = children(document.root_element(), "runtime")
            .flat_map(|runtime| children(runtime, "assemblyBinding"))
            .filter(|it| it.tag_name().namespace() == Some(NAMESPACE))
            .filter(|it| it.attribute("appliesTo").is_none_or(|it| !it.starts_with("v1.")));
        let mut config = Self::default();
        for section in sections {
            let lists = children(section, "probing").filter_map(|it| it.attribute("privatePath"));
            let paths = lists.flat_map(|list| list.split(';')).map(str::trim);
            config.private_paths.extend(paths.filter(|it| !it.contains("..")).map(str::to_owned));
            for (name, assembly) in children(section, "dependentAssembly").filter_map(read_assembly)
            {
                config.assemblies.entry(name).or_default().push(assembly);
            }
        }
        Ok(config)
    }

    /// The version that the first redirect to cover a request leads to. Only strong names have one.
    pub(super) fn redirect(&self, request: &Request) -> Option<Version> {
        request.public_key_token?;
        let mut redirects = self.matching(request).flat_map(|it| &it.redirects);
        redirects.find(|(old, _)| old.contains(&request.version)).map(|&(_, new)| new)
    }

    /// The location that is given for the version that a request has after its redirect.
    pub(super) fn code_base<'a>(&'a self, request: &'a Request) -> Option<&'a str> {
        let applies =
            |version| request.public_key_token.is_none() || version == Some(request.version);
        let mut code_bases = self.matching(request).flat_map(|it| &it.code_bases);
        code_bases.find(|(version, _)| applies(*version)).map(|(_, href)| href.as_str())
    }

    fn matching<'a>(&'a self, request: &'a Request) -> impl Iterator<Item = &'a DependentAssembly> {
        self.assemblies.get(&request.name).into_iter().flatten().filter(|it| {
            it.public_key_token == request.public_key_token
                && it.culture.as_ref().is_none_or(|culture| *culture == request.culture)
        })
    }
}

fn read_assembly(node: Node<'_, '_>) -> Option<(String, DependentAssembly)> {
    let identity = children(node, "assemblyIdentity").next()?;
    let attribute = |name| identity.attribute(name).map(|it| it.trim().to_lowercase());
    let redirect = |node: Node<'_, '_>| {
        let old = node.attribute("oldVersion")?;
        let (low, high) = old.split_once('-').unwrap_or((old, old));
        Some((version(low)?..=version(high)?, version(node.attribute("newVersion")?)?))
    };
    let code_base = |node: Node<'_, '_>| {
        Some((node.attribute("version").and_then(version), node.attribute("href")?.to_owned()))
    };
    let assembly = DependentAssembly {
        public_key_token: attribute("publicKeyToken")
            .and_then(|it| hex::FromHex::from_hex(it).ok()),
        culture: attribute("culture").map(|it| if it == "neutral" { String::new() } else { it }),
        redirects: children(node, "bindingRedirect").filter_map(redirect).collect(),
        code_bases: children(node, "codeBase").filter_map(code_base).collect(),
    };
    Some((attribute("name")?, assembly))
}

fn children<'a, 'i>(node: Node<'a, 'i>, name: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |it| it.tag_name().name() == name)
}

fn version(text: &str) -> Option<Version> {
    let parts: Result<Vec<u16>, _> = text.trim().split('.').map(str::parse).collect();
    Some(Version(parts.ok()?.try_into().ok()?))
}
