//! What bots hear outside any request: changed lists, changed resources and log lines.

use std::{collections::BTreeSet, sync::Arc};

use futures_util::future::join_all;
use kitbag_mcp::{
    Json, Notification, Object, Outbox, Outcome, RpcError,
    client::Error,
    vocabulary::{List, LogLevel, meta},
};
use serde_json::json;

use super::{
    Capabilities, Session,
    caller::wants_log,
    dispatch::{LIST_PATIENCE, server_of_resource},
};
use crate::{Kitbag, bots::Bot, upstream::RunningCopy};

const MAX_SUBSCRIPTIONS: usize = 1000;

/// Runs a closure when it is dropped.
struct Finally<F: FnMut()>(F);

impl<F: FnMut()> Drop for Finally<F> {
    fn drop(&mut self) {
        self.0();
    }
}

impl Kitbag {
    /// Sends the session's notices to `stream` until the session ends, a newer stream takes over, or this is dropped.
    pub async fn listen(self: &Arc<Self>, session: &Session, stream: &Outbox) {
        let Ok(bot) = self.bots.get(session.bot()) else { return };
        let _attendance = self.attend_to(&bot);
        session.state.lock().stream.replace(stream.clone()).inspect(|older| older.close());
        let _detach = Finally(|| drop(session.state.lock().stream.take_if(|current| current.is_same_as(stream))));
        let mut changes = self.gateway.changes.subscribe();
        let announcing = async { while self.announce_changes(session).is_some() && changes.changed().await.is_ok() {} };
        session.ended.run_until_cancelled(announcing).await;
    }

    fn announce_changes(self: &Arc<Self>, session: &Session) -> Option<()> {
        let offer = self.offer(&session.scope_now()).ok()?;
        let mut state = session.state.lock();
        // A bot that only listens would never ask for a server that was ticked before it was ever listed.
        if !state.known_lists.is_empty() {
            drop(self.fetch_unlisted(&offer, LIST_PATIENCE));
        }
        let changed = state.known_lists.iter_mut().filter_map(|(list, known)| {
            (std::mem::replace(known, offer.digest(*list)) != *known).then(|| list.change_notification())
        });
        let changed: BTreeSet<String> = changed.collect();
        drop(state);
        changed.iter().for_each(|method| session.tell(Notification::new(method, Object::new())));
        Some(())
    }

    /// Serves `subscriptions/listen`, as a session of its own.
    pub(super) async fn subscription(
        self: &Arc<Self>,
        parent: &Session,
        capabilities: Capabilities,
        id: &Json,
        params: &Object,
        stream: &Outbox,
    ) -> Outcome {
        let wanted = params
            .object("notifications")
            .ok_or_else(|| RpcError::invalid_params("Say which notifications to send."))?;
        let lists = List::ALL.into_iter().filter(|list| wanted.is_true(&list.change_flag()));
        let (session, offer) =
            (Session::of_kind(parent.scope.clone(), parent.is_bridge()), self.offer(&parent.scope_now())?);
        {
            let mut state = session.state.lock();
            (state.capabilities, state.subscription) = (capabilities, Some(id.clone()));
            state.known_lists = lists.clone().map(|list| (list, offer.digest(list))).collect();
        }
        self.gateway.register(&session);
        let _end = Finally(|| self.end_session(&session));

        let mut agreed = lists.fold(Object::new(), |agreed, list| agreed.with(&list.change_flag(), json!(true)));
        if let Some(uris) = wanted.get("resourceSubscriptions").and_then(Json::decode::<Vec<String>>) {
            let granted =
                join_all(uris.iter().map(async |uri| self.subscribe(&session, uri).await.ok().map(|()| uri))).await;
            agreed.set("resourceSubscriptions", Json::of(&granted.into_iter().flatten().collect::<Vec<_>>()));
        }
        let named = Object::new().with("_meta", Object::new().with(meta::SUBSCRIPTION, id.clone()));
        let acknowledgement = named.clone().with("notifications", agreed);
        let _ = stream.send(Notification::new("notifications/subscriptions/acknowledged", acknowledgement).to_line());
        parent.leaving.run_until_cancelled(self.listen(&session, stream)).await;
        Ok(named)
    }

