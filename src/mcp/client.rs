//! Keeps a session alive, and decides whether a failed request may be sent again.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use futures::FutureExt;

use super::{
    context::{Context, Handlers},
    description::{ServerDescription, TransportKind},
    negotiate::{Era, negotiate},
    options::Options,
    progress::time_out,
    protocol::Method,
    session::{Health, Request, Session},
    side_stream::with_side_stream,
    subscriptions::Subscriptions,
};
use crate::{
    auth::Account,
    error::{Code, Delivery, Error, Result},
    host::{Headers, Host, SingleFlight, Trace, Work, backoff, race, timeout},
    hub_event::HubEvent,
    json::Json,
};

const MAX_TRIES: u64 = 3;
const FIRST_BACKOFF_MS: u64 = 200;

/// What a client was doing when it failed. Users see its name as an error's `step`.
#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Connect,
    Login,
    Logout,
    Request(Method),
}

impl Step {
    fn name(self) -> &'static str {
        match self {
            Self::Connect => "connect",
            Self::Login => "login",
            Self::Logout => "logout",
            Self::Request(method) => method.name(),
        }
    }
}

impl From<Method> for Step {
    fn from(method: Method) -> Self {
        Self::Request(method)
    }
}

/// One user's connection to one server. It connects when it is first used, and again as needed.
pub struct Client {
    pub(super) context: Rc<Context>,
    pub(super) subscriptions: Subscriptions,
    /// The value of [`Client::logins_ended`] when a session was last dropped because of it.
    pub(super) logins_ended_seen: Cell<u64>,
    pub(super) session: RefCell<Option<Rc<Session>>>,
    era: Cell<Option<Era>>,
    handshake: SingleFlight,
    /// Why the last handshake failed, for those who waited on it.
    handshake_failure: RefCell<Option<Error>>,
    description: RefCell<ServerDescription>,
}

pub(super) fn hub_closed() -> Error {
    error!(HubClosed, "the hub is closed")
}

impl Client {
    pub fn new(
        host: Rc<dyn Host>,
        options: Options,
        handlers: Handlers,
        account: Account,
    ) -> Rc<Self> {
        Rc::new(Self {
            context: Rc::new(Context::new(host, options, handlers, account)),
            subscriptions: Subscriptions::default(),
            logins_ended_seen: Cell::default(),
            session: RefCell::default(),
            era: Cell::default(),
            handshake: SingleFlight::default(),
            handshake_failure: RefCell::default(),
            description: RefCell::default(),
        })
    }

    pub fn options(&self) -> &Options {
        &self.context.options
    }

    /// The revision, transport, capabilities and instructions of the latest session.
    pub fn description(&self) -> ServerDescription {
        self.description.borrow().clone()
    }

    pub fn tools_revision(&self) -> u64 {
        self.context.tools_revision.get()
    }

    pub fn emit(&self, event: &HubEvent) {
        self.context.emit(event);
    }

    pub fn warn(&self, message: &str) {
        self.context.warn(message);
    }

