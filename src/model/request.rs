//! Posting to a model API: retries, timeouts and error bodies, which are alike for all providers.

use super::Model;
use crate::{
    error::{Error, Result, excerpt},
    host::{Mode, Reading, Request, Response, backoff, timeout},
    json::Json,
};

const MAX_TRIES: u64 = 3;
const FIRST_BACKOFF_MS: u64 = 500;
const LONGEST_RETRY_AFTER_MS: u64 = 60_000;
const MAX_ERROR_BYTES: usize = 64 << 10;
pub const MAX_REPLY_BYTES: usize = 32 << 20;

impl Model {
    pub(super) async fn post(&self, path: &str, body: &Json) -> Result<Response> {
        let (base, query) =
            self.base_url.href.split_at(self.base_url.href.find('?').unwrap_or(self.base_url.href.len()));
        let url = format!("{}{path}{query}", base.trim_end_matches('/').trim_end_matches(path));
        let mut headers = self.headers.clone();
        headers.push(("content-type".into(), "application/json".into()));
        let request = Request { method: "POST", url, headers, body: Some(body.text().into()), mode: Mode::Manual };
        let mut tries = 1;
        loop {
            let error = match self.in_time(self.host.fetch(request.clone())).await {
                Ok(response) if response.is_ok() => return Ok(response),
                Ok(response) => self.refusal(response).await,
                Err(error) => error,
            };
            let wait =
                error.retry_after.filter(|wait| tries < MAX_TRIES && *wait <= LONGEST_RETRY_AFTER_MS).ok_or(error)?;
            self.host.sleep(wait.max(backoff(&*self.host, FIRST_BACKOFF_MS, tries))).await;
            tries += 1;
        }
    }

    pub(super) async fn in_time<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let ms = self.timeout_ms;
        timeout(&*self.host, ms, work)
            .await
            .ok_or_else(|| error!(Timeout, "timed out after {ms} ms of silence (model.timeoutMs)"))?
    }

    async fn refusal(&self, response: Response) -> Error {
        let (status, retry_after) = (response.status, response.retry_after(&*self.host));
        let body =
            self.in_time(Reading::new(&self.host, response.body, MAX_ERROR_BYTES).text()).await.unwrap_or_default();
        let said = Json::parse(body.as_str()).ok().and_then(|json| json.fields().get("error"));
        let mut error = self.reported(&said.unwrap_or_else(|| Json::of(&body)));
        error.status = Some(status);
        error.retry_after = matches!(status, 408 | 409 | 429 | 500..).then(|| retry_after.unwrap_or(0));
        error.within(&format!("{} answered HTTP {status}", self.base_url.origin))
    }

    /// An `error` member, from a body or from inside a stream.
    pub(super) fn reported(&self, error: &Json) -> Error {
        let message = error.fields().string("message").unwrap_or_else(|| error.plain());
        error!(ModelError, "{}", excerpt(&self.secrets.hide(&message)))
    }
}
