//! Sends each message from a bot to the code that deals with it.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::future::{AbortHandle, Abortable, join_all};
use kitbag_mcp::{
    ErrorCode, Json, Message, Object, Outbox, Outcome, Packet, ParseError, Request, Response, RpcError,
    vocabulary::{List, kitbag_info},
};
use serde_json::json;

use super::{Admitted, Caller, Capabilities, Scope, Session, caller::Channel, era, offer::Offer};
use crate::{Kind, Kitbag, Problem, Result, servers::Server};

/// How long a list waits for servers that have never been listed. Latecomers are announced as a change.
pub(crate) const LIST_PATIENCE: Duration = Duration::from_secs(10);
/// Some clients allow only ten seconds for the greeting and the first list together.
const GREETING_PATIENCE: Duration = Duration::from_secs(3);

impl From<Problem> for RpcError {
    fn from(problem: Problem) -> Self {
        Self::internal(&problem.for_bot())
    }
}

/// Lets `notifications/cancelled` find a request for as long as it runs.
struct Running<'a>(&'a Session, Json);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.state.lock().running.remove(&self.1);
    }
}

impl Kitbag {
    /// Fails unless the scope's one server, if it names one, is there for its bot.
    pub fn check_scope(&self, scope: &Scope) -> Result<()> {
        let is_empty = |offer: Arc<Offer>| offer.servers.is_empty() && offer.unlisted.is_empty();
        match scope.server.is_some() && is_empty(self.offer(scope)?) {
            true => Err(Problem::new(Kind::NotFound, "not_found", "This bot has no server of that name.")),
            false => Ok(()),
        }
    }

    /// Answers a request, unless the bot cancels it. What the bot should hear meanwhile goes to `stream`. Dropping the
    /// future cancels the request too.
    pub async fn answer(
        self: &Arc<Self>,
        session: &Arc<Session>,
        admitted: Admitted,
        stream: &Outbox,
    ) -> Option<Response> {
        let Admitted { request: Request { id, method, params }, progress_token, modern } = admitted;
        let (abort, registration) = AbortHandle::new_pair();
        session.state.lock().running.insert(id.clone(), abort);
        let _running = Running(session, id.clone());
        let (channel, is_modern) = (Channel::new(stream.clone(), progress_token), modern.is_some());
        let work = async {
            self.note_request(&*self.bots.get(session.bot())?);
            match (modern, method.as_str()) {
                (Some((capabilities, _)), "subscriptions/listen") => {
                    Box::pin(self.subscription(session, capabilities, &id, &params, stream)).await
                }
                (Some(modern), _) => Box::pin(self.serve_in_rounds(session, modern, &method, params, channel)).await,
                (None, _) => self.serve(&Caller::legacy(session, channel), &method, params).await,
            }
        };
        let outcome = match Abortable::new(work, registration).await {
            Ok(outcome) => outcome,
            Err(_) if session.ended.is_cancelled() => Err(RpcError::internal("Kitbag ended this bot's session.")),
            Err(_) => return None,
        };
        Some(Response { outcome: era::dress(outcome, &method, is_modern), id })
    }

    /// Takes in whatever one line holds, and gives the line that answers it, if any.
    pub async fn receive(self: &Arc<Self>, session: &Arc<Session>, packet: Packet, stream: &Outbox) -> Option<Bytes> {
        let take = async |message| match message {
            Ok(Message::Request(request)) => match self.admit(session, request, None) {
                Ok(admitted) => self.answer(session, admitted, stream).await,
                Err(refusal) => Some(refusal),
            },
            Ok(other) => {
                self.hear(session, other);
                None
            }
            Err(error) => Some(ParseError::into_response(error)),
        };
        match packet {
            Packet::One(message) => take(Ok(message)).await.map(|response| response.to_line()),
            Packet::Batch(messages) => {
                let responses: Vec<_> = join_all(messages.into_iter().map(take)).await.into_iter().flatten().collect();
                (!responses.is_empty()).then(|| Response::batch_to_line(&responses))
            }
        }
    }

    /// Takes in a notification, or a bot's answer to a question.
    fn hear(&self, session: &Session, message: Message) {
        match message {
            Message::Response(Response { id, outcome }) => {
                let asker = self.gateway.questions.lock().remove(&(session.bot().clone(), id));
                asker.map(|asker| asker.send(outcome));
            }
            Message::Notification(notice) if notice.method == "notifications/cancelled" => {
                let state = session.state.lock();
                notice.params.get("requestId").and_then(|id| state.running.get(id)).inspect(|running| running.abort());
            }
            Message::Notification(notice) if notice.method == "notifications/roots/list_changed" => {
                session.roots_changed();
                let own = self.copies.of(session.bot()).into_iter().filter(|copy| copy.holder().is_some());
                own.for_each(|copy| copy.connection.notify(&notice));
            }
            Message::Notification(_) | Message::Request(_) => {}
        }
    }

    pub(super) async fn serve(self: &Arc<Self>, caller: &Caller, method: &str, params: Object) -> Outcome {
        if method != "ping" {
            self.locate_by_roots(caller).await;
        }
        match method {
            "tools/call" => self.call_tool(caller, params).await,
            // Boxed, so that a tool call does not carry their state around.
            _ => Box::pin(self.serve_other(caller, method, params)).await,
        }
    }

