//! The methods that a real run compiled, in order.
//!
//! A recording is JSON lines: a header, then a line for each method. Everything in it is named,
//! so that it still applies to another build of the program.

use std::path::{Path, PathBuf};
use std::{fs, io};

use cilplan_model::{Mvid, Token};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::replace_file;

/// The version that this release writes, and the highest that it reads.
const VERSION: u32 = 1;

/// The methods that one run compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recording {
    /// The name of the assembly that held the entry point.
    pub program: String,
    /// The methods, in the order of their compilation.
    pub methods: Vec<RecordedMethod>,
}

/// One compiled method or generic instance.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RecordedMethod {
    /// The declaring type.
    pub owner: RecordedType,
    /// The method's name.
    pub name: String,
    /// How many parameters it has, without `this`.
    pub parameters: u32,
    /// Its own generic arguments. `None` stands for any reference type.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<Option<RecordedType>>,
    /// The version of the module that defined it.
    #[serde(serialize_with = "as_text", deserialize_with = "mvid")]
    pub mvid: Mvid,
    /// Its token in that version.
    #[serde(serialize_with = "as_text", deserialize_with = "token")]
    pub token: Token,
}

/// A class or struct, by name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RecordedType {
    /// The simple name of the assembly that defines it.
    pub assembly: String,
    /// Its full name, such as ``Ns.Outer`1/Inner`` or `System.Int32`.
    pub name: String,
    /// Its generic arguments. `None` stands for any reference type.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<Option<RecordedType>>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    cilplan_recording: u32,
    #[serde(default)]
    program: String,
}

/// Why a recording cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct RecordingError {
    path: PathBuf,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("cannot read the recording: {0}")]
    Io(io::Error),
    #[error("not a recording; `cilplan record` makes one")]
    NotARecording,
    #[error("the recording has the newer version {0}; upgrade cilplan or record again")]
    Newer(u32),
    #[error("damaged recording: line {line}: {what}")]
    Damaged { line: usize, what: String },
}

impl Recording {
    /// An empty recording of the program whose assembly has this name.
    pub fn new(program: impl Into<String>) -> Self {
        Self { program: program.into(), methods: Vec::new() }
    }

    /// Reads a recording, in UTF-8 or, after a byte order mark, UTF-16.
    pub fn read(path: &Path) -> Result<Self, RecordingError> {
        let parse = |bytes: Vec<u8>| Self::parse(&encoding_rs::UTF_8.decode(&bytes).0);
        let recording = fs::read(path).map_err(Cause::Io).and_then(parse);
        recording.map_err(|cause| RecordingError { path: path.to_owned(), cause })
    }

    /// Replaces the file at `path` with the recording.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        replace_file(path, |out| {
            let header = Header { cilplan_recording: VERSION, program: self.program.clone() };
            writeln!(out, "{}", serde_json::to_string(&header)?)?;
            self.methods.iter().try_for_each(|it| writeln!(out, "{}", serde_json::to_string(it)?))
        })
    }

    fn parse(text: &str) -> Result<Self, Cause> {
        let mut lines = text.lines().zip(1..).filter(|(text, _)| !text.trim().is_empty());
        let header = lines.next().and_then(|(text, _)| serde_json::from_str::<Header>(text).ok());
        let header = header.ok_or(Cause::NotARecording)?;
        if header.cilplan_recording > VERSION {
            return Err(Cause::Newer(header.cilplan_recording));
        }
        let methods = lines.map(|(text, line)| {
            serde_json::from_str(text).map_err(|error| {
                // Each line is parsed alone, so the parser's own line number is always 1.
                Cause::Damaged { line, what: error.to_string().replace("at line 1 ", "at ") }
            })
        });
        Ok(Self { program: header.program, methods: methods.collect::<Result<_, _>>()? })
    }
}

fn as_text<S: Serializer>(value: &impl std::fmt::Display, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(value)
}

fn mvid<'de, D: Deserializer<'de>>(from: D) -> Result<Mvid, D::Error> {
    Mvid::parse(&String::deserialize(from)?).ok_or_else(|| D::Error::custom("invalid MVID"))
}

fn token<'de, D: Deserializer<'de>>(from: D) -> Result<Token, D::Error> {
    let text = String::deserialize(from)?;
    let raw = text.strip_prefix("0x").and_then(|digits| u32::from_str_radix(digits, 16).ok());
    raw.map(Token::from_raw).ok_or_else(|| D::Error::custom("invalid token"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = concat!(
        r#"{"cilplan_recording":1,"program":"App"}"#,
        "\n",
        r#"{"owner":{"assembly":"Lib","name":"Ns.Map`2","arguments":[null,"#,
        r#"{"assembly":"mscorlib","name":"System.Int32"}]},"name":"Add","parameters":2,"#,
        r#""mvid":"00112233-4455-6677-8899-aabbccddeeff","token":"0x0600002a"}"#,
        "\n",
    );

    fn read(bytes: &[u8]) -> Result<Recording, RecordingError> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        Recording::read(file.path())
    }

    #[test]
    fn what_is_read_is_written_back() {
        let recording = read(TEXT.as_bytes()).unwrap();
        assert_eq!(recording.methods[0].token, Token::from_raw(0x0600_002A));
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("copy");
        recording.write(&path).unwrap();
        assert_eq!(fs::read_to_string(path).unwrap(), TEXT);
    }

    #[test]
    fn encodings_and_line_ends_do_not_matter() {
        let windows = format!("\u{feff}{}\r\n", TEXT.replace('\n', "\r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let clean = read(TEXT.as_bytes()).unwrap();
        assert_eq!(read(windows.as_bytes()).unwrap(), clean);
        assert_eq!(read(&utf16).unwrap(), clean);
    }

    #[test]
    fn bad_files_are_refused_with_the_cause() {
        let deep = r#"{"assembly":"A","name":"B","arguments":["#.repeat(10_000);
        for (text, cause) in [
            (String::new(), "not a recording"),
            ("MZ".to_owned(), "not a recording"),
            (TEXT.replace(":1,", ":2,"), "newer version 2"),
            (TEXT.replace("0x06", "06"), "line 2: invalid token at column"),
            (TEXT[..100].to_owned(), "line 2: EOF"),
            (format!(r#"{TEXT}{{"owner":{deep}"#), "line 3: recursion limit"),
        ] {
            let error = read(text.as_bytes()).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
