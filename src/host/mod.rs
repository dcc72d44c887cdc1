//! What the core asks of the outside, as small traits, and the helpers that need nothing more.
//!
//! Start at [`Host`], which joins the traits. `web::WebHost` implements it on web APIs, and
//! `tests/simulation` on a virtual clock. A [`Store`] stands apart, since the app chooses it.
//! [`Reading`] reads a body within a cap, and [`race`] and [`Signal`] wait without a runtime.
//!
//! Dropping a future or a stream that a host gave out cancels the work behind it. Nothing here is
//! `Send`, since JavaScript's objects are not.

mod body;
mod caller;
pub(crate) mod form;
mod http;
mod process;
pub(crate) mod relay;
#[cfg(feature = "graphs")]
mod sandbox;
mod store;
mod trace;
mod url;
mod wait;

use std::rc::Rc;

use futures::{future::LocalBoxFuture, stream::LocalBoxStream};
use serde::Deserialize;

pub use body::{Budget, Event, EventStream, Reading};
pub use caller::{AsyncContext, Caller};
pub use http::{Binding, Headers, Http, Mode, Request, Response};
pub(crate) use http::{header, headers_setting, is_token, read_headers};
pub use process::{Command, Folders, Pipes, Process};
pub use relay::Relay;
#[cfg(feature = "graphs")]
pub use sandbox::{Advance, Cue, Sandbox, Script, ScriptCall, ScriptEnd};
pub use store::{Change, Store};
pub(crate) use trace::Span;
pub use trace::{Trace, Tracing};
pub(crate) use url::url_setting;
pub use url::{Reach, Url, Urls};
pub(crate) use wait::{Notify, SingleFlight, backoff, side_by_side, timeout};
pub use wait::{OnDrop, Signal, Work, race};

use crate::{
    digest::hex,
    error::Result,
    json::{Json, Object},
};

typescript!(
    "host.ts",
    [
        Request, Mode, Url, Verdict, Command, Folders, Advance, ScriptCall, ScriptEnd
    ]
);

/// Pieces of a body or a pipe, as they arrive.
pub type Bytes = LocalBoxStream<'static, Result<Vec<u8>>>;

/// A function of the app's, given who asks (`server` and `user`) and what.
pub type Handler = Rc<dyn Fn(Object, Json) -> Work<'static, Json>>;

pub trait Clock {
    /// Milliseconds since 1970.
    fn now(&self) -> u64;
    /// An HTTP or ISO date, in the same unit.
    fn parse_date(&self, date: &str) -> Option<u64>;
    fn sleep(&self, ms: u64) -> LocalBoxFuture<'static, ()>;
    /// The first time of a cron line that is later than `after`. Fails for a bad line or zone.
    #[cfg(feature = "graphs")]
    fn next_cron_time(&self, line: &str, timezone: &str, after: u64) -> Work<'static, Option<u64>>;
}

pub trait Random {
    /// Fills `bytes` from a source fit for secrets.
    fn fill(&self, bytes: &mut [u8]);
}

pub trait Signing {
    /// A private JWK for ES256.
    fn generate_key(&self) -> Work<'static, Json>;
    /// `key` is a JWK or a PKCS #8 PEM that fits the header's `alg`.
    fn sign_jwt(&self, key: &str, header: Object, claims: Object) -> Work<'static, String>;
}

pub trait Tasks {
    /// Runs `task` in the background, for the present caller.
    fn spawn(&self, task: LocalBoxFuture<'static, ()>);

    /// Runs a `task` that serves every caller, and so must not see the context of the one who
    /// happened to start it.
    fn spawn_shared(&self, task: LocalBoxFuture<'static, ()>) {
        self.spawn(task);
    }

    /// The async context of the code that is running.
    fn caller(&self) -> Caller {
        Caller::default()
    }

    /// True in Workers, where a stream dies with the request that opened it and so cannot be
    /// shared.
    fn is_request_scoped(&self) -> bool;
}

/// What a schema says of a value.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Verdict {
    Valid,
    Invalid(String),
    /// The schema is broken or too costly to apply.
    Unusable(String),
}

pub trait Schemas {
    /// Applies a schema that the app wrote, with no bound on the time that its patterns take. A
    /// server's schema goes to `schema::check` instead. A `trusted` schema is a restriction in the
    /// config, so a keyword that is not understood makes it unusable.
    fn validate(&self, schema: &Json, value: &Json, trusted: bool) -> Verdict;
}

/// All that the core needs of the runtime that it is in.
pub trait Host: Http + Urls + Clock + Random + Signing + Tasks + Schemas + Pipes + Tracing {}

impl<T: Http + Urls + Clock + Random + Signing + Tasks + Schemas + Pipes + Tracing> Host for T {}

pub(crate) fn random_id(random: &dyn Random) -> String {
    let mut bytes = [0; 12];
    random.fill(&mut bytes);
    hex(&bytes)
}
