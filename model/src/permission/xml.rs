//! Permission sets in XML: the blobs of .NET 1.x, `XML` and `Hex` arguments, and policy files.

use std::borrow::Cow;

use roxmltree::{Document, Node};

use super::attribute::{self, PRINCIPAL};
use super::class::MODELLED;
use super::describe::simple_name;
use super::{Error, Identity, Permission, PermissionSet, Principal, Setting};
use crate::limits;

/// A `PermissionSet` element as it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct XmlSet {
    /// Whether it has `Unrestricted="true"`.
    pub is_unrestricted: bool,
    /// Its `IPermission` and `Permission` children.
    pub permissions: Vec<XmlPermission>,
}

/// An `IPermission` or `Permission` element as it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct XmlPermission {
    /// Its `class` attribute, which may name an assembly after a comma.
    pub class: String,
    /// Its other attributes.
    pub attributes: Vec<(String, String)>,
    /// The attributes of each `Identity` child.
    identities: Vec<Vec<(String, String)>>,
    /// All that it contains, in one spelling.
    content: String,
}

impl PermissionSet {
    /// The set that a `PermissionSet` element describes.
    pub fn from_xml(text: &str) -> Result<Self, Error> {
        XmlSet::parse(text)?.to_set()
    }

    /// The same, from UTF-8 or UTF-16 with or without a byte order mark.
    pub fn from_xml_bytes(bytes: &[u8]) -> Result<Self, Error> {
        XmlSet::parse_bytes(bytes)?.to_set()
    }
}

impl XmlSet {
    /// Reads UTF-8 or UTF-16, with or without a byte order mark.
    pub fn parse_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let utf16 = |unit: fn([u8; 2]) -> u16| {
            let units = bytes.as_chunks().0.iter().copied().map(unit);
            char::decode_utf16(units).collect::<Result<String, _>>().ok().map(Cow::from)
        };
        // XML starts with an ASCII character, one half of which is zero in UTF-16.
        let text = match bytes {
            [0xFF, 0xFE, ..] | [_, 0, ..] => utf16(u16::from_le_bytes),
            [0xFE, 0xFF, ..] | [0, _, ..] => utf16(u16::from_be_bytes),
            _ => str::from_utf8(bytes).ok().map(Cow::from),
        };
        Self::parse(&text.ok_or_else(|| Error::Xml("the text is not UTF-8 or UTF-16".into()))?)
    }

    fn parse(text: &str) -> Result<Self, Error> {
        let text = text.trim_matches(|c: char| matches!(c, '\0' | '\u{FEFF}') || c.is_whitespace());
        if nests_too_deeply(text) {
            return Err(Error::Xml(format!("elements nest over {} deep", limits::XML_NESTING)));
        }
        let document = Document::parse(text).map_err(|error| Error::Xml(error.to_string()))?;
        let root = document.root_element();
        if !root.has_tag_name("PermissionSet") {
            return Err(misplaced(root, "a PermissionSet element"));
        }
        let unrestricted = root.attribute("Unrestricted");
        let is_permission =
            |node: &Node<'_, '_>| matches!(node.tag_name().name(), "IPermission" | "Permission");
        let permissions = root.children().filter(is_permission).map(XmlPermission::read);
        Ok(Self {
            is_unrestricted: unrestricted.is_some_and(|it| it.eq_ignore_ascii_case("true")),
            permissions: permissions.collect::<Result<_, _>>()?,
        })
    }

    /// The permissions that it lists, not yet united.
    pub fn members(&self) -> Result<Vec<Permission>, Error> {
        let full_trust = self.is_unrestricted.then_some(Ok(Permission::FullTrust));
        full_trust.into_iter().chain(self.permissions.iter().map(XmlPermission::meaning)).collect()
    }

    fn to_set(&self) -> Result<PermissionSet, Error> {
        self.members().map(PermissionSet::from)
    }
}

