//! One server as the hub sees it: its state, and its latest list of tools.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use super::{Entry, catalog::Table, policy::ServerPolicy};
use crate::{
    error::{Code, Error, Result},
    host::{Flight, Host, Work, backoff},
    json::Object,
    mcp::Client,
};

/// How long a list counts as fresh when its server gives no `ttlMs`, or 0.
const DEFAULT_TTL_MS: u64 = 30_000;
const FIRST_RETRY_MS: u64 = 1000;

#[derive(Clone)]
enum State {
    Connecting,
    Ready,
    Down(Error),
    Closed,
}

impl State {
    fn name(&self) -> &'static str {
        match self {
            Self::Connecting => "connecting",
            Self::Ready => "ready",
            Self::Down(error) if error.code == Code::LoginRequired => "login_required",
            Self::Down(_) => "down",
            Self::Closed => "closed",
        }
    }

    fn error(&self) -> Option<Error> {
        if let Self::Down(error) = self { Some(error.clone()) } else { None }
    }
}

pub struct Server {
    host: Rc<dyn Host>,
    pub client: Rc<Client>,
    pub policy: ServerPolicy,
    state: RefCell<State>,
    entries: RefCell<Option<Vec<Rc<Entry>>>>,
    table: Rc<RefCell<Option<Rc<Table>>>>,
    refreshing: Flight,
    due_at: Cell<u64>,
    listed_revision: Cell<u64>,
    failures: Cell<u64>,
}

impl Server {
    pub fn new(
        host: Rc<dyn Host>,
        client: Rc<Client>,
        policy: ServerPolicy,
        table: Rc<RefCell<Option<Rc<Table>>>>,
    ) -> Rc<Self> {
        Rc::new(Self {
            host,
            client,
            policy,
            state: RefCell::new(State::Connecting),
            entries: RefCell::default(),
            table,
            refreshing: Flight::default(),
            due_at: Cell::default(),
            listed_revision: Cell::default(),
            failures: Cell::default(),
        })
    }

    pub fn name(&self) -> &str {
        &self.client.options().name
    }

    pub fn entries(&self) -> Vec<Rc<Entry>> {
        self.entries.borrow().clone().unwrap_or_default()
    }

    pub fn status(&self) -> Object {
        let state = self.state.borrow();
        let tools = self.entries.borrow().iter().flatten().filter(|entry| !entry.is_denied()).count();
        object! { "state": state.name(), "tools": tools, "error": state.error() }.and(&self.client.description())
    }

    pub fn is_untried(&self) -> bool {
        matches!(*self.state.borrow(), State::Connecting)
    }

    pub fn is_down(&self) -> bool {
        matches!(*self.state.borrow(), State::Down(_))
    }

    pub fn is_due(&self) -> bool {
        self.host.now() >= self.due_at.get() || self.listed_revision.get() != self.client.tools_revision()
    }

    /// Fetches the list if there has never been one.
    pub async fn ensure_listed(&self) -> Result<()> {
        if self.entries.borrow().is_some() { Ok(()) } else { self.refresh().await }
    }

    /// Swaps the list whole, or keeps the old one if that fails. Callers that overlap share one attempt.
    pub fn refresh(&self) -> Work<'_, ()> {
        Box::pin(async {
            if self.refreshing.is_under_way(&*self.host) {
                self.refreshing.landed(&*self.host).await;
                if !self.is_untried() {
                    return self.state.borrow().error().map_or(Ok(()), Err);
                }
            }
            let timeouts = self.client.options().timeouts;
            let _claim = self.refreshing.claim(&*self.host, timeouts.connect_ms + timeouts.list_ms);
            let revision = self.client.tools_revision();
            let outcome = self.client.tools().await.map(|(tools, ttl_ms)| {
                let entries = tools.into_iter().map(|tool| Rc::new(Entry::new(self.name(), &self.policy, tool)));
                self.entries.replace(Some(entries.collect()));
                self.table.take();
                if ttl_ms == 0 { DEFAULT_TTL_MS } else { ttl_ms }
            });
            self.failures.set(if outcome.is_ok() { 0 } else { self.failures.get() + 1 });
            let wait = outcome.clone().unwrap_or_else(|_| backoff(&*self.host, FIRST_RETRY_MS, self.failures.get()));
            self.due_at.set(self.host.now().saturating_add(wait));
            self.listed_revision.set(revision);
            self.enter(outcome.clone().map_or_else(State::Down, |_| State::Ready));
            outcome.map(|_| ())
        })
    }

    /// After a login or a logout, when the old list may be someone else's.
    pub async fn relist(&self) {
        self.refreshing.landed(&*self.host).await;
        self.entries.take();
        self.table.take();
        _ = self.refresh().await;
    }

    /// Resolves when a refresh that was just started in the background has ended.
    pub async fn settled(&self) {
        self.host.sleep(0).await;
        self.refreshing.landed(&*self.host).await;
    }

    /// Calls are evidence too: one that cannot get through marks the server down, and a good one ready.
    pub fn observe(&self, failure: Option<&Error>) {
        match failure {
            None => self.enter(State::Ready),
            Some(error)
                if matches!(error.code, Code::Unreachable | Code::LoginRequired)
                    || error.step.as_deref() == Some("connect") =>
            {
                self.due_at.set(self.due_at.get().min(self.host.now() + FIRST_RETRY_MS));
                self.enter(State::Down(error.clone()));
            }
            Some(_) => {}
        }
    }

    fn enter(&self, state: State) {
        let before = self.state.borrow().name();
        if before != State::Closed.name() {
            self.state.replace(state.clone());
            if before != state.name() {
                self.client.emit("state", &object! { "state": state.name(), "error": state.error() });
            }
        }
    }

    pub async fn close(&self) {
        self.enter(State::Closed);
        self.client.close().await;
    }
}
