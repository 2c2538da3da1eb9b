//! Markdown, as GitHub reads it.

use crate::terminal::escape;

/// A code span, in which nothing is markup, a link or a mention. It may stand in a table's cell.
pub(crate) fn code(text: &str) -> String {
    if text.trim().is_empty() {
        return String::new();
    }
    // A table is cut into cells first, so a backslash must not undo the escape of a bar.
    let text = escape(text).replace("\\|", "\\ |").replace('|', "\\|");
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, padding) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{padding}{text}{padding}{fence}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_cannot_leave_its_span_or_its_cell() {
        assert_eq!(super::code("List`1"), "`` List`1 ``");
        assert_eq!(super::code("a|<b>@c\n# d"), r"`a\|<b>@c\n# d`");
        assert_eq!(super::code(r"``\|"), r"``` ``\ \| ```");
    }
}
