//! What a NuGet package says of itself.

use std::sync::Arc;

use super::names::has_extension;
use super::{Folder, Package};

/// The id and version of a NuGet package, as its `.nuspec` spells them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NuGetIdentity {
    /// Such as `FSharp.Core`.
    pub id: String,
    /// Such as `10.1.401` or `2.0.0-beta.1`.
    pub version: String,
}

impl NuGetIdentity {
    pub(super) fn of(package: &Arc<Package>) -> Option<Self> {
        let root = Folder::root_of(package);
        let mut names = root.file_names().into_iter();
        let name = names.find(|name| has_extension(name.as_ref(), &["nuspec"]))?;
        let bytes = root.file(name)?.read().ok()?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let document = roxmltree::Document::parse(&text).ok()?;
        let metadata = document.root_element().children().find(|it| it.has_tag_name("metadata"))?;
        let field = |name| {
            let text = metadata.children().find(|it| it.has_tag_name(name))?.text()?;
            Some(text.trim().to_owned())
        };
        Some(Self { id: field("id")?, version: field("version")? })
    }
}
