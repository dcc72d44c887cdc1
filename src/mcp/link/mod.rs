//! One connection: sends requests, and hands each incoming message to whoever waits for it.

mod addressee;
mod streams;

use std::{
    cell::{Cell, RefCell},
    rc::{Rc, Weak},
};

use futures::{FutureExt, StreamExt, channel::oneshot, future};

use addressee::Abandoned;
pub use addressee::Addressee;
pub use streams::Bookmark;

use super::{
    context::{Context, Listener},
    input,
    notification::Notification,
    requester::Requester,
    rpc::{self, Incoming},
    transport::{Inbound, Transport},
};
use crate::{
    error::{Delivery, Error, Result},
    host::{Caller, Headers, OnDrop, Signal, race, timeout},
    hub_event::{Direction, HubEvent},
    json::{Json, Object},
};

/// Requests from the server that may be open at once. More are ignored.
const MAX_OPEN_REQUESTS: usize = 64;
/// How long to wait when sending a cancellation or ending a session.
const BEST_EFFORT_MS: u64 = 2000;

pub struct Link {
    pub context: Rc<Context>,
    pub transport: Transport,
    last_id: Cell<u64>,
    waiters: RefCell<Vec<Waiter>>,
    abandoned: RefCell<Vec<Abandoned>>,
    serving: RefCell<Vec<OpenRequest>>,
    failure: RefCell<Option<Error>>,
    pub ended: Signal,
}

/// A request of the server's that is being answered.
struct OpenRequest {
    id: Json,
    /// Raised when the server cancels it.
    cancelled: Signal,
}

/// A request of ours that has no response yet.
struct Waiter {
    id: u64,
    answer: oneshot::Sender<Result<Json>>,
    progress: Option<Listener>,
    caller: Caller,
    requester: Option<Rc<dyn Requester>>,
    may_ask: bool,
}

pub struct Outgoing {
    pub id: u64,
    pub body: String,
    pub headers: Headers,
    pub repeatable: bool,
    pub run_context: Option<Json>,
    /// Hears of progress, or of a subscription being acknowledged.
    pub progress: Option<Listener>,
    pub requester: Option<Rc<dyn Requester>>,
    /// Whether the server may ask something while it works on this.
    pub may_ask: bool,
    /// Whether the reply is a subscription's stream, which has no total size.
    pub endless: bool,
    /// Whether a broken reply may be picked up by `Last-Event-ID`.
    pub resumable: bool,
    /// Whether giving up must be said with `notifications/cancelled`.
    pub announce_cancel: bool,
}

impl Link {
    pub fn new(context: &Rc<Context>, transport: Transport, inbound: Option<Inbound>) -> Rc<Self> {
        let link = Rc::new(Self {
            context: context.clone(),
            transport,
            last_id: Cell::default(),
            waiters: RefCell::default(),
            abandoned: RefCell::default(),
            serving: RefCell::default(),
            failure: RefCell::default(),
            ended: Signal::default(),
        });
        if let Some(inbound) = inbound {
            let (ended, pump) = (
                link.ended.clone(),
                Self::pump(Rc::downgrade(&link), inbound),
            );
            context
                .host
                .spawn_shared(async move { _ = ended.unless_raised(pump).await }.boxed_local());
        }
        link
    }

    /// Holds the link weakly, so that dropping the link ends the stream or the process.
    async fn pump(link: Weak<Self>, mut inbound: Inbound) {
        while let (Some(item), Some(link)) = (inbound.next().await, link.upgrade()) {
            match item {
                Ok(text) => link.receive_or_warn(text, None),
                Err(error) => return link.fail(error),
            }
        }
    }

    fn fail(&self, error: Error) {
        for waiter in self.waiters.take() {
            _ = waiter
                .answer
                .send(Err(error.clone().delivery(Delivery::Unknown)));
        }
        self.failure.replace(Some(error));
        self.ended.raise();
    }

    pub fn is_process(&self) -> bool {
        matches!(self.transport, Transport::Stdio(_))
    }

    pub fn is_idle(&self) -> bool {
        self.waiters.borrow().is_empty()
    }

