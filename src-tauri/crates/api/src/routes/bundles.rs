//! Bundles (`.mcpb`).

use axum::extract::State;
use futures_util::StreamExt;
use hyper::body::Body as _;
use kitbag_core::{
    Problem,
    bundles::{BundleForm, Upload},
    servers::ServerView,
};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use crate::wire::{Answer, Body, Done, Path, answer, done};

#[derive(Deserialize, ToSchema)]
struct BundlePath {
    path: String,
}

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(upload_bundle))
        .routes(routes!(open_bundle))
        .routes(routes!(install_bundle))
        .routes(routes!(forget_bundle))
}

/// Checks a bundle, and keeps it for an hour. Installs nothing.
#[utoipa::path(
    post,
    path = "/api/mcp/bundles",
    request_body(description = "The file's bytes", content(("application/octet-stream"))),
    responses((status = OK, body = Upload))
)]
async fn upload_bundle(State(app): crate::State, body: axum::body::Body) -> Answer<Upload> {
    let announced_bytes = body.size_hint().lower();
    let mut incoming = app.kitbag.blocking(move |kitbag| kitbag.receive_bundle(announced_bytes)).await?;
    let mut chunks = body.into_data_stream();
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|_| Problem::invalid("The bundle did not arrive whole.").hint("Try again."))?;
        incoming = app.kitbag.blocking(move |_| incoming.append(&chunk).map(|()| incoming)).await?;
    }
    answer(app.kitbag.blocking(move |kitbag| kitbag.inspect_bundle(incoming)).await)
}

/// The same, for a file on this computer.
#[utoipa::path(
    post,
    path = "/api/mcp/bundles/open",
    request_body = BundlePath,
    responses((status = OK, body = Upload))
)]
async fn open_bundle(State(app): crate::State, Body(BundlePath { path }): Body<BundlePath>) -> Answer<Upload> {
    answer(app.kitbag.blocking(move |kitbag| kitbag.inspect_bundle(kitbag.receive_bundle_from(path.as_ref())?)).await)
}

/// Unpacks an uploaded bundle and adds or updates its server. Starts nothing.
#[utoipa::path(
    post,
    path = "/api/mcp/bundles/{id}/install",
    params(("id" = String, Path)),
    request_body = BundleForm,
    responses((status = OK, body = ServerView))
)]
async fn install_bundle(
    State(app): crate::State,
    Path(id): Path<String>,
    Body(form): Body<BundleForm>,
) -> Answer<ServerView> {
    answer(app.kitbag.install_bundle(id, form).await)
}

/// Forgets an upload. What was installed from it stays.
#[utoipa::path(
    delete,
    path = "/api/mcp/bundles/{id}",
    params(("id" = String, Path)),
    responses((status = OK, body = Done))
)]
async fn forget_bundle(State(app): crate::State, Path(id): Path<String>) -> Answer<Done> {
    app.kitbag.blocking(move |kitbag| kitbag.forget_bundle(&id)).await;
    done(Ok(()))
}
