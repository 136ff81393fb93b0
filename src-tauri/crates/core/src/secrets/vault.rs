//! Secrets at rest: each one encrypted under the home's key, and bound to its owner and field.

use std::{
    collections::HashMap,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
        mpsc,
    },
    time::Duration,
};

use chacha20poly1305::{
    KeyInit, XChaCha20Poly1305,
    aead::{Aead, Payload},
};
use parking_lot::{Mutex, RwLock};
use rusqlite::params;
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    Known, Masks,
    cover::Cover,
    key::{self, KeyLocation, KeyStore},
};
use crate::{
    Problem, Result,
    database::Database,
    events::{Event, Events},
    home::Home,
    ids::{self, ServerId},
};

pub(super) const NONCE_BYTES: usize = 24;
const REMEMBERED_AFTER_ERASING: usize = 64;
/// How long a start waits for the keychain. Past that it is probably asking the person, and Kitbag carries on.
const STARTUP_WAIT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Secret {
    pub id: String,
    /// The id of a server or a bot.
    pub owner: String,
    /// Such as `env.API_KEY`. The secret is given out for this field only.
    pub field: String,
    /// Whether it is known to be a credential, whatever its name or look.
    pub is_credential: bool,
    pub value: SecretString,
}

impl Secret {
    fn to_mask(&self) -> Vec<Known> {
        let mut known = match self.field.split(' ').next().and_then(|field| field.split_once('.')) {
            Some((_, setting)) => Known::setting(setting, self.value.expose_secret()),
            None => Vec::new(),
        };
        known.extend(self.is_credential.then(|| Known { value: self.value.clone(), is_credential: true }));
        known
    }
}

#[derive(Serialize, ToSchema)]
pub struct KeychainStatus {
    pub location: KeyLocation,
    #[schema(required)]
    pub problem: Option<Problem>,
}

pub struct Vault {
    keys: KeyStore,
    events: Events,
    cipher: OnceLock<XChaCha20Poly1305>,
    /// Held while the keychain is asked, so that the person is prompted once.
    unlocking: Mutex<()>,
    attempts: AtomicUsize,
    /// Whether there are stored secrets that cannot be masked yet, because they cannot be read.
    is_blind: AtomicBool,
    pub cover: Cover,
    problem: Mutex<Option<Problem>>,
    contents: Mutex<Contents>,
    /// Built when first needed after a change, so that neither a start nor a run of saves pays for it.
    masks: RwLock<Option<Arc<Masks>>>,
}

struct Contents {
    stored: HashMap<String, Secret>,
    /// Values that need masking but are not stored here, by where they come from.
    unstored: HashMap<String, Vec<Known>>,
}

impl Contents {
    fn to_mask(&self) -> Vec<Known> {
        self.stored.values().flat_map(Secret::to_mask).chain(self.unstored.values().flatten().cloned()).collect()
    }
}

impl Vault {
    pub fn open(home: &Home, database: Arc<Database>, events: Events, api_token: SecretString) -> Result<Arc<Self>> {
        let has_secrets: bool =
            database.lock().query_row("SELECT EXISTS (SELECT 1 FROM secrets)", [], |row| row.get(0))?;
        let cover = Cover::new(&api_token);
        let own = vec![Known { value: api_token, is_credential: true }];
        let vault = Arc::new(Self {
            keys: KeyStore { database, file: home.key_file() },
            events,
            cipher: OnceLock::new(),
            unlocking: Mutex::default(),
            attempts: 0.into(),
            is_blind: has_secrets.into(),
            cover,
            problem: Mutex::default(),
            masks: RwLock::default(),
            contents: Mutex::new(Contents { stored: HashMap::new(), unstored: [("api".to_owned(), own)].into() }),
        });
        // Unlocked now rather than on first use, because any server's result may hold another's secret.
        if vault.keys.location()? != KeyLocation::None {
            let (unlocking, (done, finished)) = (vault.clone(), mpsc::channel());
            std::thread::spawn(move || done.send(unlocking.unlock()));
            let _ = finished.recv_timeout(STARTUP_WAIT);
        }
        Ok(vault)
    }

    pub fn status(&self) -> Result<KeychainStatus> {
        Ok(KeychainStatus { location: self.keys.location()?, problem: self.problem.lock().clone() })
    }

    pub fn masks(&self) -> Arc<Masks> {
        if let Some(masks) = &*self.masks.read() {
            return masks.clone();
        }
        let contents = self.contents.lock();
        self.masks.write().get_or_insert_with(|| Arc::new(Masks::new(&contents.to_mask()))).clone()
    }

    pub fn is_blind(&self) -> bool {
        self.is_blind.load(Relaxed)
    }

    pub fn unlock(&self) -> Result<()> {
        self.cipher().map(drop)
    }

