//! Public key tokens (ECMA-335 II.6.3).

use cilplan_model::{Table, Token};
use sha1::{Digest, Sha1};

use crate::metadata::{Metadata, rows};

/// The flag of an `AssemblyRef` that holds a whole key.
const HAS_PUBLIC_KEY: u32 = 1;

impl Metadata {
    /// The public key token of the `Assembly` row or an `AssemblyRef`, if it has a strong name.
    #[doc(hidden)]
    pub fn public_key_token(&self, assembly: Token) -> Option<[u8; 8]> {
        let (blob, is_key) = if assembly.is(Table::AssemblyRef) {
            let row = self.row::<rows::AssemblyRef>(assembly);
            (row.public_key_or_token(), row.flags() & HAS_PUBLIC_KEY != 0)
        } else {
            (self.row::<rows::Assembly>(assembly).public_key(), true)
        };
        let bytes = Some(self.blob(blob).ok()?.rest()).filter(|it| !it.is_empty())?;
        if !is_key {
            return bytes.try_into().ok();
        }
        let mut token = *Sha1::digest(bytes).last_chunk()?;
        token.reverse();
        Some(token)
    }
}
