//! Bots, and what each may use.

use axum::{Json, extract::State};
use kitbag_core::{
    bots::{BotForm, BotView},
    ids::{BotId, ServerId},
    upstream::TickedTool,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use crate::wire::{Answer, Body, Done, Path, answer, done};

#[derive(Serialize, Deserialize, ToSchema)]
struct Assignment {
    server_ids: Vec<ServerId>,
}

#[derive(Deserialize, ToSchema)]
struct Tick {
    /// All of the server's tools but these. Left out, they stay as they are.
    unticked_tools: Option<Vec<String>>,
}

#[derive(Serialize, ToSchema)]
struct GatewayAccess {
    url: String,
    token: String,
}

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_bots, add_bot))
        .routes(routes!(get_bot, change_bot, remove_bot))
        .routes(routes!(get_assignment, assign_servers))
        .routes(routes!(tick_server, untick_server))
        .routes(routes!(list_ticked_tools))
        .routes(routes!(renew_token))
}

/// Every bot, by name.
#[utoipa::path(get, path = "/api/bots", responses((status = OK, body = Vec<BotView>)))]
async fn list_bots(State(app): crate::State) -> Answer<Vec<BotView>> {
    Ok(Json(app.kitbag.blocking(|kitbag| kitbag.list_bots()).await))
}

/// Makes a bot.
#[utoipa::path(post, path = "/api/bots", request_body = BotForm, responses((status = OK, body = BotView)))]
async fn add_bot(State(app): crate::State, Body(form): Body<BotForm>) -> Answer<BotView> {
    answer(app.kitbag.blocking(move |kitbag| kitbag.save_bot(None, form)).await)
}

/// One bot.
#[utoipa::path(get, path = "/api/bots/{id}", params(("id" = String, Path)), responses((status = OK, body = BotView)))]
async fn get_bot(State(app): crate::State, Path(id): Path<BotId>) -> Answer<BotView> {
    answer(app.kitbag.blocking(move |kitbag| kitbag.bot(&id)).await)
}

/// Changes a bot.
#[utoipa::path(
    put,
    path = "/api/bots/{id}",
    params(("id" = String, Path)),
    request_body = BotForm,
    responses((status = OK, body = BotView))
)]
async fn change_bot(State(app): crate::State, Path(id): Path<BotId>, Body(form): Body<BotForm>) -> Answer<BotView> {
    answer(app.kitbag.blocking(move |kitbag| kitbag.save_bot(Some(&id), form)).await)
}

/// Deletes a bot. Its recorded calls stay.
#[utoipa::path(delete, path = "/api/bots/{id}", params(("id" = String, Path)), responses((status = OK, body = Done)))]
async fn remove_bot(State(app): crate::State, Path(id): Path<BotId>) -> Answer<Done> {
    done(app.kitbag.blocking(move |kitbag| kitbag.remove_bot(&id)).await)
}

/// The servers that a bot may use.
#[utoipa::path(
    get,
    path = "/api/bots/{id}/mcp-servers",
    params(("id" = String, Path)),
    responses((status = OK, body = Assignment))
)]
async fn get_assignment(State(app): crate::State, Path(id): Path<BotId>) -> Answer<Assignment> {
    answer(app.kitbag.bot(&id).map(|bot| Assignment { server_ids: bot.server_ids }))
}

/// Ticks exactly these servers.
#[utoipa::path(
    put,
    path = "/api/bots/{id}/mcp-servers",
    params(("id" = String, Path)),
    request_body = Assignment,
    responses((status = OK, body = Assignment))
)]
async fn assign_servers(
    State(app): crate::State,
    Path(id): Path<BotId>,
    Body(Assignment { server_ids }): Body<Assignment>,
) -> Answer<Assignment> {
    let bot = id.clone();
    app.kitbag.blocking(move |kitbag| kitbag.assign_servers(&bot, &server_ids)).await?;
    get_assignment(State(app), Path(id)).await
}

/// Ticks one server, and leaves the others as they are.
#[utoipa::path(
    put,
    path = "/api/bots/{id}/mcp-servers/{server_id}",
    params(("id" = String, Path), ("server_id" = String, Path)),
    request_body = Tick,
    responses((status = OK, body = Done))
)]
async fn tick_server(
    State(app): crate::State,
    Path((id, server)): Path<(BotId, ServerId)>,
    Body(tick): Body<Tick>,
) -> Answer<Done> {
    done(app.kitbag.blocking(move |kitbag| kitbag.tick_server(&id, &server, tick.unticked_tools.as_deref())).await)
}

/// Unticks one server.
#[utoipa::path(
    delete,
    path = "/api/bots/{id}/mcp-servers/{server_id}",
    params(("id" = String, Path), ("server_id" = String, Path)),
    responses((status = OK, body = Done))
)]
async fn untick_server(State(app): crate::State, Path((id, server)): Path<(BotId, ServerId)>) -> Answer<Done> {
    done(app.kitbag.blocking(move |kitbag| kitbag.untick_server(&id, &server)).await)
}

/// A server's tools, each with whether it is ticked for this bot.
#[utoipa::path(
    get,
    path = "/api/bots/{id}/mcp-servers/{server_id}/tools",
    params(("id" = String, Path), ("server_id" = String, Path)),
    responses((status = OK, body = Vec<TickedTool>))
)]
async fn list_ticked_tools(
    State(app): crate::State,
    Path((id, server)): Path<(BotId, ServerId)>,
) -> Answer<Vec<TickedTool>> {
    answer(app.kitbag.blocking(move |kitbag| kitbag.ticked_tools(&id, &server)).await)
}

/// A token for the gateway, shown once. It replaces the last.
#[utoipa::path(
    post,
    path = "/api/bots/{id}/token",
    params(("id" = String, Path)),
    responses((status = OK, body = GatewayAccess))
)]
async fn renew_token(State(app): crate::State, Path(id): Path<BotId>) -> Answer<GatewayAccess> {
    let token = app.kitbag.blocking(move |kitbag| kitbag.renew_bot_token(&id)).await?;
    Ok(Json(GatewayAccess { url: app.gateway_url(), token }))
}
