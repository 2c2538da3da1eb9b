//! Why an allocation is not proved.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! reasons {
    ($($name:ident = $code:literal, $text:literal;)*) => {
        /// Why an allocation is not proved. It displays as what is said of the object.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Reason {
            $(#[doc = concat!("The object ", $text, ".")] $name,)*
        }

        impl Reason {
            /// Its name in JSON, which never changes.
            pub const fn code(self) -> &'static str {
                match self { $(Self::$name => $code,)* }
            }
        }

        impl fmt::Display for Reason {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$name => $text,)* })
            }
        }
    };
}

// A plan stores the position in this list.
reasons! {
    Returned = "returned", "is returned";
    Thrown = "thrown", "is thrown";
    StaticField = "static-field", "is stored in a static field";
    Stored = "stored", "is stored in memory that may outlive the frame";
    Held = "held", "is held by an object that escapes";
    VirtualCall = "virtual-call", "reaches a virtual call whose target is unknown";
    IndirectCall = "indirect-call", "reaches an unknown delegate or function pointer";
    TailCall = "tail-call", "reaches a tail call";
    Pointer = "pointer", "is pinned or reached through a pointer";
    Unresolved = "unresolved", "reaches code or a type that was not found";
    Native = "native", "reaches native code";
    Runtime = "runtime", "is handled by the runtime itself";
    ReferenceAssembly = "reference-assembly", "depends on what a reference assembly leaves out";
    Intrinsic = "intrinsic", "reaches an intrinsic, whose IL may not be what runs";
    Finalizer = "finalizer", "has a finalizer";
    VariableSize = "variable-size", "has no fixed size";
    TooLarge = "too-large", "is too large for the frame";
    Overlap = "overlap", "may still be in use when the next one is allocated";
    InvalidIl = "invalid-il", "meets invalid or unverifiable IL";
    PastLimit = "past-limit", "meets a method past the limits of the analysis";
    ConstrainedCall = "constrained-call", "is boxed for a call of a method that it inherits";
}
