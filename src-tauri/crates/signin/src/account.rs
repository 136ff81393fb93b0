//! One server's sign-in: hands out its token, and keeps it alive.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use rmcp::transport::auth::WWWAuthenticateParams;
use secrecy::SecretString;
use tokio::sync::{Mutex as AsyncMutex, MutexGuard};
use url::Url;

use crate::{
    Error, Options, SignIn, Store,
    client::Client,
    flow::{Demand, Flow, Waiting},
    grant::{self, Failure},
    record::{self, Record, Tokens},
};

/// How long signing out waits for the provider to revoke the tokens. The request goes on after that.
const REVOKE_WAIT: Duration = Duration::from_secs(5);
const MAX_DEMANDED_SCOPES: usize = 200;

pub struct Account {
    server_url: Url,
    store: Arc<dyn Store>,
    state: Mutex<State>,
    /// Held across each load, refresh and save, so that they happen one at a time.
    turn: AsyncMutex<()>,
    /// Held while a sign-in is being started, so that only one ever waits.
    starting: AsyncMutex<()>,
}

#[derive(Default)]
struct State {
    record: Option<Record>,
    stored: Stored,
    /// Refreshes tried so far, and why the latest failed. Callers who queued behind one share its result.
    refreshes: u64,
    outage: Option<Error>,
    demand: Demand,
    waiting: Option<Waiting>,
}

/// How the record in memory relates to the stored one.
#[derive(Clone, Copy, Default, PartialEq)]
enum Stored {
    #[default]
    NotLoaded,
    Saved,
    /// Newer than the stored one, and not to be used until it is saved.
    Unsaved,
}

/// Proof that the holder may change the record.
type Turn<'a> = MutexGuard<'a, ()>;

impl State {
    fn tokens(&self) -> Result<Option<&Tokens>, Error> {
        self.record.as_ref().map(|record| record.tokens.as_ref().ok_or(Error::SignInAgain)).transpose()
    }
}

impl Account {
    pub fn new(server_url: Url, store: Arc<dyn Store>) -> Arc<Self> {
        let (state, turn, starting) = Default::default();
        Arc::new(Self { server_url, store, state, turn, starting })
    }

    /// The token to send, or `None` if nobody has signed in. Unless a refresh is due, it comes from memory.
    pub async fn token(self: &Arc<Self>) -> Result<Option<SecretString>, Error> {
        {
            let state = self.state.lock();
            if state.stored == Stored::Saved && !state.tokens()?.is_some_and(Tokens::is_due) {
                return Ok(state.tokens()?.map(Tokens::bearer));
            }
        }
        self.renew(None).await
    }

    /// Takes in the server's refusal of a request that carried `sent`, and gives a token that is worth one retry.
    pub async fn rejected(
        self: &Arc<Self>,
        sent: Option<&SecretString>,
        status: u16,
        www_authenticate: Option<&str>,
    ) -> Result<SecretString, Error> {
        let challenge = WWWAuthenticateParams::parse(www_authenticate.unwrap_or_default(), &self.server_url);
        if let Some(header) = www_authenticate {
            self.state.lock().demand.challenge = Some(header.to_owned());
        }
        let renewed = match sent {
            None => self.token().await,
            Some(sent) if challenge.is_insufficient_scope() => self.lacks_scope(sent, &challenge).await,
            Some(sent) if status == 401 || challenge.is_invalid_token() => self.renew(Some(sent.clone())).await,
            Some(_) => Err(not_permitted()),
        };
        renewed?.ok_or(Error::SignInNeeded)
    }

