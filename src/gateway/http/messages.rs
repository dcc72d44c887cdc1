//! What a known caller does over HTTP: it posts a message, or opens or ends a pre-2026 session's stream.

use std::rc::Rc;

use super::{
    Body, Head, Reply, Visit,
    mirrors::{VERSION_HEADER, check_standard_headers},
    outbox::Outbox,
};
use crate::{
    gateway::{
        Gateway,
        caller::Caller,
        exchange::{Arrival, Exchange, OverHttp},
        failure::{Failure, Outcome},
        message::{Message, Unreadable, refusal, response},
        request::{Era, Request},
        session::Session,
    },
    host::{Signal, race},
    json::{Fields, Json},
    mcp::{Method, rpc},
};

const SESSION_HEADER: &str = "mcp-session-id";

/// The error is a reply too, so that `?` can end with one.
type Replying = Result<Reply, Reply>;

fn status_of(failure: &Failure, era: Era) -> u16 {
    match (failure.code, era) {
        // A pre-2026 client takes a 404 for a lost session, and reads no error from a 400.
        (rpc::MISSING_CAPABILITY, Era::Legacy) => 200,
        (rpc::METHOD_NOT_FOUND, Era::Modern) => 404,
        _ if failure.is_malformed => 400,
        _ => 200,
    }
}

fn failed(id: Option<&Json>, failure: Failure, era: Era) -> Reply {
    Reply::new(status_of(&failure, era), Body::Json(refusal(id, failure)))
}

impl Head {
    fn takes_events(&self) -> bool {
        self.header("accept").is_none_or(|types| {
            let types = types.to_ascii_lowercase();
            types.contains("text/event-stream") || types.contains("*/*")
        })
    }

    /// Another site's form can post any text, but cannot call it JSON.
    fn has_json(&self) -> bool {
        let media_type = self
            .header("content-type")
            .and_then(|value| value.split(';').next());
        media_type.is_some_and(|name| name.trim().eq_ignore_ascii_case("application/json"))
    }
}

impl Gateway {
    fn has_sessions(&self) -> bool {
        self.remembers() && self.options.limits.sessions > 0
    }

    /// A caller who names none is served without one.
    fn session_of(&self, head: &Head, caller: &Caller) -> Result<Option<Rc<Session>>, Reply> {
        let Some(id) = head.header(SESSION_HEADER).filter(|_| self.has_sessions()) else {
            return Ok(None);
        };
        let session = self.sessions.find(id, caller, self.host.now());
        let unknown = || Reply::refusal(404, "the session is unknown or has ended");
        session.map(Some).ok_or_else(unknown)
    }

    fn required_session(&self, head: &Head, caller: &Caller) -> Result<Rc<Session>, Reply> {
        let lacking =
            || Reply::refusal(405, "without a session, only POST is allowed").with("allow", "POST");
        self.session_of(head, caller)?.ok_or_else(lacking)
    }

    pub(super) async fn post(
        self: &Rc<Self>,
        head: Head,
        caller: Caller,
        visit: &dyn Visit,
    ) -> Replying {
        if !head.has_json() {
            return Err(Reply::refusal(
                415,
                "the content type must be application/json",
            ));
        }
        let body = visit.body(self.options.limits.body_bytes).await;
        let message = Message::parse(body.map_err(|error| Reply::of_error(&error))?);
        match message
            .map_err(|Unreadable { id, failure }| failed(id.as_ref(), failure, Era::Legacy))?
        {
            Message::Request { id, method, params } => {
                let era = Era::of(&method, &params, head.header(VERSION_HEADER));
                let request = read_request(&head, id.clone(), &method, params, era);
                let request = request.map_err(|failure| failed(Some(&id), failure, era))?;
                return self.answer(head, caller, request).await;
            }
            Message::Notification { method, params } => {
                let session = self.session_of(&head, &caller)?;
                session.inspect(|session| session.hear_notification(&method, &params));
            }
            Message::Response { id, outcome } => {
                let unasked = || Reply::refusal(400, "a response needs the session that was asked");
                let session = self.session_of(&head, &caller)?.ok_or_else(unasked)?;
                session.hear_response(id.as_ref(), outcome);
            }
        }
        Ok(Reply::new(202, Body::Empty))
    }

