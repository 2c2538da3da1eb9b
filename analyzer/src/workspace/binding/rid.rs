//! Runtime identifiers, such as `linux-x64`, which say whose native and managed assets apply.

use std::env::consts::{ARCH, OS};
use std::iter::successors;

pub(super) fn of_this_machine() -> String {
    let system = match OS {
        "windows" => "win",
        "macos" => "osx",
        // A statically linked build of this program says nothing of the system's C library.
        "linux" if std::path::Path::new("/etc/alpine-release").exists() => "linux-musl",
        other => other,
    };
    let processor = match ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        "powerpc64" => "ppc64le",
        other => other,
    };
    format!("{system}-{processor}")
}

/// A runtime identifier and those that it falls back on, the most specific first.
pub(super) fn fallbacks(rid: &str) -> Vec<String> {
    let rid = rid.to_ascii_lowercase();
    let (system, processor) = match rid.rsplit_once('-') {
        Some((system, processor)) if !matches!(processor, "musl" | "bionic") => {
            (system, Some(processor))
        }
        _ => (rid.as_str(), None),
    };
    let with_and_without_processor = |system: &str| {
        let specific = processor.map(|processor| format!("{system}-{processor}"));
        specific.into_iter().chain([system.to_owned()])
    };
    let systems = successors(Some(system), |it| parent(it));
    systems.flat_map(with_and_without_processor).chain(["any".to_owned()]).collect()
}

fn parent(system: &str) -> Option<&str> {
    let unversioned = system.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    match system {
        _ if unversioned != system => Some(unversioned),
        "win" | "unix" | "browser" | "wasi" | "any" | "" => None,
        "linux" | "osx" | "ios" | "tvos" | "freebsd" | "illumos" | "solaris" | "haiku" => {
            Some("unix")
        }
        "maccatalyst" | "iossimulator" => Some("ios"),
        "tvossimulator" => Some("tvos"),
        "android" => Some("linux-bionic"),
        "alpine" => Some("linux-musl"),
        _ => Some("linux"),
    }
}

#[cfg(test)]
mod tests {
    use super::fallbacks;

    /// The lists are those of `PortableRuntimeIdentifierGraph.json` in the .NET SDK.
    #[test]
    fn an_identifier_falls_back_as_in_the_portable_graph() {
        let listed = |rid| fallbacks(rid).join(" ");
        assert_eq!(listed("win-x86"), "win-x86 win any");
        assert_eq!(listed("osx-arm64"), "osx-arm64 osx unix-arm64 unix any");
        assert_eq!(
            listed("linux-musl-x64"),
            "linux-musl-x64 linux-musl linux-x64 linux unix-x64 unix any"
        );
        assert_eq!(listed("linux-musl"), "linux-musl linux unix any");
        assert_eq!(listed("Win10-x64"), "win10-x64 win10 win-x64 win any");
    }
}