    /// Starts a sign-in, cancelling any that is waiting. The present tokens stay in use until it succeeds.
    pub async fn begin(self: &Arc<Self>, options: Options) -> Result<SignIn, Error> {
        let _starting = self.starting.lock().await;
        self.stop_waiting().await;
        self.detached(|account| async move { account.take_turn().await.map(drop) }).await?;
        let (demand, previous) = {
            let state = self.state.lock();
            (state.demand.clone(), state.record.clone())
        };
        let (flow, listener) = Flow::prepare(&self.server_url, options, demand, previous).await?;
        let (sign_in, waiting) = flow.start(listener, self.clone());
        self.state.lock().waiting = Some(waiting);
        Ok(sign_in)
    }

    /// The page of the sign-in that is waiting for the person.
    pub fn waiting_url(&self) -> Option<Url> {
        self.state.lock().waiting.as_ref()?.url()
    }

    pub fn cancel(&self) {
        if let Some(waiting) = &self.state.lock().waiting {
            waiting.cancel();
        }
    }

    /// Waits until a refresh that is under way has been saved, and saves a token that could not be saved before.
    pub async fn settle(&self) -> Result<(), Error> {
        self.save_unsaved(&self.turn.lock().await).await
    }

    /// Erases the sign-in, and revokes its tokens where the provider can.
    pub async fn sign_out(self: &Arc<Self>) -> Result<(), Error> {
        self.detached(|account| async move {
            let _starting = account.starting.lock().await;
            account.stop_waiting().await;
            let turn = account.turn.lock().await;
            // A record that cannot be loaded cannot be revoked, but it can still be erased.
            let _ = account.load(&turn).await;
            let record = {
                let mut state = account.state.lock();
                state.demand = Demand::default();
                state.record.clone()
            };
            let erased = account.replace(&turn, None).await;
            drop(turn);
            if let Some(record) = record {
                let revoking = tokio::spawn(async move { grant::revoke(&record).await });
                let _ = tokio::time::timeout(REVOKE_WAIT, revoking).await;
            }
            erased
        })
        .await
    }

    /// Makes a finished sign-in the account's.
    pub(crate) async fn adopt(&self, record: Record) -> Result<(), Error> {
        let turn = self.turn.lock().await;
        {
            let mut state = self.state.lock();
            state.demand = Demand::default();
            state.outage = None;
        }
        self.replace(&turn, Some(record)).await
    }

    /// Stops offering a client that the provider has refused, so that the person is asked for another.
    pub(crate) async fn disown(&self, client: &Client) -> Result<(), Error> {
        let turn = self.take_turn().await?;
        let stored = self.state.lock().record.clone();
        let Some(mut record) = stored.filter(|record| record.client.is(client)) else { return Ok(()) };
        record.client.reusable = false;
        self.replace(&turn, Some(record)).await
    }

    /// Asks for a new sign-in, unless two in a row have already asked for these scopes in vain.
    async fn lacks_scope(
        self: &Arc<Self>,
        sent: &SecretString,
        challenge: &WWWAuthenticateParams,
    ) -> Result<Option<SecretString>, Error> {
        let scopes: Vec<_> = challenge.scope.iter().flat_map(|all| all.split_whitespace()).map(str::to_owned).collect();
        {
            let mut state = self.state.lock();
            if state.tokens()?.is_some_and(|tokens| tokens.is(sent)) {
                if state.record.as_ref().is_some_and(|record| record.asked_twice && record.covers(&scopes)) {
                    return Err(not_permitted());
                }
                let demanded = state.demand.more_scopes.get_or_insert_default();
                demanded.retain(|scope| !scopes.contains(scope));
                demanded.splice(..0, scopes);
                demanded.truncate(MAX_DEMANDED_SCOPES);
                return Err(Error::MoreScope);
            }
        }
        self.token().await
    }

