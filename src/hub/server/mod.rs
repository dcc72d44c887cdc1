//! One server as one user's hub sees it.
//!
//! A [`Server`] wraps the user's [`Client`], and keeps the server's state and tools. This file has
//! the state. [`listing`] keeps the tools fresh, [`pins`] withholds those that have changed, and
//! [`call`] sends a call.

mod call;
mod listing;
mod pins;
mod stored_catalog;
mod tools;

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use super::{
    breaker::is_fault,
    changes::{Changes, Notice},
    metrics::Outcome,
    setup::Setup,
    shared::SharedServer,
    status::ServerStatus,
    tool::CatalogTool,
};
use crate::{
    auth::Account,
    error::{Code, Error, Result},
    host::{Host, SingleFlight},
    hub_event::{HubEvent, ServerState},
    json::Json,
    mcp::{Announcement, Client, Listener, ServerDescription, Step},
};

const FIRST_RETRY_MS: u64 = 1000;

#[derive(Clone, Default)]
enum State {
    #[default]
    Connecting,
    Ready,
    Down(Error),
    Closed,
}

impl State {
    fn as_shown(&self) -> ServerState {
        match self {
            Self::Connecting => ServerState::Connecting,
            Self::Ready => ServerState::Ready,
            Self::Down(error) if error.code == Code::LoginRequired => ServerState::LoginRequired,
            Self::Down(_) => ServerState::Down,
            Self::Closed => ServerState::Closed,
        }
    }

    fn error(&self) -> Option<&Error> {
        if let Self::Down(error) = self {
            Some(error)
        } else {
            None
        }
    }
}

/// The latest list as the server gave it, to tell whether the next is any different.
#[derive(Clone)]
struct LastList {
    session: ServerDescription,
    /// This includes the tools that were left out.
    tools: Vec<Json>,
    /// For each of them, whether it differs from its pin.
    changed: Vec<bool>,
}

pub struct Server {
    host: Rc<dyn Host>,
    pub shared: Rc<SharedServer>,
    pub client: Rc<Client>,
    account: Account,
    on_event: Option<Listener>,
    state: RefCell<State>,
    last_list: RefCell<Option<LastList>>,
    /// The value of [`Client::logins_ended`] when `tools` was last emptied.
    logins_ended_seen: Cell<u64>,
    /// Its list was dropped with the login, and no other has been asked for yet.
    is_forgotten: Cell<bool>,
    pub tools: RefCell<Vec<Rc<CatalogTool>>>,
    /// The hub's, which is told when `tools` changes.
    changes: Rc<Changes>,
    refreshing: SingleFlight,
    /// When the list should be fetched again.
    due_at: Cell<u64>,
    /// The value of [`Client::tools_revision`] when the list was last asked for.
    listed_revision: Cell<u64>,
    /// How many times in a row listing has failed.
    failures: Cell<u64>,
    stored_segments: Cell<u64>,
}

impl Server {
    pub fn new(
        setup: &Setup,
        shared: &Rc<SharedServer>,
        account: &Account,
        changes: &Rc<Changes>,
    ) -> Rc<Self> {
        let (mut handlers, counted, on_event) = (
            setup.handlers.clone(),
            shared.clone(),
            setup.handlers.event.clone(),
        );
        let mut account = account.clone();
        if shared.options.is_users_own {
            (handlers.headers, handlers.sample, handlers.roots) = (None, None, None);
            account.assertion = None;
        }
        handlers.handshake = Some(Rc::new(move |ms, failure| {
            counted.metrics.count_handshake(
                ms,
                failure.map_or(Outcome::Succeeded, |error| Outcome::Failed(error.code)),
            );
            counted.emit_alerts(on_event.as_ref());
        }));
        let (watched, group) = (changes.clone(), shared.group.clone());
        handlers.announcement = Some(Rc::new(move |announcement| {
            watched.tell(&match announcement {
                Announcement::ListChanged(list) => Notice::ListChanged(list),
                Announcement::ResourceUpdated(uri) => Notice::ResourceUpdated {
                    server: &group,
                    uri,
                },
            });
        }));
        Rc::new(Self {
            host: setup.host.clone(),
            shared: shared.clone(),
            client: Client::new(
                shared.options.bound.as_ref().unwrap_or(&setup.host).clone(),
                shared.options.clone(),
                handlers,
                account.clone(),
            ),
            account,
            on_event: setup.handlers.event.clone(),
            state: RefCell::default(),
            last_list: RefCell::default(),
            logins_ended_seen: Cell::default(),
            is_forgotten: Cell::default(),
            tools: RefCell::default(),
            changes: changes.clone(),
            refreshing: SingleFlight::default(),
            due_at: Cell::default(),
            listed_revision: Cell::default(),
            failures: Cell::default(),
            stored_segments: Cell::default(),
        })
    }