    fn cipher(&self) -> Result<&XChaCha20Poly1305> {
        let attempts = self.attempts.load(Relaxed);
        let _one_at_a_time = self.unlocking.lock();
        if let Some(cipher) = self.cipher.get() {
            return Ok(cipher);
        }
        // Whoever waited behind a prompt that was turned down does not prompt again.
        if let Some(problem) = self.problem.lock().clone().filter(|_| self.attempts.load(Relaxed) != attempts) {
            return Err(problem);
        }
        let unlocked = self.keys.obtain().and_then(|key| {
            let cipher = XChaCha20Poly1305::new_from_slice(&key).map_err(|_| key::lost())?;
            let stored = self.decrypt_all(&cipher)?;
            self.change(|contents| contents.stored = stored);
            self.is_blind.store(false, Relaxed);
            Ok(cipher)
        });
        self.attempts.fetch_add(1, Relaxed);
        *self.problem.lock() = unlocked.as_ref().err().cloned();
        self.events.send(Event::StatusChanged);
        unlocked.map(|cipher| self.cipher.get_or_init(|| cipher))
    }

    /// A row that does not decrypt is left out, and its server asks for that value again.
    fn decrypt_all(&self, cipher: &XChaCha20Poly1305) -> Result<HashMap<String, Secret>> {
        let sql = "SELECT id, owner, field, is_credential, sealed FROM secrets";
        let rows: Vec<Option<Secret>> = self.keys.database.rows(sql, [], |row| {
            let (id, owner, field, is_credential, sealed): (_, String, String, _, Vec<u8>) = row.try_into()?;
            let value = sealed.split_first_chunk::<NONCE_BYTES>().and_then(|(nonce, msg)| {
                let plain = cipher.decrypt(nonce.into(), Payload { msg, aad: binding(&owner, &field).as_bytes() });
                String::from_utf8(plain.ok()?).ok()
            });
            Ok(value.map(|value| Secret { id, owner, field, is_credential, value: value.into() }))
        })?;
        // If nothing at all decrypts, the key is not this home's, and must not be used for new secrets.
        if !rows.is_empty() && rows.iter().all(Option::is_none) {
            return Err(key::lost());
        }
        Ok(rows.into_iter().flatten().map(|secret| (secret.id.clone(), secret)).collect())
    }

    pub fn reveal(&self, owner: &str, field: &str, id: &str) -> Result<Option<SecretString>> {
        self.unlock()?;
        let contents = self.contents.lock();
        let secret = contents.stored.get(id).filter(|secret| secret.owner == owner && secret.field == field);
        Ok(secret.map(|secret| secret.value.clone()))
    }

    pub fn owner_of(&self, id: &str) -> Option<ServerId> {
        self.keys.database.lock().query_row("SELECT owner FROM secrets WHERE id = ?", [id], |row| row.get(0)).ok()
    }

    /// In one step, erases each of the owner's secrets whose id `keep` turns down, and stores `new`.
    pub fn exchange(&self, owner: &str, keep: impl Fn(&str) -> bool, new: Vec<Secret>) -> Result<()> {
        let mut sealed = Vec::new();
        for secret in &new {
            let (nonce, aad) = (ids::random_bytes::<NONCE_BYTES>(), binding(&secret.owner, &secret.field));
            let payload = Payload { msg: secret.value.expose_secret().as_bytes(), aad: aad.as_bytes() };
            let encrypted = self.cipher()?.encrypt((&nonce).into(), payload);
            sealed.push([&nonce[..], &encrypted.map_err(|_| Problem::too_large("That secret is too long."))?].concat());
        }
        // One wait for the database, since a refreshed token is lost if Kitbag is killed before it is written.
        let erased = self.keys.database.transaction(|connection| {
            let mut stored = connection.prepare_cached("SELECT id FROM secrets WHERE owner = ?")?;
            let mut erased: Vec<String> =
                stored.query_map([owner], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
            erased.retain(|id| !keep(id));
            for id in &erased {
                connection.execute("DELETE FROM secrets WHERE id = ?", [id])?;
            }
            for (Secret { id, owner, field, is_credential, .. }, sealed) in new.iter().zip(&sealed) {
                let row = params![id, owner, field, is_credential, sealed];
                connection.execute("INSERT INTO secrets VALUES (?, ?, ?, ?, ?)", row)?;
            }
            Ok(erased)
        })?;
        if erased.is_empty() && new.is_empty() {
            return Ok(());
        }
        self.change(|contents| {
            // A server may still print an erased credential, and what it printed before is masked only when it is read.
            let gone: Vec<_> =
                erased.iter().filter_map(|id| contents.stored.remove(id)).flat_map(|gone| gone.to_mask()).collect();
            let retired = contents.unstored.entry("erased".to_owned()).or_default();
            retired.extend(
                gone.into_iter().filter(|gone| gone.is_credential).map(|gone| Known { is_credential: false, ..gone }),
            );
            retired.drain(..retired.len().saturating_sub(REMEMBERED_AFTER_ERASING));
            contents.stored.extend(new.into_iter().map(|secret| (secret.id.clone(), secret)));
        });
        Ok(())
    }

    /// Masks `values` from now on, in place of those that last came from `source`.
    pub fn mask_also(&self, source: &str, values: Vec<Known>) {
        if self.contents.lock().unstored.get(source).map_or(&[][..], Vec::as_slice) != values {
            self.change(|contents| drop(contents.unstored.insert(source.to_owned(), values)));
        }
    }

    fn change(&self, change: impl FnOnce(&mut Contents)) {
        let mut contents = self.contents.lock();
        change(&mut contents);
        *self.masks.write() = None;
    }
}

fn binding(owner: &str, field: &str) -> String {
    format!("{owner} {field}")
}
