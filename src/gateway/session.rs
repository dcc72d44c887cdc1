//! What the gateway remembers of a pre-2026 caller, or of either kind over stdio.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
};

use futures::channel::oneshot;

use super::{
    Gateway,
    caller::Caller,
    failure::{Failure, Outcome},
    line::Outlet,
    listen::Interests,
    message::notification,
    request::LogLevel,
};
use crate::{
    error::Result,
    host::{OnDrop, Signal, random_id},
    json::{Fields, Json, Object},
    mcp::{InputKind, Party, rpc},
};

/// How long a session with no request and no stream is kept.
const IDLE_MS: u64 = 3_600_000;
const SWEEP_MS: u64 = 60_000;

pub struct Session {
    pub party: Party,
    pub capabilities: RefCell<Fields>,
    pub log_level: Cell<LogLevel>,
    pub interests: Rc<Interests>,
    /// Raised to end the stream on which it hears of changes, when another takes its place.
    pub stream: RefCell<Signal>,
    pub ended: Signal,
    /// What cancels each of its open requests, by the text of its id.
    running: RefCell<HashMap<String, Signal>>,
    questions: RefCell<HashMap<u64, oneshot::Sender<Result<Json>>>>,
    last_question: Cell<u64>,
}

impl Session {
    pub fn new(party: Party) -> Rc<Self> {
        Rc::new(Self {
            party,
            capabilities: RefCell::default(),
            log_level: Cell::new(LogLevel::INFO),
            interests: Rc::new(Interests::in_all_lists()),
            stream: RefCell::default(),
            ended: Signal::default(),
            running: RefCell::default(),
            questions: RefCell::default(),
            last_question: Cell::default(),
        })
    }

    /// Until the guard is dropped, the caller's word raises `cancel`.
    pub fn begin(
        self: &Rc<Self>,
        id: &Json,
        cancel: &Signal,
    ) -> Outcome<OnDrop<impl FnOnce() + use<>>> {
        let (session, id) = (self.clone(), id.text().to_owned());
        if self.running.borrow().contains_key(&id) {
            let message = "a request with this id is still open";
            return Err(Failure::malformed(rpc::INVALID_REQUEST, message));
        }
        self.running.borrow_mut().insert(id.clone(), cancel.clone());
        Ok(OnDrop::new(move || {
            session.running.borrow_mut().remove(&id);
        }))
    }

    pub fn hear_notification(&self, method: &str, params: &Fields) {
        let id = params.get("requestId");
        if let Some(id) = id.filter(|_| method == "notifications/cancelled")
            && let Some(cancel) = self.running.borrow().get(id.text())
        {
            cancel.raise();
        }
    }

    pub fn hear_response(&self, id: Option<&Json>, outcome: Result<Json>) {
        let id = id.and_then(rpc::own_id);
        if let Some(waiter) = id.and_then(|id| self.questions.borrow_mut().remove(&id)) {
            _ = waiter.send(outcome);
        }
    }

    /// Sends the caller a request. Dropping the future withdraws it.
    pub async fn ask(
        &self,
        outlet: &dyn Outlet,
        kind: InputKind,
        mut params: Object,
    ) -> Result<Json> {
        self.last_question.update(|last| last + 1);
        let (id, (sender, answer)) = (self.last_question.get(), oneshot::channel());
        let given = params.clone().fields();
        // 2025-11-25 demands an id that 2026 has dropped.
        if given.is("mode", "url") && !given.has("elicitationId") {
            params.set("elicitationId", &id.to_string());
        }
        self.questions.borrow_mut().insert(id, sender);
        let _withdraw = OnDrop::new(|| {
            if self.questions.borrow_mut().remove(&id).is_some() {
                outlet.send(notification("cancelled", Some(object! { "requestId": id })));
            }
        });
        let gone = || error!(ConnectionLost, "the caller has gone, and cannot be asked");
        if !outlet.send(Json::trusted(rpc::message(
            Some(id),
            kind.method(),
            Some(params),
        ))) {
            return Err(gone());
        }
        let answer = answer.await.map_err(|_| gone())?;
        // Its error is no server's, and must not be passed back as one.
        answer.map_err(|error| {
            error!(
                ApprovalRefused,
                "the caller did not answer: {}", error.message
            )
        })
    }

    pub fn end(&self) {
        self.ended.raise();
        self.running.borrow().values().for_each(Signal::raise);
        self.interests.clear();
    }
}

struct Entry {
    session: Rc<Session>,
    user: Option<String>,
    route: Option<String>,
    used_at: u64,
}

impl Entry {
    /// Each open request and stream holds the session.
    fn is_idle(&self) -> bool {
        Rc::strong_count(&self.session) == 1
    }
}

/// The sessions over HTTP, by their ids.
#[derive(Default)]
pub struct Sessions {
    entries: RefCell<HashMap<String, Entry>>,
    swept_at: Cell<u64>,
}

impl Sessions {
    /// Gives its id, or `None` if the gateway has all the sessions that it may, and each is in use.
    pub fn add(&self, gateway: &Gateway, caller: &Caller, session: Rc<Session>) -> Option<String> {
        let now = gateway.host.now();
        self.end_stale(now);
        if self.entries.borrow().len() >= gateway.options.limits.sessions {
            self.end(&self.longest_idle()?);
        }
        let id = random_id(&*gateway.host) + &random_id(&*gateway.host);
        let entry = Entry {
            session,
            user: caller.hub.user().map(String::from),
            route: caller.route.clone(),
            used_at: now,
        };
        self.entries.borrow_mut().insert(id.clone(), entry);
        Some(id)
    }

    /// Another user's is not found.
    pub fn find(&self, id: &str, caller: &Caller, now: u64) -> Option<Rc<Session>> {
        self.end_stale(now);
        let mut entries = self.entries.borrow_mut();
        let entry = entries.get_mut(id).filter(|entry| {
            entry.user.as_deref() == caller.hub.user() && entry.route == caller.route
        })?;
        entry.used_at = now;
        Some(entry.session.clone())
    }

    fn longest_idle(&self) -> Option<String> {
        let entries = self.entries.borrow();
        let idle = entries.iter().filter(|(_, entry)| entry.is_idle());
        Some(idle.min_by_key(|(_, entry)| entry.used_at)?.0.clone())
    }

    /// With no timer, which would keep a process from ending.
    fn end_stale(&self, now: u64) {
        if now < self.swept_at.get() + SWEEP_MS {
            return;
        }
        self.swept_at.set(now);
        self.entries.borrow_mut().retain(|_, entry| {
            if !entry.is_idle() {
                entry.used_at = now;
            }
            now < entry.used_at + IDLE_MS
        });
    }

    pub fn end(&self, id: &str) {
        let entry = self.entries.borrow_mut().remove(id);
        entry.inspect(|entry| entry.session.end());
    }

    pub fn end_all(&self) {
        let entries = self.entries.take();
        entries.values().for_each(|entry| entry.session.end());
    }
}