    /// The current session, or else a new one. Callers who overlap share one handshake.
    pub(super) fn session(&self) -> Work<'_, Rc<Session>> {
        self.until_closed(self.find_or_open_session().boxed_local())
            .boxed_local()
    }

    async fn find_or_open_session(&self) -> Result<Rc<Session>> {
        let host = &*self.context.host;
        self.check_login().await?;
        loop {
            if let Some(session) = self
                .session
                .borrow()
                .clone()
                .filter(|session| !session.link.ended.is_raised())
            {
                return Ok(session);
            }
            if !self.handshake.is_under_way(host) {
                return self.connect().await;
            }
            self.handshake.finished(host).await;
            if let Some(failure) = self.handshake_failure.borrow().clone() {
                return Err(failure);
            }
        }
    }

    async fn negotiate_with_retries(&self, deadline: u64) -> Result<Session> {
        let (mut tries, no_headers) = (1, Headers::new());
        self.choose_relay_or_direct(&no_headers).await?;
        loop {
            let was_relayed = self.context.is_relayed.get();
            let error = match negotiate(&self.context, self.era.get()).await {
                Ok(session) => return Ok(session),
                Err(error) => self.with_cors_finding(error, &no_headers).await,
            };
            if was_relayed != self.context.is_relayed.get() {
                continue;
            }
            // A server that answers "busy" is worth a wait. One that is not there is reported at
            // once.
            let pause = self
                .pause_before_retry(&error, tries, deadline)
                .filter(|_| error.status.is_some());
            let Some(pause) = pause else {
                return Err(error);
            };
            tries += 1;
            self.announce_retry(Step::Connect, None, tries, pause, &error);
            self.context.host.sleep(pause).await;
        }
    }

    async fn connect(&self) -> Result<Rc<Session>> {
        let (host, ms) = (&*self.context.host, self.options().timeouts.connect_ms);
        let _claim = self.handshake.claim(host, ms);
        self.handshake_failure.take();
        let started = host.now();
        let attempts = self.negotiate_with_retries(started + ms);
        let timed_out = || {
            Err(error!(
                Timeout,
                "connecting timed out after {ms} ms (timeouts.connectMs)"
            ))
        };
        let outcome = timeout(host, ms, attempts).await.unwrap_or_else(timed_out);
        let handshake_ms = host.now().saturating_sub(started);
        if let Some(count) = &self.context.handlers.handshake {
            count(handshake_ms, outcome.as_ref().err());
        }
        match outcome {
            Ok(session) => Ok(self.adopt(Session {
                handshake_ms,
                ..session
            })),
            Err(error) => {
                let mut error = self.attribute(error, Step::Connect).not_run();
                error.retry_after = None;
                self.handshake_failure.replace(Some(error.clone()));
                Err(error)
            }
        }
    }

    /// Makes `session` the current one.
    pub(super) fn adopt(&self, session: Session) -> Rc<Session> {
        let era = Era::of(&session);
        let transport = match era {
            Era::Sse => TransportKind::Sse,
            _ if session.is_streamable() => TransportKind::Http,
            _ => TransportKind::Stdio,
        };
        self.description.replace(ServerDescription {
            protocol_version: Some(session.version),
            transport: Some(transport),
            server_info: session.server_info.clone(),
            capabilities: session.capabilities.clone(),
            instructions: session.instructions.clone(),
        });
        let session = Rc::new(session);
        let has_connected_before = self.era.replace(Some(era)).is_some();
        // In a Worker the stream of HTTP+SSE dies with its request, so each operation opens its
        // own.
        if era != Era::Sse || !self.context.host.is_request_scoped() {
            self.session.replace(Some(session.clone()));
            if has_connected_before {
                self.context.invalidate();
            }
        }
        session
    }

    pub(super) fn has_connected(&self) -> bool {
        self.era.get().is_some()
    }

    /// There is no session, and nobody is opening one.
    pub(super) fn is_unopened(&self) -> bool {
        self.session.borrow().is_none() && !self.handshake.is_under_way(&*self.context.host)
    }

    pub(super) fn forget(&self, lost: &Rc<Session>) {
        self.session
            .borrow_mut()
            .take_if(|current| Rc::ptr_eq(current, lost));
        self.subscriptions.changed.wake();
    }

    /// Has the next request open a new session, if there is a pre-2026 one, and says whether there
    /// was. Requests in flight end on the old one.
    pub fn give_up_legacy_session(&self) -> bool {
        let current = self.session.borrow().clone();
        let Some(session) = current.filter(|session| !session.is_modern()) else {
            return false;
        };
        self.forget(&session);
        if session.link.is_idle() {
            let closing = async move { session.link.close().await };
            self.context.host.spawn(closing.boxed_local());
        }
        true
    }

    pub(super) fn is_current(&self, session: &Rc<Session>) -> bool {
        self.session
            .borrow()
            .as_ref()
            .is_some_and(|current| Rc::ptr_eq(current, session))
    }

    /// Sends `request` and waits at most `ms` for its result. A failure's `delivery` tells whether
    /// it ran.
    pub(super) fn request<'a>(&'a self, request: &'a Request, ms: u64) -> Work<'a, Json> {
        async move {
            // However the request ends, by a deadline or by the hub closing too, this is what is
            // known of it.
            let delivery = Cell::new(Delivery::NotRun);
            let timed_out = time_out(&self.context, ms, request.extension.as_ref()).map(Err);
            let sent = self.send(request, self.context.host.now() + ms, &delivery);
            let outcome = self.until_closed(race(sent, timed_out).boxed_local()).await;
            outcome.map_err(|error| self.attribute(error.delivery(delivery.get()), request.method))
        }
        .boxed_local()
    }

    /// Sends `request` until it succeeds, or may not be sent again. One that is not `repeatable` is
    /// sent again only if it is known not to have run.
    async fn send(
        &self,
        request: &Request,
        deadline: u64,
        delivery: &Cell<Delivery>,
    ) -> Result<Json> {
        let (mut tries, mut renewed) = (request.tries_elsewhere + 1, false);
        loop {
            let session = self.session().await?;
            self.choose_relay_or_direct(&request.headers).await?;
            let outcome = with_side_stream(&session, request, async {
                delivery.set(Delivery::Unknown);
                session.request(request).await
            });
            let mut error = match outcome.await {
                Ok(result) => return Ok(result),
                Err(error) => error,
            };
            delivery.set(error.delivery);

            let health = session.health_after(&error);
            if health != Health::Lost {
                error = self.with_cors_finding(error, &request.headers).await;
            }
            if health != Health::Sound {
                self.forget(&session);
            }
            if !request.repeatable && error.delivery != Delivery::NotRun {
                return Err(error);
            }
            match health {
                Health::Lost if renewed => {
                    let expired = Error::new(Code::SessionExpired, error.message.clone());
                    (error.code, error.hint) = (expired.code, expired.hint.clone());
                    return Err(error.within("a new session was refused too"));
                }
                Health::Lost => renewed = true,
                Health::Doubtful
                    if !renewed && Era::of(&*self.session().await?) != Era::of(&session) =>
                {
                    renewed = true
                }
                Health::Doubtful => return Err(error),
                Health::Sound => {
                    let Some(pause) = self.pause_before_retry(&error, tries, deadline) else {
                        return Err(error);
                    };
                    tries += 1;
                    self.announce_retry(
                        request.method.into(),
                        request.trace.as_ref(),
                        tries,
                        pause,
                        &error,
                    );
                    self.context.host.sleep(pause).await;
                }
            }
        }
    }

    fn pause_before_retry(&self, error: &Error, tries: u64, deadline: u64) -> Option<u64> {
        let host = &*self.context.host;
        let pause = error
            .retry_after?
            .max(backoff(host, FIRST_BACKOFF_MS, tries));
        (tries < MAX_TRIES && host.now().saturating_add(pause) < deadline).then_some(pause)
    }

    fn announce_retry(
        &self,
        step: Step,
        trace: Option<&Trace>,
        attempt: u64,
        delay_ms: u64,
        error: &Error,
    ) {
        self.emit(&HubEvent::Retry {
            step: step.name(),
            attempt,
            delay_ms,
            trace_id: trace.map(Trace::id),
            error,
        });
    }

    pub async fn until_closed<T>(&self, work: Work<'_, T>) -> Result<T> {
        self.context
            .closed
            .unless_raised(work)
            .await
            .unwrap_or_else(|| Err(hub_closed()))
    }

    /// Names the server and the step in an error, once, and hides secrets that the server may have
    /// echoed.
    pub fn attribute(&self, mut error: Error, step: impl Into<Step>) -> Error {
        if error.server.is_some() {
            return error;
        }
        let (options, step) = (self.options(), step.into());
        error.server = Some(options.name.clone());
        error.step = Some(step.name().into());
        error.while_connecting = step == Step::Connect;
        options.secrets.hide_in_error(error.within(&format!(
            "server \"{}\" ({})",
            options.name,
            step.name()
        )))
    }

    pub async fn close(&self) {
        self.context.closed.raise();
        self.end_session().await;
    }

    /// Also forgets all that was learned in the session, since the next may have other credentials.
    pub(super) async fn end_session(&self) {
        self.context.invalidate();
        self.subscriptions.changed.wake();
        if let Some(session) = self.session.take() {
            session.link.close().await;
        }
    }
}
