//! An HTTP response, for the runtime to send.

use futures::stream::LocalBoxStream;

use crate::{
    error::{Code, Error},
    gateway::{
        failure::{Failure, words_for},
        message::refusal,
    },
    host::Headers,
    json::Json,
    mcp::rpc,
};

pub struct Reply {
    pub status: u16,
    pub headers: Headers,
    pub body: Body,
}

pub enum Body {
    Empty,
    Json(Json),
    Text(String),
    /// Server-sent events, already framed.
    Events(LocalBoxStream<'static, String>),
}

impl Reply {
    pub(super) fn new(status: u16, body: Body) -> Self {
        let own: &[_] = match body {
            Body::Empty => &[],
            Body::Json(_) => &[
                ("content-type", "application/json"),
                ("cache-control", "no-store"),
            ],
            Body::Text(_) => &[
                ("content-type", "text/plain; charset=utf-8"),
                ("cache-control", "no-store"),
                ("x-content-type-options", "nosniff"),
            ],
            Body::Events(_) => &[
                ("content-type", "text/event-stream"),
                ("cache-control", "no-cache, no-transform"),
                ("x-accel-buffering", "no"),
            ],
        };
        let headers = own.iter().map(|&(name, value)| (name.into(), value.into()));
        Self {
            status,
            headers: headers.collect(),
            body,
        }
    }

    #[must_use]
    pub(super) fn with(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// For a request that is turned away before its message is looked at.
    pub(super) fn refusal(status: u16, message: &str) -> Self {
        let failure = Failure::new(rpc::GENERIC_SERVER_ERROR, message);
        Self::new(status, Body::Json(refusal(None, failure)))
    }

    pub(super) fn busy(message: &str) -> Self {
        Self::refusal(503, message).with("retry-after", "1")
    }

    /// For what the runtime failed at.
    pub(super) fn of_error(error: &Error) -> Self {
        let message = &words_for(error);
        match error.code {
            Code::InvalidInput => Self::refusal(400, message),
            Code::Forbidden => Self::refusal(403, message),
            Code::NotFound => Self::refusal(404, message),
            Code::BodyTooLarge => Self::refusal(413, message),
            Code::RateLimited => {
                let seconds = error.retry_after.unwrap_or(1).div_ceil(1000);
                Self::refusal(429, message).with("retry-after", &seconds.to_string())
            }
            Code::HubClosed | Code::Overloaded | Code::Unreachable => {
                Self::busy("the gateway cannot take requests now")
            }
            _ => Self::refusal(500, "the gateway failed"),
        }
    }
}