    /// Refreshes if the token is due or is the `rejected` one, unless a refresh ended while this caller queued.
    async fn renew(self: &Arc<Self>, rejected: Option<SecretString>) -> Result<Option<SecretString>, Error> {
        let refreshes_before = self.state.lock().refreshes;
        self.detached(move |account| async move {
            let turn = account.take_turn().await?;
            let is_rejected = |tokens: &Tokens| rejected.as_ref().is_some_and(|rejected| tokens.is(rejected));
            let stale = {
                let state = account.state.lock();
                let is_stale = state.tokens()?.is_some_and(|tokens| tokens.is_due() || is_rejected(tokens));
                state.record.clone().filter(|_| is_stale && state.refreshes == refreshes_before)
            };
            if let Some(record) = stale {
                account.refresh(&turn, record).await?;
            }

            let state = account.state.lock();
            let Some(tokens) = state.tokens()? else { return Ok(None) };
            match &state.outage {
                Some(outage) if tokens.has_expired() || is_rejected(tokens) => Err(outage.clone()),
                _ => Ok(Some(tokens.bearer())),
            }
        })
        .await
    }

    async fn refresh(&self, turn: &Turn<'_>, mut record: Record) -> Result<(), Error> {
        let Some(tokens) = record.tokens.take() else { return Ok(()) };
        let result = match &tokens.refresh {
            Some(token) => grant::refresh(&record, token).await,
            None if tokens.has_expired() => Err(Failure::GrantRefused),
            // The server may only be having a bad moment, so the token is kept for the next call.
            None => return Err(Error::SignInAgain),
        };
        {
            let mut state = self.state.lock();
            state.refreshes += 1;
            state.outage = None;
            match result {
                Ok(tokens) => record.tokens = Some(tokens),
                Err(Failure::GrantRefused) => {}
                Err(Failure::ClientRefused) => record.client.reusable = false,
                Err(Failure::Other(outage)) => {
                    state.outage = Some(outage);
                    return Ok(());
                }
            }
        }
        self.replace(turn, Some(record)).await
    }

    /// Waits for the turn, and brings memory and store into agreement.
    async fn take_turn(&self) -> Result<Turn<'_>, Error> {
        let turn = self.turn.lock().await;
        self.load(&turn).await?;
        self.save_unsaved(&turn).await?;
        Ok(turn)
    }

    async fn save_unsaved(&self, turn: &Turn<'_>) -> Result<(), Error> {
        let unsaved = {
            let state = self.state.lock();
            (state.stored == Stored::Unsaved).then(|| state.record.clone())
        };
        if let Some(record) = unsaved {
            self.replace(turn, record).await?;
        }
        Ok(())
    }

    async fn load(&self, _: &Turn<'_>) -> Result<(), Error> {
        if self.state.lock().stored == Stored::NotLoaded {
            let record = record::load(&*self.store).await?;
            self.remember(record, Stored::Saved);
        }
        Ok(())
    }

    /// Memory first: the provider has already spent the old refresh token, so the new one must outlive a failed save.
    async fn replace(&self, _: &Turn<'_>, record: Option<Record>) -> Result<(), Error> {
        self.remember(record.clone(), Stored::Unsaved);
        record::save(&*self.store, record.as_ref()).await?;
        self.state.lock().stored = Stored::Saved;
        Ok(())
    }

    fn remember(&self, record: Option<Record>, stored: Stored) {
        let mut state = self.state.lock();
        state.record = record;
        state.stored = stored;
    }

    async fn stop_waiting(&self) {
        let waiting = self.state.lock().waiting.clone();
        if let Some(waiting) = waiting {
            waiting.stop().await;
        }
    }

    /// Runs `work` in a task of its own, so that a caller who leaves cannot stop it between a refresh and its save.
    async fn detached<T, F>(self: &Arc<Self>, work: impl FnOnce(Arc<Self>) -> F) -> Result<T, Error>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        let interrupted =
            |_| Error::Provider("Kitbag was interrupted while it checked your sign-in. Try again.".into());
        tokio::spawn(work(self.clone())).await.map_err(interrupted)?
    }
}

fn not_permitted() -> Error {
    Error::Provider("Your account is not allowed to do this. Ask whoever manages the service for access.".into())
}