    pub fn name(&self) -> &str {
        &self.shared.options.name
    }

    pub fn status(&self) -> ServerStatus {
        let tools = self.tools.borrow();
        let allowed = || tools.iter().filter(|tool| !tool.is_denied());
        let withheld = allowed().filter(|tool| tool.is_changed()).count();
        ServerStatus {
            state: self.state.borrow().as_shown(),
            tools: allowed().count() - withheld,
            withheld: (withheld > 0).then_some(withheld),
            breaker: self.shared.breaker.state(&*self.host),
            replica_of: Some(self.shared.group.clone()).filter(|group| group != self.name()),
            redirect_url: self
                .shared
                .options
                .oauth
                .as_ref()
                .and_then(|oauth| oauth.redirect_url.clone()),
            error: self.failure(),
            description: self.client.description(),
        }
    }

    /// Whether it has yet to be asked for its tools, under the user's present login.
    pub fn is_untried(&self) -> bool {
        self.is_forgotten.get() || matches!(*self.state.borrow(), State::Connecting)
    }

    /// Why it is down, if it is.
    pub fn failure(&self) -> Option<Error> {
        self.state.borrow().error().cloned()
    }

    pub fn is_available(&self) -> bool {
        self.failure().is_none() && !self.shared.breaker.is_open(&*self.host)
    }

    fn check_breaker(&self) -> Result<()> {
        if !self.shared.breaker.is_open(&*self.host) {
            return Ok(());
        }
        let mut refusal = self.shared.breaker.refusal(&*self.host);
        refusal.cause = self.failure();
        Err(self.client.attribute(refusal, Step::Connect))
    }

    fn tell_breaker(&self, failed: bool) {
        if self.shared.breaker.record(&*self.host, failed) {
            self.client.emit(&HubEvent::Breaker {
                state: self.shared.breaker.state(&*self.host),
            });
        }
    }

    /// Learns from how a request ended. One that could not get through marks the server down, and
    /// one that succeeded marks it ready.
    fn record_health(&self, failure: Option<&Error>) {
        let Some(error) = failure else {
            self.tell_breaker(false);
            return self.enter(State::Ready);
        };
        if is_fault(error) || error.code == Code::ServerError {
            self.tell_breaker(is_fault(error));
        }
        if matches!(error.code, Code::Unreachable | Code::LoginRequired)
            || error.while_connecting
            || is_fault(error) && !self.shared.breaker.is_closed()
        {
            self.mark_down(error);
        }
    }

    fn mark_down(&self, error: &Error) {
        self.due_at
            .set(self.due_at.get().min(self.host.now() + FIRST_RETRY_MS));
        self.enter(State::Down(error.clone()));
    }

    /// Pings the server at each interval, and never ends.
    pub async fn check_health(&self, interval_ms: u64) -> Result<()> {
        loop {
            self.host.sleep(interval_ms).await;
            match self.client.ping().await {
                // A server that does not know the method has still answered.
                Err(error) if error.code != Code::ServerError || is_fault(&error) => {
                    self.record_health(Some(&error));
                    self.mark_down(&error);
                }
                _ if self.is_available() => {}
                _ => {
                    self.shared.breaker.allow_trial();
                    _ = self.refresh().await;
                }
            }
        }
    }

    fn enter(&self, state: State) {
        let before = self.state.borrow().as_shown();
        if before != ServerState::Closed {
            self.state.replace(state.clone());
            if before != state.as_shown() {
                self.client.emit(&HubEvent::State {
                    state: state.as_shown(),
                    error: state.error(),
                });
            }
        }
    }

    pub async fn close(&self) -> Result<()> {
        self.enter(State::Closed);
        self.client.close().await;
        Ok(())
    }
}
