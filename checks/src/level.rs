//! How much a finding matters, and which runtime the inputs are meant for.

macro_rules! keywords {
    ($(#[$doc:meta])* $type:ident { $($(#[$variant_doc:meta])* $name:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize)]
        pub enum $type {
            $($(#[$variant_doc])* #[serde(rename = $word)] $name,)*
        }

        impl $type {
            /// Every value, in order.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// The word for this value on the command line, in configuration and in output.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$name => $word,)*
                }
            }

            /// The value that `name` is the word for, in any letter case.
            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|value| value.name().eq_ignore_ascii_case(name))
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let word = String::deserialize(deserializer)?;
                Self::from_name(&word)
                    .ok_or_else(|| serde::de::Error::unknown_variant(&word, &[$($word),*]))
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

keywords! {
    /// How much a finding matters. Levels are ordered, from a note up to an error.
    Level {
        /// Worth knowing, and worth a review when it is new.
        Note = "note",
        /// Probably a defect.
        Warning = "warning",
        /// A defect.
        Error = "error",
    }
}

keywords! {
    /// The runtime that the inputs are meant for. It decides which rules apply.
    #[non_exhaustive]
    Target {
        /// .NET 5 and later, which ignore code access security.
        Net = "net",
        /// .NET Framework, which enforces it.
        Framework = "framework",
        /// SQL Server, with `PERMISSION_SET = SAFE`.
        SqlSafe = "sql-safe",
        /// SQL Server, with `PERMISSION_SET = EXTERNAL_ACCESS`.
        SqlExternal = "sql-external",
    }
}