    pub(super) async fn subscribe(self: &Arc<Self>, session: &Session, uri: &str) -> Result<(), RpcError> {
        let offer = self.settled_offer(&session.scope_now(), LIST_PATIENCE).await?;
        let server = server_of_resource(&offer, uri)?;
        let (capabilities, count) = {
            let state = session.state.lock();
            (state.capabilities.clone(), state.resources.len())
        };
        if count >= MAX_SUBSCRIPTIONS {
            return Err(RpcError::invalid_params(&format!(
                "A session can subscribe to at most {MAX_SUBSCRIPTIONS} resources."
            )));
        }
        let mut may_renew = true;
        loop {
            let copy = self.copy_for(server, &offer.bot, offer.project.clone(), &capabilities).await?;
            // Noted first, as an update may come ahead of the server's answer.
            session.state.lock().resources.insert(uri.to_owned(), server.id.clone());
            let subscribed = tokio::time::timeout(server.timeout(), copy.connection.subscribe(uri)).await;
            let Err(error) = subscribed.unwrap_or(Err(Error::Timeout)) else { return Ok(()) };
            session.state.lock().resources.remove(uri);
            match error {
                Error::SessionExpired if std::mem::take(&mut may_renew) => self.copies.retire(&copy),
                Error::Rpc(mut refusal) => {
                    self.mask_for(&offer.bot, &mut refusal.0).await?;
                    return Err(refusal);
                }
                error => return Err(self.explain(server, &error, &copy.output).into()),
            }
        }
    }

    pub(super) fn unsubscribe(&self, session: &Session, uri: &str) {
        let Some(server) = session.state.lock().resources.remove(uri) else { return };
        for copy in self.copies.of(session.bot()).iter().filter(|copy| copy.server.id == server) {
            if !self.subscribed_on(copy).contains(uri) {
                copy.connection.unsubscribe(uri);
            }
        }
    }

    /// A copy that replaces one that crashed or expired knows nothing of what bots have subscribed to.
    pub(crate) async fn renew_subscriptions(&self, copy: &RunningCopy) {
        let uris = self.subscribed_on(copy);
        let renewing = join_all(uris.iter().map(|uri| copy.connection.subscribe(uri)));
        let _ = tokio::time::timeout(copy.server.timeout(), renewing).await;
    }

    fn subscribed_on(&self, copy: &RunningCopy) -> BTreeSet<String> {
        let mut uris = BTreeSet::new();
        for session in self.audience_of(copy) {
            let state = session.state.lock();
            uris.extend(
                state.resources.iter().filter(|(_, server)| **server == copy.server.id).map(|(uri, _)| uri.clone()),
            );
        }
        uris
    }

    /// The sessions that this copy serves, oldest first.
    pub(crate) fn audience_of(&self, copy: &RunningCopy) -> Vec<Arc<Session>> {
        let (bots, servers) = (self.bots.current(), self.servers.current());
        self.gateway.sessions_where(|session| {
            let Ok(bot) = bots.get(session.bot()) else { return false };
            let project = session.scope_now().project_of(bot);
            copy.serves(&bot.id, project.as_ref(), &session.state.lock().capabilities)
                && session.scope.covers(&copy.server)
                && bot.has_ticked(&copy.server)
                && servers.is_usable_from(project.as_ref(), &copy.server)
        })
    }

    /// A bot that has a stream open for what this copy says.
    pub(crate) fn listener_to(&self, copy: &RunningCopy) -> Option<Arc<Bot>> {
        let listening = self.audience_of(copy).into_iter().find(|session| session.state.lock().stream.is_some())?;
        self.bots.get(listening.bot()).ok()
    }

    pub(crate) fn pass_on_notice(&self, copy: &RunningCopy, mut notice: Notification) {
        self.vault.masks().results.object(&mut notice.params);
        if let Some(mut extra) = notice.params.object("_meta") {
            extra.remove(meta::SUBSCRIPTION);
            notice.params.set("_meta", extra);
        }
        let uri = notice.params.text("uri").unwrap_or_default();
        for session in self.audience_of(copy) {
            let state = session.state.lock();
            let is_wanted = match notice.method.as_str() {
                "notifications/resources/updated" => state
                    .resources
                    .iter()
                    .any(|(subscribed, server)| *server == copy.server.id && is_part_of(&uri, subscribed)),
                // These name requests by the server's own ids, which mean nothing to a bot.
                "notifications/cancelled" | "notifications/progress" | "notifications/subscriptions/acknowledged" => {
                    false
                }
                // What a shared copy says may be about another bot's call, and a modern bot hears only what it asked for.
                _ if copy.holder().is_none() || !state.is_initialized => false,
                "notifications/message" => wants_log(state.log_level.or(Some(LogLevel::Info)), &notice.params),
                _ => true,
            };
            drop(state);
            if is_wanted {
                session.tell(notice.clone());
            }
        }
    }
}

/// An update may name a part of what was subscribed to, but `notes/10` is no part of `notes/1`.
fn is_part_of(uri: &str, whole: &str) -> bool {
    uri.strip_prefix(whole)
        .is_some_and(|rest| rest.is_empty() || whole.ends_with('/') || rest.starts_with(['/', '#', '?']))
}
