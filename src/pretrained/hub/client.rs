//! The requests that go to the hub. No other code in umapscope uses the network.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use ureq::config::RedirectAuthHeaders;
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, RequestBuilder};

use super::{Variables, is_hash};
use crate::util::error::{Error, Result};

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
const DEFAULT_TIMEOUT_SECONDS: f64 = 10.0;
/// Longer timeouts are cut to a day, so that adding one to the clock cannot overflow.
const MAX_TIMEOUT_SECONDS: f64 = 86_400.0;
const MAX_REDIRECTS: u32 = 10;

/// What the hub says of one file.
pub struct FileMetadata {
    pub commit: String,
    /// The hash of the contents, which names their blob in the cache.
    pub hash: String,
    pub bytes: u64,
}

/// A connection to the hub, for the files of one model.
pub struct Client {
    pub id: String,
    agent: Agent,
    endpoint: String,
    token: Option<String>,
    metadata_timeout: Duration,
}

impl Client {
    /// Sends nothing yet. Fails if `HF_HUB_OFFLINE` forbids going online.
    pub fn new(id: &str, variables: Variables<'_>) -> Result<Self> {
        let text = |name: &str| Some(variables(name)?.to_string_lossy().trim().to_owned());
        let offline = text("HF_HUB_OFFLINE").unwrap_or_default().to_ascii_lowercase();
        if ["1", "on", "true", "yes"].contains(&offline.as_str()) {
            return Err(offline_error(id, "HF_HUB_OFFLINE is set"));
        }
        let timeout = |name: &str| {
            let seconds =
                text(name).and_then(|text| text.parse::<f64>().ok()).filter(|&seconds| seconds > 0.0);
            Duration::from_secs_f64(seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS).min(MAX_TIMEOUT_SECONDS))
        };
        let download_timeout = Some(timeout("HF_HUB_DOWNLOAD_TIMEOUT"));
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but it builds without CMake")]
        let cryptography = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(cryptography))
            .build();
        let config = Agent::config_builder()
            .tls_config(tls)
            .user_agent(concat!("umapscope/", env!("CARGO_PKG_VERSION")))
            .accept_encoding("identity")
            .http_status_as_error(false)
            .max_redirects(MAX_REDIRECTS)
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .timeout_resolve(download_timeout)
            .timeout_connect(download_timeout)
            .timeout_per_read(download_timeout)
            .build();
        Ok(Self {
            id: id.to_owned(),
            agent: config.new_agent(),
            endpoint: text("HF_ENDPOINT")
                .as_deref()
                .unwrap_or(DEFAULT_ENDPOINT)
                .trim_end_matches('/')
                .to_owned(),
            token: text("HF_TOKEN"),
            metadata_timeout: timeout("HF_HUB_ETAG_TIMEOUT"),
        })
    }

    /// Asks for the commit, hash and size of a file. Gives `None` if the hub has no such file.
    pub fn metadata(&self, revision: &str, file: &str) -> Result<Option<FileMetadata>> {
        let mut url = self.url(revision, file);
        for _ in 0..MAX_REDIRECTS {
            let request = self.authorized(self.agent.head(&url));
            let request =
                request.config().max_redirects(0).timeout_global(Some(self.metadata_timeout)).build();
            let response = request.call().map_err(|error| self.network_error(error))?;
            if response.status() == 404 {
                return Ok(None);
            }
            self.check_status(&response)?;
            // A redirect within the hub leads to the answer. A redirect to a file server carries the answer itself.
            match header(&response, "location").filter(|to| to.starts_with('/') && !to.starts_with("//")) {
                Some(path) => url = format!("{}{path}", self.origin()),
                None => {
                    let reason =
                        format!("{} did not give a valid commit, hash and size for {file}", self.endpoint);
                    return parse_metadata(&response).map(Some).ok_or_else(|| self.error(reason));
                }
            }
        }
        Err(self.network_error(ureq::Error::TooManyRedirects))
    }

    /// Passes the contents of a file to `receive`, chunk by chunk. Fails unless they have the size in `metadata`.
    pub fn fetch(
        &self,
        file: &str,
        metadata: &FileMetadata,
        mut receive: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let request = self.authorized(self.agent.get(self.url(&metadata.commit, file)));
        let response = request.call().map_err(|error| self.network_error(error))?;
        self.check_status(&response)?;
        let mut body = response.into_body().into_reader();
        let mut buffer = vec![0; 1 << 16];
        let mut received = 0;
        loop {
            let length = body
                .read(&mut buffer)
                .map_err(|error| self.error(format!("{file} was cut off ({error}); try again")))?;
            received += length as u64;
            if length == 0 || received > metadata.bytes {
                break;
            }
            receive(&buffer[..length])?;
        }
        if received != metadata.bytes {
            return Err(
                self.error(format!("{file} does not have the size that the hub announced; try again"))
            );
        }
        Ok(())
    }

    /// The error for a download that cannot be done.
    pub fn error(&self, reason: impl std::fmt::Display) -> Error {
        download_error(&self.id, reason)
    }

    fn url(&self, revision: &str, file: &str) -> String {
        format!("{}/{}/resolve/{revision}/{file}", self.endpoint, self.id)
    }

    /// The endpoint without its path.
    fn origin(&self) -> &str {
        self.endpoint.match_indices('/').nth(2).map_or(&self.endpoint, |(end, _)| &self.endpoint[..end])
    }

    fn authorized<B>(&self, request: RequestBuilder<B>) -> RequestBuilder<B> {
        match &self.token {
            Some(token) => request.header("authorization", format!("Bearer {token}")),
            None => request,
        }
    }

    fn check_status(&self, response: &Response<Body>) -> Result<()> {
        let status = response.status();
        let answer = format!("{} answered {status}", self.endpoint);
        match status.as_u16() {
            200..=399 => Ok(()),
            401 | 403 => Err(self.error(format!(
                "{answer}; check the model's id, and if the model is private or gated, check HF_TOKEN"
            ))),
            _ => Err(self.error(answer)),
        }
    }

    fn network_error(&self, error: ureq::Error) -> Error {
        offline_error(&self.id, format!("{} cannot be reached ({error})", self.endpoint))
    }
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// Gives `None` unless the commit and the hash are safe to use in paths.
fn parse_metadata(response: &Response<Body>) -> Option<FileMetadata> {
    let commit = header(response, "x-repo-commit")?;
    let etag = header(response, "x-linked-etag").or(header(response, "etag"))?;
    let hash = etag.trim_start_matches("W/").trim_matches('"');
    let own_length = header(response, "content-length").filter(|_| response.status().is_success());
    let bytes = header(response, "x-linked-size").or(own_length)?.parse().ok()?;
    (is_hash(commit) && is_hash(hash)).then(|| FileMetadata {
        commit: commit.into(),
        hash: hash.into(),
        bytes,
    })
}

fn download_error(id: &str, reason: impl std::fmt::Display) -> Error {
    Error::Data(format!("cannot download the model {id}: {reason}"))
}

fn offline_error(id: &str, reason: impl std::fmt::Display) -> Error {
    download_error(
        id,
        format!(
            "{reason}; to work offline, copy the model's files to a folder on this computer, and pass --model FOLDER"
        ),
    )
}
