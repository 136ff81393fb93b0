//! Fetches a release, checks it, and puts it in place whole or not at all.

use std::{
    fs::{self, File},
    io::{self, BufReader, Seek, Write},
    path::Path,
    time::Duration,
};

use kitbag_net::Fault;
use reqwest::{
    Method, Response,
    header::{CONTENT_LENGTH, LOCATION},
};
use sha2::{Digest, Sha256};
use tokio::time::timeout;
use url::Url;

const MAX_ARCHIVE_BYTES: u64 = 512 << 20;
const MAX_CHECKSUMS_BYTES: u64 = 1 << 20;
const MAX_REDIRECTS: usize = 5;
/// A slow download may take as long as it needs, but not a silent one.
const SILENCE: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub enum DownloadError {
    Network(Fault),
    Status(u16),
    /// It led to an address without encryption, or round in circles.
    Misdirected,
    TooLarge,
    /// Its checksum is another than the published one, or none is published.
    WrongChecksum,
    Disk(io::Error),
}

impl From<reqwest::Error> for DownloadError {
    fn from(cause: reqwest::Error) -> Self {
        Self::Network(kitbag_net::classify(&cause))
    }
}

impl From<tokio::time::error::Elapsed> for DownloadError {
    fn from(_: tokio::time::error::Elapsed) -> Self {
        Self::Network(Fault::Timeout)
    }
}

impl From<io::Error> for DownloadError {
    fn from(cause: io::Error) -> Self {
        Self::Disk(cause)
    }
}

/// An archive and its makers' list of checksums, in one folder on the web.
pub struct Release {
    pub folder: String,
    pub archive: String,
    pub checksums: String,
}

impl Release {
    /// Whether what comes from `url` cannot be changed on its way.
    pub fn is_safe_source(url: &Url) -> bool {
        url.scheme() == "https" || url.scheme() == "http" && kitbag_net::is_loopback(url)
    }

    /// The archive's size in bytes, if the source says.
    pub async fn size(&self) -> Option<u64> {
        announced_size(&self.request(Method::HEAD, &self.archive).await.ok()?)
    }

    /// Makes `target`, by way of a folder in `staging`. `on_progress` gets the bytes so far, and the whole if known.
    pub async fn install(
        &self,
        staging: &Path,
        target: &Path,
        on_progress: impl Fn(u64, Option<u64>),
    ) -> Result<(), DownloadError> {
        let published = self.published_checksum().await?;
        fs::create_dir_all(staging)?;
        let (mut archive, mut digest) = (tempfile::tempfile_in(staging)?, Sha256::new());
        let response = self.request(Method::GET, &self.archive).await?;
        let total = announced_size(&response);
        read_body(response, MAX_ARCHIVE_BYTES, |chunk, received| {
            digest.update(chunk);
            on_progress(received, total);
            archive.write_all(chunk)
        })
        .await?;
        let checksum = crate::hex(&digest.finalize());
        if !checksum.eq_ignore_ascii_case(&published) {
            return Err(DownloadError::WrongChecksum);
        }
        let (unpacked, is_zip) = (tempfile::tempdir_in(staging)?, self.archive.ends_with(".zip"));
        let unpacking =
            tokio::task::spawn_blocking(move || unpack(archive, is_zip, unpacked.path()).map(|()| unpacked));
        let unpacked = unpacking.await.map_err(io::Error::other)??;
        Ok(move_contents(unpacked.path(), target)?)
    }

    async fn published_checksum(&self) -> Result<String, DownloadError> {
        let (response, mut list) = (self.request(Method::GET, &self.checksums).await?, Vec::new());
        read_body(response, MAX_CHECKSUMS_BYTES, |chunk, _| list.write_all(chunk)).await?;
        let list = String::from_utf8_lossy(&list);
        // The format of `sha256sum`, which marks a binary file with `*`.
        let mut entries = list.lines().filter_map(|line| line.split_once(' '));
        let entry = entries.find(|(_, file)| file.trim().trim_start_matches('*') == self.archive);
        Ok(entry.ok_or(DownloadError::WrongChecksum)?.0.to_owned())
    }

    /// Follows redirects itself: GitHub keeps its files at another origin, where the shared client does not go.
    async fn request(&self, method: Method, file: &str) -> Result<Response, DownloadError> {
        let mut next = Url::parse(&format!("{}/{file}", self.folder)).ok();
        for _ in 0..=MAX_REDIRECTS {
            let url = next.filter(Self::is_safe_source).ok_or(DownloadError::Misdirected)?;
            let response = timeout(SILENCE, kitbag_net::client().request(method.clone(), url).send()).await??;
            match response.status() {
                status if status.is_success() => return Ok(response),
                status if !status.is_redirection() => return Err(DownloadError::Status(status.as_u16())),
                _ => next = response.headers().get(LOCATION).and_then(|to| response.url().join(to.to_str().ok()?).ok()),
            }
        }
        Err(DownloadError::Misdirected)
    }
}

fn announced_size(response: &Response) -> Option<u64> {
    response.headers().get(CONTENT_LENGTH)?.to_str().ok()?.parse().ok()
}

async fn read_body(
    mut response: Response,
    limit: u64,
    mut keep: impl FnMut(&[u8], u64) -> io::Result<()>,
) -> Result<(), DownloadError> {
    let (announced, mut received) = (announced_size(&response).unwrap_or_default(), 0);
    while let Some(chunk) = timeout(SILENCE, response.chunk()).await?? {
        received += chunk.len() as u64;
        if received.max(announced) > limit {
            return Err(DownloadError::TooLarge);
        }
        keep(&chunk, received)?;
    }
    Ok(())
}

/// Both libraries refuse to write outside `folder`.
fn unpack(mut archive: File, is_zip: bool, folder: &Path) -> io::Result<()> {
    archive.rewind()?;
    if is_zip {
        Ok(zip::ZipArchive::new(BufReader::new(archive))?.extract(folder)?)
    } else {
        tar::Archive::new(flate2::read::GzDecoder::new(archive)).unpack(folder)
    }
}

/// Every archive but uv's for Windows wraps its contents in one folder.
fn move_contents(unpacked: &Path, target: &Path) -> io::Result<()> {
    let entries = fs::read_dir(unpacked)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    // Only a copy that no longer runs is ever replaced.
    if target.exists() {
        fs::remove_dir_all(target)?;
    }
    match entries.as_slice() {
        [wrapper] if wrapper.is_dir() => fs::rename(wrapper, target),
        _ => fs::rename(unpacked, target),
    }
}
