//! What the core asks of the outside. Nothing here is `Send`, since JavaScript's objects are not.
//!
//! Dropping a future or a stream that a host gave out cancels the work behind it.

mod body;
mod http;
mod store;
mod wait;

use futures::{future::LocalBoxFuture, stream::LocalBoxStream};

pub use body::{Budget, Event, EventStream, Reading};
pub use http::{Headers, Http, Request, Response, Url, Urls};
pub(crate) use http::{headers_setting, is_token, url_setting};
pub use store::{Change, Store};
pub(crate) use wait::{Flight, Notify, OnDrop, backoff, race, side_by_side, timeout};
pub use wait::{Signal, Work};

use crate::{digest::hex, error::Result, json::Json};

/// Pieces of a body or a pipe, as they arrive.
pub type Bytes = LocalBoxStream<'static, Result<Vec<u8>>>;

pub trait Clock {
    /// Milliseconds since 1970.
    fn now(&self) -> u64;
    /// An HTTP date, in the same unit.
    fn parse_date(&self, date: &str) -> Option<u64>;
    fn sleep(&self, ms: u64) -> LocalBoxFuture<'static, ()>;
}

pub trait Random {
    /// Fills `bytes` from a source fit for secrets.
    fn fill(&self, bytes: &mut [u8]);
}

pub trait Tasks {
    /// Runs `task` in the background.
    fn spawn(&self, task: LocalBoxFuture<'static, ()>);

    /// True in Workers, where a stream dies with the request that opened it and so cannot be shared.
    fn is_request_scoped(&self) -> bool;
}

pub enum Verdict {
    Valid,
    Invalid(String),
    /// The schema is broken or too costly to apply.
    Unusable(String),
}

pub trait Schemas {
    fn validate(&self, schema: &Json, value: &Json) -> Verdict;
}

#[derive(Clone)]
pub struct Command {
    pub program: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub cwd: Option<String>,
}

/// A child process. Dropping it ends the process and all that it started.
pub trait Process {
    fn write(&self, text: &str);
    /// Standard output. When the process ends, the last item is an error that says how.
    fn output(&self) -> Bytes;
    /// Resolves when the process is gone.
    fn stop(&self) -> LocalBoxFuture<'static, ()>;
}

pub trait Pipes {
    fn start(&self, command: &Command) -> Result<Box<dyn Process>>;
}

pub trait Host: Http + Urls + Clock + Random + Tasks + Schemas + Pipes {}

impl<T: Http + Urls + Clock + Random + Tasks + Schemas + Pipes> Host for T {}

pub(crate) fn random_id(random: &dyn Random) -> String {
    let mut bytes = [0; 12];
    random.fill(&mut bytes);
    hex(&bytes)
}
