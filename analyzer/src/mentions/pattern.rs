//! Which types and members of a file match a glob.

use cilplan_model::notation::Notation;
use cilplan_model::{Def, ModuleId, Primitive, Table, Token};
use globset::{GlobBuilder, GlobMatcher};
use memchr::memmem::Finder;
use rustc_hash::FxHashSet;

use crate::FileNames;
use crate::metadata::{Metadata, Text};

/// A set of a pattern's words, one bit for each.
type Words = u8;

/// A glob for the names of definitions, exact or as C# writes them.
#[derive(Clone, Debug)]
pub struct Pattern {
    exact: GlobMatcher,
    /// Without lists of type parameters, whose names a reference does not record.
    csharp: GlobMatcher,
    /// Words that every match contains. They rule out most files and rows at no cost in spelling.
    words: Vec<Finder<'static>>,
}

impl Pattern {
    /// Prepares a glob for searching many files.
    pub fn new(exact: GlobMatcher) -> Result<Self, globset::Error> {
        let plain = without_keyword(without_parameters(exact.glob().glob()));
        let mut words = literal_words(&plain);
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        let words = words.iter().take(Words::BITS as usize);
        Ok(Self {
            exact,
            csharp: GlobBuilder::new(&plain).backslash_escape(true).build()?.compile_matcher(),
            words: words.map(|word| Finder::new(word).into_owned()).collect(),
        })
    }

    /// The types and members that match, and all members of the types that do.
    pub(super) fn matches(&self, metadata: &Metadata) -> FxHashSet<Token> {
        let mut found = FxHashSet::default();
        let may_name =
            |word: &Finder<'_>| str::from_utf8(word.needle()).is_ok_and(|it| metadata.may_name(it));
        if !self.words.iter().all(may_name) {
            return found;
        }
        let names = FileNames::new(metadata);
        let all = ((1_u32 << self.words.len()) - 1) as Words;
        let [defined, referenced] = [Table::TypeDef, Table::TypeRef].map(|table| {
            let of_type = |ty| {
                let levels = metadata.nesting(ty).map(|level| metadata.type_name(level));
                let words = levels.fold(0, |words, (namespace, name)| {
                    words | self.words_in(namespace, all) | self.words_in(name, all)
                });
                let is_match = words == all && self.is_match(&names, ty);
                found.extend(is_match.then_some(ty));
                (all & !words, is_match)
            };
            Vec::from_iter(metadata.tokens(table).map(of_type))
        });

        let mut consider = |member: Token, ty: Token| {
            let types = if ty.is(Table::TypeDef) { &defined } else { &referenced };
            let of_type = types.get((ty.row() as usize).wrapping_sub(1));
            let (missing, is_type_match) = of_type.copied().unwrap_or((all, false));
            let has_words = || self.words_in(metadata.member_name(member), missing) == missing;
            if is_type_match || has_words() && self.is_match(&names, member) {
                found.insert(member);
            }
        };
        for ty in metadata.tokens(Table::TypeDef) {
            metadata.methods_of(ty).chain(metadata.fields_of(ty)).for_each(|it| consider(it, ty));
        }
        metadata.tokens(Table::MemberRef).for_each(|it| consider(it, metadata.member_parent(it)));
        found
    }

    fn words_in(&self, name: Text<'_>, sought: Words) -> Words {
        let words = self.words.iter().enumerate().map(|(index, word)| (1 << index, word));
        (words.filter(|&(bit, word)| sought & bit != 0 && word.find(name.as_bytes()).is_some()))
            .fold(0, |words, (bit, _)| words | bit)
    }

    fn is_match(&self, names: &FileNames<'_>, token: Token) -> bool {
        let def = Def::new(ModuleId::from_index(0), token);
        let csharp = Notation::csharp(names);
        self.exact.is_match(Notation::exact(names).definition(def)) || {
            let name = without_parameters(&csharp.definition(def));
            let namespace = csharp.namespace(def);
            (as_property_or_event(&name).into_iter().chain([name])).any(|it| {
                self.csharp.is_match(&it) || self.csharp.is_match(format!("{namespace}.{it}"))
            })
        }
    }
}

/// `DateTime.get_Now` as `DateTime.Now`.
fn as_property_or_event(name: &str) -> Option<String> {
    let (ty, member) = name.rsplit_once('.')?;
    let bare = ["get_", "set_", "add_", "remove_"].iter().find_map(|it| member.strip_prefix(it))?;
    Some(format!("{ty}.{bare}"))
}

/// `int.Parse` as `System.Int32.Parse`.
fn without_keyword(name: String) -> String {
    let (first, rest) = name.split_at(name.find('.').unwrap_or(name.len()));
    let primitive = Primitive::from_keyword(first).map(Primitive::name);
    let known = primitive.or((first == "decimal").then_some("Decimal"));
    known.map(|it| format!("System.{it}{rest}")).unwrap_or(name)
}

/// `List<T>.Add` as `List.Add`. A compiler's names, such as `<Main>b__0`, start with their bracket.
fn without_parameters(name: &str) -> String {
    let (mut plain, mut depth) = (String::new(), 0_u32);
    for c in name.chars() {
        match c {
            '<' if depth > 0 || plain.ends_with(is_word) => depth += 1,
            '>' if depth > 0 => depth -= 1,
            _ if depth == 0 => plain.push(c),
            _ => {}
        }
    }
    plain
}

/// The words of a glob that stand outside alternatives and character classes.
fn literal_words(glob: &str) -> Vec<String> {
    let (mut literal, mut alternatives, mut chars) = (String::new(), 0_u32, glob.chars());
    while let Some(c) = chars.next() {
        match c {
            '\\' => _ = chars.next(),
            // A class is never empty, so `[]a]` and `[!]a]` end at their second bracket.
            '[' => {
                _ = chars
                    .by_ref()
                    .skip_while(|c| matches!(c, '!' | '^'))
                    .skip(1)
                    .find(|&c| c == ']')
            }
            '{' => alternatives += 1,
            '}' => alternatives = alternatives.saturating_sub(1),
            _ => {}
        }
        literal.push(if alternatives == 0 && is_word(c) { c } else { ' ' });
    }
    literal.split_whitespace().map(str::to_owned).collect()
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_words_that_every_match_has_are_required() {
        let words = super::literal_words(r"Sys*.{File,Dir{A,B}}::Rea[dD]All?ext[]x]\[End");
        assert_eq!(words, ["Sys", "Rea", "All", "ext", "End"]);
    }
}