    async fn serve_other(self: &Arc<Self>, caller: &Caller, method: &str, mut params: Object) -> Outcome {
        let session = &caller.session;
        if let Some(list) = List::ALL.into_iter().find(|list| list.method() == method) {
            return self.list(caller, list).await;
        }
        match (method, caller.is_modern()) {
            ("initialize", false) => self.initialize(session, &params).await,
            ("server/discover", true) => {
                let offer = self.settled_offer(&session.scope_now(), GREETING_PATIENCE).await?;
                Ok(self.greeting(&session.scope, &offer).with("supportedVersions", era::supported_versions()))
            }
            ("ping", false) => Ok(Object::new()),
            ("logging/setLevel", false) => {
                session.state.lock().log_level = Some(era::log_level_of(params.get("level").unwrap_or(&Json::NULL))?);
                Ok(Object::new())
            }
            ("resources/subscribe", false) => {
                self.subscribe(session, &params.text("uri").unwrap_or_default()).await.map(|()| Object::new())
            }
            ("resources/unsubscribe", false) => {
                self.unsubscribe(session, &params.text("uri").unwrap_or_default());
                Ok(Object::new())
            }
            ("prompts/get" | "resources/read" | "completion/complete", _) => {
                let offer = self.settled_offer(&session.scope_now(), LIST_PATIENCE).await?;
                let server = match params.object("ref").filter(|_| method == "completion/complete") {
                    Some(mut subject) => {
                        let is_prompt = subject.text("type").as_deref() == Some("ref/prompt");
                        let server = locate(&offer, &mut subject, is_prompt)?;
                        params.set("ref", subject);
                        server
                    }
                    None => locate(&offer, &mut params, method == "prompts/get")?,
                };
                match self.forward(caller, &offer.bot, server, method, params, None).await? {
                    // Kitbag declares completions for all its servers, so one without them has none to give.
                    Err(error) if method == "completion/complete" && error.is(ErrorCode::METHOD_NOT_FOUND) => {
                        Ok(Object::new().with("completion", json!({ "values": [] })))
                    }
                    outcome => outcome,
                }
            }
            _ => Err(RpcError::method_not_found(method)),
        }
    }

    async fn initialize(self: &Arc<Self>, session: &Arc<Session>, params: &Object) -> Outcome {
        let offer = self.settled_offer(&session.scope_now(), GREETING_PATIENCE).await?;
        {
            let mut state = session.state.lock();
            state.is_initialized = true;
            state.capabilities = Capabilities::of(params.object("capabilities").unwrap_or_default());
            state.known_lists = List::ALL.map(|list| (list, offer.digest(list))).into();
        }
        session.doubt_roots();
        self.gateway.register(session);
        let greeting = self.greeting(&session.scope, &offer).with("serverInfo", kitbag_info());
        Ok(greeting.with("protocolVersion", era::agree_on(params.text("protocolVersion").as_deref())))
    }

    /// Everything is declared, since a server that is ticked later may bring it.
    fn greeting(&self, scope: &Scope, offer: &Offer) -> Object {
        let capabilities = json!({
            "tools": { "listChanged": true },
            "prompts": { "listChanged": true },
            "resources": { "listChanged": true, "subscribe": true },
            "logging": {},
            "completions": {},
        });
        let instructions = match scope.server {
            Some(_) => offer.servers.first().and_then(|(_, listed)| listed.greeting.instructions.clone()),
            None => Some(self.connected_apps(offer)),
        };
        let greeting = Object::new().with("capabilities", capabilities);
        instructions.into_iter().fold(greeting, |greeting, text| greeting.with("instructions", text.as_str()))
    }

    async fn list(self: &Arc<Self>, caller: &Caller, list: List) -> Outcome {
        let session = &caller.session;
        // Resources come and go, and a server that announces no changes has to be asked.
        if list == List::Resources {
            let mut silent = self.copies.of(session.bot());
            silent.retain(|copy| {
                let greeting = copy.connection.greeting();
                greeting.offers("resources") && !greeting.offers_feature("resources", "listChanged")
            });
            let asking = join_all(silent.iter().map(|copy| self.relist(copy, &[List::Resources])));
            let _ = tokio::time::timeout(GREETING_PATIENCE, asking).await;
        }
        let offer = self.settled_offer(&session.scope_now(), LIST_PATIENCE).await?;
        session.state.lock().known_lists.entry(list).and_modify(|known| *known = offer.digest(list));
        Ok(Object::new().with(list.member(), offer.items(list, caller.is_modern())))
    }
}

/// Finds the server of the prompt or resource that `subject` names, and puts in that server's own name for it.
fn locate<'a>(offer: &'a Offer, subject: &mut Object, is_prompt: bool) -> Result<&'a Arc<Server>, RpcError> {
    if !is_prompt {
        return server_of_resource(offer, &subject.text("uri").unwrap_or_default());
    }
    let name = subject.text("name").unwrap_or_default();
    let (server, own) =
        offer.prompt(&name).ok_or_else(|| RpcError::invalid_params(&format!("Unknown prompt: {name}")))?;
    subject.set("name", own);
    Ok(server)
}

pub(super) fn server_of_resource<'a>(offer: &'a Offer, uri: &str) -> Result<&'a Arc<Server>, RpcError> {
    let unknown =
        || RpcError::new(ErrorCode::RESOURCE_NOT_FOUND, "Resource not found").with_data(json!({ "uri": uri }));
    offer.server_of_resource(uri).ok_or_else(unknown)
}
