//! Signing in to remote servers, each of which has its own account.

mod store;

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures_util::{FutureExt, future::join_all};
use kitbag_mcp::client::{Remote, Target};
use kitbag_signin::{Account, Error, Options, Outcome};
use parking_lot::Mutex;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use store::VaultStore;
pub(crate) use store::owns;
use url::Url;
use utoipa::ToSchema;

use crate::{Kind, Kitbag, Problem, Result, database::Database, events::Event, ids::ServerId, servers::Server};

const AUTH_REQUIRED: &str = "auth_required";
/// How long quitting waits for refreshes that are under way.
const SETTLE_WAIT: Duration = Duration::from_secs(5);

#[derive(Clone, Default, Serialize, ToSchema)]
pub struct SignInStatus {
    pub connected: bool,
    /// When the present token runs out. Kitbag renews it by itself.
    #[schema(required)]
    pub expires_at: Option<i64>,
}

/// For a provider without self-registration: the app that the person registered there.
#[derive(Default, Deserialize, ToSchema)]
pub struct SignInForm {
    pub client_id: Option<String>,
    #[schema(value_type = Option<String>)]
    pub client_secret: Option<SecretString>,
}

#[derive(Serialize, ToSchema)]
pub struct SignInStarted {
    pub authorize_url: String,
    /// The host that the person will sign in at.
    pub provider: String,
    pub expires_at: i64,
}

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SignInOutcome {
    SignedIn,
    Refused,
    Cancelled,
    Lapsed,
    Failed,
}

/// Each is kept with the address that it is for, and counts only while the server still has that address.
pub(crate) struct Accounts {
    open: Mutex<HashMap<ServerId, (String, Arc<Account>)>>,
    statuses: Mutex<HashMap<ServerId, (String, SignInStatus)>>,
}

impl Accounts {
    pub fn load(database: &Database) -> Result<Self> {
        let statuses = database.rows("SELECT server_id, url, connected, expires_at FROM sign_ins", [], |row| {
            Ok((row.get(0)?, (row.get(1)?, SignInStatus { connected: row.get(2)?, expires_at: row.get(3)? })))
        })?;
        Ok(Self { open: Mutex::default(), statuses: Mutex::new(statuses) })
    }

    pub fn status(&self, server: &Server) -> SignInStatus {
        self.stored(&server.id, &server.definition.transport.address().unwrap_or_default()).unwrap_or_default()
    }

    fn stored(&self, server: &ServerId, address: &str) -> Option<SignInStatus> {
        self.statuses.lock().get(server).filter(|(stored, _)| stored == address).map(|(_, status)| status.clone())
    }

    fn opened(&self, server: &ServerId) -> Option<Arc<Account>> {
        self.open.lock().get(server).map(|(_, account)| account.clone())
    }

    /// A provider spends the old refresh token when it is asked, so to leave before its answer would sign the person out.
    pub async fn settle(&self) {
        let accounts: Vec<_> = self.open.lock().values().map(|(_, account)| account.clone()).collect();
        let _ = tokio::time::timeout(SETTLE_WAIT, join_all(accounts.iter().map(|account| account.settle()))).await;
    }

    pub fn forget(&self, server: &ServerId) {
        self.statuses.lock().remove(server);
        if let Some((_, account)) = self.open.lock().remove(server) {
            account.cancel();
        }
    }
}

impl Problem {
    pub(crate) fn needs_sign_in(&self) -> bool {
        self.code == AUTH_REQUIRED
    }
}

pub(crate) fn explain(title: &str, error: &Error) -> Problem {
    let sign_in = |error: String, button: &str| {
        Problem::new(Kind::Outside, AUTH_REQUIRED, error)
            .hint(format!("In Kitbag, open Abilities and choose {button}."))
    };
    match error {
        Error::SignInNeeded => sign_in(format!("{title} needs you to sign in."), "Sign in"),
        Error::SignInAgain => sign_in(format!("The sign-in to {title} has ended. Sign in again."), "Sign in again"),
        Error::MoreScope => {
            sign_in(format!("{title} needs more permissions. Sign in again to give them."), "Sign in again")
        }
        Error::ClientRequired { redirect_uri } => Problem {
            redirect_uri: Some(redirect_uri.clone()),
            ..Problem::new(Kind::Invalid, "client_required", error.to_string())
                .hint(format!("Register an app there with the redirect address {redirect_uri}, or use a token."))
        },
        Error::Provider(_) => {
            Problem::new(Kind::Outside, "sign_in_failed", error.to_string()).hint("Try again in a while.")
        }
        Error::Store(_) => {
            Problem::new(Kind::Outside, "keychain", error.to_string()).hint("Unlock the keychain, then choose Retry.")
        }
    }
}