    async fn answer(self: &Rc<Self>, head: Head, caller: Caller, request: Request) -> Replying {
        let (id, era) = (request.id.clone(), request.era);
        let opens_session = request.method == Method::Initialize && self.has_sessions();
        let session = match era {
            Era::Legacy if opens_session => Some(Session::new(self.new_party())),
            Era::Legacy => self.session_of(&head, &caller)?,
            Era::Modern => None,
        };
        let outbox = Outbox::new(head.takes_events());
        let arrival = Arrival {
            caller: caller.clone(),
            session: session.clone(),
            outlet: outbox.clone(),
            http: Some(OverHttp {
                endpoint: self.endpoint(&head),
                headers: head.headers,
            }),
        };
        let admitted = self
            .admit()
            .ok_or_else(|| Reply::busy("too many requests are open"))?;
        let answering = Exchange::new(self, arrival, request).answer();
        let refused = |failure| failed(Some(&id), failure, era);
        if let Some(session) = session.clone().filter(|_| opens_session) {
            let result = answering.await.map_err(refused)?;
            let own = self.sessions.add(self, &caller, session);
            let own = own.ok_or_else(|| Reply::busy("too many sessions are in use"))?;
            let body = Body::Json(response(Some(&id), &Ok(result)));
            return Ok(Reply::new(200, body).with(SESSION_HEADER, &own));
        }
        // A caller with a session cancels by saying so. Any other can only go away.
        let cancel = if session.is_some() {
            Signal::default()
        } else {
            outbox.left.clone()
        };
        let running = session.map(|session| session.begin(&id, &cancel));
        let guards = (admitted, running.transpose().map_err(refused)?);
        let finishing = outbox.clone();
        self.host.spawn(Box::pin(async move {
            let outcome = cancel.unless_raised(answering).await;
            drop(guards);
            finishing.finish(outcome.map(|outcome| {
                let status = outcome
                    .as_ref()
                    .map_or_else(|failure| status_of(failure, era), |_| 200);
                (status, response(Some(&id), &outcome))
            }));
        }));
        Ok(outbox.reply(self).await)
    }

    /// The stream on which a session hears of changes. A new one ends the one before.
    pub(super) fn open_stream(self: &Rc<Self>, head: &Head, caller: &Caller) -> Replying {
        let session = self.required_session(head, caller)?;
        let admitted = self
            .admit()
            .ok_or_else(|| Reply::busy("too many requests are open"))?;
        let (outbox, over) = (Outbox::new(true), Signal::default());
        session.stream.replace(over.clone()).raise();
        let watch = session
            .interests
            .watch(caller, outbox.clone(), None, over.clone());
        let finishing = outbox.clone();
        self.host.spawn(Box::pin(async move {
            race(
                race(over.raised(), session.ended.raised()),
                finishing.left.raised(),
            )
            .await;
            drop((admitted, watch));
            finishing.finish(None);
        }));
        Ok(outbox.stream(self))
    }

    pub(super) fn end_session(&self, head: &Head, caller: &Caller) -> Replying {
        self.required_session(head, caller)?;
        self.sessions
            .end(head.header(SESSION_HEADER).unwrap_or_default());
        Ok(Reply::new(204, Body::Empty))
    }
}

fn read_request(head: &Head, id: Json, method: &str, params: Fields, era: Era) -> Outcome<Request> {
    if era == Era::Modern {
        check_standard_headers(head, method, &params)?;
    }
    let request = Request::read(id, method, params, era)?;
    if request.method == Method::Listen && !head.takes_events() {
        return Err(Failure::malformed(
            rpc::INVALID_REQUEST,
            "the request must accept text/event-stream",
        ));
    }
    Ok(request)
}
