//! Kitbag itself, and the computer that it runs on.

use std::collections::BTreeMap;

use axum::{Json, extract::State};
use kitbag_core::{
    Problem,
    bots::ModelProvider,
    desktop::Summary,
    folders::{self, Listing},
    home,
    secrets::KeychainStatus,
    servers::Skipped,
    settings::{Settings, SettingsForm},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use crate::wire::{Answer, Body, Done, Query, Whereabouts, answer, done};

#[derive(Serialize, ToSchema)]
struct Status {
    version: &'static str,
    home: String,
    config_file: String,
    /// The project that `folder` is in.
    #[schema(required)]
    project: Option<String>,
    /// Why `mcp.json` as it stands is not in force.
    #[schema(required)]
    config_problem: Option<Problem>,
    skipped: Vec<Skipped>,
    keychain: KeychainStatus,
    gateway_url: String,
    /// The agent CLIs that are on this computer.
    agents: Vec<ModelProvider>,
    /// The program that an app runs for a bridge.
    program: String,
    /// The variables that a bridge needs in order to find this Kitbag.
    #[schema(value_type = BTreeMap<String, String>)]
    bridge_env: BTreeMap<&'static str, String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct FolderQuery {
    /// The home folder, if left out.
    path: Option<String>,
    /// Lists files too.
    files: Option<bool>,
}

#[derive(Serialize, ToSchema)]
struct Link {
    url: String,
}

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_status))
        .routes(routes!(get_summary))
        .routes(routes!(retry_keychain))
        .routes(routes!(get_settings, change_settings))
        .routes(routes!(list_folder))
        .routes(routes!(issue_link))
        .routes(routes!(quit))
}

/// Where Kitbag keeps things, and what is wrong with them.
#[utoipa::path(get, path = "/api/status", params(Whereabouts), responses((status = OK, body = Status)))]
async fn get_status(State(app): crate::State, Query(at): Query<Whereabouts>) -> Answer<Status> {
    let project = at.folder.map(|folder| app.kitbag.project_around(Some(&folder)));
    let own_folder = project.iter().flatten().next().map(|project| project.as_str().to_owned());
    let looking = app
        .kitbag
        .blocking(move |kitbag| (kitbag.config_status(project.as_ref().map(Option::as_ref)), kitbag.keychain_status()));
    let (config, keychain) = looking.await;
    Ok(Json(Status {
        version: env!("CARGO_PKG_VERSION"),
        bridge_env: app.kitbag.home.bridge_env(),
        home: app.kitbag.home.folder().display().to_string(),
        config_file: app.kitbag.home.config_file().display().to_string(),
        project: own_folder,
        config_problem: config.problem,
        skipped: config.skipped,
        keychain: keychain?,
        agents: ModelProvider::installed_agents(),
        gateway_url: app.gateway_url(),
        program: home::program(),
    }))
}

/// What the tray shows.
#[utoipa::path(get, path = "/api/summary", responses((status = OK, body = Summary)))]
async fn get_summary(State(app): crate::State) -> Answer<Summary> {
    Ok(Json(app.kitbag.blocking(|kitbag| kitbag.summary()).await))
}

/// Asks the keychain again, after it was locked or failed.
#[utoipa::path(post, path = "/api/keychain/retry", responses((status = OK, body = Done)))]
async fn retry_keychain(State(app): crate::State) -> Answer<Done> {
    done(app.kitbag.blocking(move |kitbag| kitbag.retry_keychain()).await)
}

/// The settings.
#[utoipa::path(get, path = "/api/settings", responses((status = OK, body = Settings)))]
async fn get_settings(State(app): crate::State) -> Answer<Settings> {
    answer(app.kitbag.blocking(move |kitbag| kitbag.settings()).await)
}

/// Changes the settings that are given.
#[utoipa::path(put, path = "/api/settings", request_body = SettingsForm, responses((status = OK, body = Settings)))]
async fn change_settings(State(app): crate::State, Body(form): Body<SettingsForm>) -> Answer<Settings> {
    answer(app.kitbag.blocking(move |kitbag| kitbag.change_settings(form)).await)
}

/// What is in a folder, for choosing one.
#[utoipa::path(get, path = "/api/folders", params(FolderQuery), responses((status = OK, body = Listing)))]
async fn list_folder(State(app): crate::State, Query(query): Query<FolderQuery>) -> Answer<Listing> {
    answer(app.kitbag.blocking(move |_| folders::list(query.path.as_deref(), query.files.unwrap_or_default())).await)
}

/// A link that opens the UI in a browser, once, within an hour.
#[utoipa::path(post, path = "/api/links", responses((status = OK, body = Link)))]
async fn issue_link(State(app): crate::State) -> Answer<Link> {
    Ok(Json(Link { url: app.links.issue(app.port) }))
}

/// Quits Kitbag and the desktop app once the servers have stopped, which is when the stream of events ends.
#[utoipa::path(post, path = "/api/quit", responses((status = OK, body = Done)))]
async fn quit(State(app): crate::State) -> Answer<Done> {
    app.kitbag.announce_quit();
    app.asked_to_quit.notify_one();
    done(Ok(()))
}
