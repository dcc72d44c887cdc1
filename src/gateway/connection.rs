//! One caller over stdio, whose messages of either era share one channel.

use std::{cell::RefCell, rc::Rc};

use super::{
    Gateway,
    caller::Caller,
    exchange::{Arrival, Exchange},
    failure::{Failure, Outcome},
    line::Outlet,
    message::{Message, Unreadable, is_id, refusal, response},
    request::{Era, Request},
    session::Session,
};
use crate::{
    host::Signal,
    hub::Watch,
    json::{Fields, Json},
    mcp::rpc,
};

/// Takes each message as one line, without its line break.
struct Lines(Box<dyn Fn(String)>);

impl Outlet for Lines {
    fn send(&self, message: Json) -> bool {
        self.0(message.line());
        true
    }
}

/// Dropping it cancels the calls in flight.
pub struct Connection {
    gateway: Rc<Gateway>,
    caller: Caller,
    session: Rc<Session>,
    outlet: Rc<dyn Outlet>,
    /// Set once a pre-2026 caller has finished its handshake.
    watch: RefCell<Option<Watch>>,
}

impl Connection {
    pub fn new(gateway: Rc<Gateway>, caller: Caller, write: Box<dyn Fn(String)>) -> Self {
        Self {
            session: Session::new(gateway.new_party()),
            outlet: Rc::new(Lines(write)),
            watch: RefCell::default(),
            gateway,
            caller,
        }
    }

    pub fn receive(&self, line: String) {
        let limit = self.gateway.options.limits.body_bytes;
        if line.len() > limit {
            let message = format!("a message is larger than {limit} bytes");
            let failure = Failure::malformed(rpc::INVALID_REQUEST, message);
            // With its id, the request does not wait for ever.
            let id = Json::parse(line)
                .ok()
                .and_then(|json| json.fields().get("id"));
            self.outlet
                .send(refusal(id.filter(is_id).as_ref(), failure));
            return;
        }
        let (id, failure) = match Message::parse(line) {
            Ok(Message::Request { id, method, params }) => {
                match self.begin(id.clone(), &method, params) {
                    Ok(()) => return,
                    Err(failure) => (Some(id), failure),
                }
            }
            Ok(Message::Notification { method, params }) => return self.hear(&method, &params),
            Ok(Message::Response { id, outcome }) => {
                return self.session.hear_response(id.as_ref(), outcome);
            }
            Err(Unreadable { id, failure }) => (id, failure),
        };
        self.outlet.send(refusal(id.as_ref(), failure));
    }

    fn hear(&self, method: &str, params: &Fields) {
        if method == "notifications/initialized" {
            let (interests, outlet) = (&self.session.interests, self.outlet.clone());
            let watch = interests.watch(&self.caller, outlet, None, Signal::default());
            self.watch.replace(Some(watch));
        }
        self.session.hear_notification(method, params);
    }

    fn begin(&self, id: Json, method: &str, params: Fields) -> Outcome<()> {
        let era = Era::of(method, &params, None);
        let (request, cancel) = (
            Request::read(id.clone(), method, params, era)?,
            Signal::default(),
        );
        let busy = || Failure::new(rpc::INTERNAL_ERROR, "too many requests are open");
        let guards = (
            self.gateway.admit().ok_or_else(busy)?,
            self.session.begin(&id, &cancel)?,
        );
        let arrival = Arrival {
            caller: self.caller.clone(),
            session: Some(self.session.clone()),
            outlet: self.outlet.clone(),
            http: None,
        };
        let (exchange, outlet) = (
            Exchange::new(&self.gateway, arrival, request),
            self.outlet.clone(),
        );
        self.gateway.host.spawn(Box::pin(async move {
            let outcome = cancel.unless_raised(exchange.answer()).await;
            drop(guards);
            if let Some(outcome) = outcome {
                outlet.send(response(Some(&id), &outcome));
            }
        }));
        Ok(())
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.session.end();
    }
}