    pub fn next_id(&self) -> u64 {
        self.last_id.set(self.last_id.get() + 1);
        self.last_id.get()
    }

    pub async fn exchange(self: &Rc<Self>, outgoing: Outgoing) -> Result<Json> {
        if let Some(failure) = self.failure.borrow().clone() {
            return Err(failure.not_run());
        }
        let (id, announce_cancel) = (outgoing.id, outgoing.announce_cancel);
        let (sender, mut answer) = oneshot::channel();
        let (progress, caller) = (outgoing.progress.clone(), self.context.host.caller());
        self.waiters.borrow_mut().push(Waiter {
            id,
            answer: sender,
            progress,
            caller,
            requester: outgoing.requester.clone(),
            may_ask: outgoing.may_ask,
        });
        let abandon = OnDrop::new(|| {
            let Some(waiter) = self.take_waiter(id) else {
                return;
            };
            self.remember_abandoned(&waiter);
            if announce_cancel {
                let params = object! { "requestId": id, "reason": "The client stopped waiting." };
                self.post_later(rpc::message(None, "notifications/cancelled", Some(params)));
            }
        });
        let delivered = async {
            match &self.transport {
                Transport::Streamable(endpoint) => self.read_reply(endpoint, outgoing).await?,
                _ => {
                    self.post_as(outgoing.body, outgoing.repeatable, outgoing.run_context)
                        .await?
                }
            }
            future::pending().await
        };
        let answered = async {
            (&mut answer)
                .await
                .unwrap_or_else(|_| Err(error!(HubClosed, "the link is gone")))
        };
        let outcome = race(answered, delivered).await;
        abandon.disarm();
        self.take_waiter(id);
        outcome
    }

    fn is_awaited(&self, id: u64) -> bool {
        self.waiters.borrow().iter().any(|waiter| waiter.id == id)
    }

    fn take_waiter(&self, id: u64) -> Option<Waiter> {
        let place = self
            .waiters
            .borrow()
            .iter()
            .position(|waiter| waiter.id == id)?;
        Some(self.waiters.borrow_mut().swap_remove(place))
    }

    /// Sends a message that has no answer.
    pub async fn post(&self, body: String) -> Result<()> {
        self.post_as(body, true, None).await
    }

    async fn post_as(
        &self,
        body: String,
        repeatable: bool,
        run_context: Option<Json>,
    ) -> Result<()> {
        match &self.transport {
            Transport::Streamable(endpoint) | Transport::Sse(endpoint) => {
                endpoint
                    .post(body, Headers::new(), repeatable, run_context)
                    .await?;
            }
            Transport::Stdio(process) => {
                self.context.log_message(Direction::Out, &body);
                process.write(&(Json::trusted(body).line() + "\n"));
            }
        }
        Ok(())
    }

    /// Best effort, for messages sent while a future is being dropped.
    fn post_later(self: &Rc<Self>, body: String) {
        let link = self.clone();
        if !self.context.closed.is_raised() {
            let task = async move {
                _ = timeout(&*link.context.host, BEST_EFFORT_MS, link.post(body)).await
            };
            self.context.host.spawn(task.boxed_local());
        }
    }

    /// On a stream, one unreadable message need not cost the others.
    fn receive_or_warn(self: &Rc<Self>, text: String, own: Option<u64>) {
        if !text.trim().is_empty()
            && let Err(error) = self.receive(text, own)
        {
            self.context
                .warn(&format!("skipped a message: {}", error.message));
        }
    }

    /// `own` is the request whose reply carried `text`; an answer without an id can only be meant
    /// for it.
    fn receive(self: &Rc<Self>, text: String, own: Option<u64>) -> Result<()> {
        self.context.log_message(Direction::In, &text);
        for message in rpc::parse(text)? {
            match message {
                Incoming::Response { id, outcome } => {
                    let id = id.map_or(own, |id| rpc::own_id(&id));
                    if let Some(waiter) = id.and_then(|id| self.take_waiter(id)) {
                        _ = waiter.answer.send(outcome);
                    }
                }
                Incoming::Request { id, method, params } => self.serve(id, method, params, own),
                Incoming::Notification { method, params } => {
                    self.context.check_nesting(&params)?;
                    if let Some(notification) = Notification::read(&method, &params) {
                        self.pass_on_log(&notification, &params, own);
                        self.handle_notification(notification);
                    }
                }
            }
        }
        Ok(())
    }

