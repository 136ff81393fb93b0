//! One GET, bounded in time and size.

use std::time::Duration;

use kitbag_net::{Fault, classify};
use reqwest::{
    StatusCode,
    header::{ACCEPT, HeaderMap, LOCATION},
};
use url::Url;

use crate::{Error, ErrorKind, error::Service};

const MAX_REDIRECTS: usize = 3;

pub(crate) struct Get<'a> {
    pub service: Service,
    pub url: &'a Url,
    pub accept: &'static str,
    pub timeout: Duration,
    pub max_bytes: usize,
}

pub(crate) struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// `None` if it is longer than `max_bytes`. Empty unless the request succeeded.
    pub body: Option<Vec<u8>>,
}

impl Get<'_> {
    pub async fn send(self) -> Result<Answer, Error> {
        match tokio::time::timeout(self.timeout, self.exchange()).await {
            Ok(answer) => answer.map_err(|error| self.service.unreached(classify(&error))),
            Err(_) => Err(self.service.unreached(Fault::Timeout)),
        }
    }

    async fn exchange(&self) -> reqwest::Result<Answer> {
        let get = |url: Url| kitbag_net::client().get(url).header(ACCEPT, self.accept).send();
        let mut response = get(self.url.clone()).await?;
        // The shared client leaves 301 and 302 to its caller. GitHub answers so for a renamed repository.
        for _ in 0..MAX_REDIRECTS {
            let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
            let next = location.and_then(|location| response.url().join(location.to_str().ok()?).ok());
            let Some(next) = next.filter(|next| next.origin() == self.url.origin()) else { break };
            response = get(next).await?;
        }
        let (status, headers) = (response.status(), response.headers().clone());
        let body = match status.is_success() {
            true => kitbag_net::read_body(response, self.max_bytes).await?,
            false => Some(Vec::new()),
        };
        Ok(Answer { status, headers, body })
    }
}

/// `base` with more path after it. Each of `segments` is escaped, a slash in it too.
pub(crate) fn under<'a>(base: &Url, segments: impl IntoIterator<Item = &'a str>) -> Result<Url, Error> {
    let mut url = base.clone();
    let not_web = |()| {
        let message = "Kitbag was started with a service address that is not a web address.";
        Error::new(ErrorKind::Invalid, "invalid", message, "Give an address that starts with https://.")
    };
    url.path_segments_mut().map_err(not_web)?.pop_if_empty().extend(segments);
    Ok(url)
}
