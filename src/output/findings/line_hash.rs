//! The fingerprint by which GitHub's code scanning follows a line from commit to commit.

use std::collections::HashMap;

/// How much of the text, from the start of a line, makes its hash.
const WINDOW: usize = 100;
const END_OF_FILE: u16 = 0xFFFF;

/// The `primaryLocationLineHash` of each line. GitHub's upload action warns of any other value.
pub(super) fn line_hashes(text: &str) -> Vec<String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace([' ', '\t'], "");
    let units: Vec<u16> = text.encode_utf16().chain([END_OF_FILE]).chain([0; WINDOW]).collect();
    let breaks = units.iter().zip(1..).filter(|&(&unit, _)| unit == u16::from(b'\n'));
    let mut counts = HashMap::<u64, u32>::new();
    let hash_from = |start: usize| {
        let window = units[start..].iter().take(WINDOW);
        let hash = window.fold(0_u64, |sum, &unit| sum.wrapping_mul(37).wrapping_add(unit.into()));
        format!("{hash:x}:{}", counts.entry(hash).and_modify(|count| *count += 1).or_insert(1))
    };
    [0].into_iter().chain(breaks.map(|(_, next)| next)).map(hash_from).collect()
}

#[cfg(test)]
mod tests {
    use super::line_hashes;

    /// The values are those that github/codeql-action gives.
    #[test]
    fn lines_hash_as_in_the_upload_action() {
        assert_eq!(line_hashes(""), ["c129715d7a2bc9a3:1"]);
        assert_eq!(
            line_hashes("a\r\nb\rc\n\td"),
            ["271789c17abda88f:1", "54703d4cd895b18:1", "180aee12dab6264:1", "a23a3dc5e078b07b:1"]
        );
        let repeated = line_hashes(&"x\n".repeat(60));
        assert_eq!(repeated[1], repeated[0].replace(":1", ":2"));
    }
}
