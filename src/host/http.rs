//! HTTP, as the web platform has it.

use std::rc::Rc;

use futures::future::LocalBoxFuture;
use serde::Serialize;

use super::{Budget, Bytes, Caller, Clock, Host, Work};
use crate::{
    error::Result,
    json::pairs_as_object,
    settings::{Secrets, Setting, Variables},
};

/// Names are lower case.
pub type Headers = Vec<(String, String)>;

pub fn header<'a>(headers: &'a Headers, name: &str) -> Option<&'a str> {
    let found = headers.iter().find(|(key, _)| key == name);
    found.map(|(_, value)| value.as_str())
}

/// Its body reaches JavaScript beside the rest, which spares escaping it.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "RequestHead"))]
pub struct Request {
    pub method: &'static str,
    pub url: String,
    #[serde(serialize_with = "pairs_as_object")]
    #[cfg_attr(test, ts(type = "Record<string, string>"))]
    pub headers: Headers,
    #[serde(skip)]
    pub body: Option<String>,
    pub mode: Mode,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Mode {
    /// A redirect comes back as the response.
    Manual,
    /// The platform follows redirects, and would pass custom headers on to any origin.
    Follow,
    /// A page's `no-cors`: it succeeds if the server answers at all, but shows nothing.
    Opaque,
}

pub struct Response {
    /// 0 for a redirect that a browser will not show.
    pub status: u16,
    pub url: String,
    pub headers: Headers,
    pub body: Bytes,
}

/// What a Worker's `env` may hold that takes requests in place of the network.
#[derive(Clone, Copy)]
pub enum Binding {
    Ai,
    Service,
}

pub trait Http {
    /// A failure's `delivery` is `NotRun` only if the host knows that nothing was sent.
    fn fetch(&self, request: &Request) -> Work<'static, Response>;

    /// For a host that holds requests back. Resolves when one would leave at once, to the context
    /// in which to send it.
    fn turn(&self) -> Option<LocalBoxFuture<'static, Caller>> {
        None
    }

    /// This host, but with all requests going to the binding `name`. `None` if there is no such
    /// binding.
    fn bound(&self, _name: &str, _kind: Binding) -> Option<Rc<dyn Host>> {
        None
    }

    /// The memory that all replies in flight share, if the host sets a bound.
    fn budget(&self) -> Option<Budget>;

    /// The origin that CORS judges, in a browser.
    fn page_origin(&self) -> Option<String>;
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        header(&self.headers, name)
    }

    pub fn is_ok(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn is_event_stream(&self) -> bool {
        let media_type = self
            .header("content-type")
            .and_then(|value| value.split(';').next());
        media_type
            .is_some_and(|media_type| media_type.trim().eq_ignore_ascii_case("text/event-stream"))
    }

    /// `Retry-After` in milliseconds from now (RFC 9110, 10.2.3).
    pub fn retry_after(&self, clock: &dyn Clock) -> Option<u64> {
        let value = self.header("retry-after")?.trim();
        if let Some(seconds) = crate::text::parse_float(value) {
            return Some((seconds * 1000.0) as u64);
        }
        Some(clock.parse_date(value)?.saturating_sub(clock.now()))
    }
}

/// Whether `text` can be a header's name (RFC 9110, 5.6.2).
pub fn is_token(text: &str) -> bool {
    !text.is_empty()
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
}

/// Checked here because `fetch` would refuse a bad header with a message that quotes its value.
pub fn headers_setting(setting: &Setting, variables: &Variables) -> Result<Headers> {
    read_headers(setting, &variables.secrets, &|value| {
        value.expanded(variables)
    })
}

pub fn read_headers(
    setting: &Setting,
    secrets: &Secrets,
    text_of: &dyn Fn(&Setting) -> Result<Option<String>>,
) -> Result<Headers> {
    let mut headers = Headers::new();
    for (name, setting) in setting.entries()? {
        let value = text_of(&setting)?.unwrap_or_default().trim().to_owned();
        if !is_token(&name) {
            return Err(setting.mistake("is not a valid header name"));
        }
        if !value
            .bytes()
            .all(|byte| matches!(byte, b' '..=b'~' | b'\t'))
        {
            return Err(setting.mistake("has a line break or a character outside ASCII"));
        }
        secrets.add_if_credential(&name, &value);
        headers.push((name.to_ascii_lowercase(), value));
    }
    Ok(headers)
}
