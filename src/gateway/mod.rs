//! A hub as one MCP server, in any revision from 2024-11-05 to 2026-07-28. See `docs/gateway.md`.
//!
//! From the outside in:
//!
//! - [`http`] and [`Connection`] are the two transports. They find out who the [`Caller`] is, read a
//!   [`Message`](message::Message), and give it an [`Outlet`](line::Outlet) to answer through.
//! - An [`Exchange`](exchange::Exchange) is one request. It answers from [`tools`], [`prompts`],
//!   [`resources`] and [`listen`], in the form of the caller's [`Era`](request::Era).
//! - [`rounds`] takes a request through its questions. A pre-2026 caller is asked over its
//!   [`Session`](session::Session). A 2026 caller comes back with a signed [`state`].
//! - A [`Line`](line::Line) is the way back to the caller, which the hub is given with each call.
//!
//! Start reading at [`Exchange::answer`](exchange::Exchange::answer).

mod caller;
mod connection;
mod discovery;
mod exchange;
mod failure;
pub mod http;
mod line;
mod listen;
mod logins;
mod message;
mod options;
mod pages;
mod parking;
mod prompts;
mod request;
mod resources;
mod rounds;
mod session;
mod state;
mod tools;

use std::{cell::Cell, rc::Rc};

pub use caller::{Caller, Delegate, Use};
pub use connection::Connection;
pub use options::Options;

use self::{parking::Parking, session::Sessions};
use crate::{
    host::{Host, OnDrop, Signal},
    mcp::Party,
};

/// How long a person has for an answer.
const ANSWER_MS: u64 = 600_000;

/// What all callers share. It holds no hub, since each of them brings their own view.
pub struct Gateway {
    host: Rc<dyn Host>,
    pub options: Options,
    sessions: Sessions,
    parking: Parking,
    open_requests: Cell<usize>,
    parties: Cell<u64>,
    closed: Signal,
}

impl Gateway {
    pub fn new(host: Rc<dyn Host>, options: Options) -> Rc<Self> {
        Rc::new(Self {
            host,
            options,
            sessions: Sessions::default(),
            parking: Parking::default(),
            open_requests: Cell::default(),
            parties: Cell::default(),
            closed: Signal::default(),
        })
    }

    /// Ends its streams, its sessions and the calls in flight. The hub stays open.
    pub fn close(&self) {
        self.closed.raise();
        self.sessions.end_all();
    }

    /// Whether one request can leave anything in memory for the next. In a Worker none can.
    fn remembers(&self) -> bool {
        !self.host.is_request_scoped()
    }

    fn new_party(&self) -> Party {
        self.parties.set(self.parties.get() + 1);
        Party(self.parties.get())
    }

    /// Counts a request until the guard is dropped, or gives `None` if it is one too many. A Worker
    /// may abandon a request without dropping anything, so none counts there.
    fn admit(self: &Rc<Self>) -> Option<OnDrop<impl FnOnce() + use<>>> {
        let (gateway, weight) = (self.clone(), usize::from(self.remembers()));
        let open = self.open_requests.get() + weight;
        (open <= self.options.limits.requests).then(|| {
            self.open_requests.set(open);
            OnDrop::new(move || gateway.open_requests.update(|open| open - weight))
        })
    }
}