impl Kitbag {
    /// The server's one account, which all its copies share so that there is one refresh at a time.
    pub(crate) fn account(self: &Arc<Self>, server: &Server, url: &Url) -> Arc<Account> {
        let address = server.definition.transport.address().unwrap_or_default();
        let mut open = self.accounts.open.lock();
        if let Some((_, account)) = open.get(&server.id).filter(|(opened_for, _)| *opened_for == address) {
            return account.clone();
        }
        let store = VaultStore { kitbag: Arc::downgrade(self), server: server.id.clone(), address: address.clone() };
        let account = Account::new(url.clone(), Arc::new(store));
        open.insert(server.id.clone(), (address, account.clone()));
        account
    }

    async fn account_of(self: &Arc<Self>, id: &ServerId) -> Result<(Arc<Server>, Option<Arc<Account>>)> {
        let server = self.servers().get(id)?.clone();
        self.blocking(move |kitbag| {
            match server.definition.transport.address().map(|_| kitbag.resolve(&server, None)) {
                Some(Ok(Target::Remote(Remote { account, .. }))) => Ok((server, account)),
                Some(Err(problem)) => Err(problem),
                _ => Ok((server, None)),
            }
        })
        .await
    }

    pub async fn start_sign_in(self: &Arc<Self>, id: &ServerId, form: SignInForm) -> Result<SignInStarted> {
        let (server, account) = self.account_of(id).await?;
        let account = account.ok_or_else(|| {
            Problem::invalid(format!("{} does not use a sign-in.", server.title()))
                .hint("Only an online service with no Authorization header of its own does.")
        })?;
        let options = Options {
            client_id: form.client_id.map(|id| id.trim().to_owned()).filter(|id| !id.is_empty()),
            client_secret: form.client_secret,
            client_metadata_url: self.settings()?.client_metadata_url.and_then(|url| url.parse().ok()),
        };
        let sign_in = account.begin(options).await.map_err(|error| explain(server.title(), &error))?;
        let kitbag = self.clone();
        self.runtime.spawn(sign_in.outcome.map(move |outcome| kitbag.end_sign_in(&server, &outcome)));
        Ok(SignInStarted {
            authorize_url: sign_in.authorize_url.into(),
            provider: sign_in.provider,
            expires_at: sign_in.expires_at,
        })
    }

    fn end_sign_in(&self, server: &Server, outcome: &Outcome) {
        let kind = match outcome {
            Outcome::SignedIn => {
                // A session that was opened under the earlier sign-in may be another account's.
                self.copies.retire_all(&server.id);
                self.note_success(&server.id);
                SignInOutcome::SignedIn
            }
            Outcome::Refused => SignInOutcome::Refused,
            Outcome::Cancelled => SignInOutcome::Cancelled,
            Outcome::Lapsed => SignInOutcome::Lapsed,
            Outcome::Failed(_) => SignInOutcome::Failed,
        };
        let message = self.vault.masks().records.text(&outcome.message()).into_owned();
        self.events.send(Event::SignIn { server_id: server.id.clone(), outcome: kind, message });
    }

    /// Opens the waiting sign-in in the person's own browser.
    pub fn open_sign_in(&self, id: &ServerId) -> Result<()> {
        let url = self.accounts.opened(id).and_then(|account| account.waiting_url());
        kitbag_os::desktop::open_url(url.ok_or_else(|| Problem::not_found("sign-in waiting"))?.as_str()).map_err(
            |cause| {
                Problem::new(Kind::Outside, "no_browser", format!("Kitbag could not open your browser: {cause}."))
                    .hint("Choose Copy link, and paste it into your browser.")
            },
        )
    }

    pub fn cancel_sign_in(&self, id: &ServerId) -> Result<()> {
        self.servers().get(id)?;
        self.accounts.opened(id).inspect(|account| account.cancel());
        Ok(())
    }

    pub async fn sign_out(self: &Arc<Self>, id: &ServerId) -> Result<()> {
        let (server, account) = self.account_of(id).await?;
        let was_connected = self.accounts.status(&server).connected;
        self.copies.retire_all(id);
        match account {
            Some(account) => account.sign_out().await.map_err(|error| explain(server.title(), &error))?,
            None => self.erase_sign_in(id)?,
        }
        if was_connected {
            self.note_failure(&server, &explain(server.title(), &Error::SignInNeeded));
        }
        Ok(())
    }

    pub(crate) fn erase_sign_in(&self, id: &ServerId) -> Result<()> {
        self.accounts.forget(id);
        self.database.execute("DELETE FROM sign_ins WHERE server_id = ?", [id])?;
        self.vault.exchange(id.as_str(), |secret| !owns(secret), Vec::new())
    }
}