impl XmlPermission {
    fn read(element: Node<'_, '_>) -> Result<Self, Error> {
        let class = element.attribute("class");
        let identities = element.children().filter(|child| child.has_tag_name("Identity"));
        let mut content = String::new();
        element.children().for_each(|child| spell(child, &mut content));
        Ok(Self {
            class: class.ok_or_else(|| misplaced(element, "a class attribute"))?.to_owned(),
            attributes: attributes(element),
            identities: identities.map(attributes).collect(),
            content,
        })
    }

    /// The full name of its class. Policy files leave out the namespace of the framework's own.
    fn full_name(&self) -> &str {
        let name = self.class.split(',').next().unwrap_or_default().trim();
        MODELLED.iter().find(|class| simple_name(class) == name).map_or(name, |class| class)
    }

    fn meaning(&self) -> Result<Permission, Error> {
        let class = self.full_name();
        let Some(mut properties) = attribute::restrictions(class, &settings(&self.attributes))?
        else {
            return Ok(Permission::unrestricted(class));
        };
        if class == PRINCIPAL && properties.is_empty() {
            let anyone = Identity { authenticated: false, ..Identity::AUTHENTICATED };
            let read = |it: &Vec<_>| attribute::identity(anyone.clone(), &settings(it));
            return self
                .identities
                .iter()
                .map(read)
                .collect::<Result<Principal, _>>()
                .map(Into::into);
        }
        if !self.content.is_empty() {
            properties.push(("#content", self.content.as_str().into()));
        }
        attribute::permission(class, &properties)
    }
}

fn attributes(element: Node<'_, '_>) -> Vec<(String, String)> {
    let others = element.attributes().filter(|it| it.name() != "class");
    others.map(|it| (it.name().to_owned(), it.value().to_owned())).collect()
}

fn settings(attributes: &[(String, String)]) -> Vec<(&str, Setting<'_>)> {
    let properties = attributes.iter().filter(|(name, _)| name != "version");
    properties.map(|(name, value)| (name.as_str(), value.as_str().into())).collect()
}

/// Writes a node without regard to white space, quotes or the order of attributes.
fn spell(node: Node<'_, '_>, out: &mut String) {
    if node.is_element() {
        let mut attributes: Vec<_> =
            node.attributes().map(|it| format!(" {}={:?}", it.name(), it.value())).collect();
        attributes.sort();
        out.push_str(&format!("<{}{}>", node.tag_name().name(), attributes.concat()));
        node.children().for_each(|child| spell(child, out));
        out.push_str("</>");
    } else if let Some(text) = node.text().filter(|text| node.is_text() && !text.trim().is_empty())
    {
        out.push_str(&format!("{:?}", text.trim()));
    }
}

fn misplaced(element: Node<'_, '_>, expected: &str) -> Error {
    let position = element.document().text_pos_at(element.range().start);
    Error::Xml(format!("expected {expected} at {position}"))
}

/// The parser recurses for each level of elements, so their depth is bounded first.
#[doc(hidden)]
pub fn nests_too_deeply(mut text: &str) -> bool {
    const SKIPPED: [(&str, &str); 3] = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>")];
    let mut depth = 0_u32;
    while let Some((_, markup)) = text.split_once('<') {
        text = markup;
        if let Some((open, close)) = SKIPPED.iter().find(|(open, _)| markup.starts_with(open)) {
            text = markup[open.len()..].split_once(close).map_or("", |(_, rest)| rest);
        } else if markup.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !closes_itself(markup) {
            depth += 1;
            if depth > limits::XML_NESTING {
                return true;
            }
        }
    }
    false
}

/// Whether the tag that `markup` starts with ends in `/>`.
fn closes_itself(markup: &str) -> bool {
    let mut quote = None;
    let end = markup.find(|c| {
        match quote {
            Some(open) if open == c => quote = None,
            None if c == '"' || c == '\'' => quote = Some(c),
            _ => {}
        }
        c == '<' || c == '>' && quote.is_none()
    });
    end.is_some_and(|end| markup[..=end].ends_with("/>"))
}
