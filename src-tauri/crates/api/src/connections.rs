//! Takes each connection, and hands its requests to the gateway, the API or the UI's files.

use std::{convert::Infallible, sync::Arc};

use axum::{Router, body::Body, middleware::from_fn_with_state, response::IntoResponse, serve::Listener};
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use tokio::net::TcpListener;

use crate::{App, guard, links, mcp, pages, routes};

pub async fn accept(mut listener: TcpListener, app: Arc<App>) -> Infallible {
    let router = Router::new()
        .merge(routes::router().layer(from_fn_with_state(app.clone(), guard::person_only)))
        .merge(links::router())
        .fallback(pages::serve)
        .with_state(app.clone());
    loop {
        let (connection, _) = Listener::accept(&mut listener).await;
        let _ = connection.set_nodelay(true);
        let (app, router) = (app.clone(), TowerToHyperService::new(router.clone()));
        tokio::spawn(async move {
            let answer = service_fn(|request: http::Request<_>| async {
                // The gateway comes before the router, whose layers would cost a call as much as all its checks.
                match mcp::is_endpoint(request.uri().path()) {
                    true => Ok(mcp::endpoint(&app, request.map(Body::new)).await.into_response()),
                    false => Box::pin(router.call(request)).await,
                }
            });
            let _ = http1::Builder::new().serve_connection(TokioIo::new(connection), answer).with_upgrades().await;
        });
    }
}
