//! Whom a server's request or log is meant for.
//!
//! One that comes in the reply to a request is about that request. One on a stream that all calls
//! share does not say, and so goes to a requester only if it cannot be about anyone else's call.

use std::rc::Rc;

use super::{Link, Waiter};
use crate::mcp::requester::{Party, Requester};

/// How long a call that was given up may still make its server speak.
const LINGER_MS: u64 = 5000;

pub enum Addressee {
    App,
    Requester(Rc<dyn Requester>),
    Unknown,
}

/// A call that nobody waits for any more.
pub struct Abandoned {
    /// `None` for the app.
    party: Option<Party>,
    until: u64,
}

impl Waiter {
    fn party(&self) -> Option<Party> {
        self.requester.as_ref().map(|requester| requester.party())
    }
}

impl Link {
    /// `own` is the request in whose reply the message came.
    pub(super) fn addressee(&self, own: Option<u64>) -> Addressee {
        let (waiters, abandoned) = (self.waiters.borrow(), self.abandoned.borrow());
        let is_suspect = |waiter: &&Waiter| own.map_or(waiter.may_ask, |id| waiter.id == id);
        let mut suspects = waiters.iter().filter(is_suspect);
        let first = suspects.next();
        let lingering = abandoned
            .iter()
            .filter(|call| own.is_none() && self.context.host.now() < call.until);
        let mut others = (suspects.map(Waiter::party)).chain(lingering.map(|call| call.party));
        if others.any(|party| party != first.and_then(Waiter::party)) {
            return Addressee::Unknown;
        }
        let requester = first.and_then(|waiter| waiter.requester.clone());
        requester.map_or(Addressee::App, Addressee::Requester)
    }

    pub(super) fn remember_abandoned(&self, waiter: &Waiter) {
        if waiter.may_ask && self.context.handlers.has_requesters.get() {
            let (now, mut abandoned) = (self.context.host.now(), self.abandoned.borrow_mut());
            abandoned.retain(|call| now < call.until);
            abandoned.push(Abandoned {
                party: waiter.party(),
                until: now + LINGER_MS,
            });
        }
    }
}
