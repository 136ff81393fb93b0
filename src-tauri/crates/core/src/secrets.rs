//! Keeps secrets encrypted, and out of everything that is shown, sent or recorded.

mod cover;
mod key;
mod mask;
mod vault;

pub use key::KeyLocation;
pub use kitbag_mask::{Known, MASK, credentials, encodings};
pub use mask::{Mask, Masks};
pub use vault::KeychainStatus;
pub(crate) use vault::{Secret, Vault};

use crate::{Kitbag, Result};

impl Kitbag {
    pub fn keychain_status(&self) -> Result<KeychainStatus> {
        self.vault.status()
    }

    /// Any server's result may hold another's secret, so nothing is passed on while some cannot be masked.
    pub(crate) async fn ensure_masks(self: &std::sync::Arc<Self>) -> Result<()> {
        if self.vault.is_blind() { self.blocking(|kitbag| kitbag.vault.unlock()).await } else { Ok(()) }
    }

    pub fn retry_keychain(&self) -> Result<()> {
        self.vault.unlock()?;
        self.forget_failures(crate::Problem::is_of_keychain);
        Ok(())
    }
}

impl crate::Problem {
    pub(crate) fn is_of_keychain(&self) -> bool {
        self.code == key::FAILURE
    }
}
