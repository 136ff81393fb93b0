//! Linked apps, import and export.

use std::path::PathBuf;

use axum::{Json, extract::State};
use kitbag_core::apps::{App as AppId, AppChange, AppView, Import, ImportForm};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use crate::wire::{Answer, Body, Path, answer};

#[derive(Default, Deserialize, ToSchema)]
#[serde(default)]
struct LinkForm {
    /// The app's settings file, if it is not in the usual place.
    #[schema(value_type = Option<String>)]
    file: Option<PathBuf>,
    /// Changes nothing, and only tells what would happen.
    preview: bool,
}

#[derive(Serialize, ToSchema)]
pub(super) struct SavedExport {
    pub file: String,
}

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_apps))
        .routes(routes!(link_app))
        .routes(routes!(unlink_app))
        .routes(routes!(import_app))
        .routes(routes!(export, save_export))
}

/// The apps that Kitbag can link, whether or not they are on this computer.
#[utoipa::path(get, path = "/api/apps", responses((status = OK, body = Vec<AppView>)))]
async fn list_apps(State(app): crate::State) -> Answer<Vec<AppView>> {
    answer(app.kitbag.blocking(|kitbag| kitbag.list_apps()).await)
}

/// Makes an app a bot, by adding one entry to its settings.
#[utoipa::path(
    post,
    path = "/api/apps/{id}/link",
    params(("id" = AppId, Path)),
    request_body = LinkForm,
    responses((status = OK, body = AppChange))
)]
async fn link_app(State(app): crate::State, Path(id): Path<AppId>, Body(form): Body<LinkForm>) -> Answer<AppChange> {
    answer(app.kitbag.blocking(move |kitbag| kitbag.link_app(id, form.file, form.preview)).await)
}

/// Takes that entry out. The bot stays.
#[utoipa::path(
    post,
    path = "/api/apps/{id}/unlink",
    params(("id" = AppId, Path)),
    request_body = LinkForm,
    responses((status = OK, body = AppChange))
)]
async fn unlink_app(State(app): crate::State, Path(id): Path<AppId>, Body(form): Body<LinkForm>) -> Answer<AppChange> {
    answer(app.kitbag.blocking(move |kitbag| kitbag.unlink_app(id, form.file, form.preview)).await)
}

/// Brings an app's own servers into Kitbag.
#[utoipa::path(
    post,
    path = "/api/apps/{id}/import",
    params(("id" = AppId, Path)),
    request_body = ImportForm,
    responses((status = OK, body = Import))
)]
async fn import_app(State(app): crate::State, Path(id): Path<AppId>, Body(form): Body<ImportForm>) -> Answer<Import> {
    answer(app.kitbag.blocking(move |kitbag| kitbag.import_app(id, &form)).await)
}

/// The user's servers with no secret. Pasted into Kitbag, each secret is a field to fill in.
#[utoipa::path(get, path = "/api/mcp/export", responses((status = OK, body = Object)))]
async fn export(State(app): crate::State) -> Answer<Value> {
    Ok(Json(app.kitbag.blocking(|kitbag| kitbag.export()).await))
}

/// Saves the same as a new file in the Downloads folder.
#[utoipa::path(post, path = "/api/mcp/export", responses((status = OK, body = SavedExport)))]
async fn save_export(State(app): crate::State) -> Answer<SavedExport> {
    let file = app.kitbag.blocking(|kitbag| kitbag.save_export()).await?;
    Ok(Json(SavedExport { file: file.display().to_string() }))
}
