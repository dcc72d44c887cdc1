//! Streamable HTTP, as a server.
//!
//! [`Gateway::serve`] checks where a request comes from ([`guard`]) and who sent it ([`sign_in`]).
//! [`messages`] then has the protocol's three methods, and an [`Outbox`](outbox::Outbox) turns what an
//! exchange sends into a reply.

mod guard;
mod messages;
mod mirrors;
mod outbox;
mod reply;
mod sign_in;

use std::rc::Rc;

pub use reply::{Body, Reply};
pub use sign_in::METADATA_PATH;

pub use super::logins::CALLBACK_PATH;
use super::{Gateway, caller::Caller};
use crate::host::{Headers, Url, Work, header};

const METHODS: &str = "GET, POST, DELETE";

/// A request without its body.
pub struct Head {
    pub method: String,
    pub url: Url,
    pub headers: Headers,
}

impl Head {
    fn header(&self, name: &str) -> Option<&str> {
        header(&self.headers, name)
    }
}

/// The parts of a request that its runtime has, and that are asked for only when they are needed.
pub trait Visit {
    /// Fails with `unauthorized` for someone who is not signed in.
    fn identify(&self) -> Work<'_, Caller>;
    /// Fails with `body_too_large` as soon as there is more than `limit` bytes.
    fn body(&self, limit: usize) -> Work<'_, String>;
}

impl Gateway {
    /// Dropping the future, or the body of its reply, says that the caller has gone.
    pub async fn serve(self: &Rc<Self>, head: Head, visit: &dyn Visit) -> Reply {
        if let Err(refusal) = self.check_host(&head) {
            return refusal;
        }
        if head.url.path().starts_with("/.well-known/") {
            return self.serve_metadata(&head);
        }
        let page = match self.check_origin(&head) {
            Ok(page) => page.map(String::from),
            Err(refusal) => return refusal,
        };
        let reply = match head.method.as_str() {
            "OPTIONS" => guard::preflight(&head),
            "GET" if head.url.path().ends_with(CALLBACK_PATH) => {
                self.serve_callback(&head, visit).await
            }
            _ => self.serve_caller(head, visit).await,
        };
        guard::allowing(reply, page)
    }

    async fn serve_caller(self: &Rc<Self>, head: Head, visit: &dyn Visit) -> Reply {
        let caller = match visit.identify().await {
            _ if self.closed.is_raised() => return Reply::refusal(503, "the gateway has closed"),
            Ok(caller) => caller,
            Err(error) => return self.turn_away(&head, &error),
        };
        let reply = match head.method.as_str() {
            "POST" => self.post(head, caller, visit).await,
            "GET" => self.open_stream(&head, &caller),
            "DELETE" => self.end_session(&head, &caller),
            _ => Err(Reply::refusal(405, "the method is not allowed").with("allow", METHODS)),
        };
        reply.unwrap_or_else(|refusal| refusal)
    }

    /// The gateway's address, as the caller has it.
    fn endpoint(&self, head: &Head) -> String {
        let url = self.options.url.as_ref().unwrap_or(&head.url);
        [&url.origin, url.path()].concat()
    }
}
