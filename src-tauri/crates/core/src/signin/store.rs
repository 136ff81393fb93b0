//! Keeps an account's tokens in the vault.

use std::sync::Weak;

use futures_util::{FutureExt, future::BoxFuture};
use kitbag_signin::{Store, Summary};
use rusqlite::params;
use secrecy::SecretString;

use super::SignInStatus;
use crate::{
    Kitbag, Problem, Result,
    events::Event,
    ids::{self, ServerId},
    secrets::Secret,
};

const SECRET_PREFIX: &str = "sign-in:";

/// Whether a stored secret belongs to a sign-in, rather than to an entry of `mcp.json`.
pub(crate) fn owns(secret_id: &str) -> bool {
    secret_id.starts_with(SECRET_PREFIX)
}

#[derive(Clone)]
pub(super) struct VaultStore {
    pub kitbag: Weak<Kitbag>,
    pub server: ServerId,
    pub address: String,
}

impl VaultStore {
    fn record_id(&self) -> String {
        format!("{SECRET_PREFIX}{}", self.server)
    }

    fn field(&self) -> String {
        format!("sign-in {}", self.address)
    }

    fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self, &Kitbag) -> Result<T> + Send + 'static,
    ) -> BoxFuture<'static, Result<T, String>> {
        let store = self.clone();
        crate::blocking(move || {
            let kitbag = store.kitbag.upgrade().ok_or("Kitbag is closing.")?;
            work(&store, &kitbag).map_err(|problem| problem.error)
        })
        .boxed()
    }
}

impl Store for VaultStore {
    fn load(&self) -> BoxFuture<'_, Result<Option<SecretString>, String>> {
        // Looked up first, so that a server that needs no sign-in needs no keychain.
        self.run(|store, kitbag| match kitbag.accounts.stored(&store.server, &store.address) {
            Some(_) => kitbag.vault.reveal(store.server.as_str(), &store.field(), &store.record_id()),
            None => Ok(None),
        })
    }

    fn save(
        &self,
        record: Option<SecretString>,
        credentials: Vec<SecretString>,
        Summary { connected, expires_at }: Summary,
    ) -> BoxFuture<'_, Result<(), String>> {
        self.run(move |store, kitbag| {
            let Self { server, address, .. } = store;
            // A refresh can finish after its server was deleted or moved.
            if kitbag.servers.current().get(server)?.definition.transport.address().as_ref() != Some(address) {
                return Err(Problem::not_found("server"));
            }
            let secret = |id, is_credential, value| Secret {
                id,
                owner: server.to_string(),
                field: store.field(),
                is_credential,
                value,
            };
            let credentials = credentials
                .into_iter()
                .map(|value| secret(format!("{SECRET_PREFIX}{}", ids::random_id()), true, value));
            let secrets: Vec<_> =
                record.map(|record| secret(store.record_id(), false, record)).into_iter().chain(credentials).collect();
            let is_erased = secrets.is_empty();
            kitbag.vault.exchange(server.as_str(), |id| !owns(id), secrets)?;
            if is_erased {
                kitbag.database.execute("DELETE FROM sign_ins WHERE server_id = ?", [server])?;
                kitbag.accounts.statuses.lock().remove(server);
            } else {
                let row = params![server, address, connected, expires_at];
                kitbag.database.execute("INSERT OR REPLACE INTO sign_ins VALUES (?, ?, ?, ?)", row)?;
                let status = SignInStatus { connected, expires_at };
                kitbag.accounts.statuses.lock().insert(server.clone(), (address.clone(), status));
            }
            kitbag.events.send(Event::ServersChanged);
            Ok(())
        })
    }
}
