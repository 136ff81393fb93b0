//! Waiting cards, and approvals that stand.

use axum::{Json, extract::State};
use kitbag_core::{
    approvals::{Card, Verdict},
    bots::StandingApproval,
    ids::{BotId, CardId},
};
use utoipa_axum::routes;

use super::Routes;
use crate::wire::{Answer, Body, Done, Path, answer, done};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_cards))
        .routes(routes!(resolve_card))
        .routes(routes!(list_standing_approvals))
        .routes(routes!(withdraw_approval))
}

/// The cards that wait, oldest first.
#[utoipa::path(get, path = "/api/approvals", responses((status = OK, body = Vec<Card>)))]
async fn list_cards(State(app): crate::State) -> Answer<Vec<Card>> {
    Ok(Json(app.kitbag.blocking(|kitbag| kitbag.list_cards()).await))
}

/// Answers a card.
#[utoipa::path(
    post,
    path = "/api/approvals/{id}/resolve",
    params(("id" = String, Path)),
    request_body = Verdict,
    responses((status = OK, body = Done))
)]
async fn resolve_card(State(app): crate::State, Path(id): Path<CardId>, Body(verdict): Body<Verdict>) -> Answer<Done> {
    done(app.kitbag.resolve_card(id, verdict).await)
}

/// What a bot may do without being asked.
#[utoipa::path(
    get,
    path = "/api/bots/{id}/standing-approvals",
    params(("id" = String, Path)),
    responses((status = OK, body = Vec<StandingApproval>))
)]
async fn list_standing_approvals(State(app): crate::State, Path(id): Path<BotId>) -> Answer<Vec<StandingApproval>> {
    answer(app.kitbag.standing_approvals(&id))
}

/// Withdraws a standing approval.
#[utoipa::path(
    delete,
    path = "/api/bots/{id}/standing-approvals/{approval_id}",
    params(("id" = String, Path), ("approval_id" = String, Path)),
    responses((status = OK, body = Done))
)]
async fn withdraw_approval(State(app): crate::State, Path((id, approval)): Path<(BotId, String)>) -> Answer<Done> {
    done(app.kitbag.blocking(move |kitbag| kitbag.withdraw_approval(&id, &approval)).await)
}