    fn pass_on_log(&self, notification: &Notification, params: &Json, own: Option<u64>) {
        if matches!(notification, Notification::Log { .. })
            && let Addressee::Requester(requester) = self.addressee(own)
        {
            requester.log(&self.context.options.secrets.hide_in_json(params));
        }
    }

    fn handle_notification(&self, notification: Notification) {
        let context = &self.context;
        match notification {
            Notification::Progress { request_id, report } => {
                self.report_progress(request_id, &report)
            }
            Notification::Cancelled { request_id } => {
                let serving = self.serving.borrow();
                serving
                    .iter()
                    .filter(|open| open.id == request_id)
                    .for_each(|open| open.cancelled.raise());
            }
            Notification::Log {
                level,
                logger,
                data,
            } => {
                context.emit(&HubEvent::Log {
                    level: level.as_deref(),
                    logger: logger.as_deref(),
                    data: data.as_ref(),
                });
            }
            Notification::ListChanged(list) => context.list_changed(list),
            Notification::ResourceUpdated { uri } => context.resource_updated(uri.as_deref()),
            Notification::ElicitationComplete { elicitation_id } => {
                context.emit(&HubEvent::ElicitationComplete {
                    elicitation_id: elicitation_id.as_deref(),
                });
            }
        }
    }

    fn report_progress(&self, request_id: u64, report: &Json) {
        let waiters = self.waiters.borrow();
        let Some(waiter) = waiters.iter().find(|waiter| waiter.id == request_id) else {
            return;
        };
        let (Some(listener), caller) = (waiter.progress.clone(), waiter.caller.clone()) else {
            return;
        };
        // The listener is the app's code, which may send another request on this link.
        drop(waiters);
        caller.enter(&mut || listener(report.clone()));
    }

    /// Answers in the background, since the stream must go on being read while a person thinks.
    fn serve(self: &Rc<Self>, id: Json, method: String, params: Json, own: Option<u64>) {
        if self.serving.borrow().len() >= MAX_OPEN_REQUESTS {
            return;
        }
        let (link, cancelled) = (self.clone(), Signal::default());
        self.serving.borrow_mut().push(OpenRequest {
            id: id.clone(),
            cancelled: cancelled.clone(),
        });
        let addressee = self.addressee(own);
        let task = async move {
            let responding = link.respond(&id, addressee, &method, params);
            link.ended
                .unless_raised(cancelled.unless_raised(responding))
                .await;
            link.serving.borrow_mut().retain(|open| open.id != id);
        };
        // A request on a stream that all calls share does not say which call it is about. That is
        // known only if there is just one.
        let caller = if let [only] = &self.waiters.borrow()[..] {
            only.caller.clone()
        } else {
            Caller::default()
        };
        self.context.host.spawn(caller.over(task.boxed_local()));
    }

    async fn respond(&self, id: &Json, addressee: Addressee, method: &str, params: Json) {
        let context = &self.context;
        let outcome = match method {
            "ping" => Ok(Object::new().end()),
            _ => input::answer_server(context, addressee, method, params).await,
        };
        timeout(
            &*context.host,
            context.options.timeouts.call_ms,
            self.post(rpc::response(id, &outcome)),
        )
        .await;
    }

    /// Ends the session or the process.
    pub async fn close(&self) {
        self.fail(error!(HubClosed, "the connection was closed"));
        match &self.transport {
            Transport::Streamable(endpoint) if endpoint.has_session() => {
                timeout(&*self.context.host, BEST_EFFORT_MS, endpoint.delete()).await;
            }
            Transport::Stdio(process) => process.stop().await,
            _ => {}
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.ended.raise();
    }
}
