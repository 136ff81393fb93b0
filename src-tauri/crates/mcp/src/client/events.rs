//! Reads HTTP responses, whole or as server-sent events, within the message limit.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use bytes::Bytes;
use futures_util::{StreamExt, stream::BoxStream};
use http::header::CONTENT_TYPE;
use sse_stream::{Sse, SseByteStream};

use super::Error;
use crate::MAX_MESSAGE_BYTES;

/// Room for an event's field names, and for the start of the next one in the same chunk.
const FRAMING: usize = 1 << 20;

pub(super) fn is_event_stream(response: &reqwest::Response) -> bool {
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    kind.is_some_and(|kind| kind.to_ascii_lowercase().starts_with("text/event-stream"))
}

pub(super) async fn read_body(response: reqwest::Response) -> Result<Bytes, Error> {
    kitbag_net::read_body(response, MAX_MESSAGE_BYTES).await?.map(Bytes::from).ok_or(Error::TooLarge)
}

/// Where to pick a stream up again, and how long to wait first.
#[derive(Clone, Default)]
pub(super) struct Bookmark {
    pub last_id: Option<String>,
    pub retry: Option<Duration>,
}

pub(super) struct Events {
    stream: SseByteStream<BoxStream<'static, Result<Bytes, Error>>>,
    unparsed_bytes: Arc<AtomicUsize>,
}

impl Events {
    pub fn new(response: reqwest::Response) -> Self {
        let unparsed_bytes = Arc::new(AtomicUsize::new(0));
        let counter = unparsed_bytes.clone();
        let chunks = response.bytes_stream().map(move |chunk| {
            let chunk = chunk?;
            let is_within_limit = counter.fetch_add(chunk.len(), Relaxed) <= MAX_MESSAGE_BYTES + FRAMING;
            is_within_limit.then_some(chunk).ok_or(Error::TooLarge)
        });
        Self { stream: SseByteStream::new(chunks.boxed()), unparsed_bytes }
    }

    /// The name and data of the next event that has data. The stream's end is an error, as nobody reads that far on
    /// purpose.
    pub async fn next(&mut self, bookmark: &mut Bookmark) -> Result<(Option<String>, Bytes), Error> {
        loop {
            let event = self.stream.next().await;
            let is_over_limit = self.unparsed_bytes.swap(0, Relaxed) > MAX_MESSAGE_BYTES;
            let Some(Ok(Sse { event, data, id, retry })) = event else {
                return Err(if is_over_limit { Error::TooLarge } else { Error::Disconnected });
            };
            bookmark.last_id = id.or(bookmark.last_id.take());
            bookmark.retry = retry.map(Duration::from_millis).or(bookmark.retry);
            match data {
                Some(data) if data.len() > MAX_MESSAGE_BYTES => return Err(Error::TooLarge),
                Some(data) if !data.is_empty() => return Ok((event, data.into())),
                _ => {}
            }
        }
    }
}
