//! The record of calls.

use axum::{
    body::Body,
    extract::State,
    response::{IntoResponse, Response},
};
use futures_util::TryStreamExt;
use http::header::CONTENT_TYPE;
use kitbag_core::activity::{ActivityPage, Call, CallCounts, CallFilter, ExportFormat, Paging};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{Routes, apps::SavedExport};
use crate::wire::{Answer, Done, Path, Query, answer, done};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ExportQuery {
    #[param(inline)]
    format: ExportFormat,
}

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(search_activity))
        .routes(routes!(count_activity))
        .routes(routes!(export_activity, save_activity))
        .routes(routes!(allow_next_time))
}

/// Recorded calls, newest first.
#[utoipa::path(get, path = "/api/activity", params(CallFilter, Paging), responses((status = OK, body = ActivityPage)))]
async fn search_activity(
    State(app): crate::State,
    Query(filter): Query<CallFilter>,
    Query(paging): Query<Paging>,
) -> Answer<ActivityPage> {
    answer(app.kitbag.blocking(move |kitbag| kitbag.activity.search(&filter, paging)).await)
}

/// Calls and failures over time.
#[utoipa::path(get, path = "/api/activity/counts", params(CallFilter), responses((status = OK, body = CallCounts)))]
async fn count_activity(State(app): crate::State, Query(filter): Query<CallFilter>) -> Answer<CallCounts> {
    answer(app.kitbag.blocking(move |kitbag| kitbag.activity.counts(&filter)).await)
}

/// Every such call, newest first. If the record cannot be read to its end, the answer breaks off.
#[utoipa::path(
    get,
    path = "/api/activity/export",
    params(ExportQuery, CallFilter),
    responses((status = OK, content((Vec<Call> = "application/json"), (String = "text/csv"))))
)]
async fn export_activity(
    State(app): crate::State,
    Query(ExportQuery { format }): Query<ExportQuery>,
    Query(filter): Query<CallFilter>,
) -> Response {
    let content_type = match format {
        ExportFormat::Csv => "text/csv; charset=utf-8",
        ExportFormat::Json => "application/json",
    };
    let pieces = app.kitbag.activity.export(filter, format).map_err(|problem| problem.error);
    ([(CONTENT_TYPE, content_type)], Body::from_stream(pieces)).into_response()
}

/// Saves the same as a new file in the Downloads folder.
#[utoipa::path(
    post,
    path = "/api/activity/export",
    params(ExportQuery, CallFilter),
    responses((status = OK, body = SavedExport))
)]
async fn save_activity(
    State(app): crate::State,
    Query(ExportQuery { format }): Query<ExportQuery>,
    Query(filter): Query<CallFilter>,
) -> Answer<SavedExport> {
    let file = app.kitbag.blocking(move |kitbag| kitbag.activity.save_export(filter, format)).await;
    answer(file.map(|file| SavedExport { file: file.display().to_string() }))
}

/// Lets a missed call run unasked, once, the next time that it is made with the same arguments.
#[utoipa::path(
    post,
    path = "/api/activity/{id}/allow-next",
    params(("id" = String, Path)),
    responses((status = OK, body = Done))
)]
async fn allow_next_time(State(app): crate::State, Path(id): Path<String>) -> Answer<Done> {
    done(app.kitbag.blocking(move |kitbag| kitbag.allow_next_time(&id)).await)
}
