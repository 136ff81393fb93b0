//! Deleting with time to undo it.

use axum::extract::State;
use kitbag_core::deletions::Deletion;
use utoipa_axum::routes;

use super::Routes;
use crate::wire::{Answer, Body, Done, done};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(delete_soon)).routes(routes!(undo_deletion)).routes(routes!(finish_deletion))
}

/// Deletes a server, a bot or a conversation in 12 seconds, or when Kitbag quits. Until then it works as before.
#[utoipa::path(post, path = "/api/deletions", request_body = Deletion, responses((status = OK, body = Done)))]
async fn delete_soon(State(app): crate::State, Body(deletion): Body<Deletion>) -> Answer<Done> {
    app.kitbag.delete_soon(deletion);
    done(Ok(()))
}

/// Calls off a deletion that is waiting.
#[utoipa::path(post, path = "/api/deletions/undo", request_body = Deletion, responses((status = OK, body = Done)))]
async fn undo_deletion(State(app): crate::State, Body(deletion): Body<Deletion>) -> Answer<Done> {
    done(app.kitbag.undo_deletion(&deletion))
}

/// Carries out a waiting deletion now, and says why if it fails.
#[utoipa::path(post, path = "/api/deletions/finish", request_body = Deletion, responses((status = OK, body = Done)))]
async fn finish_deletion(State(app): crate::State, Body(deletion): Body<Deletion>) -> Answer<Done> {
    done(app.kitbag.blocking(move |kitbag| kitbag.finish_deletion(&deletion)).await)
}
