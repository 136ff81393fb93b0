//! The one key of a home: where it lives, and the rule that there is never a second.

use std::{fs, path::PathBuf, sync::Arc};

use kitbag_os::keychain::{self, KeychainError};
use secrecy::zeroize::Zeroizing;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Kind, Problem, Result, database::Database, home, ids};

pub const FAILURE: &str = "keychain";
const LOCATION: &str = "key_location";
const IS_INHERITED: &str = "key_is_inherited";
const ACCOUNT: &str = "keychain_account";

pub type Key = Zeroizing<Vec<u8>>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum KeyLocation {
    /// No secret has been stored yet.
    #[default]
    None,
    Keychain,
    /// This computer had no keychain, so the key is in a file that only its owner can read.
    File,
}

pub struct KeyStore {
    pub database: Arc<Database>,
    pub file: PathBuf,
}

impl KeyStore {
    pub fn location(&self) -> Result<KeyLocation> {
        Ok(self.database.setting(LOCATION)?.unwrap_or_default())
    }

    /// Fetches the key, or makes it if this home has never had one.
    pub fn obtain(&self) -> Result<Key> {
        let account = self.account()?;
        match self.location()? {
            KeyLocation::Keychain => keychain::load(&account).map_err(unavailable)?.map(Key::new).ok_or_else(lost),
            KeyLocation::File => {
                let key = self.read_file()?;
                // While there is still no keychain, or it is locked, the file goes on serving.
                if self.database.setting(IS_INHERITED)? != Some(true) && self.place_in_keychain(&account, &key).is_ok()
                {
                    let _ = fs::remove_file(&self.file);
                }
                Ok(key)
            }
            // The database that knew of this file was moved away, and needs it there if it is put back.
            KeyLocation::None if self.file.exists() => {
                self.database.set_setting(IS_INHERITED, &true)?;
                self.database.set_setting(LOCATION, &KeyLocation::File)?;
                self.read_file()
            }
            KeyLocation::None => {
                let key = Key::new(ids::random_bytes::<32>().to_vec());
                if matches!(keychain::load(&account), Err(KeychainError::Absent)) {
                    home::write(&self.file, &key)?;
                    self.database.set_setting(LOCATION, &KeyLocation::File)?;
                } else {
                    self.place_in_keychain(&account, &key)?;
                }
                Ok(key)
            }
        }
    }

    fn read_file(&self) -> Result<Key> {
        fs::read(&self.file).map(Key::new).map_err(|cause| Problem::file("read", &self.file, cause))
    }

    fn place_in_keychain(&self, account: &str, key: &Key) -> Result<()> {
        keychain::save(account, key).map_err(unavailable)?;
        // Read back first: from here on, the keychain's copy is the only one.
        if keychain::load(account).map_err(unavailable)?.map(Key::new).as_ref() != Some(key) {
            return Err(lost());
        }
        self.database.set_setting(LOCATION, &KeyLocation::Keychain)
    }

    /// Random rather than taken from the folder's path, so that a home can be moved.
    fn account(&self) -> Result<String> {
        if let Some(account) = self.database.setting(ACCOUNT)? {
            return Ok(account);
        }
        let account = format!("home-{}", ids::random_id());
        self.database.set_setting(ACCOUNT, &account)?;
        Ok(account)
    }
}

fn unavailable(cause: KeychainError) -> Problem {
    let problem = |error| {
        Problem::new(Kind::Outside, FAILURE, error)
            .hint("Unlock the keychain, then choose Retry. Your secrets are safe.")
    };
    match cause {
        KeychainError::Absent => problem("Kitbag cannot reach this computer's keychain."),
        KeychainError::Unavailable(detail) => {
            problem("This computer's keychain is locked or not answering.").hint(format!("The system said: {detail}"))
        }
    }
}

pub fn lost() -> Problem {
    Problem::new(Kind::Outside, FAILURE, "The keychain does not hold the key to Kitbag's secrets.")
        .hint("Unlock or restore the keychain that Kitbag used before, then choose Retry.")
}
