//! Chat bots: their models and their conversations.

use axum::{Json, extract::State};
use http::StatusCode;
use kitbag_core::{
    bots::ModelForm,
    chat::{Attachment, Conversation, ConversationSummary, MessageForm, Reply},
    ids::{BotId, ConversationId},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use crate::wire::{Answer, Body, Done, Failure, Path, Query, answer, done};

#[derive(Deserialize, ToSchema)]
struct ModelTrial {
    model: ModelForm,
    /// The bot whose stored key `********` stands for.
    bot_id: Option<BotId>,
}

#[derive(Serialize, ToSchema)]
struct ModelNames {
    models: Vec<String>,
}

#[derive(Serialize, ToSchema)]
struct ModelReport {
    duration_ms: u64,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct TurnsQuery {
    /// The position of the first turn to give.
    #[param(format = Int64)]
    from: Option<u32>,
}

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_models))
        .routes(routes!(test_model))
        .routes(routes!(send_message))
        .routes(routes!(list_conversations, start_conversation))
        .routes(routes!(get_conversation, remove_conversation))
        .routes(routes!(stop_turn))
        .routes(routes!(get_attachment))
}

/// The models that a provider offers. Stores nothing.
#[utoipa::path(post, path = "/api/models", request_body = ModelTrial, responses((status = OK, body = ModelNames)))]
async fn list_models(State(app): crate::State, Body(trial): Body<ModelTrial>) -> Answer<ModelNames> {
    answer(app.kitbag.list_models(trial.bot_id, trial.model).await.map(|models| ModelNames { models }))
}

/// Asks a model for one word. Stores nothing.
#[utoipa::path(post, path = "/api/models/test", request_body = ModelTrial, responses((status = OK, body = ModelReport)))]
async fn test_model(State(app): crate::State, Body(trial): Body<ModelTrial>) -> Answer<ModelReport> {
    answer(app.kitbag.test_model(trial.bot_id, trial.model).await.map(|duration_ms| ModelReport { duration_ms }))
}

/// Sends a message, and answers when the reply is complete. A turn that fails is 502, with the reply so far beside the
/// error's fields.
#[utoipa::path(
    post,
    path = "/api/bots/{id}/messages",
    params(("id" = String, Path)),
    request_body = MessageForm,
    responses((status = OK, body = Reply))
)]
async fn send_message(
    State(app): crate::State,
    Path(id): Path<BotId>,
    Body(form): Body<MessageForm>,
) -> Result<(StatusCode, Json<Reply>), Failure> {
    let reply = app.kitbag.send_message(&id, form).await?;
    Ok((if reply.problem.is_some() { StatusCode::BAD_GATEWAY } else { StatusCode::OK }, Json(reply)))
}

/// A bot's conversations, newest first.
#[utoipa::path(
    get,
    path = "/api/bots/{id}/conversations",
    params(("id" = String, Path)),
    responses((status = OK, body = Vec<ConversationSummary>))
)]
async fn list_conversations(State(app): crate::State, Path(id): Path<BotId>) -> Answer<Vec<ConversationSummary>> {
    answer(app.kitbag.blocking(move |kitbag| kitbag.list_conversations(&id)).await)
}

/// Starts an empty conversation, for a client that wants to follow the first reply as it is written.
#[utoipa::path(
    post,
    path = "/api/bots/{id}/conversations",
    params(("id" = String, Path)),
    responses((status = OK, body = ConversationSummary))
)]
async fn start_conversation(State(app): crate::State, Path(id): Path<BotId>) -> Answer<ConversationSummary> {
    answer(app.kitbag.blocking(move |kitbag| kitbag.start_conversation(&id)).await)
}

/// A conversation, with the running turn as far as it has got.
#[utoipa::path(
    get,
    path = "/api/conversations/{id}",
    params(("id" = String, Path), TurnsQuery),
    responses((status = OK, body = Conversation))
)]
async fn get_conversation(
    State(app): crate::State,
    Path(id): Path<ConversationId>,
    Query(TurnsQuery { from }): Query<TurnsQuery>,
) -> Answer<Conversation> {
    answer(app.kitbag.blocking(move |kitbag| kitbag.conversation(&id, from.unwrap_or_default())).await)
}

/// Deletes a conversation. Its calls stay in the activity record.
#[utoipa::path(delete, path = "/api/conversations/{id}", params(("id" = String, Path)), responses((status = OK, body = Done)))]
async fn remove_conversation(State(app): crate::State, Path(id): Path<ConversationId>) -> Answer<Done> {
    done(app.kitbag.blocking(move |kitbag| kitbag.remove_conversation(&id)).await)
}

/// Stops the running turn, and keeps what it has said.
#[utoipa::path(post, path = "/api/conversations/{id}/stop", params(("id" = String, Path)), responses((status = OK, body = Done)))]
async fn stop_turn(State(app): crate::State, Path(id): Path<ConversationId>) -> Answer<Done> {
    done(app.kitbag.blocking(move |kitbag| kitbag.stop_turn(&id)).await)
}

/// An image from a call's result.
#[utoipa::path(
    get,
    path = "/api/conversations/{id}/attachments/{attachment_id}",
    params(("id" = String, Path), ("attachment_id" = String, Path)),
    responses((status = OK, body = Attachment))
)]
async fn get_attachment(
    State(app): crate::State,
    Path((id, own)): Path<(ConversationId, String)>,
) -> Answer<Attachment> {
    answer(app.kitbag.blocking(move |kitbag| kitbag.attachment(&id, &own)).await)
}
