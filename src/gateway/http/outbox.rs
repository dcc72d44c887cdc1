//! The messages for one HTTP request, which become one JSON body or a stream of events.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use futures::{StreamExt, stream};

use super::{Body, Reply};
use crate::{
    gateway::{Gateway, line::Outlet},
    host::{Notify, OnDrop, Signal, timeout},
    json::Json,
};

/// How long a reply is held back in the hope of one JSON body. Some proxies give up on a silent server.
const PATIENCE_MS: u64 = 2000;
const PING_MS: u64 = 15_000;
/// A Worker learns that its caller has gone only when it writes.
const WORKER_PING_MS: u64 = 500;
/// With more than this unread, notifications are dropped.
const MAX_UNREAD_BYTES: usize = 1 << 20;

pub struct Outbox {
    takes_events: bool,
    unread: RefCell<String>,
    /// The response, with the status that it has if nothing goes before it.
    response: Cell<Option<(u16, Json)>>,
    is_finished: Cell<bool>,
    /// Raised when the caller has gone, or has read everything.
    pub left: Signal,
    changed: Notify,
}

impl Outlet for Outbox {
    fn send(&self, message: Json) -> bool {
        let is_open = self.takes_events && !self.is_finished.get() && !self.left.is_raised();
        if is_open {
            self.unread.borrow_mut().push_str(&event(&message));
            self.changed.wake();
        }
        is_open
    }

    fn offer(&self, message: Json) {
        if self.unread.borrow().len() < MAX_UNREAD_BYTES {
            self.send(message);
        }
    }
}

fn event(message: &Json) -> String {
    ["event: message\ndata: ", &message.line(), "\n\n"].concat()
}

impl Outbox {
    pub fn new(takes_events: bool) -> Rc<Self> {
        Rc::new(Self {
            takes_events,
            unread: RefCell::default(),
            response: Cell::default(),
            is_finished: Cell::default(),
            left: Signal::default(),
            changed: Notify::default(),
        })
    }

    /// A request that was cancelled has no `response`.
    pub fn finish(&self, response: Option<(u16, Json)>) {
        self.response.set(response);
        self.is_finished.set(true);
        self.changed.wake();
    }

    fn has_news(&self) -> bool {
        self.is_finished.get() || !self.unread.borrow().is_empty()
    }

    pub async fn reply(self: Rc<Self>, gateway: &Gateway) -> Reply {
        let leave = OnDrop::new(|| self.left.raise());
        let has_news = || self.has_news();
        let news = self.changed.until(&has_news);
        if self.takes_events {
            timeout(&*gateway.host, PATIENCE_MS, news).await;
        } else {
            news.await;
        }
        if self.unread.borrow().is_empty()
            && let Some((status, response)) = self.response.take()
        {
            return Reply::new(status, Body::Json(response));
        }
        leave.disarm();
        self.clone().stream(gateway)
    }

    pub fn stream(self: Rc<Self>, gateway: &Gateway) -> Reply {
        let ping_ms = if gateway.remembers() {
            PING_MS
        } else {
            WORKER_PING_MS
        };
        let (host, left) = (gateway.host.clone(), self.left.clone());
        let leave = OnDrop::new(move || left.raise());
        // Some servers send no headers until there is a body.
        let first = if self.has_news() {
            None
        } else {
            Some(":\n\n".into())
        };
        let pieces = stream::unfold(Some(leave), move |leave| {
            let (outbox, host) = (self.clone(), host.clone());
            async move {
                let leave = leave?;
                timeout(&*host, ping_ms, outbox.changed.until(&|| outbox.has_news())).await;
                let mut piece = outbox.unread.take();
                piece.extend(outbox.response.take().map(|(_, response)| event(&response)));
                if piece.is_empty() {
                    piece = ":\n\n".into();
                }
                Some((piece, (!outbox.is_finished.get()).then_some(leave)))
            }
        });
        Reply::new(
            200,
            Body::Events(stream::iter(first).chain(pieces).boxed_local()),
        )
    }
}
