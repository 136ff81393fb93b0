//! The API's routes, from which its OpenAPI description is made.

mod activity;
mod approvals;
mod apps;
mod bots;
mod bundles;
mod chat;
mod deletions;
mod events;
mod registry;
mod repairs;
mod runtimes;
mod sandbox;
mod servers;
mod signin;
mod status;
mod tiles;

use std::sync::Arc;

use axum::{
    Router,
    routing::{any, get},
};
use kitbag_core::Problem;
use utoipa::{
    OpenApi,
    openapi::{
        Content, Ref, ResponseBuilder,
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};
use utoipa_axum::router::OpenApiRouter;

use crate::{App, bridge, wire::Failure};

type Routes = OpenApiRouter<Arc<App>>;

#[derive(OpenApi)]
#[openapi(info(title = "Kitbag", description = "See mcp-api.md."), components(schemas(Problem)), security(("token" = [])))]
struct Description;

fn parts() -> impl Iterator<Item = Routes> {
    let parts = [
        servers::routes,
        sandbox::routes,
        signin::routes,
        repairs::routes,
        registry::routes,
        tiles::routes,
        bundles::routes,
        runtimes::routes,
        bots::routes,
        apps::routes,
        chat::routes,
        deletions::routes,
        approvals::routes,
        activity::routes,
        events::routes,
        status::routes,
    ];
    parts.into_iter().map(|part| part())
}

pub(crate) fn router() -> Router<Arc<App>> {
    let unknown = async || Failure(Problem::not_found("route"));
    // Each part's description is dropped at once: together they would be most of Kitbag's memory.
    parts()
        .fold(Router::new(), Router::merge)
        .route("/api/bots/{id}/bridge", get(bridge::upgrade))
        .route("/api/{*rest}", any(unknown))
        .method_not_allowed_fallback(unknown)
}

pub fn openapi() -> String {
    let mut description = parts().fold(Routes::with_openapi(Description::openapi()), Routes::merge).into_openapi();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", bearer);
    let problem = Content::new(Some(Ref::from_schema_name("Problem")));
    let failure = ResponseBuilder::new().description("What went wrong").content("application/json", problem).build();
    for path in description.paths.paths.values_mut() {
        for operation in [&mut path.get, &mut path.post, &mut path.put, &mut path.delete].into_iter().flatten() {
            operation.responses.responses.insert("default".to_owned(), failure.clone().into());
        }
    }
    description.to_pretty_json().expect("the description is JSON")
}
