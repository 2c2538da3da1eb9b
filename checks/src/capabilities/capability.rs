//! The kinds of things that code can do to a machine.

use std::fmt;

use serde::{Serialize, Serializer};

macro_rules! named {
    ($(#[$doc:meta])* $kind:ident { $($(#[$what:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum $kind {
            $($(#[$what])* $variant,)*
        }

        impl $kind {
            /// All of them, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in output and configuration.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }

        impl fmt::Display for $kind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        impl Serialize for $kind {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.name())
            }
        }
    };
}

named! {
    /// Something that code can do to the machine that it runs on. The gravest come first.
    Capability {
        /// Start, stop or look into other processes.
        Process = "process",
        /// Call native code.
        Native = "native",
        /// Load or generate code.
        LoadCode = "load-code",
        /// Open sockets or named pipes, or look up hosts.
        Network = "network",
        /// Create, change or delete files and directories.
        FileWrite = "file-write",
        /// Read files, or list or examine them.
        FileRead = "file-read",
        /// Read or write the Windows registry.
        Registry = "registry",
        /// Read or set environment variables.
        Environment = "environment",
        /// Make a call whose target is computed, so that anything is possible.
        Reflection = "reflection",
        /// Use pointers, or memory that no type check guards.
        Unsafe = "unsafe",
        /// Run code that could not be read, such as that of a missing assembly.
        Unknown = "unknown",
    }
}

named! {
    /// Code that runs with no call from the user, though not merely because its module is loaded.
    Trigger {
        /// A static constructor, which runs when its class is first used.
        StaticConstructor = "static-constructor",
        /// An analyzer, source generator or code fix, which a compiler or an editor runs.
        Analyzer = "analyzer",
        /// An MSBuild task, which a build runs.
        BuildTask = "build-task",
    }
}

impl Capability {
    /// The capability with this name, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|it| it.name().eq_ignore_ascii_case(name))
    }
}
