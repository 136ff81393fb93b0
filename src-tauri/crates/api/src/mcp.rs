//! The gateway over streamable HTTP.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{
    body::Body,
    extract::Request,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream};
use http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use kitbag_core::{Kind, Kitbag, Problem, gateway::Session};
use kitbag_mcp::{ErrorCode, MAX_MESSAGE_BYTES, Message, Outbox, Packet, RpcError, headers::SESSION};
use tokio::time::sleep;

use crate::{
    App, guard,
    wire::{Failure, read_body},
};

/// Well under the time after which clients and proxies give up on a silent response.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
const EVENT_STREAM: &str = "text/event-stream";

/// The work of one POST. It ends in a status and, unless the bot cancelled or asked nothing, a line.
type Work = BoxFuture<'static, (StatusCode, Option<Bytes>)>;

/// `/mcp`, or `/mcp/<server>`.
pub fn is_endpoint(path: &str) -> bool {
    path == "/mcp" || path.strip_prefix("/mcp/").is_some_and(|server| !server.contains('/'))
}

pub async fn endpoint(app: &App, request: Request) -> Result<Response, Failure> {
    let (http::request::Parts { method, uri, headers, .. }, body) = request.into_parts();
    app.check_source(&headers)?;
    let kitbag = app.kitbag.clone();
    let scope = guard::bearer(&headers).and_then(|token| kitbag.scope_of_token(token));
    let mut scope = scope.ok_or_else(|| guard::unauthorized("Use the token from this bot's page in Kitbag."))?;
    scope.server = uri.path().strip_prefix("/mcp/").filter(|name| !name.is_empty()).map(String::from);
    kitbag.check_scope(&scope)?;
    let session = headers.get(SESSION).map(|id| {
        let session = kitbag.find_session(id.to_str().unwrap_or_default(), &scope);
        session
            .ok_or_else(|| Problem::new(Kind::NotFound, "session_expired", "That session has ended. Start a new one."))
    });
    Ok(match (method, session.transpose()?) {
        (Method::POST, session) => {
            let body = read_body(body, MAX_MESSAGE_BYTES).await?;
            post(kitbag, session.unwrap_or_else(|| Session::new(scope)), &headers, body).await
        }
        (Method::GET, Some(session)) => {
            let notices = Outbox::default();
            let stream = notices.clone();
            let listening = async move { kitbag.listen(&session, &stream).await };
            events(None, listening.map(|()| (StatusCode::OK, None)).boxed(), notices)
        }
        (Method::DELETE, Some(session)) => {
            kitbag.end_session(&session);
            StatusCode::OK.into_response()
        }
        _ => (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "POST")]).into_response(),
    })
}

async fn post(kitbag: Arc<Kitbag>, session: Arc<Session>, headers: &HeaderMap, body: Bytes) -> Response {
    let notices = Outbox::default();
    if !takes_events(headers) {
        notices.close();
    }
    let (stream, mut opened) = (notices.clone(), None);
    let work = match Packet::parse(body) {
        Err(error) => return json(StatusCode::BAD_REQUEST, Some(error.into_response().to_line())),
        Ok(Packet::One(Message::Request(request))) => match kitbag.admit(&session, request, Some(headers)) {
            Err(refusal) => return json(StatusCode::BAD_REQUEST, Some(refusal.to_line())),
            Ok(admitted) => {
                opened = admitted.is_opening().then(|| HeaderValue::from_str(session.id()).ok()).flatten();
                let is_modern = admitted.is_modern();
                let answering = async move {
                    let response = kitbag.answer(&session, admitted, &stream).await;
                    let error = response.as_ref().and_then(|response| response.outcome.as_ref().err());
                    (
                        error.filter(|_| is_modern).map_or(StatusCode::OK, status_of),
                        response.map(|response| response.to_line()),
                    )
                };
                answering.boxed()
            }
        },
        Ok(packet) => async move { (StatusCode::OK, kitbag.receive(&session, packet, &stream).await) }.boxed(),
    };
    let mut response = respond(work, notices).await;
    response.headers_mut().extend(opened.map(|id| (SESSION, id)));
    response
}

fn takes_events(headers: &HeaderMap) -> bool {
    headers
        .get_all(header::ACCEPT)
        .iter()
        .any(|accepted| accepted.to_str().is_ok_and(|types| types.contains(EVENT_STREAM)))
}

fn status_of(error: &RpcError) -> StatusCode {
    match error {
        _ if error.is(ErrorCode::METHOD_NOT_FOUND) => StatusCode::NOT_FOUND,
        _ if error.is(ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY) => StatusCode::BAD_REQUEST,
        _ => StatusCode::OK,
    }
}

/// Plain JSON, which is cheaper at both ends, unless there is something to say before the answer.
async fn respond(mut work: Work, notices: Outbox) -> Response {
    let first = tokio::select! {
        biased;
        (status, line) = &mut work => match notices.is_empty() {
            true => return json(status, line),
            false => return events(None, std::future::ready((status, line)).boxed(), notices),
        },
        Some(line) = notices.next() => Some(line),
        () = sleep(KEEP_ALIVE), if !notices.is_closed() => None,
    };
    events(first, work, notices)
}

fn json(status: StatusCode, line: Option<Bytes>) -> Response {
    match line {
        Some(line) => {
            (status, [(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))], line).into_response()
        }
        None => StatusCode::ACCEPTED.into_response(),
    }
}

/// Streams the notices, then the answer. The stream owns the work, so a bot that hangs up cancels it.
fn events(first: Option<Bytes>, work: Work, notices: Outbox) -> Response {
    let rest = stream::unfold((Some(work), notices), async |(mut work, notices)| {
        let line = loop {
            let Some(running) = &mut work else { break Some(notices.try_next()?) };
            tokio::select! {
                biased;
                line = notices.next() => break Some(line?),
                (_, answer) = running => {
                    answer.map(|answer| notices.send(answer));
                    work = None;
                }
                () = sleep(KEEP_ALIVE) => break None,
            }
        };
        Some((line, (work, notices)))
    });
    let frames = stream::iter([first]).chain(rest).flat_map(|line| {
        stream::iter(match line {
            Some(line) => vec![Bytes::from_static(b"event: message\ndata: "), line, Bytes::from_static(b"\n")],
            None => vec![Bytes::from_static(b": alive\n\n")],
        })
    });
    let headers = [("content-type", EVENT_STREAM), ("cache-control", "no-cache"), ("x-accel-buffering", "no")];
    (headers, Body::from_stream(frames.map(Ok::<_, Infallible>))).into_response()
}
