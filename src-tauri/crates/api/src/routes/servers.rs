//! Servers, and reading pasted text.

use axum::{Json, extract::State};
use kitbag_core::{
    Problem,
    ids::ServerId,
    servers::{ServerForm, ServerView},
    upstream::{TestReport, ToolView},
};
use kitbag_paste::Draft;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use crate::wire::{Answer, Body, Done, Path, Query, Whereabouts, answer, done};

#[derive(Serialize, Deserialize, ToSchema)]
struct Text {
    text: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Drafts {
    pub servers: Vec<Draft>,
}

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_servers, add_server))
        .routes(routes!(get_server, change_server, remove_server))
        .routes(routes!(test_server))
        .routes(routes!(protect_server))
        .routes(routes!(review_server))
        .routes(routes!(list_tools))
        .routes(routes!(get_output))
        .routes(routes!(parse))
}

/// Every server, by name.
#[utoipa::path(get, path = "/api/mcp/servers", params(Whereabouts), responses((status = OK, body = Vec<ServerView>)))]
async fn list_servers(
    State(app): crate::State,
    Query(Whereabouts { folder }): Query<Whereabouts>,
) -> Answer<Vec<ServerView>> {
    let listing = app.kitbag.blocking(move |kitbag| match folder {
        Some(folder) => kitbag.list_servers_in(kitbag.project_around(Some(&folder)).as_ref()),
        None => kitbag.list_servers(),
    });
    Ok(Json(listing.await))
}

/// Adds a server. Its secrets are stored encrypted.
#[utoipa::path(post, path = "/api/mcp/servers", request_body = ServerForm, responses((status = OK, body = ServerView)))]
async fn add_server(State(app): crate::State, Body(form): Body<ServerForm>) -> Answer<ServerView> {
    answer(app.kitbag.blocking(move |kitbag| kitbag.add_server(form)).await)
}

/// One server.
#[utoipa::path(
    get,
    path = "/api/mcp/servers/{id}",
    params(("id" = String, Path)),
    responses((status = OK, body = ServerView))
)]
async fn get_server(State(app): crate::State, Path(id): Path<ServerId>) -> Answer<ServerView> {
    answer(app.kitbag.blocking(move |kitbag| kitbag.server(&id)).await)
}

/// Changes a server. `********` keeps a stored value.
#[utoipa::path(
    put,
    path = "/api/mcp/servers/{id}",
    params(("id" = String, Path)),
    request_body = ServerForm,
    responses((status = OK, body = ServerView))
)]
async fn change_server(
    State(app): crate::State,
    Path(id): Path<ServerId>,
    Body(form): Body<ServerForm>,
) -> Answer<ServerView> {
    answer(app.kitbag.blocking(move |kitbag| kitbag.change_server(&id, form)).await)
}

/// Deletes a server, with its ticks and secrets.
#[utoipa::path(
    delete,
    path = "/api/mcp/servers/{id}",
    params(("id" = String, Path)),
    responses((status = OK, body = Done))
)]
async fn remove_server(State(app): crate::State, Path(id): Path<ServerId>) -> Answer<Done> {
    done(app.kitbag.blocking(move |kitbag| kitbag.remove_server(&id)).await)
}

/// Starts a server, lists its tools and stops it. Closing the request cancels it.
#[utoipa::path(
    post,
    path = "/api/mcp/servers/{id}/test",
    params(("id" = String, Path)),
    responses((status = OK, body = TestReport))
)]
async fn test_server(State(app): crate::State, Path(id): Path<ServerId>) -> Answer<TestReport> {
    answer(app.kitbag.test_server(&id).await)
}

/// Encrypts the secrets that were typed into `mcp.json`.
#[utoipa::path(
    post,
    path = "/api/mcp/servers/{id}/protect",
    params(("id" = String, Path)),
    responses((status = OK, body = ServerView))
)]
async fn protect_server(State(app): crate::State, Path(id): Path<ServerId>) -> Answer<ServerView> {
    answer(app.kitbag.blocking(move |kitbag| kitbag.protect_server(&id)).await)
}

/// Raises a server's `project_trust` or `tool_change` card, also after it was denied.
#[utoipa::path(
    post,
    path = "/api/mcp/servers/{id}/review",
    params(("id" = String, Path)),
    responses((status = OK, body = Done))
)]
async fn review_server(State(app): crate::State, Path(id): Path<ServerId>) -> Answer<Done> {
    done(app.kitbag.blocking(move |kitbag| kitbag.review_server(&id)).await)
}

/// The tools that a server is known to have. Starts nothing.
#[utoipa::path(
    get,
    path = "/api/mcp/servers/{id}/tools",
    params(("id" = String, Path)),
    responses((status = OK, body = Vec<ToolView>))
)]
async fn list_tools(State(app): crate::State, Path(id): Path<ServerId>) -> Answer<Vec<ToolView>> {
    answer(app.kitbag.blocking(move |kitbag| kitbag.stored_tools(&id)).await)
}

/// The end of what a server printed, masked.
#[utoipa::path(
    get,
    path = "/api/mcp/servers/{id}/output",
    params(("id" = String, Path)),
    responses((status = OK, body = Text))
)]
async fn get_output(State(app): crate::State, Path(id): Path<ServerId>) -> Answer<Text> {
    answer(app.kitbag.server_output(&id).map(|text| Text { text }))
}

/// Finds the servers in pasted text. Stores nothing.
#[utoipa::path(post, path = "/api/mcp/parse", request_body = Text, responses((status = OK, body = Drafts)))]
async fn parse(State(app): crate::State, Body(Text { text }): Body<Text>) -> Answer<Drafts> {
    let servers = app.kitbag.blocking(move |_| kitbag_paste::parse(&text)).await.map_err(Problem::from)?;
    Ok(Json(Drafts { servers }))
}
